"""Train the KAN from many seeds, keep the best, and prune it."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from aimarkerfinder.config import DEFAULT_RESOURCES, Resources
from aimarkerfinder.config.classify import ClassifySettings
from aimarkerfinder.data import Outcome
from aimarkerfinder.nn.devices import CPU, as_array, as_tensor, find_device, get_device_memory, use_device
from aimarkerfinder.nn.kan_batch import KanBatch, KanInputs
from aimarkerfinder.nn.kan_layer import KanLayer, compute_edge_strengths
from aimarkerfinder.nn.lbfgs import minimize_losses
from aimarkerfinder.nn.losses import BatchLoss, LossFunction, create_loss_function
from aimarkerfinder.nn.optimizers import Adam
from aimarkerfinder.preprocessing.augmentation import NoisySampler
from aimarkerfinder.utils.arrays import Float32Array, Float64Array, IntArray
from aimarkerfinder.utils.progress import track_progress
from aimarkerfinder.utils.random import create_rng

ADAM_LEARNING_RATE = 0.05
ADAM_BATCH_SIZE = 128
ADAM_COMPARISON_ROW_COUNT = 512
LBFGS_ITERATIONS_PER_STEP = 20
# The hidden nodes that L-BFGS trains as one batch. More would not fit a CPU's cache, or would train a wide KAN from
# further seeds when the first is already perfect.
MAX_BATCH_NODES = {"cpu": 32, "cuda": 256}
BYTES_PER_EDGE_AND_ROW = 200
# pykan's default `edge_th`, as in the authors' program.
MIN_EDGE_STRENGTH = 0.03
PRUNED_ITERATION_COUNT = 100


def train_kan(
    sampler: NoisySampler,
    outcome: Outcome,
    loss: BatchLoss,
    settings: ClassifySettings,
    seed: int,
    resources: Resources = DEFAULT_RESOURCES,
) -> list[KanLayer]:
    """Train on the noisy rows of `sampler`.

    Parameters
    ----------
    loss
        That of `outcome`, with sample weights whose mean is 1: the sampler already balances the classes.
    resources
        For L-BFGS. Adam's steps are too small to gain from a GPU or from threads.
    """
    marker_count, uses_lbfgs = sampler.values.shape[1], settings.kan_optimiser == "lbfgs"
    device = find_device(resources.device) if uses_lbfgs else CPU
    batch = KanBatch((marker_count, max(2, marker_count // 3), outcome.scores.shape[1]), settings, device)
    trainer = _KanTrainer(batch, sampler, outcome, loss, seed)
    weights = trainer.train_with_lbfgs(resources) if uses_lbfgs else trainer.train_with_adam()
    return batch.export_layers(trainer.prune_edges(weights) if settings.kan_sparsity else weights)


@dataclass(frozen=True)
class _Objective:
    """The penalized loss on some rows."""

    batch: KanBatch
    inputs: KanInputs
    compute_loss: LossFunction

    def __call__(self, weights: Tensor) -> Tensor:
        scores, penalties = self.batch.compute_outputs(weights, self.inputs)
        return self.compute_loss(scores) + penalties


@dataclass(frozen=True)
class _KanTrainer:
    batch: KanBatch
    sampler: NoisySampler
    outcome: Outcome
    loss: BatchLoss
    seed: int

    def train_with_adam(self) -> Tensor:
        """Draw new noise at each step, and return the network with the lowest loss."""
        settings, rng = self.batch.settings, create_rng(self.seed, "kan")
        weights = self._initialize_weights(range(settings.kan_restarts))
        optimizer = Adam([([weights], ADAM_LEARNING_RATE, 0)])
        with use_device(CPU, 1):
            for draw in itertools.islice(self.sampler.iter_draws(ADAM_BATCH_SIZE, rng), settings.kan_steps):
                optimizer.step(self._create_objective(*draw)(weights).sum())
            weights = weights.detach()
            return weights[self._create_objective(*self.sampler.draw(ADAM_COMPARISON_ROW_COUNT, rng))(weights).argmin()]

    def train_with_lbfgs(self, resources: Resources) -> Tensor:
        """Train on one fixed set of noisy rows, and return the first network that fits the real samples best."""
        settings, device, (_, hidden_count, output_count) = self.batch.settings, self.batch.device, self.batch.widths
        network_bytes = BYTES_PER_EDGE_AND_ROW * hidden_count * output_count * self.sampler.fixed_size
        max_network_count = max(1, int(get_device_memory(device, resources.memory_bytes) // network_bytes))
        batch_size = max(1, min(MAX_BATCH_NODES[device.type] // hidden_count, max_network_count))
        thread_count = 1 if device.type == "cuda" else min(resources.thread_count, max_network_count // batch_size)
        restarts = range(settings.kan_restarts)
        batches = [restarts[start : start + batch_size] for start in restarts[::batch_size]]

        best_weights, best_fit = torch.empty(0), -np.inf
        with use_device(device, thread_count) as map_batches:
            objective = self._fixed_objective

            def train_restarts(seeds: range) -> Tensor:
                iteration_count = LBFGS_ITERATIONS_PER_STEP * settings.kan_steps
                return minimize_losses(objective, self._initialize_weights(seeds), iteration_count)

            for weights in track_progress(map_batches(train_restarts, batches), "Training the KAN", len(batches)):
                fits = self._measure_fits(weights)
                if fits.max() > best_fit:
                    best_weights, best_fit = weights[fits.argmax()], fits.max()
                if best_fit == 1:
                    break
        return best_weights

    def prune_edges(self, weights: Tensor) -> Tensor:
        """Remove the weak edges and train the others again. Return `weights` if the result fits the samples worse."""
        strengths = compute_edge_strengths(self.batch.export_layers(weights), self.sampler.values)
        first, second = (layer > MIN_EDGE_STRENGTH for layer in strengths)
        is_connected = first.any(axis=0) & second.any(axis=1)
        if not is_connected.any() or (first.all() and second.all()):
            return weights
        mask = self.batch.expand_edge_masks([first & is_connected, second & is_connected[:, None]])
        with use_device(self.batch.device, 1):
            # A weak edge may still add a constant, which the other edges must take over.
            pruned = mask * minimize_losses(
                lambda trial: self._fixed_objective(trial * mask), weights[None], PRUNED_ITERATION_COUNT
            )
            pruned_fit, full_fit = self._measure_fits(torch.cat([pruned, weights[None]]))
        return pruned[0] if pruned_fit >= full_fit else weights

    @cached_property
    def _fixed_objective(self) -> _Objective:
        return self._create_objective(*self.sampler.draw(self.sampler.fixed_size, create_rng(self.seed, "kan")))

    def _measure_fits(self, weights: Tensor) -> Float64Array:
        """Return each network's accuracy on the real samples; for an outcome without classes, its negative loss."""
        real = self._create_objective(np.arange(len(self.sampler.values)), self.sampler.values)
        scores, _ = self.batch.compute_outputs(weights, real.inputs)
        if self.outcome.has_classes:
            return (as_array(scores).argmax(axis=1) == self.outcome.levels).mean(axis=1)
        return -as_array(real.compute_loss(scores))

    def _create_objective(self, rows: IntArray, values: Float64Array | Float32Array) -> _Objective:
        compute_loss = create_loss_function(self.loss, rows, self.batch.device)
        return _Objective(self.batch, self.batch.prepare_inputs(values), compute_loss)

    def _initialize_weights(self, restarts: Sequence[int]) -> Tensor:
        rngs = (create_rng(self.seed, f"kan {restart}") for restart in restarts)
        return as_tensor(np.array([self.batch.initialize_weights(rng) for rng in rngs]), self.batch.device)
