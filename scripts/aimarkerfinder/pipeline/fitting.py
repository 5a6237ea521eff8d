"""The sequence of the steps. The command line, the estimators and every fold call this."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from aimarkerfinder.config import DEFAULT_RESOURCES, Resources, Settings
from aimarkerfinder.config.classify import OUTCOME_KIND_BY_SETTING
from aimarkerfinder.data import Dataset
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.models.links import ClassLink
from aimarkerfinder.nn.autoencoder import TrainedAutoencoder
from aimarkerfinder.pipeline.augment import (
    TrainingSet,
    build_training_set,
    require_settled_preprocessing,
    require_trainable,
)
from aimarkerfinder.pipeline.classify import fit_models, require_usable_features
from aimarkerfinder.pipeline.cutoff import apply_target_threshold
from aimarkerfinder.pipeline.fitted import FittedPipeline
from aimarkerfinder.pipeline.select import select_panels
from aimarkerfinder.pipeline.train import train_autoencoders
from aimarkerfinder.selection.panel import Panel
from aimarkerfinder.stats.splitting import split_inner_folds
from aimarkerfinder.utils.progress import use_display

# The fits that choose a threshold always select, and only their formula is used.
INNER_FIT_SETTINGS: dict[str, Any] = {
    "significance": 1,
    "panels": 1,
    "target_specificity": 0,
    "target_sensitivity": 0,
    "tuning": "none",
    "forest_trees": 10,
}


@dataclass(frozen=True, eq=False)
class PipelineResult:
    """Each step's result; None for a step that did not run."""

    training_set: TrainingSet
    trained: TrainedAutoencoder | None
    panel: Panel | None
    fitted: FittedPipeline | None

    def get_fitted(self) -> FittedPipeline:
        """Return the fitted pipeline of a run that did not stop after selection."""
        assert self.fitted is not None
        return self.fitted


def fit_pipeline(
    dataset: Dataset,
    settings: Settings,
    resources: Resources = DEFAULT_RESOURCES,
    *,
    listed_features: Sequence[str] | None = None,
    select_only: bool = False,
) -> PipelineResult:
    """Check a whole cohort, and run the steps on it.

    Parameters
    ----------
    listed_features
        The user's own markers, in place of training and selection.
    select_only
        Stop after selection.
    """
    require_trainable(dataset)
    require_applicable_settings(dataset, settings)
    training_set = build_training_set(dataset, settings)
    require_settled_preprocessing(dataset, training_set)
    if listed_features is not None:
        require_usable_features(training_set, listed_features)
    (result,) = _run_later_steps(
        [dataset], [training_set], settings, resources, listed_features, select_only, is_fold=False
    )
    return result


def fit_pipelines(
    datasets: Sequence[Dataset],
    settings: Settings,
    resources: Resources = DEFAULT_RESOURCES,
    *,
    listed_features: Sequence[str] | None = None,
    select_only: bool = False,
) -> list[PipelineResult]:
    """Run each step on all folds' `datasets` before the next, so that their networks can train as one batch.

    A fold asks the user nothing, and leaves out those of `listed_features` that its preprocessing drops.
    """
    training_sets = [build_training_set(dataset, settings) for dataset in datasets]
    return _run_later_steps(datasets, training_sets, settings, resources, listed_features, select_only, is_fold=True)


def _run_later_steps(
    datasets: Sequence[Dataset],
    training_sets: list[TrainingSet],
    settings: Settings,
    resources: Resources,
    listed_features: Sequence[str] | None,
    select_only: bool,
    is_fold: bool,
) -> list[PipelineResult]:
    if listed_features is not None:
        lists = [
            [
                name
                for name in dict.fromkeys([*item.included_features, *listed_features])
                if name in item.dataset.feature_ids
            ]
            for item in training_sets
        ]
        fits = complete_pipelines(datasets, training_sets, lists, settings, resources, is_fold)
        return [PipelineResult(item, None, None, fitted) for item, fitted in zip(training_sets, fits, strict=True)]
    autoencoders = train_autoencoders(training_sets, settings, resources)
    panels = select_panels(training_sets, [trained.autoencoder for trained in autoencoders], settings, resources)
    optional_fits = (
        [None] * len(panels)
        if select_only
        else complete_pipelines(datasets, training_sets, panels, settings, resources, is_fold)
    )
    return list(map(PipelineResult, training_sets, autoencoders, panels, optional_fits))


def complete_pipelines(
    datasets: Sequence[Dataset],
    training_sets: Sequence[TrainingSet],
    panels: Sequence[Panel | list[str]],
    settings: Settings,
    resources: Resources,
    is_fold: bool = False,
) -> list[FittedPipeline]:
    """Run the classify step: fit the models, and choose the threshold if `settings` have a target."""
    fits = fit_models(training_sets, panels, settings, resources, is_fold)
    if not settings.classify.has_target:
        return fits
    return [
        _choose_threshold(fitted, dataset.sort(), resources) for fitted, dataset in zip(fits, datasets, strict=True)
    ]


def _choose_threshold(fitted: FittedPipeline, dataset: Dataset, resources: Resources) -> FittedPipeline:
    link = fitted.model.link
    assert isinstance(link, ClassLink)
    if not fitted.markers:
        return fitted
    test_masks = split_inner_folds(dataset.get_outcome().strata, dataset.structure, fitted.settings.seed)
    settings = fitted.settings.override(**INNER_FIT_SETTINGS, positive_class=link.positive_class)
    inner_datasets = [dataset.take_samples(np.flatnonzero(~is_test)) for is_test in test_masks]
    with use_display(None):
        results = fit_pipelines(
            inner_datasets, settings, resources, listed_features=None if fitted.panel else fitted.markers
        )
    return apply_target_threshold(fitted, dataset, [result.get_fitted() for result in results], test_masks)


def require_applicable_settings(dataset: Dataset, settings: Settings) -> None:
    """Raise `InputError` if a setting was changed that has no meaning for the type of the outcome."""
    kind = dataset.get_outcome().kind
    for name, required_kind in OUTCOME_KIND_BY_SETTING.items():
        if getattr(settings.classify, name) and kind != required_kind:
            raise InputError(
                f"{mark_option(name)} applies to {required_kind} outcomes, and this one is {kind}. Leave it out."
            )
