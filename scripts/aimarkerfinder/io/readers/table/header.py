"""Find a table's header among titles, comments and rows that describe the columns, and give its rows one width."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.readers.cells import MAX_NAME_LENGTH, Worksheet, check_limits, check_name_length
from aimarkerfinder.io.readers.cells.worksheet import Frame, Row, join_cells, split_row
from aimarkerfinder.io.readers.formats.base import PLAIN, Format
from aimarkerfinder.io.readers.formats.registry import list_formats, recognize_format
from aimarkerfinder.io.readers.headings import (
    CLASS_PATTERN,
    ID_PATTERN,
    NO_RESULT_PATTERN,
    NUMBER_LIKE_PATTERN,
    find_matches,
    find_preferred,
    matches_pattern,
)

PREVIEW_ROW_COUNT, PREVIEW_CELL_COUNT, PREVIEW_CELL_LENGTH = 60, 300, 300
# The rows that are read ahead: a long table needs thousands, and a row of a wide one may have megabytes.
MAX_LOOKAHEAD_ROW_COUNT, MAX_LOOKAHEAD_LENGTH = 5000, 2**22
# A header fills at least this proportion of the widest row's cells, and this proportion of its cells are distinct.
MIN_HEADER_PROPORTION = 0.7
MAX_ROWS_ABOVE_HEADER = 6
MAX_SHEET_CELL_COUNT = 50_000_000


@dataclass(frozen=True, kw_only=True)
class Table:
    """A table whose header is found.

    Attributes
    ----------
    above, label_column
        The rows above the header, and the column of their labels if they form a block that describes the columns
        after it.
    unnamed_column_count
        1 if R wrote no heading for the first column, else 0. `header` has an empty heading for it.
    first_rows, rows
        The rows that were read ahead, and all rows. `is_complete` says whether they are the same.
    """

    header: list[str]
    format: Format
    above: list[Row]
    label_column: int | None = None
    unnamed_column_count: int = 0
    first_rows: list[Row]
    rows: Iterator[Row] | Frame
    is_complete: bool


@dataclass(frozen=True)
class TextTable:
    """A sheet's cleaned cells. The other attributes are those of `Table` and `Worksheet`."""

    header: list[str]
    rows: list[list[str]]
    unnamed_column_count: int
    delimiter: str


def read_text_table(worksheet: Worksheet) -> TextTable:
    """Read a table of names, such as a sample sheet. Its rows may end early, as hand-typed ones do."""
    table = find_table(Worksheet(iter(worksheet.rows)), is_sheet=True)
    rows = list(itertools.islice(table.rows, max_count := MAX_SHEET_CELL_COUNT // len(table.header)))
    if not 0 < len(rows) < max_count:
        cause = "this is too large for a sheet" if rows else "there are no rows below the header"
        raise InputError(f"{cause}. Give a table with a row for each name.")
    cells = [[cell[:MAX_NAME_LENGTH] for cell in split_row(row)] for row in rows]
    return TextTable(table.header, cells, table.unnamed_column_count, worksheet.delimiter)


def find_table(worksheet: Worksheet, is_sheet: bool = False) -> Table:
    """Find the header and the format. Each row that the table yields has a cell for each heading."""
    if isinstance(frame := worksheet.rows, Frame):
        is_narrow = len(frame.header) <= PREVIEW_ROW_COUNT
        first_rows = list(frame.format_rows(range(len(frame.header) if is_narrow else 1), MAX_LOOKAHEAD_ROW_COUNT))
        found = _recognize_header(frame.header, first_rows)
        is_complete = frame.row_count == len(first_rows)
        return Table(
            header=frame.header, format=found, above=[], first_rows=first_rows, rows=frame, is_complete=is_complete
        )

    first_rows, rows, _ = _read_ahead(iter(worksheet.rows))
    if not first_rows:
        raise InputError("the file is empty. Export the table again.")
    previews = [_preview_row(row) for row in first_rows[:PREVIEW_ROW_COUNT]]
    sections = (entry.extract_table(previews, rows) for entry in ([] if is_sheet else list_formats()))
    if section := next(filter(None, sections), None):
        above, found, rows = section.above, section.format, section.rows
        header_row = next(rows)
    else:
        *above, header_row = itertools.islice(rows, _find_header_index(previews) + 1)
        found = _recognize_header(split_row(header_row), first_rows[len(above) + 1 :])
    check_limits(features=header_row[1].count("\t"))
    header = split_row(header_row)
    header[0] = re.sub(r"^#+ ", "", header[0])
    label_column = _find_label_column([*map(_preview_row, above), _preview_row(header_row)], found is not PLAIN)
    if label_column is not None:
        header, above = _merge_description_block(header_row, above, label_column, found)
    check_name_length(max(header, key=len))

    rows = (row for row in rows if "#" not in row[1][:3] or not _is_comment(row, len(header)))
    first_rows, rows, is_complete = _read_ahead(rows)
    unnamed_column_count = int(_lacks_first_heading(header, first_rows[:PREVIEW_ROW_COUNT]))
    header = [""] * unnamed_column_count + header
    value_columns = find_preferred(found.values, header) if found.shape == "columns" else []
    min_width = 1 if is_sheet else 1 + max(value_columns or find_matches(".+", header), default=0)
    return Table(
        header=header,
        format=found,
        above=above,
        label_column=label_column,
        unnamed_column_count=unnamed_column_count,
        first_rows=first_rows,
        rows=_pad_rows(rows, len(header), 1 if _are_trimmed(first_rows, min_width) else min_width),
        is_complete=is_complete,
    )


def find_label_index(cells: Sequence[str]) -> int:
    """Return the index of the first non-empty cell, or 0."""
    return next((index for index, cell in enumerate(cells) if cell), 0)


def _read_ahead(rows: Iterator[Row]) -> tuple[list[Row], Iterator[Row], bool]:
    """Return the first `rows`, all `rows`, and whether those are the same."""
    first_rows, length = [], 0
    for row in rows:
        first_rows.append(row)
        is_long = (length := length + len(row[1])) > MAX_LOOKAHEAD_LENGTH and len(first_rows) > MAX_ROWS_ABOVE_HEADER
        if is_long or len(first_rows) == MAX_LOOKAHEAD_ROW_COUNT:
            return first_rows, itertools.chain(first_rows, rows), False
    return first_rows, iter(first_rows), True


def _preview_row(row: Row) -> list[str]:
    return [cell[:PREVIEW_CELL_LENGTH] for cell in split_row(row, PREVIEW_CELL_COUNT)]


def _recognize_header(header: list[str], rows: list[Row]) -> Format:
    # Signatures lie at either end of a wide header.
    ends = header[:PREVIEW_CELL_COUNT] + header[PREVIEW_CELL_COUNT:][-PREVIEW_CELL_COUNT:]
    first_cells = [split_row(row, 1)[0] for row in rows[:PREVIEW_ROW_COUNT]]
    return recognize_format([cell[:PREVIEW_CELL_LENGTH] for cell in ends], first_cells)


def _find_header_index(previews: list[list[str]]) -> int:
    for index, cells in enumerate(previews):
        if index > 2 * MAX_ROWS_ABOVE_HEADER and cells[0] and NUMBER_LIKE_PATTERN.fullmatch(cells[-1]):
            break
        words = list(filter(_is_word, dict.fromkeys(cells[: PREVIEW_CELL_COUNT // 2])))
        if len(words) > 1 and recognize_format(words) is not PLAIN:
            return index
    for index in range(1, len(previews)):
        if _find_label_column(previews[: index + 1], is_expected=False) is not None:
            return index
    index = _find_first_full_row(previews)
    # The last `#` line above it may be the header, as in QIIME's and BIOM's tables.
    comments = find_matches("#(?!q2:).*", [cells[0] for cells in previews[:index]])
    rows = [cells for cells in previews[comments[-1] + 1 :] if cells[0][:1] != "#"] if comments else []
    return comments[-1] if rows and _is_commented_header(previews[comments[-1]], rows) else index


def _find_first_full_row(previews: list[list[str]]) -> int:
    """Skip comments, titles, which fill few cells, and rows of classes, which repeat their cells."""
    filled = {index: list(filter(None, cells)) for index, cells in enumerate(previews) if cells[0][:1] != "#"}
    width = max(map(len, filled.values()), default=0)
    min_width = min(MIN_HEADER_PROPORTION * width, max(2, width - 1))
    candidates = [
        index
        for index, cells in filled.items()
        if len(cells) + (not previews[index][0]) >= min_width and (len(set(cells)) > 1 or not previews[index][0])
    ]
    for index in candidates[:MAX_ROWS_ABOVE_HEADER]:
        is_data = index != candidates[0] and any(map(NUMBER_LIKE_PATTERN.fullmatch, filled[index]))
        next_label = previews[index + 1][0] if index + 1 < len(previews) else ""
        is_class_row = matches_pattern(CLASS_PATTERN, previews[index][0]) and matches_pattern(ID_PATTERN, next_label)
        if not is_data and not is_class_row and _is_mostly_distinct(filled[index]):
            # R's write.table heads a table of one sample with a single cell.
            is_second_row = index == 1 and len(previews[0]) == 1 and len(previews[1]) == 2
            return 0 if is_second_row and NUMBER_LIKE_PATTERN.fullmatch(previews[1][1]) else index
    return candidates[0] if candidates else next(iter(filled), len(previews) - 1)


def _is_commented_header(comment: list[str], rows: list[list[str]]) -> bool:
    """Return whether `comment` is as wide as the `rows` below it, and none of those is a header."""
    first, *others = rows
    label, filled = comment[0].lstrip("# ") or "#", list(filter(None, comment))
    if not 1 < len(comment) == len(first) or len(filled) < MIN_HEADER_PROPORTION * len(first) or label.isdecimal():
        return False
    if not _is_mostly_distinct(list(filter(None, first))):
        return True
    if matches_pattern(ID_PATTERN, label) and not matches_pattern(ID_PATTERN, first[0]):
        return True
    for column, cell in enumerate(first):
        below = [cells[column] for cells in others if column < len(cells)]
        if cell in below or not _is_word(cell):
            continue
        is_above_numbers = 2 * sum(bool(NUMBER_LIKE_PATTERN.fullmatch(other)) for other in below) > len(below) > 0
        if is_above_numbers or matches_pattern(CLASS_PATTERN if column else ID_PATTERN, cell):
            # A row of classes below the header is text above numbers too.
            return matches_pattern(CLASS_PATTERN, first[0])
    return True


def _find_label_column(previews: list[list[str]], is_expected: bool) -> int | None:
    """Return the column of the labels, if the rows above the last of `previews` form a description block.

    Each row of a block is empty up to its label, and the header has the headings of the columns up to the label.
    """
    *above, header = previews
    if not above or not (column := find_label_index(above[-1])):
        return None
    left_headings = header[: column + 1]
    if 2 * sum(map(_is_word, left_headings)) <= column + 1 or any(map(NUMBER_LIKE_PATTERN.fullmatch, left_headings)):
        return None
    block = [cells[column:] for cells in above if find_label_index(cells) == column]
    if not all(_is_word(label) and label not in cells for label, *cells in block):
        return None
    is_class_row = matches_pattern(CLASS_PATTERN, block[0][0]) and all(map(_is_word, header))
    return column if is_expected or len(block) > 1 or is_class_row else None


def _merge_description_block(
    row: Row, above: list[Row], label_column: int, found: Format
) -> tuple[list[str], list[Row]]:
    """Head the value columns with a row of the block, if the cells of the header `row` are not their ids."""
    start, header = label_column + 1, split_row(row)
    block = {other: cells for other in above if find_label_index(cells := split_row(other)) == label_column}
    rows, labels = list(block), [cells[label_column] for cells in block.values()]
    id_rows = find_preferred(found.sample_ids if found.shape == "columns" else found.feature_ids, labels)
    if not id_rows and _could_be_ids(header[start:]):
        return header, above
    candidates = id_rows + find_preferred((f"{ID_PATTERN}|biochemical", ".*"), labels)
    if not (id_rows := [index for index in candidates if _could_be_ids(block[rows[index]][start:])] or id_rows):
        return header, above
    above = [other for other in above if other != rows[id_rows[0]]]
    if any(header[start:]):
        # Metabolon writes the row's label and the column's heading in one cell, as in `Group   HMDB`.
        cell = row[1].split("\t", start)[label_column].strip()
        *label, heading = re.split(r"\s{2,}", cell, maxsplit=1) if "  " in cell else cell.rsplit(maxsplit=1) or [""]
        header[label_column] = " ".join(heading.split())
        above.append(join_cells(row[0], [*[""] * label_column, *(label or [f"line {row[0]}"]), *header[start:]]))
    return [*header[:start], *block[rows[id_rows[0]]][start:]], above


def _is_word(cell: str) -> bool:
    return not (NUMBER_LIKE_PATTERN.fullmatch(cell) or NO_RESULT_PATTERN.fullmatch(cell))


def _is_mostly_distinct(cells: Sequence[str]) -> bool:
    return len(set(cells)) >= MIN_HEADER_PROPORTION * len(cells)


def _could_be_ids(cells: Sequence[str]) -> bool:
    filled = list(filter(None, cells))
    return 2 * len(filled) > len(cells) and _is_mostly_distinct(filled)


def _is_comment(row: Row, width: int) -> bool:
    """Return whether `row` is QIIME 2's row of types, or starts with `#` and doesn't fill the table's `width`."""
    cells = split_row(row)
    is_short = len(cells) != width or not any(cells[1:])
    return cells[0].startswith("#") and (is_short or cells[0].startswith("#q2:"))


def _lacks_first_heading(header: list[str], rows: Sequence[Row]) -> bool:
    """Return whether `rows` have one cell more than `header`, as R's write.table writes them."""

    def is_filled_up_to(width: int) -> bool:
        last_cells = [text.rpartition("\t")[2].strip() for _, text in rows if text.count("\t") + 1 == width]
        return 2 * len(last_cells) > len(rows) and 2 * sum(map(bool, last_cells)) > len(last_cells)

    # A spreadsheet that saves such a file again pads the header, so its last heading is empty.
    if all(header[:-1]) and not header[-1] and is_filled_up_to(len(header)):
        raise InputError(
            "the last column has values but no heading. Give it one; or, if R wrote this table, move all headings one "
            "cell to the right."
        )
    return is_filled_up_to(len(header) + 1)


def _are_trimmed(rows: list[Row], width: int) -> bool:
    """Return whether an editor trimmed trailing whitespace: that leaves empty cells in rows, and none at their ends."""
    texts = [text for _, text in rows]
    has_short_rows = sum(0 < text.count("\t") < width - 1 for text in texts) > 1
    return has_short_rows and any("\t\t" in text for text in texts) and not any(text[-1] == "\t" for text in texts)


def _pad_rows(rows: Iterable[Row], width: int, min_width: int) -> Iterator[Row]:
    """Give each row `width` cells. One that lacks a cell before `min_width` may have its cells in the wrong columns."""
    for row in rows:
        if (count := row[1].count("\t") + 1) != width:
            cells = row[1].split("\t")
            if 1 < count < min_width or any(map(str.strip, cells[width:])):
                raise InputError(
                    f"line {row[0]} has {count} cells, and the header has {width}. Give every row a cell for each "
                    "column, and check that the file is complete."
                )
            row = join_cells(row[0], (cells + [""] * width)[:width])
        yield row
