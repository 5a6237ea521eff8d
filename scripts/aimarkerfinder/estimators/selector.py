"""The feature selector."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from aimarkerfinder.data import Outcome
from aimarkerfinder.estimators.base import BaseMarkerEstimator
from aimarkerfinder.estimators.inputs import (
    convert_anndata,
    convert_classes,
    convert_survival,
    convert_values,
    has_feature_names,
    require_markers,
)
from aimarkerfinder.utils.arrays import BoolArray

MAX_NUMBERED_CLASSES = 10
PLACEHOLDER_FEATURE = "no_markers"


class MarkerSelector(SelectorMixin, BaseMarkerEstimator):
    """Select a few markers from raw values, which may be missing.

    Parameters
    ----------
    preset : {"robust", "published"}, default="robust"
        The default method or the paper's. It supplies every value that is not given.
    panel_size : int, optional
        The maximum number of markers (10 by default); with ``panel_rule="fixed"``, their number.
    panel_rule : {"auto", "knee", "fixed"}, optional
        How the panel's size is chosen.
    significance : float, optional
        The panel is empty if the signal test's p-value is larger (0.05 by default); 1 turns that off.
    layers : sequence of str, optional
        The omics layer of each column. Each layer is normalised and scaled on its own. A sample that lacks a layer
        has NaN in all of its columns.
    settings : dict, optional
        Any other setting, by its command-line name with underscores: ``{"log": "no"}``. In `set_params` and
        in a grid search, that is ``settings__log``.
    device : {"auto", "cpu", "cuda"}, default="auto"
        Where the networks train.
    random_state : int, RandomState or None, default=0
        An integer gives the result of the command line's ``--seed``.

    Attributes
    ----------
    markers_ : list of str
        The panel, best first.
    confirmed_markers_ : list of str
        Those that are also significant alone. The others only support the prediction.
    scores_ : ndarray of shape (n_features,)
        The score of each candidate, and 0 for the other features.
    p_value_ : float
        Of the test for any signal.
    verdict_ : {"signal", "no signal", "too few subjects to test"}

    Examples
    --------
    >>> from aimarkerfinder.simulation import simulate
    >>> study = simulate(samples=60, features=100, markers=2, shift=3)
    >>> selector = MarkerSelector().fit(study.values, study.classes)
    >>> sorted(selector.confirmed_markers_) == sorted(f"x{column}" for column in study.planted)
    True
    """

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        batches: ArrayLike | None = None,
        covariates: ArrayLike | None = None,
        run_order: ArrayLike | None = None,
    ) -> Self:
        """Select the markers.

        Parameters
        ----------
        X : array-like or AnnData of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
            Classes; numbers; or scikit-survival's structured array of events and times. Whole numbers are classes,
            unless they have over 10 values and under 3 samples per value.
        groups, batches : array-like of shape (n_samples,), optional
            Each sample's subject and batch.
        covariates : array-like of shape (n_samples, n_covariates), optional
            Numbers or text. The markers are chosen for what they add to the batches and covariates.
        run_order : array-like of shape (n_samples,), optional
            Each sample's position in the run. Selection is adjusted for a smooth drift along it.
        """
        dataset = self._create_dataset(X, y, groups, batches, covariates, run_order)
        panel = self._fit_pipeline(dataset, select_only=True).panel
        assert panel is not None
        self.markers_, self.confirmed_markers_ = panel.markers, panel.confirmed_markers
        self.p_value_, self.verdict_ = panel.p_value, panel.verdict
        scores = {candidate.feature: candidate.score for candidate in panel.candidates}
        self.scores_ = np.array([scores.get(name, 0.0) for name in dataset.feature_ids])
        # An included feature has no score.
        np.nan_to_num(self.scores_, copy=False)
        return self

    def transform(self, X: Any) -> Any:
        """Reduce `X` to the markers. A DataFrame or an AnnData needs no other column, and may have any order.

        Without markers, the result is one column of zeros called `no_markers`, with a warning. The later steps of a
        pipeline then fit a constant, so that such a fold counts as chance in a cross-validation.
        """
        X, is_selected = convert_anndata(X), self.get_support()
        if has_feature_names(X) and hasattr(self, "feature_names_in_"):
            markers = self.feature_names_in_[is_selected].tolist()
            require_markers(X.columns, markers)
            selected = X[markers].to_numpy()
        else:
            selected = validate_data(self, X, reset=False, dtype=None, ensure_all_finite="allow-nan")[:, is_selected]
        if is_selected.any():
            return selected
        warnings.warn(
            f"No features were selected, as MarkerSelector found no markers ({self.verdict_}, p = {self.p_value_:.3f})"
            ". It passes on one constant column. With significance=1, it keeps the best candidates instead.",
            stacklevel=2,
        )
        return np.zeros((len(selected), 1), np.float32 if selected.dtype == np.float32 else np.float64)

    def inverse_transform(self, X: Any) -> Any:
        """Return `X`, a result of `transform`, with zeros in place of the features that were not selected."""
        return super().inverse_transform(X) if self.get_support().any() else np.zeros((len(X), self.n_features_in_))

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """Return the names of the columns that `transform` gives."""
        names = super().get_feature_names_out(input_features)
        return names if len(names) else np.array([PLACEHOLDER_FEATURE], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        """Declare that `transform` keeps the dtype."""
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _convert_outcome(self, y: ArrayLike) -> Outcome:
        array = np.asarray(y)
        if array.dtype.names:
            return convert_survival(array)
        if array.dtype.kind in "iuf":
            has_many_values = len(np.unique(array)) > max(MAX_NUMBERED_CLASSES, len(array) / 3)
            if has_many_values or type_of_target(array) == "continuous":
                return convert_values(array)
        return convert_classes(array)

    def _get_support_mask(self) -> BoolArray:
        check_is_fitted(self)
        markers = set(self.markers_)
        return np.array([name in markers for name in self._get_feature_ids()])
