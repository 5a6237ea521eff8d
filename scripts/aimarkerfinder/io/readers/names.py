"""The spellings of sample names and headings."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

# What instruments and programs put around a sample's name.
DECORATION_PATTERN = re.compile(
    r"^lfq[ .]intensity[ .]|([ .]peak[ .](area|height)|[._]?aligned\.(sortedbycoord\.)?out|[._]?readspergene\.out"
    r"|[._](sorted|dedup|markdup|profiled?|metaphlan\d?|counts?|featurecounts|htseq|quant|genes\.results)"
    r"|\.(mzml|mzxml|mzdata|cdf|raw|wiff2?|d|dia|abf|[bs]am|cram|cel|f(ast)?q|txt|[ct]sv|tab(ular)?|sf|xlsx|parquet|h5ad|biom|qza|gz))+$",
    re.IGNORECASE,
)
SEPARATOR_PATTERN = re.compile(r"[\W_]")
# The slash of a genotype such as `+/-` separates no directory.
PATH_SEPARATOR_PATTERN = re.compile(r"(?<![+-])/|\\")
MAX_COMPARED_LENGTH = 500


def fold_case(name: str) -> str:
    """Return `name` without differences of letter case and Unicode form."""
    return unicodedata.normalize("NFKC", name).casefold()


def strip_decoration(name: str) -> str:
    """Return `name` without its directory, its file extensions and the words that programs add."""
    return DECORATION_PATTERN.sub("", PATH_SEPARATOR_PATTERN.split(name[-MAX_COMPARED_LENGTH:])[-1])


def strip_decorations(names: Iterable[str]) -> list[str]:
    """Return `strip_decoration` of each of `names`, or the name itself where nothing would be left."""
    return [strip_decoration(name) or name for name in names]


def normalize_sample_name(name: str) -> str:
    """Return the loosest spelling by which `name` is ever matched."""
    return unify_separators(strip_decoration(fold_case(name)))


def make_unique(names: Iterable[str]) -> list[str]:
    """Rename the second occurrence of a name to `name [2]`, and so on."""
    names = list(names)
    reserved_names, counts, unique_names = set(names), Counter[str](), []
    if len(reserved_names) == len(names):
        return names
    for name in names:
        counts[name] += 1
        unique_name = name
        while counts[name] > 1 and (unique_name := f"{name} [{counts[name]}]") in reserved_names:
            counts[name] += 1
        unique_names.append(unique_name)
    return unique_names


def find_heading(name: str, headings: Sequence[str]) -> int | None:
    """Return the index of `name`. Case and spaces may differ, and `Diet` matches ISA-Tab's `Factor Value[Diet]`."""
    word = max(re.findall(r"[a-z\d]+", fold_case(name).rpartition("[")[2]), key=len, default="")
    candidates = {index: text for index, text in enumerate(headings) if word in text.lower() or not text.isascii()}
    for spell in (
        str,
        lambda text: " ".join(fold_case(text).split()),
        lambda text: fold_case(text).rpartition("[")[2].strip("] "),
    ):
        if matches := [index for index, text in candidates.items() if spell(text) == spell(name)]:
            return matches[0]
    return None


def find_headings(names: Iterable[str | None], headings: Sequence[str]) -> list[int]:
    """Return `find_heading` for those of `names` that are given and found."""
    return [index for name in names if name and (index := find_heading(name, headings)) is not None]


def unify_separators(name: str, pattern: re.Pattern[str] = SEPARATOR_PATTERN) -> str:
    """Undo R's make.names, which turns signs into dots and puts X before a digit; and the loss of leading zeros."""
    plain = re.sub(r"^x(?=[\d.])", "", pattern.sub(".", name))
    return plain.lstrip("0") if plain.isdecimal() else plain
