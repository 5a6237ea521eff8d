"""Find a model's features among the layers of new tables."""

from collections.abc import Collection, Sequence
from pathlib import PurePath

import numpy as np

from aimarkerfinder.data import Dataset, Provenance
from aimarkerfinder.data.dataset import UNNAMED_LAYER, choose_dtype
from aimarkerfinder.exceptions import InputError, mark_option, prefix_errors
from aimarkerfinder.io.cohort_table import LAYER_SEPARATOR
from aimarkerfinder.io.readers.study.identities import FeatureMatcher
from aimarkerfinder.io.readers.study.layers import Layer
from aimarkerfinder.io.readers.study.source import Source
from aimarkerfinder.utils.arrays import Float64Array, IntArray
from aimarkerfinder.utils.formatting import format_names


def extract_model_features(
    source: Source, rows: IntArray, required_ids: Collection[str], feature_ids: Sequence[str], model: Provenance
) -> Dataset:
    """Return the samples at `rows` with those `feature_ids` that the tables have, which include `required_ids`."""
    matchers = [
        FeatureMatcher(layer.matrix.feature_ids, annotations)
        for layer, annotations in zip(source.layers, source.read_annotations()[1], strict=True)
    ]
    layer_names = {name: _get_layer_name(name, source, model) for name in feature_ids}
    blocks: list[tuple[list[str], Float64Array]] = []
    absent_samples, used_indices = dict[str, list[str]](), set[int]()
    for layer_name in dict.fromkeys(layer_names.values()):
        ids = [name for name in feature_ids if layer_names[name] == layer_name]
        markers = [name for name in ids if name in required_ids]
        # Layers may have the same feature names, so one table never stands for two of them.
        candidates = {index: matcher for index, matcher in enumerate(matchers) if index not in used_indices}
        index, prefix = _find_layer(source, layer_name, ids, candidates, model)
        if index is None:
            _ask_about_layer(source, layer_name, markers, model)
            blocks.append((markers, np.full((len(rows), len(markers)), np.nan)))
            absent_samples[layer_name] = source.get_names(rows)
            continue
        layer, matrix = source.layers[index], source.layers[index].matrix
        if prefix:
            used_indices.add(index)
            source.log.decide("layer", f"'{layer_name}'", PurePath(layer.source).name, "layer_names")
        with prefix_errors(layer.source):
            columns = _match_features(source, layer, matchers[index], prefix, ids, markers, model)
            is_sparse = layer_name in model.sparse_layers and (matrix.is_single_sample or matrix.format.absent_is_zero)
            absent = format_names((name for name in markers if name not in columns), 20)
            if absent and not (is_sparse and columns):
                raise InputError(f"the table lacks the feature(s) {absent}. Add them under these names.")
        is_zero_missing = _is_zero_missing(source, layer, layer_name, model)
        is_measured = layer.find_measured_samples(is_zero_missing)[rows]
        indices = np.array(list(columns.values()), dtype=np.int64)
        layer.require_numbers(values := layer.extract_values(rows, indices, is_zero_missing), rows, indices)
        blocks.append((list(columns), values))
        if is_sparse and (undetected := [name for name in ids if name not in columns]):
            source.log.decide("absent features", "read as zero", "the tables list only those that were detected")
            blocks.append((undetected, np.outer(np.where(is_measured, 0.0, np.nan), np.ones(len(undetected)))))
        absent_samples[layer_name] = source.get_names(rows[~is_measured])
    for layer_name, names in absent_samples.items():
        if layer_name and names:
            source.log.cautions.append(f"The layer '{layer_name}' lacks the samples {format_names(names)}.")
    found_ids = {name for names, _ in blocks for name in names}
    targets = {name: index for index, name in enumerate(filter(found_ids.__contains__, feature_ids))}
    values = np.empty((len(rows), len(targets)), choose_dtype(len(rows) * len(targets)))
    for names, block in blocks:
        values[:, [targets[name] for name in names]] = block
    is_layered = any(name in model.data_kinds for name in layer_names.values() if name)
    return Dataset(
        values,
        source.get_names(rows),
        list(targets),
        feature_layers=[layer_names[name] for name in targets] if is_layered else None,
        absent_samples=absent_samples if is_layered and (len(matchers) > 1 or any(absent_samples.values())) else None,
    )


def _get_layer_name(feature_id: str, source: Source, model: Provenance) -> str:
    """Return the layer of a model's feature. A model that was fitted without a description doesn't list its layers."""
    name, separator, _ = feature_id.partition(LAYER_SEPARATOR)
    return name if separator and (name in model.data_kinds or source.layers[0].name) else UNNAMED_LAYER


def _ask_about_layer(source: Source, layer_name: str, markers: list[str], model: Provenance) -> None:
    if markers and not source.options.layer_names:
        source.log.ask(
            "layers",
            f"No table has the layer '{layer_name}', with the markers {format_names(markers)}. Was it measured for "
            f"these samples? If so, add its table ({mark_option('table')}); if not, name the layers that you have "
            f"({mark_option('layer_names')}), as in the model: {format_names(model.data_kinds)}.",
            "layer_names",
        )


def _find_layer(
    source: Source, layer_name: str, feature_ids: list[str], matchers: dict[int, FeatureMatcher], model: Provenance
) -> tuple[int | None, str]:
    """Return the key in `matchers` of the new layer that is the model's `layer_name`, and the prefix its ids lack."""
    names = {index: source.layers[index].name for index in matchers}
    named_indices = [index for index, name in names.items() if name and name == layer_name]
    other_indices = [index for index, name in names.items() if not name or name not in model.data_kinds]
    counts = {
        (index, prefix): len(matchers[index].match_names([name.removeprefix(prefix) for name in feature_ids]))
        for index in named_indices or other_indices
        for prefix in dict.fromkeys([layer_name and layer_name + LAYER_SEPARATOR, ""])
    }
    max_count = max(counts.values(), default=0)
    best = [key for key, count in counts.items() if count == max_count]
    if max_count and len(alternatives := {names[index] for index, _ in best}) > 1:
        raise InputError(
            f"the tables {format_names(sorted(alternatives))} each have the features of the layer '{layer_name}'. "
            f"Name each table's layer as in the model ({mark_option('layer_names')})."
        )
    return best[0] if best and (max_count or named_indices or not layer_name) else (None, "")


def _match_features(
    source: Source,
    layer: Layer,
    matcher: FeatureMatcher,
    prefix: str,
    ids: list[str],
    markers: list[str],
    model: Provenance,
) -> dict[str, int]:
    """Return the column of each of the model's `ids` that `layer` has without `prefix`. They include `markers`."""
    names, stored = {name.removeprefix(prefix): name for name in ids}, model.feature_identities
    marker_keys = dict.fromkeys(name.removeprefix(prefix) for name in markers)
    if source.options.trust_names:
        matches = matcher.match_names(list(names))
    else:
        identities = {key: stored[name] for key, name in names.items() if name in stored}
        other_keys = [key for key in names if key not in marker_keys]
        matches = matcher.match_identities(list(marker_keys), other_keys, identities)
    pairs = ((key, layer.matrix.feature_ids[matches[key]]) for key in marker_keys if key in matches)
    if renamed := format_names(f"{key} = {name}" for key, name in pairs if key.casefold() != name.casefold()):
        source.log.decide("renamed markers", renamed, "matched by annotations, or without the version", "trust_names")
    return {names[key]: column for key, column in matches.items()}


def _is_zero_missing(source: Source, layer: Layer, layer_name: str, model: Provenance) -> bool:
    is_missing = layer.matrix.format.zero_is_missing
    if source.options.zeros:
        is_missing = source.options.zeros == "missing"
    elif layer_name in (*model.zero_missing_layers, *model.zero_measured_layers):
        is_missing = layer_name in model.zero_missing_layers
    if is_missing:
        source.log.decide("zeros", "missing values", "", "zeros")
    return is_missing
