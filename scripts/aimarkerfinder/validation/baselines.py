"""The methods that every validation compares with the formula, for all outcome types."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from aimarkerfinder.config import Settings
from aimarkerfinder.data import Dataset
from aimarkerfinder.models.absence import compute_absent_offsets, predict_marginal_scores
from aimarkerfinder.models.formula import Term, evaluate_terms
from aimarkerfinder.models.linear import DEFAULT_PENALTY, create_loss, fit_linear_model
from aimarkerfinder.models.outcome_type import get_outcome_type
from aimarkerfinder.models.predictor import Predictor
from aimarkerfinder.models.weighting import compute_fitting_weights
from aimarkerfinder.pipeline.augment import TrainingSet
from aimarkerfinder.preprocessing.preprocessor import find_absent_cells, normalize_features
from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.preprocessing.scaling import Scaler
from aimarkerfinder.stats.association import select_top_features
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray
from aimarkerfinder.validation import proximal
from aimarkerfinder.validation.lasso import create_batch_loss, fit_lasso
from aimarkerfinder.validation.results import COVARIATE_MODELS, FoldPrediction

# Of a table that was screened, the forest takes the best columns: its time grows with the root of their number.
MAX_SCREENED_FOREST_COLUMNS = 1000
CURVE_SIZES = (*range(1, 13), 15, 20, 25, 30)
# The largest gradient, per unit of sample weight, at which the size curve's models have converged.
CURVE_TOLERANCE = 3e-4


@dataclass(frozen=True, eq=False)
class Baselines:
    """`train` is a fold's training data, which `scaler` scaled. `test_values` are normalized, but not scaled.

    `is_test_absent` flags their cells in a layer that the sample lacks.
    """

    train: ScaledData
    scaler: Scaler
    test_values: Float64Array
    is_test_absent: BoolArray
    settings: Settings

    @classmethod
    def from_training_set(cls, training_set: TrainingSet, test: Dataset) -> "Baselines":
        """Normalize the held-out samples `test` as `training_set` was."""
        arguments = training_set.preprocessors, test, training_set.dataset.feature_ids
        test_values, is_absent = normalize_features(*arguments), find_absent_cells(*arguments)
        return cls(training_set.scaled, training_set.scaler, test_values, is_absent, training_set.settings)

    @property
    def all_columns(self) -> IntArray:
        """The index of every feature."""
        return np.arange(len(self.train.feature_ids))

    def predict_usual(self, marker_columns: IntArray) -> dict[str, FoldPrediction]:
        """Fit a linear model to the markers, and the forest, the lasso and the best single feature to all features."""
        values, scores, forest_columns = self.train.values, self.train.outcome.scores, self.all_columns
        if self.train.omitted:
            forest_columns = select_top_features(values, scores, MAX_SCREENED_FOREST_COLUMNS)
        return {
            get_outcome_type(self.train.outcome.kind).linear_model_name: self.predict_linear(marker_columns),
            "forest_all_features": self.predict_forest(forest_columns),
            "lasso": self.predict_lasso(),
            "best_single_feature": self.predict_linear(select_top_features(values, scores, 1)),
        }

    def predict_linear(self, columns: IntArray, squared_indices: Sequence[int] = ()) -> FoldPrediction:
        """Fit a ridge model to the features at `columns`, and to the squares of those at `columns[squared_indices]`."""
        terms = [Term("linear", (index,)) for index in range(len(columns))]
        terms += [Term("square", (index,)) for index in squared_indices]
        train_columns, test_columns = (
            evaluate_terms(terms, values + compute_absent_offsets(is_absent, self.settings.augment.scaling))
            for values, is_absent in (
                (self.train.values[:, columns], ~self.train.has_layer[:, self.train.layer_indices[columns]]),
                (self.scale_test(columns), self.is_test_absent[:, columns]),
            )
        )
        return self._predict_ridge(train_columns, test_columns, self._weights, len(columns))

    def predict_lasso(self) -> FoldPrediction:
        """Fit the lasso, with its penalty chosen in inner folds."""
        fit, loss = fit_lasso(self.train, self.settings.seed), create_batch_loss(self.train)
        narrowed = replace(fit, columns=np.arange(len(fit.columns)))
        train_scores, test_scores = (
            loss.expand_scores(scores[:, 0]).T
            for scores in (fit.compute_scores(self.train.values), narrowed.compute_scores(self.scale_test(fit.columns)))
        )
        return self.convert_scores(test_scores, len(fit.rank_columns()), train_scores)

    def predict_forest(self, columns: IntArray, tree_count: int | None = None) -> FoldPrediction:
        """Fit a forest to the features at `columns`; with `tree_count`, an untuned one."""
        from aimarkerfinder.models.tree_fitting import fit_forest, fit_untuned_forest

        if not len(columns):
            return self.predict_linear(columns)
        data = self.train if len(columns) == len(self.train.feature_ids) else self.train.take_features(columns)
        scaler, seed = self.scaler.take(columns), self.settings.seed
        data = data.impute_from_donors(seed)
        if tree_count:
            return self.predict_with(fit_untuned_forest(data, scaler, tree_count, seed), columns)
        return self.predict_with(fit_forest(data, scaler, self.settings.classify, seed), columns)

    def predict_with(self, predictor: Predictor, columns: IntArray) -> FoldPrediction:
        """Apply a `predictor` that was fitted to the features at `columns`."""
        offsets = compute_absent_offsets(self.is_test_absent[:, columns], self.settings.augment.scaling)
        scores = predict_marginal_scores(predictor, self.test_values[:, columns], self.scaler.take(columns), offsets)
        return self.convert_scores(scores, len(columns), is_balanced=predictor.is_balanced)

    def predict_size_curve(self, ranking: IntArray) -> dict[int, FoldPrediction]:
        """Fit ridge models to the first columns of `ranking`, for each of `CURVE_SIZES` that it reaches."""
        if not (sizes := [size for size in CURVE_SIZES if size <= len(ranking)]):
            return {}
        columns, loss = ranking[: sizes[-1]], create_batch_loss(self.train)
        train_design, test_design = (
            np.column_stack([np.ones(len(values)), values])
            for values in (self.train.values[:, columns], self.scale_test(columns))
        )
        coefficients = proximal.minimize_batch(
            train_design,
            loss,
            np.tile(self._weights, (len(sizes), 1)),
            np.zeros((loss.output_count, len(sizes), 1 + len(columns))),
            l1_penalties=np.zeros(1 + len(columns)),
            l2_penalties=np.r_[0, np.full(len(columns), DEFAULT_PENALTY)],
            tolerance=CURVE_TOLERANCE * self._weights.sum(),
            is_free=np.arange(1 + len(columns)) <= np.array(sizes)[:, None],
        )
        train_scores, test_scores = (
            loss.expand_scores(proximal.compute_scores(coefficients, design)).transpose(1, 2, 0)
            for design in (train_design, test_design)
        )
        return {
            size: self.convert_scores(test_scores[index], size, train_scores[index]) for index, size in enumerate(sizes)
        }

    def predict_with_covariates(
        self, rows: IntArray, train_confounders: Float64Array, test_confounders: Float64Array, columns: IntArray
    ) -> dict[str, FoldPrediction]:
        """Fit the batches and covariates alone, and together with the markers at `columns`.

        Parameters
        ----------
        rows : (complete_count,)
            The training samples that have every covariate.
        train_confounders : (complete_count, column_count)
        test_confounders : (test_count, column_count)
        """
        complete = replace(self, train=self.train.take_features(columns).take_samples(rows))
        weights = complete.train.structure.weights
        train_columns = np.hstack([train_confounders, complete.train.values])
        test_columns = np.hstack([test_confounders, self.scale_test(columns)])
        predictions = (
            complete._predict_ridge(train_confounders, test_confounders, weights, 0),
            complete._predict_ridge(train_columns, test_columns, weights, len(columns)),
        )
        return dict(zip(COVARIATE_MODELS, predictions, strict=True))

    def scale_test(self, columns: IntArray) -> Float64Array:
        """Return the held-out samples' scaled values at `columns`."""
        return self.scaler.take(columns).transform(self.test_values[:, columns])

    def convert_scores(
        self,
        scores: Float64Array,
        feature_count: int,
        train_scores: Float64Array | None = None,
        is_balanced: bool = True,
    ) -> FoldPrediction:
        """Convert the held-out `scores` (test_count, output_count) with a link that is fitted to `train_scores`.

        A forest's scores on its own training samples are overfitted, so it passes none. A baseline has no interval.
        """
        weights = self.train.structure.weights
        train_scores = np.zeros((len(weights), 1)) if train_scores is None else train_scores
        outcome = self.train.outcome
        link = get_outcome_type(outcome.kind).fit_link(outcome, train_scores, weights, self.settings.classify)
        return FoldPrediction(replace(link.predict(scores, is_balanced), intervals=None), feature_count)

    @cached_property
    def _weights(self) -> Float64Array:
        return compute_fitting_weights(self.train.outcome, self.train.structure)

    def _predict_ridge(
        self, train_columns: Float64Array, test_columns: Float64Array, weights: Float64Array, feature_count: int
    ) -> FoldPrediction:
        fit = fit_linear_model(train_columns, create_loss(self.train.outcome, weights, train_columns))
        return self.convert_scores(fit.compute_scores(test_columns), feature_count, fit.compute_scores(train_columns))
