import numpy as np
import pytest
from helpers import fit_selected

from aimarkerfinder.exceptions import InputError
from aimarkerfinder.simulation import simulate, simulate_continuous

FAST_SETTINGS = {"significance": 1, "forest_trees": 10, "kan_restarts": 1, "kan_steps": 2}


@pytest.mark.parametrize(("setting", "class_name"), [("target_specificity", "control"), ("target_sensitivity", "case")])
def test_the_target_holds_on_new_samples(setting, class_name):
    rates = []
    for seed in range(8):
        dataset = simulate(1100, 60, 3, 1.0, seed=seed).to_dataset()
        fitted = fit_selected(dataset.take_samples(np.arange(100)), **FAST_SETTINGS, **{setting: 0.9})
        test = dataset.take_samples(np.arange(100, 1100))
        label = test.outcome.class_names.index(class_name)
        rates.append(np.mean(fitted.predict(test).labels[test.outcome.labels == label] == label))
    assert np.mean(rates) == pytest.approx(0.9, abs=0.04)


def test_a_target_needs_classes():
    with pytest.raises(InputError, match="target_specificity applies to categorical outcomes"):
        fit_selected(simulate_continuous().to_dataset(), target_specificity=0.9)
