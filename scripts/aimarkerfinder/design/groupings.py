"""Candidate groupings of the samples: by a column, or by a part of their names."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aimarkerfinder.data.structure import factorize
from aimarkerfinder.design.hints import Hint, get_heading_hint
from aimarkerfinder.utils.arrays import IntArray
from aimarkerfinder.utils.formatting import format_names

TOKEN_PATTERN = re.compile(r"\d+|[^\W\d_]+")
# The bounds of the token slices that are tried, as indices from the start or from the end of a name.
SLICE_STARTS = (0, 1, 2, 3, 4, 5, 6, -5, -4, -3, -2, -1)
SLICE_STOPS = (None, -1, -2, -3, -4, 8, 7, 6, 5, 4, 3, 2, 1)


@dataclass(frozen=True, eq=False)
class Grouping:
    """Each sample's label, empty if it is missing; and their source: a column, the names, or else the profiles."""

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

    @property
    def summary(self) -> str:
        """The groups, for messages."""
        return f"the {len(self.levels)} groups {format_names(sorted(self.levels), 3)}"

    def matches(self, pattern: re.Pattern[str]) -> bool:
        """Return whether each label matches `pattern` as a whole."""
        return all(map(pattern.fullmatch, self.levels))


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
    for start, stop in itertools.product(SLICE_STARTS, SLICE_STOPS):
        if all(ranges := tuple(range(count)[start:stop] for count in token_counts)) and ranges not in seen:
            seen.add(ranges)
            if 1 < len(set(labels := _slice_tokens(names, spans, slice(start, stop)))) < len(labels):
                yield Grouping(labels, name_slice=f"{start}:{'' if stop is None else stop}")


def _find_token_spans(names: list[str]) -> list[list[tuple[int, int]]]:
    return [[match.span() for match in TOKEN_PATTERN.finditer(name)] for name in names]


def _slice_tokens(names: list[str], spans: list[list[tuple[int, int]]], tokens: slice) -> list[str]:
    parts = zip(names, (name_spans[tokens] for name_spans in spans), strict=True)
    return [name[part[0][0] : part[-1][1]] if part else name for name, part in parts]
