"""The estimators that select markers and predict from them, one per outcome type."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from aimarkerfinder.analysis.concordance import count_concordant_pairs
from aimarkerfinder.analysis.membership import SharedNames
from aimarkerfinder.api.inputs import is_anndata
from aimarkerfinder.api.model import Model, load_model
from aimarkerfinder.config import DEFAULTS
from aimarkerfinder.data import Dataset, Outcome, OutcomeKind
from aimarkerfinder.estimators.base import BaseMarkerEstimator, RandomState, create_feature_ids, create_sample_ids
from aimarkerfinder.estimators.inputs import (
    convert_anndata,
    convert_classes,
    convert_design,
    convert_features,
    convert_survival,
    convert_values,
    has_feature_names,
    has_sample_names,
    parse_class_names,
    require_markers,
)
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.models.links import Prediction
from aimarkerfinder.pipeline.fitted import FittedPipeline, PredictionResult
from aimarkerfinder.utils.arrays import Float64Array, IntArray


class BaseMarkerPredictor(BaseMarkerEstimator):
    """The base of the estimators that predict. `MarkerClassifier` documents the parameters and attributes."""

    _outcome_kind: ClassVar[OutcomeKind]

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
        run_order: ArrayLike | None = None,
    ) -> Self:
        """Select the markers and fit all four predictors. The parameters are those of `MarkerSelector.fit`."""
        dataset = self._create_dataset(X, y, groups, batches, covariates, run_order)
        listed_features = None if self.select else dataset.feature_ids
        if listed_features and len(listed_features) == 1 and not dataset.values.any():
            # The constant column of a selector without markers. Identical rows would count as one subject.
            row_indices = np.arange(len(dataset.values), dtype=float)[:, None]
            dataset, listed_features = replace(dataset, values=row_indices), []
        self._set_model(self._fit_pipeline(dataset, listed_features=listed_features).get_fitted())
        return self

    def save_model(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model as a model.json, for `load_model` and the `predict` command."""
        check_is_fitted(self)
        Model(self.model_).save(path)

    @classmethod
    def load_model(cls, path: str | os.PathLike[str]) -> Self:
        """Return a fitted estimator for a model.json, from `save_model` or from the command line.

        Its X must name the markers, unless the model was fitted to an array.
        """
        fitted = load_model(path).fitted
        if fitted.model.outcome_kind != cls._outcome_kind:
            raise InputError(
                f"{path}: the model's outcome is {fitted.model.outcome_kind}, and that of {cls.__name__} is "
                f"{cls._outcome_kind}. Load it with the estimator for its outcome."
            )
        defaults = DEFAULTS.to_dict()
        changes = {name: value for name, value in fitted.settings.to_dict().items() if value != defaults[name]}
        estimator = cls(select=fitted.panel is not None, random_state=changes.pop("seed", DEFAULTS.seed))
        estimator.settings = changes or None
        estimator._set_model(fitted)
        return estimator

    def predict_with_flags(self, X: ArrayLike, covariates: ArrayLike | None = None) -> PredictionResult:
        """Predict `X` (n_samples, n_features) as the `predict` command does, with its `flags` and its `shift`."""
        dataset = self._convert_new_samples(X, covariates)
        # Row numbers recur in every table.
        shared_names: SharedNames = "ask" if is_anndata(X) or has_sample_names(X) else "different"
        return self.model_.predict_with_flags(dataset, self.classifier, shared_names=shared_names)

    def _predict(self, X: ArrayLike, covariates: ArrayLike | None) -> Prediction:
        dataset = self._convert_new_samples(X, covariates)
        return self.model_.predict(dataset, self.classifier)

    def _set_model(self, fitted: FittedPipeline) -> None:
        model = Model(fitted)
        self.model_, self.markers_ = fitted, model.markers
        self.confirmed_markers_ = fitted.panel.confirmed_markers if fitted.panel else []
        self.formula_, self.rules_, self.coefficients_ = model.formula, model.rules, model.coefficients

    def _convert_new_samples(self, X: Any, covariates: ArrayLike | None) -> Dataset:
        """Return the columns of `X` that the model uses, matched by name if `X` and the model have names."""
        check_is_fitted(self)
        X, fitted, is_loaded = convert_anndata(X), self.model_, not hasattr(self, "n_features_in_")
        used_ids = dict.fromkeys([*fitted.measured_markers, *fitted.profile_features])
        layer_by_id = self._get_layer_by_feature()
        if has_feature_names(X) and (is_loaded or hasattr(self, "feature_names_in_")):
            if covariates is None:
                covariates = X[[name for name in fitted.covariate_levels if name in X]]
            # The other features of a layer tell whether a sample has that layer.
            X = X.loc[:, X.columns.isin([*used_ids, *layer_by_id])]
            feature_ids = X.columns.tolist()
            values = convert_features(X, self) if feature_ids else np.empty((len(X), 0))
        else:
            values = convert_features(X, self)
            validate_data(self, X, reset=False, skip_check_array=True)
            feature_ids = create_feature_ids(values.shape[1]) if is_loaded else self._get_feature_ids()
        require_markers(feature_ids, fitted.measured_markers)
        layers = [layer_by_id.get(name, "") for name in feature_ids] if layer_by_id else None
        design = convert_design(len(values), covariates=covariates)
        dataset = Dataset(values, create_sample_ids(X, len(values)), feature_ids, None, design, layers)
        dataset = dataset.take_features(np.flatnonzero([name in used_ids for name in feature_ids]))
        return replace(dataset, values=dataset.values.astype(np.float64, copy=False))

    def _get_layer_by_feature(self) -> dict[str, str]:
        """Return the layer of each training feature; for a loaded model, of those that it uses."""
        if layers := self._get_feature_layers():
            return dict(zip(self._get_feature_ids(), layers, strict=True))
        return {
            name: layer.layer
            for layer in self.model_.preprocessors
            if layer.layer and not layer.covariate_levels
            for name in (*layer.feature_ids, *(layer.normalizer.feature_ids if layer.normalizer else ()))
        }


class MarkerClassifier(ClassifierMixin, BaseMarkerPredictor):
    """Select markers, and classify with the formula, the KAN, the forest or the tree.

    At prediction, a DataFrame or an AnnData is matched by name, and needs only the columns that the model uses.
    `covariates` are needed only if the `include` setting put one into the model, and X lacks it.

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
    coefficients_ : DataFrame
        The formula's coefficients on the markers' z-scores: a row for the intercept and for each term, and a column
        for each class's score.
    """

    _outcome_kind = "categorical"

    def predict_proba(self, X: ArrayLike, covariates: ArrayLike | None = None) -> Float64Array:
        """Return (n_samples, n_classes) probabilities, at the training prevalence or the `prevalence` setting."""
        return self._predict(X, covariates).values[:, np.argsort(self._get_class_indices())]

    def predict(self, X: ArrayLike, covariates: ArrayLike | None = None) -> NDArray[Any]:
        """Return (n_samples,) classes. All have equal weight, so a rare one wins at a probability under 0.5."""
        labels = self._predict(X, covariates).labels
        return np.asarray(self.classes_[self._get_class_indices()[labels]])

    def _convert_outcome(self, y: ArrayLike) -> Outcome:
        outcome = convert_classes(y)
        self.classes_ = np.unique(np.asarray(y))
        return outcome

    def _set_model(self, fitted: FittedPipeline) -> None:
        super()._set_model(fitted)
        if not hasattr(self, "classes_"):
            self.classes_ = parse_class_names(fitted.model.link.get_class_names())

    def _get_class_indices(self) -> IntArray:
        """Return the index in `classes_` of each of the model's classes, which sort as text: 10 before 2."""
        return np.argsort(list(map(str, self.classes_)))


class MarkerRegressor(RegressorMixin, BaseMarkerPredictor):
    """Select markers, and predict a continuous outcome. Parameters and attributes are as in `MarkerClassifier`."""

    _outcome_kind = "continuous"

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

    _outcome_kind = "survival"

    def predict(self, X: ArrayLike, covariates: ArrayLike | None = None) -> Float64Array:
        """Return (n_samples,) risk scores, which are log hazard ratios: a higher one means an earlier event."""
        return self._predict(X, covariates).values[:, 0]

    def predict_survival(self, X: ArrayLike, covariates: ArrayLike | None = None) -> Float64Array:
        """Return the (n_samples,) probabilities of no event until the time in the `horizon` setting."""
        return np.asarray(self._predict(X, covariates).survival_probabilities)

    def score(self, X: ArrayLike, y: ArrayLike, covariates: ArrayLike | None = None) -> float:
        """Return Harrell's concordance index of the risk scores for `X`; NaN if `y` has no comparable pair."""
        outcome, risks = convert_survival(y), self.predict(X, covariates)
        check_consistent_length(risks, outcome.times)
        # A sample that is censored at the time of an event outlives it.
        order = 2 * np.unique(outcome.times, return_inverse=True)[1] + ~outcome.events
        concordant_counts, pair_counts = count_concordant_pairs(risks, order, outcome.events, np.zeros_like(order))
        return float(concordant_counts.sum() / pair_counts.sum()) if pair_counts.any() else np.nan

    def _convert_outcome(self, y: ArrayLike) -> Outcome:
        return convert_survival(y)
