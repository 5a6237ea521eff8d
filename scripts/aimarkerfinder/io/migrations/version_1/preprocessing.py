"""Upgrade the preprocessing from format version 1."""

from collections.abc import Callable
from typing import Any

import numpy as np

from aimarkerfinder.io.migrations.common import Stored, pop_keys, rename_keys
from aimarkerfinder.io.migrations.version_1.description import create_provenance


def upgrade_augment_settings(settings: Stored) -> Stored:
    """Take the augment step's settings out of the flat `settings`."""
    augment = pop_keys(settings, "seed kind normalise least_detected pairing log fill scaling noise least_rows")
    # Version 1 chose by the kind alone. Naming its choice makes a refit repeat it.
    if augment["normalise"] == "auto":
        augment["normalise"] = "total" if augment["kind"] == "counts" else "none"
    return augment | {"include": [], "clip": 4.0}


def upgrade_preprocessor(content: Stored, data_kind: str, feature_ids: list[str], dropped_features: Stored) -> Stored:
    """Take the normalizer and the scaler out of `content`, as the preprocessor of its only layer."""
    normalizer, scaler = content.pop("normaliser"), content.pop("scaler")
    scaler = rename_keys(
        scaler, logged="is_logged", centre="center", spread="scale", smallest="minimum", largest="maximum"
    )
    if normalizer:
        normalizer = rename_keys(normalizer, features="feature_ids", typical_total="median_total")
        normalizer |= {"is_additive": False, "weights": np.empty(0), "min_coverage": [0.0, 0.0]}
    return {
        "layer": "",
        "data_kind": data_kind,
        "feature_ids": feature_ids,
        "dropped_features": dropped_features,
        "normalizer": normalizer,
        "common_factor": None,
        "covariate_levels": {},
        "scaler": scaler | {"is_logged": [scaler["is_logged"]] * len(feature_ids)},
    }


def upgrade_training_parts(content: Stored, get_array: Callable[[Any], Any]) -> Stored:
    """Upgrade all of a training set but its settings."""
    cohort, data_kind = content.pop("cohort"), content["settings"]["kind"]
    columns = cohort.pop("design")
    design = {"subjects": cohort.pop("subjects"), "batches": columns.pop("batch", None)}
    dataset: Stored = {
        "outcome": {"type": "categorical", "classes": cohort.pop("classes")},
        "design": design | {"covariates": {name.removeprefix("covariate:"): cells for name, cells in columns.items()}},
        "feature_layers": None,
        "provenance": create_provenance(data_kind),
    } | rename_keys(cohort, samples="sample_ids", features="feature_ids")
    preprocessor = upgrade_preprocessor(content, data_kind, dataset["feature_ids"], content.pop("left_out"))
    # The noise scales are recomputed from the values and the settings.
    del content["noise_scales"]
    size_factors = np.asarray(get_array(content["size_factors"]))[:, None]
    return content | {
        "dataset": dataset,
        "preprocessors": [preprocessor],
        "size_factors": size_factors,
        "included_features": [],
    }


def upgrade_fitted_parts(content: Stored, class_proportions: list[float]) -> Stored:
    """Upgrade a model's preprocessing and its summary of the training samples."""
    data_kind = content["settings"]["kind"]
    preprocessor = upgrade_preprocessor(content, data_kind, content["markers"], {})
    digests = content.pop("sample_digests")
    members = {"salt": "", "value_digests": digests, "name_digests": [], "location_digests": [], "subject_digests": []}
    distribution = rename_keys(
        pop_keys(content, "class_means spreads"), class_means="group_means", spreads="within_group_sds"
    ) | {"sample_count": len(digests), "missing_rates": None, "log_level_ranges": None, "members": members}
    return content | {
        "preprocessors": [preprocessor],
        "provenance": create_provenance(data_kind),
        "distribution": distribution | {"group_proportions": class_proportions},
    }
