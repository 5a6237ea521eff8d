"""Find a model's features among the layers of new tables."""

from collections.abc import Sequence
from itertools import accumulate

from aimarkerfinder.data import Provenance
from aimarkerfinder.data.dataset import UNNAMED_LAYER
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.cohort_table import LAYER_SEPARATOR
from aimarkerfinder.io.readers.fields import Fields
from aimarkerfinder.io.readers.identities import FeatureMatcher
from aimarkerfinder.io.readers.source import Source
from aimarkerfinder.utils.formatting import format_names


def get_layer_name(feature_id: str, provenance: Provenance) -> str:
    """Return the layer of a model's feature. A colon in the id of an unlayered model is part of the name."""
    name, separator, _ = feature_id.partition(LAYER_SEPARATOR)
    return name if separator and name in provenance.data_kinds else UNNAMED_LAYER


def find_feature_columns(
    source: Source,
    layer_annotations: list[Fields],
    feature_ids: Sequence[str],
    optional_ids: Sequence[str],
    provenance: Provenance,
) -> dict[str, int]:
    """Return the column in `source` of each of `feature_ids`, and of those `optional_ids` that it has."""
    matchers = [
        FeatureMatcher(layer.matrix.feature_ids, annotations)
        for layer, annotations in zip(source.layers, layer_annotations, strict=True)
    ]
    starts = list(accumulate((len(layer.matrix.feature_ids) for layer in source.layers), initial=0))
    ids_by_layer: dict[str, list[str]] = {}
    for name in (*feature_ids, *optional_ids):
        # A model that was fitted without a description has no record of its layers.
        layer_name = name.partition(LAYER_SEPARATOR)[0] if source.layers[0].name else get_layer_name(name, provenance)
        ids_by_layer.setdefault(layer_name, []).append(name)

    required_ids, columns, used_indices = set(feature_ids), dict[str, int](), set[int]()
    for layer_name, layer_ids in ids_by_layer.items():
        index, prefix = _find_layer(source, layer_name, layer_ids, matchers)
        # Layers may have the same feature names, so one table never stands for two of them.
        if prefix and index in used_indices:
            continue
        used_indices.add(index)
        ids = {name.removeprefix(prefix): name for name in layer_ids}
        matches = matchers[index].match(
            [key for key, name in ids.items() if name in required_ids],
            [key for key, name in ids.items() if name not in required_ids],
            {
                key: provenance.feature_identities[name]
                for key, name in ids.items()
                if name in provenance.feature_identities
            },
            source.options.trust_names,
        )
        columns |= {ids[key]: starts[index] + column for key, column in matches.items()}
        new_ids = source.layers[index].matrix.feature_ids
        if renamed := [
            f"{key} = {new_ids[column]}"
            for key, column in matches.items()
            if ids[key] in required_ids and key.casefold() != new_ids[column].casefold()
        ]:
            source.log.decide("reading", f"Matched by their annotations, not their names: {format_names(renamed)}")
    if absent_ids := [name for name in feature_ids if name not in columns]:
        raise InputError(f"the table lacks the feature(s) {format_names(absent_ids, 20)}. Add them under these names.")
    return {name: columns[name] for name in (*feature_ids, *optional_ids) if name in columns}


def _find_layer(
    source: Source, layer_name: str, feature_ids: list[str], matchers: list[FeatureMatcher]
) -> tuple[int, str]:
    """Return the index of the new layer that has the model's `layer_name`, and the prefix that its ids lack."""
    prefix = layer_name + LAYER_SEPARATOR if layer_name else ""
    new_names = [layer.name for layer in source.layers]
    counts = {
        (index, candidate_prefix): sum(name.removeprefix(candidate_prefix) in matcher.indices for name in feature_ids)
        for index, matcher in enumerate(matchers)
        for candidate_prefix in (prefix, "")
        if layer_name not in new_names or new_names[index] == layer_name
    }
    best = max(counts, key=counts.__getitem__)
    if len(alternatives := {new_names[index] for (index, _), count in counts.items() if count == counts[best] > 0}) > 1:
        raise InputError(
            f"the tables {format_names(sorted(alternatives))} each have the features of the layer '{layer_name}'. "
            f"Name each table's layer as in the model ({mark_option('layer_names')})."
        )
    return best
