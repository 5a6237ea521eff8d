"""Samples that stand for no study subject: QC, blank and reference samples, and a tumor patient's normal tissue."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cache

import numpy as np

from aimarkerfinder.exceptions import mark_option
from aimarkerfinder.io.readers.headings import SAMPLE_TYPE_PATTERN, TISSUE_PATTERN, match_pattern, match_words
from aimarkerfinder.io.readers.study.matching import parse_barcode
from aimarkerfinder.io.readers.study.source import Source
from aimarkerfinder.utils.arrays import BoolArray
from aimarkerfinder.utils.formatting import format_names

QC, BLANK, REFERENCE = "qc", "blank", "control"
CONTROL_REASON = "QC, blank and pool samples"
NUMBER_SUFFIX = r"([ _.#-]*\d[\d_.-]*[a-z]?|[ _.-][a-z])?"
CONTROL_PATTERNS = {
    QC: r"((pool(ed)?|study|batch|technical|system|plasma|serum|urine)[ _.-]?)?(p|pb|t|b|s|d|ltr)?qcs?"
    r"([ _.-]?(pool(ed)?|samples?))?|pool(ed|s)?([ _.-]?samples?)?|quality[ _.-]?controls?",
    BLANK: r"((process|procedural|solvent|extraction|method|sample|system|reagent|water|instrument)[ _.-]?)?"
    r"(blanks?|blanc[os]?|blk|leerwert)([ _.-]?samples?)?|ntc|no[ _.-]template([ _.-]control)?",
    REFERENCE: r"nist([ _.-]?(srm|plasma))?|srm[ _.-]?\d+|ltr|long[ _.-]term[ _.-]reference|calibra(tor|nt)s?"
    r"|conditioning|system[ _.-]suitability|(std|standard)[ _.-]?mix",
}
# These are control samples in some studies, and a treatment arm in others.
AMBIGUOUS_CONTROL_PATTERN = r"standards?|stds?|ref(erence)?|buffer|solvent|bridge|empty|wash"
# `NORMAL` is also the value of `keep` and of `exclude` that stands for all normal tissue.
NORMAL, TUMOR = "normal", "tumor"
TISSUE_WORD_PATTERN = re.compile(
    r".*(?P<normal>normal|adjacent|non[ _-]?tumou?r|(?<![a-z])(nat|n)[\W\d_]*$|^n[\W\d_])"
    r"|.*(?P<tumor>tumou?r|cancer|carcinoma|metasta|primary|(?<![a-z])t[\W\d_]*$|^t[\W\d_])",
    re.IGNORECASE,
)


def find_control_types(source: Source, labels: list[str]) -> list[str]:
    """Return `QC`, `BLANK`, `REFERENCE` or "" per sample: by its format, label or sample type, or else by its name.

    Only a sample with an empty one of `labels` is judged by its name.
    """
    type_columns = [cells for heading, cells in source.fields.items() if match_words(SAMPLE_TYPE_PATTERN, heading)]
    types_by_word = {word: _get_control_type(word) for cells in (labels, *type_columns) for word in set(cells)}
    counts = Counter(label for label in labels if label and not types_by_word[label])
    ambiguous = [label for label in counts if match_pattern(f"({AMBIGUOUS_CONTROL_PATTERN}){NUMBER_SUFFIX}", label)]
    if len(class_sizes := [count for label, count in counts.items() if label not in ambiguous]) > 1:
        types_by_word |= {label: REFERENCE for label in ambiguous if 2 * counts[label] <= min(class_sizes)}
    types = list(source.control_types)
    for cells in (labels, *type_columns):
        types = [known or types_by_word[cell] for known, cell in zip(types, cells, strict=True)]
    for row in (row for row, label in enumerate(labels) if not label and not types[row]):
        types[row] = next(filter(None, map(_get_control_type, re.split(r"[\W_\d]+", source.sample_ids[row]))), "")
    return types


def find_normal_tissue(
    source: Source, columns: dict[str, str], labels: list[str], excluded: Collection[str]
) -> BoolArray:
    """Mark the normal tissue that would take a tumor's outcome. `columns` has the roles, and `labels` the classes.

    A barcode's sample type counts for every outcome. A column or the names count only for survival, which is always
    the patient's; and the names, as the only hint, raise a question.
    """
    # The GDC's sample types 01 to 09 are tumors, and 10 to 19 normal tissue.
    hints = {"": [{"0": TUMOR, "1": NORMAL}.get(parse_barcode(name)[1][:1], "") for name in source.sample_ids]}
    if "time" in columns or NORMAL in excluded:
        fields = {name: cells for name, cells in source.fields.items() if match_words(TISSUE_PATTERN, name)}
        hints |= {name: list(map(_get_tissue_type, cells)) for name, cells in fields.items()}
    is_name_hint = "time" in columns and not any({NORMAL, TUMOR} <= set(types) for types in hints.values())
    if is_name_hint and all(map(_get_tissue_type, source.sample_ids)):
        hints[""] = list(map(_get_tissue_type, source.sample_ids))
    types = np.array(next((types for types in hints.values() if {NORMAL, TUMOR} <= set(types)), [""] * len(labels)))
    is_normal = (types == NORMAL) & (NORMAL not in source.options.keep)
    if "class" in columns:
        # A class that only normal tissue has is what the study compares.
        is_normal &= np.isin(labels, ["", *np.array(labels)[types == TUMOR]])
    if is_name_hint and is_normal.any() and NORMAL not in excluded:
        source.log.ask(
            "normal tissue",
            f"Are samples such as {format_names(np.array(source.sample_ids)[is_normal], 3)} normal tissue of the "
            f"patients? If so, set {mark_option('exclude')} to '{NORMAL}'; to analyze them with the other samples, "
            f"set {mark_option('keep')} to '{NORMAL}'.",
            "exclude",
        )
    return is_normal


@cache
def _get_control_type(word: str) -> str:
    patterns = CONTROL_PATTERNS.items()
    return next((kind for kind, pattern in patterns if match_pattern(f"({pattern}){NUMBER_SUFFIX}", word[:40])), "")


def _get_tissue_type(text: str) -> str:
    match = TISSUE_WORD_PATTERN.match(text[:100])
    return (NORMAL if match[NORMAL] else TUMOR) if match else ""
