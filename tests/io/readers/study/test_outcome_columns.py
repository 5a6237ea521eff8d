"""Which column is the outcome; classes, continuous outcomes and covariates."""

import numpy as np
import pytest
from study_tables import insert_columns, simulate_table

from aimarkerfinder.exceptions import InputError

TABLE = simulate_table(40, 12, classes=False)
FEATURE_IDS = list(TABLE.columns[1:])
TIMES = np.random.default_rng(0).exponential(30, 40).round(1)
EVENTS = np.arange(40) % 3 == 0
CLASSES = np.resize(["case", "control"], 40).tolist()


def read_classes(files, labels, **options):
    return files.read(insert_columns(TABLE, {"Group": [*labels, *CLASSES[len(labels) :]]}), **options)


@pytest.mark.parametrize(
    "label",
    [
        "N/A",
        "NaN",
        "#N/A",
        "[Unknown]",
        "not reported",
        "?",
        "--",
        "QC_03",
        "qc-pool",
        "PBQC",
        "Blanc",
        "Blank 1",
        "NIST",
        "SRM1950",
        "Std2",
    ],
)
def test_a_label_that_is_not_a_class_is_left_out_and_listed(files, label):
    dataset, description = read_classes(files, [label] * 4)
    assert dataset.outcome.class_names == ["case", "control"]
    assert ["s0", "s1", "s2", "s3"] in description.log.left_out.values()


@pytest.mark.parametrize(
    "labels",
    [("None", "drug"), ("ND", "HFD"), ("+", "-"), ("WT", "het", "null"), ("Standard", "low", "high"), ("0", "01")],
)
def test_a_class_that_resembles_a_missing_value_or_a_control_is_kept(files, labels):
    assert read_classes(files, np.resize(labels, 40))[0].outcome.class_names == sorted(labels)


def test_named_classes_are_kept_whatever_they_are_called(files):
    assert read_classes(files, ["NA"] * 6 + ["QC"] * 6, classes=["NA, qc", "case"])[0].outcome.class_names == [
        "NA",
        "QC",
        "case",
    ]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["Control", "control ", "CONTROL", "Control", "x"], ["Control", "x"]),
        (["1", "1.0", "1", "0", "0,0"], ["0", "1"]),
    ],
)
def test_spellings_of_one_class_are_unified(files, labels, expected):
    assert read_classes(files, np.resize(labels, 40))[0].outcome.class_names == expected


def test_a_column_with_many_values_is_not_the_class(files):
    table = simulate_table(600, 3, classes=False)
    with pytest.raises(InputError, match=r"42 different values.*outcome_column"):
        files.read(insert_columns(table, {"class": np.arange(600) % 42}))
    with pytest.raises(InputError, match="The limit is 40 classes"):
        files.read(insert_columns(table, {"class": [f"k{row % 200}" for row in range(600)]}))


@pytest.mark.parametrize(
    ("heading", "options"),
    [("outcome", {}), ("Score", {"outcome_column": "score"}), ("ALT", {"outcome_column": "ALT"})],
)
def test_a_continuous_outcome_is_read_and_is_not_a_feature(files, heading, options):
    table = insert_columns(TABLE, {"sex": np.resize(list("FM"), 40), heading: ["NA", *TIMES[1:]]})
    dataset, description = files.read(table, **options)
    np.testing.assert_array_equal(dataset.outcome.values, TIMES[1:])
    assert dataset.feature_ids == FEATURE_IDS
    assert description.log.left_out["samples without an outcome"] == ["s0"]


def test_outcomes_of_other_types_are_never_features(files):
    columns = {
        "OS_MONTHS": TIMES,
        "OS_STATUS": EVENTS.astype(int),
        "DFS_MONTHS": TIMES / 2,
        "DFS_STATUS": np.arange(40) % 2,
    }
    table = insert_columns(TABLE, columns | {"Diagnosis": CLASSES, "outcome": TIMES**2})
    assert files.list_questions(table) == [("outcome", "time_column")]
    for options, kind in (
        ({"class_column": "Diagnosis"}, "categorical"),
        ({"outcome_column": "outcome"}, "continuous"),
        ({"time_column": "DFS_MONTHS"}, "survival"),
    ):
        dataset, _ = files.read(table, **options)
        assert (dataset.outcome.kind, dataset.feature_ids) == (kind, FEATURE_IDS)
    assert dataset.provenance.role_columns["event"] == "DFS_STATUS"


def test_time_points_beside_a_status_are_not_survival(files):
    dataset, _ = files.read(insert_columns(TABLE, {"time": np.arange(40) // 10 * 6, "status": CLASSES}))
    assert (dataset.outcome.class_names, dataset.feature_ids) == (["case", "control"], FEATURE_IDS)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"y": ["low", *TIMES[1:]]}, {"outcome_column": "y"}, "sample 's0' has 'low' in column 'y'"),
        ({"time": [-3, *TIMES[1:]], "event": EVENTS}, {}, "sample 's0' has a negative time"),
        ({"time": TIMES, "event": EVENTS}, {"event_value": "2"}, "no sample has the event"),
        ({"t": TIMES}, {"time_column": "t"}, "event_column"),
        ({"t": TIMES, "g": CLASSES}, {"outcome_column": "t", "class_column": "g"}, "several outcomes"),
        (
            {"sex": np.resize(list("FFMM"), 40), "diet": CLASSES},
            {},
            r"to 'sex' \('F', 'M'\); or class_column to 'diet'",
        ),
        ({"g": CLASSES}, {"classes": ["cases"]}, "no class 'cases'"),
        ({"id2": [f"x{row}" for row in range(40)], "g": CLASSES}, {"class_column": "id2"}, "such as 'g'"),
        ({"OS_MONTHS": TIMES, "smoker": CLASSES}, {}, "time_column to 'OS_MONTHS' and event_column"),
        ({"Plate": np.resize(["P1", "P2"], 40)}, {}, "no classes were found"),
    ],
)
def test_a_bad_outcome_stops_with_its_cause(files, columns, options, message):
    with pytest.raises(InputError, match=message):
        files.read(insert_columns(TABLE, columns), **options)


def test_a_class_heading_settles_the_outcome_among_clinical_columns(files):
    rng = np.random.default_rng(0)
    columns = {f"finding {letter}": rng.choice(["yes", "no"], 40) for letter in "abcdefghijklmnopqrstuvwxyz"}
    columns |= {"duration": TIMES, "event rate": TIMES / 7, "sex": rng.choice(["F", "M"], 40), "Diagnosis": CLASSES}
    assert files.read(TABLE, TABLE[["sample"]].assign(**columns))[0].outcome.classes == CLASSES
    sheet = TABLE[["sample"]].assign(**columns, Response=rng.choice(["CR", "PD"], 40))
    assert files.list_questions(TABLE, sheet) == [("outcome", "class_column")]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [("< LLOQ", 1), ("BLQ", 1), ("not detected", 1), ("<0.8", 0.4), ("≤ 1", 0.5), (">90", 90), ("> ULOQ", 39)],
)
def test_an_outcome_beyond_a_limit_is_kept_as_an_extreme(files, cell, expected):
    sheet = TABLE[["sample"]].assign(IL6=[cell, cell, *range(2, 40)])
    dataset, description = files.read(TABLE, sheet, outcome_column="IL6")
    assert dataset.outcome.values.tolist() == [expected, expected, *range(2, 40)]
    assert "missing_values" in [decision.setting for decision in description.log.key_decisions]


@pytest.mark.parametrize("code", ["-99", "-9999.0", "-9"])
def test_negative_nines_among_positive_values_are_missing_in_every_column(files, code):
    sheet = TABLE[["sample"]].assign(y=[code, *TIMES[1:]], group=[code, *np.arange(39) % 2 + 1], age=[*TIMES[1:], code])
    for options in ({"outcome_column": "y"}, {"class_column": "group"}):
        dataset, _ = files.read(TABLE, sheet, covariates=["age"], **options)
        assert (dataset.sample_ids[0], dataset.design.covariates["age"][-1]) == ("s1", "")


@pytest.mark.parametrize(
    ("cell", "offset", "value"), [("9999", 0, 9999), ("-999", -30, -999), ("-1", 0, -1), ("ND", 2, None)]
)
def test_a_possible_code_for_a_missing_outcome_is_a_question(files, cell, offset, value):
    sheet = TABLE[["sample"]].assign(outcome=[cell, *TIMES[1:] + offset])
    assert files.list_questions(TABLE, sheet) == [("missing values", "missing_values")]
    assert files.read(TABLE, sheet, missing_values=[cell])[0].sample_ids[0] == "s1"
    expected = value or (TIMES[1:].min() + offset) / 2
    assert files.read(TABLE, sheet, missing_values=["none"])[0].outcome.values[0] == pytest.approx(expected)


@pytest.mark.parametrize("values", [np.arange(-9, 31), np.arange(60, 100), np.arange(-1, 39) - 3])
def test_an_ordinary_extreme_is_no_code(files, values):
    assert files.read(TABLE, TABLE[["sample"]].assign(outcome=values))[0].outcome.values.tolist() == values.tolist()


def test_one_answer_about_codes_settles_no_other_code(files):
    sheet = TABLE[["sample"]].assign(outcome=[-999, *TIMES[1:]], smoker=[*np.arange(38) % 2, 99, 888])
    assert files.list_questions(TABLE, sheet, covariates=["smoker"], missing_values=["888"]) == [
        ("missing values", "missing_values")
    ]
    dataset, _ = files.read(TABLE, sheet, covariates=["smoker"], missing_values=["888, none"])
    assert (dataset.sample_ids[0], dataset.design.covariates["smoker"][-2:]) == ("s1", ["99", ""])


def test_nd_is_a_word_in_every_column(files):
    diets = np.resize(["ND", "ND", "HFD"], 40).tolist()
    sheet = TABLE[["sample"]].assign(group=CLASSES, diet=diets)
    assert files.read(TABLE, sheet, class_column="diet")[0].outcome.classes == diets
    assert files.read(TABLE, sheet, covariates=["diet"])[0].design.covariates == {"diet": diets}
    assert files.read(TABLE, sheet)[1].sample_columns == {"diet": diets}


def test_missing_covariates_are_counted(files):
    columns = {
        "age": ["", "NA", "[Not Available]", ">89", *range(41, 77)],
        "smoker": ["unknown", *np.resize(["yes", "None"], 39)],
    }
    dataset, description = files.read(insert_columns(simulate_table(), columns), covariates=["age,smoker"])
    assert dataset.design.covariates["age"][:5] == ["", "", "", "89", "41"]
    assert description.log.cautions == [
        "The covariate 'age' is missing in 3 of 40 samples.",
        "The covariate 'smoker' is missing in 1 of 40 samples.",
    ]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"age": ["old", *range(40, 79)]}, {"covariates": ["age"]}, "has 'old' in column 'age'"),
        ({"age": range(40)}, {"covariates": ["age"], "batch_column": "age"}, "named for two purposes"),
        ({"age": [f"{age} y" for age in range(40)]}, {"covariates": ["age"]}, "has '0 y' in column 'age'"),
        ({"age": range(40)}, {"covariates": ["aeg"]}, "no column 'aeg'.*'age'"),
        ({}, {"zeros": "Missing"}, "zeros is 'Missing'. Choose from"),
    ],
)
def test_a_bad_covariate_or_option_stops_the_job(files, columns, options, message):
    with pytest.raises(InputError, match=message):
        files.read(insert_columns(simulate_table(), columns), **options)
