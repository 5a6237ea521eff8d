"""Groups of samples, with the colour and the shape that each has in every plot."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from aimarkerfinder.report.labels import compute_natural_key
from aimarkerfinder.report.plots.canvas import create_legend_entry, get_style
from aimarkerfinder.utils.arrays import Float64Array, IntArray

# More points than this would only hide each other, and enlarge the file.
MAX_POINTS = 400


@dataclass(frozen=True, eq=False)
class SampleGroups:
    """The groups' `names`, in the order of display.

    Attributes
    ----------
    indices : (sample_count,)
        Each sample's index into `names`.
    positions : (sample_count,)
        Each sample's outcome value or time; None for classes.
    axis_label
        What `positions` are.
    is_logged
        Whether `positions` are common logarithms.
    """

    names: list[str]
    indices: IntArray
    positions: Float64Array | None = None
    axis_label: str = ""
    is_logged: bool = False

    @classmethod
    def from_cells(cls, cells: Sequence[str], names: list[str] | None = None) -> "SampleGroups":
        """Group the samples by their `cells`, in the order of `names` or else in natural order."""
        names = names or sorted(set(cells), key=lambda name: (compute_natural_key(name), name))
        index_by_name = {name: index for index, name in enumerate(names)}
        return cls(names, np.array([index_by_name[cell] for cell in cells]))

    def iter_rows(self) -> Iterator[tuple[IntArray, dict[str, Any]]]:
        """Yield each group's row indices and style."""
        for index in range(len(self.names)):
            yield np.flatnonzero(self.indices == index), get_style(index)

    def create_legend(self) -> list[Line2D]:
        """Return a legend entry per group."""
        return [create_legend_entry(name, linestyle="", **get_style(index)) for index, name in enumerate(self.names)]


def subsample_rows(rows: IntArray, max_count: int = MAX_POINTS) -> IntArray:
    """Return at most `max_count` evenly spaced elements of `rows`."""
    return rows[np.linspace(0, len(rows) - 1, min(max_count, len(rows))).astype(int)]
