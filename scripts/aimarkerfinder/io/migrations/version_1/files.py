"""Upgrade each kind of file from format version 1, by joining the upgrades of its parts."""

from collections.abc import Callable
from typing import Any

from aimarkerfinder.io.migrations.common import Stored, pop_keys, rename_keys
from aimarkerfinder.io.migrations.version_1 import models, networks, preprocessing, selection, validation


def upgrade_training_set(content: Stored, get_array: Callable[[Any], Any]) -> Stored:
    """Upgrade a training set."""
    return _upgrade_settings(preprocessing.upgrade_training_parts(content, get_array))


def upgrade_autoencoder(content: Stored) -> Stored:
    """Upgrade an autoencoder."""
    return _upgrade_settings(networks.upgrade_autoencoder_parts(content))


def upgrade_panel(content: Stored) -> Stored:
    """Upgrade a panel."""
    return _upgrade_settings(selection.upgrade_panel_parts(content))


def upgrade_model(content: Stored) -> Stored:
    """Upgrade a model."""
    model = models.upgrade_predictors(content)
    content = preprocessing.upgrade_fitted_parts(content, model["link"]["class_proportions"])
    content = rename_keys(content, selection="panel", curves="partial_dependence")
    return _upgrade_settings(content | {"model": model, "panel": content["panel"] and upgrade_panel(content["panel"])})


def upgrade_shard(content: Stored) -> Stored:
    """Upgrade a validation part."""
    return _upgrade_settings(validation.upgrade_shard_parts(content))


def upgrade_validation(content: Stored) -> Stored:
    """Upgrade a validation."""
    return _upgrade_settings(validation.upgrade_validation_parts(content))


def _upgrade_settings(content: Stored) -> Stored:
    flat = dict(content["settings"])
    by_step = {
        "retired": pop_keys(flat, selection.RETIRED_SETTINGS),
        "augment": preprocessing.upgrade_augment_settings(flat),
        "train": networks.upgrade_train_settings(flat),
        "select": selection.upgrade_select_settings(flat),
        "classify": models.upgrade_classify_settings(flat),
        "validate": validation.upgrade_validate_settings(flat),
    }
    return content | {"settings": flat | by_step}
