"""Match the names in one table to those in another."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

# What instruments and programs put around a sample's name.
DECORATION_PATTERN = re.compile(
    r"^lfq[ .]intensity[ .]|([ .]peak[ .](area|height)|[._]?aligned\.(sortedbycoord\.)?out|[._]?readspergene\.out"
    r"|[._](sorted|dedup|markdup|profiled?|metaphlan\d?|counts?|featurecounts|htseq|quant|genes\.results)"
    r"|\.(mzml|mzxml|mzdata|cdf|raw|wiff2?|d|dia|abf|[bs]am|cram|cel|f(ast)?q|txt|[ct]sv|tab(ular)?|sf|gz))+$",
    re.IGNORECASE,
)
# Galaxy's Column join heads a column with the dataset's name and the column's own heading, as in `S01_S01.bam`.
DOUBLED_NAME_PATTERN = re.compile(r"(.+?)(\.[a-z]+)?_\1(\.[a-z.]+)?", re.IGNORECASE)
SEPARATOR_PATTERN = re.compile(r"[\W_]")
# A separator, but not the sign of `CD4+` or `CD4-`.
UNSIGNED_SEPARATOR_PATTERN = re.compile(r"[^\w+-]|_|-(?=[^\W_])")
# The slash of a genotype such as `+/-` separates no directory.
PATH_SEPARATOR_PATTERN = re.compile(r"(?<![+-])/|\\")
MAX_COMPARED_LENGTH = 500
MAX_TOKEN_COUNT = 16


def fold_case(name: str) -> str:
    """Return `name` without differences of letter case and Unicode form."""
    return unicodedata.normalize("NFKC", name).casefold()


def strip_decoration(name: str) -> str:
    """Return `name` without its directory, its file extensions and the words that programs add."""
    return DECORATION_PATTERN.sub("", PATH_SEPARATOR_PATTERN.split(name[-MAX_COMPARED_LENGTH:])[-1])


def normalize_sample_name(name: str) -> str:
    """Return the loosest spelling by which `name` is ever matched."""
    return _unify_separators(strip_decoration(fold_case(name)))


def undouble_names(names: list[str]) -> list[str]:
    """Return `S01` for each `S01_S01`, if all `names` have that form."""
    matches = [DOUBLED_NAME_PATTERN.fullmatch(name[:MAX_COMPARED_LENGTH]) for name in names]
    return [match[1] for match in matches if match] if all(matches) else names


def match_names(names: Sequence[str], others: Sequence[str]) -> dict[int, int]:
    """Map indices into `names` to indices into `others`, where a spelling fits exactly one name on each side."""
    pairs = _match_spellings(names, others)
    for match_loosely in (_match_without_suffix, _match_by_containment):
        if len(pairs) < min(len(names), len(others)):
            loose_pairs = match_loosely(names, others)
            # Serial numbers would match the numbers within any study's names.
            loose_pairs = {index: other for index, other in loose_pairs.items() if not others[other].isdecimal()}
            if len(loose_pairs) > max(2 * len(pairs), len(names) / 2):
                pairs = loose_pairs
    return pairs


def make_unique(names: Iterable[str]) -> list[str]:
    """Rename the second occurrence of a name to `name [2]`, and so on."""
    names = list(names)
    reserved_names, counts, unique_names = set(names), Counter[str](), []
    for name in names:
        counts[name] += 1
        unique_name = name
        while counts[name] > 1 and (unique_name := f"{name} [{counts[name]}]") in reserved_names:
            counts[name] += 1
        unique_names.append(unique_name)
    return unique_names


def find_repeated_names(unique_names: Sequence[str]) -> dict[str, list[int]]:
    """Invert `make_unique`: return the indices of each name that was repeated."""
    indices = {name: index for index, name in enumerate(unique_names)}
    repeats: dict[str, list[int]] = {}
    for name, index in indices.items():
        if name.endswith("]") and (match := re.fullmatch(r"(.*) \[\d+\]", name)) and match[1] in indices:
            repeats.setdefault(match[1], [indices[match[1]]]).append(index)
    return repeats


def find_heading(name: str, headings: Sequence[str]) -> int | None:
    """Return the index of `name`. Case and spaces may differ, and `Diet` matches ISA-Tab's `Factor Value[Diet]`."""
    for spell in (
        str,
        lambda text: " ".join(fold_case(text).split()),
        lambda text: fold_case(text).rpartition("[")[2].strip("] "),
    ):
        spellings = list(map(spell, headings))
        if spell(name) in spellings:
            return spellings.index(spell(name))
    return None


def _unify_separators(name: str, pattern: re.Pattern[str] = SEPARATOR_PATTERN) -> str:
    """Undo R's make.names, which turns signs into dots and puts X before a digit; and the loss of leading zeros."""
    plain = re.sub(r"^x(?=[\d.])", "", pattern.sub(".", name))
    return plain.lstrip("0") if plain.isdecimal() else plain


# From the strictest spelling of a name to the loosest.
SPELLINGS: list[Callable[[str], Iterable[str]]] = [
    lambda name: [name],
    lambda name: [fold_case(name)],
    lambda name: [_unify_separators(fold_case(name), UNSIGNED_SEPARATOR_PATTERN)],
    lambda name: [_unify_separators(strip_decoration(fold_case(name)), UNSIGNED_SEPARATOR_PATTERN)],
    lambda name: [_unify_separators(fold_case(name))],
    lambda name: [normalize_sample_name(name)],
    lambda name: [*map(normalize_sample_name, PATH_SEPARATOR_PATTERN.split(name)), _unify_separators(fold_case(name))],
]


def _match_spellings(names: Sequence[str], others: Sequence[str]) -> dict[int, int]:
    pairs: dict[int, int] = {}
    for spell in SPELLINGS:
        if len(pairs) == len(names):
            break
        indices, other_indices = _index_unique_spellings(names, spell), _index_unique_spellings(others, spell)
        candidates = {(index, other_indices[key]) for key, index in indices.items() if key in other_indices}
        matched_others = set(pairs.values())
        for index, other in _keep_unambiguous_pairs(candidates).items():
            if index not in pairs and other not in matched_others and not _differ_in_sign(names[index], others[other]):
                pairs[index] = other
    return pairs


def _index_unique_spellings(names: Sequence[str], spell: Callable[[str], Iterable[str]]) -> dict[str, int]:
    keys = [(key, index) for index, name in enumerate(names) if name for key in set(spell(name))]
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

    other_indices = _index_unique_spellings(others, lambda name: [" ".join(tokenize(name))])
    candidates = set()
    for index, tokens in enumerate(map(tokenize, names)):
        for length in range(len(tokens), 0, -1):
            runs = (" ".join(tokens[start : start + length]) for start in range(len(tokens) - length + 1))
            if contained := {(index, other_indices[run]) for run in runs if run in other_indices}:
                candidates |= contained
                break
    return _keep_unambiguous_pairs(candidates)
