"""Upgrade the neural networks from format version 1."""

from aimarkerfinder.io.migrations.common import Stored, pop_keys


def upgrade_train_settings(settings: Stored) -> Stored:
    """Take the train step's settings out of the flat `settings`."""
    return pop_keys(
        settings,
        "network steps batch_size learning_rate reconstruction_weight class_weight screened_features members "
        "hidden_width subject_share weight_penalty latent_variance dropout r2_weight validation_share "
        "stop_tolerance stop_patience precision",
    )


def upgrade_autoencoder_parts(content: Stored) -> Stored:
    """Upgrade all of an autoencoder but its settings."""
    return content
