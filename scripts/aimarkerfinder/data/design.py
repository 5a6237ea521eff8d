"""Subjects, batches, run order and covariates."""

from dataclasses import dataclass, field
from math import isqrt

import numpy as np

from aimarkerfinder.utils.arrays import Float64Array, IntArray

BATCH_COLUMN, RUN_ORDER_COLUMN = "batch", "run_order"
COVARIATE_PREFIX = "covariate:"
# A numeric covariate with this many distinct values also gets a quadratic term.
MIN_LEVELS_FOR_QUADRATIC = 20
# A batch's drift is a polynomial of the run order. Its degree d needs DRIFT_SAMPLE_FACTOR * d² samples.
DRIFT_SAMPLE_FACTOR, MAX_DRIFT_DEGREE = 5, 6


@dataclass(frozen=True)
class StudyDesign:
    """A text cell per sample for each variable. An empty cell of a covariate or the run order is a missing value."""

    subjects: list[str] | None = None
    batches: list[str] | None = None
    covariates: dict[str, list[str]] = field(default_factory=dict)
    run_order: list[str] | None = None

    @property
    def confounder_columns(self) -> dict[str, list[str]]:
        """The batches, run order and covariates, by their headings in the cohort table."""
        technical = {BATCH_COLUMN: self.batches, RUN_ORDER_COLUMN: self.run_order}
        columns = {name: cells for name, cells in technical.items() if cells is not None}
        return columns | {COVARIATE_PREFIX + name: cells for name, cells in self.covariates.items()}

    def take(self, rows: IntArray) -> "StudyDesign":
        """Return the design of the samples at the indices `rows`."""

        def take_cells(cells: list[str]) -> list[str]:
            return [cells[row] for row in rows]

        return StudyDesign(
            subjects=self.subjects and take_cells(self.subjects),
            batches=self.batches and take_cells(self.batches),
            covariates={name: take_cells(cells) for name, cells in self.covariates.items()},
            run_order=self.run_order and take_cells(self.run_order),
        )

    def encode_confounders(self, training_rows: IntArray, sample_count: int) -> Float64Array:
        """Encode the batches, run order and covariates as standardized numeric columns.

        Parameters
        ----------
        training_rows : (training_count,)
            The samples that determine the categories, the medians for missing values and the scaling.
        sample_count
            The number of samples in the design.

        Returns
        -------
        (sample_count, column_count)
        """
        blocks = [
            _encode_drift(cells, self.batches, training_rows)
            if name == RUN_ORDER_COLUMN
            else _encode_variable(cells, training_rows, is_categorical=name == BATCH_COLUMN)
            for name, cells in self.confounder_columns.items()
        ]
        encoded = np.hstack([np.empty((sample_count, 0)), *blocks])
        encoded = encoded[:, np.ptp(encoded[training_rows], axis=0) > 0]
        return (encoded - encoded[training_rows].mean(axis=0)) / encoded[training_rows].std(axis=0)


def parse_numeric_cells(cells: list[str]) -> Float64Array | None:
    """Return a covariate's numbers, with NaN for an empty cell; or None if it is categorical."""
    try:
        return np.array([cell or "nan" for cell in cells], dtype=float)
    except ValueError:
        return None


def _encode_drift(cells: list[str], batches: list[str] | None, training_rows: IntArray) -> Float64Array:
    """Return Legendre polynomials of the run order for each batch, which are 0 outside it and for a missing value."""
    positions, batch_names = (
        np.array([cell or "nan" for cell in cells], dtype=float),
        np.array(batches or [""] * len(cells)),
    )
    blocks = [np.empty((len(cells), 0))]
    for name in np.unique(batch_names[training_rows]):
        is_member = (batch_names == name) & np.isfinite(positions)
        known = np.unique(positions[training_rows][is_member[training_rows]])
        if degree := min(MAX_DRIFT_DEGREE, isqrt(len(known) // DRIFT_SAMPLE_FACTOR)):
            scaled = np.interp(np.nan_to_num(positions), known[[0, -1]], [-1, 1])
            blocks.append(np.polynomial.legendre.legvander(scaled, degree)[:, 1:] * is_member[:, None])
    return np.hstack(blocks)


def _encode_variable(cells: list[str], training_rows: IntArray, is_categorical: bool) -> Float64Array:
    numbers = None if is_categorical else parse_numeric_cells(cells)
    if numbers is None or not np.isfinite(numbers[training_rows]).any():
        categories = np.array(cells)
        return (categories[:, None] == np.unique(categories[training_rows])).astype(float)
    centered = np.nan_to_num(numbers - np.nanmedian(numbers[training_rows]))[:, None]
    if len(np.unique(centered[training_rows])) >= MIN_LEVELS_FOR_QUADRATIC:
        return np.hstack([centered, centered**2])
    return centered
