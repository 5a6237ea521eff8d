"""Lists of names as users type them."""

from collections.abc import Container, Iterable

MAX_COMMAS_IN_NAME = 12


def split_names(items: Iterable[str], known_names: Container[str] = ()) -> list[str]:
    """Split each of `items` at its commas, except within the longest runs of pieces that are in `known_names`."""
    names = []
    for item in items:
        pieces, start = [item] if item in known_names else item.split(","), 0
        while start < len(pieces):
            ends = range(min(len(pieces), start + MAX_COMMAS_IN_NAME + 1), start, -1)
            end = next((end for end in ends if _join_pieces(pieces[start:end]) in known_names), start + 1)
            names.append(_join_pieces(pieces[start:end]))
            start = end
    return list(dict.fromkeys(filter(None, names)))


def list_possible_names(items: Iterable[str]) -> list[str]:
    """Return every name that `split_names` could find in `items`, for use before the known names are read."""
    names = []
    for item in items:
        pieces = item.split(",")
        names.append(_join_pieces(pieces))
        for start in range(len(pieces)):
            ends = range(start + 1, min(len(pieces), start + MAX_COMMAS_IN_NAME + 1) + 1)
            names += (_join_pieces(pieces[start:end]) for end in ends)
    return list(dict.fromkeys(filter(None, names)))


def _join_pieces(pieces: list[str]) -> str:
    return " ".join(",".join(pieces).split())
