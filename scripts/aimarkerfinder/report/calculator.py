"""The workbook's calculator: the formula and the tree as spreadsheet formulas, from `pipeline.text`'s expressions."""

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from xlsxwriter.utility import xl_rowcol_to_cell

from aimarkerfinder.models.formula import Formula
from aimarkerfinder.pipeline import text
from aimarkerfinder.pipeline.fitted import FittedPipeline
from aimarkerfinder.preprocessing.descriptions import describe_size_factor
from aimarkerfinder.preprocessing.normalization import Normalizer
from aimarkerfinder.report.labels import FeatureLabels
from aimarkerfinder.utils.formatting import format_number

if TYPE_CHECKING:
    from aimarkerfinder.report.sections import OutcomeSections

INSTRUCTIONS = "Type a sample's raw values into the yellow cells. Leave a missing value empty."
NAME_PATTERN = re.compile(r"\b[a-z][a-z0-9_]*")


@dataclass(frozen=True)
class Variable:
    """A cell to which expressions refer by `name`.

    It holds `expression`, written in our variables and functions; else `constant`; else it takes the user's input.
    """

    name: str
    expression: str = ""
    constant: str | float | None = None


class Heading(str):
    """Text in bold."""


Row = list[Variable | str | float]


def build_calculator(labels: FeatureLabels, sections: "OutcomeSections[Any]") -> list[Row]:
    """Return the rows of the sheet. Each `Variable` with an expression has it in spreadsheet syntax."""
    fitted = sections.fitted
    results, details = sections.build_calculator_rows(text.format_scores(fitted.model.get_predictors().formula))
    tree_result, leaf_rows = _build_tree_rows(sections)
    is_empty = f"COUNTA(x1:x{len(fitted.markers)})=0"
    result_rows: list[Row] = [
        [Heading(label), Variable("", f'IF({is_empty},"",{value})')] for label, value in (results | tree_result).items()
    ]
    rows: list[Row] = [
        [INSTRUCTIONS],
        [],
        *result_rows,
        [],
        *_build_size_factor_rows(fitted),
        *_build_marker_rows(fitted, labels, sections.output_names),
        [],
        *details,
        [],
        *leaf_rows,
    ]
    return _resolve_names(rows)


def _build_size_factor_rows(fitted: FittedPipeline) -> list[Row]:
    rows: list[Row] = []
    for symbol, normalizer in text.get_normalizers(fitted).items():
        definition = f"It is {describe_size_factor(normalizer)}."
        if normalizer.method == "ratios":
            factor = Variable(symbol, _format_ratio_factor(normalizer, fitted.markers))
        else:
            factor, definition = Variable(symbol), f"{definition} The predict step writes it."
        rows.append([f"Size factor {symbol}", factor, definition])
    return [*rows, []] if rows else []


def _format_ratio_factor(normalizer: Normalizer, markers: list[str]) -> str:
    """Return the size factor of a ratio model, which skips the markers that are missing or not detected."""
    terms, counts = [], []
    for name, reference in zip(normalizer.feature_ids, map(format_number, normalizer.reference), strict=True):
        raw = f"x{markers.index(name) + 1}"
        condition, term = f"{raw}>0", f"LN({raw}/{reference})"
        if normalizer.is_additive:
            condition, term = f"ISNUMBER({raw})", f"{raw}-({reference})"
        terms.append(f"IF({condition},{term},0)")
        counts.append(f"IF({condition},1,0)")
    mean = f"({'+'.join(terms)})/MAX(1,{'+'.join(counts)})"
    return mean if normalizer.is_additive else f"EXP({mean})"


def _build_marker_rows(fitted: FittedPipeline, labels: FeatureLabels, output_names: list[str]) -> list[Row]:
    formula, normalizers = fitted.model.get_predictors().formula, text.get_normalizers(fitted)
    outputs = np.flatnonzero(formula.coefficients.any(axis=0))
    headings = ["Marker", "Raw value", "Value used", "z", *(f"Contribution: {output_names[i]}" for i in outputs)]
    rows: list[Row] = [list(map(Heading, headings))]
    for index, (name, symbol) in enumerate(zip(fitted.markers, text.get_size_factor_symbols(fitted), strict=True)):
        raw, used, fill = f"x{index + 1}", f"used{index + 1}", format_number(fitted.scaler.fill[index])
        # Unlike MIN and MAX, arithmetic fails on text.
        normalized = f"{raw}{'-' if symbol and normalizers[symbol].is_additive else '/'}{symbol or 1}"
        term = fitted.covariate_terms.get(name)
        coding = f" (type 1 for '{term.level}', and else 0)" if term and term.level else ""
        contributions = text.format_scores(_extract_marker_terms(formula, index))
        rows.append(
            [
                labels.get_full_label(name) + coding,
                Variable(raw),
                Variable(used, f"IF(ISBLANK({raw}),{fill},{normalized})"),
                Variable(f"z{index + 1}", text.format_scaling(fitted.scaler, index, used)),
                *(Variable("", contributions[output]) for output in outputs),
            ]
        )
    return [*rows, ["Intercept", "", "", "", *formula.coefficients[0, outputs].tolist()]]


def _extract_marker_terms(formula: Formula, marker_index: int) -> Formula:
    """Return the part of `formula` that `Formula.compute_contributions` attributes to one marker."""
    proportions = [term.marker_indices.count(marker_index) / len(term.marker_indices) for term in formula.terms]
    return replace(formula, coefficients=formula.coefficients * np.r_[0, proportions][:, None])


def _build_tree_rows(sections: "OutcomeSections[Any]") -> tuple[dict[str, str], list[Row]]:
    model, noun, class_names = sections.fitted.model, sections.prediction_noun, sections.link.get_class_names()
    rows: list[Row] = [[Heading(f"{noun} in each leaf of the tree"), Heading("Reached")]]
    for number, (leaf, bounds) in enumerate(model.get_predictors().tree.iter_leaves(), 1):
        conditions = [
            f"used{index + 1}{operator}{format_number(limit)}"
            for index, limits in bounds.items()
            for operator, limit in zip((">", "<="), limits, strict=True)
            if limit is not None
        ]
        prediction = model.predict_leaf(leaf)
        value: str | float = float(prediction.values[0, 0])
        if class_names and prediction.labels is not None:
            value = class_names[prediction.labels[0]]
        is_reached = f"IF(AND({','.join(conditions) or '1=1'}),1,0)"
        rows.append([Variable(f"leaf{number}", constant=value), Variable(f"reached{number}", is_reached)])
    count = len(rows) - 1
    return {f"{noun} by the tree": f"INDEX(leaf1:leaf{count},MATCH(1,reached1:reached{count},0))"}, rows


def _resolve_names(rows: list[Row]) -> list[Row]:
    """Replace each variable's name in the expressions with its cell's address, and write functions in upper case."""
    addresses = {
        cell.name: xl_rowcol_to_cell(row_index, column_index)
        for row_index, row in enumerate(rows)
        for column_index, cell in enumerate(row)
        if isinstance(cell, Variable)
    }

    def translate(expression: str) -> str:
        # A spreadsheet reads -z^2 as (-z)^2, but 0-z^2 as we do.
        signed = f"0{expression}" if expression.startswith("-") else expression
        return NAME_PATTERN.sub(lambda match: addresses.get(match[0], match[0].upper()), signed)

    return [
        [replace(cell, expression=translate(cell.expression)) if isinstance(cell, Variable) else cell for cell in row]
        for row in rows
    ]
