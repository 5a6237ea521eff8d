"""Read a delimited text file as rows of cells."""

import codecs
import csv
import gzip
import io
import itertools
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from math import inf
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.readers.cells.limits import LIMITS, check_limits, check_table_size
from aimarkerfinder.io.readers.cells.rows import Row, Worksheet

# With a sample of one character, the first encoding that is valid wins. Statistics misread UTF-8 with one Greek letter.
DECODING: dict[str, Any] = {
    "cp_isolation": ["utf_8", "utf_16", "cp1252"],
    "steps": 1,
    "chunk_size": 1,
    "threshold": inf,
    "preemptive_behaviour": False,
}
DELIMITERS = "\t;,"
PREVIEW_LINE_COUNT = 100
MAX_LINES_PER_CELL = 20
BLOCK_SIZE = 2**18
# A count that is extrapolated from the start of a file is multiplied by this, so that only a clear excess is refused.
EXTRAPOLATION_FACTOR = 0.8


@contextmanager
def open_content(path: Path) -> Iterator[io.BufferedIOBase]:
    """Open the decompressed content of `path`. Gzip is detected by signature: Galaxy names every file `.dat`."""
    check_limits(bytes=path.stat().st_size)
    with io.BufferedReader(io.BytesIO(_read_pipe(path))) if path.is_fifo() else path.open("rb") as file:
        try:
            yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"the gzip file is damaged ({error}). Upload or copy it again.") from None


def read_lines(path: Path) -> list[str]:
    """Return the lines of a text file."""
    lines = list(itertools.islice(itertools.chain.from_iterable(_read_blocks(path, inf)), LIMITS["rows"] + 1))
    check_limits(rows=len(lines))
    return lines


def read_text(path: Path, memory_limit: float) -> Worksheet:
    """Return the rows of a text file, which is read as they are iterated."""
    blocks = _read_blocks(path, memory_limit)
    first_block = next(blocks, [])
    delimiter = _detect_delimiter(first_block)
    lines = itertools.chain(first_block, itertools.chain.from_iterable(blocks))
    return Worksheet(_split_rows(lines, delimiter), delimiter)


@cache
def _read_pipe(path: Path) -> bytes:
    """Hold a pipe's content, since a file is opened once to recognize it, and again to read it."""
    return path.read_bytes()


def _read_blocks(path: Path, memory_limit: float) -> Iterator[list[str]]:
    """Yield blocks of whole lines. The limits are checked on the totals that the blocks so far predict."""
    byte_count, line_count, cell_count, checked_count, file_size = 0, 0, 0, 0, path.stat().st_size
    with open_content(path) as stream:
        # A block of UTF-16 can't end at a newline byte.
        is_utf16 = stream.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        stream.seek(0)
        while block := stream.read(2**29 if is_utf16 else BLOCK_SIZE):
            line_end = stream.readline(LIMITS["bytes_in_a_line"] + 1)
            check_limits(bytes_in_a_line=len(line_end))
            decoded = from_bytes(block + line_end, **DECODING).best()
            if decoded is None or "\0" in (text := str(decoded)):
                raise InputError(
                    "this is not plain text or another supported format. Save the table as tab-separated text or CSV "
                    "in UTF-8, as xlsx or as Parquet."
                )
            lines = (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).split("\n")
            if not lines[-1]:
                lines.pop()
            byte_count, line_count = byte_count + len(block) + len(line_end), line_count + len(lines)
            cell_count += len(lines) * max(map(lines[-1].count, DELIMITERS + " ")) if lines else 0
            factor = max(1, EXTRAPOLATION_FACTOR * file_size / getattr(stream, "fileobj", stream).tell())
            check_limits(bytes=factor * byte_count, lines=factor * line_count)
            if cell_count > 2 * checked_count:
                check_table_size(factor * cell_count, memory_limit, checked_count := cell_count)
            yield lines


def _detect_delimiter(lines: list[str]) -> str:
    """Return the delimiter that gives the most lines an equal number of cells."""
    lines = list(itertools.islice(filter(str.strip, lines), PREVIEW_LINE_COUNT))
    lines = [re.sub(r'"[^"]*"', "x", line).strip(" ") for line in lines]
    lines = [line for line in lines if not line.startswith("#")] or lines
    if 2 * sum("\t" in line for line in lines) > len(lines):
        return "\t"
    counts = {delimiter: [line.count(delimiter) for line in lines if delimiter in line] for delimiter in DELIMITERS}
    if 2 * max(map(len, counts.values())) <= len(lines):
        # Names contain spaces too, so spaces separate cells only if no other delimiter is in most lines.
        counts[" "] = [len(line.split()) for line in lines if " " in line]
    return max(counts, key=lambda delimiter: max(Counter(counts[delimiter]).values(), default=0))


def _split_rows(all_lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    lines = enumerate(all_lines, 1)
    lookahead: list[Row] = []
    while entry := lookahead.pop(0) if lookahead else next(lines, None):
        number, line = entry
        quoted: list[str] = []
        if '"' in line:
            # The csv module is slow, and the cells after the last quote don't need it.
            end = -1 if (is_open := line.count('"') % 2 == 1) else line.find(delimiter, line.rfind('"'))
            if is_open:
                lookahead += itertools.islice(lines, MAX_LINES_PER_CELL - len(lookahead))
            texts = [line if end < 0 else line[:end], *(text for _, text in lookahead if is_open)]
            reader = csv.reader(
                (f"{text}\n" for text in texts), delimiter=delimiter, skipinitialspace=True, strict=is_open
            )
            try:
                quoted = [cell.replace("\t", " ") for cell in next(reader)]
            except csv.Error:
                pass  # A quote that is never closed is text.
            else:
                del lookahead[: reader.line_num - 1]
                line = "" if end < 0 else line[end:]
        if delimiter == " ":
            line = "\t".join([*quoted, *line.split()])
        elif quoted or delimiter != "\t":
            line = "\t".join(quoted) + (line if delimiter == "\t" else line.replace("\t", " ").replace(delimiter, "\t"))
        if line and not line.isspace():
            yield number, line
