"""The formula and the tree's rules as text. The printed numbers are exactly those that predict."""

import numpy as np

from aimarkerfinder.models.absence import compute_absent_offsets
from aimarkerfinder.models.expressions import format_sum, quote_name
from aimarkerfinder.models.formula import SHAPES, Formula, Term
from aimarkerfinder.models.trees import LEAF, Bounds
from aimarkerfinder.pipeline.fitted import FittedPipeline
from aimarkerfinder.preprocessing.descriptions import describe_size_factor
from aimarkerfinder.preprocessing.normalization import Normalizer
from aimarkerfinder.preprocessing.scaling import Scaler
from aimarkerfinder.utils.formatting import format_number

ABSENT_TERM_DECIMALS = 9


def format_formula(fitted: FittedPipeline) -> str:
    """Return the whole formula, from raw values to the prediction."""
    if not fitted.markers:
        return "No markers were found, so there is no formula.\n"
    lines = [*_format_size_factor_lines(fitted), "# Markers: each x is a raw value, in the units of the table."]
    normalizers, scaling_lines = get_normalizers(fitted), list[str]()
    has_ratios = any(normalizer.method == "ratios" for normalizer in normalizers.values())
    for index, (name, symbol) in enumerate(zip(fitted.markers, get_size_factor_symbols(fitted), strict=True)):
        value, fill = f"x{index + 1}", format_number(fitted.scaler.fill[index])
        if symbol:
            is_additive = normalizers[symbol].is_additive
            value, fill = (
                (f"{value} - {symbol}", f"{fill}+{symbol}")
                if is_additive
                else (f"{value} / {symbol}", f"{fill}*{symbol}")
            )
        if (term := fitted.covariate_terms.get(name)) and term.levels:
            others = " or ".join(quote_name(level) for level in term.levels if level != term.level)
            lines.append(
                f"# x{index + 1} is 1 if {quote_name(term.name)} is {quote_name(term.level)}, and 0 if it is {others}."
            )
        lines.append(f"x{index + 1} = {quote_name(name)}, or {fill} if missing")
        # The size factor of a ratio model needs every x before any z.
        (scaling_lines if has_ratios else lines).append(f"z{index + 1} = {format_scaling(fitted.scaler, index, value)}")
    for symbol, normalizer in normalizers.items():
        if normalizer.method == "ratios":
            lines += _format_ratio_lines(symbol, normalizer, fitted.markers)
    lines += [
        *scaling_lines,
        *_format_absence_lines(fitted),
        "",
        "# Scores",
        *format_score_lines(fitted),
        "",
        *fitted.model.link.format_link_lines(),
    ]
    return "\n".join(lines) + "\n"


def format_scaling(scaler: Scaler, index: int, value: str) -> str:
    """Return the expression for the z-score of marker `index`, given the expression for its normalized `value`."""
    clipped = f"min(max({value}, {format_number(scaler.low[index])}), {format_number(scaler.high[index])})"
    centered = format_sum([(1, f"ln({clipped})" if scaler.is_logged[index] else clipped), (-scaler.center[index], "")])
    return f"({centered}) / {format_number(scaler.scale[index])}"


def format_scores(formula: Formula) -> list[str]:
    """Return the expression for each score, in the z-scores z1, z2 and so on."""
    factors = ["", *map(format_term, formula.terms)]
    return [format_sum(list(zip(coefficients, factors, strict=True))) for coefficients in formula.coefficients.T]


def format_score_lines(fitted: FittedPipeline) -> list[str]:
    """Return the definition of each score, and a comment on how the scores are read."""
    return fitted.model.link.format_score_lines(format_scores(fitted.model.get_predictors().formula))


def format_term(term: Term) -> str:
    """Return the expression for `term`, without its coefficient."""
    argument = "*".join(f"z{index + 1}" for index in term.marker_indices)
    if term.center:
        argument = f"({format_sum([(1, argument), (-term.center, '')])})"
    if term.width != 1:
        argument = f"({argument} / {format_number(term.width)})"
    if term.shape == "tanh" and argument.startswith("("):
        argument = argument[1:-1]
    return SHAPES[term.shape].template.format(argument)


def format_rules(fitted: FittedPipeline) -> str:
    """Return the tree as one rule per leaf."""
    if not fitted.markers:
        return "No markers were found, so there are no rules.\n"
    tree, normalizers = fitted.model.get_predictors().tree, get_normalizers(fitted)
    operations = (f"{'minus' if item.is_additive else 'divided by'} {symbol}" for symbol, item in normalizers.items())
    units = " or ".join(operations) or "raw, in the units of the table"
    if normalizers and len(fitted.preprocessors) > 1:
        units += ", as in the formula"
    lines = [*_format_size_factor_lines(fitted), f"# Exactly one rule fits each sample. Values are {units}."]
    for leaf, bounds in tree.iter_leaves():
        consequence = fitted.model.link.format_leaf(fitted.model.predict_leaf(leaf))
        lines.append(f"IF {_format_bounds(bounds, fitted.markers)} THEN {consequence}")
    lines += ["", "# A missing value counts as:"]
    for index in sorted(set(tree.feature[tree.left != LEAF])):
        lines.append(f"{quote_name(fitted.markers[index])} = {format_number(fitted.scaler.fill[index])}")
    return "\n".join(lines) + "\n"


def get_normalizers(fitted: FittedPipeline) -> dict[str, Normalizer]:
    """Return each normalizer by the symbol of its size factor: s, or s1, s2 and so on if there are several."""
    normalizers = [preprocessor.normalizer for preprocessor in fitted.preprocessors if preprocessor.normalizer]
    return {f"s{number}" if len(normalizers) > 1 else "s": item for number, item in enumerate(normalizers, 1)}


def get_size_factor_symbols(fitted: FittedPipeline) -> list[str]:
    """Return the symbol of each marker's size factor; empty for a marker that is not normalized."""
    normalized = [preprocessor for preprocessor in fitted.preprocessors if preprocessor.normalizer]
    pairs = zip(get_normalizers(fitted), normalized, strict=True)
    symbols = {name: symbol for symbol, preprocessor in pairs for name in preprocessor.feature_ids}
    return [symbols.get(name, "") for name in fitted.markers]


def _format_absence_lines(fitted: FittedPipeline) -> list[str]:
    """State the value of each term of a layer for a sample that lacks it, if the markers span several layers."""
    layers = [layer for layer in fitted.preprocessors if layer.feature_ids and not layer.covariate_levels]
    terms, scaler, lines = fitted.model.get_predictors().formula.terms, fitted.scaler, []
    for layer in layers if len(layers) > 1 else ():
        is_absent = np.isin([fitted.markers], layer.feature_ids)
        offsets = compute_absent_offsets(is_absent, fitted.settings.augment.scaling)
        draws = scaler.transform(scaler.absent_fill[None]) + offsets
        values = (
            f"{format_term(term)} = {format_number(round(term.evaluate(draws)[0], ABSENT_TERM_DECIMALS))}"
            for term in terms
            if is_absent[0, term.marker_indices].all()
        )
        lines.append(f"# For a sample that lacks the layer {quote_name(layer.layer)}: {', '.join(values)}")
    return lines


def _format_ratio_lines(symbol: str, normalizer: Normalizer, markers: list[str]) -> list[str]:
    pairs = [
        (f"x{markers.index(name) + 1}", reference)
        for name, reference in zip(normalizer.feature_ids, normalizer.reference, strict=True)
    ]
    if normalizer.is_additive:
        total = " + ".join(f"({format_sum([(1, value), (-reference, '')])})" for value, reference in pairs)
        skipped, neutral, expression = "missing", 0, f"({total}) / {len(pairs)}"
    else:
        total = " + ".join(f"ln({value} / {format_number(reference)})" for value, reference in pairs)
        skipped, neutral, expression = "zero or missing", 1, f"exp(({total}) / {len(pairs)})"
    return [
        f"# {symbol} skips each marker that is {skipped}, and counts only the others. Without any, it is {neutral}.",
        f"{symbol} = {expression}",
    ]


def _format_size_factor_lines(fitted: FittedPipeline) -> list[str]:
    lines = [
        f"# The size factor {symbol} is {describe_size_factor(item)}."
        for symbol, item in get_normalizers(fitted).items()
    ]
    return [*lines, ""] if lines else []


def _format_bounds(bounds: Bounds, markers: list[str]) -> str:
    conditions = (
        f"{quote_name(markers[index])} {operator} {format_number(limit)}"
        for index, limits in bounds.items()
        for operator, limit in zip((">", "<="), limits, strict=True)
        if limit is not None
    )
    return " AND ".join(conditions) or "anything"
