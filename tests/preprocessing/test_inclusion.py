from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from depth_tables import MARKERS, draw_amounts, draw_counts
from helpers import create_dataset, create_training_set, fit_selected, select_panel

from aimarkerfinder.data import StudyDesign
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.preprocessing.inclusion import resolve_included_names

ROWS = np.arange(48)
COVARIATES = {"Age": 40 + ROWS * 7 % 31, "sex": np.where(ROWS % 4 < 2, "F", "M"), "site": np.repeat(list("abc"), 16)}


@pytest.fixture(scope="module")
def dataset():
    counts = draw_counts(20, 2, 3)
    counts.values[:, -1] = ROWS < 3
    return create_dataset(counts.values, counts.outcome, covariates=COVARIATES)


def test_included_covariates_are_unnormalized_features_and_no_confounders(dataset):
    training_set = create_training_set(dataset, include=("sex", "f149", "age"))
    data, rows = training_set.selection_data, [int(name[1:]) for name in training_set.dataset.sample_ids]
    assert [data.feature_ids[column] for column in data.included_columns] == ["sex", "f149", "Age"]
    values = training_set.dataset.values[:, data.included_columns]
    assert values[:, 0].tolist() == (COVARIATES["sex"] == "M")[rows].tolist()
    assert values[:, 2].tolist() == COVARIATES["Age"][rows].tolist()
    assert list(training_set.dataset.design.covariates) == ["site"]
    assert "f149" not in create_training_set(dataset).dataset.feature_ids
    assert data.take_features(data.included_columns[::-1]).included_columns.tolist() == [2, 1, 0]


def test_model_needs_included_covariates_as_coded(dataset):
    fitted = fit_selected(dataset, include=("sex", "Age"), forest_trees=10)
    assert {"sex", "Age", *MARKERS} <= set(fitted.markers)

    def predict(**changes):
        covariates = {name: cells for name, cells in (dataset.design.covariates | changes).items() if cells}
        return fitted.predict_with_flags(replace(dataset, design=StudyDesign(covariates=covariates)))

    lowercase = [cell.lower() for cell in COVARIATES["sex"]]
    assert predict(sex=lowercase).prediction.values == pytest.approx(predict().prediction.values)
    assert "missing: Age" in predict(Age=["", *dataset.design.covariates["Age"][1:]]).flags[0]
    for changes, message in (
        ({"Age": None}, "needs the covariate.*'Age'"),
        ({"sex": ["male"] * 48}, "'male', where the model knows 'F', 'M'"),
        ({"Age": [str(365 * age) for age in COVARIATES["Age"]]}, "'Age' are on another scale"),
    ):
        with pytest.raises(InputError, match=message):
            predict(**changes)


def test_a_factor_has_an_indicator_per_level_but_the_first(dataset):
    cells = ["", "A", *dataset.design.covariates["site"][2:]]
    changed = replace(dataset, design=StudyDesign(covariates={"site": cells}))
    training_set = create_training_set(changed, include=("site",))
    rows = [int(name[1:]) for name in training_set.dataset.sample_ids]
    expected = pd.get_dummies(pd.Series(cells).str.lower(), dtype=float)[["b", "c"]].to_numpy(copy=True)
    expected[0] = np.nan
    assert training_set.included_features == ["site=b", "site=c"]
    np.testing.assert_array_equal(training_set.dataset.values[:, training_set.scaled.included_columns], expected[rows])
    assert training_set.included_covariates == {"site": [cells[row].replace("a", "A") for row in rows]}


@pytest.mark.parametrize(("name", "message"), [("code", "has 48 levels"), ("bmi", "no feature or covariate")])
def test_unusable_name_is_refused(dataset, name, message):
    changed = replace(dataset, design=StudyDesign(covariates={"code": dataset.sample_ids}))
    with pytest.raises(InputError, match=message):
        create_training_set(changed, include=(name,))


def test_constant_included_feature_stops_cohort_but_not_fold():
    amounts, classes = draw_amounts(21)
    amounts[:, 9] = 1
    assert create_training_set(create_dataset(amounts, classes), include=("f9",)).included_features == []
    with pytest.raises(InputError, match="never vary: 'f9'"):
        select_panel(create_dataset(amounts, classes), include=("f9",))


def test_layer_prefix_is_needed_only_where_ambiguous():
    names = ["rna:TP53", "protein:TP53", "rna:1,6-x", "rna:MYC"]
    dataset = create_dataset(np.eye(4), range(4), feature_ids=names, layers=[name.split(":")[0] for name in names])
    assert resolve_included_names(dataset, ["myc,1,6-x", "rna:TP53"]) == ["rna:MYC", "rna:1,6-x", "rna:TP53"]
    with pytest.raises(InputError, match="may be 'rna:TP53', 'protein:TP53'"):
        resolve_included_names(dataset, ["TP53"])
