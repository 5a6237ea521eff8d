"""Tables beside the matrix that describe its samples or its features, joined by name."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from aimarkerfinder.exceptions import InputError, mark_option, prefix_errors
from aimarkerfinder.io.readers.cells.files import find_worksheet, read_worksheets
from aimarkerfinder.io.readers.cells.limits import MAX_NAME_LENGTH
from aimarkerfinder.io.readers.cells.rows import TableSource, Worksheet, split_row
from aimarkerfinder.io.readers.formats.base import Fields
from aimarkerfinder.io.readers.headings import SAMPLE_PATTERN, find_matches, is_missing, match_pattern
from aimarkerfinder.io.readers.names import find_heading, find_headings, fold_case, make_unique, normalize_sample_name
from aimarkerfinder.io.readers.options import COLUMN_NUMBER_PATTERN
from aimarkerfinder.io.readers.study.matching import match_barcodes, match_names
from aimarkerfinder.io.readers.table.header import find_table
from aimarkerfinder.io.readers.table.matrix import add_field
from aimarkerfinder.utils.formatting import format_names

# A column that has this proportion of the names in their exact spelling makes looser matches needless.
MIN_EXACT_PROPORTION = 0.9
INSPECTED_ROW_COUNT, MAX_WORKSHEET_COLUMN_COUNT, MAX_CELL_COUNT = 50, 200, 50_000_000


@dataclass(frozen=True)
class Sheet:
    """A table of cleaned text. The last attributes are those of `Table` and `Worksheet`."""

    source: str
    header: list[str]
    columns: list[Sequence[str]]
    has_short_header: bool
    delimiter: str

    @cached_property
    def name_columns(self) -> list[int]:
        """The columns that may hold names, the likeliest first. Columns of decimal fractions are not among them."""
        heads = [cells[:INSPECTED_ROW_COUNT] for cells in self.columns]
        others = [
            i for i, head in enumerate(heads) if not i or 2 * len(find_matches(r"-?\d*[.,]\d+", head)) < len(head)
        ]
        others.sort(key=lambda index: "".join(heads[index]).isdecimal())
        return list(dict.fromkeys([*find_matches(SAMPLE_PATTERN, self.header), *others]))

    @cached_property
    def normalized_names(self) -> set[str]:
        """The headings and the cells of `name_columns`, normalized as sample names."""
        cells = set(self.header).union(*(self.columns[index] for index in self.name_columns))
        return set(map(normalize_sample_name, cells)) - {""}

    def resolve_column(self, name: str, option: str, typed_name: str | None = None) -> str:
        """Return the heading for `name`, which may be a number from Galaxy's column picker, such as `c3`.

        `typed_name` is a heading that the user gave for the same `option`; it must be the same column.
        """
        header, match, headings = self.header, COLUMN_NUMBER_PATTERN.fullmatch(name), [name]
        if match and find_heading(name, header) is None and (number := int(match[1])) <= len(header):
            # With R's short header, the number counts either the columns or the headings.
            headings = list(filter(None, header[number - 1 : number + self.has_short_header])) or [f"column {number}"]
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
    matches, unmatched_names
        The sheet's spelling of each name, which is empty if the sheet lacks it; and the names that only the sheet has.
    fields, conflicts
        The other columns, with a cell per name; and, by heading, the names whose rows disagree. Their cell is empty.
    """

    sheet: Sheet
    heading: str
    matches: list[str]
    unmatched_names: list[str]
    fields: Fields
    conflicts: Fields

    @property
    def match_count(self) -> int:
        """The number of names that the sheet has."""
        return len(self.matches) - self.matches.count("")


def read_sheets(source: TableSource, worksheet: str | None = None) -> list[Sheet]:
    """Read a table as one sheet, or a workbook's named `worksheet`, or all of its worksheets that hold a table."""
    with prefix_errors(name := str(source) if isinstance(source, Path) else "DataFrame"):
        keys = list(worksheets := read_worksheets(source))
        if worksheet or len(keys) == 1:
            return [_build_sheet(name, worksheets[find_worksheet(worksheet or keys[0], keys, "samples_worksheet")])]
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
    keys, candidates, scored = list(dict.fromkeys(filter(None, names))) if sheets else [], [], []
    for sheet, column in _list_name_columns(sheets, keys, heading):
        distinct = list(dict.fromkeys(filter(None, sheet.columns[column])))
        count = min(len(keys), len(sheet.columns[0]))
        if 2 * len(distinct) >= count:
            candidates.append((len(set(keys) & set(distinct)) > MIN_EXACT_PROPORTION * count, sheet, column, distinct))
    for _, sheet, column, distinct in [entry for entry in candidates if entry[0]] or candidates:
        score = len(pairs := match_names(keys, distinct)), bool(match_pattern(SAMPLE_PATTERN, sheet.header[column]))
        if pairs := match_barcodes(keys, distinct) | pairs:
            scored.append((score, sheet, column, {keys[index]: distinct[other] for index, other in pairs.items()}))
    max_score = max((entry[0] for entry in scored), default=None)
    joins = [_build_join(*entry[1:], names) for entry in scored if entry[0] == max_score]
    if len(sources := dict.fromkeys(join.sheet.source for join in joins)) > 1:
        remedy = f"Choose one ({mark_option('samples_worksheet')})."
        raise InputError(f"{' and '.join(sources)} list the same names. {remedy}")
    if any(joins[0].fields.get(join.heading, join.matches) != join.matches for join in joins[1:]):
        raise InputError(
            f"{joins[0].sheet.source}: the columns {format_names(join.heading for join in joins)} each hold the "
            f"table's names, in different orders. Name the right one ({mark_option('sample_column')})."
        )
    return joins[0] if joins else None


def _build_sheet(source: str, worksheet: Worksheet) -> Sheet:
    table = find_table(iter(worksheet.rows), is_sheet=True)
    rows = list(itertools.islice(table.rows, max_count := MAX_CELL_COUNT // len(table.header)))
    if not 0 < len(rows) < max_count:
        cause = "this is too large for a sheet" if rows else "there are no rows below the header"
        raise InputError(f"{cause}. Give a table with a row for each name.")
    cells = ([cell[:MAX_NAME_LENGTH] for cell in split_row(row)] for row in rows)
    return Sheet(source, table.header, list(zip(*cells, strict=True)), table.has_short_header, worksheet.delimiter)


def _list_name_columns(sheets: Sequence[Sheet], names: list[str], heading: str | None) -> Iterable[tuple[Sheet, int]]:
    """Yield each column that may hold `names`, with its sheet: transposed or without a header if it needs to be."""
    normalized_names = set(map(normalize_sample_name, names))
    for sheet in sheets:
        is_name = [bool(cell) and normalize_sample_name(cell) in normalized_names for cell in sheet.header]
        lines = [(cell, *cells) for cell, cells in zip(sheet.header, sheet.columns, strict=True)]
        if is_transposed := sum(is_name) > max(2, len(is_name) / 2):
            sheet = replace(sheet, header=list(lines[0]), columns=list(zip(*lines[1:], strict=True)))
        named_columns = find_headings([heading and sheet.resolve_column(heading, "sample_column")], sheet.header)
        for column in named_columns or sheet.name_columns:
            lacks_header = not is_transposed and is_name[column] and sheet.header[column] not in sheet.columns[column]
            yield replace(sheet, header=[""] * len(lines), columns=list(lines)) if lacks_header else sheet, column


def _build_join(sheet: Sheet, name_column: int, spellings: dict[str, str], names: Sequence[str]) -> Join:
    """Merge the rows of each name, since a sheet may have a row per fraction, file or treatment of a sample."""
    rows_by_name, fields, conflicts = dict[str, list[int]](), dict[str, list[str]](), dict[str, list[str]]()
    for row, name in enumerate(sheet.columns[name_column]):
        rows_by_name.setdefault(name, []).append(row)
    matches = [spellings.get(name, "") for name in names]
    repeated = {name: rows_by_name[name] for name in spellings.values() if len(rows_by_name[name]) > 1}
    rows = [rows_by_name[name][0] if name else -1 for name in matches]
    for column, heading in enumerate(make_unique(name or f"column {i + 1}" for i, name in enumerate(sheet.header))):
        cells = [*sheet.columns[column], ""]
        for name, indices in repeated.items():
            values = {fold_case(cell): cell for cell in sorted({cells[row] for row in indices}) if not is_missing(cell)}
            cells[indices[0]] = min(values.values()) if len(values) == 1 else ""
            if len(values) > 1:
                conflicts.setdefault(heading, []).append(name)
        if column != name_column:
            add_field(fields, heading, list(map(cells.__getitem__, rows)))
    unmatched_names = list(itertools.filterfalse({"", *matches}.__contains__, rows_by_name))
    return Join(sheet, sheet.header[name_column], matches, unmatched_names, fields, conflicts)
