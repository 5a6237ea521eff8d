"""The sequence of the steps. The command line, the estimators and every fold call this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from aimarkerfinder.config import DEFAULT_RESOURCES, Resources, Settings
from aimarkerfinder.data import Dataset
from aimarkerfinder.data.dataset import DatasetView
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.nn.autoencoder import TrainedAutoencoder
from aimarkerfinder.pipeline.augment import TrainingSet, build_training_set
from aimarkerfinder.pipeline.classify import check_model_settings, fit_models, require_usable_features
from aimarkerfinder.pipeline.cutoff import apply_target_threshold
from aimarkerfinder.pipeline.fitted import FittedPipeline
from aimarkerfinder.pipeline.review import review_preprocessing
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
    log: DecisionLog | None = None,
) -> PipelineResult:
    """Check a whole cohort, and run the steps on it.

    Parameters
    ----------
    listed_features
        The user's own markers, in place of training and selection.
    select_only
        Stop after selection.
    log
        Gets the decisions of the preprocessing and the models. Its questions and theirs stop the run before training.
    """
    log = DecisionLog() if log is None else log
    check_model_settings(dataset, settings, log)
    training_set = review_preprocessing(dataset, settings, log, resources)
    log.require_answers()
    if listed_features is not None:
        require_usable_features(training_set.add_features(listed_features), listed_features)
    (result,) = _run_later_steps(
        [dataset], [training_set], settings, resources, listed_features, select_only, is_fold=False
    )
    return result


def fit_pipelines(
    datasets: Sequence[Dataset | DatasetView],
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
    datasets: Sequence[Dataset | DatasetView],
    training_sets: list[TrainingSet],
    settings: Settings,
    resources: Resources,
    listed_features: Sequence[str] | None,
    select_only: bool,
    is_fold: bool,
) -> list[PipelineResult]:
    if listed_features is not None:
        training_sets = [item.add_features(listed_features) for item in training_sets]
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
    datasets: Sequence[Dataset | DatasetView],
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
    return [_choose_threshold(fitted, dataset, resources) for fitted, dataset in zip(fits, datasets, strict=True)]


def _choose_threshold(fitted: FittedPipeline, cohort: Dataset | DatasetView, resources: Resources) -> FittedPipeline:
    if not fitted.markers:
        return fitted
    dataset = (cohort.to_dataset(cohort.dataset.values.dtype) if isinstance(cohort, DatasetView) else cohort).sort()
    test_masks = split_inner_folds(dataset.get_outcome().strata, dataset.structure, fitted.settings.seed)
    settings = fitted.settings.override(**INNER_FIT_SETTINGS, **fitted.model.link.get_fixed_settings())
    table = DatasetView.from_dataset(dataset)
    inner_datasets = [replace(table, rows=np.flatnonzero(~is_test)) for is_test in test_masks]
    with use_display(None):
        results = fit_pipelines(
            inner_datasets, settings, resources, listed_features=None if fitted.panel else fitted.markers
        )
    return apply_target_threshold(fitted, dataset, [result.get_fitted() for result in results], test_masks)
