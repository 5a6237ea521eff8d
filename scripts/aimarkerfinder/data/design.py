"""Subjects, batches and covariates."""

from dataclasses import dataclass, field

import numpy as np

from aimarkerfinder.utils.arrays import Float64Array, IntArray

BATCH_COLUMN = "batch"
COVARIATE_PREFIX = "covariate:"
# A numeric covariate with this many distinct values also gets a quadratic term.
MIN_LEVELS_FOR_QUADRATIC = 20


@dataclass(frozen=True)
class StudyDesign:
    """A text cell per sample for each variable. An empty cell of a covariate is a missing value."""

    subjects: list[str] | None = None
    batches: list[str] | None = None
    covariates: dict[str, list[str]] = field(default_factory=dict)
    run_order: list[str] | None = None

    @property
    def confounder_columns(self) -> dict[str, list[str]]:
        """The batches and covariates, by their headings in the cohort table."""
        columns = {} if self.batches is None else {BATCH_COLUMN: self.batches}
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
        """Encode the batches and covariates as standardized numeric columns.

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
            _encode_variable(cells, training_rows, is_categorical=name == BATCH_COLUMN)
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


def _encode_variable(cells: list[str], training_rows: IntArray, is_categorical: bool) -> Float64Array:
    numbers = None if is_categorical else parse_numeric_cells(cells)
    if numbers is None or not np.isfinite(numbers[training_rows]).any():
        categories = np.array(cells)
        return (categories[:, None] == np.unique(categories[training_rows])).astype(float)
    centered = np.nan_to_num(numbers - np.nanmedian(numbers[training_rows]))[:, None]
    if len(np.unique(centered[training_rows])) >= MIN_LEVELS_FOR_QUADRATIC:
        return np.hstack([centered, centered**2])
    return centered
