"""The paper's autoencoder against its equations, plain torch modules, and itself in other batches."""

import numpy as np
import pytest
import torch
from scipy.special import expit, softmax
from sklearn import metrics
from sklearn.decomposition import PCA
from sklearn.preprocessing import MinMaxScaler
from torch import nn

from aimarkerfinder.config import PUBLISHED, Resources
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.nn import full_batch, full_network, full_training
from aimarkerfinder.nn.training import train_networks
from aimarkerfinder.pipeline.augment import build_training_set
from aimarkerfinder.preprocessing.augmentation import NoisySampler
from aimarkerfinder.simulation import simulate

QUICK = PUBLISHED.override(least_rows=200, batch_size=128, steps=30, precision="single")


def create_data(samples=24, features=13, **study):
    return build_training_set(simulate(samples, features, **study).to_dataset(), QUICK).selection_data


def create_task(data, settings=QUICK):
    sampler = NoisySampler.fit(data.values, data.outcome.labels, settings.augment)
    return full_training.create_task(sampler, settings, "test")


def run_reference_network(weights, rows):
    def apply_layer(name, inputs):
        sums = inputs @ weights[name].T + weights[f"{name}.bias"]
        return np.where(sums > 0, sums, weights.get(f"{name}.slope", 1) * sums)

    attention = softmax(apply_layer("attention", rows), axis=1)
    latent = apply_layer("encoder_2", apply_layer("encoder_1", rows * expit(5 * attention - 2.5)))
    reconstruction = apply_layer("decoder_2", apply_layer("decoder_1", latent))
    return attention, latent, reconstruction, apply_layer("classifier_2", apply_layer("classifier_1", latent))


def test_equation_1_on_min_max_scaled_rows():
    training_set = build_training_set(simulate(features=5).to_dataset(), PUBLISHED)
    scaled, labels = MinMaxScaler().fit_transform(training_set.dataset.values), training_set.scaled.outcome.labels
    task = create_task(training_set.selection_data, PUBLISHED)
    assert task.values == pytest.approx(scaled)
    assert np.bincount(task.source_indices).tolist() == [94] * 32
    for label in (0, 1):
        noise = (task.noisy_rows - scaled[task.source_indices])[labels[task.source_indices] == label]
        assert noise.std(axis=0) == pytest.approx(0.25 * scaled[labels == label].std(axis=0, ddof=1), rel=0.06)


def test_the_best_validation_loss_is_equation_4_of_the_kept_weights(device):
    task = create_task(create_data(classes=("a", "b", "c")))
    (network,) = full_batch.train_batch([task], QUICK.train, device, torch.float32)
    sources = task.source_indices[: task.validation_count]
    *_, reconstruction, logits = run_reference_network(network.weights, task.noisy_rows[: task.validation_count])
    errors = metrics.mean_squared_error(task.values[sources], reconstruction, multioutput="raw_values")
    expected = (
        errors.mean()
        + 0.1 * (errors / task.values.var(axis=0)).mean()
        + 0.3 * metrics.log_loss(task.targets[sources].ravel(), expit(logits.ravel()))
    )
    assert network.validation_losses.min() == pytest.approx(expected, rel=1e-4)


def test_training_equals_that_of_torch_modules_and_optimizer(device):
    settings, data = QUICK.override(dropout=0, batch_size=1000, learning_rate=0.003), create_data()
    (network,) = full_batch.train_batch([create_task(data, settings)], settings.train, device, torch.float32)

    task = create_task(data, settings)
    initial = full_network.split_weights(
        full_network.initialize_weights(task.shape, task.shape, task.rng)[None], task.shape
    )
    layers = nn.ModuleDict()
    for name in (name for name in initial if "." not in name):
        linear = nn.Linear(*initial[name].shape[:0:-1])
        linear.load_state_dict({"weight": initial[name][0], "bias": initial[f"{name}.bias"][0]})
        layers[name] = nn.Sequential(linear, nn.PReLU()) if name.endswith("_1") else linear
    sources = task.source_indices[task.validation_count :]
    noisy, clean = torch.tensor(task.noisy_rows[task.validation_count :]), torch.tensor(task.values[sources]).float()
    optimizer, expected = torch.optim.Adam(layers.parameters(), 0.003), []
    for _ in range(settings.train.steps):
        latent = layers.encoder_2(layers.encoder_1(noisy * (5 * layers.attention(noisy).softmax(1) - 2.5).sigmoid()))
        errors = (layers.decoder_2(layers.decoder_1(latent)) - clean).square().mean(0)
        logits = layers.classifier_2(layers.classifier_1(latent))
        entropy = nn.functional.binary_cross_entropy_with_logits(logits, torch.tensor(task.targets[sources]).float())
        loss = errors.mean() + 0.1 * (errors / torch.tensor(task.values.var(axis=0))).mean() + 0.3 * entropy
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        expected.append(loss.item())
    assert network.training_losses == pytest.approx(expected, rel=1e-3)


def test_a_network_trained_in_a_batch_equals_the_same_network_trained_alone(device):
    settings = QUICK.override(steps=70, stop_patience=10, stop_tolerance=0.05)
    datasets = [create_data(), create_data(38, 21, seed=1), create_data(18, 7, classes=("a", "b", "c"), seed=2)]
    batch = full_batch.train_batch([create_task(data) for data in datasets], settings.train, device, torch.float32)
    assert len({len(network.validation_losses) for network in batch}) == 3
    for data, batched in zip(datasets, batch, strict=True):
        (alone,) = full_batch.train_batch([create_task(data)], settings.train, device, torch.float32)
        assert batched.validation_losses == pytest.approx(alone.validation_losses, rel=1e-4)
        for name, expected in alone.weights.items():
            assert batched.weights[name] == pytest.approx(expected, abs=1e-4)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize(("precision", "tolerance"), [("single", 1e-4), ("auto", 0.05)])
def test_cuda_agrees_with_the_cpu_and_with_itself(precision, tolerance):
    datasets, settings = [create_data(), create_data(38, 21, seed=1)], QUICK.override(precision=precision)
    on_cpu = train_networks(datasets, QUICK, Resources("cpu"))
    first, second = (train_networks(datasets, settings, Resources("cuda")) for _ in range(2))
    for expected, trained, repeated in zip(on_cpu, first, second, strict=True):
        assert trained.autoencoder.attention == pytest.approx(expected.autoencoder.attention, rel=tolerance)
        assert trained.autoencoder.attention.tolist() == repeated.autoencoder.attention.tolist()


def test_an_epoch_reads_no_value_on_the_host():
    # A meta tensor has a shape but no values, so any read would raise an error. A CUDA graph has the same constraint.
    trainer = full_batch._BatchTrainer(
        [create_task(create_data())] * 2, QUICK.train, torch.device("meta"), torch.bfloat16, map
    )
    gradient_shapes = []
    # Fused Adam has no meta kernel.
    trainer.optimizer.apply_gradients = lambda gradients: gradient_shapes.append(gradients[0].shape)
    trainer.run_epoch()
    assert gradient_shapes == [trainer.weights.shape] * 2


def test_every_position_gets_new_dropout_masks_in_each_epoch():
    # A network memorizes masks that stay with the few positions of the last minibatch.
    tasks = [create_task(create_data()), create_task(create_data(seed=1), QUICK.override(seed=1))]
    trainer = full_batch._BatchTrainer(tasks, QUICK.train, torch.device("cpu"), torch.float32, map)
    masks = trainer.dropout_masks[trainer.draw_indices()[:, 1:]][..., :13].numpy()
    assert np.unique(masks).tolist() == [0, 1.25]
    assert (masks == 0).mean() == pytest.approx(0.2, abs=0.005)
    for axis in range(3):
        # Independent masks differ in 2 * 0.2 * 0.8 of their values, across epochs, layers and networks.
        assert (np.diff(masks, axis=axis) != 0).mean() == pytest.approx(0.32, abs=0.01)


def test_the_thread_count_changes_no_result(monkeypatch):
    data = create_data()
    ((unsliced, _),) = train_networks([data], QUICK, Resources("cpu"))
    monkeypatch.setattr(full_batch, "CPU_VALUES_PER_SLICE", 500)
    single, threaded = (train_networks([data], QUICK, Resources("cpu", count))[0].autoencoder for count in (1, 3))
    assert single.attention.tolist() == threaded.attention.tolist()
    assert single.attention == pytest.approx(unsliced.attention, rel=1e-4)


def test_the_attention_is_the_mean_softmax_output_of_the_real_samples():
    data = create_data()
    ((autoencoder, encode),) = train_networks([data], QUICK, Resources("cpu"))
    attention, latent, *_ = run_reference_network(autoencoder.weights, data.values)
    assert autoencoder.attention == pytest.approx(attention.mean(axis=0))
    assert autoencoder.embedding == pytest.approx(latent)
    assert encode(data.values[:2]) == pytest.approx(latent[:2])
    assert latent.shape[1] == PCA(0.99).fit(data.values).n_components_ < 13


def test_training_stops_once_the_loss_range_is_within_the_tolerance():
    settings = QUICK.override(steps=1000, stop_patience=10, stop_tolerance=0.03, learning_rate=0.01)
    losses = train_networks([create_data()], settings, Resources("cpu"))[0].autoencoder.losses["validation_loss"]
    assert np.ptp(losses[-10:]) < 0.03 <= np.ptp(losses[-11:-1])


def test_batches_hold_equal_minibatch_counts_and_respect_the_size():
    assert list(full_training.split_batches([2, 1, 2, 2, 1], 2)) == [(1, 4), (0, 2), (3,)]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_batch_is_split_to_fit_the_memory_limit(monkeypatch):
    batch_sizes = []

    def record_batch(tasks, *arguments):
        batch_sizes.append(len(tasks))
        return full_batch.train_batch(tasks, *arguments)

    monkeypatch.setattr(full_training, "train_batch", record_batch)
    monkeypatch.setattr(
        full_training, "get_device_memory", lambda *_: 2.5 * full_training.estimate_network_bytes(13, 216)
    )
    train_networks([create_data()] * 5, QUICK, Resources("cuda"))
    assert batch_sizes == [2, 2, 1]


def test_a_table_too_wide_for_the_memory_is_refused():
    with pytest.raises(InputError, match=r"0\.2 GB for 1000 features.*'robust'"):
        train_networks([create_data(features=1000)], QUICK.override(least_rows=300), Resources("cpu", 1, 1e8))


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_cuda_without_a_gpu_is_refused():
    with pytest.raises(InputError, match="finds no GPU"):
        train_networks([create_data()], QUICK, Resources("cuda"))
