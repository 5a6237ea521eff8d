"""Train the kind of autoencoder that the settings name."""

from collections.abc import Sequence

from aimarkerfinder.config import Resources, Settings
from aimarkerfinder.nn.autoencoder import TrainedAutoencoder
from aimarkerfinder.nn.ensemble_training import train_ensemble
from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.utils.threads import limit_threads


def train_networks(
    datasets: Sequence[ScaledData], settings: Settings, resources: Resources, round_number: int = 1
) -> list[TrainedAutoencoder]:
    """Train an autoencoder on each of `datasets`. The full network starts from other weights in each round."""
    if settings.train.network == "full":
        from aimarkerfinder.nn.full_training import train_full_networks

        return train_full_networks(datasets, settings, resources, f"autoencoder {round_number}")
    with limit_threads(1):
        return [train_ensemble(data, settings) for data in datasets]
