"""Upgrade stored files to the current format version. No other package knows an earlier version."""

from collections.abc import Callable
from typing import Any

from aimarkerfinder.io.migrations import version_1, version_2
from aimarkerfinder.io.migrations.common import RecordUpgrades


def upgrade_content(
    kind_name: str, content: Any, version: int, get_array: Callable[[Any], Any]
) -> tuple[Any, RecordUpgrades]:
    """Return `content` in format version 2 or later, and the upgrades that its records still need.

    `get_array` resolves an array's stored form to numbers.
    """
    if version < 2:
        content = version_1.upgrade_content(kind_name, content, get_array)
    return content, version_2.UPGRADES if version < 3 else {}
