"""Find features by name or, where a name doesn't identify one, by annotations such as m/z and retention time."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import inf

from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.cells.numbers import format_numbers, parse_numbers
from aimarkerfinder.io.readers.formats.base import Fields
from aimarkerfinder.io.readers.headings import IDENTITY_PATTERNS, find_matches, is_missing
from aimarkerfinder.io.readers.names import fold_case
from aimarkerfinder.io.readers.table.matrix import Matrix
from aimarkerfinder.utils.formatting import format_names

# A feature's identifying annotations, by the keys of `IDENTITY_PATTERNS`.
Identity = Mapping[str, str]

MZ, RETENTION_TIME = "mz", "retention_time"
# The absolute and the relative tolerance, of which the larger applies.
TOLERANCES = {MZ: (0.01, 2e-5), RETENTION_TIME: (0.3, 0.03)}
MZ_BIN_WIDTH = 0.2
# The nearest candidate is taken if the next is this many times as far away.
MIN_DISTANCE_RATIO = 3
# Names that a program assigns anew in each run.
NUMBERED_NAME_PATTERN = re.compile(
    r"((z?otu|asv|denovo|ft|feature|cluster|peak|line|column|row)[ _.-]?)?\d+( \[\d+\])?", re.IGNORECASE
)
REPEAT_SUFFIX_PATTERN = re.compile(r" \[\d+\]$")
# The version of an Ensembl or RefSeq id, and the design suffix of an EPICv2 probe.
VERSION_PATTERN = re.compile(r"\b(ens[a-z]*\d+|[nx][mrp]_\d+)\.\d+\b|^((?:c[gh]|rs)[\w.]*?)_[tb][co]\d\d+$")


def describe_features(feature_ids: Sequence[str], annotations: Fields) -> dict[int, dict[str, str]]:
    """Return the identity of each numbered or repeated feature, by index. See `Provenance.feature_identities`."""
    repeated, columns, identities = _find_repeated_names(feature_ids), _get_identifying_columns(annotations), {}
    for index, name in enumerate(feature_ids if columns or repeated else ()):
        if name in repeated or NUMBERED_NAME_PATTERN.fullmatch(name):
            identity = {key: cells[index] for key, cells in columns.items() if cells[index]}
            identity = {key: value for key, value in identity.items() if (key in TOLERANCES) == (MZ in identity)}
            if identity or name in repeated:
                identities[index] = identity
    return identities


def require_same_identities(matrix: Matrix, other: Matrix, name: str, other_name: str) -> None:
    """Raise `InputError` if two tables that are to be stacked give the same id to different features."""
    is_same = matrix.feature_ids == other.feature_ids and matrix.annotations == other.annotations
    if is_same or not (identities := describe_features(matrix.feature_ids, matrix.annotations)):
        return
    matcher = FeatureMatcher(other.feature_ids, other.annotations)
    for index, identity in identities.items():
        column, candidates = matcher.indices.get(matrix.feature_ids[index]), matcher.find_candidates(identity)
        if column is not None and candidates is not None and column not in candidates:
            raise InputError(
                f"feature '{matrix.feature_ids[index]}' has {_format_identity(identity)} in '{name}', but not in "
                f"'{other_name}'. Process all samples together, so that the features are numbered once."
            )


def match_feature_names(names: Sequence[str], feature_ids: Sequence[str]) -> list[int]:
    """Return the index in `feature_ids` of each of `names`."""
    matches = FeatureMatcher(feature_ids, {}).match_names(names)
    if absent := [name for name in names if name not in matches]:
        raise InputError(f"the table lacks the feature(s) {format_names(absent, 20)}. Add them under these names.")
    return [matches[name] for name in names]


class FeatureMatcher:
    """Finds a model's features among the `feature_ids` of a new table, which has these `annotations`."""

    def __init__(self, feature_ids: Sequence[str], annotations: Fields) -> None:
        self.indices = {name: index for index, name in enumerate(feature_ids)}
        self.feature_ids, self._columns = feature_ids, _get_identifying_columns(annotations)
        self._repeated_names = _find_repeated_names(feature_ids)
        self._bins: dict[tuple[str, ...], dict[object, dict[int, float]]] = {}

    def match_names(self, names: Sequence[str]) -> dict[str, int]:
        """Return the index of each of `names` that the table has: exactly, or in another case or version."""
        matches = {name: self.indices[name] for name in names if name in self.indices}
        for spell in (str.casefold, lambda name: VERSION_PATTERN.sub(r"\1\2", name.casefold())):
            if not (unmatched := [name for name in names if name not in matches]):
                break
            used_indices, candidates = set(matches.values()), defaultdict(list)
            for name, index in self.indices.items():
                if index not in used_indices:
                    candidates[spell(name)].append(name)
            for name in unmatched:
                # EPICv2 measures some sites with several probes, of which the first by name is taken.
                if len(found := candidates.pop(spell(name), [])) == 1 or len(set(map(str.casefold, found))) > 1:
                    matches[name] = self.indices[min(found)]
        return matches

    def match_identities(
        self, markers: list[str], names: list[str], identities: Mapping[str, Identity]
    ) -> dict[str, int]:
        """Match `names`, by their `identities` where there is one. An ambiguous one among `markers` is an error."""
        by_name = self.match_names(names)
        found = {name: self._match_marker(name, by_name.get(name), identities.get(name)) for name in markers}
        matches = {name: index for name, index in found.items() if index is not None}
        if len(set(matches.values())) < len(matches):
            raise InputError(
                f"several of the markers {format_names(matches)} fit the same feature of this table. Process the new "
                "samples as the training samples were."
            )
        is_renumbered = any(by_name.get(name) != index for name, index in matches.items())
        for name in (name for name in names if name not in found):
            index = by_name.get(name)
            if (candidates := self.find_candidates(identities.get(name, {}))) is not None:
                index = self._choose_candidate(candidates, name, index)
            elif is_renumbered and NUMBERED_NAME_PATTERN.fullmatch(name):
                index = None
            if index is not None:
                matches.setdefault(name, index)
        return matches

    def find_candidates(self, identity: Identity) -> dict[int, float] | None:
        """Return the features that fit `identity`, with their distances in tolerances; None without a shared key."""
        keys = tuple(key for key in identity if key in self._columns and key != RETENTION_TIME)
        if not keys:
            return None
        if keys not in self._bins:
            self._bins[keys] = defaultdict(dict)
            for index, cells in enumerate(zip(*(self._columns[key] for key in keys), strict=True)):
                self._bins[keys][float(cells[0] or 0) // MZ_BIN_WIDTH if MZ in keys else cells][index] = 0.0
        if MZ not in keys:
            return self._bins[keys][tuple(identity[key] for key in keys)]
        center = float(identity[MZ]) // MZ_BIN_WIDTH
        distances = {index: 0.0 for offset in (-1, 0, 1) for index in self._bins[keys][center + offset]}
        for key in identity.keys() & self._columns.keys():
            expected, (absolute, relative) = float(identity[key]), TOLERANCES[key]
            for index in distances:
                deviation = abs(float(self._columns[key][index] or inf) - expected) / max(absolute, relative * expected)
                distances[index] += deviation if deviation <= 1 else inf
        return {index: distance for index, distance in distances.items() if distance < inf}

    def _match_marker(self, name: str, named_index: int | None, identity: Identity | None) -> int | None:
        is_repeated = identity is not None and not (identity and NUMBERED_NAME_PATTERN.fullmatch(name))
        if identity and (candidates := self.find_candidates(identity)) is not None:
            if (index := self._choose_candidate(candidates, name, named_index)) is not None:
                return index
            problem = (
                f"no single feature has {_format_identity(identity)}, as the marker '{name}' had. Process the new "
                "samples as the training samples were"
            )
        elif named_index is None:
            return None
        elif identity and MZ in identity and name.isdecimal():
            problem = (
                f"the marker '{name}' is only a row number, and the table doesn't say which feature has "
                f"{_format_identity(identity)}. Give these columns, or the annotations ({mark_option('annotations')})"
            )
        elif is_repeated or self.feature_ids[named_index] in self._repeated_names:
            problem = (
                f"several features share the name of the marker '{name}', and no annotation tells them apart. Give "
                "each feature its own name in both tables"
            )
        else:
            return named_index
        raise InputError(
            f"{problem}. If the names are assigned exactly as in the training table, say so "
            f"({mark_option('trust_names')})."
        )

    def _choose_candidate(self, distances: dict[int, float], name: str, named_index: int | None) -> int | None:
        """Return the candidate that fits clearly best."""
        is_numbered = NUMBERED_NAME_PATTERN.fullmatch(name)
        if is_numbered and named_index in distances and MZ not in self._columns:
            # Many OTUs share a lineage, so it can only confirm a name.
            return named_index
        limit = MIN_DISTANCE_RATIO * min(distances.values(), default=0)
        nearest = [index for index, distance in distances.items() if distance <= limit]
        if len(nearest) > 1 and not is_numbered:
            stem = REPEAT_SUFFIX_PATTERN.sub("", name)
            nearest = [index for index in nearest if REPEAT_SUFFIX_PATTERN.sub("", self.feature_ids[index]) == stem]
        return nearest[0] if len(nearest) == 1 else None


def _find_repeated_names(feature_ids: Sequence[str]) -> set[str]:
    """Return the names that `make_unique` numbered, and their first occurrences."""
    stems = {name: REPEAT_SUFFIX_PATTERN.sub("", name) for name in feature_ids if name.endswith("]")}
    repeated = set(stems.values()).intersection(feature_ids).difference(stems) if stems else set()
    return repeated | {name for name, stem in stems.items() if stem in repeated}


def _get_identifying_columns(annotations: Fields) -> Fields:
    """Return the annotations that can identify a feature, by key, in a normalized spelling."""
    columns, headings = {}, list(annotations)
    for key, pattern in IDENTITY_PATTERNS.items():
        for cells in (annotations[headings[index]] for index in find_matches(pattern, headings)[:1]):
            texts = ["" if is_missing(cell) else fold_case(cell) for cell in cells]
            columns[key] = format_numbers(parse_numbers(cells)) if key in TOLERANCES else texts
    # MetaboLights gives every metabolite the taxon id of the study's species.
    return {key: cells for key, cells in columns.items() if len(set(cells)) > 1 or (len(cells) == 1 and cells[0])}


def _format_identity(identity: Identity) -> str:
    return " and ".join(f"{'m/z' if key == MZ else key.replace('_', ' ')} {value}" for key, value in identity.items())
