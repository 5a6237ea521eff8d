"""Which values of a status column mean that the event occurred."""

import re
from collections.abc import Iterable

import numpy as np

from aimarkerfinder.design.hints import normalize_heading
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.headings import (
    CODED_EVENT_PATTERN,
    EVENT_HEADING_PATTERN,
    EVENT_WORDS,
    is_missing,
    match_pattern,
    match_words,
)
from aimarkerfinder.io.readers.names import fold_case
from aimarkerfinder.io.readers.study.source import Source
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.formatting import format_names
from aimarkerfinder.utils.names import split_names

# Whether a value is the event, by pattern. Words may follow a code, as in cBioPortal's `1:DECEASED`.
WORD_PATTERNS = {
    rf"(\d ?[:=-] ?)?({EVENT_WORDS})(/({EVENT_WORDS})| (with|of|from) (the )?(disease|tumou?r|cancer))?": True,
    rf"(\d ?[:=-] ?)?(alive|living|censored|(no|non|not)[ _-]?({EVENT_WORDS})|(disease|tumou?r|{EVENT_WORDS})[ _-]?free"
    r"|alive (with|without|or) .+|lost( to follow[ -]?up)?)": False,
    r"1:\D+": True,
    r"0:\D+": False,
}
CODE_PATTERNS = {"1|true|t|wahr|vrai": True, "0|false|f|falsch|faux": False}
ANSWER_PATTERNS = {"yes|y|ja|oui": True, "no|n|nein|non": False}
# One entry of a legend in a heading, as in `status (0=dead, 1=alive)`.
LEGEND_PATTERN = re.compile(r"(\w+) ?[=:] ?(.+?)(?= ?[,;/)\]]| \w+ ?[=:]|$)")
VALUE_LIST_PATTERN = re.compile(r"\b(0/1|1/0|y(es)?/no?|no?/y(es)?)\b")
# Outside a legend, these may reverse the coding that the rest of the heading implies.
REMARK_PATTERN = re.compile(r"(?<!\d)[012](?!\d)|cens|alive|free(?![ _.-]?survival)")
MAX_NUMERIC_CODE_COUNT = 3


def could_be_events(cells: Iterable[str]) -> bool:
    """Return whether the values are an event coding, even an ambiguous one such as 1 and 2."""
    values = {_normalize_value(cell) for cell in set(cells) if not is_missing(cell)}
    code_pattern = "|".join([*CODE_PATTERNS, *ANSWER_PATTERNS, r"-?\d+"])
    is_coded = 0 < len(values) <= MAX_NUMERIC_CODE_COUNT and all(match_pattern(code_pattern, v) for v in values)
    return is_coded or any(_look_up(value, WORD_PATTERNS) is not None for value in values)


def decode_events(cells: Iterable[str], heading: str, time_heading: str) -> dict[str, bool] | None:
    """Return whether each value among `cells` is the event; None unless the values or the `heading` settle that."""
    values = {cell: _normalize_value(cell) for cell in set(cells) if not is_missing(cell)}
    text = VALUE_LIST_PATTERN.sub("", fold_case(heading))
    legend = {code: word for pair in LEGEND_PATTERN.findall(text) for code, word in (pair, pair[::-1])}
    # R's survival package has made `time` with `status` a convention.
    is_conventional = (normalize_heading(time_heading), normalize_heading(heading)) == ("time", "status")
    patterns = dict(WORD_PATTERNS)
    if legend.keys() & set(values.values()) or not REMARK_PATTERN.search(text):
        if match_words(EVENT_HEADING_PATTERN, heading):
            patterns |= CODE_PATTERNS | ANSWER_PATTERNS
        elif is_conventional or match_words(CODED_EVENT_PATTERN, heading):
            patterns |= CODE_PATTERNS
    codes = {cell: _look_up(legend.get(value, value), patterns) for cell, value in values.items()}
    if len(explained := [cell for cell, value in values.items() if value in legend]) == 1 and len(values) == 2:
        is_event = codes[explained[0]]
        codes = {cell: is_event if cell in explained or is_event is None else not is_event for cell in values}
    return None if None in codes.values() else {cell: bool(code) for cell, code in codes.items()}


def parse_events(source: Source, cells: list[str], heading: str, time_heading: str) -> Float64Array:
    """Return 1 for an event, 0 for a censored sample and NaN for an empty one of `cells`, the labels of `heading`."""
    values, option = sorted(set(cells) - {""}), mark_option("event_value")
    if event_value := source.options.event_value:
        event_values = set(map(_normalize_value, split_names([event_value], values)))
        codes = {value: _normalize_value(value) in event_values for value in values}
        if len(values) > 1 and not any(codes.values()):
            raise InputError(
                f"no sample has the event: column '{heading}' has the values {format_names(values)}. Name the value "
                f"that means the event ({option})."
            )
    elif (decoded := decode_events(values, heading, time_heading)) is not None:
        codes = decoded
    else:
        answers = " or to ".join(f"'{value}'" for value in values[:2]) if len(values) < 3 else "that value, or a list"
        question = (
            f"Which value in column '{heading}' ({format_names(values)}) means that the event, such as death, "
            f"occurred? Set {option} to {answers}; all other values are censored."
        )
        if not source.options.outcome_columns:
            question += (
                f" If '{time_heading}' is not the time until an event, and these values are the classes, set "
                f"{mark_option('class_column')} to '{heading}' instead."
            )
        source.log.ask("event", question, "event_value")
        return np.array([float(cell == values[-1]) if cell else np.nan for cell in cells])
    events, censored = ([value for value in values if codes[value] is is_event] for is_event in (True, False))
    value = f"{format_names(events) or 'no value'} in '{heading}'; censored: {format_names(censored) or 'none'}"
    source.log.decide("event", value, "" if event_value else "the heading or the values name it", "event_value")
    return np.array([codes.get(cell, np.nan) for cell in cells], dtype=float)


def _normalize_value(cell: str) -> str:
    return re.sub(r"[.,]0+$", "", fold_case(cell))


def _look_up(value: str, patterns: dict[str, bool]) -> bool | None:
    return next((is_event for pattern, is_event in patterns.items() if match_pattern(pattern, value)), None)
