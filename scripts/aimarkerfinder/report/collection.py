"""Compute the statistics that the result tables and the reports show."""

from collections.abc import Mapping
from dataclasses import fields
from datetime import date
from math import isnan

import numpy as np

from aimarkerfinder.analysis.adjustment import assess_sample_columns
from aimarkerfinder.analysis.coefficients import list_coefficients
from aimarkerfinder.analysis.embedding import compute_projection
from aimarkerfinder.analysis.partial_dependence import compute_partial_dependence
from aimarkerfinder.analysis.participants import tabulate_participants
from aimarkerfinder.data import Dataset
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.io.description import Description
from aimarkerfinder.nn.autoencoder import Autoencoder
from aimarkerfinder.pipeline.augment import TrainingSet
from aimarkerfinder.pipeline.fitted import FittedPipeline, PredictionResult
from aimarkerfinder.pipeline.select import describe_candidates
from aimarkerfinder.preprocessing.augmentation import NoisySampler
from aimarkerfinder.report.data import ExternalReportData, ModelDetails, ReportData, ResultData
from aimarkerfinder.report.marker_table import MarkerTable
from aimarkerfinder.report.result_tables import format_frame
from aimarkerfinder.selection.panel import Panel, create_listed_panel
from aimarkerfinder.selection.size import find_knee
from aimarkerfinder.stats.decomposition import compute_principal_components
from aimarkerfinder.utils.threads import limit_threads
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
    outcome_kind, evidence = training_set.dataset.get_outcome().kind, describe_candidates(training_set, panel)
    return MarkerTable(panel, outcome_kind, evidence, knee_rank, description, frequencies or {})


def collect_report_data(
    training_set: TrainingSet,
    fitted: FittedPipeline,
    description: Description | None,
    validation: Validation | None,
    autoencoder: Autoencoder | None,
) -> ResultData:
    """Compute what the result tables need."""
    panel = fitted.panel or create_listed_panel(fitted.settings, fitted.fingerprint, fitted.markers)
    results = compute_validation_results(validation, fitted) if validation else None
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


def format_result_tables(data: ResultData) -> dict[str, str]:
    """Return the marker table and the validation's tables, by the name of their option."""
    texts = {name: format_frame(getattr(data.results, name)) for name in VALIDATION_TABLES if data.results}
    return texts | {"markers": data.marker_table.format_tsv()}


@limit_threads(1)
def complete_report_data(data: ResultData) -> ReportData:
    """Add the statistics that only the report shows."""
    training_set, fitted, dataset = data.training_set, data.fitted, data.training_set.dataset
    sample_columns = data.description.get_sample_columns(dataset.sample_ids) if data.description else {}
    adjustments = []
    if fitted.markers:
        adjustments = assess_sample_columns(
            training_set.selection_data, dataset.design, fitted.markers, sample_columns, fitted.settings
        )
    if data.projection:
        components = data.projection.table_scores, data.projection.table_variance_ratios
    else:
        components = compute_principal_components(training_set.scaled.values, 2)
    return ReportData(
        **{field.name: getattr(data, field.name) for field in fields(ResultData)},
        report_date=date.today(),
        participants=tabulate_participants(dataset, sample_columns | _decode_included_covariates(training_set, fitted)),
        column_adjustments=adjustments,
        table_components=components,
        model_details=_compute_model_details(training_set, fitted) if fitted.markers else None,
    )


def _decode_included_covariates(training_set: TrainingSet, fitted: FittedPipeline) -> dict[str, list[str]]:
    """Return the cells of the covariates that the training set holds as features."""
    dataset, levels = training_set.dataset, fitted.covariate_levels
    columns = dataset.values[:, dataset.get_columns(list(levels))].T.tolist()
    return {
        name: ["" if isnan(value) else levels[name][int(value)] if levels[name] else repr(value) for value in values]
        for name, values in zip(levels, columns, strict=True)
    }


def _compute_model_details(training_set: TrainingSet, fitted: FittedPipeline) -> ModelDetails:
    predictors, dataset = fitted.model.get_predictors(), training_set.restrict(fitted.markers).dataset
    values = dataset.values
    scaled = fitted.scaler.transform(values)
    sampler = NoisySampler.fit(scaled, dataset.get_outcome().balance_groups, fitted.settings.augment)
    return ModelDetails(
        coefficients=list_coefficients(predictors.formula),
        formula_curves=compute_partial_dependence(predictors.formula.compute_scores, sampler, fitted.settings.seed),
        kan_edges=predictors.kan.describe_edges(scaled),
        leaf_indices=predictors.tree.find_leaves(values, fitted.scaler)[:, 0],
        contributions=predictors.formula.compute_contributions(scaled),
    )


def collect_external_data(
    fitted: FittedPipeline,
    dataset: Dataset,
    log: DecisionLog,
    result: PredictionResult,
    validation: ExternalValidation,
    input_names: list[str],
) -> ExternalReportData:
    """Compute what the report on `result` shows: the predictions for `dataset`, read from the files `input_names`."""
    participants = None
    if validation.scored:
        unscored = [name for names in validation.left_out.values() for name in names]
        scored = dataset.take_samples(np.flatnonzero(~np.isin(dataset.sample_ids, unscored)))
        participants = tabulate_participants(scored.take_features(scored.get_columns(fitted.measured_markers)), {})
    return ExternalReportData(
        fitted, input_names, date.today(), dataset.sample_ids, log, result, validation, participants
    )
