"""Helpers for migrations."""

from collections.abc import Callable
from typing import Any

Stored = dict[str, Any]
# For each record type that changed: a function from its stored keys to those of the next format version.
RecordUpgrades = dict[type, Callable[[Stored], Stored]]


def rename_keys(stored: Stored, **new_keys: str) -> Stored:
    """Return a copy of `stored` in which each old key, given as a keyword, has its new name."""
    return {new_keys.get(key, key): value for key, value in stored.items()}


def pop_keys(stored: Stored, keys: str) -> Stored:
    """Remove the space-separated `keys` from `stored`, and return them with their values."""
    return {key: stored.pop(key) for key in keys.split()}
