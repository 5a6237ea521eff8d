"""The train step."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from aimarkerfinder.analysis.embedding import compute_projection
from aimarkerfinder.api.steps import Outputs
from aimarkerfinder.config import Resources
from aimarkerfinder.exceptions import prefix_errors
from aimarkerfinder.io.storage import dump_stored, load_stored
from aimarkerfinder.pipeline.train import train_autoencoders
from aimarkerfinder.pipeline.training_set import TrainingSet
from aimarkerfinder.report.result_tables import format_attention, format_embeddings, format_losses, format_variance


def train_autoencoder(training_set_path: Path, changes: Mapping[str, Any], resources: Resources) -> Outputs:
    """Train the autoencoder."""
    training_set = load_stored(training_set_path, TrainingSet)
    settings = training_set.settings.override(**changes)
    with prefix_errors(training_set_path):
        autoencoder = train_autoencoders([training_set], settings, resources)[0].autoencoder
    projection = compute_projection(training_set.scaled.values, autoencoder.embedding)
    return {
        "out": lambda: dump_stored(autoencoder),
        "attention": lambda: format_attention(training_set, autoencoder),
        "embeddings": lambda: format_embeddings(training_set, projection),
        "variance": lambda: format_variance(projection),
        "loss": lambda: format_losses(autoencoder),
    }
