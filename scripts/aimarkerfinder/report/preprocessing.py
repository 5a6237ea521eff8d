"""The wording of the preprocessing, for the console, the first page and the methods text."""

from typing import TYPE_CHECKING

import numpy as np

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
FILL_PHRASES = {
    "low": "a value just under the feature's lowest",
    "median": "the feature's median",
    "auto": "a value just under the feature's lowest or by its median, whichever was more associated with the outcome",
}


def list_measured_layers(training_set: "TrainingSet") -> "list[Preprocessor]":
    """Return the preprocessors of the user's tables, without that of the included covariates."""
    return [preprocessor for preprocessor in training_set.preprocessors if preprocessor.layer != COVARIATE_LAYER]


def summarize_layers(training_set: "TrainingSet") -> list[str]:
    """Return each layer's kind of data, normalization and scaling."""
    lines = []
    for preprocessor in list_measured_layers(training_set):
        layer_lines = [f"Kind of data: {DATA_KIND_LABELS[preprocessor.data_kind]}"]
        if preprocessor.normalizer:
            factors = training_set.size_factors[:, training_set.preprocessors.index(preprocessor)]
            limits = f"Size factors: {np.nanmin(factors):.3g} to {np.nanmax(factors):.3g}."
            layer_lines.append(f"{describe_normalization(preprocessor)} {limits}")
        scaling = "logged and scaled" if preprocessor.scaler.is_logged.any() else "scaled, without logarithms"
        layer_lines.append(f"{len(preprocessor.feature_ids)} features are {scaling}.")
        lines += [_prefix_layer(preprocessor, line) for line in layer_lines]
    return lines


def list_normalization_decisions(training_set: "TrainingSet") -> list[str]:
    """Return a sentence for each layer that is normalized."""
    return [
        _prefix_layer(preprocessor, describe_normalization(preprocessor))
        for preprocessor in training_set.preprocessors
        if preprocessor.normalizer
    ]


def describe_preprocessing(training_set: "TrainingSet", has_factor_test: bool) -> list[str]:
    """Return the methods text on filtering, normalization, imputation and scaling.

    `has_factor_test` says whether the release that fitted the model tested for a common factor.
    """
    settings, sentences = training_set.settings.augment, []
    if dropped := [f"{len(names):,} {reason}" for reason, names in training_set.dropped_features.items()]:
        sentences.append(f"Left out were {join_phrases(dropped)}.")
    if has_factor_test and settings.normalise == "auto":
        sentences.append(
            "To decide on normalisation, the samples' median log ratios were tested against the outcome (F test)."
        )
    scaling = "scaled to the range 0 to 1"
    if settings.scaling == "z":
        scaling = f"standardised and clipped at ±{settings.clip:g} SD"
    for preprocessor in list_measured_layers(training_set):
        logarithm = "log-transformed, " if preprocessor.scaler.is_logged.any() else ""
        features = format_count(len(preprocessor.feature_ids), "feature")
        text = f"{describe_normalization(preprocessor)} The {features} were {logarithm}{scaling}."
        sentences.append(_prefix_layer(preprocessor, text))
    if np.isnan(training_set.dataset.values).any():
        sentences.append(f"Missing values were replaced by {FILL_PHRASES[settings.fill]}.")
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
