"""Upgrade the validation from format version 1."""

from aimarkerfinder.io.migrations.common import Stored, pop_keys, rename_keys


def upgrade_validate_settings(settings: Stored) -> Stored:
    """Take the validate step's settings out of the flat `settings`."""
    return pop_keys(settings, "hold_out folds repeats baselines permutations") | {"target_precision": 0.05}


def upgrade_shard_parts(content: Stored) -> Stored:
    """Upgrade all of a validation part but its settings."""
    return rename_keys(content, parts="shard_count") | {"folds": list(map(_upgrade_fold, content["folds"]))}


def upgrade_validation_parts(content: Stored) -> Stored:
    """Upgrade all of a validation but its settings."""
    content = rename_keys(content, samples="sample_ids", units="subjects", permuted_aucs="permuted_scores")
    class_names, labels, _ = pop_keys(content, "classes labels positive_class").values()
    # Version 1 stores no batch names, and imputed missing covariates.
    batch_count = len(content["folds"]) if content["settings"]["hold_out"] == "batches" else 0
    return content | {
        "outcome": {"type": "categorical", "classes": [class_names[label] for label in labels]},
        "has_covariates": [True] * len(labels),
        "fold_batches": [f"fold {index + 1}" for index in range(batch_count)],
        "folds": list(map(_upgrade_fold, content["folds"])),
    }


def _upgrade_fold(fold: Stored) -> Stored:
    models = _upgrade_predictions(fold["models"])
    curves = {ranking: _upgrade_predictions(curve) for ranking, curve in fold["curves"].items()}
    return fold | {"models": models, "curves": curves, "layer_pairs": {}, "permutation_prediction": models["formula"]}


def _upgrade_predictions(predictions: Stored) -> Stored:
    upgraded = {}
    for name, stored in predictions.items():
        prediction = rename_keys(stored, probabilities="values", predicted="labels")
        feature_count = prediction.pop("features")
        prediction |= {"intervals": None, "survival_probabilities": None}
        upgraded[name] = {"prediction": prediction, "feature_count": feature_count}
    return upgraded
