"""Principal components of the table and of the autoencoder's embedding."""

from dataclasses import dataclass

from aimarkerfinder.stats.decomposition import compute_principal_components
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.threads import limit_threads

COMPONENT_COUNT = 8


@dataclass(frozen=True, eq=False)
class Projection:
    """The scores are (sample_count, component_count), and the variance ratios (component_count,)."""

    table_scores: Float64Array
    table_variance_ratios: Float64Array
    embedding_scores: Float64Array
    embedding_variance_ratios: Float64Array


@limit_threads(1)
def compute_projection(scaled: Float64Array, embedding: Float64Array) -> Projection:
    """Decompose `scaled` (sample_count, feature_count) and `embedding` (sample_count, latent_size)."""
    return Projection(
        *compute_principal_components(scaled, COMPONENT_COUNT),
        *compute_principal_components(embedding, COMPONENT_COUNT),
    )
