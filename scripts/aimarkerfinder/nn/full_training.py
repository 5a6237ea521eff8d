"""Train the paper's autoencoder on each of several tables, in batches that fit the device's memory."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from aimarkerfinder.config import Resources, Settings
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.nn import full_network
from aimarkerfinder.nn.autoencoder import Autoencoder, TrainedAutoencoder
from aimarkerfinder.nn.devices import (
    CPU,
    as_array,
    find_device,
    get_device_memory,
    has_fast_bfloat16,
    use_device,
)
from aimarkerfinder.nn.full_batch import TrainedNetwork, TrainingTask, train_batch
from aimarkerfinder.preprocessing.augmentation import NoisySampler
from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.stats.association import select_top_features
from aimarkerfinder.stats.columns import encode_one_hot
from aimarkerfinder.stats.decomposition import compute_principal_components
from aimarkerfinder.stats.residualization import regress_out_confounders
from aimarkerfinder.utils.arrays import Float64Array, IntArray
from aimarkerfinder.utils.random import create_rng

# For each weight of the three square layers: itself, its best copy, two gradients, Adam's two moments, and the copies
# that are cast and stored.
BYTES_PER_FEATURE_PAIR = 3 * 44
BYTES_PER_NOISY_VALUE = 80
BYTES_PER_STORED_FEATURE_PAIR = 3 * 8
# A further CPU thread holds a gradient of its own.
BYTES_PER_FEATURE_PAIR_AND_THREAD = 3 * 8


def train_full_networks(
    datasets: Sequence[ScaledData], settings: Settings, resources: Resources, stream_name: str
) -> list[TrainedAutoencoder]:
    """Train a network on each of `datasets`, with random draws from the stream `stream_name`."""
    device, train = find_device(resources.device), settings.train
    dtype = torch.bfloat16 if train.precision == "auto" and has_fast_bfloat16(device) else torch.float32
    columns, samplers = zip(*(_screen_features(data, settings) for data in datasets), strict=True)
    feature_count = max(map(len, columns))
    network_bytes = estimate_network_bytes(feature_count, max(sampler.fixed_size for sampler in samplers))
    available_bytes = min(get_device_memory(own, resources.memory_bytes) for own in (device, CPU))
    if network_bytes > available_bytes:
        raise InputError(
            f"the paper's network needs about {network_bytes / 1e9:.1f} GB for {feature_count} features, and "
            f"{available_bytes / 1e9:.1f} GB are free. Set {mark_option('preset')} to 'robust', which takes tables of "
            f"any width, or lower {mark_option('screened_features')}."
        )
    # A CPU is fastest on one network at a time, whose slices stay in its cache.
    batch_size = int(available_bytes // network_bytes) if device.type == "cuda" else 1
    spare_threads = (available_bytes - network_bytes) // (BYTES_PER_FEATURE_PAIR_AND_THREAD * feature_count**2)

    results = {}
    with use_device(device, int(min(resources.thread_count, 1 + spare_threads))) as map_slices:
        for indices in split_batches([_count_minibatches(sampler, settings) for sampler in samplers], batch_size):
            tasks = [create_task(samplers[index], settings, stream_name) for index in indices]
            for index, network in zip(indices, train_batch(tasks, train, device, dtype, map_slices), strict=True):
                results[index] = _describe_network(network, datasets[index], columns[index], samplers[index], settings)
    return [results[index] for index in range(len(datasets))]


def estimate_network_bytes(feature_count: int, row_count: int) -> int:
    """Return the peak memory of training one network on `row_count` noisy rows."""
    return feature_count * (feature_count * BYTES_PER_FEATURE_PAIR + row_count * BYTES_PER_NOISY_VALUE)


def count_storable_networks(feature_count: int, resources: Resources) -> int:
    """Return how many trained networks fit in half of the CPU's available memory."""
    available_bytes = get_device_memory(CPU, resources.memory_bytes)
    return int(available_bytes / 2 // (BYTES_PER_STORED_FEATURE_PAIR * feature_count**2))


def split_batches(minibatch_counts: Sequence[int], batch_size: int) -> Iterator[tuple[int, ...]]:
    """Yield groups of at most `batch_size` indices whose `minibatch_counts` are equal."""
    for count in sorted(set(minibatch_counts)):
        indices = [index for index, own_count in enumerate(minibatch_counts) if own_count == count]
        yield from itertools.batched(indices, batch_size)  # noqa: B911  (`strict` needs Python 3.13)


def create_task(sampler: NoisySampler, settings: Settings, stream_name: str) -> TrainingTask:
    """Draw the fixed set of noisy rows for one network."""
    rng = create_rng(settings.seed, stream_name)
    source_indices, noisy_rows = next(sampler.iter_draws(sampler.fixed_size, rng))
    return TrainingTask(
        values=sampler.values,
        targets=encode_one_hot(sampler.groups),
        noisy_rows=noisy_rows,
        source_indices=source_indices,
        validation_count=_count_validation_rows(sampler, settings),
        latent_size=compute_latent_size(sampler.values, settings.train.latent_variance),
        rng=rng,
    )


def compute_latent_size(values: Float64Array, variance_proportion: float) -> int:
    """Count the principal components of `values` (sample_count, feature_count) that explain `variance_proportion`."""
    proportions = compute_principal_components(values, min(values.shape))[1]
    return 1 + int(np.count_nonzero(proportions.cumsum() < variance_proportion - 1e-12))


def _screen_features(data: ScaledData, settings: Settings) -> tuple[IntArray, NoisySampler]:
    """Return the columns that the network sees, and the sampler of their adjusted values."""
    values = regress_out_confounders(data.values, data.structure, settings.augment.pairing == "within")
    columns = select_top_features(values, data.outcome.scores, settings.train.screened_features)
    return columns, NoisySampler.fit(values[:, columns], data.outcome.balance_groups, settings.augment)


def _count_validation_rows(sampler: NoisySampler, settings: Settings) -> int:
    return min(max(1, round(settings.train.validation_share * sampler.fixed_size)), sampler.fixed_size - 1)


def _count_minibatches(sampler: NoisySampler, settings: Settings) -> int:
    return math.ceil((sampler.fixed_size - _count_validation_rows(sampler, settings)) / settings.train.batch_size)


def _describe_network(
    network: TrainedNetwork, data: ScaledData, columns: IntArray, sampler: NoisySampler, settings: Settings
) -> TrainedAutoencoder:
    weights = {name: array.astype(float) for name, array in network.weights.items()}

    def get_tensors() -> dict[str, Tensor]:
        return {name: torch.from_numpy(array)[None] for name, array in weights.items()}

    def encode_samples(scaled: Float64Array) -> Float64Array:
        return as_array(full_network.encode_rows(get_tensors(), torch.tensor(scaled[None, :, columns]), {})[0])

    attention = full_network.compute_attention(get_tensors(), torch.tensor(sampler.values[None]), {})
    autoencoder = Autoencoder(
        settings=settings,
        fingerprint="",
        columns=columns,
        attention=as_array(attention[0].mean(dim=0)),
        embedding=encode_samples(data.values),
        losses={"training_loss": network.training_losses, "validation_loss": network.validation_losses},
        weights=weights,
    )
    return TrainedAutoencoder(autoencoder, encode_samples)
