import json
from dataclasses import replace

import numpy as np
import pytest
from depth_tables import MARKERS, draw_amounts, draw_counts, draw_intensities
from helpers import create_dataset, fit_selected

from aimarkerfinder.analysis.membership import TrainingMembers
from aimarkerfinder.config import DEFAULTS
from aimarkerfinder.data import StudyDesign
from aimarkerfinder.data.decisions import OpenQuestionsError
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.storage import dump_stored, load_stored
from aimarkerfinder.pipeline.fitted import FittedPipeline
from aimarkerfinder.pipeline.fitting import fit_pipeline

TRAINING = draw_intensities(30, marker_fold_change=2.5, sample_count=61)
SAME_NAMES = draw_intensities(30, marker_fold_change=2.5, sample_count=40)
NEW = replace(SAME_NAMES, sample_ids=[f"new{row}" for row in range(40)])
IS_CASE = NEW.outcome.labels == 0


def fit_markers(dataset, markers=MARKERS, **settings):
    settings = DEFAULTS.override(forest_trees=10, kan_steps=5, **settings)
    return fit_pipeline(dataset, settings, listed_features=markers).fitted


@pytest.fixture(scope="module")
def model():
    return fit_markers(TRAINING)


@pytest.fixture(scope="module")
def count_model():
    return fit_markers(draw_counts(31, 1, 3))


def predict(fitted, values, *arguments, shared_names="ask", **changes):
    return fitted.predict_with_flags(
        replace(NEW, values=values, **changes), "formula", *arguments, shared_names=shared_names
    )


def test_ordinary_new_samples_with_training_names_are_not_flagged(model):
    result = model.predict_with_flags(replace(SAME_NAMES, outcome=None))
    assert result.is_predicted.all()
    assert not any(result.flags)
    assert (result.prediction.labels == NEW.outcome.labels).mean() > 0.9


def test_samples_without_usable_markers_are_not_predicted(model):
    values = NEW.values.copy()
    values[0, :3], values[1, :2], values[2, :3], values[3, 0], values[4, 1] = np.nan, np.nan, 0, np.nan, 1e12
    result = predict(model, values)
    assert np.flatnonzero(~result.is_predicted).tolist() == [0, 1, 2]
    assert np.flatnonzero(~result.is_measured).tolist() == [0, 1]
    assert result.flags[3:5] == ["missing: f0", "outside the training range: f1"]
    assert np.isfinite(result.prediction.values).all()


def test_marker_that_one_class_lacks_still_classifies():
    amounts, classes = draw_amounts(32)
    amounts[classes == "control", 0] = np.nan
    dataset = create_dataset(amounts, classes)
    result = fit_markers(dataset, ["f0"]).predict_with_flags(dataset, shared_names="same")
    assert result.is_predicted.all()
    assert result.prediction.labels.tolist() == dataset.outcome.labels.tolist()


def test_sample_that_lacks_every_layer_with_markers_is_not_predicted():
    layers, values = ["a", "b"] * 75, NEW.values.copy()
    values[5, 1::2], values[6, ::2] = np.nan, np.nan
    result = predict(fit_markers(replace(TRAINING, feature_layers=layers), ["f0", "f2"]), values, feature_layers=layers)
    assert np.flatnonzero(~result.is_predicted).tolist() == [6]
    assert result.flags[5] == ""


@pytest.mark.parametrize(
    ("convert", "cause"),
    [
        (np.log10, "look like logarithms"),
        (np.log2, "look like logarithms"),
        (lambda values: values * 1000, r"about (9\d\d|1,\d00) times"),
        (lambda values: values / 10, "1/.* of the training values, probably in other units"),
        (lambda values: (values - values.mean(axis=0)) / values.std(axis=0), "far outside the training range"),
    ],
)
def test_table_on_another_scale_stops_with_cause(model, convert, cause):
    with pytest.raises(InputError, match=cause):
        predict(model, convert(NEW.values))


@pytest.mark.parametrize("sd", [0.3, 0.5, 1.5])
@pytest.mark.parametrize("has_beta_model", [True, False])
def test_m_values_and_beta_values_are_told_apart_near_one_half(sd, has_beta_model):
    rng = np.random.default_rng(34)
    m_values = rng.uniform(-0.5, 0.5, 150) + sd * rng.normal(size=(101, 150))
    trained, other = (1 / (1 + 2**-m_values), m_values)[:: 1 if has_beta_model else -1]
    fitted = fit_markers(replace(TRAINING, values=trained[:61]), MARKERS[:2], normalise="none")
    assert predict(fitted, trained[61:]).is_predicted.all()
    with pytest.raises(InputError, match="M-values"):
        predict(fitted, other[61:])


def test_logarithms_of_small_amounts_stop():
    fitted = fit_markers(replace(TRAINING, values=TRAINING.values / 70))
    assert predict(fitted, NEW.values / 70).is_predicted.all()
    with pytest.raises(InputError, match="look like logarithms"):
        predict(fitted, np.log2(NEW.values / 70 + 1))


def test_higher_detection_limit_is_no_other_unit():
    rng = np.random.default_rng(33)
    training, new = (np.where(rng.random((n, 150)) < 0.1, 0, rng.lognormal(0, 2.5, (n, 150))) for n in (61, 40))
    assert predict(fit_markers(replace(TRAINING, values=training)), np.where(new < 3, 0, new)).is_predicted.all()


def test_amounts_stop_model_of_logarithms():
    with pytest.raises(InputError, match="trained on logarithms"):
        fit_markers(replace(TRAINING, values=np.log2(TRAINING.values))).predict_with_flags(NEW)


def test_logged_counts_stop_but_proportions_pass(count_model):
    counts = draw_counts(31, 1, 3, sample_count=40).values
    with pytest.raises(InputError, match="look like logarithms"):
        predict(count_model, np.log2(counts + 1))
    actual = predict(count_model, 100 * counts / counts.sum(axis=1, keepdims=True)).prediction.values
    assert actual == pytest.approx(predict(count_model, counts).prediction.values)
    assert predict(count_model, counts / 500).prediction.values == pytest.approx(actual)


@pytest.mark.parametrize("empty_value", [0, np.nan])
def test_half_empty_count_profile_is_not_predicted(count_model, empty_value):
    counts = draw_counts(31, 1, 3, sample_count=40).values
    counts[0, 60:], counts[1] = empty_value, empty_value
    result = predict(count_model, counts)
    assert np.flatnonzero(~result.is_predicted).tolist() == [0, 1]
    assert "too empty to normalise" in result.flags[0]


def test_marker_missing_in_most_controls_is_compared_with_training(model):
    values = NEW.values.copy()
    values[np.flatnonzero(~IS_CASE)[:17], 2] = np.nan
    result = predict(model, values)
    assert result.shift.is_missing_more.tolist() == [False, False, True]
    assert (result.shift.missing_rates[2], result.shift.training_missing_rates[2]) == (17 / 40, 0)
    assert sum("missing, more often than in training: f2" in flag for flag in result.flags) == 17
    assert not (result.prediction.labels == 0)[~IS_CASE & result.is_predicted].any()


@pytest.mark.parametrize("outcome", [NEW.outcome, None])
def test_shifted_cohort_is_flagged_in_its_rows(model, outcome):
    assert all("shifted cohort" in flag for flag in predict(model, 2.5 * NEW.values, outcome=outcome).flags)


def test_one_sample_or_one_class_is_no_shifted_cohort(model):
    one_sample = replace(NEW, values=2.5 * NEW.values).take_samples(np.array([1]))
    assert not model.predict_with_flags(one_sample).shift.is_significant.any()
    cases = replace(NEW.take_samples(np.flatnonzero(IS_CASE)), outcome=None)
    assert not any(model.predict_with_flags(cases).flags)


def test_reference_samples_undo_other_units(model):
    reference_ids = NEW.sample_ids[::2]
    expected = predict(model, NEW.values, reference_ids).prediction.values
    assert predict(model, 1000 * NEW.values, reference_ids).prediction.values == pytest.approx(expected)


@pytest.mark.parametrize("decimals", [0, -1])
def test_names_of_rounded_training_samples_raise_question(model, decimals):
    values = np.vstack([TRAINING.values.round(decimals)[:9], NEW.values[9:]])
    sample_ids = [*map(str.upper, TRAINING.sample_ids[:9]), *NEW.sample_ids[9:]]
    with pytest.raises(OpenQuestionsError) as error:
        predict(model, values, sample_ids=sample_ids)
    assert [question.setting for question in error.value.questions] == ["shared_names"]
    result = predict(model, values, sample_ids=sample_ids, shared_names="same")
    assert np.flatnonzero(result.is_training_sample).tolist() == list(range(9))
    assert not predict(model, values, sample_ids=sample_ids, shared_names="different").is_training_sample.any()


def test_training_table_is_recognized_without_question():
    assert fit_markers(TRAINING, TRAINING.feature_ids[:5]).predict_with_flags(TRAINING).is_training_sample.all()


def test_digests_do_not_depend_on_which_name_has_which_values():
    values = np.random.default_rng(0).integers(3, size=(20, 4)).astype(float)
    values[:10] += np.random.default_rng(1).random((10, 4))
    names = [f"S{row:03}" for row in range(20)]
    members = TrainingMembers.fit(values, names, None, "salt")
    assert members == TrainingMembers.fit(values, names[::-1], None, "salt")
    assert len(members.value_digests) == 10, "a digest of genotypes can be inverted by enumeration"


def test_renamed_training_samples_are_recognized():
    model = fit_markers(TRAINING, TRAINING.feature_ids[:5])
    assert predict(model, TRAINING.values[:40], sample_ids=[f"x{row}" for row in range(40)]).is_training_sample.all()


def test_later_visits_of_training_subjects_are_recognized():
    fitted = fit_markers(replace(TRAINING, design=StudyDesign([f"Pt-{row}" for row in range(61)])))
    design = StudyDesign([f"pt-{row}" for row in range(50, 90)])
    with pytest.raises(OpenQuestionsError):
        predict(fitted, NEW.values, design=design)
    result = predict(fitted, NEW.values, design=design, shared_names="same")
    assert np.flatnonzero(result.is_training_subject).tolist() == list(range(11))


@pytest.mark.parametrize("normalise", ["auto", "total", "clr", "pqn", "ratios"])
def test_model_file_holds_no_value_or_name_of_sample(normalise):
    dataset = replace(TRAINING, sample_ids=[f"patient{row}" for row in range(61)])
    fitted, numbers = fit_markers(dataset, normalise=normalise), []
    text = dump_stored(fitted).decode()
    json.loads(text, parse_float=lambda number: numbers.append(float(number)))
    normalized = fitted.normalize_markers(dataset)
    scaled = fitted.scaler.transform(normalized)
    private = np.r_[dataset.values.ravel(), normalized.ravel(), scaled[np.abs(scaled) < 2.3]]
    assert not np.isclose(private[:, None], np.unique(numbers), rtol=1e-9, atol=0).any()
    assert "patient" not in text


def test_digests_differ_between_cohorts(model):
    other = fit_markers(TRAINING.take_samples(np.arange(60))).distribution.members
    for name in ("value_digests", "name_digests", "subject_digests"):
        assert set(getattr(other, name)).isdisjoint(getattr(model.distribution.members, name))


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("preprocessors", 0, "scaler", "scale", 1), 0),
        (("preprocessors", 0, "scaler", "low", 0), 1e30),
        (("preprocessors", 0, "scaler", "center"), [0.0]),
        (("preprocessors", 0, "normalizer", "median_total"), 0),
        (("preprocessors", 0, "normalizer", "weights", 3), -1),
        (("preprocessors", 0, "normalizer", "method"), "pqn"),
        (("distribution", "within_group_sds", 0), 0),
        (("distribution", "missing_rates"), [[0.0]]),
        (("markers", 0), "f1"),
    ],
)
def test_damaged_model_is_refused(count_model, tmp_path, path, value):
    document = json.loads(dump_stored(count_model))
    parent = document["content"]
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match="damaged"):
        load_stored(tmp_path / "model.json", FittedPipeline)


@pytest.mark.parametrize("is_logged", [False, True])
def test_ratio_model_predicts_from_its_markers_at_any_scale(is_logged):
    convert = np.log2 if is_logged else np.asarray
    dataset = draw_intensities(30, 3, 2.5, sample_count=61)
    fitted = fit_selected(replace(dataset, values=convert(dataset.values)), normalise="ratios", forest_trees=10)
    values = NEW.values.copy()
    values[0, 0], values[1, 1], values[2] = np.nan, np.nan if is_logged else 0, np.nan if is_logged else 0
    scales, columns = np.random.default_rng(0).lognormal(0, 5, (40, 1)), NEW.get_columns(fitted.markers)
    assay = replace(NEW, values=convert(values * scales)).take_features(columns)
    for name in ("formula", "kan", "forest", "tree"):
        expected = fitted.predict(replace(NEW, values=convert(values)), name)
        assert fitted.predict(assay, name).values == pytest.approx(expected.values)
    assert fitted.predict_with_flags(assay).is_predicted[3:].all()
    assert (fitted.predict(assay).labels == NEW.outcome.labels).mean() > 0.85
    assert fitted.profile_features == []
