"""The predictors of one panel, with their link."""

from dataclasses import dataclass, field

import numpy as np

from aimarkerfinder.config.classify import PREDICTOR_NAMES
from aimarkerfinder.data import OutcomeKind
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.models.absence import predict_marginal_scores
from aimarkerfinder.models.formula import Formula
from aimarkerfinder.models.kan import Kan
from aimarkerfinder.models.links import Link, Prediction
from aimarkerfinder.models.predictor import Predictor
from aimarkerfinder.models.trees import Trees
from aimarkerfinder.preprocessing.scaling import Scaler
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.formatting import format_names


@dataclass(frozen=True, eq=False)
class Predictors:
    """The four predictors, under the names in `PREDICTOR_NAMES`."""

    formula: Formula
    kan: Kan
    forest: Trees
    tree: Trees


@dataclass(frozen=True, eq=False)
class Model:
    """`predictors` is None for an empty panel. `cautions` name the solvers that did not converge in its fit."""

    link: Link
    predictors: Predictors | None
    cautions: list[str] = field(default_factory=list)

    @property
    def outcome_kind(self) -> OutcomeKind:
        """The type of outcome that the model predicts."""
        return self.link.kind

    def get_predictors(self) -> Predictors:
        """Return the predictors of a model that has markers."""
        assert self.predictors is not None
        return self.predictors

    def predict(
        self, values: Float64Array, scaler: Scaler, predictor_name: str = "formula", offsets: Float64Array | None = None
    ) -> Prediction:
        """Predict from the markers' normalized `values` (sample_count, marker_count), which `scaler` scales.

        `offsets` are those of `compute_absent_offsets`, if a sample may lack a layer.
        """
        if predictor_name not in PREDICTOR_NAMES:
            raise InputError(
                f"{mark_option('classifier')} is {predictor_name!r}. Choose from {format_names(PREDICTOR_NAMES)}."
            )
        if self.predictors is None:
            return self.link.predict_without_markers(len(values))
        predictor: Predictor = getattr(self.predictors, predictor_name)
        return self.link.predict(predict_marginal_scores(predictor, values, scaler, offsets), predictor.is_balanced)

    def predict_leaf(self, leaf: int) -> Prediction:
        """Return the one-row prediction of the tree's node `leaf`."""
        tree = self.get_predictors().tree
        return self.link.predict(tree.compute_leaf_scores(np.array([[leaf]])), tree.is_balanced)

    def require_consistent(self, marker_count: int) -> None:
        """Raise `ValueError` unless every predictor maps `marker_count` markers to the link's outputs."""
        if (self.predictors is None) != (marker_count == 0):
            raise ValueError(f"there are {marker_count} markers, but predictors is {self.predictors and 'set'}")
        for name, predictor in vars(self.predictors).items() if self.predictors else ():
            if not predictor.is_consistent(marker_count, self.link.output_count):
                raise ValueError(
                    f"the {name} is not a valid map from {marker_count} markers to {self.link.output_count} score(s)"
                )
