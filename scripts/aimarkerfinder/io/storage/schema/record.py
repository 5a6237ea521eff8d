"""The declaration of a stored record."""

from typing import NamedTuple


class Record(NamedTuple):
    """`attributes` maps each stored key to the attribute that holds it. `tag` tells the members of a union apart."""

    attributes: dict[str, str]
    tag: str | None


def define_record(keys: str, tag: str | None = None, **renamed: str) -> Record:
    """Declare the space-separated stored `keys`. `renamed` gives the attribute of a key that has another name."""
    return Record({key: renamed.get(key, key) for key in keys.split()}, tag)
