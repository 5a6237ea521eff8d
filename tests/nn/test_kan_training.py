"""The KAN against pykan, and its training on outcomes with a known form."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from scipy.stats import spearmanr

from aimarkerfinder.config import DEFAULTS, PUBLISHED, Resources
from aimarkerfinder.models.kan import Kan
from aimarkerfinder.models.linear import create_loss
from aimarkerfinder.nn import kan_batch, kan_training, lbfgs
from aimarkerfinder.nn.devices import CPU, as_array, as_tensor
from aimarkerfinder.nn.kan_batch import KanBatch
from aimarkerfinder.outcomes import CategoricalOutcome, ContinuousOutcome, SurvivalOutcome
from aimarkerfinder.preprocessing.augmentation import NoisySampler

QUICK = PUBLISHED.override(least_rows=300, kan_restarts=4, kan_steps=5)


def create_random_networks(device=CPU, **settings):
    rng = np.random.default_rng(0)
    batch = KanBatch((7, 2, 3), PUBLISHED.override(kan_noise=5, **settings).classify, device)
    return (
        batch,
        as_tensor(np.array([batch.initialize_weights(rng) for _ in range(3)]), device),
        rng.normal(size=(60, 7)),
    )


def fit_kan(values, outcome, settings, resources):
    sampler = NoisySampler.fit(values, outcome.balance_groups, settings.augment)
    loss = create_loss(outcome, np.ones(len(values)))
    return Kan(kan_training.train_kan(sampler, outcome, loss, settings.classify, 0, resources))


def create_two_marker_table():
    values = np.random.default_rng(0).random((200, 6))
    margins = values[:, 0] - values[:, 1]
    is_clear = np.abs(margins) > 0.25
    return values[is_clear], CategoricalOutcome(np.where(margins[is_clear] > 0, "b", "a").tolist())


@pytest.mark.parametrize(("intervals", "degree"), [(5, 3), (3, 2), (7, 1)])
def test_scores_and_sparsity_penalty_equal_pykans(intervals, degree, device):
    batch, weights, rows = create_random_networks(device, kan_intervals=intervals, kan_degree=degree)
    outputs = map(as_array, batch.compute_outputs(weights, batch.prepare_inputs(rows)))
    for network, scores, penalty in zip(weights, *outputs, strict=True):
        kan = Kan(batch.export_layers(network))
        model = kan.to_pykan()
        expected = as_array(model(as_tensor(rows)))
        assert pytest.approx(expected, abs=1e-4) == scores.T
        assert kan.compute_scores(rows) == pytest.approx(expected, abs=1e-4)
        assert penalty == pytest.approx(0.01 * model.get_reg("edge_forward_spline_n", 1, 10, 0, 0).item(), rel=1e-4)


def test_the_gpus_lookup_gives_the_same_gradient(monkeypatch):
    def compute_gradient():
        scores, penalties = batch.compute_outputs(weights.requires_grad_(), batch.prepare_inputs(rows))
        return as_array(torch.autograd.grad(scores.square().mean() + penalties.sum(), weights)[0])

    batch, weights, rows = create_random_networks()
    expected = compute_gradient()
    monkeypatch.setattr(kan_batch, "GATHER_DEVICES", ())
    assert compute_gradient() == pytest.approx(expected, abs=1e-5)


def test_an_lbfgs_iteration_reads_no_value_on_the_host():
    # A meta tensor has a shape but no values, so any read would raise an error. A CUDA graph has the same constraint.
    batch, weights, rows = create_random_networks(torch.device("meta"))
    inputs = batch.prepare_inputs(rows)
    solver = lbfgs._Solver(lambda trial: batch.compute_outputs(trial, inputs)[1], weights)
    state = {name: id(value) for name, value in vars(solver).items()}
    solver.run_iteration()
    assert {name: id(value) for name, value in vars(solver).items()} == state


def test_edge_strengths_and_curves_equal_pykans():
    batch, weights, rows = create_random_networks()
    kan = Kan(batch.export_layers(weights[0]))
    model = kan.to_pykan()
    deviations = model(as_tensor(rows)).detach().std(dim=0)
    model.attribute(out_score=deviations / deviations.mean())
    for edges, module, strengths in zip(kan.describe_edges(rows), model.act_fun, model.edge_scores, strict=True):
        assert edges.strengths == pytest.approx(as_array(strengths).T, rel=1e-3)
        assert edges.curves == pytest.approx(as_array(module(as_tensor(edges.points.T))[2]).T, abs=1e-4)


def test_rescaling_is_affine_in_the_scores():
    batch, weights, rows = create_random_networks()
    kan, offsets = Kan(batch.export_layers(weights[0]), np.ones(3)), np.array([1.0, -2.0, 0.5])
    expected = 0.4 * kan.compute_scores(rows) + offsets
    assert kan.rescale(0.4, offsets).compute_scores(rows) == pytest.approx(expected)
    assert as_array(kan.rescale(0.4, offsets).to_pykan()(as_tensor(rows))) == pytest.approx(expected, abs=1e-4)


def test_pruning_leaves_only_the_informative_markers(device):
    values, outcome = create_two_marker_table()
    sparse = fit_kan(values, outcome, QUICK.override(kan_steps=10), Resources(device.type))
    assert sparse.layers[0].is_active.any(axis=1).tolist() == [True, True, False, False, False, False]
    assert sparse.compute_scores(values).argmax(axis=1).tolist() == outcome.labels.tolist()
    assert fit_kan(values, outcome, QUICK.override(kan_sparsity=0), Resources(device.type)).layers[0].is_active.all()


def test_pruning_that_lowers_the_accuracy_is_rejected(monkeypatch):
    def keep_only_a_noise_marker(layers, inputs):
        return [np.outer(np.arange(6) == 5, np.ones(2)), np.ones((2, 2))]

    monkeypatch.setattr(kan_training, "compute_edge_strengths", keep_only_a_noise_marker)
    assert fit_kan(*create_two_marker_table(), QUICK, Resources("cpu")).layers[0].is_active.all()


def test_neither_threads_nor_repetition_change_the_result(device, monkeypatch):
    monkeypatch.setitem(kan_training.MAX_BATCH_NODES, "cpu", 2)
    values, outcome = np.random.default_rng(0).random((80, 2)), CategoricalOutcome(["a", "b"] * 40)
    settings = QUICK.override(kan_steps=1)
    single, threaded = (fit_kan(values, outcome, settings, Resources(device.type, count)) for count in (1, 3))
    assert single.compute_scores(values).tolist() == threaded.compute_scores(values).tolist()


@pytest.mark.parametrize("optimiser", ["adam", "lbfgs"])
@pytest.mark.parametrize("kind", ["continuous", "survival"])
def test_a_u_shaped_effect_is_learned_from_each_outcome_type(kind, optimiser, device):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(400, 3))
    effects = 1.5 * np.abs(values[:, 0]) + values[:, 1]
    outcome = ContinuousOutcome(effects + 0.3 * rng.normal(size=400))
    if kind == "survival":
        outcome = SurvivalOutcome(rng.exponential(np.exp(-effects)), rng.random(400) < 0.7)
    settings = DEFAULTS.override(
        kan_optimiser=optimiser, least_rows=300, **({"kan_steps": 3} if optimiser == "lbfgs" else {})
    )
    kan = fit_kan(values[:300], outcome.take(np.arange(300)), settings, Resources(device.type))
    # The linear term alone reaches 0.75.
    assert spearmanr(kan.compute_scores(values[300:])[:, 0], effects[300:]).statistic > 0.88


def test_training_does_not_import_the_pykan_package():
    code = "import sys, aimarkerfinder.nn.kan_training, aimarkerfinder.nn.pykan as pykan; pykan.load_spline_module();"
    code += "sys.exit('kan' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
