"""Which fields are the outcome and the covariates, by the user's options and by the headings."""

from collections import Counter
from collections.abc import Collection

from aimarkerfinder.data import Outcome, OutcomeKind
from aimarkerfinder.data.design import COVARIATE_PREFIX
from aimarkerfinder.data.structure import factorize
from aimarkerfinder.design.hints import get_heading_hint
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers import headings
from aimarkerfinder.io.readers.formats.base import Fields
from aimarkerfinder.io.readers.headings import STRONG_CLASS_PATTERN, is_missing, match_pattern, match_words
from aimarkerfinder.io.readers.names import find_headings, fold_case
from aimarkerfinder.io.readers.options import COLUMN_OPTIONS, DESIGN_OPTIONS, DESIGN_SEARCH_VALUES, OUTCOME_OPTIONS
from aimarkerfinder.io.readers.study.events import decode_events
from aimarkerfinder.io.readers.study.sample_types import find_control_types
from aimarkerfinder.io.readers.study.source import Source
from aimarkerfinder.io.readers.study.stacking import TABLE_FIELD
from aimarkerfinder.io.readers.study.survival import find_survival_columns, get_endpoint, read_survival
from aimarkerfinder.io.readers.study.variables import is_continuous, read_continuous_outcome, read_labels
from aimarkerfinder.io.readers.table.matrix import take_rows
from aimarkerfinder.outcomes import CategoricalOutcome, ContinuousOutcome
from aimarkerfinder.utils.arrays import IntArray
from aimarkerfinder.utils.formatting import format_names
from aimarkerfinder.utils.names import split_names

# The roles that each kind of outcome requires. The role `class` has the option `class_column`, and so on.
OUTCOME_ROLES: dict[OutcomeKind, list[str]] = {
    "categorical": ["class"],
    "continuous": ["outcome"],
    "survival": ["time", "event"],
}
MAX_LIKELY_CLASS_COUNT, MAX_NUMBERED_CLASS_COUNT, MAX_CLASS_COUNT, MAX_CLASS_PROPORTION = 8, 12, 40, 0.75
MAX_LISTED_COLUMN_COUNT = 12


def get_outcome_kinds(columns: Collection[str]) -> list[OutcomeKind]:
    """Return the kinds of outcome that have one of their roles among `columns`."""
    return [kind for kind, roles in OUTCOME_ROLES.items() if any(role in columns for role in roles)]


def find_field(name: str, fields: Fields) -> str | None:
    """Return the heading that the user means by `name`, which may lack the prefix `covariate:`."""
    return next((list(fields)[index] for index in find_headings([name, COVARIATE_PREFIX + name], [*fields])), None)


def find_named_columns(source: Source) -> dict[str, str]:
    """Return the heading for each role that the options name."""
    columns = {
        option.removesuffix("_column"): _require_field(source, name, option)
        for option in COLUMN_OPTIONS
        if (name := getattr(source.options, option))
        and not (option in DESIGN_OPTIONS and name in DESIGN_SEARCH_VALUES and not find_field(name, source.fields))
    }
    implied_roles = {"class": source.options.classes, "time": "start" in columns}
    if len(get_outcome_kinds([*columns, *filter(implied_roles.get, implied_roles)])) > 1:
        raise InputError(
            f"the options name several outcomes. Give either classes ({mark_option('class_column')}), or a number "
            f"({mark_option('outcome_column')}), or a time and an event ({mark_option('time_column')})."
        )
    return columns


def find_roles(source: Source, excluded: Collection[str]) -> tuple[dict[str, str], list[str]]:
    """Return the heading of each role that the options name or that the outcome has, and the covariates' headings."""
    named = find_named_columns(source)
    covariates = _find_covariates(source, named)
    types = find_control_types(source, ["?"] * len(source.sample_ids))
    rows = [row for row, name in enumerate(source.sample_ids) if name not in excluded and not types[row]]
    fields = {name: cells for name, cells in source.fields.items() if name not in (*named.values(), *covariates)}
    columns = named | _infer_outcome_columns(source, take_rows(fields, rows), named)
    kind = get_outcome_kinds(columns)[0]
    role, names = OUTCOME_ROLES[kind][0], " with ".join(f"'{columns[role]}'" for role in OUTCOME_ROLES[kind])
    evidence = "" if role in named else "no other column fits by its heading and values"
    source.log.decide("outcome", f"{names}, {kind}", evidence, f"{role}_column")
    if covariates:
        source.log.decide("covariates", format_names(covariates), "", "covariates")
    return columns, covariates


def read_outcome(source: Source, columns: dict[str, str], rows: IntArray, class_names: Collection[str]) -> Outcome:
    """Return the outcome of the samples at `rows`; it may be unknown. `class_names` are classes whatever they spell."""
    if "class" in columns:
        return CategoricalOutcome(read_labels(source, columns["class"], rows, class_names))
    if "time" in columns:
        return read_survival(source, columns, rows)
    return ContinuousOutcome(read_continuous_outcome(source, columns["outcome"], rows))


def require_few_classes(source: Source, heading: str, labels: list[str]) -> None:
    """Raise `InputError` if `labels`, the cohort's cells in the class column `heading`, have too many values."""
    sizes, is_numeric = Counter(labels).values(), not source.options.classes and is_continuous(labels)
    if is_numeric and (len(sizes) > MAX_NUMBERED_CLASS_COUNT or min(sizes) < 3):
        remedy = f"To predict the number, name it as the outcome ({mark_option('outcome_column')}); or name another"
    elif len(sizes) > max(4, MAX_CLASS_PROPORTION * len(labels)):
        remedy = "Name another"
    elif len(sizes) > MAX_CLASS_COUNT:
        remedy = f"The limit is {MAX_CLASS_COUNT} classes. Choose some ({mark_option('classes')}), or name another"
    else:
        return
    likely = format_names(name for name in list_likely_classes(source.fields) if name != heading)
    raise InputError(
        f"column '{heading}' has {len(sizes)} different values for {len(labels)} samples, so it can't be the class. "
        f"{remedy} class column ({mark_option('class_column')})" + (f", such as {likely}." if likely else ".")
    )


def _find_covariates(source: Source, columns: dict[str, str]) -> list[str]:
    """Return the headings of the covariates: those named as such, those included, and those with the prefix."""
    fields, options = source.fields, source.options
    covariates = [_require_field(source, name, "covariates") for name in split_names(options.covariates, fields)]
    if repeated := [name for name, count in Counter([*columns.values(), *covariates]).items() if count > 1]:
        raise InputError(f"column {format_names(repeated)} is named for two purposes. Give each column one.")
    feature_ids = set(source.feature_ids if options.include else ())
    included = [name for name in split_names(options.include, feature_ids.union(fields)) if name not in feature_ids]
    prefixed = [heading for heading in fields if match_pattern(f"{COVARIATE_PREFIX}.+", heading)]
    added = [heading for name in (*included, *prefixed) if (heading := find_field(name, fields))]
    return [heading for heading in dict.fromkeys([*covariates, *added]) if heading not in columns.values()]


def _infer_outcome_columns(source: Source, fields: Fields, named_columns: dict[str, str]) -> dict[str, str]:
    """Return the outcome's columns by role. `fields` are those without a named role, for the study samples."""
    options = source.options
    if {"time", "event", "start"} & named_columns.keys():
        if len(pairs := find_survival_columns(source.fields | fields, named_columns)) != 1:
            option = "event_column" if "time" in named_columns else "time_column"
            raise InputError(
                f"a survival outcome needs a time and an event. Name the other column too ({mark_option(option)})"
                + (f", from {format_names(fields, 20)}." if fields else ".")
            )
        return pairs[0]
    if get_outcome_kinds(named_columns):
        return {}
    if heading := next((heading for heading in fields if match_pattern("#?class", heading)), None):
        return {"class": heading}
    likely_classes = list_likely_classes({name: fields[name] for name in fields if name not in source.numeric_fields})
    class_headings = [
        name for name in fields if match_words(f"{STRONG_CLASS_PATTERN}|{headings.WEAK_CLASS_PATTERN}", name)
    ]
    strong_headings = [name for name in likely_classes if match_words(STRONG_CLASS_PATTERN, name)]
    candidates = [] if options.classes else _list_numeric_outcomes(fields, strong_headings)
    if candidates:
        used_headings = {heading for columns in candidates for heading in columns.values()}
        candidates += [{"class": name} for name in strong_headings if name not in used_headings]
    elif len(strong_headings) == 1 and len(likely_classes.keys() & class_headings) == 1:
        candidates = [{"class": strong_headings[0]}]
    else:
        candidates = [{"class": name} for name in likely_classes or class_headings[:1]]
        times = [name for name in fields if get_endpoint(name) and is_continuous(fields[name])]
        if candidates and not class_headings:
            candidates += [{"time": name, "event": ""} for name in times[:1]]
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        answers = [_describe_answer(columns, likely_classes) for columns in candidates[:MAX_LISTED_COLUMN_COUNT]]
        setting = f"{next(iter(candidates[0]))}_column"
        source.log.ask_now("outcome", f"What should the markers predict? Set {'; or '.join(answers)}.", setting)
    remedy = "Name" if source.join else f"Give a sample sheet ({mark_option('samples')}), or name"
    raise InputError(
        f"no classes were found. {remedy} the column or row that has them ({mark_option('class_column')}) or "
        f"that has a number to predict ({mark_option('outcome_column')})"
        + (f", from {format_names(fields, 20)}" if fields else "")
        + f". The samples were taken to be {format_names(source.sample_ids, 3)}; if they are not, say whether they "
        f"are in rows or in columns ({mark_option('samples_in')})."
    )


def list_likely_classes(fields: Fields) -> Fields:
    """Return the distinct values of each field that repeats as classes do. Of fields that group alike, the first."""
    by_grouping: dict[bytes, str] = {}
    # A possible site or subject is the class only if no other column can be.
    for heading in sorted(
        fields, key=lambda name: (bool(get_heading_hint(name)), not match_words(STRONG_CLASS_PATTERN, name))
    ):
        is_technical = get_heading_hint(heading) in ("subject", "batch", "order") or heading == TABLE_FIELD
        if (
            not is_technical
            and not match_pattern(headings.TECHNICAL_PATTERN, heading)
            and _could_be_classes(fields[heading])
        ):
            by_grouping.setdefault(factorize(map(str.casefold, fields[heading])).tobytes(), heading)
    likely = {heading: sorted(set(fields[heading]) - {""}) for heading in by_grouping.values()}
    return {
        heading: values
        for heading, values in likely.items()
        if not get_heading_hint(heading)
        and (len(values) <= MAX_LIKELY_CLASS_COUNT or match_words(STRONG_CLASS_PATTERN, heading))
    } or likely


def _list_numeric_outcomes(fields: Fields, class_headings: list[str]) -> list[dict[str, str]]:
    """Return the columns of each survival or continuous outcome. Beside classes, an unclear status is no event."""
    pairs = [
        pair
        for pair in find_survival_columns(fields, {})
        if not class_headings
        or get_endpoint(pair["time"])
        or decode_events(fields[pair["event"]], pair["event"], pair["time"])
    ]
    return pairs + [
        {"outcome": name} for name in fields if match_words("outcome", name) and is_continuous(fields[name])
    ]


def _describe_answer(columns: dict[str, str], likely_classes: Fields) -> str:
    settings = [
        f"{mark_option(f'{role}_column')} to " + (f"'{heading}'" if heading else "the column with its status")
        for role, heading in columns.items()
        if f"{role}_column" in COLUMN_OPTIONS
    ]
    values = likely_classes.get(columns.get("class", ""))
    return " and ".join(settings) + (f" ({format_names(values, 4)})" if values else "")


def _could_be_classes(cells: list[str]) -> bool:
    if is_continuous(cells):
        return False
    labels = {fold_case(cell) for cell in set(cells) if not is_missing(cell)}
    return 2 <= len(labels) <= max(2, (len(cells) - cells.count("")) / 2)


def _require_field(source: Source, name: str, option: str) -> str:
    if (heading := find_field(name, source.fields)) is not None:
        return heading
    remedies = (
        [f"Use one of these ({mark_option(option)}): {format_names(source.fields, 20)}."] if source.fields else []
    )
    # Galaxy shows the first option that the message marks, so the likeliest remedy comes first.
    if not source.join and get_outcome_kinds(source.fields) and option in OUTCOME_OPTIONS:
        remedy = f"If this is the cohort table of an earlier run, choose your own file ({mark_option('table')})."
        remedies = [remedy, *remedies]
    elif not source.join:
        remedy = f"If a sample sheet has it, give that ({mark_option('samples')})."
        remedies = [*remedies, remedy] if list_likely_classes(source.fields) else [remedy, *remedies]
    raise InputError(f"there is no column '{name}'. {' '.join(remedies)}")
