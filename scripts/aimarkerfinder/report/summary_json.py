"""What was read and found, as JSON for programs."""

import json
from typing import Any

import numpy as np

from aimarkerfinder import __version__
from aimarkerfinder.data import Dataset
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.models.links import ClassLink, SurvivalLink
from aimarkerfinder.outcomes import CategoricalOutcome, SurvivalOutcome
from aimarkerfinder.pipeline.augment import TrainingSet
from aimarkerfinder.pipeline.fitted import FittedPipeline
from aimarkerfinder.report.phrases import count_classes
from aimarkerfinder.report.preprocessing import list_measured_layers
from aimarkerfinder.report.summary import list_adjustments, list_identical_samples
from aimarkerfinder.selection.panel import Panel


def format_summary_json(
    dataset: Dataset, log: DecisionLog, training_set: TrainingSet, panel: Panel, fitted: FittedPipeline
) -> str:
    """Return the content of summary.json. With several layers, `layers` has the preprocessing of each."""
    layers = {
        preprocessor.layer: {
            "kind": preprocessor.data_kind,
            "normalised_by": preprocessor.normalizer.method if preprocessor.normalizer else "none",
            "logged": bool(preprocessor.scaler.is_logged.any()),
        }
        for preprocessor in list_measured_layers(training_set)
    }
    predictors = fitted.model.predictors
    content = {
        "version": __version__,
        "samples": len(dataset.sample_ids),
        "subjects": int(dataset.subject_indices.max() + 1),
        **_describe_outcome(dataset, fitted),
        "features": len(dataset.feature_ids),
        "missing_values": int(np.isnan(dataset.values).sum()),
        "missing_covariates": {name: cells.count("") for name, cells in dataset.design.covariates.items()},
        "reading": [str(decision) for decision in log.decisions],
        "left_out": log.left_out | training_set.dropped_features,
        "identical_samples": list_identical_samples(dataset),
        **({"layers": layers} if len(layers) > 1 else next(iter(layers.values()))),
        "adjusted_for": list_adjustments(training_set),
        "verdict": panel.verdict,
        "p_value": panel.p_value,
        "markers": panel.markers,
        "confirmed_markers": panel.confirmed_markers,
        "tuned": {"forest": predictors.forest.tuned_parameters, "tree": predictors.tree.tuned_parameters}
        if predictors
        else {},
        "settings": training_set.settings.to_dict(),
    }
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"


def _describe_outcome(dataset: Dataset, fitted: FittedPipeline) -> dict[str, Any]:
    outcome, link = dataset.get_outcome(), fitted.model.link
    entries: dict[str, Any] = {"outcome": outcome.kind}
    if isinstance(outcome, CategoricalOutcome) and isinstance(link, ClassLink):
        entries |= {
            "classes": count_classes(outcome),
            "positive_class": link.positive_class,
            "positive_class_guessed": link.is_positive_guessed,
            "prevalence": dict(zip(link.class_names, link.prevalence, strict=True)),
        }
    if isinstance(outcome, SurvivalOutcome) and isinstance(link, SurvivalLink):
        entries |= {"events": int(outcome.events.sum()), "horizon": link.horizon}
    return entries
