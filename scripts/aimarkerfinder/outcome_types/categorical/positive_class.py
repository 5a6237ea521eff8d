"""Choose the class to detect from the class names."""

import re

from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.outcomes import CategoricalOutcome
from aimarkerfinder.utils.formatting import format_names

# Each pattern matches whole words of a name in lower case. The names that match an earlier one are likelier controls.
CONTROL_PATTERNS = tuple(
    re.compile(rf"(?<![a-z])({pattern})(?![a-z])")
    for pattern in (
        r"con?tro?ls?|ctr?ls?|ctr|cntrl|kontroll?en?|controles?|t[ée]moins?|healthy|gesund|sain|sano|normals?|wild.?type"
        r"|placebo|vehicle|sham|mock|unaffected|uninfected|untreated|unexposed|unstimulated",
        r"hc|he|hv|hd|nc|cn|cu|nl|ct|con|ref|reference|wt|veh|dmso|pbs|naive|benign|adjacent|nat|ngt|lean|baseline"
        r"|before|pre|negative|neg|non?|not|none|never|false|absent|without|free|alive|living|survivors?|survived",
        r"low|mild|early|young|stable|remission|sensitive",
    )
)
CONTROL_CODES = ("0", "-1", "-", "n", "h")
NEGATION_PREFIXES = ("non", "no", "not", "un", "in", "a", "an", "without", "pre")
NEGATION_SUFFIXES = ("free", "neg", "negative", "absent")


def choose_positive_class(outcome: CategoricalOutcome, requested: str) -> tuple[str, bool]:
    """Return the class to detect, and whether it is a guess.

    It is `requested`; else the class that is least named like a control; else the rarest; else the last by name.
    """
    names = outcome.class_names
    if requested:
        matches = [name for name in names if name == requested]
        matches = matches or [name for name in names if name.casefold() == requested.casefold()]
        if not matches:
            raise InputError(
                f"there is no class '{requested}'. Choose {mark_option('positive_class')} from {format_names(names)}."
            )
        return matches[0], False
    scores = {name: score_as_control(name, names) for name in names}
    candidates = [name for name in reversed(names) if scores[name] == min(scores.values())]
    # A match of a later pattern remains a guess: an abbreviation can also name a disease, as HD does.
    is_settled = len(candidates) == 1 and max(scores.values()) >= len(CONTROL_PATTERNS)
    return min(candidates, key=outcome.classes.count), not is_settled


def score_as_control(name: str, names: list[str]) -> int:
    """Return 0 if nothing in `name` suggests a control, and more the clearer it does."""
    key, other_keys = _remove_separators(name), {_remove_separators(other) for other in names if other != name}
    negated = {key.removeprefix(prefix) for prefix in NEGATION_PREFIXES} | {
        key.removesuffix(suffix) for suffix in NEGATION_SUFFIXES
    }
    if (negated - {key}) & other_keys or (name.endswith(("-", "−")) and f"{name[:-1]}+" in names):
        return len(CONTROL_PATTERNS) + 1
    if (key, other_keys) in (("0", {"1"}), ("no", {"yes"}), ("false", {"true"}), ("negative", {"positive"})):
        return len(CONTROL_PATTERNS)
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    for index, pattern in enumerate(CONTROL_PATTERNS):
        if pattern.search(words):
            return len(CONTROL_PATTERNS) - index
    return int(words in CONTROL_CODES or words.startswith("non"))


def _remove_separators(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
