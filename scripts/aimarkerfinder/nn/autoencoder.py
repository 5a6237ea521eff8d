"""What training leaves behind, as arrays."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from aimarkerfinder.config import Settings
from aimarkerfinder.utils.arrays import Float64Array, IntArray


@dataclass(frozen=True, eq=False)
class Autoencoder:
    """`columns` are the training set's features that the network saw, and `attention` their scores.

    `embedding` has each sample's latent vector, and `losses` a value per step.
    """

    settings: Settings
    fingerprint: str
    columns: IntArray
    attention: Float64Array
    embedding: Float64Array
    losses: dict[str, Float64Array]
    weights: dict[str, Float64Array]


class TrainedAutoencoder(NamedTuple):
    """`encode` gives the latent vectors of scaled rows with all of the training set's features."""

    autoencoder: Autoencoder
    encode: Callable[[Float64Array], Float64Array]
