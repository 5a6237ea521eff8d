"""The settings in which the paper's method differs from the defaults."""

from typing import Any

from aimarkerfinder.config.select import MAX_MARKERS

PUBLISHED_VALUES: dict[str, Any] = {
    "normalise": "none",
    "least_detected": 0,
    "pairing": "ignore",
    "log": "no",
    "scaling": "minmax",
    "noise": 0.25,
    "network": "full",
    "steps": 10_000,
    "batch_size": 2048,
    "learning_rate": 0.001,
    "reconstruction_weight": 1,
    "class_weight": 0.3,
    "screened_features": 100_000,
    "panel_rule": "knee",
    "panel_size": MAX_MARKERS,
    "attention_cut": "drop",
    "rounds": 2,
    "scoring_trees": 100,
    "tuning": "grid",
    "forest_trees": 190,
    "tree_depth": 20,
    "kan_optimiser": "lbfgs",
    "kan_restarts": 100,
    "kan_steps": 20,
    "kan_reach": 1,
    "kan_base_mean": 1,
    "kan_base_spread": 2,
    "kan_roughness": 0,
    "kan_sparsity": 0.01,
    "repeats": 1,
    "baselines": "paper",
}
