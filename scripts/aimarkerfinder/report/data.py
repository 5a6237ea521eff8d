"""The results that the tables and the reports show. `collection` computes them."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import pandas as pd

from aimarkerfinder.analysis.adjustment import ColumnAdjustment
from aimarkerfinder.analysis.coefficients import Coefficient
from aimarkerfinder.analysis.embedding import Projection
from aimarkerfinder.analysis.intervals import Estimate
from aimarkerfinder.analysis.partial_dependence import PartialDependence
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.io.description import Description
from aimarkerfinder.models.formula import Term
from aimarkerfinder.models.kan import KanEdges
from aimarkerfinder.nn.autoencoder import Autoencoder
from aimarkerfinder.pipeline.augment import TrainingSet
from aimarkerfinder.pipeline.fitted import FittedPipeline, PredictionResult
from aimarkerfinder.report.labels import FeatureLabels
from aimarkerfinder.report.marker_table import MarkerTable
from aimarkerfinder.utils.arrays import Float64Array, IntArray
from aimarkerfinder.validation.diagnostics import Diagnostics
from aimarkerfinder.validation.external import ExternalValidation
from aimarkerfinder.validation.tables import BATCH_PREFIX, ValidationResults

SHOWN_CANDIDATE_COUNT = 6


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The performance of the model `model_name`, in cross-validation or in an external cohort.

    `performance` and `confusion` may hold other models too. `repeat_count` is the number of predictions per sample.
    """

    model_name: str
    performance: pd.DataFrame
    confusion: pd.DataFrame
    diagnostics: Diagnostics
    is_cross_validated: bool = False
    repeat_count: int = 1

    @cached_property
    def estimates(self) -> dict[tuple[str, str], Estimate]:
        """The rows of `performance` that have a value, by model and metric."""
        rows = self.performance.dropna(subset="value").itertuples()
        return {(row.model, row.metric): Estimate(row.value, row.low, row.high) for row in rows}

    @property
    def model_names(self) -> list[str]:
        """The models in `performance`, in its order, without the rows of single batches."""
        return list(dict.fromkeys(model for model, _ in self.estimates if not model.startswith(BATCH_PREFIX)))

    def get_estimate(self, metric: str, model_name: str = "") -> Estimate | None:
        """Return `metric` of `model_name`, by default of the evaluated model, if it was computed."""
        return self.estimates.get((model_name or self.model_name, metric))


@dataclass(frozen=True, eq=False)
class ResultData:
    """What the result tables need. `marker_table` has the user's own list if the model has no selection."""

    training_set: TrainingSet
    fitted: FittedPipeline
    marker_table: MarkerTable
    description: Description | None
    autoencoder: Autoencoder | None
    projection: Projection | None
    results: ValidationResults | None


@dataclass(frozen=True, eq=False)
class ModelDetails:
    """The predictors of a model with markers, evaluated on the training samples.

    Attributes
    ----------
    formula_curves
        The formula's partial dependence.
    leaf_indices : (sample_count,)
        Each sample's node in the decision tree.
    contributions : (sample_count, marker_count, output_count)
        Each marker's part of the formula's scores.
    """

    coefficients: list[Coefficient]
    formula_curves: PartialDependence
    kan_edges: list[KanEdges]
    leaf_indices: IntArray
    contributions: Float64Array


@dataclass(frozen=True, eq=False)
class ReportData(ResultData):
    """What the report needs besides the result tables.

    Attributes
    ----------
    table_components
        The (sample_count, component_count) principal components of all features, and their variance ratios.
    model_details
        None for an empty panel.
    """

    report_date: date
    participants: pd.DataFrame
    column_adjustments: list[ColumnAdjustment]
    table_components: tuple[Float64Array, Float64Array]
    model_details: ModelDetails | None

    @cached_property
    def evaluation(self) -> Evaluation | None:
        """The formula's cross-validated performance, if the model was validated."""
        if not (results := self.results):
            return None
        repeat_count = results.validation.settings.validate.repeats
        tables = results.performance, results.confusion, results.diagnostics
        return Evaluation("formula", *tables, is_cross_validated=True, repeat_count=repeat_count)

    @cached_property
    def labels(self) -> FeatureLabels:
        """The display names of the candidates, and of the features that any fold selected."""
        table = self.marker_table
        names = [*(candidate.feature for candidate in table.panel.candidates), *table.frequencies]
        if self.description is None:
            return FeatureLabels(self.fitted.provenance.feature_labels)
        return FeatureLabels({name: self.description.get_label(name) for name in names})

    @property
    def shown_features(self) -> list[str]:
        """The markers, or the best candidates if there are none."""
        candidates = self.marker_table.panel.candidates[:SHOWN_CANDIDATE_COUNT]
        return self.fitted.markers or [candidate.feature for candidate in candidates]

    @property
    def scaled_values(self) -> Float64Array:
        """The (sample_count, feature_count) scaled values of `shown_features`."""
        return self.training_set.scaled.values[:, self.training_set.dataset.get_columns(self.shown_features)]

    @property
    def left_out(self) -> dict[str, list[str]]:
        """The names of the samples, columns and features that were not used, by reason."""
        return (self.description.log.left_out if self.description else {}) | self.training_set.dropped_features

    @property
    def holds_out_batches(self) -> bool:
        """Whether the validation held out one whole batch at a time."""
        return self.results is not None and self.results.validation.settings.validate.hold_out == "batches"

    def get_term_label(self, term: Term | None) -> str:
        """Return the labels of the markers in `term`; None is the intercept."""
        if term is None:
            return "Intercept"
        return " × ".join(self.labels.get_short_label(self.fitted.markers[index]) for index in term.marker_indices)

    def get_model_details(self) -> ModelDetails:
        """Return the details of a model that has markers."""
        assert self.model_details is not None
        return self.model_details


@dataclass(frozen=True, eq=False)
class ExternalReportData:
    """A model's `result` for the samples `sample_ids` of other tables. `participants` describes the scored ones."""

    fitted: FittedPipeline
    input_names: list[str]
    report_date: date
    sample_ids: list[str]
    log: DecisionLog
    result: PredictionResult
    validation: ExternalValidation
    participants: pd.DataFrame | None

    @property
    def evaluation(self) -> Evaluation | None:
        """The performance, if any sample was scored."""
        validation = self.validation
        if validation.diagnostics is None:
            return None
        return Evaluation(
            validation.predictor_name, validation.performance, validation.confusion, validation.diagnostics
        )
