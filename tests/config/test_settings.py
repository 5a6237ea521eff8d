import numpy as np
import pytest

from aimarkerfinder.config import DEFAULTS
from aimarkerfinder.exceptions import InputError, render_options


def test_override_routes_each_value_to_its_step_as_a_plain_number():
    settings = DEFAULTS.override(seed=np.int64(3), folds=4, threshold=np.float32(0.5))
    assert (settings.seed, settings.validate.folds, settings.classify.threshold) == (3, 4, 0.5)
    assert (type(settings.seed), type(settings.classify.threshold)) == (int, float)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"folds": 2}, "<folds> is 2. Give a whole number from 3 to 20."),
        ({"folds": 3.5}, "<folds> is 3.5. Give a whole number"),
        ({"noise": float("nan")}, "<noise> is nan"),
        ({"log": "maybe"}, "<log> is 'maybe'. Choose from 'auto'"),
        ({"threshold": 0.4, "target_specificity": 0.9}, "<threshold> and <target_specificity>"),
    ],
)
def test_an_error_carries_the_settings_name_for_the_front_end(values, expected):
    with pytest.raises(InputError) as error:
        DEFAULTS.override(**values)
    assert render_options(error.value.template, "<{}>".format).startswith(expected)
