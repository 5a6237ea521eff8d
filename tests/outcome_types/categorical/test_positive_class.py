import pytest

from aimarkerfinder.config import DEFAULTS
from aimarkerfinder.data.decisions import DecisionLog, OpenQuestionsError
from aimarkerfinder.outcome_types.categorical import OUTCOME_TYPE
from aimarkerfinder.outcome_types.categorical.positive_class import choose_positive_class
from aimarkerfinder.outcomes import CategoricalOutcome


@pytest.mark.parametrize(
    ("positive", "negative", "is_guessed"),
    [
        ("tumour", "Normal", False),
        ("1", "0", False),
        ("Yes", "No", False),
        ("AD", "non-AD", False),
        ("infected", "noninfected", False),
        ("Smoker", "NonSmoker", False),
        ("diabetic", "non_diabetic", False),
        ("exposed", "unexposed", False),
        ("symptomatic", "asymptomatic", False),
        ("relapse", "relapse-free", False),
        ("ER+", "ER-", False),
        ("non-small cell lung cancer", "healthy", False),
        ("HD", "control", False),
        ("PD", "HealthyControl", False),
        ("pre-eclampsia", "Ctrl", False),
        ("Non-survivor", "Survivor", False),
        ("NonSurvivors", "Survivors", False),
        ("unhealthy", "healthy", False),
        ("Not healthy", "Healthy", False),
        ("Infertile", "Fertile", False),
        ("pre-term", "term", False),
        ("Unstable angina", "Stable angina", False),
        ("non_viable", "viable", False),
        ("active", "in remission", True),
        ("vaccinated", "unvaccinated", True),
        ("AD", "CN", True),
        ("GC", "HE", True),
        ("MCI", "NC", True),
        ("T2D", "NGT", True),
        ("Dead", "Alive", True),
        ("severe", "mild", True),
    ],
)
@pytest.mark.parametrize("positive_count", [3, 9])
def test_the_control_is_never_the_class_to_detect(positive, negative, is_guessed, positive_count):
    outcome = CategoricalOutcome([positive] * positive_count + [negative] * 6)
    assert choose_positive_class(outcome, "") == (positive, is_guessed)


@pytest.mark.parametrize("state", ["ambulatory", "Pregnant", "dominant", "verbal"])
def test_the_negation_of_an_unknown_state_is_only_a_guess(state):
    assert choose_positive_class(CategoricalOutcome([state, f"non-{state}"] * 3), "") == (state, True)


def test_without_a_control_the_rarer_class_is_guessed():
    assert choose_positive_class(CategoricalOutcome(["a", "b", "b"]), "") == ("a", True)


def check_settings(names, **settings):
    log = DecisionLog()
    OUTCOME_TYPE.check_settings(CategoricalOutcome(names), DEFAULTS.override(**settings).classify, log)
    return [(item.value, item.is_certain) for item in log.decisions], [item.setting for item in log.questions]


@pytest.mark.parametrize("setting", ["prevalence", "threshold", "target_specificity", "target_sensitivity"])
def test_a_setting_that_depends_on_a_guess_raises_a_question(setting):
    assert check_settings(["a", "b", "b"]) == ([("a", False)], [])
    assert check_settings(["a", "b", "b"], **{setting: 0.2}) == ([], ["positive_class"])
    assert check_settings(["AD", "MCI", "control"], **{setting: 0.2}) == ([], ["positive_class"])
    assert check_settings(["a", "b", "b"], positive_class="b", **{setting: 0.2}) == ([("b", True)], [])
    assert check_settings(["case", "control"], **{setting: 0.2}) == ([("case", True)], [])


def test_a_threshold_at_prediction_needs_a_certain_class():
    link = OUTCOME_TYPE.fit_link(CategoricalOutcome(["a", "b", "b"]), None, None, DEFAULTS.classify)
    with pytest.raises(OpenQuestionsError):
        link.with_threshold(0.2)
    assert link.with_threshold(0.2, "B").positive_class == "b"


def test_the_requested_class_is_matched_in_any_case():
    assert choose_positive_class(CategoricalOutcome(["Control", "case"]), "control") == ("Control", False)
