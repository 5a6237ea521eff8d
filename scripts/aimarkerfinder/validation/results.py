"""The stored result of a validation: every held-out prediction, from which all metrics are computed."""

from dataclasses import dataclass, field

from aimarkerfinder.config import Settings
from aimarkerfinder.data import Outcome
from aimarkerfinder.models.links import Prediction
from aimarkerfinder.utils.arrays import BoolArray, IntArray

FORMULA = "formula"
COVARIATE_MODELS = ("covariates_only", "markers_and_covariates")
LAYER_PREFIX = "layer:"


@dataclass(frozen=True, eq=False)
class FoldPrediction:
    """A model's prediction for the held-out samples of a fold, and the number of features that it used."""

    prediction: Prediction
    feature_count: int


@dataclass(frozen=True, eq=False)
class Fold:
    """The predictions for the held-out samples at the indices `rows`.

    Attributes
    ----------
    curves
        For each ranking of the features, a prediction per panel size.
    permutation_prediction
        That of the reduced pipeline which the permutation test compares; None if the test doesn't use this fold.
    cautions
        A sentence for each solver that did not converge.
    """

    repeat: int
    rows: IntArray
    markers: list[str]
    models: dict[str, FoldPrediction] = field(default_factory=dict)
    curves: dict[str, dict[int, FoldPrediction]] = field(default_factory=dict)
    permutation_prediction: FoldPrediction | None = None
    cautions: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class ValidationShard:
    """The folds of part `number`, counted from 1, of `shard_count` parts that validate the model with `markers`."""

    settings: Settings
    fingerprint: str
    markers: list[str]
    number: int
    shard_count: int
    folds: list[Fold]


@dataclass(frozen=True, eq=False)
class Validation:
    """The folds of all repeats, in order.

    Attributes
    ----------
    subjects : (sample_count,)
        An index shared by the samples of one subject.
    has_covariates : (sample_count,)
        Whether no covariate of the sample is missing.
    fold_batches
        The name of each fold's batch; empty unless batches were held out.
    permuted_scores
        The primary metric of `Fold.permutation_prediction` over one repeat, for each permutation of the outcome.
    """

    settings: Settings
    fingerprint: str
    markers: list[str]
    sample_ids: list[str]
    outcome: Outcome
    subjects: IntArray
    has_covariates: BoolArray
    fold_batches: list[str]
    folds: list[Fold]
    permuted_scores: list[float]

    @property
    def cautions(self) -> list[str]:
        """The distinct cautions of all folds."""
        return list(dict.fromkeys(text for fold in self.folds for text in fold.cautions))
