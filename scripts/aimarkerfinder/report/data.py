"""The results that the tables and the reports show. Each statistic is computed on first use."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from aimarkerfinder.analysis.adjustment import ColumnAdjustment, assess_sample_columns
from aimarkerfinder.analysis.coefficients import Coefficient, list_coefficients
from aimarkerfinder.analysis.embedding import Projection
from aimarkerfinder.analysis.intervals import Estimate
from aimarkerfinder.analysis.participants import tabulate_participants
from aimarkerfinder.data.decisions import Decision, DecisionLog
from aimarkerfinder.io.description import Description
from aimarkerfinder.models.formula import Term
from aimarkerfinder.nn.autoencoder import Autoencoder
from aimarkerfinder.pipeline.augment import TrainingSet
from aimarkerfinder.pipeline.effects import FeatureEffects, create_estimator
from aimarkerfinder.pipeline.fitted import FittedPipeline
from aimarkerfinder.report.evaluation import Evaluation
from aimarkerfinder.report.feature_table import tabulate_features
from aimarkerfinder.report.labels import FeatureLabels
from aimarkerfinder.report.marker_table import MarkerTable
from aimarkerfinder.report.preprocessing import list_normalization_decisions
from aimarkerfinder.report.result_tables import iter_frame_chunks
from aimarkerfinder.report.wording import OutcomeWording, create_wording
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.threads import limit_threads
from aimarkerfinder.validation.tables import ValidationResults

SHOWN_CANDIDATE_COUNT = 6


@dataclass(frozen=True, eq=False)
class ResultData:
    """A model with its training set. `marker_table` has the user's own list if the model has no selection."""

    training_set: TrainingSet
    fitted: FittedPipeline
    marker_table: MarkerTable
    description: Description | None
    autoencoder: Autoencoder | None
    projection: Projection | None
    results: ValidationResults | None

    @cached_property
    def wording(self) -> OutcomeWording[Any]:
        """The wording of the outcome's type."""
        return create_wording(self.fitted)

    @cached_property
    def evaluation(self) -> Evaluation | None:
        """The formula's cross-validated performance, if the model was validated."""
        return Evaluation("formula", self.results.performance, self.results) if self.results else None

    @property
    def log(self) -> DecisionLog:
        """What was decided before the training; empty without a description."""
        return self.description.log if self.description else DecisionLog()

    @property
    def embodied_decisions(self) -> list[Decision]:
        """The choices in the model's normalization and link, which are known without a description."""
        outcome_decisions = self.wording.list_decisions() if self.fitted.markers else []
        return list_normalization_decisions(self.training_set) + outcome_decisions

    @property
    def model_decisions(self) -> list[Decision]:
        """Those of `embodied_decisions` whose topic `log` lacks."""
        return [decision for decision in self.embodied_decisions if not self.log.get_decisions(decision.topic)]

    @property
    def left_out(self) -> dict[str, list[str]]:
        """The names of the samples, columns and features that were not used, by reason."""
        return self.log.left_out | self.training_set.dropped_features

    @cached_property
    def effects(self) -> FeatureEffects:
        """The estimator of the features' effects."""
        return FeatureEffects(self.training_set, self.fitted.model.link)

    @cached_property
    def features(self) -> pd.DataFrame:
        """The table of features.tsv."""
        return tabulate_features(self.effects, self.description)

    @cached_property
    def labels(self) -> FeatureLabels:
        """The display names of the candidates, and of the features that any fold selected."""
        table, annotations = self.marker_table, self.fitted.provenance.feature_labels
        if description := self.description:
            names = [*(candidate.feature for candidate in table.panel.candidates), *table.frequencies]
            annotations = {name: description.get_label(name) for name in names}
        return FeatureLabels(annotations, self.training_set.dataset.layer_names)

    @property
    def shown_features(self) -> list[str]:
        """The markers, or the best candidates if there are none."""
        candidates = self.marker_table.panel.candidates[:SHOWN_CANDIDATE_COUNT]
        return self.fitted.markers or [candidate.feature for candidate in candidates]

    @cached_property
    def sample_columns(self) -> dict[str, list[str]]:
        """The columns that describe the samples and were not used, in the order of the training set."""
        return self.description.get_sample_columns(self.training_set.dataset.sample_ids) if self.description else {}

    @cached_property
    def column_adjustments(self) -> list[ColumnAdjustment]:
        """What adjusting for each unused column that is associated with the outcome leaves of the result."""
        training_set, fitted = self.training_set, self.fitted
        markers = [name for name in fitted.markers if name not in training_set.included_features]
        if not (markers and self.sample_columns):
            return []
        design = training_set.dataset.design
        return assess_sample_columns(training_set.selection_data, design, markers, self.sample_columns, fitted.settings)

    @cached_property
    def participants(self) -> pd.DataFrame:
        """The participant table."""
        dataset = self.training_set.dataset
        columns = self.sample_columns | self.training_set.included_covariates
        return tabulate_participants(dataset, self.wording.split_samples(dataset.get_outcome()), columns)

    @cached_property
    def model_inputs(self) -> Float64Array:
        """The (sample_count, marker_count) normalized values from which the model predicts its training samples."""
        return self.training_set.restrict(self.fitted.markers).model_inputs

    @cached_property
    def scaled_markers(self) -> Float64Array:
        """The z-scores of `model_inputs`."""
        return self.fitted.scaler.transform(self.model_inputs)

    @cached_property
    def coefficients(self) -> list[Coefficient]:
        """The formula's coefficients. The refit of an indicator's linear term is per level, and not per SD."""
        fitted, scaled = self.fitted, self.scaled_markers
        estimator = create_estimator(self.training_set.dataset, fitted.model.link)
        with limit_threads(1):
            coefficients = list_coefficients(fitted.model.get_predictors().formula, scaled, estimator)
        scales = (
            fitted.scaler.scale[item.term.marker_indices[0]] if item.term and self.get_level(item.term) else 1
            for item in coefficients
        )
        return [
            item._replace(refit=Estimate(*np.divide(item.refit, scale).tolist()))
            for item, scale in zip(coefficients, scales, strict=True)
        ]

    def get_level(self, term: Term | None) -> str:
        """Return the comparison of levels if `term` is the plain z-score of a covariate's indicator; else empty."""
        if term is None or term != Term("linear", term.marker_indices[:1]):
            return ""
        covariate = self.fitted.covariate_terms.get(self.fitted.markers[term.marker_indices[0]])
        return f"{covariate.level} against {covariate.levels[0]}" if covariate and covariate.level else ""

    def get_term_label(self, term: Term | None) -> str:
        """Return the labels of the markers in `term`; None is the intercept."""
        if term is None:
            return "Intercept"
        return " × ".join(self.labels.get_short_label(self.fitted.markers[index]) for index in term.marker_indices)

    def format_features(self) -> Iterator[str]:
        """Yield the content of features.tsv in chunks, with six significant digits."""
        return iter_frame_chunks(self.features, ".6g")
