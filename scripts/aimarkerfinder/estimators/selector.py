"""The feature selector."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted

from aimarkerfinder.data import Outcome
from aimarkerfinder.estimators.base import BaseMarkerEstimator
from aimarkerfinder.estimators.inputs import convert_classes, convert_survival, convert_values
from aimarkerfinder.utils.arrays import BoolArray

MAX_NUMBERED_CLASSES = 10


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
        The omics layer of each column. Each layer is normalised and scaled on its own.
    settings : dict, optional
        Any other setting, by its command-line name with underscores: ``{"log": "no"}``.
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
    ) -> Self:
        """Select the markers.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
            Classes; numbers; or scikit-survival's structured array of events and times. Whole numbers are classes,
            unless they have over 10 values and under 3 samples per value.
        groups, batches : array-like of shape (n_samples,), optional
            Each sample's subject and batch.
        covariates : array-like of shape (n_samples, n_covariates), optional
            Numbers or text. The markers are chosen for what they add to the batches and covariates.
        """
        panel = self._fit_pipeline(X, y, groups, batches, covariates, select_only=True).panel
        assert panel is not None
        self.p_value_, self.verdict_ = panel.p_value, panel.verdict
        scores = {candidate.feature: candidate.score for candidate in panel.candidates}
        self.scores_ = np.array([scores.get(name, 0.0) for name in self._get_feature_ids()])
        # An included feature has no score.
        np.nan_to_num(self.scores_, copy=False)
        return self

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
        return np.isin(self._get_feature_ids(), self.markers_)
