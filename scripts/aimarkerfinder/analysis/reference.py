"""What a model keeps of its training cohort, for comparison with another cohort."""

from dataclasses import dataclass, field

from aimarkerfinder.utils.arrays import BoolArray, Float64Array


@dataclass(frozen=True, eq=False)
class TrainingReference:
    """The markers' effects, and two simpler models, from the training samples.

    Attributes
    ----------
    is_logged : (marker_count,)
        Whether a marker's effect is that of its logarithm.
    effects : (marker_count, 3)
        Each marker's effect and 95 % limits, as in features.tsv or for its comparison; NaN for a covariate.
    best_marker
        The measured marker with the smallest p-value; empty if there is none.
    baselines
        The (1 + marker_count, output_count) coefficients on the scaled markers, with the intercepts first, of the
        linear models `best_single_marker` and `included_only`, where the panel has such markers and others.
    comparisons
        Of more than two classes, the two that each marker's effect compares; else empty.
    """

    is_logged: BoolArray
    effects: Float64Array
    best_marker: str
    baselines: dict[str, Float64Array]
    comparisons: list[list[str]] = field(default_factory=list)

    def require_consistent(self, marker_count: int, output_count: int) -> None:
        """Raise `ValueError` unless the arrays have the shapes that these counts imply."""
        shapes = [self.is_logged.shape, self.effects.shape, *(array.shape for array in self.baselines.values())]
        if shapes != [(marker_count,), (marker_count, 3), *[(1 + marker_count, output_count)] * len(self.baselines)]:
            raise ValueError(f"the arrays of reference don't match {marker_count} markers and {output_count} score(s)")
        if list(map(len, self.comparisons)) not in ([], [2] * marker_count):
            raise ValueError(f"reference.comparisons needs two classes for each of {marker_count} markers")
