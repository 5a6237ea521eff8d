"""What a heading or a column's cells suggest about the design. No single hint decides anything."""

import re
from collections.abc import Collection
from typing import Literal

Hint = Literal["subject", "cluster", "batch", "possible batch", "order", "possible order"]

SUBJECT_WORDS = "subject|subj|patient|pat|donor|participant|individual|volunteer|proband|animal|mouse|rat|pig"
BATCH_WORDS = "batch|plate|flow ?cell|plex|cent(er|re)"
# These also name a gene, a diagnosis or a part of the body.
AMBIGUOUS_BATCH_WORDS = "run|kit|lane|chip|slide|lot|set|site|mixture|platform|lab"
PROCESS_WORDS = "run|scan|injection|extraction|acquisition|processing|analysis|sequencing|measurement|prep(aration)?"
HEADING_PATTERNS: dict[Hint, str] = {
    "subject": rf"(host )?({SUBJECT_WORDS})( external)?|usubjid|bio(logical)? ?replicate|source",
    "cluster": rf"(\w+ )?({SUBJECT_WORDS}|cage|litter|family|household|pen|tank|dam|mother|twin|pair|case|person|plant"
    r"|cell ?line|pid)",
    "order": rf"(ms |sample )?({PROCESS_WORDS}|inj|analytical) ?(order|sequence|index)|order of ({PROCESS_WORDS})",
    "batch": rf"(\w+ )*({BATCH_WORDS})|({PROCESS_WORDS}|ms|lc ms|tmt|library|reagent|study|collection|clinical|trial"
    rf"|recruit(ment|ing)) ?({AMBIGUOUS_BATCH_WORDS})|(({PROCESS_WORDS}) ?)?date|({PROCESS_WORDS}) ?(day|time)"
    rf"|date of ({PROCESS_WORDS})|sentrix|instrument|scanner|sequencer|machine|operator|technician|hospital|clinic"
    r"|laboratory|institut(e|ion)|biobank",
    "possible batch": AMBIGUOUS_BATCH_WORDS,
    "possible order": r"(sample )?(order|sequence)|inj(ection)?",
}
ID_SUFFIX = r"( ?(id|no|nr|num|number|code|name))?"
GDC_ENTITY = r"(demographic|diagnoses|follow_ups|samples|cases|patient)"
# What ISA-Tab, QIIME and the GDC put around a heading, as in `Parameter Value[Batch]`; and a remark in brackets.
HEADING_AFFIX_PATTERN = re.compile(
    rf"^(characteristics|comment|\w+ value) ?\[|^attribute_|^{GDC_ENTITY}\.(?=\w+_)|\.{GDC_ENTITY}$|[(\[].*",
    re.IGNORECASE,
)

YEAR, MONTH, DAY = r"(19|20)\d\d", "(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
MONTH_NAME = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE_PATTERN = re.compile(
    rf"({YEAR}{MONTH}{DAY}|\d\d{MONTH}{DAY}|{DAY}{MONTH}({YEAR}|\d\d)|{MONTH}{DAY}{YEAR}|{YEAR}[-/._]\d\d?[-/._]\d\d?"
    rf"|\d\d?[-/._]\d\d?[-/._]({YEAR}|\d\d)|\d+[-/. _]?{MONTH_NAME}[-/. _]?\d+)"
    r"([ T][\d:.]+)?",
    re.IGNORECASE,
)
# A label that names its own role, such as `Plate2` or `WT_mouse1`.
BATCH_LABEL_PATTERN = re.compile(rf"(({BATCH_WORDS}|{AMBIGUOUS_BATCH_WORDS}|pl)[ _.-]?(\d+|[a-z])|b\d+)", re.IGNORECASE)
SUBJECT_LABEL_PATTERN = re.compile(rf"(.*[\W_])?({SUBJECT_WORDS})[ _.-]?(\d+|[a-z])", re.IGNORECASE)
# Anything with a digit or a final single letter, except a decimal fraction.
CODE_PATTERN = re.compile(r"^(?!-?\d+\.\d*[1-9]0*$)(.*\d|(.*[ _.-])?[^\W_]$)")
ANSWERS = frozenset(("yes", "no", "y", "n", "true", "false"))
# Levels that look like codes, and state a property of the sample.
MEANINGFUL_LEVELS = (ANSWERS, {"0", "1"}, {"f", "m", "w"}, {"t", "f"}, {"t", "n"}, {"l", "r"}, {"p", "n"})


def normalize_heading(heading: str) -> str:
    """Return the lower-case words of `heading`, without `HEADING_AFFIX_PATTERN`."""
    return " ".join(
        re.sub(r"[\W_]|(?<=[a-z])(?=[A-Z])", " ", HEADING_AFFIX_PATTERN.sub("", heading[:200])).lower().split()
    )


def get_heading_hint(heading: str) -> Hint | None:
    """Return the role that the whole of `heading` suggests, in any letter case and with any separators."""
    words = normalize_heading(heading)
    return next((hint for hint, text in HEADING_PATTERNS.items() if re.fullmatch(f"({text}){ID_SUFFIX}", words)), None)


def are_codes(levels: Collection[str]) -> bool:
    """Return whether all `levels` are identifiers, such as `7`, `B` or `K-12`, and not words, such as `mut`."""
    if any(all(level.casefold() in meaningful for level in levels) for meaningful in MEANINGFUL_LEVELS):
        return False
    return all(map(CODE_PATTERN.search, levels))


def are_answers(levels: Collection[str]) -> bool:
    """Return whether `levels` are spellings of yes and no."""
    return all(level.casefold() in ANSWERS for level in levels)
