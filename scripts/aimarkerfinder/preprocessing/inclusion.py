"""The features and covariates that the user includes in every model."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from aimarkerfinder.data import Dataset
from aimarkerfinder.data.design import COVARIATE_PREFIX, parse_numeric_cells
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.formatting import format_names
from aimarkerfinder.utils.names import split_names

# The layer of the included covariates.
COVARIATE_LAYER = "(covariates)"


def resolve_included_names(dataset: Dataset, names: Sequence[str]) -> list[str]:
    """Return the feature id or covariate name that each of `names` stands for. Case and a layer's prefix may differ."""
    if not names:
        return []
    known_names = dict.fromkeys([*dataset.feature_ids, *dataset.design.covariates])
    aliases = {name: [name] for name in known_names}
    for name, layer in zip(dataset.feature_ids, dataset.feature_layers or (), strict=False):
        if (short_name := name.removeprefix(f"{layer}:")) not in known_names:
            aliases.setdefault(short_name, []).append(name)
    resolved = []
    for name in split_names(names, aliases):
        key = name.removeprefix(COVARIATE_PREFIX).casefold()
        matches = aliases.get(name) or [item for alias in aliases if alias.casefold() == key for item in aliases[alias]]
        if not matches:
            raise InputError(
                f"there is no feature or covariate '{name}' ({mark_option('include')}). Check its spelling; a column "
                f"that describes the samples must be read as a covariate ({mark_option('covariates')})."
            )
        if len(matches) > 1:
            raise InputError(f"'{name}' may be {format_names(matches)}. Name one of them ({mark_option('include')}).")
        resolved += matches
    return list(dict.fromkeys(resolved))


def find_covariate_levels(dataset: Dataset, names: Iterable[str]) -> dict[str, list[str]]:
    """Return the levels that count as 0 and 1 for each of the covariates `names`; none for a numeric one."""
    levels = {}
    for name in names:
        cells = dataset.design.covariates[name]
        levels[name] = sorted(set(cells) - {""}) if parse_numeric_cells(cells) is None else []
        if len(levels[name]) > 2:
            raise InputError(
                f"the covariate '{name}' has the levels {format_names(levels[name])}, and an included one needs "
                f"numbers or two levels ({mark_option('include')}). Recode it as numbers, or as a 0/1 column per level."
            )
    return levels


def encode_covariates(dataset: Dataset, levels: dict[str, list[str]]) -> Float64Array:
    """Return the (sample_count, len(levels)) values of the covariates; NaN for an empty or unknown cell."""
    if absent := [name for name in levels if name not in dataset.design.covariates]:
        raise InputError(f"the model needs the covariate(s) {format_names(absent)}. Give them for every new sample.")
    values = np.empty((len(dataset.sample_ids), len(levels)))
    for column, (name, known_levels) in enumerate(levels.items()):
        codes = {level.casefold(): code for code, level in enumerate(known_levels)}
        values[:, column] = [
            codes.get(cell.strip().casefold(), np.nan) if codes else _parse_number(cell)
            for cell in dataset.design.covariates[name]
        ]
    return values


def require_known_levels(dataset: Dataset, levels: dict[str, list[str]]) -> None:
    """Raise `InputError` if a covariate of `dataset` has a cell that `encode_covariates` can't encode."""
    for name, codes in zip(levels, encode_covariates(dataset, levels).T, strict=True):
        cells = dataset.design.covariates[name]
        if unknown := sorted({cell for cell, code in zip(cells, codes, strict=True) if cell and np.isnan(code)}):
            raise InputError(
                f"the covariate '{name}' has {format_names(unknown)}, where the model knows "
                f"{format_names(levels[name]) or 'only numbers'}. Code it as in the training table."
            )


def extract_covariate_layer(dataset: Dataset, levels: dict[str, list[str]]) -> Dataset:
    """Return the covariates that `levels` names as the features of a dataset."""
    values = encode_covariates(dataset, levels)
    return replace(dataset, values=values, feature_ids=list(levels), feature_layers=[COVARIATE_LAYER] * len(levels))


def _parse_number(cell: str) -> float:
    numbers = parse_numeric_cells([cell])
    return float(numbers[0]) if numbers is not None and np.isfinite(numbers[0]) else np.nan
