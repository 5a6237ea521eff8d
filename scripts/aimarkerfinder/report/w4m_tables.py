"""The panel in the files of Workflow4Metabolomics (W4M). Programs read these, so their text stays exact."""

import numpy as np

from aimarkerfinder.io.description import Description
from aimarkerfinder.io.readers.names import make_unique
from aimarkerfinder.io.tsv import format_tsv
from aimarkerfinder.pipeline.augment import TrainingSet
from aimarkerfinder.report.phrases import format_yes_no
from aimarkerfinder.report.preprocessing import list_measured_layers
from aimarkerfinder.selection.panel import Panel
from aimarkerfinder.utils.formatting import round_significant

MISSING_VALUE = "NA"
# W4M's tools add their results as columns under their own name.
RESULT_HEADINGS = ("aimarkerfinder_rank", "aimarkerfinder_score", "aimarkerfinder_selected")


def format_variable_metadata(training_set: TrainingSet, panel: Panel, description: Description | None) -> str:
    """Return each feature's annotations, followed by its rank, its score and whether it is a marker."""
    if description:
        headings = description.headings
        annotations = {name: description.get_annotations(name) for name in description.feature_ids}
    else:
        names = _list_measured_features(training_set) + (
            training_set.omitted.feature_ids if training_set.omitted else []
        )
        headings, annotations = ["variableMetadata"], {name: [] for name in names}
    results = {
        candidate.feature: [
            rank,
            MISSING_VALUE if np.isnan(candidate.score) else round_significant(candidate.score),
            format_yes_no(candidate.panel == 1),
        ]
        for rank, candidate in enumerate(panel.candidates, 1)
    }
    unranked = [MISSING_VALUE, MISSING_VALUE, "no"]
    rows = ([name, *cells, *results.get(name, unranked)] for name, cells in annotations.items())
    return format_tsv(make_unique([*headings, *RESULT_HEADINGS]), rows)


def format_data_matrix(training_set: TrainingSet, panel: Panel, description: Description | None) -> str:
    """Return the markers' raw values, with the samples in columns and in the order of the user's table."""
    dataset = training_set.dataset
    sample_ids = description.sample_ids if description else sorted(dataset.sample_ids)
    row_by_sample = {name: row for row, name in enumerate(dataset.sample_ids)}
    measured = set(_list_measured_features(training_set))
    markers = [name for name in panel.markers if name in measured]
    raw_values = training_set.get_raw_values(dataset.get_columns(markers))
    rows = (
        [name, *(MISSING_VALUE if np.isnan(value) else f"{value:.15g}" for value in values)]
        for name, values in zip(markers, raw_values[[row_by_sample[name] for name in sample_ids]].T, strict=True)
    )
    return format_tsv(["dataMatrix", *sample_ids], rows)


def _list_measured_features(training_set: TrainingSet) -> list[str]:
    return [name for preprocessor in list_measured_layers(training_set) for name in preprocessor.feature_ids]
