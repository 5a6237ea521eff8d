"""Train a batch of the paper's autoencoders, each on its own noisy rows and with its own early stopping."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, pad

from aimarkerfinder.config.train import TrainSettings
from aimarkerfinder.nn import full_network
from aimarkerfinder.nn.devices import MapFunction
from aimarkerfinder.nn.full_network import ALIGNMENT, NamedTensors, NetworkShape
from aimarkerfinder.nn.optimizers import Adam
from aimarkerfinder.nn.steps import iterate_steps
from aimarkerfinder.utils.arrays import Float32Array, Float64Array, IntArray
from aimarkerfinder.utils.progress import track_progress

# The layers whose input has dropout.
DROPOUT_LAYERS = ("encoder_2", "decoder_2")
# Drawing new masks would take longer than a step, so each row takes a random one of this many.
DROPOUT_MASK_COUNT = 2**16
# On a CPU, a minibatch is cut into slices of about this many values, which fit the cache and go to separate threads.
# The slices are independent of the thread count, and so is the round-off.
CPU_VALUES_PER_SLICE = 2**17
# The random indices of this many epochs go to the device in one copy.
EPOCHS_PER_UPLOAD = 20
MIN_VARIANCE = 1e-12


@dataclass(frozen=True, eq=False)
class TrainingTask:
    """The data of one network.

    Attributes
    ----------
    values : (sample_count, feature_count)
        The scaled samples.
    targets : (sample_count, class_count)
        Their one-hot classes.
    noisy_rows : (row_count, feature_count)
        The noisy copies, in random order. The first `validation_count` are not trained on.
    source_indices : (row_count,)
        The sample behind each noisy row.
    """

    values: Float64Array
    targets: Float64Array
    noisy_rows: Float32Array
    source_indices: IntArray
    validation_count: int
    latent_size: int
    rng: np.random.Generator

    @property
    def shape(self) -> NetworkShape:
        """The layer widths of the network."""
        return NetworkShape(
            self.values.shape[1], self.latent_size, max(1, self.latent_size // 2), self.targets.shape[1]
        )

    @property
    def training_count(self) -> int:
        """The number of noisy rows that are trained on."""
        return len(self.noisy_rows) - self.validation_count


class TrainedNetwork(NamedTuple):
    """The weights with the lowest validation loss, and the losses of each epoch."""

    weights: dict[str, Float32Array]
    training_losses: Float64Array
    validation_losses: Float64Array


class PaddedRows(NamedTuple):
    """Each is (network_count, row_count, width), with zeros in the padding."""

    noisy: Tensor
    clean: Tensor
    targets: Tensor


def train_batch(
    tasks: Sequence[TrainingTask],
    settings: TrainSettings,
    device: torch.device,
    dtype: torch.dtype,
    map_slices: MapFunction = map,
) -> list[TrainedNetwork]:
    """Train a network per task. Each equals the network of the same task trained alone, within round-off.

    All `tasks` must have the same number of minibatches per epoch. The forward pass computes in `dtype`.
    `map_slices` is `map`, or that of a thread pool.
    """
    trainer = _BatchTrainer(tasks, settings, device, dtype, map_slices)
    epochs = iterate_steps(trainer.run_epoch, settings.steps, trainer.stopping.is_finished, device)
    for epoch in track_progress(epochs, "Training the autoencoder", settings.steps):
        if epoch % EPOCHS_PER_UPLOAD == 0:
            indices = trainer.draw_indices()
        trainer.indices.copy_(indices[epoch % EPOCHS_PER_UPLOAD])

    weights = full_network.split_weights(trainer.stopping.best_weights.cpu(), trainer.shape)
    losses = trainer.stopping.losses.cpu().double().numpy()
    networks = []
    for index, (task, epoch_count) in enumerate(zip(tasks, trainer.stopping.epoch_counts.tolist(), strict=True)):
        cropped = full_network.crop_weights(weights, index, task.shape)
        arrays = {name: tensor.numpy().copy() for name, tensor in cropped.items()}
        networks.append(TrainedNetwork(arrays, *losses[:epoch_count, :, index].T.copy()))
    return networks


def sum_losses(
    reconstruction: Tensor,
    logits: Tensor,
    rows: PaddedRows,
    row_mask: Tensor,
    error_weights: Tensor,
    class_weights: Tensor,
) -> Tensor:
    """Sum equation 4 over each network's rows.

    Parameters
    ----------
    reconstruction, logits
        The outputs of `full_network.compute_outputs` for `rows`.
    row_mask : (network_count, 1, row_count)
        0 for a padded row, and else 1.
    error_weights : (network_count, 1, feature_count)
        The weight of each feature's squared error, in the MSE and in 1 - R² together.
    class_weights : (network_count, 1, class_count)
        The weight of each logit's binary cross-entropy.

    Returns
    -------
    losses : (network_count,)
    """
    residuals = reconstruction - rows.clean
    errors = torch.bmm(row_mask, residuals * residuals).float()
    entropies = binary_cross_entropy_with_logits(logits.float(), rows.targets, reduction="none")
    class_losses = torch.bmm(row_mask.float(), entropies)
    return (errors * error_weights).sum(dim=(1, 2)) + (class_losses * class_weights).sum(dim=(1, 2))


class _EarlyStopping:
    """Each network's losses, best weights and stopping epoch, kept on the device."""

    def __init__(self, weights: Tensor, settings: TrainSettings) -> None:
        network_count, device = len(weights), weights.device
        self.tolerance = settings.stop_tolerance
        self.best_weights = weights.detach().clone()
        self.best_losses = torch.full((network_count,), torch.inf, device=device)
        self.losses = torch.zeros(settings.steps, 2, network_count, device=device)
        self.recent_losses = torch.full((settings.stop_patience, network_count), torch.inf, device=device)
        self.is_training = torch.ones(network_count, dtype=torch.bool, device=device)
        self.epoch_counts = torch.zeros(network_count, dtype=torch.long, device=device)
        self.epoch = torch.zeros(1, dtype=torch.long, device=device)

    @torch.no_grad()
    def record_epoch(self, weights: Tensor, training_losses: Tensor, validation_losses: Tensor) -> None:
        self.losses.index_copy_(0, self.epoch, torch.stack([training_losses, validation_losses])[None])
        self.recent_losses.index_copy_(0, self.epoch % len(self.recent_losses), validation_losses[None])
        is_best = self.is_training & (validation_losses <= self.best_losses)
        torch.where(is_best[:, None], weights, self.best_weights, out=self.best_weights)
        torch.where(is_best, validation_losses, self.best_losses, out=self.best_losses)
        self.epoch_counts.add_(self.is_training)
        self.epoch.add_(1)
        loss_ranges = self.recent_losses.amax(dim=0) - self.recent_losses.amin(dim=0)
        # A NaN range, from a network that diverged, also ends the training.
        self.is_training.logical_and_(loss_ranges >= self.tolerance)

    def is_finished(self) -> bool:
        return not self.is_training.any()


class _BatchTrainer:
    """The tensors of a batch, and one epoch as a function of them."""

    def __init__(
        self,
        tasks: Sequence[TrainingTask],
        settings: TrainSettings,
        device: torch.device,
        dtype: torch.dtype,
        map_slices: MapFunction,
    ) -> None:
        self.tasks, self.device, self.dtype, self.map_slices = tasks, device, dtype, map_slices
        self.shape = shape = full_network.find_padded_shape([task.shape for task in tasks])
        initial_weights = [full_network.initialize_weights(task.shape, shape, task.rng) for task in tasks]
        self.weights = torch.stack(initial_weights).to(device)
        self.stopping = _EarlyStopping(self.weights, settings)
        self.optimizer = Adam([([self.weights], settings.learning_rate, 0)])

        self.validation_rows = self._load_rows([slice(task.validation_count) for task in tasks])
        self.training_rows = self._load_rows([slice(task.validation_count, None) for task in tasks])
        self.validation_mask = self._stack([np.ones((task.validation_count, 1)) for task in tasks], 1, dtype).mT
        self.training_mask = self._stack([np.ones((task.training_count, 1)) for task in tasks], 1, dtype).mT
        row_count = self.training_mask.shape[2]
        # For each position of the epoch: the index of its training row, and then of its mask in each dropout layer.
        self.indices = torch.zeros(1 + len(DROPOUT_LAYERS), len(tasks), row_count, dtype=torch.long, device=device)
        self.minibatches = [
            slice(start, min(row_count, start + settings.batch_size))
            for start in range(0, row_count, settings.batch_size)
        ]

        error_weights = [_compute_error_weights(task, settings)[None] for task in tasks]
        class_weights = [
            np.full_like(task.targets[:1], settings.class_weight / task.shape.class_count) for task in tasks
        ]
        self.loss_weights = (
            self._stack(error_weights, shape.feature_count, torch.float32),
            self._stack(class_weights, shape.class_count, torch.float32),
        )
        self.dropout_masks = self._draw_dropout_masks(settings.dropout)

    def draw_indices(self) -> Tensor:
        """Return `EPOCHS_PER_UPLOAD` values for `indices`."""
        _, network_count, row_count = self.indices.shape
        indices = np.zeros((EPOCHS_PER_UPLOAD, *self.indices.shape), dtype=np.int64)
        for network, task in enumerate(self.tasks):
            unpadded = indices[:, :, network, : task.training_count]
            orders = np.tile(np.arange(task.training_count), (EPOCHS_PER_UPLOAD, 1))
            unpadded[:, 0] = network * row_count + task.rng.permuted(orders, axis=1)
            first_mask = network * (self.dropout_masks.shape[0] // network_count)
            unpadded[:, 1:] = first_mask + task.rng.integers(DROPOUT_MASK_COUNT, size=unpadded[:, 1:].shape)
        return torch.as_tensor(indices, device=self.device)

    def run_epoch(self) -> None:
        training_losses: list[Tensor] = []
        for minibatch in self.minibatches:
            scales = itertools.repeat(1 / _count_rows(self.training_mask[..., minibatch]))
            losses, gradients = zip(
                *self.map_slices(self._compute_gradient, self._split(minibatch), scales), strict=True
            )
            self.optimizer.apply_gradients([reduce(Tensor.add_, gradients)])
            training_losses += losses
        validation_slices = self._split(slice(0, self.validation_mask.shape[2]))
        validation_losses = self.map_slices(self._sum_validation_losses, validation_slices)
        self.stopping.record_epoch(
            self.weights,
            reduce(Tensor.add, training_losses) / _count_rows(self.training_mask),
            reduce(Tensor.add, validation_losses) / _count_rows(self.validation_mask),
        )

    def _compute_gradient(self, positions: slice, scales: Tensor) -> tuple[Tensor, Tensor]:
        """Return the summed losses of the rows at `positions` of the epoch, and their gradient times `scales`."""
        row_indices, *mask_indices = self.indices[..., positions]
        rows = PaddedRows(*(_select_rows(tensor.flatten(0, 1), row_indices) for tensor in self.training_rows))
        dropout_masks = {
            layer: _select_rows(self.dropout_masks, indices)
            for layer, indices in zip(DROPOUT_LAYERS, mask_indices, strict=True)
        }
        losses = self._sum_losses(rows, self.training_mask[..., positions], dropout_masks)
        return losses.detach(), torch.autograd.grad((losses * scales).sum(), self.weights)[0]

    @torch.no_grad()
    def _sum_validation_losses(self, positions: slice) -> Tensor:
        rows = PaddedRows(*(tensor[:, positions] for tensor in self.validation_rows))
        return self._sum_losses(rows, self.validation_mask[..., positions], {})

    def _sum_losses(self, rows: PaddedRows, row_mask: Tensor, dropout_masks: NamedTensors) -> Tensor:
        weights = full_network.split_weights(self.weights.to(self.dtype), self.shape)
        reconstruction, logits = full_network.compute_outputs(weights, rows.noisy, dropout_masks)
        return sum_losses(reconstruction, logits, rows, row_mask, *self.loss_weights)

    def _split(self, positions: slice) -> list[slice]:
        if self.device.type == "cuda":
            return [positions]
        slice_count = max(1, (positions.stop - positions.start) * self.shape.feature_count // CPU_VALUES_PER_SLICE)
        bounds = np.linspace(positions.start, positions.stop, slice_count + 1).astype(int).tolist()
        return [slice(start, stop) for start, stop in itertools.pairwise(bounds)]

    def _load_rows(self, spans: list[slice]) -> PaddedRows:
        noisy, clean, targets = [], [], []
        for task, span in zip(self.tasks, spans, strict=True):
            noisy.append(task.noisy_rows[span])
            clean.append(task.values.astype(np.float32)[task.source_indices[span]])
            targets.append(task.targets[task.source_indices[span]])
        return PaddedRows(
            self._stack(noisy, self.shape.feature_count, self.dtype),
            self._stack(clean, self.shape.feature_count, self.dtype),
            self._stack(targets, self.shape.class_count, torch.float32),
        )

    def _draw_dropout_masks(self, rate: float) -> Tensor:
        """Return each network's masks as rows. They are overlapping windows of one random series per network."""
        offset_range, width = DROPOUT_MASK_COUNT * ALIGNMENT, self.shape.feature_count
        series = [
            task.rng.random((1, offset_range + task.shape.feature_count), dtype=np.float32) >= rate
            for task in self.tasks
        ]
        factors = self._stack(series, offset_range + width, self.dtype).flatten() / (1 - rate)
        # The padding gives every network the same number of windows.
        return pad(factors, (0, width - ALIGNMENT)).unfold(0, width, ALIGNMENT)

    def _stack(self, matrices: Sequence[NDArray[Any]], width: int, dtype: torch.dtype) -> Tensor:
        """Stack `matrices` on the device, padded with zeros to the most rows and to `width` columns."""
        stacked = torch.zeros(len(matrices), max(map(len, matrices)), width, dtype=dtype, device=self.device)
        for padded, matrix in zip(stacked, matrices, strict=True):
            padded[: matrix.shape[0], : matrix.shape[1]] = torch.as_tensor(matrix, device=self.device)
        return stacked


def _compute_error_weights(task: TrainingTask, settings: TrainSettings) -> Float64Array:
    """1 - R² is each feature's squared error over its variance in the noisy rows' sources, averaged over features."""
    counts = np.bincount(task.source_indices, minlength=len(task.values))
    deviations = task.values - np.average(task.values, axis=0, weights=counts)
    variances = np.maximum(np.average(deviations**2, axis=0, weights=counts), MIN_VARIANCE)
    return (settings.reconstruction_weight + settings.r2_weight / variances) / len(variances)


def _select_rows(matrix: Tensor, indices: Tensor) -> Tensor:
    return matrix.index_select(0, indices.flatten()).unflatten(0, indices.shape)


def _count_rows(row_mask: Tensor) -> Tensor:
    return row_mask.sum(dim=(1, 2), dtype=torch.float32)
