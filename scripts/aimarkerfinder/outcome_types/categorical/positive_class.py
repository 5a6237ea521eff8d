"""Choose the class to detect from the class names."""

import re

from aimarkerfinder.data.decisions import Question
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.outcomes import CategoricalOutcome
from aimarkerfinder.utils.formatting import format_names

# Each pattern matches whole words of a name in lower case. The names that match an earlier one are likelier controls.
CONTROL_PATTERNS = tuple(
    re.compile(rf"(?<![a-z])({pattern})(?![a-z])")
    for pattern in (
        r"con?tro?ls?|ctr?ls?|ctr|cntrl|kontroll?en?|controles?|t[ée]moins?|healthy|gesund|sain|sano|normals?|wild.?type"
        r"|placebo|vehicle|sham|mock|unaffected|uninfected|untreated|unexposed|unstimulated|asymptomatic",
        r"hc|he|hv|hd|nc|cn|cu|nl|ct|con|ref|reference|wt|veh|dmso|pbs|naive|benign|adjacent|nat|ngt|lean|baseline"
        r"|before|pre|negative|neg|non?|not|none|never|false|absent|without|free|alive|living|survivors?|survived",
        r"low|mild|early|young|stable|remission|sensitive",
    )
)
CONTROL_CODES = ("0", "-1", "-", "n", "h")
# States whose negation is the condition to detect, as in non-survivor, infertile and preterm.
FAVOURABLE_STATES = (
    r"healthy?|normal|well|fit|surviv\w*|alive|viable|fertile|term|stable|typical|recover\w*|remi(ssion|tt\w*)|heal\w*"
    r"|cured?|controlled|functional|intact|competent|sufficient|adequate|tolerant|adherent|compliant|effective"
    r"|success\w*|favou?rable|improv\w*|resolv\w*|union|benign|regular|nourished|protected|immune"
)
NEGATED_FAVOURABLE_STATE = re.compile(
    rf"(?<![a-z])((non|not?|un|pre|ab|dys|mal|sub|without)[\W_]*|a|in|im|ir)({FAVOURABLE_STATES})(?![a-z])"
)
# Conditions, whose negation is the control. That of any other state, such as non-ambulatory, may be either class.
CONDITION_PATTERN = re.compile(
    r"\w*(itis|osis|omas?|[ae]mi[ac]|path[yi]c?|cancer\w*|tumou?r\w*|diabet\w*|infect\w*|smok\w*|respon[ds]\w*)"
    r"|cases?|disease\w*|obese|malignan\w*|metasta\w*|relaps\w*|recurr\w*|progress\w*|severe|sep[st]i[sc]|allerg\w*"
    r"|asthma\w*|hypertensi\w*|exposed|carriers?|events?|treated|affected|symptomatic"
)
# A class name in upper case of up to this length, such as AD or T2D, names a condition too.
MAX_ABBREVIATION_LENGTH = 5
# These affixes state that what another class names is absent.
ABSENCE_PREFIXES, ABSENCE_SUFFIXES = ("non", "no", "not", "without"), ("free", "neg", "negative", "absent")
# These negate a condition (asymptomatic) as often as a favourable state (unfit), so that they settle nothing.
AMBIGUOUS_PREFIXES = ("un", "in", "a", "an", "pre")
TOPIC = "class to detect"


def choose_positive_class(outcome: CategoricalOutcome, requested: str) -> tuple[str, bool]:
    """Return the class to detect, and whether it is a guess.

    It is `requested`; else the class that is least named like a control; else the rarest; else the last by name.
    """
    names = outcome.class_names
    if requested:
        return match_class(names, requested), False
    scores = {name: score_as_control(name, names) for name in names}
    lowest, highest = min(scores.values()), max(scores.values())
    candidates = [name for name in reversed(names) if scores[name] == lowest]
    # A match of a later pattern remains a guess: an abbreviation can also name a disease, as HD does.
    is_settled = len(candidates) == 1 and (highest >= len(CONTROL_PATTERNS) or (lowest < 0 and len(names) == 2))
    return min(candidates, key=outcome.classes.count), not is_settled


def match_class(names: list[str], requested: str) -> str:
    """Return the one of `names` that is `requested`, in the same case if there is one."""
    matches = [name for name in names if name.casefold() == requested.casefold()]
    if not matches:
        raise InputError(
            f"there is no class '{requested}'. Choose {mark_option('positive_class')} from {format_names(names)}."
        )
    return requested if requested in matches else matches[0]


def create_question(names: list[str], dependent_setting: str) -> Question:
    """Ask which of the classes `names` is the one to detect, since `dependent_setting` refers to it."""
    text = (
        f"Which class do you want to detect? {mark_option(dependent_setting)} refers to it, and the names don't tell. "
        f"Set {mark_option('positive_class')} to one of {format_names(names)}."
    )
    return Question(TOPIC, text, "positive_class")


def score_as_control(name: str, names: list[str]) -> int:
    """Return how clearly `name` denotes the control among `names`: 0 if it doesn't, and -1 if it denotes a case."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    if NEGATED_FAVOURABLE_STATE.search(words):
        return -1
    key, other_keys = _remove_separators(name), {_remove_separators(other) for other in names if other != name}
    negated = set(map(key.removeprefix, ABSENCE_PREFIXES)) & other_keys - {key}
    abbreviations = {
        _remove_separators(other) for other in names if other.isupper() and len(other) <= MAX_ABBREVIATION_LENGTH
    }
    if negated & abbreviations or any(map(CONDITION_PATTERN.fullmatch, negated)):
        return len(CONTROL_PATTERNS) + 1
    stems = set(map(key.removesuffix, ABSENCE_SUFFIXES)) - {key}
    if stems & other_keys or (name.endswith(("-", "−")) and f"{name[:-1]}+" in names):
        return len(CONTROL_PATTERNS) + 1
    if (key, other_keys) in (("0", {"1"}), ("no", {"yes"}), ("false", {"true"}), ("negative", {"positive"})):
        return len(CONTROL_PATTERNS)
    for index, pattern in enumerate(CONTROL_PATTERNS):
        if pattern.search(words):
            return len(CONTROL_PATTERNS) - index
    is_negated = not other_keys.isdisjoint({*map(key.removeprefix, AMBIGUOUS_PREFIXES)} - {key})
    return int(is_negated or words in CONTROL_CODES or words.startswith("non"))


def _remove_separators(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
