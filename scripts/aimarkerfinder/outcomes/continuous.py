"""A number per sample."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from aimarkerfinder.data import Outcome, OutcomeKind
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray
from aimarkerfinder.utils.formatting import round_significant

MIN_SUBJECTS = 10
MAX_STRATUM_COUNT = 4
MIN_SKEWNESS_FOR_LOG = 1.0
# The largest rounding error of a printed constant, in standard deviations.
ROUNDING_TOLERANCE = 1e-4


@dataclass(frozen=True)
class OutcomeTransform:
    """score = (f(value) - center) / scale, where f is ln(value + offset) if `is_logged`, and else the identity."""

    is_logged: bool
    offset: float
    center: float
    scale: float

    def transform(self, values: Float64Array) -> Float64Array:
        """Convert outcome `values` to scores, elementwise."""
        return ((np.log(values + self.offset) if self.is_logged else values) - self.center) / self.scale

    def inverse_transform(self, scores: Float64Array) -> Float64Array:
        """Convert `scores` to the outcome's units, elementwise."""
        values = scores * self.scale + self.center
        return np.exp(values) - self.offset if self.is_logged else values


@dataclass(frozen=True, eq=False)
class ContinuousOutcome(Outcome):
    """`values` has each sample's outcome, in its own units."""

    kind: ClassVar[OutcomeKind] = "continuous"
    values: Float64Array

    @property
    def is_known(self) -> BoolArray:
        """Whether each value is a number."""
        return np.isfinite(self.values)

    @cached_property
    def transform(self) -> OutcomeTransform:
        """The standardization of these values, after a logarithm if that reduces a strong right skew."""
        values, is_logged, offset = self.values, False, 0.0
        if (skewness := _compute_skewness(values)) > MIN_SKEWNESS_FOR_LOG and values.min() >= 0:
            candidate_offset = 0.0 if values.min() > 0 else round_significant(values[values > 0].min() / 2)
            if abs(_compute_skewness(logs := np.log(values + candidate_offset))) < skewness:
                values, is_logged, offset = logs, True, candidate_offset
        scale = float(values.std()) or 1.0
        center = round_significant(values.mean(), ROUNDING_TOLERANCE * scale)
        return OutcomeTransform(is_logged, offset, center, round_significant(scale))

    @cached_property
    def scores(self) -> Float64Array:
        """The transformed values, as one column."""
        scores = self.transform.transform(self.values)
        return (scores - scores.mean())[:, None]

    @cached_property
    def strata(self) -> IntArray:
        """Quantile bins of at least `MIN_SUBJECTS` samples. Ties are split, so that no bin is small."""
        sample_count = len(self.values)
        stratum_count = np.clip(sample_count // MIN_SUBJECTS, 1, MAX_STRATUM_COUNT)
        return self.values.argsort(kind="stable").argsort() * stratum_count // sample_count

    @cached_property
    def levels(self) -> IntArray:
        """The dense rank of each value."""
        return np.unique(self.values, return_inverse=True)[1]

    def take(self, rows: IntArray) -> "ContinuousOutcome":
        """Return the outcome of the samples at `rows`. Its `transform` is fitted to those alone."""
        return ContinuousOutcome(self.values[rows])

    def to_columns(self) -> dict[str, list[Any]]:
        """Return the `outcome` column."""
        return {"outcome": self.values.tolist()}

    def count_informative(self, rows: IntArray) -> tuple[int, str]:
        """Count the distinct values at `rows`."""
        return len(np.unique(self.values[rows])), "different outcome values"

    def require_enough_subjects(self, rows: IntArray) -> None:
        """Require `MIN_SUBJECTS` samples at `rows`, and an outcome that varies."""
        if not self.is_known.all():
            raise InputError("the outcome has NaN or infinite values. Give a number for every sample.")
        if len(rows) < MIN_SUBJECTS:
            raise InputError(
                f"there are {len(rows)} independent subject(s), and a continuous outcome needs {MIN_SUBJECTS}."
            )
        if np.ptp(self.values) == 0:
            raise InputError(f"the outcome is constant. Choose another column ({mark_option('outcome_column')}).")


def _compute_skewness(values: Float64Array) -> float:
    return float(np.mean(((values - values.mean()) / (values.std() or 1.0)) ** 3))
