"""What `read_dataset` leaves out, and what stops it."""

import numpy as np
import pandas as pd
import pytest
from study_tables import insert_columns, simulate_table, transpose_table

from aimarkerfinder.data import dataset as dataset_module
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.cohort_table import format_cohort_table
from aimarkerfinder.io.readers.options import ReaderOptions
from aimarkerfinder.io.readers.study import read_dataset, read_feature_list

TABLE = simulate_table(8, 24)


def test_what_is_left_out_is_listed(files):
    rows = [f"{row + 1},s{row},{label},x,{row * row}" for row, label in enumerate(["a", "b"] * 3 + ["QC", "Blank", ""])]
    dataset, description = files.read("\n".join(["Idx,SampleID,Class,Site,m", *rows]))
    assert dataset.feature_ids == ["m"]
    assert description.log.left_out == {
        "QC, blank and pool samples": ["s6", "s7"],
        "samples without a class": ["s8"],
        "columns that describe the samples": ["Site", "Idx"],
    }


@pytest.mark.parametrize("value", [np.nan, 0])
@pytest.mark.parametrize("is_transposed", [False, True])
def test_a_sample_without_values_is_left_out_and_listed(files, value, is_transposed):
    table = TABLE.drop(columns="class")
    table.iloc[3, 1:] = value
    dataset, description = files.read(transpose_table(table) if is_transposed else table, TABLE[["sample", "class"]])
    assert len(dataset.sample_ids) == 7
    assert description.log.left_out == {"samples without values": ["s3"]}


def test_a_sample_with_a_class_is_not_left_out_for_its_name(files):
    names = ["QC_1", "Blank_2", "Pool3", "NIST4", "SD_1", "SD_2", "Total_1", "Mean_2"]
    assert files.read(TABLE.assign(sample=names))[0].sample_ids == names


def test_exclusions_take_commas_and_names_with_commas(files):
    dataset, _ = files.read(TABLE.rename(columns={"f0": "2,3-DPG", "f1": "f2"}), exclude=["s1, 2,3-DPG", "f2"])
    assert (len(dataset.sample_ids), dataset.feature_ids[0]) == (7, "f3")
    with pytest.raises(InputError, match="no sample or column is called 'f99'"):
        files.read(TABLE, exclude=["s1,f99"])


def test_qc_and_blank_samples_filter_features(files):
    rows = [["QC", 100, 50, 100], ["QC", 101, 100, 100], ["pool", 99, 150, 101], ["blank", 1, "", 60]]
    table = pd.DataFrame(
        [*rows, ["a", 90, 90, 90], ["b", 95, 95, 95]], columns=["class", "good", "variable", "background"]
    )
    table.insert(0, "sample", list("uvwxyz"))
    assert len(files.read(table)[0].feature_ids) == 3
    assert files.read(table, qc_variation=30)[0].feature_ids == ["good", "background"]
    assert files.read(table, blank_ratio=3)[0].feature_ids == ["good", "variable"]
    with pytest.raises(InputError, match="0 QC samples"):
        files.read(TABLE, qc_variation=30)


def test_annotations_are_joined_by_name(files):
    annotations = pd.DataFrame({"variableMetadata": TABLE.columns[:1:-1], "mz": np.arange(24) + 100.5})
    description = files.read(TABLE, annotations=files.save("annotations", annotations))[1]
    assert (description.headings, description.get_annotations("f23")) == (["variableMetadata", "mz"], ["100.5"])
    with pytest.raises(InputError, match=r"^\S*other: the annotations have none of the features"):
        files.read(
            TABLE, annotations=files.save("other", annotations.assign(variableMetadata=[f"x{i}" for i in range(24)]))
        )


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE.astype(object).replace(TABLE.f2[3], "high"), "sample 's3', feature 'f2': 'high'"),
        (TABLE.replace("s2", "s0"), "'s0' is in line 2 and in line 4"),
        (TABLE.assign(**{"class": "NA"}), "no sample is left after leaving out the samples without a class"),
        (TABLE.drop(columns="class"), "no classes were found"),
    ],
    ids=lambda _: "",
)
def test_a_bad_table_stops_with_its_cause(files, table, message):
    with pytest.raises(InputError, match=f"table.tsv: .*{message}"):
        files.read(table)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<!DOCTYPE html>\n<p>a, b</p>\n", "not a table. Choose your table"),
        ('{"format": "aimarkerfinder model"}', "not a table. Choose your table"),
        ("".join(f"g{i}\t{i * 7 % 13}\n" for i in range(30)) + "__no_feature\t4\n", "holds one sample"),
        (TABLE[["sample", "class"]], "there are no measurements"),
    ],
    ids=["html", "json", "one sample", "sheet"],
)
def test_a_file_that_is_not_a_table_of_samples_is_named_as_such(files, content, message):
    with pytest.raises(InputError, match=message):
        files.read(content)


def test_a_table_that_is_given_twice_stops_the_job(files):
    with pytest.raises(InputError, match="'a' is given twice"):
        files.read({"a": TABLE, "b/../a": TABLE})


def test_a_feature_list_has_a_name_per_line(files):
    assert read_feature_list(files.save("list", "2,3-DPG\r\n\r\n x  y \r\n")) == ["2,3-DPG", "x y"]
    with pytest.raises(InputError, match="the list is empty"):
        read_feature_list(files.save("list", "\n"))


def test_the_qc_variation_is_taken_within_batches(files):
    rng, is_qc, is_second = np.random.default_rng(3), np.arange(48) % 4 == 0, np.arange(48) >= 24
    table = pd.DataFrame(1000 * rng.normal(1, [0.05, 0.05, 0.18, 0.25], (48, 4)), columns=list("abcd")).round(1)
    table["b"] *= np.where(is_second, 3, 1)
    table = table.add_prefix("M")
    relative = table[is_qc] / table[is_qc].groupby(is_second[is_qc]).transform("mean")
    variations = 100 * relative.groupby(is_second[is_qc]).var().mean() ** 0.5
    table.insert(0, "sample", [f"s{row}" for row in range(48)])
    labels = np.where(is_qc, "pool", np.resize(["x", "y", "y", "x", "x"], 48))
    sheet = table[["sample"]].assign(group=labels, Plate=np.where(is_second, "P2", "P1"), injectionOrder=range(1, 49))
    for limit in (variations.Mc - 0.01, variations.Mc + 0.01):
        dataset, description = files.read(table, sheet, qc_variation=limit)
        assert dataset.feature_ids == variations.index[variations <= limit].tolist()
    assert "Mb" in dataset.feature_ids
    assert [decision.setting for decision in description.log.get_decisions("feature filter")] == ["qc_variation"]
    qc = description.qc_samples
    np.testing.assert_array_equal(qc.values, table.loc[is_qc, dataset.feature_ids])
    assert (qc.design.batches, qc.design.run_order[:2]) == (["P1"] * 6 + ["P2"] * 6, ["1", "5"])


def test_one_stop_asks_all_questions_unless_the_caller_takes_them(files):
    table = simulate_table(40, 12, classes=False)
    columns = {"days": np.arange(40) * 7 + 3, "state": np.arange(40) % 2 + 1, "bmi": [999, *np.linspace(18, 33, 39)]}
    sheet = table[["sample"]].assign(**columns)[:-1]
    options = {"time_column": "days", "event_column": "state", "covariates": ["bmi"]}
    settings = [setting for _, setting in files.list_questions(table, sheet, **options)]
    assert settings == ["drop_unmatched", "event_value", "missing_values"]
    answers = {"drop_unmatched": True, "event_value": "2", "missing_values": ["999"]}
    assert files.read(table, sheet, **options, **answers)[0].design.covariates["bmi"][:2] == ["", "18"]
    read_dataset([table], ReaderOptions(samples=sheet, **options), log := DecisionLog())
    assert len(log.questions) == 3


@pytest.mark.parametrize("is_associated", [False, True])
def test_a_doubtful_feature_is_a_question_only_if_it_could_be_a_marker(files, is_associated):
    numbers = 5001 + (np.arange(40) % 2 * 20 + np.arange(40) // 2 if is_associated else np.arange(40))
    table = insert_columns(simulate_table(), {"Lfd": numbers}, 2)
    if is_associated:
        assert files.list_questions(table) == [("descriptors", "keep")]
        assert "Lfd" not in files.read(table, exclude=["Lfd"])[0].feature_ids
    assert "Lfd" in files.read(table, keep=["Lfd"] * is_associated)[0].feature_ids


def test_a_cohort_table_reads_as_the_same_study(files):
    rna = insert_columns(simulate_table(24, 12), {"age": np.arange(24) % 13 + 40, "Patient": np.arange(24) % 12 + 11})
    proteins = simulate_table(20, 5, 1, classes=False)
    expected, _ = files.read({"rna": rna, "ms": proteins}, covariates=["age"])
    actual, _ = files.read(format_cohort_table(expected))
    assert (actual.feature_layers, actual.fingerprint) == (expected.feature_layers, expected.fingerprint)


@pytest.mark.parametrize("is_transposed", [False, True])
def test_a_large_table_is_row_major_and_is_copied_only_for_that(monkeypatch, is_transposed):
    monkeypatch.setattr(dataset_module, "MIN_FLOAT32_CELL_COUNT", 1000)
    table = simulate_table(600, 300, classes=False).set_index("sample")
    table.iloc[7, 9] = 0
    sheet = pd.DataFrame({"sample": table.index, "class": np.resize(["QC", *["a", "b"] * 150], 600)})
    options = ReaderOptions(samples=sheet, exclude=["f4"], zeros="missing")
    dataset, _ = read_dataset([table.T if is_transposed else table], options)
    expected = table[sheet["class"].to_numpy() != "QC"].drop(columns="f4").replace(0, np.nan)
    np.testing.assert_array_equal(dataset.values, expected.to_numpy(np.float32))
    assert dataset.values.strides[1] == dataset.values.itemsize
    # A data frame is column-major, so only its transpose has contiguous samples.
    assert (dataset.values.base is not None) == is_transposed
