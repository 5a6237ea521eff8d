"""Folds keep subjects together and strata balanced."""

import numpy as np
import pytest

from aimarkerfinder.data import SampleStructure
from aimarkerfinder.outcomes import CategoricalOutcome
from aimarkerfinder.stats.splitting import assign_folds, draw_fold_weights


def draw_design(seed):
    rng = np.random.default_rng(seed)
    subjects = rng.permutation(np.arange(23).repeat(rng.integers(1, 4, 23)))
    outcome = CategoricalOutcome(["rare" if subject < 3 else f"c{subject % 2}" for subject in subjects])
    return (
        outcome.strata,
        SampleStructure.from_outcome(outcome, subjects, 0 * subjects, np.zeros((len(subjects), 0))),
        rng,
    )


@pytest.mark.parametrize("seed", range(5))
def test_every_fold_has_every_class_and_whole_subjects(seed):
    strata, structure, rng = draw_design(seed)
    folds = assign_folds(strata, structure, 5, rng)
    assert set(zip(folds, strata, strict=True)) == set(np.ndindex(3, 3))
    assert len(set(zip(folds, structure.subjects, strict=True))) == 23


@pytest.mark.parametrize("seed", range(5))
def test_fold_weights_hold_out_whole_subjects_once_per_repeat(seed):
    strata, structure, rng = draw_design(seed)
    training_weights, test_weights = draw_fold_weights(strata, structure, 8, 2, rng)
    assert ((test_weights > 0).reshape(2, 8, -1).sum(axis=1) == 1).all()
    for training, test in zip(training_weights, test_weights, strict=True):
        assert not set(structure.subjects[training > 0]) & set(structure.subjects[test > 0])
        assert np.bincount(strata, training) == pytest.approx([1 / 3] * 3)
    assert test_weights.sum() == pytest.approx(1)
