"""Match the sample names of one file to those of another."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from aimarkerfinder.io.readers.names import (
    MAX_COMPARED_LENGTH,
    PATH_SEPARATOR_PATTERN,
    SEPARATOR_PATTERN,
    fold_case,
    normalize_sample_name,
    strip_decoration,
    unify_separators,
)

# Galaxy's Column join heads a column with the dataset's name and the column's own heading, as in `S01_S01.bam`.
DOUBLED_NAME_PATTERN = re.compile(r"(.+?)(\.[a-z]+)?_\1(\.[a-z.]+)?", re.IGNORECASE)
# A separator, but not the sign of `CD4+` or `CD4-`.
UNSIGNED_SEPARATOR_PATTERN = re.compile(r"[^\w+-]|_|-(?=[^\W_])")
# The GDC's barcode: project, tissue source site, participant, sample type and vial. The aliquot's parts may follow.
BARCODE_PATTERN = re.compile(r"(TCGA|TARGET)[-._](\w\w)[-._]([^\W_]{4,6})(?:[-._](\d\d)([A-Z])?)?\b", re.IGNORECASE)
PRIMARY_TUMOR_CODE = "01"
MAX_TOKEN_COUNT = 16


def parse_barcode(name: str) -> tuple[str, str, str]:
    """Return the patient, the sample type code and the vial of a GDC barcode. Absent parts are empty."""
    match = BARCODE_PATTERN.match(name.upper().replace("_", "-")) if name[:1] in "Tt" else None
    return ("-".join(match.group(1, 2, 3)), match[4] or "", match[5] or "") if match else ("", "", "")


def undouble_names(names: list[str]) -> list[str]:
    """Return `S01` for each `S01_S01`, if all `names` have that form."""
    matches = [DOUBLED_NAME_PATTERN.fullmatch(name[:MAX_COMPARED_LENGTH]) for name in names]
    return [match[1] for match in matches if match] if all(matches) else names


def match_names(names: Sequence[str], others: Sequence[str]) -> dict[int, int]:
    """Map indices into `names` to indices into `others`, where a spelling fits exactly one name on each side."""
    pairs = _match_spellings(names, others)
    for match_loosely in (_match_without_suffix, _match_by_containment):
        if 2 * len(pairs) < min(len(names), len(others)):
            # Serial numbers would match the numbers within any study's names.
            loose_pairs = {
                i: other for i, other in match_loosely(names, others).items() if not others[other].isdecimal()
            }
            if len(loose_pairs) > max(2 * len(pairs), len(names) / 2):
                pairs = loose_pairs
    return pairs


def match_barcodes(names: Sequence[str], others: Sequence[str]) -> dict[int, int]:
    """Map each barcode in `names` to its vial, sample or patient in `others`. Several may map to the same index."""
    indices = {barcode: index for index, barcode in enumerate(map(parse_barcode, others)) if barcode[0]}
    return {
        index: indices[key]
        for index, (patient, code, vial) in enumerate(map(parse_barcode, names if indices else ()))
        for key in ((patient, "", ""), (patient, code, ""), (patient, code, vial))
        if key in indices
    }


def _spell_barcode(name: str, has_vial: bool) -> list[str]:
    patient, code, vial = parse_barcode(name)
    return [patient + (code or PRIMARY_TUMOR_CODE) + vial * has_vial] if patient else []


# From the strictest spelling of a name to the loosest.
SPELLINGS: list[Callable[[str], Iterable[str]]] = [
    lambda name: [name],
    lambda name: [unify_separators(fold_case(name), UNSIGNED_SEPARATOR_PATTERN)],
    lambda name: [unify_separators(strip_decoration(fold_case(name)), UNSIGNED_SEPARATOR_PATTERN)],
    lambda name: [normalize_sample_name(name)],
    lambda name: [*map(normalize_sample_name, PATH_SEPARATOR_PATTERN.split(name)), unify_separators(fold_case(name))],
    lambda name: _spell_barcode(name, has_vial=True),
    lambda name: _spell_barcode(name, has_vial=False),
]


def _match_spellings(names: Sequence[str], others: Sequence[str]) -> dict[int, int]:
    pairs: dict[int, int] = {}
    unmatched, unmatched_others = dict(enumerate(names)), dict(enumerate(others))
    for spell in SPELLINGS:
        indices = _index_unique_spellings(unmatched, spell) if unmatched_others else {}
        other_indices = _index_unique_spellings(unmatched_others, spell) if indices else {}
        candidates = {(index, other_indices[key]) for key, index in indices.items() if key in other_indices}
        for index, other in _keep_unambiguous_pairs(candidates).items():
            if not _differ_in_sign(names[index], others[other]):
                pairs[index] = other
                del unmatched[index], unmatched_others[other]
    return pairs


def _index_unique_spellings(names: dict[int, str], spell: Callable[[str], Iterable[str]]) -> dict[str, int]:
    keys = [(key, index) for index, name in names.items() if name for key in set(spell(name))]
    counts = Counter(key for key, _ in keys)
    return {key: index for key, index in keys if counts[key] == 1}


def _keep_unambiguous_pairs(pairs: set[tuple[int, int]]) -> dict[int, int]:
    left_counts, right_counts = Counter(left for left, _ in pairs), Counter(right for _, right in pairs)
    return {left: right for left, right in sorted(pairs) if left_counts[left] == right_counts[right] == 1}


def _differ_in_sign(name: str, other: str) -> bool:
    """Return whether one name has `+` where the other has neither `+` nor R's dot, as `CD4+` and `CD4-` do."""
    if "+" not in name and "+" not in other:
        return False
    signs = (SEPARATOR_PATTERN.findall(strip_decoration(text)) for text in (name, other))
    return any("+" in pair and not set(pair) <= {"+", "."} for pair in zip(*signs, strict=False))


def _match_without_suffix(names: Sequence[str], others: Sequence[str]) -> dict[int, int]:
    """Match `names` without the suffix that all share, such as the `_2` of Galaxy's Column join."""
    suffix = os.path.commonprefix([name[::-1] for name in names])[::-1]  # noqa: RUF071
    match = re.search(r"[_ .].*\w$", suffix) if len(names) > 1 else None
    return _match_spellings([name.removesuffix(match[0]) for name in names], others) if match else {}


def _match_by_containment(names: Sequence[str], others: Sequence[str]) -> dict[int, int]:
    """Match each name to the longest of `others` among its runs of tokens, as an assay name holds a sample name."""

    def tokenize(name: str) -> list[str]:
        return re.findall(r"[^\W_]+|\+|-(?![^\W_])", fold_case(name))[-MAX_TOKEN_COUNT:]

    other_indices = _index_unique_spellings(dict(enumerate(others)), lambda name: [" ".join(tokenize(name))])
    candidates = set()
    for index, tokens in enumerate(map(tokenize, names)):
        for length in range(len(tokens), 0, -1):
            runs = (" ".join(tokens[start : start + length]) for start in range(len(tokens) - length + 1))
            if contained := {(index, other_indices[run]) for run in runs if run in other_indices}:
                candidates |= contained
                break
    return _keep_unambiguous_pairs(candidates)
