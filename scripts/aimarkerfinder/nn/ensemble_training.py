"""Train the ensemble on noisy rows."""

import numpy as np

from aimarkerfinder.config.settings import Settings
from aimarkerfinder.config.train import TrainSettings
from aimarkerfinder.data import SampleStructure
from aimarkerfinder.nn.autoencoder import Autoencoder, TrainedAutoencoder
from aimarkerfinder.nn.ensemble import Ensemble
from aimarkerfinder.preprocessing.augmentation import NoisySampler
from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.stats.decomposition import compute_principal_components
from aimarkerfinder.stats.screening import get_adjusted_features, linearize_features
from aimarkerfinder.utils.arrays import Float32Array, Float64Array, IntArray, split_rows
from aimarkerfinder.utils.progress import track_progress
from aimarkerfinder.utils.random import create_rng

COMPONENT_COUNT = 8
MIN_SUBJECTS_PER_STRATUM = 2
ADAM_BETAS, ADAM_EPSILON = (0.9, 0.999), 1e-8


class EnsembleOptimizer:
    """Adam on the arrays of `network`, with an L2 penalty on the encoder and the head."""

    def __init__(self, network: Ensemble, settings: TrainSettings) -> None:
        self.network, self.settings, self.step_count = network, settings, 0
        self.moments = [(np.zeros_like(array), np.zeros_like(array)) for array in network]

    def apply_gradient(self, gradient: Ensemble) -> None:
        """Update the network in place. `gradient` is overwritten."""
        self.step_count += 1
        first_beta, second_beta = ADAM_BETAS
        first_correction, second_correction = (1 - beta**self.step_count for beta in ADAM_BETAS)
        # The moments lack their factors of 1 - beta, which are applied to the scalars instead.
        root_factor = ((1 - second_beta) / second_correction) ** 0.5
        step_size = self.settings.learning_rate * (1 - first_beta) / first_correction / root_factor
        for weights, slope, (first, second) in zip(self.network, gradient, self.moments, strict=True):
            if weights is self.network.encoder or weights is self.network.head:
                slope += 2 * self.settings.weight_penalty * weights
            first *= first_beta
            first += slope
            second *= second_beta
            second += np.square(slope, out=slope)
            weights -= step_size * first / (np.sqrt(second) + ADAM_EPSILON / root_factor)


def train_ensemble(data: ScaledData, settings: Settings) -> TrainedAutoencoder:
    """Train each member to predict the outcome's scores and the clean row's principal components from a noisy row."""
    options, rng = settings.train, create_rng(settings.seed, "autoencoder")
    features = get_adjusted_features(data, settings.augment.pairing == "within")
    columns = features.select_best_columns(options.screened_features)
    values, score_count = features.values.take(columns, axis=1).astype(float), features.scores.shape[1]
    # The member weights balance the classes, so oversampled rows would only add time.
    sampler = NoisySampler.fit(values, data.outcome.balance_groups, settings.augment, oversample=False)

    components = compute_principal_components(values, COMPONENT_COUNT)[0] / np.sqrt(len(columns))
    targets = np.vstack([features.scores.T / np.sqrt(2 * score_count), components.T], dtype=np.float32)
    loss_weights = np.repeat([options.class_weight, options.reconstruction_weight], [score_count, components.shape[1]])
    batch_size = min(options.batch_size, len(values))
    member_weights = draw_member_weights(
        data.outcome.strata, data.structure, options.members, options.subject_share, rng
    )
    row_weights = (member_weights * len(values) / batch_size).astype(np.float32)
    gradient_factors = 2 * loss_weights[:, None].astype(np.float32)

    network = Ensemble.initialize((options.members, options.hidden_width, len(columns)), len(targets), rng)
    optimizer, draws = EnsembleOptimizer(network, options), sampler.iter_draws(batch_size, rng)
    losses = np.empty((options.steps, len(targets)))
    for step in track_progress(range(options.steps), "Training the autoencoders", options.steps):
        rows, noisy = next(draws)
        activations = network.compute_activations(noisy)
        errors = activations.outputs - targets.take(rows, axis=1)
        output_gradient = errors * row_weights.take(rows, axis=1)[:, None]
        losses[step] = np.einsum("mor,mor->o", errors, output_gradient) / options.members
        output_gradient *= gradient_factors
        optimizer.apply_gradient(network.compute_gradient(noisy, activations, output_gradient))
    screened, is_u_shaped = data.take_features(columns), features.is_u_shaped[columns]

    def compute_embedding(rows: Float32Array) -> Float64Array:
        embedding = np.empty((len(rows), options.members * options.hidden_width))
        for block in split_rows(*embedding.shape):
            embedding[block] = network.compute_activations(rows[block]).hidden.reshape(embedding.shape[1], -1).T
        return embedding

    def encode(scaled: Float64Array) -> Float64Array:
        return compute_embedding(linearize_features(screened, is_u_shaped, scaled[:, columns]))

    autoencoder = Autoencoder(
        settings=settings,
        fingerprint="",
        columns=columns,
        attention=network.compute_attention_scores(score_count).astype(float),
        embedding=compute_embedding(linearize_features(screened, is_u_shaped)),
        losses={
            "class_loss": losses[:, :score_count].sum(axis=1),
            "reconstruction_error": losses[:, score_count:].sum(axis=1),
        },
        weights={name: array.astype(float) for name, array in network._asdict().items()},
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
