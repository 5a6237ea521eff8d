"""The select step: choose the markers."""

from collections.abc import Sequence
from dataclasses import replace

from aimarkerfinder.config import Resources, Settings
from aimarkerfinder.nn.autoencoder import Autoencoder
from aimarkerfinder.pipeline.augment import TrainingSet
from aimarkerfinder.pipeline.train import train_on_data
from aimarkerfinder.selection.panel import Panel
from aimarkerfinder.utils.threads import limit_threads


def select_panels(
    training_sets: Sequence[TrainingSet], autoencoders: Sequence[Autoencoder], settings: Settings, resources: Resources
) -> list[Panel]:
    """Select a panel for each of `training_sets`, starting from its autoencoder."""
    from aimarkerfinder.selection.search import PanelSearch

    search = PanelSearch(settings, resources, lambda data: train_on_data(data, settings, resources).autoencoder)
    with limit_threads(1):
        panels = search.select_panels([training_set.selection_data for training_set in training_sets], autoencoders)
    return [
        replace(panel, provenance=training_set.dataset.provenance)
        for panel, training_set in zip(panels, training_sets, strict=True)
    ]
