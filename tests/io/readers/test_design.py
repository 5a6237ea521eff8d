"""Subjects, batches and covariates, from options, headings and the data."""

import numpy as np
import pytest
from study_tables import build_table, insert_columns, simulate_logs, simulate_table

from aimarkerfinder.data.structure import factorize
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.readers.roles import is_batch_heading

TRIPLICATES = np.repeat(np.arange(20), 3)
VISITS = np.sort(np.r_[:40, :40:2])
IS_SECOND_PLATE = (np.arange(60) % 2 == 1) ^ (np.arange(60) % 10 < 2)


def simulate_replicates(subjects, correlation, seed=0, sample_ids=None, classes=None):
    rng = np.random.default_rng(seed)
    logs = np.sqrt(correlation) * simulate_logs(rng, subjects.max() + 1, 200)[subjects]
    logs += np.sqrt(1 - correlation) * simulate_logs(rng, len(subjects), 200)
    return build_table(logs, np.where(subjects % 2, "case", "control") if classes is None else classes, sample_ids)


def simulate_plates(plates, seed=0, **arguments):
    rng = np.random.default_rng(seed)
    return build_table(simulate_logs(rng, 60, 200) + rng.normal(size=(9, 200))[plates.astype(int)], **arguments)


def assert_same_groups(actual, expected):
    np.testing.assert_array_equal(factorize(actual), factorize(expected.tolist()))


@pytest.mark.parametrize(
    "pattern",
    [
        "Rat{subject}_tech{repeat}",
        "{subject:03}{letter}",
        "inj{repeat}-P{subject}",
        "20240105_{row:03}_QE_pat{subject}_r{repeat}.raw",
        "{label}_{within_class}.{repeat}",
        "S{row}",
    ],
)
def test_replicates_are_found_whatever_their_names(files, pattern):
    sample_ids = [
        pattern.format(
            subject=s, row=row, repeat=row % 3, letter="abc"[row % 3], label="XY"[s % 2], within_class=s // 2
        )
        for row, s in enumerate(TRIPLICATES)
    ]
    correlation = 0.95 if pattern == "S{row}" else 0.4
    dataset, description = files.read(simulate_replicates(TRIPLICATES, correlation, len(pattern), sample_ids))
    assert_same_groups(dataset.design.subjects, TRIPLICATES)
    assert "60 samples are treated as 20 subjects" in description.log.key_decisions[0].value


@pytest.mark.parametrize("heading", ["host_subject_id", "BioReplicate", "USUBJID", "Cage", "Tier-Nr", "Kennung"])
@pytest.mark.parametrize("subjects", [TRIPLICATES, VISITS], ids=["triplicates", "visits"])
@pytest.mark.parametrize("prefix", ["P-", ""])
def test_any_column_gives_the_subjects_if_its_groups_are_alike(files, heading, subjects, prefix):
    table = insert_columns(simulate_replicates(subjects, 0.4), {heading: [f"{prefix}{s + 1}" for s in subjects]})
    dataset, _ = files.read(table.rename(columns={"class": "Arm"}))
    assert_same_groups(dataset.design.subjects, subjects)
    assert len(dataset.feature_ids) == 200


def test_cages_that_are_numbered_within_each_class_are_not_paired(files):
    table = insert_columns(simulate_replicates(TRIPLICATES, 0.4), {"Cage": TRIPLICATES // 2})
    assert_same_groups(files.read(table)[0].design.subjects, TRIPLICATES)


def test_cages_are_merged_over_the_animals_of_a_heading(files):
    table = simulate_replicates(TRIPLICATES, 0.3)
    table = insert_columns(table, {"Mouse": [f"m{row}" for row in range(60)], "Cage": [f"c{s}" for s in TRIPLICATES]})
    assert_same_groups(files.read(table)[0].design.subjects, TRIPLICATES)


def test_pairs_across_the_classes_are_found(files):
    subjects = np.repeat(np.arange(20), 2)
    sample_ids = [f"{'NT'[row % 2]}{subject}" for row, subject in enumerate(subjects)]
    dataset, _ = files.read(simulate_replicates(subjects, 0.5, 1, sample_ids, ["normal", "tumor"] * 20))
    assert dataset.structure.is_paired
    assert_same_groups(dataset.design.subjects, subjects)


def test_the_groups_do_not_depend_on_the_order_of_rows_or_columns(files):
    table = simulate_replicates(TRIPLICATES, 0.95)
    shuffled = table.sample(frac=1, random_state=0)[[*table.columns[:2], *table.columns[:1:-1]]]
    assert files.read(table)[0].fingerprint == files.read(shuffled)[0].fingerprint


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("sample_count", "feature_count"), [(6, 300), (24, 5), (60, 200)])
def test_independent_samples_are_not_grouped(files, seed, sample_count, feature_count):
    rng, rows = np.random.default_rng(seed), np.arange(sample_count)
    logs = simulate_logs(rng, sample_count, feature_count) + np.outer(rows % 2, rng.normal(0, 2, feature_count))
    table = build_table(logs, sample_ids=[f"{'XY'[row % 2]}_{row // 6}_{row // 2 % 3}" for row in rows])
    dataset, _ = files.read(
        insert_columns(table, {"Box": [f"b{row // 3}" for row in rows], "Ward": ["AB"[row // 2 % 2] for row in rows]})
    )
    assert (dataset.design.subjects, dataset.design.batches) == (None, None)


def test_subtypes_are_neither_subjects_nor_batches(files):
    subtypes = np.arange(60) % 4
    dataset, _ = files.read(insert_columns(simulate_plates(subtypes), {"Kind": [f"k{s}" for s in subtypes]}))
    assert (dataset.design.subjects, dataset.design.batches) == (None, None)


@pytest.mark.parametrize(
    "heading",
    ["Plate", "plate_id", "MS run", "Study site", "Centre", "Extraction kit", "_site", "Lauf", "Collection year"],
)
@pytest.mark.parametrize("levels", [("north", "south"), ("1", "2")])
def test_a_technical_column_is_the_batch(files, heading, levels):
    table = insert_columns(simulate_plates(IS_SECOND_PLATE), {heading: np.where(IS_SECOND_PLATE, *levels)})
    dataset, description = files.read(
        table.rename(columns={"class": "Diagnosis"}) if is_batch_heading(heading) else table
    )
    assert_same_groups(dataset.design.batches, IS_SECOND_PLATE)
    assert dataset.design.subjects is None
    assert heading in description.log.key_decisions[0].value


def test_two_technical_columns_are_combined_if_both_matter(files):
    kits, rng = np.arange(60) // 30, np.random.default_rng(0)
    logs = (
        simulate_logs(rng, 60, 200) + rng.normal(size=(2, 200))[kits] + np.outer(IS_SECOND_PLATE, rng.normal(size=200))
    )
    columns = {"Operator": np.resize(list("aaaabbbb"), 60), "Plate": IS_SECOND_PLATE.astype(int), "Kit": kits}
    assert_same_groups(
        files.read(insert_columns(build_table(logs), columns))[0].design.batches, 2 * kits + IS_SECOND_PLATE
    )


def test_a_batch_in_the_sample_names_is_found(files):
    sample_ids = [f"PL{int(plate)}_{row}" for row, plate in enumerate(IS_SECOND_PLATE)]
    assert_same_groups(
        files.read(simulate_plates(IS_SECOND_PLATE, sample_ids=sample_ids))[0].design.batches, IS_SECOND_PLATE
    )


@pytest.mark.parametrize(
    ("heading", "cells"), [("Sex", np.where(IS_SECOND_PLATE, "F", "M")), ("Run", [f"SRR{i}" for i in range(60)])]
)
def test_a_biological_column_or_a_run_accession_is_not_the_batch(files, heading, cells):
    dataset, description = files.read(insert_columns(simulate_plates(IS_SECOND_PLATE), {heading: cells}))
    assert dataset.design.batches is None
    assert heading in description.sample_columns


def test_detection_can_be_turned_off(files):
    table = insert_columns(simulate_replicates(TRIPLICATES, 0.95), {"Plate": np.where(IS_SECOND_PLATE, "A", "B")})
    design = files.read(table, subject_column="none", batch_column="none")[0].design
    assert (design.subjects, design.batches) == (None, None)


def test_missing_covariates_are_counted(files):
    columns = {
        "age": ["", "NA", "[Not Available]", *range(40, 77)],
        "smoker": ["unknown", *np.resize(["yes", "None"], 39)],
    }
    dataset, description = files.read(insert_columns(simulate_table(), columns), covariates=["age,smoker"])
    assert dataset.design.covariates["age"][:4] == ["", "", "", "40"]
    assert description.log.cautions == [
        "The covariate 'age' is missing in 3 of 40 samples.",
        "The covariate 'smoker' is missing in 1 of 40 samples.",
    ]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"Patient": ["", *range(39)]}, {}, "sample 's0' has no subject in column 'Patient'"),
        ({"age": [">89", *range(40, 79)]}, {"covariates": ["age"]}, "holds numbers, but also '>89'"),
        ({"age": range(40)}, {"covariates": ["age"], "batch_column": "age"}, "named for two purposes"),
        ({"age": range(40)}, {"covariates": ["aeg"]}, "no column 'aeg'.*'age'"),
    ],
)
def test_a_bad_design_column_stops_the_job(files, columns, options, message):
    with pytest.raises(InputError, match=message):
        files.read(insert_columns(simulate_table(), columns), **options)
