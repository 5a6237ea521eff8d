import pytest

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


def test_without_a_control_the_rarer_class_is_guessed():
    assert choose_positive_class(CategoricalOutcome(["a", "b", "b"]), "") == ("a", True)


def test_the_requested_class_is_matched_in_any_case():
    assert choose_positive_class(CategoricalOutcome(["Control", "case"]), "control") == ("Control", False)
