"""The paper's method with the libraries called as it describes: the peer of `paper_speed.py`."""

import contextlib
import io

import numpy as np
import torch
from kan import KAN
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.tree import DecisionTreeClassifier
from torch import nn

from aimarkerfinder.models import grids
from aimarkerfinder.nn.full_training import compute_latent_size
from aimarkerfinder.preprocessing.augmentation import NoisySampler

GRID_ESTIMATORS = {"forest": RandomForestClassifier(), "tree": DecisionTreeClassifier(**grids.ENTROPY_TREE_PARAMETERS)}


def draw_rows(sampler: NoisySampler) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Return the fixed set of noisy rows, their clean sources and their labels."""
    rows, noisy = sampler.draw(sampler.fixed_size, np.random.default_rng(0))
    return torch.tensor(noisy).float(), torch.tensor(sampler.values[rows]).float(), torch.tensor(sampler.groups[rows])


def train_autoencoder(sampler: NoisySampler, epoch_count: int) -> None:
    """Train with torch's modules, data loader and optimizer."""
    dataset = torch.utils.data.TensorDataset(*draw_rows(sampler))
    width, latent_size = sampler.values.shape[1], compute_latent_size(sampler.values, 0.99)
    class_count, half_size = int(sampler.groups.max()) + 1, latent_size // 2
    attention = nn.Linear(width, width)
    encoder = nn.Sequential(nn.Linear(width, width), nn.PReLU(), nn.Dropout(0.2), nn.Linear(width, latent_size))
    decoder = nn.Sequential(nn.Linear(latent_size, width), nn.PReLU(), nn.Dropout(0.2), nn.Linear(width, width))
    classifier = nn.Sequential(nn.Linear(latent_size, half_size), nn.PReLU(), nn.Linear(half_size, class_count))
    network = nn.ModuleList([attention, encoder, decoder, classifier])

    def compute_loss(noisy: torch.Tensor, clean: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        latent = encoder(noisy * torch.sigmoid(5 * attention(noisy).softmax(dim=1) - 2.5))
        errors = (decoder(latent) - clean) ** 2
        entropy = nn.functional.binary_cross_entropy_with_logits(classifier(latent), torch.eye(class_count)[labels])
        return errors.mean() + 0.1 * (errors.mean(dim=0) / clean.var(dim=0)).mean() + 0.3 * entropy

    training_rows, validation_rows = torch.utils.data.random_split(dataset, [0.7, 0.3])
    optimizer = torch.optim.Adam(network.parameters(), 0.001)
    for _ in range(epoch_count):
        network.train()
        for batch in torch.utils.data.DataLoader(training_rows, 2048, shuffle=True):
            optimizer.zero_grad()
            compute_loss(*batch).backward()
            optimizer.step()
        network.eval()
        with torch.no_grad():
            for batch in torch.utils.data.DataLoader(validation_rows, 2048):
                compute_loss(*batch)


def search_grid(name: str, grid: grids.Grid, sampler: NoisySampler, test_masks: np.ndarray) -> GridSearchCV:
    """Search the grid of the "forest" or the "tree" on the real samples."""
    search = GridSearchCV(GRID_ESTIMATORS[name], grid, cv=PredefinedSplit(test_masks.argmax(axis=0)))
    return search.fit(sampler.values, sampler.groups)


def train_kan(sampler: NoisySampler, seed: int) -> KAN:
    """Train one seed with pykan's `fit`."""
    noisy, _, labels = draw_rows(sampler)
    widths = [noisy.shape[1], max(2, noisy.shape[1] // 3), int(labels.max()) + 1]
    network = KAN(widths, grid=5, k=3, scale_base_mu=1, scale_base_sigma=2, noise_scale=0.3, seed=seed, auto_save=False)
    dataset = {"train_input": noisy, "train_label": labels}
    dataset |= {"test_input": torch.tensor(sampler.values).float(), "test_label": torch.tensor(sampler.groups)}
    with contextlib.redirect_stderr(io.StringIO()):
        network.fit(dataset, steps=20, loss_fn=nn.CrossEntropyLoss(), lamb=0.01, lamb_entropy=10)
    return network
