"""Find the sample columns of an unknown program: the sheet's names with a common prefix and suffix."""

import re
from collections.abc import Collection, Sequence

from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.readers.names import normalize_sample_name
from aimarkerfinder.utils.formatting import format_names

# The patterns of a prefix and a suffix.
type Affixes = tuple[str, str]

TOKEN_PATTERN = re.compile(r"[^\W_]+\+?")
# Words that mark a block of measurements among several blocks, the most preferred first.
QUANTITY_WORDS = ("lfq", "norm", "area", "intensit", "abundance", "quant", "conc", "height", "reads", "count", "tpm")
MAX_SCANNED_HEADING_COUNT, MAX_TOKEN_COUNT = 300, 16
# Fewer matches may be a sheet's class names, which often are part of the sample names.
MIN_MATCH_COUNT = 4


def find_affix_pattern(header: Sequence[str], known_samples: Collection[str]) -> str:
    """Return a pattern whose group `sample` extracts the most `known_samples` from `header`; empty if none does."""
    headings = header[:: 1 + len(header) // MAX_SCANNED_HEADING_COUNT] if known_samples else []
    if 2 * sum(normalize_sample_name(heading) in known_samples for heading in headings) > len(headings):
        return ""
    blocks = _find_blocks(headings, known_samples)
    counts = {affixes: len(set(names.values())) for affixes, names in blocks.items()}
    best_count = max(counts.values(), default=0)
    if best_count < MIN_MATCH_COUNT or 2 * counts.get(("", ""), 0) >= best_count:
        return ""
    # If the headings were subsampled, equal blocks differ in their counts by chance.
    is_subsampled = len(headings) < len(header)
    candidates = [affixes for affixes, count in counts.items() if count >= best_count * (0.8 if is_subsampled else 1)]
    best = min(candidates, key=lambda affixes: (_rank_quantity(affixes), sum(map(len, affixes))))
    if _rank_quantity(best) == len(QUANTITY_WORDS):
        for affixes, names in blocks.items():
            if counts[affixes] < MIN_MATCH_COUNT or names.keys() & blocks[best].keys():
                continue
            if not is_subsampled and set(names.values()).isdisjoint(blocks[best].values()):
                # The samples have several prefixes, so every column may be one.
                return ""
            if affixes in candidates:
                examples = format_names(headings[min(blocks[key])] for key in (best, affixes))
                raise InputError(
                    f"the sheet's samples have several columns each, as in {examples}. Keep one column for each "
                    "sample, or give each column a row in the sheet."
                )
    return f"{best[0]}(?P<sample>.+){best[1]}"


def _find_blocks(headings: Sequence[str], known_samples: Collection[str]) -> dict[Affixes, dict[int, str]]:
    """Return the known names by column for each pair of affixes. Numbers in an affix, such as dates, may vary."""
    blocks: dict[Affixes, dict[int, str]] = {}
    for column, heading in enumerate(headings):
        tokens = list(TOKEN_PATTERN.finditer(heading))[-MAX_TOKEN_COUNT:]
        for index, first in enumerate(tokens):
            for last in tokens[index:]:
                name = heading[first.start() : last.end()]
                if normalize_sample_name(name) in known_samples:
                    affixes = _generalize_numbers(heading[: first.start()]), _generalize_numbers(heading[last.end() :])
                    blocks.setdefault(affixes, {})[column] = name
    # A sheet's replicate numbers and ages match the numbers within any names.
    return {
        affixes: names
        for affixes, names in blocks.items()
        if not all(map(str.isdecimal, names.values())) or _rank_quantity(affixes) < len(QUANTITY_WORDS)
    }


def _generalize_numbers(text: str) -> str:
    return r"\d+".join(map(re.escape, re.split(r"\d+", text)))


def _rank_quantity(affixes: Affixes) -> int:
    text = " ".join(affixes).casefold()
    return next((rank for rank, word in enumerate(QUANTITY_WORDS) if word in text), len(QUANTITY_WORDS))
