"""Parts of the formula's text."""

import json

from aimarkerfinder.utils.formatting import format_number


def quote_name(name: str) -> str:
    """Return `name` as a string literal."""
    return json.dumps(name, ensure_ascii=False)


def format_sum(summands: list[tuple[float, str]]) -> str:
    """Format pairs of a coefficient and its factor as a signed sum, omitting zero coefficients."""
    text = ""
    for coefficient, factor in summands:
        if coefficient:
            magnitude = format_number(abs(coefficient))
            product = magnitude if not factor else factor if magnitude == "1" else f"{magnitude}*{factor}"
            text += f" {'-' if coefficient < 0 else '+'} {product}"
    return "-" + text[3:] if text.startswith(" -") else text[3:] or "0"
