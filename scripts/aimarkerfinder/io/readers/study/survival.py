"""The columns of a survival outcome: which they are, and the times from numbers or from dates."""

import re
from contextlib import suppress
from datetime import datetime
from functools import cache

import numpy as np

from aimarkerfinder.data import Provenance
from aimarkerfinder.design.hints import normalize_heading
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.formats.base import Fields
from aimarkerfinder.io.readers.headings import (
    ENDPOINT_PATTERNS,
    EVENT_TIME_PATTERN,
    FOLLOW_UP_PATTERN,
    STATUS_PATTERN,
    TIME_PATTERN,
    match_words,
)
from aimarkerfinder.io.readers.options import DATE_ORDERS, DAYS_PER_UNIT, MODEL_TIME_UNIT
from aimarkerfinder.io.readers.study.events import could_be_events, parse_events
from aimarkerfinder.io.readers.study.source import Source
from aimarkerfinder.io.readers.study.variables import is_continuous, read_labels, read_numbers
from aimarkerfinder.outcomes import SurvivalOutcome
from aimarkerfinder.utils.arrays import Float64Array, IntArray

# For dates with spaces as their separators. The braces stand for day and month, in the order of `DATE_ORDERS`.
DATE_FORMATS = ("%Y %m %d", "{} %Y", "{} %y", "%d %b %Y", "%d %b %y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d")
# A spreadsheet's day number.
SERIAL_DATE_PATTERN = re.compile(r"\d{5}(\.\d+)?")
# Missing times depend on the status if their proportions differ by this much, and by this many standard errors.
MIN_MISSING_DIFFERENCE, MIN_MISSING_Z_SCORE = 0.2, 2.5
# The smallest ratio of two units is 4.3, of months to weeks.
MAX_MEAN_TIME_RATIO = 3
MIN_COMPARED_TIME_COUNT = 10


def find_survival_columns(fields: Fields, named_columns: dict[str, str]) -> list[dict[str, str]]:
    """Return each plausible pair of a `time` and an `event` column that agrees with `named_columns`."""
    times = [name for name in fields if match_words(TIME_PATTERN, name) and is_continuous(fields[name])]
    events = [name for name in fields if match_words(STATUS_PATTERN, name) and could_be_events(fields[name])]
    times, events = (
        [named_columns[role]] if role in named_columns else found
        for role, found in (("time", times), ("event", events))
    )
    pairs = [{"time": time, "event": event} for time in times for event in events if time != event]
    matched = [pair for pair in pairs if get_endpoint(pair["time"]) == get_endpoint(pair["event"], fields)]
    pairs = [pair for pair in matched if get_endpoint(pair["time"])] or matched or pairs
    return [pair | _find_second_time(fields, pair["time"], pair["event"]) for pair in pairs]


def get_endpoint(heading: str, fields: Fields | None = None) -> str:
    """Return the endpoint, such as `os`, that `heading` names, or else its values in `fields`; empty if none does."""
    texts = (normalize_heading(heading), " ".join(set((fields or {}).get(heading, ()))).lower())
    return next(
        (key for text in texts for key, words in ENDPOINT_PATTERNS.items() if re.search(rf"\b({words})\b", text)), ""
    )


def get_time_unit(columns: dict[str, str], stated_unit: str | None = None) -> str:
    """Return the unit of the times: days between dates, the `stated_unit`, or the one in the heading; else empty."""
    heading = columns.get("time", "").lower()
    units = [unit for unit in DAYS_PER_UNIT if re.search(rf"{unit}?(?![a-z]{{3}})", heading)]
    units = [stated_unit] if stated_unit and stated_unit in DAYS_PER_UNIT else units
    return "days" if "start" in columns else units[0] if len(units) == 1 else ""


def read_survival(source: Source, columns: dict[str, str], rows: IntArray) -> SurvivalOutcome:
    """Return the outcome of the samples at `rows`. The time is NaN if it or the status is missing."""
    heading, status_cells = columns["time"], read_labels(source, columns["event"], rows)
    events, cells = parse_events(source, status_cells, columns["event"], heading), read_labels(source, heading, rows)
    if len(set(status_cells)) == 2 and np.nanmin(events) == 1 and sum(map(bool, cells)) > 1 + np.nansum(events):
        if not source.options.event_value:
            source.log.ask(
                "event",
                f"Column '{columns['event']}' marks only events. Does an empty cell mean that none occurred? If so, "
                f"set {mark_option('event_value')} to '{max(status_cells)}'; if not, leave the samples with an empty "
                f"cell out ({mark_option('exclude')}).",
                "event_value",
            )
        events = np.nan_to_num(events)
    if second_heading := columns.get("second_time"):
        triples = zip(cells, read_labels(source, second_heading, rows), events.tolist(), strict=True)
        if match_words(EVENT_TIME_PATTERN, heading):
            cells = [cell or (follow_up if event == 0 else "") for cell, follow_up, event in triples]
        else:
            cells = [(event_time if event == 1 else "") or cell for cell, event_time, event in triples]
        evidence = "one has the time of the event, the other that of the last follow-up"
        source.log.decide("outcome", f"times combined from '{heading}' and '{second_heading}'", evidence, "time_column")
    times = _read_times(source, columns, cells, rows)
    if (times < 0).any():
        raise InputError(
            f"sample '{source.sample_ids[rows[(times < 0).argmax()]]}' has a negative time in column '{heading}' "
            f"({(times < 0).sum()} in all). Correct it, or leave the sample out ({mark_option('exclude')})."
        )
    _ask_about_missing_times(source, heading, times, events)
    return SurvivalOutcome(np.where(np.isnan(events), np.nan, times), events == 1)


def convert_times(
    source: Source, columns: dict[str, str], outcome: SurvivalOutcome, model: Provenance
) -> SurvivalOutcome:
    """Return the `outcome` of new samples in the time unit of the training table, which `model` describes."""
    unit = get_time_unit(columns, source.options.time_unit)
    model_unit = get_time_unit(model.role_columns, model.time_unit)
    if source.options.time_unit == MODEL_TIME_UNIT or not outcome.is_known.any():
        return outcome
    if unit and model_unit:
        if unit != model_unit:
            source.log.decide("outcome", f"times converted from {unit} to {model_unit}", "", "time_unit")
        return SurvivalOutcome(outcome.times * (DAYS_PER_UNIT[unit] / DAYS_PER_UNIT[model_unit]), outcome.events)
    mean_time = float(np.nanmean(outcome.times))
    is_comparable = model.mean_time and outcome.is_known.sum() >= MIN_COMPARED_TIME_COUNT
    if is_comparable and not 1 / MAX_MEAN_TIME_RATIO < mean_time / model.mean_time < MAX_MEAN_TIME_RATIO:
        remedy = "set it to their unit, such as 'days'" if model_unit else "convert them, or train again with it set"
        source.log.ask(
            "time unit",
            f"Are the times in column '{columns['time']}' in the unit of the training table? They average "
            f"{mean_time:.0f}, against {model.mean_time:g} {model_unit or 'of an unstated unit'} in training. If so, "
            f"set {mark_option('time_unit')} to '{MODEL_TIME_UNIT}'; if not, {remedy}.",
            "time_unit",
        )
    else:
        source.log.decide("time unit", "as in training", "no heading or value suggests another", "time_unit", False)
    return outcome


def _find_second_time(fields: Fields, time: str, event: str) -> dict[str, str]:
    """Return the column that completes `time`, where the events' times and the follow-up are apart, as in the GDC."""
    event_times = [name for name in fields if match_words(EVENT_TIME_PATTERN, name)]
    if time in event_times:
        headings = [name for name in fields if match_words(FOLLOW_UP_PATTERN, name)]
    elif match_words(FOLLOW_UP_PATTERN, time):
        headings = [name for name in event_times if get_endpoint(name) == get_endpoint(event, fields)]
    else:
        return {}
    headings = [name for name in headings if get_time_unit({"time": name}) == get_time_unit({"time": time})]
    return {"second_time": max(headings, key=lambda name: len(set(fields[name])))} if headings else {}


def _read_times(source: Source, columns: dict[str, str], cells: list[str], rows: IntArray) -> Float64Array:
    heading, start_heading = columns["time"], columns.get("start")
    first_cell = next(filter(None, cells), "")
    is_dated = any(np.isfinite(_parse_date(first_cell, order)) for order in DATE_ORDERS)
    if start_heading is None:
        if is_dated:
            raise InputError(
                f"column '{heading}' holds dates, such as '{first_cell}'. Name the column with the dates from which "
                f"the time is counted ({mark_option('start_column')})."
            )
        return read_numbers(source, heading, cells, rows)
    start_cells = read_labels(source, start_heading, rows)
    if SERIAL_DATE_PATTERN.fullmatch(first_cell):
        return read_numbers(source, heading, cells, rows) - read_numbers(source, start_heading, start_cells, rows)
    all_cells = [*cells, *start_cells]
    orders = [source.options.date_order] if source.options.date_order else DATE_ORDERS
    readings = [np.array([_parse_date(cell, order) for cell in all_cells]) for order in orders]
    days = min(readings, key=lambda days: np.isnan(days).sum())
    if invalid := [index for index in np.flatnonzero(np.isnan(days)) if all_cells[index]]:
        raise InputError(
            f"sample '{source.sample_ids[rows[invalid[0] % len(rows)]]}' has '{all_cells[invalid[0]]}' in column "
            f"'{heading if invalid[0] < len(rows) else start_heading}', which is not a date like the others. Write "
            "dates such as 2020-12-31."
        )
    if any(np.isnan(other).sum() == np.isnan(days).sum() and np.nansum(abs(other - days)) for other in readings):
        source.log.ask(
            "dates",
            f"Does the day or the month come first in dates such as '{first_cell}'? Set {mark_option('date_order')} "
            f"to '{DATE_ORDERS[0]}' or to '{DATE_ORDERS[1]}'.",
            "date_order",
        )
    return days[: len(rows)] - days[len(rows) :]


@cache
def _parse_date(cell: str, order: str) -> float:
    """Return the ordinal of the date in `cell`, ignoring a time of day; NaN if it is no date."""
    text = re.sub(r"^((?:19|20)\d\d)(\d\d)(\d\d)$", r"\1 \2 \3", re.sub(r"[ T]\d\d?:\d\d.*", "", cell))
    text = " ".join(re.findall(r"\d+|[^\W\d_]+", text))
    for date_format in DATE_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(
                text, date_format.format("%d %m" if order == DATE_ORDERS[0] else "%m %d")
            ).toordinal()
    return np.nan


def _ask_about_missing_times(source: Source, heading: str, times: Float64Array, events: Float64Array) -> None:
    censored, observed = (np.isnan(times[events == code]) for code in (0, 1))
    if not censored.size or not observed.size:
        return
    pooled = np.append(censored, observed).mean()
    error = np.sqrt(pooled * (1 - pooled) * (1 / censored.size + 1 / observed.size))
    if abs(censored.mean() - observed.mean()) > max(MIN_MISSING_DIFFERENCE, MIN_MISSING_Z_SCORE * error):
        source.log.ask(
            "missing times",
            f"Column '{heading}' has no time for {censored.sum()} of {censored.size} censored samples and for "
            f"{observed.sum()} of {observed.size} with the event, so leaving them out would bias the result. Does "
            f"another column have the time of the event or of the last follow-up for all? If so, name it "
            f"({mark_option('time_column')}); if not, fill the times in, or leave these samples out "
            f"({mark_option('exclude')}).",
            "time_column",
        )
