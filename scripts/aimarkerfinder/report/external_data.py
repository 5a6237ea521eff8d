"""The results of a finished model on another cohort."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from aimarkerfinder.analysis.participants import tabulate_participants
from aimarkerfinder.data import Dataset
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.pipeline.effects import create_estimator
from aimarkerfinder.pipeline.fitted import FittedPipeline, PredictionResult
from aimarkerfinder.preprocessing.preprocessor import find_absent_cells
from aimarkerfinder.report.evaluation import Evaluation
from aimarkerfinder.report.wording import create_wording
from aimarkerfinder.utils.arrays import Float64Array, IntArray
from aimarkerfinder.validation.external import ExternalValidation
from aimarkerfinder.validation.tables import tabulate_performance


@dataclass(frozen=True, eq=False)
class ExternalReportData:
    """The `result` of `fitted` for `dataset`, which was read from the files `input_names`."""

    fitted: FittedPipeline
    dataset: Dataset
    log: DecisionLog
    result: PredictionResult
    validation: ExternalValidation
    input_names: list[str]

    @cached_property
    def evaluation(self) -> Evaluation | None:
        """The performance beside that of the model's reference baselines, if any sample was scored."""
        validation, reference = self.validation, self.fitted.reference
        if not (scored := validation.scored):
            return None
        models, scaled = {validation.predictor_name: scored}, self.result.scaled[self._rows]
        for name, coefficients in reference.baselines.items() if reference else ():
            models[name] = replace(scored, prediction=scored.link.predict(coefficients[0] + scaled @ coefficients[1:]))
        return Evaluation(validation.predictor_name, tabulate_performance(models), validation)

    @cached_property
    def participants(self) -> pd.DataFrame:
        """The participant table of the scored samples."""
        dataset = self._scored_dataset
        groups = create_wording(self.fitted).split_samples(dataset.get_outcome())
        markers = dataset.take_features(dataset.get_columns(self.fitted.measured_markers))
        return tabulate_participants(markers, groups, {})

    @cached_property
    def effects(self) -> Float64Array:
        """Each marker's effect in the scored samples, as in `TrainingReference.effects`."""
        fitted, dataset, settings = self.fitted, self._scored_dataset, self.fitted.settings.augment
        assert fitted.reference is not None
        estimator, is_logged = (
            create_estimator(dataset, fitted.model.link, settings.pairing == "within"),
            fitted.reference.is_logged,
        )
        is_absent = find_absent_cells(fitted.preprocessors, dataset, fitted.markers)
        values = np.where(is_absent, np.nan, fitted.normalize_markers(dataset))
        values = estimator.prepare_values(values, is_logged, is_absent, len(is_logged), settings.fill == "low")
        return estimator.estimate_comparisons(values, is_logged, fitted.reference.comparisons)

    @property
    def _rows(self) -> IntArray:
        scored = self.validation.scored
        assert scored is not None and scored.samples is not None  # noqa: PT018
        return scored.samples

    @cached_property
    def _scored_dataset(self) -> Dataset:
        return self.dataset.take_samples(self._rows)
