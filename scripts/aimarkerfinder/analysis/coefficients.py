"""The formula's coefficients with their Wald intervals."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from aimarkerfinder.models.formula import Formula, Term

INTERVAL_LEVEL = 0.95


class Coefficient(NamedTuple):
    """The coefficient of `term` (None for the intercept) in the score at `output_index`.

    `estimates` has the value and the interval's limits, which are NaN if the formula has no standard errors. `ratios`
    has their exponentials: odds ratios or hazard ratios.
    """

    output_index: int
    term: Term | None
    estimates: tuple[float, float, float]
    ratios: tuple[float, float, float]


def list_coefficients(formula: Formula) -> list[Coefficient]:
    """Return the coefficients that are not 0, by score and then by term."""
    values = formula.coefficients
    errors = np.full_like(values, np.nan) if formula.standard_errors is None else formula.standard_errors
    # A constant that was not estimated, such as a Cox formula's centring, has no interval.
    errors = np.where(errors > 0, errors, np.nan)
    margins = NormalDist().inv_cdf((1 + INTERVAL_LEVEL) / 2) * errors
    estimates = np.stack([values, values - margins, values + margins], axis=-1)
    with np.errstate(over="ignore"):
        ratios = np.exp(estimates)
    terms = [None, *formula.terms]
    return [
        Coefficient(output, terms[row], tuple(estimates[row, output].tolist()), tuple(ratios[row, output].tolist()))
        for output, row in np.argwhere(values.T).tolist()
    ]
