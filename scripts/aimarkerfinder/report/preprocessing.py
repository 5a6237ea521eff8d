"""The wording of the preprocessing, for the console, the first page and the methods text."""

from typing import TYPE_CHECKING

import numpy as np

from aimarkerfinder.data.decisions import Decision
from aimarkerfinder.preprocessing.descriptions import describe_normalization
from aimarkerfinder.preprocessing.inclusion import COVARIATE_LAYER
from aimarkerfinder.report.phrases import format_count, join_phrases

if TYPE_CHECKING:
    from aimarkerfinder.pipeline.augment import TrainingSet
    from aimarkerfinder.preprocessing.preprocessor import Preprocessor

DATA_KIND_LABELS = {
    "counts": "sequencing counts",
    "proportions": "proportions",
    "other": "intensities or other measurements",
}
NORMALIZATION_LABELS = {"total": "by the total", "clr": "CLR", "pqn": "PQN", "ratios": "ratios among the markers"}
FILL_PHRASES = {
    "low": "a value just under the feature's lowest",
    "median": "the feature's median",
    "auto": "a value just under the feature's lowest or by its median, whichever was more associated with the outcome",
}


def list_measured_layers(training_set: "TrainingSet") -> "list[Preprocessor]":
    """Return the preprocessors of the user's tables, without that of the included covariates."""
    return [preprocessor for preprocessor in training_set.preprocessors if preprocessor.layer != COVARIATE_LAYER]


def count_layer_features(training_set: "TrainingSet") -> dict[str, int]:
    """Return the number of usable features in each of the user's tables."""
    widths = zip(training_set.dataset.layer_names, training_set.scaled.layer_widths.tolist(), strict=True)
    return {layer: width for layer, width in widths if layer != COVARIATE_LAYER}


def summarize_layers(training_set: "TrainingSet") -> list[str]:
    """Return each layer's kind of data, normalization and scaling."""
    lines, counts, dataset = [], count_layer_features(training_set), training_set.dataset
    for preprocessor in list_measured_layers(training_set):
        layer_lines = [f"Kind of data: {DATA_KIND_LABELS[preprocessor.data_kind]}"]
        if preprocessor.layer:
            layer_lines.append(f"Samples: {dataset.has_layer[:, dataset.layer_names.index(preprocessor.layer)].sum()}")
        if preprocessor.normalizer:
            factors = training_set.size_factors[:, training_set.preprocessors.index(preprocessor)]
            limits = f"Size factors: {np.nanmin(factors):.3g} to {np.nanmax(factors):.3g}."
            layer_lines.append(f"{describe_normalization(preprocessor)} {limits}")
        scaling = "logged and scaled" if preprocessor.scaler.is_logged.any() else "scaled, without logarithms"
        layer_lines.append(f"{counts[preprocessor.layer]} features are {scaling}.")
        lines += [_prefix_layer(preprocessor, line) for line in layer_lines]
    return lines


def list_normalization_decisions(training_set: "TrainingSet") -> list[Decision]:
    """Return a decision for each layer that is normalized."""
    return [
        Decision(
            "normalisation",
            NORMALIZATION_LABELS[layer.normalizer.method] + (f" for '{layer.layer}'" if layer.layer else ""),
            describe_normalization(layer).removesuffix("."),
            "normalise",
        )
        for layer in training_set.preprocessors
        if layer.normalizer
    ]


def describe_preprocessing(training_set: "TrainingSet") -> list[str]:
    """Return the methods text on filtering, normalization, imputation and scaling."""
    settings, sentences = training_set.settings.augment, []
    if dropped := [f"{len(names):,} {reason}" for reason, names in training_set.dropped_features.items()]:
        sentences.append(f"Left out were {join_phrases(dropped)}.")
    if settings.normalise == "auto":
        sentences.append(
            "To decide on normalisation, the samples' median log ratios were tested against the outcome (F test)."
        )
    scaling = "scaled to the range 0 to 1"
    if settings.scaling == "z":
        scaling = f"standardised and clipped at ±{settings.clip:g} SD"
    for preprocessor in list_measured_layers(training_set):
        logarithm = "log-transformed, " if preprocessor.scaler.is_logged.any() else ""
        features = format_count(count_layer_features(training_set)[preprocessor.layer], "feature")
        text = f"{describe_normalization(preprocessor)} The {features} were {logarithm}{scaling}."
        sentences.append(_prefix_layer(preprocessor, text))
    dataset = training_set.dataset
    if (np.isnan(dataset.values) & ~dataset.is_absent).any():
        sentences.append(f"Missing values were replaced by {FILL_PHRASES[settings.fill]}.")
    if not dataset.has_layer.all():
        sentences.append("A sample that lacks a layer was kept; each term of that layer then took its mean.")
    if training_set.is_screened:
        sentences.append(
            f"Only the {len(dataset.feature_ids):,} features most strongly associated with the outcome entered the "
            "selection and the baselines; each fold repeated this screen on its own training samples."
        )
    return sentences


def describe_effect_rules(training_set: "TrainingSet") -> list[str]:
    """Return the methods text on how the features' effects treat replicates, subjects and missing values."""
    dataset, settings, sentences = training_set.dataset, training_set.settings.augment, []
    structure = dataset.structure
    if len(structure.first_replicates) < len(structure.replicates):
        sentences.append("Replicates were averaged.")
    is_within = structure.is_paired and settings.pairing == "within"
    if structure.subject_count < len(structure.first_replicates) and not is_within:
        sentences.append("Standard errors were cluster-robust, by subject.")
    if settings.fill != "low" and np.isnan(dataset.values).any():
        sentences.append(
            "Missing values were left out, unless being missing was itself associated with the outcome; then they "
            "counted as just under the lowest value."
        )
    return sentences


def describe_depth_corrections(training_set: "TrainingSet") -> list[str]:
    """Return the methods text on what selection removes of depth or dilution, beyond the size factors."""
    sentences, thinned = [], training_set.thinned_layers
    if training_set.settings.augment.normalise == "ratios":
        sentences.append(
            "Markers were selected on log ratios to each sample's geometric mean, with weights that sum to zero; the "
            "model then took that mean over its own markers."
        )
    if thinned:
        sentences.append("For selection, counts were thinned at random, so that depth did not differ with the outcome.")
    if any(layer.common_factor for index, layer in enumerate(training_set.preprocessors) if index not in thinned):
        sentences.append(
            "For selection, concentrated samples were given the detection limit and the background noise of dilute "
            "ones, so that neither differed with the outcome."
        )
    return sentences


def _prefix_layer(preprocessor: "Preprocessor", sentence: str) -> str:
    return f"Layer '{preprocessor.layer}': {sentence}" if preprocessor.layer else sentence
