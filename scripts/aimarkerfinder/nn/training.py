"""Train the kind of autoencoder that the settings name."""

from collections.abc import Sequence

from aimarkerfinder.config import Resources, Settings
from aimarkerfinder.nn.autoencoder import TrainedAutoencoder
from aimarkerfinder.nn.devices import CPU, find_device, use_device
from aimarkerfinder.nn.ensemble_training import train_ensemble
from aimarkerfinder.nn.full_training import train_full_networks
from aimarkerfinder.preprocessing.scaled_data import ScaledData


def train_networks(
    datasets: Sequence[ScaledData], settings: Settings, resources: Resources, round_number: int = 1
) -> list[TrainedAutoencoder]:
    """Train an autoencoder on each of `datasets`. The full network starts from other weights in each round."""
    if settings.train.network == "full":
        return train_full_networks(datasets, settings, resources, f"autoencoder {round_number}")
    # The ensemble trains in less time than CUDA takes to start.
    device = CPU if resources.device == "auto" else find_device(resources.device)
    with use_device(device, 1):
        return [train_ensemble(data, settings, device) for data in datasets]
