import numpy as np
import pytest
from helpers import create_dataset, create_training_set

from aimarkerfinder.exceptions import InputError
from aimarkerfinder.outcomes import ContinuousOutcome, SurvivalOutcome

RNG = np.random.default_rng(5)
LABELS = np.arange(40) % 2


def test_unusable_features_are_dropped_by_reason():
    columns = {
        "constant": np.full(40, 7),
        "empty": np.full(40, np.nan),
        "code": LABELS * 5,
        "rare": np.arange(40) == 3,
        "class-specific": np.where(LABELS, RNG.lognormal(size=40), np.nan),
        "noise": RNG.lognormal(size=40),
    }
    training_set = create_training_set(create_dataset(np.transpose([*columns.values()]), LABELS, None, list(columns)))
    assert sorted(training_set.dataset.feature_ids) == ["class-specific", "noise"]
    assert list(training_set.dropped_features.values()) == [["constant", "empty"], ["code"], ["rare"]]


@pytest.mark.parametrize("create_outcome", [ContinuousOutcome, lambda times: SurvivalOutcome(times, LABELS == 1)])
def test_recoded_numeric_outcome_is_dropped(create_outcome):
    days = RNG.uniform(1, 900, 40)
    values = np.column_stack([np.log(days), -(days / 30).round(), days * RNG.lognormal(0, 0.1, 40)])
    training_set = create_training_set(create_dataset(values, create_outcome(days)))
    assert training_set.dropped_features == {"features that only recode the outcome": ["f0", "f1"]}


def test_huge_value_is_refused():
    with pytest.raises(InputError, match="'f1' has a value beyond"):
        create_training_set(create_dataset(RNG.lognormal(size=(40, 2)) * [1, 1e200], LABELS))
