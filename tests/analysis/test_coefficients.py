import numpy as np
import pytest

from aimarkerfinder.analysis.coefficients import list_coefficients
from aimarkerfinder.models.formula import Formula, Term

TERMS = [Term("linear", (0,))]
COEFFICIENTS = np.array([[0, 0.3], [0, np.log(2)]])


def test_intervals_are_wald_and_the_reference_class_has_no_rows():
    intercept, slope = list_coefficients(Formula(TERMS, COEFFICIENTS, np.full((2, 2), 0.1), 1.0))
    assert (intercept.output_index, intercept.term, slope.term) == (1, None, TERMS[0])
    assert intercept.estimates == pytest.approx((0.3, 0.104, 0.496), abs=1e-4)
    assert slope.ratios == pytest.approx((2, 1.644, 2.433), abs=1e-3)


def test_formula_without_standard_errors_has_no_limits():
    assert np.isnan(list_coefficients(Formula(TERMS, COEFFICIENTS, None, 1.0))[1].estimates[1:]).all()
