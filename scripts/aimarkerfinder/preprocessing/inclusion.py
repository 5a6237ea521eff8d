"""The features and covariates that the user includes in every model."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from aimarkerfinder.data import Dataset
from aimarkerfinder.data.design import COVARIATE_PREFIX, parse_numeric_cells
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.formatting import format_names
from aimarkerfinder.utils.names import split_names

# The layer of the included covariates.
COVARIATE_LAYER = "(covariates)"
MAX_LEVEL_COUNT = 20


class CovariateTerm(NamedTuple):
    """A feature that is 1 where the covariate `name` has `level` of its `levels`; or, without levels, its value."""

    name: str
    level: str
    levels: list[str]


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
    """Return the sorted levels of each of the covariates `names`, ignoring case; none for a numeric one."""
    levels = {}
    for name in names:
        cells = dataset.design.covariates[name]
        spellings = {cell.casefold(): cell for cell in sorted(set(cells) - {""}, reverse=True)}
        levels[name] = sorted(spellings.values()) if parse_numeric_cells(cells) is None else []
        if len(levels[name]) > MAX_LEVEL_COUNT:
            raise InputError(
                f"the covariate '{name}' has {len(levels[name])} levels, such as {format_names(levels[name], 3)}, and "
                f"an included one needs numbers or at most {MAX_LEVEL_COUNT} levels ({mark_option('include')}). Merge "
                "levels, or correct the cells that are not numbers."
            )
    return levels


def list_covariate_terms(levels: dict[str, list[str]]) -> dict[str, CovariateTerm]:
    """Return the features that encode the covariates, by id. A factor has one for each level but its first."""
    terms = {}
    for name, known_levels in levels.items():
        for level in known_levels[1:] or known_levels or [""]:
            terms[f"{name}={level}" if len(known_levels) > 2 else name] = CovariateTerm(name, level, known_levels)
    return terms


def encode_covariates(dataset: Dataset, terms: Sequence[CovariateTerm]) -> Float64Array:
    """Return the (sample_count, len(terms)) values of `terms`; NaN for an empty or unknown cell."""
    covariates = dataset.design.covariates
    if absent := list(dict.fromkeys(term.name for term in terms if term.name not in covariates)):
        raise InputError(f"the model needs the covariate(s) {format_names(absent)}. Give them for every new sample.")
    values = np.empty((len(dataset.sample_ids), len(terms)))
    for column, term in enumerate(terms):
        codes = {level.casefold(): level == term.level for level in term.levels}
        values[:, column] = [
            codes.get(cell.strip().casefold(), np.nan) if codes else _parse_number(cell)
            for cell in covariates[term.name]
        ]
    return values


def decode_covariate(values: Float64Array, terms: Sequence[CovariateTerm]) -> list[str]:
    """Return the cells of one covariate, given the `values` (sample_count, len(terms)) of its `terms`."""
    levels = [*terms[0].levels[:1], *(term.level for term in terms)]
    codes = np.nan_to_num(values) @ np.arange(1, len(terms) + 1)
    return [
        "" if np.isnan(first) else levels[int(code)] if terms[0].levels else repr(first)
        for first, code in zip(values[:, 0].tolist(), codes, strict=True)
    ]


def require_known_levels(dataset: Dataset, levels: dict[str, list[str]]) -> None:
    """Raise `InputError` if a covariate of `dataset` has a cell that `encode_covariates` can't encode."""
    terms = list(list_covariate_terms(levels).values())
    for term, codes in zip(terms, encode_covariates(dataset, terms).T, strict=True):
        cells = dataset.design.covariates[term.name]
        if unknown := sorted({cell for cell, code in zip(cells, codes, strict=True) if cell and np.isnan(code)}):
            raise InputError(
                f"the covariate '{term.name}' has {format_names(unknown)}, where the model knows "
                f"{format_names(term.levels) or 'only numbers'}. Code it as in the training table."
            )


def extract_covariate_layer(dataset: Dataset, levels: dict[str, list[str]]) -> Dataset:
    """Return the covariates that `levels` names as the features of a dataset."""
    terms = list_covariate_terms(levels)
    values = encode_covariates(dataset, list(terms.values()))
    return dataset.with_features(values, list(terms), [COVARIATE_LAYER] * len(terms))


def _parse_number(cell: str) -> float:
    numbers = parse_numeric_cells([cell])
    return float(numbers[0]) if numbers is not None and np.isfinite(numbers[0]) else np.nan
