"""The select step."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from aimarkerfinder.api.steps import Outputs
from aimarkerfinder.config import Resources
from aimarkerfinder.exceptions import prefix_errors
from aimarkerfinder.io.description import Description
from aimarkerfinder.io.storage import dump_stored, load_stored
from aimarkerfinder.nn.autoencoder import Autoencoder
from aimarkerfinder.pipeline.compatibility import require_same_training_set
from aimarkerfinder.pipeline.select import select_panels
from aimarkerfinder.pipeline.training_set import TrainingSet
from aimarkerfinder.report.collection import build_marker_table
from aimarkerfinder.report.summary import summarize_panel
from aimarkerfinder.report.w4m_tables import format_data_matrix, format_variable_metadata
from aimarkerfinder.utils.progress import log_lines


def select_markers(
    training_set_path: Path,
    autoencoder_path: Path,
    description_path: Path | None,
    changes: Mapping[str, Any],
    resources: Resources,
) -> Outputs:
    """Select the panel."""
    training_set, autoencoder = load_stored(training_set_path, TrainingSet), load_stored(autoencoder_path, Autoencoder)
    with prefix_errors(autoencoder_path):
        require_same_training_set(training_set, autoencoder)
    description = load_stored(description_path, Description) if description_path else None
    if description:
        with prefix_errors(description_path):
            description.require_match(training_set.dataset)
    (panel,) = select_panels([training_set], [autoencoder], autoencoder.settings.override(**changes), resources)
    log_lines(*summarize_panel(panel, training_set.dataset.get_outcome().kind))
    return {
        "out": lambda: dump_stored(panel),
        "markers": lambda: build_marker_table(training_set, panel, description).format_tsv(),
        "variable_metadata": lambda: format_variable_metadata(training_set, panel, description),
        "data_matrix": lambda: format_data_matrix(training_set, panel, description),
    }
