"""Collect a model's results for the tables and the reports."""

from collections.abc import Mapping

import numpy as np

from aimarkerfinder.analysis.embedding import compute_projection
from aimarkerfinder.data import Dataset
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.io.description import Description
from aimarkerfinder.nn.autoencoder import Autoencoder
from aimarkerfinder.pipeline.augment import TrainingSet
from aimarkerfinder.pipeline.effects import FeatureEffects
from aimarkerfinder.pipeline.fitted import FittedPipeline, PredictionResult
from aimarkerfinder.report.data import ResultData
from aimarkerfinder.report.external_data import ExternalReportData
from aimarkerfinder.report.marker_table import MarkerTable
from aimarkerfinder.report.result_tables import format_frame
from aimarkerfinder.selection.panel import Panel, create_listed_panel
from aimarkerfinder.selection.size import find_knee
from aimarkerfinder.validation.external import ExternalValidation
from aimarkerfinder.validation.results import Validation
from aimarkerfinder.validation.tables import compute_validation_results

VALIDATION_TABLES = ("performance", "held_out", "confusion", "sizes")


def build_marker_table(
    training_set: TrainingSet,
    panel: Panel,
    description: Description | None,
    frequencies: Mapping[str, float] | None = None,
) -> MarkerTable:
    """Compute the evidence for the candidates of `panel`. Included features, which have no score, rank first."""
    scores = np.array([candidate.score for candidate in panel.candidates])
    is_included, is_knee_rule = np.isnan(scores), panel.settings.select.panel_rule == "knee"
    knee_rank = int(is_included.sum()) + find_knee(-np.sort(-scores[~is_included]), refine=is_knee_rule)
    evidence = FeatureEffects(training_set).describe_candidates(panel)
    return MarkerTable(panel, evidence, knee_rank, description, frequencies or {})


def collect_report_data(
    training_set: TrainingSet,
    fitted: FittedPipeline,
    description: Description | None,
    validation: Validation | None,
    autoencoder: Autoencoder | None,
) -> ResultData:
    """Return the results of `fitted`, whose training set is `training_set`."""
    panel = fitted.panel or create_listed_panel(fitted.settings, fitted.fingerprint, fitted.markers)
    results = compute_validation_results(validation, fitted, training_set.dataset) if validation else None
    frequencies = results.frequencies if results and fitted.panel else None
    return ResultData(
        training_set=training_set,
        fitted=fitted,
        marker_table=build_marker_table(training_set, panel, description, frequencies),
        description=description,
        autoencoder=autoencoder,
        projection=compute_projection(training_set.scaled.values, autoencoder.embedding) if autoencoder else None,
        results=results,
    )


def format_result_tables(data: ResultData, keeps_empty: bool = False) -> dict[str, str]:
    """Return the marker table and the validation's tables by name; those without rows only with `keeps_empty`."""
    frames = {name: getattr(data.results, name) for name in VALIDATION_TABLES if data.results}
    texts = {name: format_frame(frame) for name, frame in frames.items() if keeps_empty or not frame.empty}
    return texts | {"markers": data.marker_table.format_tsv()}


def collect_external_data(
    fitted: FittedPipeline,
    dataset: Dataset,
    log: DecisionLog,
    result: PredictionResult,
    validation: ExternalValidation,
    input_names: list[str],
) -> ExternalReportData:
    """Return what the report on `result` shows: the predictions for `dataset`, read from the files `input_names`."""
    return ExternalReportData(fitted, dataset, log, result, validation, input_names)
