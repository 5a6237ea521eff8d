"""What the preprocessing decides about a common factor, and when it asks."""

import numpy as np
import pytest
import statsmodels.api as sm
from depth_tables import draw_counts, draw_intensities
from helpers import create_dataset, create_training_set, select_panel

from aimarkerfinder.config import DEFAULTS
from aimarkerfinder.data.decisions import DecisionLog, OpenQuestionsError
from aimarkerfinder.pipeline.dilution import check_dilution
from aimarkerfinder.pipeline.fitting import fit_pipeline
from aimarkerfinder.pipeline.review import review_preprocessing

CLASSES = np.arange(80) % 2


def draw_panel(seed, feature_count, shifts, dilution_sd):
    """The first features rise by `shifts` SDs in the cases; each sample has its own dilution too."""
    rng = np.random.default_rng(seed)
    logs = rng.normal(size=(len(CLASSES), feature_count)) + rng.normal(0, dilution_sd, (len(CLASSES), 1))
    logs[:, : len(shifts)] += np.outer(CLASSES, shifts)
    return create_dataset(np.exp(rng.normal(5, 1, feature_count) + logs / 2), CLASSES)


def review(dataset, **settings):
    review_preprocessing(dataset, DEFAULTS.override(**settings), log := DecisionLog())
    return log


@pytest.mark.parametrize("dilution_sd", [0, 0.4])
@pytest.mark.parametrize(("feature_count", "raised_count"), [(70, 58), (120, 100)])
def test_a_true_rise_of_most_features_is_never_normalized_unasked(feature_count, raised_count, dilution_sd):
    dataset = draw_panel(0, feature_count, np.linspace(1, 1.4, raised_count), dilution_sd)
    assert [question.setting for question in review(dataset).questions] == ["normalise"]
    assert all(int(name[1:]) < raised_count for name in select_panel(dataset, normalise="none").markers)


def test_a_weak_rise_asks_before_unchanged_features_become_the_markers():
    datasets = [draw_panel(seed, 96, [0.5] * 80, 0.5) for seed in range(12)]
    panels = [select_panel(dataset).markers for dataset in datasets if not review(dataset).questions]
    assert sum(any(int(name[1:]) >= 80 for name in markers) for markers in panels) <= 1


def test_a_marker_that_holds_with_and_without_normalizing_raises_no_question():
    assert not any(review(draw_panel(seed, 96, [2.3, *[0.5] * 95], 0.5)).questions for seed in range(6))


def test_a_strong_dilution_that_hides_a_marker_raises_no_question():
    logs = [review(draw_panel(seed, 96, [0.1, *[1.1] * 95], 1.2)) for seed in range(4)]
    assert [(log.questions, log.get_decisions("normalisation")[0].value) for log in logs] == [([], "pqn")] * 4


def test_a_weak_dilution_of_a_targeted_panel_asks_or_gives_no_panel():
    logs = [review(draw_panel(seed, 25, [0.4] * 25, 0.6)) for seed in range(12)]
    assert 3 <= sum(bool(log.questions) for log in logs) <= 11
    unasked = [draw_panel(seed, 25, [0.4] * 25, 0.6) for seed, log in enumerate(logs) if not log.questions]
    assert sum(bool(select_panel(dataset).markers) for dataset in unasked) <= 1


def test_a_shift_within_the_noise_of_each_feature_raises_no_question():
    log = review(draw_panel(0, 500, [0.16] * 500, 0))
    assert (log.questions, log.get_decisions("normalisation")[0].value) == ([], "pqn")


def test_a_few_markers_in_a_targeted_panel_raise_no_question():
    assert not any(review(draw_panel(seed, 20, [1.3] * 5, 0.5)).questions for seed in range(10))


@pytest.mark.parametrize(
    ("dataset", "settings", "expected"),
    [
        (draw_counts(1, 2), {}, ["counts", "total"]),
        (draw_intensities(1), {}, ["other", "none"]),
        (draw_intensities(1, 2), {}, ["other", "pqn"]),
        (draw_intensities(1, 2), {"kind": "proportions", "normalise": "clr"}, ["proportions", "clr"]),
    ],
)
def test_the_kind_and_the_normalization_are_recorded(dataset, settings, expected):
    log = review(dataset, **settings)
    assert not log.questions
    assert [(item.setting, item.value) for item in log.decisions] == [("kind", expected[0]), ("normalise", expected[1])]


def test_one_stop_has_the_questions_of_the_readers_too():
    (log := DecisionLog()).ask("event", "Does 1 mean death?", "event_value")
    with pytest.raises(OpenQuestionsError) as error:
        fit_pipeline(draw_panel(0, 70, [1.2] * 58, 0), DEFAULTS, log=log)
    assert [question.setting for question in error.value.questions] == ["event_value", "normalise"]


def test_a_marker_that_rests_on_dilution_is_told_from_one_that_holds():
    rng = np.random.default_rng(3)
    logs, dilutions = rng.normal(size=(80, 101)) / 2, rng.normal(size=80)
    dilutions += 0.42 * CLASSES - np.array([dilutions[::2].mean(), dilutions[1::2].mean()])[CLASSES]
    logs[:, 0] += 0.2 * CLASSES - np.array([logs[::2, 0].mean(), logs[1::2, 0].mean()])[CLASSES]
    logs[:, 1] += 1.5 * CLASSES
    logs += dilutions[:, None]
    training_set = create_training_set(create_dataset(np.exp(5 + logs), CLASSES), clip=100)
    assert training_set.preprocessors[0].normalizer is None
    (check,) = check_dilution(training_set, ["f0", "f1"])
    assert (check.dependent_markers, check.robust_markers) == (["f0"], ["f1"])
    normalized = logs[:, 0] - np.median(logs - logs.mean(axis=0), axis=1)
    assert check.p_values["f0"] == pytest.approx(sm.OLS(normalized, sm.add_constant(CLASSES)).fit().f_pvalue, rel=0.02)
    assert check.explained_variance == pytest.approx(0.8, abs=0.06)
