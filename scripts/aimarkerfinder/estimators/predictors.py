"""The estimators that select markers and predict from them, one per outcome type."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from aimarkerfinder.config import DEFAULTS
from aimarkerfinder.data import Dataset, Outcome
from aimarkerfinder.estimators.base import BaseMarkerEstimator, RandomState
from aimarkerfinder.estimators.inputs import convert_classes, convert_design, convert_survival, convert_values
from aimarkerfinder.models.links import Prediction
from aimarkerfinder.pipeline.fitted import PredictionResult
from aimarkerfinder.pipeline.text import format_formula, format_rules
from aimarkerfinder.utils.arrays import Float64Array, IntArray


class BaseMarkerPredictor(BaseMarkerEstimator):
    """The parameters and attributes are documented in `MarkerClassifier`."""

    def __init__(
        self,
        *,
        classifier: str = "formula",
        select: bool = True,
        preset: str = "robust",
        panel_size: int | None = None,
        panel_rule: str | None = None,
        significance: float | None = None,
        layers: Sequence[str] | None = None,
        settings: dict[str, Any] | None = None,
        device: str = "auto",
        random_state: RandomState = DEFAULTS.seed,
    ) -> None:
        super().__init__(
            preset=preset,
            panel_size=panel_size,
            panel_rule=panel_rule,
            significance=significance,
            layers=layers,
            settings=settings,
            device=device,
            random_state=random_state,
        )
        self.classifier = classifier
        self.select = select

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        batches: ArrayLike | None = None,
        covariates: ArrayLike | None = None,
    ) -> Self:
        """Select the markers and fit all four predictors. The parameters are those of `MarkerSelector.fit`."""
        self.model_ = self._fit_pipeline(X, y, groups, batches, covariates, select=self.select).get_fitted()
        self.formula_, self.rules_ = format_formula(self.model_), format_rules(self.model_)
        return self

    def predict_with_flags(self, X: ArrayLike, covariates: ArrayLike | None = None) -> PredictionResult:
        """Predict `X` (n_samples, n_features) as the `predict` command does, with its `flags` and its `shift`."""
        dataset = self._convert_new_samples(X, covariates)
        return self.model_.predict_with_flags(dataset, self.classifier)

    def _predict(self, X: ArrayLike, covariates: ArrayLike | None) -> Prediction:
        dataset = self._convert_new_samples(X, covariates)
        return self.model_.predict(dataset, self.classifier)

    def _convert_new_samples(self, X: ArrayLike, covariates: ArrayLike | None) -> Dataset:
        check_is_fitted(self)
        values = validate_data(self, X, reset=False, dtype=np.float64, ensure_all_finite="allow-nan")
        return self._create_dataset(values, None, convert_design(len(values), None, None, covariates))


class MarkerClassifier(ClassifierMixin, BaseMarkerPredictor):
    """Select markers, and classify with the formula, the KAN, the forest or the tree.

    The prediction methods need `covariates` only if the `include` setting put one into the model.

    Parameters
    ----------
    classifier : {"formula", "kan", "forest", "tree"}, default="formula"
        Which one predicts. All are fitted, so it may be changed afterwards.
    select : bool, default=True
        False takes every feature as a marker, as after a `MarkerSelector` in a pipeline.
    preset, panel_size, panel_rule, significance, layers, settings, device, random_state
        As in `MarkerSelector`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    markers_, confirmed_markers_ : list of str
        As in `MarkerSelector`. Without markers, every sample gets the classes' prevalences as its probabilities.
    formula_, rules_ : str
        The formula and the tree's rules, in raw units.
    """

    def predict_proba(self, X: ArrayLike, covariates: ArrayLike | None = None) -> Float64Array:
        """Return (n_samples, n_classes) probabilities, at the training prevalence or the `prevalence` setting."""
        return self._predict(X, covariates).values[:, np.argsort(self._get_class_indices())]

    def predict(self, X: ArrayLike, covariates: ArrayLike | None = None) -> NDArray[Any]:
        """Return (n_samples,) classes. All weigh the same, so a rare one is predicted at a probability under 0.5."""
        labels = self._predict(X, covariates).labels
        return np.asarray(self.classes_[self._get_class_indices()[labels]])

    def _convert_outcome(self, y: ArrayLike) -> Outcome:
        outcome = convert_classes(y)
        self.classes_ = np.unique(np.asarray(y))
        return outcome

    def _get_class_indices(self) -> IntArray:
        """Return the index in `classes_` of each of the model's classes, which sort as text: 10 before 2."""
        return np.argsort(list(map(str, self.classes_)))


class MarkerRegressor(RegressorMixin, BaseMarkerPredictor):
    """Select markers, and predict a continuous outcome. Parameters and attributes are as in `MarkerClassifier`."""

    def predict(self, X: ArrayLike, covariates: ArrayLike | None = None) -> Float64Array:
        """Return (n_samples,) predictions in the outcome's own units."""
        return self._predict(X, covariates).values[:, 0]

    def predict_interval(self, X: ArrayLike, covariates: ArrayLike | None = None) -> Float64Array:
        """Return the (n_samples, 2) limits of the 95 % prediction interval."""
        return np.asarray(self._predict(X, covariates).intervals)

    def _convert_outcome(self, y: ArrayLike) -> Outcome:
        return convert_values(y)


class MarkerSurvivalModel(BaseMarkerPredictor):
    """Select markers, and fit a Cox formula. Parameters and attributes are as in `MarkerClassifier`.

    `y` is scikit-survival's structured array: a boolean event indicator, then the time.
    """

    def predict(self, X: ArrayLike, covariates: ArrayLike | None = None) -> Float64Array:
        """Return (n_samples,) risk scores, which are log hazard ratios: a higher one means an earlier event."""
        return self._predict(X, covariates).values[:, 0]

    def predict_survival(self, X: ArrayLike, covariates: ArrayLike | None = None) -> Float64Array:
        """Return the (n_samples,) probabilities of no event until the time in the `horizon` setting."""
        return np.asarray(self._predict(X, covariates).survival_probabilities)

    def _convert_outcome(self, y: ArrayLike) -> Outcome:
        return convert_survival(y)
