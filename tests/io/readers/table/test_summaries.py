"""Totals and means are not data, and nothing is left out for its name alone."""

import numpy as np
import pytest
import table_builders as builders
from table_builders import assert_matches_study, load_dataset, load_matrix, make_study

STUDY = make_study(10, 12, seed=3)
STATISTICS = [
    {"Total": np.sum, "Mean": np.mean},
    {"GRAND TOTAL": np.sum},
    {"Average": np.mean, "SD": np.std, "n": lambda values, axis: np.sum(values > 0, axis=axis)},
    {"Min": np.min, "Max": np.max},
    {"Median:": np.median},
    {"Yhteensä": np.sum, "Keskiarvo": np.mean},
]


@pytest.mark.parametrize("statistics", STATISTICS, ids=" ".join)
@pytest.mark.parametrize("builder", builders.PLAIN_BUILDERS[:5])
def test_summaries_over_features_and_over_samples_are_left_out(tmp_path, builder, statistics):
    by_sample, by_feature = (
        np.array([function(STUDY.values, axis=axis) for function in statistics.values()]).round(2) for axis in (1, 0)
    )
    with_features = STUDY._replace(
        feature_ids=[*STUDY.feature_ids, *statistics], values=np.hstack([STUDY.values, by_sample.T])
    )
    with_samples = STUDY._replace(
        sample_ids=[*STUDY.sample_ids, *statistics],
        classes=STUDY.classes + [""] * len(statistics),
        values=np.vstack([STUDY.values, by_feature]),
    )
    for study in (with_features, with_samples):
        dataset, description = load_dataset(tmp_path, builder(study)[0], builder(STUDY)[1])
        assert_matches_study(dataset, STUDY)
        assert description.log.left_out["totals, means and other summaries"] == list(statistics)


@pytest.mark.parametrize("builder", builders.PLAIN_BUILDERS[:5])
def test_means_of_groups_are_left_out(tmp_path, builder):
    study = STUDY._replace(
        sample_ids=[*STUDY.sample_ids, "Mean_case", "control SD"],
        classes=[*STUDY.classes, "case", "control"],
        values=np.vstack([STUDY.values, STUDY.values[::2].mean(axis=0), STUDY.values[1::2].std(axis=0, ddof=1)]),
    )
    assert_matches_study(load_dataset(tmp_path, builder(study)[0], builder(STUDY)[1])[0], STUDY)


@pytest.mark.parametrize("template", ["SD_{}", "CV.{}", "Total {}", "Mean_rat{}", "rat{}_SD"])
@pytest.mark.parametrize("builder", builders.PLAIN_BUILDERS[:5])
def test_no_sample_is_left_out_for_its_name_alone(tmp_path, builder, template):
    study = STUDY._replace(sample_ids=[*STUDY.sample_ids[:3], "SD", *map(template.format, range(1, 7))])
    assert_matches_study(load_dataset(tmp_path, *builder(study))[0], study)
    assert_matches_study(load_matrix(tmp_path, builder(study)[0], required_features=["M001"])[0], study)


def test_a_sample_with_a_class_may_be_named_like_an_annotation(tmp_path):
    study = STUDY._replace(sample_ids=["RT", "Chr", *STUDY.sample_ids[2:]])
    assert_matches_study(load_dataset(tmp_path, *builders.build_samples_in_columns(study))[0], study)


def test_features_named_like_statistics_stay(tmp_path):
    study = STUDY._replace(feature_ids=["sd", "Total protein", *STUDY.feature_ids[2:-2], "Total cholesterol", "MAX"])
    assert_matches_study(load_matrix(tmp_path, builders.build_w4m(study)[0])[0], study)


def test_a_summary_is_kept_on_request(tmp_path):
    study = STUDY._replace(feature_ids=[*STUDY.feature_ids[:-1], "Total"])
    assert_matches_study(load_matrix(tmp_path, builders.build_w4m(study)[0], keep=["Total"])[0], study)
