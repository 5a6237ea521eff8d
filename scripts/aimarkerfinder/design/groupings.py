"""Candidate groupings of the samples: by a column, or by a part of their names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aimarkerfinder.data.structure import factorize
from aimarkerfinder.design.hints import Hint, get_heading_hint
from aimarkerfinder.utils.arrays import IntArray

TOKEN_PATTERN = re.compile(r"\d+|[^\W\d_]+")
# The bounds of the token slices that are tried, as indices from the start or from the end of a name.
SLICE_STARTS = (0, 1, 2, 3, 4, 5, 6, -5, -4, -3, -2, -1)
SLICE_STOPS = (None, -1, -2, -3, -4, 8, 7, 6, 5, 4, 3, 2, 1)


@dataclass(frozen=True, eq=False)
class Grouping:
    """A partition of the samples.

    Attributes
    ----------
    labels
        Each sample's group; empty for a missing cell.
    heading, name_slice
        The source: a column, or a slice of the sample names' tokens. Both are empty if the source is the profiles.
    """

    labels: list[str]
    heading: str = ""
    name_slice: str = ""

    @cached_property
    def indices(self) -> IntArray:
        """The group index of each sample. A sample with a missing cell is a group of its own."""
        return factorize([label.casefold() or row for row, label in enumerate(self.labels)])

    @cached_property
    def levels(self) -> set[str]:
        """The distinct labels, without the missing one."""
        return set(self.labels) - {""}

    @cached_property
    def hint(self) -> Hint | None:
        """The role that the heading suggests."""
        return get_heading_hint(self.heading)

    @property
    def group_count(self) -> int:
        """The number of groups."""
        return int(self.indices.max()) + 1

    @property
    def origin(self) -> str:
        """The source, for messages."""
        return f"column '{self.heading}'" if self.heading else "the sample names" if self.name_slice else "the profiles"


def is_nested(inner: IntArray, outer: IntArray) -> bool:
    """Return whether each group of `inner` lies within one group of `outer`. Both have an index per sample."""
    return bool(combine_groups(inner, outer).max() == len(np.unique(inner)) - 1)


def combine_groups(first: IntArray, second: IntArray) -> IntArray:
    """Return an index per sample for each combination of an index in `first` and one in `second`."""
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def slice_names(names: list[str], name_slice: str) -> list[str]:
    """Return the part of each name that a slice such as `0:-2` of its runs of letters and of digits covers."""
    start, stop = (int(bound) if bound else None for bound in name_slice.split(":"))
    return _slice_tokens(names, _find_token_spans(names), slice(start, stop))


def iter_name_groupings(names: list[str]) -> Iterator[Grouping]:
    """Yield each slice of `names` whose labels repeat, and differ from those of every earlier slice."""
    spans, seen = _find_token_spans(names), set()
    token_counts = set(map(len, spans))
    for start in SLICE_STARTS:
        for stop in SLICE_STOPS:
            tokens = slice(start, stop)
            ranges = tuple(range(count)[tokens] for count in token_counts)
            if all(ranges) and ranges not in seen:
                seen.add(ranges)
                if 1 < len(set(labels := _slice_tokens(names, spans, tokens))) < len(labels):
                    yield Grouping(labels, name_slice=f"{start}:{'' if stop is None else stop}")


def _find_token_spans(names: list[str]) -> list[list[tuple[int, int]]]:
    return [[match.span() for match in TOKEN_PATTERN.finditer(name)] for name in names]


def _slice_tokens(names: list[str], spans: list[list[tuple[int, int]]], tokens: slice) -> list[str]:
    return [
        name[selected[0][0] : selected[-1][1]] if (selected := name_spans[tokens]) else name
        for name, name_spans in zip(names, spans, strict=True)
    ]
