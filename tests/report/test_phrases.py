from math import nan

import pytest

from aimarkerfinder.report.phrases import format_interval, format_rounded


@pytest.mark.parametrize(
    ("value", "expected"),
    [(12345.6, "12,346"), (999.9, "1,000"), (0.012345, "0.0123"), (-0.0, "0"), (1.5e12, "1.5e+12"), (nan, "–")],
)
def test_format_rounded(value, expected):
    assert format_rounded(value) == expected


def test_format_interval():
    assert format_interval(-0.001, -0.126, 0.1) == "0.00 (-0.13 to 0.10)"
    assert format_interval(0.5, nan, nan) == "0.50"
    assert format_interval(1234, 12.34, 23456, is_unbounded=True) == "1,234 (12.3 to 23,456)"
    assert format_interval(1.5, 0.0123, 9, is_unbounded=True) == "1.50 (0.012 to 9.00)"
