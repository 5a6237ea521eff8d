"""Three small tables that Galaxy's invocation report shows without scrolling."""

import re
from collections.abc import Iterable

from aimarkerfinder.io.tsv import escape_cell
from aimarkerfinder.pipeline.text import format_score_lines
from aimarkerfinder.report.data import ReportData
from aimarkerfinder.report.phrases import describe_direction, format_percent, format_yes_no
from aimarkerfinder.report.verdict import Verdict

# A quoted class name, which stays as it is, or a z-score's variable.
VARIABLE_PATTERN = re.compile(r'"(?:[^"\\]|\\.)*"|\bz(\d+)\b')


def build_overview(data: ReportData, verdict: Verdict) -> dict[str, str]:
    """Return the verdict, the markers and the score lines, by file name."""
    statements = [f"{verdict.headline}.", verdict.performance, *(f"Caution: {text}" for text in verdict.cautions)]
    return {
        "overview/verdict.tsv": _format_rows([statement] for statement in statements),
        "overview/markers.tsv": _format_rows(_list_marker_rows(data)),
        "overview/formula.tsv": _format_rows([line] for line in _list_score_lines(data)),
    }


def _list_marker_rows(data: ReportData) -> list[list[str]]:
    table, markers = data.marker_table, data.fitted.markers
    columns = {
        "Marker": [data.labels.get_full_label(name) for name in markers],
        "Direction": [describe_direction(table.evidence[name]) for name in markers],
        "Confirmed": [format_yes_no(table.is_confirmed(name)) for name in markers],
    }
    if table.frequencies:
        columns["Folds that chose it"] = [format_percent(table.frequencies.get(name, 0)) for name in markers]
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def _list_score_lines(data: ReportData) -> list[str]:
    if not data.fitted.markers:
        return ["No markers were found, so there is no formula."]
    labels = [data.labels.get_short_label(name) for name in data.fitted.markers]
    return [
        VARIABLE_PATTERN.sub(lambda match: f"z({labels[int(match[1]) - 1]})" if match[1] else match[0], line)
        for line in format_score_lines(data.fitted)
        if not line.startswith("#")
    ]


def _format_rows(rows: Iterable[list[str]]) -> str:
    """Join the cells without quoting, which Galaxy would show. It hides a line that starts with '#'."""
    lines = ("\t".join(str(escape_cell(" ".join(cell.split()))) for cell in row) for row in rows)
    return "".join(f" {line}\n" if line.startswith("#") else f"{line}\n" for line in lines)
