"""The result of training an autoencoder, as arrays."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from aimarkerfinder.config import Settings
from aimarkerfinder.utils.arrays import Float64Array, IntArray


@dataclass(frozen=True, eq=False)
class Autoencoder:
    """A trained network, or an ensemble of them.

    Attributes
    ----------
    columns, attention : (column_count,)
        The indices of the training set's features that the network saw, and their scores.
    embedding : (sample_count, latent_size)
        Each training sample's latent vector.
    losses
        For each term of the loss, its value at each step.
    """

    settings: Settings
    fingerprint: str
    columns: IntArray
    attention: Float64Array
    embedding: Float64Array
    losses: dict[str, Float64Array]
    weights: dict[str, Float64Array]


class TrainedAutoencoder(NamedTuple):
    """An autoencoder with its encoder, which maps scaled rows of all the training set's features to latent vectors."""

    autoencoder: Autoencoder
    encode: Callable[[Float64Array], Float64Array]
