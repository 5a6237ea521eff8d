"""The reading options on the command line, and what a model remembers of them."""

from pathlib import Path

import numpy as np
from helpers import read_tsv
from study_tables import insert_columns, simulate_table, transpose_table

TABLE = simulate_table(24, 12)
TABLE["f3"] *= np.where(TABLE["class"] == "case", 20, 1)
SHEET = TABLE[["sample", "class"]].assign(sex=list("FFMM" * 6))


def save_table(name, table):
    table.to_csv(name, sep="\t", index=False)
    return name


def test_layers_and_survival_reach_the_cohort_table(cli):
    sheet = save_table("sheet", SHEET.assign(days=np.arange(24) * 3.5, code=[1, 2, 2] * 8))
    tables = [save_table(name, TABLE[["sample", *features]]) for name, features in (("a", ["f0", "f1"]), ("b", ["f2"]))]
    arguments = ["prepare", *tables, "--samples", sheet, "--time-column", "days", "--event-column", "code"]
    assert "--event-value" in cli(*arguments, "--out", "cohort", fails=True)
    cli(*arguments, "--event-value", "2", "--layer-names", "rna,ms", "--include", "sex", "--out", "cohort")
    header, first_row = (line.split("\t") for line in Path("cohort").read_text().splitlines()[:2])
    assert header == ["sample", "time", "event", "covariate:sex", "layers", "rna:f0", "rna:f1", "ms:f2"]
    assert first_row[:5] == ["s0", "0.0", "0", "F", "ms:rna"]


def test_two_occurrences_of_a_column_option_must_agree(cli):
    table, sheet = save_table("table", TABLE.drop(columns="class")), save_table("sheet", SHEET)
    arguments = ["prepare", table, "--samples", sheet, "--out", "cohort"]
    cli(*arguments, "--class-column=c3", "--class-column=sex")
    assert set(read_tsv("cohort")["class"]) == {"F", "M"}
    assert "typed heading is 'class'" in cli(*arguments, "--class-column=c3", "--class-column=class", fails=True)
    assert "names several columns" in cli(*arguments, "--class-column=sex", "--class-column=class", fails=True)


def test_a_model_from_the_step_commands_reads_a_renumbered_export_as_its_own(cli):
    peaks = transpose_table(TABLE.drop(columns="class").assign(f5=[0, *TABLE.f5[1:]])).iloc[:, 1:]
    for name, ids in (("first", np.arange(12) + 1), ("second", np.arange(12)[::-1] + 1)):
        save_table(name, insert_columns(peaks, {"feature": ids, "mz": np.linspace(100.1, 650.6, 12)}, 0))
    sheet = save_table("sheet", SHEET.drop(columns="sex"))
    reading = ["--samples", sheet, "--zeros", "missing", "--feature-column", "feature"]
    cli("prepare", "first", *reading, "--out", "cohort", "--description", "description")
    cli("classify", "cohort", "--features", "4", "6", "--description", "description", "--out", "model")
    cli("predict", "model", "first", "--zeros", "missing", "--trust-names", "--out", "expected")
    cli("predict", "model", "second", "--out", "actual")
    assert Path("actual").read_text() == Path("expected").read_text()
