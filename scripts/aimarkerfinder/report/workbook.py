"""The results as a workbook. Only the calculator's own expressions become formulas; all other strings stay text."""

import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from math import isfinite
from typing import Any

import numpy as np
import xlsxwriter

from aimarkerfinder.exceptions import render_options
from aimarkerfinder.pipeline.text import format_term
from aimarkerfinder.report.calculator import Heading, Row, Variable, build_calculator
from aimarkerfinder.report.data import ResultData
from aimarkerfinder.report.sections import OutcomeSections

Table = tuple[Sequence[str], Iterable[Iterable[Any]]]

COLUMN_WIDTH, NAME_COLUMN_WIDTH, TEXT_COLUMN_WIDTH = 18, 40, 120
# Writing takes a second per 150,000 cells. This limit also keeps a sheet within Excel's 2**20 rows.
MAX_CELL_COUNT = 150_000
TRUNCATION_NOTE = "The further rows are left out of this sheet."
CONTRIBUTION_DECIMALS = 4
# A fixed date, so that the same results give the same file.
CREATION_DATE = datetime(2000, 1, 1)


def build_workbook(data: ResultData, statements: list[str], sections: OutcomeSections[Any]) -> bytes:
    """Return results.xlsx. `statements` are the verdict's headline and paragraphs."""
    book = xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True})
    book.set_properties({"title": "AIMarkerFinder results", "created": CREATION_DATE})
    headline, *paragraphs = statements
    summary = _add_table(book, "Summary", [headline], ([paragraph] for paragraph in paragraphs))
    summary.set_column(0, 0, TEXT_COLUMN_WIDTH, book.add_format({"text_wrap": True, "valign": "top"}))
    if data.marker_table.panel.candidates:
        _add_table(book, "Markers", *data.marker_table.list_rows())
    _add_table(book, "Features", list(data.features.columns), data.features.itertuples(index=False))
    output_names = sections.output_names
    if data.fitted.markers:
        _add_calculator(book, build_calculator(data.labels, sections))
        _add_table(book, "Coefficients", *_tabulate_coefficients(data, output_names))
        _add_table(book, "Contributions", *_tabulate_contributions(data, output_names))
    for name, table in _iter_result_tables(data):
        _add_table(book, name, *table)
    book.close()
    return content.getvalue()


def _iter_result_tables(data: ResultData) -> Iterator[tuple[str, Table]]:
    frames = {}
    if results := data.results:
        frames = {
            "Performance": results.performance,
            "Held out": results.held_out[results.held_out.model == "formula"],
            "Cut-offs": results.diagnostics.get("cutoffs"),
        }
    for name, frame in (frames | {"Samples": data.participants}).items():
        if frame is not None:
            yield name, (list(frame.columns), frame.itertuples(index=False))
    if data.left_out:
        yield (
            "Left out",
            (
                ["reason", "name"],
                ((render_options(why), name) for why, names in data.left_out.items() for name in names),
            ),
        )


def _tabulate_coefficients(data: ResultData, output_names: list[str]) -> Table:
    rows = (
        [
            output_names[item.output_index],
            data.get_term_label(item.term),
            format_term(item.term) if item.term else "",
            item.value,
            *item.refit,
        ]
        for item in data.coefficients
    )
    return ["score of", "marker", "term", "coefficient", "unpenalised refit", "low", "high"], rows


def _tabulate_contributions(data: ResultData, output_names: list[str]) -> Table:
    """Return a row per training sample and score: the intercept, each marker's contribution, and their sum."""
    sample_ids, formula = data.training_set.dataset.sample_ids, data.fitted.model.get_predictors().formula
    contributions = formula.compute_contributions(data.scaled_markers)
    intercepts = np.broadcast_to(formula.coefficients[:1], (len(sample_ids), 1, len(output_names)))
    parts = np.concatenate([intercepts, contributions], axis=1)
    values = np.concatenate([parts, parts.sum(axis=1, keepdims=True)], axis=1).round(CONTRIBUTION_DECIMALS)
    outputs = np.flatnonzero(formula.coefficients.any(axis=0))
    rows = (
        [sample_ids[row], output_names[output], *values[row, :, output].tolist()]
        for row in np.argsort(sample_ids)
        for output in outputs
    )
    return [
        "training sample",
        "score of",
        "intercept",
        *map(data.labels.get_full_label, data.fitted.markers),
        "score",
    ], rows


def _add_table(book: Any, name: str, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> Any:
    sheet, bold = book.add_worksheet(name), book.add_format({"bold": True})
    for column_index, heading in enumerate(header):
        sheet.write_string(0, column_index, heading, bold)
    for row_index, row in enumerate(rows, 1):
        if row_index * len(header) > MAX_CELL_COUNT:
            sheet.write_string(row_index, 0, TRUNCATION_NOTE, bold)
            break
        for column_index, cell in enumerate(row):
            _write_constant(sheet, row_index, column_index, cell)
    sheet.set_column(0, len(header), COLUMN_WIDTH)
    sheet.freeze_panes(1, 0)
    return sheet


def _add_calculator(book: Any, rows: list[Row]) -> None:
    sheet, bold = book.add_worksheet("Calculator"), book.add_format({"bold": True})
    input_format = book.add_format({"bg_color": "#FFF2CC", "border": 1})
    for row_index, row in enumerate(rows):
        for column_index, cell in enumerate(row):
            if isinstance(cell, Heading):
                sheet.write_string(row_index, column_index, cell, bold)
            elif not isinstance(cell, Variable):
                _write_constant(sheet, row_index, column_index, cell)
            elif cell.expression:
                # An empty result makes every program calculate it on opening.
                sheet.write_formula(row_index, column_index, f"={cell.expression}", None, "")
            elif cell.constant is None:
                sheet.write_blank(row_index, column_index, None, input_format)
            else:
                _write_constant(sheet, row_index, column_index, cell.constant)
    sheet.set_column(0, 0, NAME_COLUMN_WIDTH)
    sheet.set_column(1, max(map(len, rows)), COLUMN_WIDTH)


def _write_constant(sheet: Any, row_index: int, column_index: int, cell: Any) -> None:
    if isinstance(cell, str):
        if cell:
            sheet.write_string(row_index, column_index, cell)
    elif isfinite(cell):
        sheet.write_number(row_index, column_index, cell)
