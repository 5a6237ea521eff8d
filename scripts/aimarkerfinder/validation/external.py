"""Score a finished model on another cohort."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from aimarkerfinder.data import Dataset
from aimarkerfinder.data.structure import factorize
from aimarkerfinder.pipeline.fitted import FittedPipeline, PredictionResult
from aimarkerfinder.validation.diagnostics import Diagnostics, compute_diagnostics
from aimarkerfinder.validation.scoring import ScoredPredictions, take_prediction
from aimarkerfinder.validation.tables import tabulate_confusion, tabulate_performance


@dataclass(frozen=True, eq=False)
class ExternalValidation:
    """`scored` is None if no sample could be scored. `left_out` lists the other samples by reason."""

    predictor_name: str
    scored: ScoredPredictions | None
    left_out: dict[str, list[str]]
    target_precision: float

    @cached_property
    def performance(self) -> pd.DataFrame:
        """Each metric with its interval."""
        return tabulate_performance(self._models)

    @cached_property
    def confusion(self) -> pd.DataFrame:
        """The confusion matrix; no rows unless the outcome is categorical."""
        return tabulate_confusion(self._models)

    @cached_property
    def diagnostics(self) -> Diagnostics:
        """The data of the ROC, calibration and other plots."""
        return compute_diagnostics(self.scored, self.target_precision) if self.scored else {}

    @property
    def _models(self) -> dict[str, ScoredPredictions]:
        return {self.predictor_name: self.scored} if self.scored else {}


def score_cohort(
    fitted: FittedPipeline, dataset: Dataset, predictor_name: str, result: PredictionResult
) -> ExternalValidation:
    """Compare `result` with the outcome of `dataset`.

    Training and reference samples are left out, with all other samples of their subjects.
    """
    link, outcome, settings = fitted.model.link, dataset.get_outcome(), fitted.settings
    if not (fitted.markers and outcome.is_known.any()):
        return ExternalValidation(predictor_name, None, {}, settings.validate.target_precision)
    subjects = factorize(dataset.design.subjects or dataset.sample_ids)
    masks = {
        "samples of the training set, or of its subjects": np.isin(subjects, subjects[result.is_training_sample]),
        "samples of the training set's subjects": result.is_training_subject,
        "reference samples, or samples of their subjects": np.isin(subjects, subjects[result.is_reference]),
        "samples that can't be predicted": ~result.is_predicted,
        "samples without an outcome": ~outcome.is_known,
    }
    if outcome.has_classes:
        is_known_class = np.isin(outcome.class_names, link.get_class_names())
        masks["samples whose class the model doesn't know"] = ~is_known_class[outcome.levels]
    left_out, is_scored = {}, np.ones(len(subjects), dtype=bool)
    for reason, mask in masks.items():
        if names := list(itertools.compress(dataset.sample_ids, mask & is_scored)):
            left_out[reason] = names
        is_scored &= ~mask
    rows, scored = np.flatnonzero(is_scored), None
    if len(rows):
        scored = ScoredPredictions(
            take_prediction(result.prediction, rows),
            outcome.take(rows),
            link,
            subjects[rows],
            folds=np.zeros_like(rows),
            prevalence=settings.classify.prevalence,
            samples=rows,
        )
    return ExternalValidation(predictor_name, scored, left_out, settings.validate.target_precision)
