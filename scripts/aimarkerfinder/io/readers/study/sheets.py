"""Tables beside the matrix that describe its samples or its features, joined by name."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from aimarkerfinder.exceptions import InputError, mark_option, prefix_errors
from aimarkerfinder.io.readers.cells import TableSource, Worksheet, find_worksheet, read_worksheets
from aimarkerfinder.io.readers.headings import SAMPLE_PATTERN, find_matches, is_missing, matches_pattern
from aimarkerfinder.io.readers.names import find_heading, fold_case, make_unique, normalize_sample_name
from aimarkerfinder.io.readers.options import COLUMN_NUMBER_PATTERN
from aimarkerfinder.io.readers.study.matching import match_barcodes, match_names
from aimarkerfinder.io.readers.table import Fields, add_field, read_text_table
from aimarkerfinder.utils.formatting import format_names

# A column that has this proportion of the names in their exact spelling makes looser matches needless.
MIN_EXACT_PROPORTION = 0.9
FRACTION_PATTERN = r"-?\d*[.,]\d+"
INSPECTED_ROW_COUNT = 50
MAX_WORKSHEET_COLUMN_COUNT = 200


@dataclass(frozen=True)
class Sheet:
    """A table of text, in whose `header` R omitted the first `unnamed_column_count` headings."""

    source: str
    header: list[str]
    columns: list[Sequence[str]]
    unnamed_column_count: int = 0
    delimiter: str = ""

    @cached_property
    def name_columns(self) -> list[int]:
        """The columns that may hold names, the likeliest first. Columns of decimal fractions are not among them."""
        others = [
            index
            for index, cells in enumerate(self.columns)
            if not index or 2 * len(find_matches(FRACTION_PATTERN, head := cells[:INSPECTED_ROW_COUNT])) < len(head)
        ]
        others.sort(key=lambda index: "".join(self.columns[index][:INSPECTED_ROW_COUNT]).isdecimal())
        return list(dict.fromkeys([*find_matches(SAMPLE_PATTERN, self.header), *others]))

    @cached_property
    def normalized_names(self) -> set[str]:
        """The headings and the cells of `name_columns`, normalized as sample names."""
        cells = set(self.header).union(*(self.columns[index] for index in self.name_columns))
        return set(map(normalize_sample_name, cells)) - {""}

    def get_fields(self) -> Fields:
        """Return the columns by unique headings."""
        headings = make_unique(heading or f"column {index + 1}" for index, heading in enumerate(self.header))
        return dict(zip(headings, map(list, self.columns), strict=True))

    def resolve_column(self, name: str, option: str, typed_name: str | None = None) -> str:
        """Return the heading for `name`, which may be a number from Galaxy's column picker, such as `c3`.

        `typed_name` is a heading that the user gave for the same `option`; it must be the same column.
        """
        header, match = self.header, COLUMN_NUMBER_PATTERN.fullmatch(name)
        if not match or find_heading(name, header) is not None or int(match[1]) > len(header):
            headings = [name]
        else:
            # With R's short header, the number counts either the columns or the headings.
            headings = header[int(match[1]) - 1 : int(match[1]) + self.unnamed_column_count]
            headings = list(filter(None, headings)) or [f"column {match[1]}"]
        if typed_name is not None and find_heading(typed_name, headings) is None:
            raise InputError(
                f"{self.source}: the picked column {name} is {format_names(headings)}, but the typed heading is "
                f"'{typed_name}'. Give only one of them ({mark_option(option)})."
            )
        if typed_name is None and len(headings) > 1:
            raise InputError(
                f"{self.source}: {name} could be '{headings[0]}' or '{headings[1]}', since the header has no cell "
                f"above the sample names. Type the column's heading ({mark_option(option)})."
            )
        return typed_name or headings[0]


@dataclass(frozen=True)
class Join:
    """A sheet, matched to a list of names by its column `heading`.

    Attributes
    ----------
    matches
        The sheet's spelling of each name; empty if the sheet lacks it.
    unmatched_names
        The names that only the sheet has.
    fields
        The other columns, with a cell per name. It is empty where the rows of one name disagree.
    conflicts
        The names whose rows disagree, by heading.
    """

    sheet: Sheet
    heading: str
    matches: list[str]
    unmatched_names: list[str]
    fields: Fields
    conflicts: dict[str, list[str]]

    @property
    def match_count(self) -> int:
        """The number of names that the sheet has."""
        return len(self.matches) - self.matches.count("")


def read_sheets(source: TableSource, worksheet: str | None = None) -> list[Sheet]:
    """Read a table as one sheet, or a workbook's named `worksheet`, or all of its worksheets that hold a table."""
    name = str(source) if isinstance(source, Path) else "DataFrame"
    with prefix_errors(name):
        worksheets = read_worksheets(source)
        if worksheet or len(worksheets) == 1:
            key = find_worksheet(worksheet, worksheets, "samples_worksheet") if worksheet else next(iter(worksheets))
            return [_build_sheet(name, worksheets[key])]
        if sheets := build_usable_sheets(worksheets):
            return sheets
        raise InputError(f"no worksheet holds a table of names. Choose one ({mark_option('samples_worksheet')}).")


def build_usable_sheets(worksheets: Mapping[str, Worksheet]) -> list[Sheet]:
    """Return the `worksheets` that hold a narrow table. A workbook may also hold notes and other matrices."""
    sheets = []
    for name, worksheet in worksheets.items():
        with suppress(InputError):
            sheets.append(_build_sheet(f"worksheet '{name}'", worksheet))
    return [sheet for sheet in sheets if len(sheet.header) <= MAX_WORKSHEET_COLUMN_COUNT]


def find_best_join(sheets: Sequence[Sheet], names: Sequence[str], heading: str | None = None) -> Join | None:
    """Join on the column, by default any, that matches the most `names`. Return None if none matches any."""
    keys = list(dict.fromkeys(filter(None, names))) if sheets else []
    key_set = set(keys)
    candidates = [
        (sheet, column, distinct)
        for sheet, column in _list_name_columns(sheets, keys, heading)
        if 2 * len(distinct := list(dict.fromkeys(filter(None, sheet.columns[column]))))
        >= min(len(keys), len(sheet.columns[column]))
    ]
    exact = [
        (sheet, column, distinct)
        for sheet, column, distinct in candidates
        if len(key_set.intersection(distinct)) > MIN_EXACT_PROPORTION * min(len(keys), len(sheet.columns[column]))
    ]
    scored = []
    for sheet, column, distinct in exact or candidates:
        pairs = match_names(keys, distinct)
        score = len(pairs), matches_pattern(SAMPLE_PATTERN, sheet.header[column])
        if pairs := match_barcodes(keys, distinct) | pairs:
            scored.append((score, sheet, column, {keys[index]: distinct[other] for index, other in pairs.items()}))
    max_score = max((entry[0] for entry in scored), default=None)
    joins = [_build_join(*entry[1:], names) for entry in scored if entry[0] == max_score]
    if len(sources := dict.fromkeys(join.sheet.source for join in joins)) > 1:
        raise InputError(
            f"{' and '.join(sources)} list the same names. Choose one ({mark_option('samples_worksheet')})."
        )
    if any(joins[0].fields.get(join.heading, join.matches) != join.matches for join in joins[1:]):
        raise InputError(
            f"{joins[0].sheet.source}: the columns {format_names(join.heading for join in joins)} each hold the "
            f"table's names, in different orders. Name the right one ({mark_option('sample_column')})."
        )
    return joins[0] if joins else None


def _build_sheet(source: str, worksheet: Worksheet) -> Sheet:
    table = read_text_table(worksheet)
    return Sheet(source, table.header, list(zip(*table.rows, strict=True)), table.unnamed_column_count, table.delimiter)


def _list_name_columns(sheets: Sequence[Sheet], names: list[str], heading: str | None) -> Iterable[tuple[Sheet, int]]:
    """Yield each column that may hold `names`, with its sheet: transposed or without a header if it needs to be."""
    normalized_names = set(map(normalize_sample_name, names))
    for sheet in sheets:
        is_name = [bool(cell) and normalize_sample_name(cell) in normalized_names for cell in sheet.header]
        lines = [(cell, *cells) for cell, cells in zip(sheet.header, sheet.columns, strict=True)]
        if is_transposed := sum(is_name) > max(2, len(is_name) / 2):
            sheet = replace(sheet, header=list(lines[0]), columns=list(zip(*lines[1:], strict=True)))
        named_column = find_heading(sheet.resolve_column(heading, "sample_column"), sheet.header) if heading else None
        for column in sheet.name_columns if named_column is None else [named_column]:
            if not is_transposed and is_name[column] and sheet.header[column] not in sheet.columns[column]:
                yield replace(sheet, header=[""] * len(lines), columns=list(lines)), column
            else:
                yield sheet, column


def _build_join(sheet: Sheet, name_column: int, spellings: dict[str, str], names: Sequence[str]) -> Join:
    """Merge the rows of each name, since a sheet may have a row per fraction, file or treatment of a sample."""
    rows_by_name: dict[str, list[int]] = {}
    for row, name in enumerate(sheet.columns[name_column]):
        rows_by_name.setdefault(name, []).append(row)
    matches = [spellings.get(name, "") for name in names]
    repeated = {name: rows_by_name[name] for name in spellings.values() if len(rows_by_name[name]) > 1}
    rows = [rows_by_name[name][0] if name else -1 for name in matches]
    fields: Fields = {}
    conflicts: dict[str, list[str]] = {}
    for column, (heading, cells) in enumerate(sheet.get_fields().items()):
        for name, indices in repeated.items():
            values = {fold_case(cell): cell for cell in {cells[row] for row in indices} if not is_missing(cell)}
            cells[indices[0]] = min(values.values()) if len(values) == 1 else ""
            if len(values) > 1:
                conflicts.setdefault(heading, []).append(name)
        if column != name_column:
            add_field(fields, heading, list(map([*cells, ""].__getitem__, rows)))
    matched_names = {"", *matches}
    unmatched_names = [name for name in rows_by_name if name not in matched_names]
    return Join(sheet, sheet.header[name_column], matches, unmatched_names, fields, conflicts)
