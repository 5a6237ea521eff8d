from hypothesis import given
from hypothesis import strategies as st

from aimarkerfinder.utils.formatting import format_number, round_significant


@given(st.floats(-1e30, 1e30), st.floats(1e-12, 1))
def test_a_printed_constant_parses_within_its_tolerance(value, tolerance):
    assert abs(float(format_number(round_significant(value, tolerance))) - value) <= tolerance
