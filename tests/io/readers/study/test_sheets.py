"""Sample sheets, and how their names are matched."""

import numpy as np
import pandas as pd
import pytest
from study_tables import insert_columns, simulate_table, transpose_table

from aimarkerfinder.exceptions import OPTION_PATTERN, InputError
from aimarkerfinder.io.readers.options import ReaderOptions
from aimarkerfinder.io.readers.study import read_dataset
from aimarkerfinder.io.readers.study.matching import match_names

STUDY = simulate_table(12, 20)
TABLE, CLASSES = transpose_table(STUDY.drop(columns="class")), STUDY["class"].tolist()
SHEET = STUDY[["sample", "class"]].sample(frac=1, random_state=1).reset_index(drop=True)


def rename_samples(pattern, number_from=1):
    return {f"s{row}": pattern.format(row + number_from) for row in range(12)}


@pytest.mark.parametrize(
    ("in_table", "in_sheet"),
    [
        ("2024-00{}", "X2024.00{}"),
        ("s{}.mzML", "S{}"),
        ("D:\\runs\\s{}.raw", "s{}"),
        ("out/s{}/aligned.bam", "s{}"),
        ("00{}", "{}"),
        ("m{}_CD8.", "m{}_CD8+"),
        ("S{0}_S{0}", "S{}"),
        ("S{0}.tabular_S{0}.bam", "S{}"),
        ("S{}_2", "S{}"),
        ("20190304_P{}_HILIC_pos", "P{}"),
    ],
)
def test_names_are_matched_through_their_decoration(files, in_table, in_sheet):
    dataset, _ = files.read(TABLE.rename(columns=rename_samples(in_table)), SHEET.replace(rename_samples(in_sheet)))
    assert dataset.outcome.classes == CLASSES
    np.testing.assert_array_equal(dataset.values, STUDY.iloc[:, 2:])


@pytest.mark.parametrize(
    ("names", "others", "expected"),
    [
        (["a", "T_CD8-"], ["a", "T_CD8+"], {0: 0}),
        (["a", "ko+/-_1.raw"], ["a", "ko-/-_1"], {0: 0}),
        (["t-cd8-.raw", "t-cd8+.raw"], ["T_CD8+", "T_CD8-"], {0: 1, 1: 0}),
        (["t_CD8."], ["t_CD8+", "t_CD8-"], {}),
        (["S1_2", "S1_2_2", "S2_2", "S3_2"], ["S1", "S1_2", "S2", "S3"], {0: 0, 1: 1, 2: 2, 3: 3}),
        (["liver_1", "liver_2", "liver_3"], ["1", "2", "3"], {}),
        (["S1_a", "S1_b", "S2_a", "S2_b"], ["S1", "S2"], {}),
    ],
)
def test_names_are_matched_only_where_that_is_unambiguous(names, others, expected):
    assert match_names(names, others) == expected


def test_samples_that_the_sheet_lacks_stop_the_job_unless_left_out(files):
    sheet = SHEET.replace("s3", "s33")
    assert files.list_questions(TABLE, sheet) == [("unmatched samples", "drop_unmatched")]
    for options in ({"exclude": ["s3"]}, {"drop_unmatched": True}):
        assert len(files.read(TABLE, sheet, **options)[0].sample_ids) == 11


def test_another_studys_sheet_is_named_with_sample_names_from_both_sides(files):
    sheet = insert_columns(SHEET.replace(rename_samples("GSM{}", 700)), {"No": range(12), "organism": "human"}, 0)
    with pytest.raises(InputError, match=r"^\S*sheet.tsv: .*has 's0', .*sheet has 'GSM702', 'GSM703', .*another study"):
        files.read(TABLE, sheet)


def test_a_sheet_may_have_a_row_per_fraction(files):
    sheet = pd.concat([SHEET.assign(Fraction=number, File=SHEET["sample"] + f"_F{number}.raw") for number in (1, 2, 3)])
    assert files.read(TABLE, sheet.rename(columns={"class": "Condition"}))[0].outcome.classes == CLASSES
    with pytest.raises(
        InputError, match=r"^\S*sheet.tsv: the sample sheet has several rows for 's1' that differ in 'class'"
    ):
        files.read(TABLE, pd.concat([sheet, pd.DataFrame({"sample": ["s1"], "class": "control"})]))


def test_a_second_sheet_links_assay_names_to_samples(files):
    assays = rename_samples("run{:03}", 100)
    assay_sheet = pd.DataFrame({"Sample Name": list(assays), "MS Assay Name": list(assays.values())})
    sheet = SHEET.set_axis(["Sample Name", "Factor Value[Disease]"], axis=1)
    paths = [files.save("s_study.txt", sheet), files.save("a_study.txt", assay_sheet)]
    assert files.read(TABLE.rename(columns=assays), samples=paths)[0].outcome.classes == CLASSES


@pytest.mark.parametrize("table", [TABLE, STUDY.drop(columns="class")], ids=["columns", "rows"])
@pytest.mark.parametrize("columns", [{}, {"crp": np.linspace(0.3, 9.1, 12), "ldl": np.linspace(2.2, 4.9, 12)}])
def test_swapped_files_are_exchanged(files, table, columns):
    sheet = insert_columns(SHEET, columns, 2)
    if columns:
        assert files.list_questions(sheet, table) == [("files", "samples")]
    dataset, description = files.read(sheet, table, allow_swap=bool(columns))
    assert (dataset.outcome.classes, description.input_names) == (CLASSES, ["sheet.tsv"])
    np.testing.assert_array_equal(dataset.values, STUDY.iloc[:, 2:])


@pytest.mark.parametrize(
    ("table", "sheet", "options", "expected"),
    [
        (TABLE, None, {}, "samples"),
        (TABLE, None, {"class_column": "Diagnosis"}, "samples"),
        (TABLE, None, {"time_column": "days", "event_column": "dead"}, "samples"),
        (insert_columns(STUDY.drop(columns="class"), {"age": range(40, 52)}), None, {"class_column": "Dx"}, "samples"),
        (TABLE, TABLE, {}, "samples"),
        (TABLE, SHEET, {"class_column": "clas"}, "class_column"),
        (SHEET, None, {}, "table"),
        (SHEET, SHEET, {}, "table"),
        (STUDY, None, {"class_column": "Diagnosis"}, "table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_error_leads_with_the_option_that_must_change(files, table, sheet, options, expected):
    with pytest.raises(InputError) as error:
        files.read(table, sheet, **options)
    assert OPTION_PATTERN.search(error.value.template)[1] == expected
    assert ": none" not in str(error.value)


@pytest.mark.parametrize(
    "sheet",
    [transpose_table(SHEET, "sample"), SHEET.to_csv(sep="\t", index=False, header=False)],
    ids=["transposed", "without a header"],
)
def test_a_sheet_may_have_another_shape(files, sheet):
    assert files.read(TABLE, sheet)[0].outcome.classes == CLASSES


def test_tables_and_sheets_may_be_data_frames():
    options = ReaderOptions(samples=SHEET.set_index("sample"))
    dataset, _ = read_dataset([STUDY.drop(columns="class").set_index("sample")], options)
    assert dataset.outcome.classes == CLASSES
    np.testing.assert_array_equal(dataset.values, STUDY.iloc[:, 2:])


def test_a_patient_sheet_is_joined_through_the_sample_sheet(files):
    patients = [f"P{row // 2}x" for row in range(12)]
    samples = pd.DataFrame({"PATIENT_ID": patients, "SAMPLE_ID": STUDY["sample"]})
    outcomes = pd.DataFrame({"PATIENT_ID": patients[::2], "class": list("aaabbb")})
    paths = [files.save("patients", outcomes), files.save("samples", samples)]
    dataset, _ = files.read(TABLE, samples=paths)
    assert (dataset.outcome.classes, dataset.design.subjects) == (list("aaaaaabbbbbb"), patients)


def test_a_clinical_sheet_may_be_wider_than_a_small_panel(files):
    sheet = insert_columns(SHEET.rename(columns={"class": "Group"}), simulate_table(12, 40, 1).iloc[:, 2:], 2)
    assert files.read(TABLE.iloc[:3], sheet)[0].outcome.classes == CLASSES


def test_a_small_panel_with_classes_is_not_exchanged_for_a_wider_clinical_sheet(files):
    sheet = insert_columns(simulate_table(12, 25, 1, classes=False), {"age": range(50, 62), "sex": list("FM" * 6)})
    assert files.read(STUDY.iloc[:, :6], sheet, allow_swap=True)[0].values.shape == (12, 4)


def test_one_file_is_not_both_the_table_and_the_sheet(files):
    path = files.save("sheet", STUDY)
    with pytest.raises(InputError, match="both the table and the sample sheet"):
        read_dataset([path], ReaderOptions(samples=path))


def test_a_picked_column_and_a_typed_heading_must_agree(files):
    sheet = SHEET.assign(sex=list("ffffffmmmmmm"))
    assert files.read(TABLE, sheet, class_column="c3")[0].outcome.class_names == ["f", "m"]
    picked = {"picked_columns": {"class_column": "c3"}}
    assert files.read(TABLE, sheet, class_column="Sex", **picked)[0].outcome.class_names == ["f", "m"]
    with pytest.raises(InputError, match="the picked column c3 is 'sex', but the typed heading is 'class'"):
        files.read(TABLE, sheet, class_column="class", **picked)


def test_a_column_number_is_ambiguous_under_rs_short_header(files):
    text = SHEET.assign(sex=list("ffffffmmmmmm")).to_csv(sep="\t", index=False).removeprefix("sample\t")
    with pytest.raises(InputError, match="c2 could be 'class' or 'sex'"):
        files.read(TABLE, text, class_column="c2")
    dataset, _ = files.read(TABLE, text, class_column="sex", picked_columns={"class_column": "c2"})
    assert dataset.outcome.class_names == ["f", "m"]
