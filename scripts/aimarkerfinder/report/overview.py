"""The first page as three small tables, which Galaxy's invocation report shows without scrolling."""

import re
from collections.abc import Iterable

from aimarkerfinder.exceptions import render_options
from aimarkerfinder.io.tsv import escape_cell
from aimarkerfinder.pipeline.text import format_score_lines
from aimarkerfinder.report.blocks import Block
from aimarkerfinder.report.data import ResultData
from aimarkerfinder.report.frame import MAX_COEFFICIENTS_ON_FIRST_PAGE, describe_z_scores
from aimarkerfinder.report.page_tables import CONFIRMED_LEGEND
from aimarkerfinder.report.verdict import Verdict

# Galaxy puts a longer table in a scroll box.
MAX_ROW_COUNT = 13
# A quoted class name, which stays as it is, or a z-score's variable.
VARIABLE_PATTERN = re.compile(r'"(?:[^"\\]|\\.)*"|\bz(\d+)\b')


def build_overview(data: ResultData, verdict: Verdict, first_page: list[Block]) -> dict[str, str]:
    """Return the verdict, the table of `first_page` and the score lines, by file name."""
    cautions = [f"Caution: {text}" for text in verdict.cautions]
    statements = [
        f"{verdict.headline}.",
        *verdict.paragraphs,
        *cautions,
        *[CONFIRMED_LEGEND] * bool(data.fitted.markers),
    ]
    marker_rows = next((block.rows for block in first_page if block.rows), [["There is no candidate."]])
    if (feature_count := len(data.shown_features)) >= MAX_ROW_COUNT:
        remainder = ["…", f"and {feature_count - MAX_ROW_COUNT + 2} more: see the report"]
        marker_rows = [*marker_rows[: MAX_ROW_COUNT - 1], remainder + [""] * (len(marker_rows[0]) - len(remainder))]
    return {
        "overview/verdict.tsv": _format_rows([render_options(statement)] for statement in statements),
        "overview/markers.tsv": _format_rows(marker_rows),
        "overview/formula.tsv": _format_rows([line] for line in _list_score_lines(data)),
    }


def _list_score_lines(data: ResultData) -> list[str]:
    if not data.fitted.markers:
        return ["No markers were found, so there is no formula."]
    if len(data.coefficients) > MAX_COEFFICIENTS_ON_FIRST_PAGE:
        return ["The formula is too long for this page. It is in the report's appendix."]
    labels = [data.labels.get_short_label(name) for name in data.fitted.markers]
    lines = [
        line.removeprefix("# ")
        if line.startswith("#")
        else VARIABLE_PATTERN.sub(lambda match: f"z({labels[int(match[1]) - 1]})" if match[1] else match[0], line)
        for line in format_score_lines(data.fitted)
    ]
    return [*lines, f"z(marker) is the marker's {describe_z_scores(data)}."]


def _format_rows(rows: Iterable[list[str]]) -> str:
    """Join the cells without quoting, which Galaxy would show. It hides a line that starts with '#'."""
    lines = ("\t".join(str(escape_cell(" ".join(cell.split()))) for cell in row) for row in rows)
    return "".join(f" {line}\n" if line.startswith("#") else f"{line}\n" for line in lines)
