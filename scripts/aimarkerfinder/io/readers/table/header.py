"""Find a table's header among titles, comments and rows that describe the columns, and give its rows one width."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.readers.cells.limits import check_limits, check_name_length
from aimarkerfinder.io.readers.cells.rows import Frame, Row, split_row
from aimarkerfinder.io.readers.formats.base import PLAIN, Format
from aimarkerfinder.io.readers.formats.registry import collect_entries, recognize_format
from aimarkerfinder.io.readers.headings import (
    CLASS_PATTERN,
    ID_PATTERN,
    find_matches,
    is_number,
    is_word,
    match_pattern,
)

PREVIEW_ROW_COUNT, PREVIEW_CELL_COUNT, PREVIEW_CELL_LENGTH = 60, 300, 300
# The rows that are read ahead: a long table needs thousands, and a row of a wide one may have megabytes.
MAX_LOOKAHEAD_ROW_COUNT, MAX_LOOKAHEAD_LENGTH = 5000, 2**22
# A header fills at least this proportion of the widest row's cells, and this proportion of its cells are distinct.
MIN_HEADER_PROPORTION = 0.7
MAX_ROWS_ABOVE_HEADER = 6


@dataclass(frozen=True)
class Table:
    """A table whose header is found.

    Attributes
    ----------
    first_rows, rows
        The rows that were read ahead, and all rows.
    above, label_column
        The rows above the header; and the column of their labels if they describe the columns after it, or else 0.
    has_short_header
        R wrote no heading for the first column. `header` has an empty one for it.
    """

    header: list[str]
    format: Format
    first_rows: list[Row]
    rows: Iterable[Row]
    has_more_rows: bool
    above: list[Row]
    label_column: int = 0
    has_short_header: bool = False

    @property
    def leading_count(self) -> int:
        """The number of columns that precede the values, as far as the labels above or the format say."""
        return 1 + (self.label_column or max(find_matches(self.format.last_annotation, self.header), default=-1))


def find_table(all_rows: Iterable[Row], is_sheet: bool = False) -> Table:
    """Find the header and the format. Each row gets a cell for each heading; those of a sheet may end early."""
    if isinstance(frame := all_rows, Frame):
        column_count = len(frame.header) if len(frame.header) <= PREVIEW_ROW_COUNT else 1
        first_rows = list(frame.format_rows(column_count, MAX_LOOKAHEAD_ROW_COUNT))
        return Table(
            frame.header,
            _recognize_header(frame.header, first_rows),
            first_rows,
            frame,
            len(first_rows) < frame.row_count,
            [],
        )
    first_rows, rows, _ = _read_ahead(iter(all_rows))
    if not (previews := [_preview_row(row) for row in first_rows[:PREVIEW_ROW_COUNT]]):
        raise InputError("the file is empty. Export the table again.")
    index, entries = _find_header_index(previews), [] if is_sheet else collect_entries("FORMATS")
    above, found = first_rows[:index], _recognize_header(split_row(first_rows[index]), first_rows[index + 1 :])
    # A file without a header may have a title too.
    has_only_titles = index > 0 and not any(any(cells[1:]) for cells in previews[:index])
    for start in (0, index) if has_only_titles else (0,):
        remaining = itertools.islice(rows, start, None)
        if section := next(filter(None, (entry.extract_table(previews[start:], remaining) for entry in entries)), None):
            found, above, rows = section
            break
    else:
        rows = itertools.islice(rows, index, None)
    header_row = next(rows)
    check_limits(features=header_row[1].count("\t"))
    header = split_row(header_row)
    header[0] = re.sub(r"^#+ ", "", header[0])
    if label_column := _find_label_column([*map(_preview_row, above), _preview_row(header_row)], found is not PLAIN):
        header, above = _merge_description_block(header_row, above, label_column, found)
    check_name_length(max(header, key=len))

    first_rows, rows, has_more_rows = _read_ahead(rows)
    first_rows = [row for row in first_rows if not _is_comment(row[1], len(header))]
    has_short_header = _lacks_first_heading(header, [text for _, text in first_rows[:PREVIEW_ROW_COUNT]])
    header = [""] * has_short_header + header
    value_columns = find_matches(found.values, header) if found.shape == "columns" else []
    min_width = 1 + max(value_columns or find_matches(".+", header), default=0)
    rows = _pad_rows(rows, len(header), 1 if is_sheet or _are_trimmed(first_rows, min_width) else min_width)
    return Table(header, found, first_rows, rows, has_more_rows, above, label_column, has_short_header)


def find_label_index(cells: Sequence[str]) -> int:
    """Return the index of the first non-empty cell, or 0."""
    return next((index for index, cell in enumerate(cells) if cell), 0)


def _read_ahead(rows: Iterator[Row]) -> tuple[list[Row], Iterator[Row], bool]:
    """Return the first `rows`, all `rows`, and whether those may be more."""
    first_rows, length = [], 0
    for row in itertools.islice(rows, MAX_LOOKAHEAD_ROW_COUNT):
        first_rows.append(row)
        if (length := length + len(row[1])) > MAX_LOOKAHEAD_LENGTH and len(first_rows) > MAX_ROWS_ABOVE_HEADER:
            break
    has_more_rows = len(first_rows) == MAX_LOOKAHEAD_ROW_COUNT or length > MAX_LOOKAHEAD_LENGTH
    return first_rows, itertools.chain(first_rows, rows), has_more_rows


def _preview_row(row: Row) -> list[str]:
    return [cell[:PREVIEW_CELL_LENGTH] for cell in split_row(row, PREVIEW_CELL_COUNT)]


def _recognize_header(header: list[str], rows: list[Row]) -> Format:
    # Signatures lie at either end of a wide header.
    ends = header[:PREVIEW_CELL_COUNT] + header[PREVIEW_CELL_COUNT:][-PREVIEW_CELL_COUNT:]
    first_cells = [split_row(row, 1)[0] for row in rows[:PREVIEW_ROW_COUNT]]
    return recognize_format([cell[:PREVIEW_CELL_LENGTH] for cell in ends], first_cells)


def _find_header_index(previews: list[list[str]]) -> int:
    """Return the first row that a format recognizes, that ends a description block, or that looks like a header."""
    for index, cells in enumerate(previews):
        if index > 2 * MAX_ROWS_ABOVE_HEADER and cells[0] and is_number(cells[-1]):
            break
        words = list(filter(is_word, dict.fromkeys(cells[: PREVIEW_CELL_COUNT // 2])))
        if len(words) > 1 and recognize_format(words) is not PLAIN:
            return index
    for index in range(1, len(previews)):
        if _find_label_column(previews[: index + 1], is_expected=False):
            return index
    index = _find_first_full_row(previews)
    # The last `#` line above it may be the header, as in QIIME's and BIOM's tables.
    comments = find_matches("#(?!q2:).*", [cells[0] for cells in previews[:index]])
    rows = [cells for cells in previews[comments[-1] + 1 :] if cells[0][:1] != "#"] if comments else []
    return comments[-1] if rows and _is_commented_header(previews[comments[-1]], *rows) else index


def _find_first_full_row(previews: list[list[str]]) -> int:
    """Skip comments, titles, which fill few cells, and rows of classes, which repeat their cells."""
    filled = {index: list(filter(None, cells)) for index, cells in enumerate(previews) if cells[0][:1] != "#"}
    width, labels = max(map(len, filled.values()), default=0), [*(cells[0] for cells in previews), ""]
    min_width = min(MIN_HEADER_PROPORTION * width, max(2, width - 1))
    candidates = [
        index
        for index, cells in filled.items()
        if len(cells) + (not labels[index]) >= min_width and (len(set(cells)) > 1 or not labels[index])
    ]
    for index in candidates[:MAX_ROWS_ABOVE_HEADER]:
        is_data = index != candidates[0] and any(map(is_number, filled[index]))
        is_class_row = match_pattern(CLASS_PATTERN, labels[index]) and match_pattern(ID_PATTERN, labels[index + 1])
        if not is_data and not is_class_row and _is_mostly_distinct(filled[index]):
            # R's write.table heads a table of one sample with a single cell.
            is_second_row = index == 1 and len(previews[0]) == 1 and len(previews[1]) == 2
            return 0 if is_second_row and is_number(previews[1][1]) else index
    return next(itertools.chain(candidates, filled), len(previews) - 1)


def _is_commented_header(comment: list[str], first: list[str], *others: list[str]) -> bool:
    """Return whether `comment` is as wide as the rows below it, and the `first` of those is no header."""
    label, filled_count = comment[0].lstrip("# ") or "#", sum(map(bool, comment))
    if not 1 < len(comment) == len(first) or filled_count < MIN_HEADER_PROPORTION * len(first) or label.isdecimal():
        return False
    is_id = match_pattern(ID_PATTERN, label) and not match_pattern(ID_PATTERN, first[0])
    # A row of classes below the header is text above numbers too.
    if is_id or not _is_mostly_distinct(list(filter(None, first))) or match_pattern(CLASS_PATTERN, first[0]):
        return True
    for column, cell in enumerate(first):
        below = [cells[column] for cells in others if column < len(cells)]
        is_heading = match_pattern(CLASS_PATTERN if column else ID_PATTERN, cell)
        if cell not in below and is_word(cell) and (is_heading or 2 * sum(map(is_number, below)) > len(below)):
            return False
    return True


def _find_label_column(previews: list[list[str]], is_expected: bool) -> int:
    """Return the column of the labels if the rows above the last of `previews` form a description block, or else 0.

    Each row of a block is empty up to its label, and the header has the headings of the columns up to the label.
    """
    *above, header = previews
    column = find_label_index(above[-1]) if above else 0
    if not column or 2 * sum(map(is_word, left := header[: column + 1])) <= column + 1 or any(map(is_number, left)):
        return 0
    block = [cells[column:] for cells in above if find_label_index(cells) == column]
    is_class_row = match_pattern(CLASS_PATTERN, block[0][0]) and all(map(is_word, header))
    are_labelled = all(is_word(label) and label not in cells for label, *cells in block)
    return column if are_labelled and (is_expected or len(block) > 1 or is_class_row) else 0


def _merge_description_block(row: Row, above: list[Row], column: int, found: Format) -> tuple[list[str], list[Row]]:
    """Head the columns after `column` with a row of the block, if the cells of the header `row` are not their ids."""
    start, header = column + 1, split_row(row)
    block = [(other, cells) for other in above if find_label_index(cells := split_row(other)) == column]
    labels = [cells[column] for _, cells in block]
    named = find_matches(found.sample_ids if found.shape == "columns" else found.feature_ids, labels)
    candidates = named + find_matches((f"{ID_PATTERN}|biochemical", ".*"), labels)
    indices = [index for index in candidates if _could_be_ids(block[index][1][start:])] or named
    if not indices or (not named and _could_be_ids(header[start:])):
        return header, above
    above = [other for other in above if other != block[indices[0]][0]]
    if any(header[start:]):
        # Metabolon writes the row's label and the column's heading in one cell, as in `Group   HMDB`.
        cell = row[1].split("\t", start)[column].strip()
        *label, heading = re.split(r"\s{2,}", cell, maxsplit=1) if "  " in cell else cell.rsplit(maxsplit=1) or [""]
        header[column] = " ".join(heading.split())
        above.append((row[0], "\t".join([*[""] * column, *(label or [f"line {row[0]}"]), *header[start:]])))
    return [*header[:start], *block[indices[0]][1][start:]], above


def _is_mostly_distinct(cells: Sequence[str]) -> bool:
    return len(set(cells)) >= MIN_HEADER_PROPORTION * len(cells)


def _could_be_ids(cells: Sequence[str]) -> bool:
    return 2 * len(filled := list(filter(None, cells))) > len(cells) and _is_mostly_distinct(filled)


def _is_comment(text: str, width: int) -> bool:
    """Return whether a row is QIIME 2's row of types, or starts with `#` and doesn't fill the table's `width`."""
    if not (start := text[:8].lstrip(" ")).startswith("#"):
        return False
    return text.count("\t") + 1 != width or not text.partition("\t")[2].strip() or start.startswith("#q2:")


def _lacks_first_heading(header: list[str], texts: list[str]) -> bool:
    """Return whether most rows fill one cell more than `header` does, as R's write.table writes them."""
    width = 1 + "\t".join(header).rstrip().count("\t")
    excesses = [text.count("\t") + 1 - len(header) for text in texts if text.rstrip().count("\t") == width]
    # A spreadsheet that saves such a file again pads the header, so its last heading is empty.
    if (is_wider := 2 * len(excesses) > len(texts)) and not any(excesses) and all(header[:-1]):
        raise InputError(
            "the last column has values but no heading. Give it one; or, if R wrote this table, move all headings one "
            "cell to the right."
        )
    return is_wider and min(excesses) > 0


def _are_trimmed(rows: list[Row], width: int) -> bool:
    """Return whether an editor trimmed trailing whitespace: that leaves empty cells in rows, and none at their ends."""
    texts = [text for _, text in rows]
    has_short_rows = sum(0 < text.count("\t") < width - 1 for text in texts) > 1
    return has_short_rows and any("\t\t" in text for text in texts) and not any(text[-1] == "\t" for text in texts)


def _pad_rows(rows: Iterable[Row], width: int, min_width: int) -> Iterator[Row]:
    """Skip comments, and give each row `width` cells. One that ends before `min_width` may have misplaced cells."""
    for row in rows:
        if "#" in (text := row[1])[:3] and _is_comment(text, width):
            continue
        if (count := text.count("\t") + 1) != width:
            cells = text.split("\t")
            if 1 < count < min_width or any(map(str.strip, cells[width:])):
                raise InputError(
                    f"line {row[0]} has {count} cells, and the header has {width}. Give every row a cell for each "
                    "column, and check that the file is complete."
                )
            row = row[0], "\t".join((cells + [""] * width)[:width])
        yield row
