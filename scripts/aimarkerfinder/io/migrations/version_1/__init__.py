"""Upgrade the content of a stored file from format version 1 to version 2.

Each function takes the decoded JSON of format version 1 and returns that of version 2. Keys that it doesn't know pass
through, so that the schema rejects them.
"""

from collections.abc import Callable
from typing import Any

from aimarkerfinder.io.migrations.version_1.description import upgrade_description
from aimarkerfinder.io.migrations.version_1.files import (
    upgrade_autoencoder,
    upgrade_model,
    upgrade_panel,
    upgrade_shard,
    upgrade_training_set,
    upgrade_validation,
)


def upgrade_content(kind_name: str, content: Any, get_array: Callable[[Any], Any]) -> Any:
    """Return `content` in format version 2. `get_array` resolves an array's stored form to numbers."""
    upgrades: dict[str, Callable[[Any], Any]] = {
        "description": upgrade_description,
        "training set": lambda stored: upgrade_training_set(stored, get_array),
        "autoencoder": upgrade_autoencoder,
        "panel": upgrade_panel,
        "model": upgrade_model,
        "validation part": upgrade_shard,
        "validation": upgrade_validation,
    }
    return upgrades[kind_name](content)
