"""The train step: train the attention autoencoders, and decide how a job uses a GPU."""

from collections.abc import Sequence
from dataclasses import replace

from aimarkerfinder.config import Resources, Settings
from aimarkerfinder.nn.autoencoder import TrainedAutoencoder
from aimarkerfinder.pipeline.augment import TrainingSet
from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.selection.paper_scope import require_paper_scope

# The results of all folds of a batch are in memory at once.
MAX_BATCHED_FOLDS = 20


def train_autoencoders(
    training_sets: Sequence[TrainingSet], settings: Settings, resources: Resources
) -> list[TrainedAutoencoder]:
    """Train an autoencoder for each of `training_sets`."""
    from aimarkerfinder.nn.training import train_networks

    for training_set in training_sets:
        require_paper_scope(training_set.selection_data, settings)
    networks = train_networks([training_set.selection_data for training_set in training_sets], settings, resources)
    return [
        TrainedAutoencoder(replace(autoencoder, fingerprint=training_set.fingerprint), encode)
        for training_set, (autoencoder, encode) in zip(training_sets, networks, strict=True)
    ]


def train_on_data(data: ScaledData, settings: Settings, resources: Resources) -> TrainedAutoencoder:
    """Train the network that `settings` name on one table."""
    from aimarkerfinder.nn.training import train_networks

    return train_networks([data], settings, resources)[0]


def validates_by_default(settings: Settings, resources: Resources) -> bool:
    """Return whether validation is fast enough to run unasked. The paper's network needs a GPU for that."""
    return settings.train.network != "full" or _trains_batches_on_gpu(settings, resources)


def count_batched_folds(settings: Settings, resources: Resources, feature_count: int) -> int:
    """Return how many folds to fit in one call. More than one share a GPU, and belong in the main process."""
    if not _trains_batches_on_gpu(settings, resources):
        return 1
    from aimarkerfinder.nn.full_training import count_storable_networks

    storable_count = count_storable_networks(min(feature_count, settings.train.screened_features), resources)
    return max(2, min(MAX_BATCHED_FOLDS, storable_count))


def _trains_batches_on_gpu(settings: Settings, resources: Resources) -> bool:
    if settings.train.network != "full" or resources.device == "cpu":
        return False
    from aimarkerfinder.nn.devices import find_device

    return find_device(resources.device).type == "cuda"
