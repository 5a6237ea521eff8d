"""The parts of the published preset against `plain_paper.py`, on one core.

python benchmarks/paper_speed.py

The table is 32 x 446, and the classifiers get its four planted markers. The tree's grid has one of its ten seeds.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import plain_paper

from aimarkerfinder.config import PUBLISHED, Resources
from aimarkerfinder.models import grids
from aimarkerfinder.models.linear import create_loss
from aimarkerfinder.nn.kan_training import train_kan
from aimarkerfinder.nn.training import train_networks
from aimarkerfinder.pipeline.augment import build_training_set
from aimarkerfinder.preprocessing.augmentation import NoisySampler
from aimarkerfinder.simulation import simulate
from aimarkerfinder.stats.splitting import split_inner_folds
from aimarkerfinder.utils.threads import limit_threads

EPOCH_COUNT = 40
PEER_SEED_COUNT = 2
# One batch of restarts, so that a perfect seed does not end the search early.
OWN_SEED_COUNT = 16


def time_call(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """Return the result of `function` and its CPU seconds."""
    start = time.process_time()
    return function(*arguments), time.process_time() - start


@limit_threads(1)
def main() -> None:
    """Print the CPU seconds of each part."""
    study, resources, seconds = simulate(), Resources("cpu"), {}
    training_set = build_training_set(study.to_dataset(), PUBLISHED)
    data, labels = training_set.scaled, training_set.scaled.outcome.labels
    sampler = NoisySampler.fit(data.values, labels, PUBLISHED.augment)
    # The first call loads torch's compiler.
    plain_paper.train_autoencoder(sampler, 1)
    seconds[f"autoencoder, {EPOCH_COUNT} epochs"] = (
        time_call(plain_paper.train_autoencoder, sampler, EPOCH_COUNT)[1],
        time_call(train_networks, [data], PUBLISHED.override(steps=EPOCH_COUNT), resources)[1],
    )

    columns = training_set.dataset.get_columns([study.features[column] for column in study.planted])
    sampler = NoisySampler.fit(data.values[:, columns], labels, PUBLISHED.augment)
    test_masks = split_inner_folds(labels, data.structure, 0)
    for name, grid, score_grid in (
        ("forest", grids.build_forest_grid(PUBLISHED.classify, 0), grids.score_forest_grid),
        ("tree", grids.build_tree_grid(PUBLISHED.override(grid_tree_seeds=1).classify, 0), grids.score_tree_grid),
    ):
        scores, own_seconds = time_call(score_grid, grid, sampler.values, labels, test_masks)
        search, peer_seconds = time_call(plain_paper.search_grid, name, grid, sampler, test_masks)
        assert scores.ravel().tolist() == search.cv_results_["mean_test_score"].tolist()
        seconds[f"{name} grid"] = peer_seconds, own_seconds

    peer_seconds = np.mean([time_call(plain_paper.train_kan, sampler, seed)[1] for seed in range(PEER_SEED_COUNT)])
    settings = PUBLISHED.override(kan_restarts=OWN_SEED_COUNT).classify
    own_seconds = time_call(
        train_kan, sampler, data.outcome, create_loss(data.outcome, np.ones(len(labels))), settings, 0, resources
    )[1]
    seconds["KAN, one seed"] = peer_seconds, own_seconds / OWN_SEED_COUNT

    table = pd.DataFrame(seconds, index=["plain", "ours"]).T
    print(table.assign(ratio=table.plain / table.ours).round(2).to_string())


if __name__ == "__main__":
    main()
