"""Train the ensemble on noisy rows."""

import numpy as np
import torch

from aimarkerfinder.config.settings import Settings
from aimarkerfinder.data import SampleStructure
from aimarkerfinder.nn.autoencoder import Autoencoder, TrainedAutoencoder
from aimarkerfinder.nn.devices import as_array, as_tensor
from aimarkerfinder.nn.ensemble import Ensemble
from aimarkerfinder.nn.optimizers import Adam
from aimarkerfinder.preprocessing.augmentation import NoisySampler
from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.stats.decomposition import compute_principal_components
from aimarkerfinder.stats.screening import adjust_features, linearize_features, screen_features
from aimarkerfinder.utils.arrays import Float64Array, IntArray
from aimarkerfinder.utils.progress import track_progress
from aimarkerfinder.utils.random import create_rng

COMPONENT_COUNT = 8
MIN_SUBJECTS_PER_STRATUM = 2


def train_ensemble(data: ScaledData, settings: Settings, device: torch.device) -> TrainedAutoencoder:
    """Train each member to predict the outcome's scores and the clean row's principal components from a noisy row."""
    options, rng = settings.train, create_rng(settings.seed, "autoencoder")
    features = adjust_features(data.values, data.outcome.scores, data.structure, settings.augment.pairing == "within")
    columns = screen_features(features, data.layer_indices, options.screened_features)
    values, score_count = features.values[:, columns].astype(float), features.scores.shape[1]
    # The member weights balance the classes, so oversampled rows would only add time.
    sampler = NoisySampler.fit(values, data.outcome.balance_groups, settings.augment, oversample=False)

    components = compute_principal_components(values, COMPONENT_COUNT)[0] / np.sqrt(len(columns))
    targets = as_tensor(np.hstack([features.scores / np.sqrt(2 * score_count), components]).T, device)
    loss_weights = np.repeat([options.class_weight, options.reconstruction_weight], [score_count, components.shape[1]])
    batch_size = min(options.batch_size, len(values))
    member_weights = draw_member_weights(
        data.outcome.strata, data.structure, options.members, options.subject_share, rng
    )
    row_weights = as_tensor(member_weights * len(values) / batch_size, device)
    gradient_factors = as_tensor(2 * loss_weights[:, None], device)

    network = Ensemble.initialize((options.members, options.hidden_width, len(columns)), len(targets), rng, device)
    rate, decay = options.learning_rate, 2 * options.weight_penalty
    optimizer = Adam(
        [
            ([network.encoder, network.head], rate, decay),
            ([network.attention, network.encoder_bias, network.head_bias], rate, 0),
        ]
    )
    history, draws = [], sampler.iter_draws(batch_size, rng)
    for _ in track_progress(range(options.steps), "Training the autoencoders", options.steps):
        rows, noisy = (torch.as_tensor(array, device=device) for array in next(draws))
        outputs = network.compute_outputs(noisy)
        # The gradient of the squared error is written out: autograd's takes a fifth of the step.
        errors = outputs.detach() - targets.index_select(1, rows)
        weighted_errors = errors * row_weights.index_select(1, rows)[:, None]
        history.append((errors * weighted_errors).sum(dim=(0, 2)))
        gradients = torch.autograd.grad(outputs, optimizer.parameters, weighted_errors.mul_(gradient_factors))
        optimizer.apply_gradients(gradients)
    losses = as_array(torch.stack(history)) / options.members
    training_values, is_u_shaped = data.values[:, columns], features.is_u_shaped[columns]

    def encode(scaled: Float64Array) -> Float64Array:
        rows = as_tensor(linearize_features(scaled[:, columns], training_values, is_u_shaped), device)
        return as_array(network.encode(rows).flatten(0, 1).T)

    autoencoder = Autoencoder(
        settings=settings,
        fingerprint="",
        columns=columns,
        attention=as_array(network.compute_attention_scores(score_count)),
        embedding=encode(data.values),
        losses={
            "class_loss": losses[:, :score_count].sum(axis=1),
            "reconstruction_error": losses[:, score_count:].sum(axis=1),
        },
        weights={name: as_array(tensor) for name, tensor in network._asdict().items()},
    )
    return TrainedAutoencoder(autoencoder, encode)


def draw_member_weights(
    strata: IntArray, structure: SampleStructure, member_count: int, proportion: float, rng: np.random.Generator
) -> Float64Array:
    """Give each member a random `proportion` of every stratum's subjects.

    Parameters
    ----------
    strata : (sample_count,)
        Each stratum keeps its total weight.
    structure
        The subjects and weights.
    member_count, proportion, rng
        The number of draws, their size and their source.

    Returns
    -------
    (member_count, sample_count)
        Each row sums to 1.
    """
    random_keys = rng.random((member_count, structure.subject_count))
    weights = np.zeros((member_count, len(strata)))
    for stratum in range(strata.max() + 1):
        subjects, sample_weights = structure.subjects[strata == stratum], structure.weights[strata == stratum]
        sorted_keys = np.sort(random_keys[:, np.unique(subjects)], axis=1)
        count = max(MIN_SUBJECTS_PER_STRATUM, round(proportion * sorted_keys.shape[1]))
        drawn = np.where(random_keys[:, subjects] <= sorted_keys[:, :count][:, -1:], sample_weights, 0)
        weights[:, strata == stratum] = drawn * sample_weights.sum() / drawn.sum(axis=1, keepdims=True)
    return weights / structure.weights.sum()
