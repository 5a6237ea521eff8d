"""The formula's coefficients, beside those of an unpenalized refit of its terms."""

from typing import NamedTuple

import numpy as np

from aimarkerfinder.analysis.effects import EffectEstimator
from aimarkerfinder.analysis.intervals import Estimate
from aimarkerfinder.analysis.likelihood import Refit
from aimarkerfinder.models.formula import Formula, Term, evaluate_terms
from aimarkerfinder.utils.arrays import Float64Array

MIN_ROWS_PER_TERM = 2


class Coefficient(NamedTuple):
    """The formula's `value` for `term` (None for the intercept) in the score at `output_index`.

    The other fields are as in `Refit`. They are NaN for the intercept, and where the rows are too few.
    """

    output_index: int
    term: Term | None
    value: float
    refit: Estimate = Estimate(np.nan)
    is_firth: bool = False
    assumption_p: float = np.nan


def list_coefficients(formula: Formula, scaled: Float64Array, estimator: EffectEstimator) -> list[Coefficient]:
    """Return the coefficients that are not 0, by score and then by term.

    Each score's terms are refitted to the training samples `scaled` (sample_count, marker_count).
    """
    values, coefficients = estimator.design.average_replicates(evaluate_terms(formula.terms, scaled)), []
    for output, (intercept, *slopes) in enumerate(formula.coefficients.T.tolist()):
        used = np.flatnonzero(slopes)
        refit = Refit(np.full((len(used), 3), np.nan))
        if 0 < len(used) <= len(values) / MIN_ROWS_PER_TERM:
            refit = estimator.refit_terms(values[:, used], output)
        p_values = np.full(len(used), np.nan) if refit.assumption_p_values is None else refit.assumption_p_values
        coefficients += [Coefficient(output, None, intercept)] if intercept else []
        coefficients += [
            Coefficient(output, formula.terms[index], slopes[index], Estimate(*estimate), refit.is_firth, p_value)
            for index, estimate, p_value in zip(used, refit.estimates.tolist(), p_values.tolist(), strict=True)
        ]
    return coefficients
