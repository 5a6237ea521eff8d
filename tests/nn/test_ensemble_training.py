"""The ensemble of attention autoencoders."""

import numpy as np
import pytest
from helpers import create_dataset, create_training_set

from aimarkerfinder.config import DEFAULTS
from aimarkerfinder.nn.ensemble_training import draw_member_weights, train_ensemble
from aimarkerfinder.simulation import simulate, simulate_continuous, simulate_survival


@pytest.mark.parametrize("simulate_study", [simulate, simulate_continuous, simulate_survival])
def test_the_planted_markers_get_the_most_attention(simulate_study):
    study = simulate_study(samples=200, features=400, markers=3)
    data = create_training_set(study.to_dataset()).selection_data
    autoencoder, encode = train_ensemble(data, DEFAULTS)
    best_columns = autoencoder.columns[np.argsort(autoencoder.attention)[-3:]]
    assert {data.feature_ids[column] for column in best_columns} == {study.features[j] for j in study.planted}
    assert all(losses[-1] < losses[0] for losses in autoencoder.losses.values())
    assert encode(data.values[:1]) == pytest.approx(autoencoder.embedding[:1], abs=1e-4)


def test_each_member_sees_half_of_each_class_as_whole_subjects():
    subjects = np.arange(40) // 2
    dataset = create_dataset(np.arange(40)[:, None], subjects < 6, subjects)
    strata = dataset.outcome.strata
    for weights in draw_member_weights(strata, dataset.structure, 5, 0.5, np.random.default_rng(0)):
        assert (weights[::2] == weights[1::2]).all()
        assert np.bincount(strata, weights > 0).tolist() == [14, 6]
        assert np.bincount(strata, weights) == pytest.approx([0.5, 0.5])
