"""The formula: each score is a short sum of simple terms."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from aimarkerfinder.preprocessing.scaling import Scaler
from aimarkerfinder.utils.arrays import Float64Array

ShapeName = Literal["linear", "square", "tanh", "bump", "product"]
# The typical mean and SD of a scaled marker, for each scaling.
ORIGINS_AND_UNITS = {"z": (0.0, 1.0), "minmax": (0.5, 0.25)}


class Shape(NamedTuple):
    """A term's function, and its text with `{}` for the argument. All are finite, since z is clipped."""

    function: Callable[[Float64Array], Float64Array]
    template: str


SHAPES: dict[ShapeName, Shape] = {
    "linear": Shape(np.positive, "{}"),
    "square": Shape(np.square, "{}^2"),
    "tanh": Shape(np.tanh, "tanh({})"),
    "bump": Shape(lambda argument: np.exp(-np.square(argument)), "exp(-({}^2))"),
    "product": Shape(np.positive, "{}"),
}


@dataclass(frozen=True)
class Term:
    """shape((z - center) / width), where z is the product of the z-scores at `marker_indices`."""

    shape: ShapeName
    marker_indices: tuple[int, ...]
    center: float = 0.0
    width: float = 1.0

    def evaluate(self, scaled: Float64Array) -> Float64Array:
        """Return the (sample_count,) values for `scaled` (sample_count, marker_count).

        Here and in `Formula`, `scaled` may have a leading axis of draws, over which each term is averaged.
        """
        values = SHAPES[self.shape].function(
            (scaled[..., self.marker_indices].prod(axis=-1) - self.center) / self.width
        )
        return values.mean(axis=0) if values.ndim > 1 else values


def evaluate_terms(terms: list[Term], scaled: Float64Array) -> Float64Array:
    """Return the (sample_count, term_count) values of `terms` for `scaled` (sample_count, marker_count)."""
    return np.array([term.evaluate(scaled) for term in terms]).reshape(len(terms), scaled.shape[-2]).T


@dataclass(frozen=True, eq=False)
class Formula:
    """A `Predictor`. `coefficients` is (1 + term_count, output_count), with the intercepts first.

    `penalty` is the ridge penalty of the markers' terms. `standard_errors` are those of the penalized fit, if the
    model's file has them; intervals come from an unpenalized refit instead.
    """

    terms: list[Term]
    coefficients: Float64Array
    penalty: float
    standard_errors: Float64Array | None = None
    is_balanced = True

    def is_consistent(self, marker_count: int, output_count: int) -> bool:
        """Return whether the coefficients are finite and match the terms, and the terms refer to markers."""
        return bool(
            self.coefficients.shape == (1 + len(self.terms), output_count)
            and np.isfinite(self.coefficients).all()
            and all(term.marker_indices and term.width > 0 and np.isfinite(term.center) for term in self.terms)
            and all(0 <= index < marker_count for term in self.terms for index in term.marker_indices)
        )

    def compute_scores(self, scaled: Float64Array) -> Float64Array:
        """Return the (sample_count, output_count) scores of `scaled` (sample_count, marker_count)."""
        return self.coefficients[0] + evaluate_terms(self.terms, scaled) @ self.coefficients[1:]

    def predict_scores(self, values: Float64Array, scaler: Scaler) -> Float64Array:
        """Return the scores of normalized `values` (sample_count, marker_count)."""
        return self.compute_scores(scaler.transform(values))

    def average_scores(self, draws: Float64Array, scaler: Scaler) -> Float64Array:
        """Return the mean scores; see `Predictor`."""
        return self.compute_scores(draws)

    def compute_contributions(self, scaled: Float64Array) -> Float64Array:
        """Split the scores of `scaled` (sample_count, marker_count) by marker; a product is split equally.

        Returns
        -------
        (sample_count, marker_count, output_count)
            The sum over the markers plus `coefficients[0]` is the score.
        """
        contributions = np.zeros((*scaled.shape[-2:], self.coefficients.shape[1]))
        for term, coefficients in zip(self.terms, self.coefficients[1:], strict=True):
            for index in term.marker_indices:
                contributions[:, index] += np.outer(term.evaluate(scaled), coefficients) / len(term.marker_indices)
        return contributions
