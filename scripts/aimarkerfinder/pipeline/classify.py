"""The classify step: fit the formula, KAN, forest and tree to a panel."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from math import nan
from typing import TYPE_CHECKING

import numpy as np

from aimarkerfinder import __version__
from aimarkerfinder.analysis.partial_dependence import PartialDependence
from aimarkerfinder.analysis.shift import fit_distribution
from aimarkerfinder.config import Resources, Settings
from aimarkerfinder.config.select import MAX_MARKERS
from aimarkerfinder.data import Dataset, Provenance
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.models.kan import Kan
from aimarkerfinder.models.linear import create_loss
from aimarkerfinder.models.model import Model
from aimarkerfinder.models.outcome_type import get_outcome_type
from aimarkerfinder.models.weighting import compute_overlap_weights
from aimarkerfinder.pipeline.augment import TrainingSet
from aimarkerfinder.pipeline.fitted import FittedPipeline
from aimarkerfinder.preprocessing.augmentation import NoisySampler
from aimarkerfinder.selection.panel import Panel
from aimarkerfinder.utils.formatting import format_names
from aimarkerfinder.utils.parallel import parallel_map
from aimarkerfinder.utils.threads import limit_threads

if TYPE_CHECKING:
    from aimarkerfinder.pipeline.predictors import PredictorJob

RECORDED_LIBRARIES = ("numpy", "scikit-learn", "imbalanced-learn", "torch", "pykan")


def fit_models(
    training_sets: Sequence[TrainingSet],
    panels: Sequence[Panel | list[str]],
    settings: Settings,
    resources: Resources,
    is_fold: bool,
) -> list[FittedPipeline]:
    """Fit all predictors on each of `training_sets`, to its panel or to the user's own list of features.

    The model of a fold skips what only new cohorts need: the digests of the samples, and the reference.
    """
    from aimarkerfinder.pipeline.effects import FeatureEffects
    from aimarkerfinder.pipeline.predictors import fit_predictors

    pairs = [(item.restrict(_get_markers(panel)), panel) for item, panel in zip(training_sets, panels, strict=True)]
    jobs = [
        _create_job(training_set, panel, settings, resources) for training_set, panel in pairs if _get_markers(panel)
    ]
    # Only the grid searches take long enough to repay the start of a process.
    process_count = resources.thread_count if settings.classify.tuning == "grid" else 1
    results = iter(list(parallel_map(fit_predictors, jobs, process_count, trains=False)))
    pipelines = []
    for whole, (training_set, panel) in zip(training_sets, pairs, strict=True):
        model, curves = next(results) if _get_markers(panel) else (None, None)
        fitted = _assemble_pipeline(training_set, panel, settings, is_fold, model, curves)
        if model and not is_fold:
            fitted = replace(fitted, reference=FeatureEffects(whole, model.link).fit_reference(training_set))
        pipelines.append(fitted)
    return pipelines


def check_model_settings(dataset: Dataset, settings: Settings, log: DecisionLog) -> None:
    """Reject a setting that the outcome's type lacks, and record in `log` what the models infer or must ask."""
    outcome = dataset.get_outcome()
    get_outcome_type(outcome.kind).check_settings(outcome, settings.classify, log)


def require_usable_features(training_set: TrainingSet, feature_ids: Sequence[str]) -> None:
    """Raise `InputError` if a model cannot be fitted to the user's own `feature_ids`."""
    if len(feature_ids) > MAX_MARKERS:
        raise InputError(
            f"{len(feature_ids)} features are listed, and a model takes at most {MAX_MARKERS}. Select markers first."
        )
    for reason, names in training_set.dropped_features.items():
        if unusable := [name for name in feature_ids if name in names]:
            raise InputError(f"the list has {reason}: {format_names(unusable)}. Remove them from it.")
    for layer in training_set.preprocessors:
        names = list({*feature_ids, *training_set.included_features}.intersection(layer.feature_ids))
        if len(names) == 1 and layer.normalizer and layer.normalizer.method == "ratios":
            raise InputError(
                f"a ratio needs two features of a layer, and the list has only '{names[0]}'. Add one, or change "
                f"{mark_option('normalise')}."
            )


def _get_markers(panel: Panel | list[str]) -> list[str]:
    return panel.markers if isinstance(panel, Panel) else panel


def _create_job(
    training_set: TrainingSet, panel: Panel | list[str], settings: Settings, resources: Resources
) -> "PredictorJob":
    """Train the KAN here, in the process that holds the device."""
    from aimarkerfinder.nn.kan_training import train_kan
    from aimarkerfinder.pipeline.predictors import PredictorJob

    data, scaler = training_set.scaled, training_set.scaler
    with limit_threads(1):
        sampler = NoisySampler.fit(
            data.impute_from_donors(settings.seed).values, data.outcome.balance_groups, settings.augment
        )
        loss = create_loss(data.outcome, compute_overlap_weights(data.outcome, data.structure))
        kan = Kan(train_kan(sampler, data.outcome, loss, settings.classify, settings.seed, resources))
    if not isinstance(panel, Panel):
        return PredictorJob(data, scaler, sampler, kan, nan, [], settings)
    u_shaped = {candidate.feature for candidate in panel.candidates if candidate.is_u_shaped}
    u_shaped_indices = [index for index, name in enumerate(panel.markers) if name in u_shaped]
    return PredictorJob(data, scaler, sampler, kan, panel.held_out_correlation, u_shaped_indices, settings)


def _assemble_pipeline(
    training_set: TrainingSet,
    panel: Panel | list[str],
    settings: Settings,
    is_fold: bool,
    model: Model | None,
    curves: PartialDependence | None,
) -> FittedPipeline:
    dataset, outcome, markers = training_set.dataset, training_set.dataset.get_outcome(), _get_markers(panel)
    preprocessors, values = training_set.preprocessors, dataset.values
    if model is None:
        scores, weights = np.zeros((len(values), 1)), dataset.structure.weights
        model = Model(get_outcome_type(outcome.kind).fit_link(outcome, scores, weights, settings.classify), None)
    profile = [name for layer in preprocessors if layer.normalizer for name in layer.normalizer.feature_ids]
    return FittedPipeline(
        settings=settings,
        fingerprint=training_set.fingerprint,
        markers=markers,
        panel=replace(panel, settings=settings, provenance=Provenance()) if isinstance(panel, Panel) else None,
        provenance=dataset.provenance.take_features([*markers, *profile]),
        adjusted_for=list(dataset.design.confounder_columns),
        preprocessors=preprocessors,
        model=model,
        partial_dependence=curves,
        distribution=fit_distribution(
            values,
            dataset.is_absent,
            training_set.scaler,
            outcome.balance_groups,
            [] if is_fold else dataset.sample_ids,
            dataset.design.subjects,
            training_set.fingerprint,
        ),
        versions=_get_versions(),
    )


@cache
def _get_versions() -> dict[str, str]:
    return {"aimarkerfinder": __version__} | {name: version(name) for name in RECORDED_LIBRARIES}
