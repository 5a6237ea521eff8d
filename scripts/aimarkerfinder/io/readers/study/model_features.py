"""Find a model's features among the layers of new tables."""

from collections.abc import Collection, Sequence
from itertools import compress
from pathlib import PurePath

import numpy as np

from aimarkerfinder.data import Dataset, Provenance
from aimarkerfinder.data.dataset import UNNAMED_LAYER, choose_dtype
from aimarkerfinder.exceptions import InputError, mark_option, prefix_errors
from aimarkerfinder.io.cohort_table import LAYER_SEPARATOR
from aimarkerfinder.io.readers.study.identities import FeatureMatcher
from aimarkerfinder.io.readers.study.source import Source
from aimarkerfinder.utils.arrays import IntArray
from aimarkerfinder.utils.formatting import format_names


def extract_model_features(
    source: Source, rows: IntArray, required_ids: Collection[str], feature_ids: Sequence[str], model: Provenance
) -> Dataset:
    """Return the samples at `rows` with those `feature_ids` that the tables have, which include `required_ids`."""
    options, log, annotations = source.options, source.log, source.read_annotations()[1]
    matchers = {i: FeatureMatcher(layer.matrix.feature_ids, annotations[i]) for i, layer in enumerate(source.layers)}
    layer_names = [_get_layer_name(name, source, model) for name in feature_ids]
    values = np.full((len(rows), len(feature_ids)), np.nan, choose_dtype(len(rows) * len(feature_ids)))
    is_found, absent_samples = np.array([name in required_ids for name in feature_ids]), dict[str, list[str]]()
    for layer_name in dict.fromkeys(layer_names):
        targets = {name: index for index, name in enumerate(feature_ids) if layer_names[index] == layer_name}
        markers, absent_samples[layer_name] = [name for name in targets if name in required_ids], source.get_names(rows)
        if (found := _find_layer(source, layer_name, list(targets), matchers, model)) is None:
            if markers and not options.layer_names:
                log.ask(
                    "layers",
                    f"No table has the layer '{layer_name}', with the markers {format_names(markers)}. Was it measured "
                    f"for these samples? If so, add its table ({mark_option('table')}); if not, name the layers that "
                    f"you have ({mark_option('layer_names')}), as in the model: {format_names(model.data_kinds)}.",
                    "layer_names",
                )
            continue
        layer, prefix = source.layers[found[0]], found[1]
        # Layers may have the same feature names, so one table never stands for two of them.
        matcher, matrix = matchers.pop(found[0]) if prefix else matchers[found[0]], layer.matrix
        if prefix:
            log.decide("layer", f"'{layer_name}'", PurePath(layer.source).name, "layer_names")
        is_sparse = layer_name in model.sparse_layers and (matrix.is_single_sample or matrix.format.absent_is_zero)
        with prefix_errors(layer.source):
            columns = _match_features(
                source, matcher, {name.removeprefix(prefix): name for name in targets}, markers, model
            )
            if (absent := [name for name in markers if name not in columns]) and not (is_sparse and columns):
                raise InputError(
                    f"the table lacks the feature(s) {format_names(absent, 20)}. Add them under these names."
                )
        is_zero_missing = layer_name not in model.zero_measured_layers and matrix.format.zero_is_missing
        is_zero_missing |= layer_name in model.zero_missing_layers
        if is_zero_missing := options.zeros == "missing" if options.zeros else is_zero_missing:
            log.decide("zeros", "missing values", "", "zeros")
        is_measured, indices = layer.find_measured_samples(is_zero_missing)[rows], np.array([*columns.values()], int)
        layer.copy_values(rows, indices, is_zero_missing, block := np.empty((len(rows), len(indices)), values.dtype))
        layer.require_numbers(block, rows, indices)
        if is_sparse and len(columns) < len(targets):
            log.decide("absent features", "read as zero", "the tables list only those that were detected")
            values[np.ix_(is_measured, list(targets.values()))] = 0
        values[:, [targets[name] for name in columns]] = block
        is_found[[targets[name] for name in (targets if is_sparse else columns)]] = True
        absent_samples[layer_name] = source.get_names(rows[~is_measured])
    for layer_name, names in absent_samples.items():
        if layer_name and names:
            log.cautions.append(f"The layer '{layer_name}' lacks the samples {format_names(names)}.")
    is_layered = any(name in model.data_kinds for name in absent_samples if name)
    return Dataset(
        values if is_found.all() else values.compress(is_found, axis=1),
        source.get_names(rows),
        list(compress(feature_ids, is_found)),
        feature_layers=list(compress(layer_names, is_found)) if is_layered else None,
        absent_samples=absent_samples if is_layered and (source.layers[1:] or any(absent_samples.values())) else None,
    )


def _get_layer_name(feature_id: str, source: Source, model: Provenance) -> str:
    """Return the layer of a model's feature. A model that was fitted without a description doesn't list its layers."""
    name, separator, _ = feature_id.partition(LAYER_SEPARATOR)
    return name if separator and (name in model.data_kinds or source.layers[0].name) else UNNAMED_LAYER


def _find_layer(
    source: Source, layer_name: str, feature_ids: list[str], matchers: dict[int, FeatureMatcher], model: Provenance
) -> tuple[int, str] | None:
    """Return the key in `matchers` of the new layer that is the model's `layer_name`, and the prefix its ids lack."""
    names = {index: source.layers[index].name for index in matchers}
    named_indices = [index for index, name in names.items() if name and name == layer_name]
    counts = {
        (index, prefix): len(matchers[index].match_names([name.removeprefix(prefix) for name in feature_ids]))
        for index in named_indices or [i for i, name in names.items() if not name or name not in model.data_kinds]
        for prefix in dict.fromkeys([layer_name and layer_name + LAYER_SEPARATOR, ""])
    }
    max_count = max(counts.values(), default=0)
    best = [key for key, count in counts.items() if count == max_count]
    if max_count and len(alternatives := {names[index] for index, _ in best}) > 1:
        raise InputError(
            f"the tables {format_names(sorted(alternatives))} each have the features of the layer '{layer_name}'. "
            f"Name each table's layer as in the model ({mark_option('layer_names')})."
        )
    return best[0] if best and (max_count or named_indices or not layer_name) else None


def _match_features(
    source: Source, matcher: FeatureMatcher, ids: dict[str, str], markers: list[str], model: Provenance
) -> dict[str, int]:
    """Return the column of each of the model's `ids`, which include `markers`. Their keys lack the layer's prefix."""
    marker_keys, stored = list(compress(ids, map(set(markers).__contains__, ids.values()))), model.feature_identities
    identities = {key: stored[name] for key, name in ids.items() if name in stored}
    is_trusted = source.options.trust_names
    matches = matcher.match_names([*ids]) if is_trusted else matcher.match_identities(marker_keys, [*ids], identities)
    pairs = ((key, matcher.feature_ids[matches[key]]) for key in marker_keys if key in matches)
    if renamed := format_names(f"{key} = {name}" for key, name in pairs if key.casefold() != name.casefold()):
        source.log.decide("renamed markers", renamed, "matched by annotations, or without the version", "trust_names")
    return {ids[key]: column for key, column in matches.items()}
