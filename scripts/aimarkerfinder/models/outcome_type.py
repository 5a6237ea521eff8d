"""The interface of an outcome type, and the registry that loads each from `outcome_types/<kind>/`."""

import pkgutil
from abc import ABC, abstractmethod
from functools import cache
from importlib import import_module
from typing import Any, ClassVar

import numpy as np

from aimarkerfinder.config.classify import ClassifySettings
from aimarkerfinder.data import Outcome, OutcomeKind, SampleStructure
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.models.links import Link
from aimarkerfinder.models.losses import Loss
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.formatting import format_names

PACKAGE = "aimarkerfinder.outcome_types"


class OutcomeType[OutcomeT: Outcome](ABC):
    """All that fitting, validation, storage and the report need to know about one type of outcome.

    Attributes
    ----------
    kind
        The `kind` of its outcome and its link, and the name of its subpackage.
    linear_model_name
        The name of the baseline that fits its loss to the markers.
    ridge_penalty, base_penalty
        The penalty on the formula's markers: its part per unit of `Loss.effective_sample_count`, and its constant part.
    has_noisy_scores
        Whether `Outcome.scores` measure the outcome with so much noise that selection denoises them first.
    setting_names
        The settings of the classify step that apply to this type only.
    stored_keys
        The space-separated keys of the stored records of its outcome, its link and their parts.
    rescales_trees
        Whether the trees, which predict `Outcome.scores`, need calibration to the scale of the loss.
    """

    kind: ClassVar[OutcomeKind]
    linear_model_name: ClassVar[str]
    ridge_penalty: ClassVar[float]
    base_penalty: ClassVar[float] = 0.0
    has_noisy_scores: ClassVar[bool] = False
    setting_names: ClassVar[tuple[str, ...]] = ()
    stored_keys: ClassVar[dict[type, str]]
    rescales_trees: ClassVar[bool] = False

    @abstractmethod
    def create_loss(
        self,
        outcome: OutcomeT,
        weights: Float64Array,
        columns: Float64Array | None = None,
        settings: ClassifySettings | None = None,
    ) -> Loss:
        """Return the negative log-likelihood.

        Parameters
        ----------
        weights : (sample_count,)
        columns : (sample_count, column_count), optional
            The predictors from which `Loss.dispersion` is estimated. Without them it is 1.
        settings
            Of two classes, they name the one whose score is the log odds; by default that is the second.
        """

    @abstractmethod
    def compute_score_sd(self, outcome: OutcomeT, loss: Loss, correlation: float) -> float:
        """Return the SD of the scores of a calibrated model that has this held-out `correlation` with the outcome."""

    @abstractmethod
    def fit_link(
        self,
        outcome: OutcomeT,
        scores: Float64Array,
        weights: Float64Array,
        settings: ClassifySettings,
        correlation: float = 1.0,
    ) -> Link:
        """Fit the link to a model's training `scores` (sample_count, output_count), with `weights` (sample_count,).

        `correlation` is the model's held-out correlation with the outcome, where that is known.
        """

    def compute_overlap_weights(self, outcome: OutcomeT, structure: SampleStructure) -> Float64Array:
        """Return (sample_count,) weights under which the confounders carry no information about the outcome."""
        return np.ones(len(structure.weights))

    def check_settings(self, outcome: OutcomeT, settings: ClassifySettings, log: DecisionLog) -> None:
        """Raise `InputError` for a setting of another type, and record in `log` what is inferred or must be asked."""
        for other in list_outcome_types():
            for name in other.setting_names:
                if getattr(settings, name) and name not in self.setting_names:
                    raise InputError(
                        f"{mark_option(name)} applies to {other.kind} outcomes, and this one is {self.kind}. Leave it "
                        "out."
                    )

    def load_module(self, name: str) -> Any:
        """Import the module `name` of this type's subpackage. Those of the later steps import heavy libraries."""
        return import_module(f"{PACKAGE}.{self.kind}.{name}")

    @property
    def metrics(self) -> Any:
        """The `validation.metrics.MetricSet` in the subpackage's `metrics.METRICS`, imported on first use."""
        return self.load_module("metrics").METRICS

    @property
    def sections(self) -> Any:
        """The report's `OutcomeSections` class in the subpackage's `sections.SECTIONS`, imported on first use."""
        return self.load_module("sections").SECTIONS


@cache
def get_outcome_type(kind: OutcomeKind) -> OutcomeType[Any]:
    """Return the `OUTCOME_TYPE` of the subpackage `kind`, or raise `ValueError` if there is none."""
    if kind not in (kinds := _list_kinds()):
        raise ValueError(f"the outcome type {kind!r} is unknown; the types are {format_names(kinds)}")
    return import_module(f"{PACKAGE}.{kind}").OUTCOME_TYPE


def list_outcome_types() -> list[OutcomeType[Any]]:
    """Return every outcome type."""
    return list(map(get_outcome_type, _list_kinds()))


def _list_kinds() -> list[OutcomeKind]:
    return [module.name for module in pkgutil.iter_modules(import_module(PACKAGE).__path__) if module.ispkg]
