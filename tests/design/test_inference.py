"""Subjects, batches and run order: what is certain, what is harmless, and what is asked."""

import numpy as np
import pytest

from aimarkerfinder.data import Dataset
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.data.structure import factorize
from aimarkerfinder.design import infer_design
from aimarkerfinder.design.groupings import slice_names
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.outcomes import CategoricalOutcome, ContinuousOutcome, SurvivalOutcome

ROWS = np.arange(60)
TRIPLICATES = ROWS // 3
VISITS = np.sort(np.r_[:40, :40:2])
IS_CASE = ROWS % 2 == 1
# Four fifths of the cases, and one fifth of the controls.
IS_SECOND = IS_CASE ^ (ROWS % 10 < 2)


def simulate_logs(rng, sample_count, feature_count=200):
    blocks = rng.normal(size=(sample_count, 12))[:, np.arange(feature_count) % 12]
    return 0.8 * rng.normal(size=(sample_count, feature_count)) + 0.6 * blocks


def simulate_replicates(subjects, correlation, seed=0):
    rng = np.random.default_rng(seed)
    shared = simulate_logs(rng, subjects.max() + 1)[subjects]
    return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * simulate_logs(rng, len(subjects))


def simulate_shift(groups, seed=0, feature_count=200):
    """Shift the first `feature_count` of 200 features by a random amount per group."""
    rng = np.random.default_rng(seed)
    shifts = rng.normal(size=(int(groups.max()) + 1, 200)) * (np.arange(200) < feature_count)
    return simulate_logs(rng, len(groups)) + shifts[groups.astype(int)]


def simulate_drift(order, seed=0):
    rng = np.random.default_rng(seed)
    return simulate_logs(rng, len(order)) + np.outer((order - order.mean()) / order.std(), rng.normal(size=200))


def infer(logs, outcome=IS_CASE, columns=None, names=None, **options):
    if isinstance(outcome, np.ndarray):
        outcome = CategoricalOutcome(np.where(outcome, "case", "control").tolist())
    names = [f"x{row}" for row in range(len(logs))] if names is None else list(names)
    dataset = Dataset(np.exp(logs), names, [f"f{column}" for column in range(logs.shape[1])], outcome)
    log, columns = DecisionLog(), {heading: list(map(str, cells)) for heading, cells in (columns or {}).items()}
    return infer_design(dataset, columns, log, **options), log


def assert_same_groups(actual, expected):
    np.testing.assert_array_equal(factorize(actual), factorize(expected.tolist()))


def assert_left_alone(inferred, log):
    design = inferred.design
    assert (design.subjects, design.batches, design.run_order, log.questions) == (None, None, None, [])


@pytest.mark.parametrize(
    "pattern",
    [
        "Rat{subject}_tech{repeat}",
        "{subject:03}{letter}",
        "inj{repeat}-P{subject}",
        "20240105_{row:03}_QE_pat{subject}_r{repeat}",
        "{label}_{within_class}.{repeat}",
        "S{row}",
    ],
)
def test_replicates_are_found_whatever_their_names(pattern):
    names = [
        pattern.format(
            subject=s, row=row, repeat=row % 3, letter="abc"[row % 3], label="XY"[s % 2], within_class=s // 2
        )
        for row, s in enumerate(TRIPLICATES)
    ]
    logs = simulate_replicates(TRIPLICATES, 0.95 if pattern == "S{row}" else 0.4, len(pattern))
    inferred, log = infer(logs, TRIPLICATES % 2, names=names)
    assert_same_groups(inferred.design.subjects, TRIPLICATES)
    assert [(decision.topic, decision.setting) for decision in log.key_decisions] == [("subjects", "subject_column")]
    assert not log.questions
    if pattern != "S{row}":
        assert_same_groups(slice_names(names, inferred.subject_pattern), TRIPLICATES)


@pytest.mark.parametrize("replicate_count", [2, 3, 8])
@pytest.mark.parametrize("pattern", ["{arm}-Animal{subject}-{repeat}", "rat_{number}_{arm}_inj{repeat}"])
def test_replicates_of_six_named_animals_are_six_subjects(pattern, replicate_count):
    subjects = np.repeat(np.arange(6), replicate_count)
    names = [
        pattern.format(arm=["sham", "burn"][s // 3], subject=s, number=s % 3, repeat=row % replicate_count)
        for row, s in enumerate(subjects)
    ]
    inferred, log = infer(simulate_replicates(subjects, 0.6), subjects // 3, names=names)
    assert_same_groups(inferred.design.subjects, subjects)
    assert not log.questions


@pytest.mark.parametrize("pattern", ["{arm}{number}_{repeat}", "S{row}"])
def test_six_unlabelled_groups_are_a_question_with_two_answers(pattern):
    subjects = np.repeat(np.arange(6), 8)
    names = [pattern.format(arm="ab"[s // 3], number=s % 3, repeat=row % 8, row=row) for row, s in enumerate(subjects)]
    arguments = simulate_replicates(subjects, 0.8), subjects // 3, None, names
    assert [question.setting for question in infer(*arguments)[1].questions] == ["subject_column"]
    inferred, log = infer(*arguments, subject_column="detected")
    assert_same_groups(inferred.design.subjects, subjects)
    assert not log.questions
    assert_left_alone(*infer(*arguments, subject_column="none"))


@pytest.mark.parametrize("heading", ["host_subject_id", "BioReplicate", "USUBJID", "Cage", "Tier-Nr", "Kennung"])
@pytest.mark.parametrize("subjects", [TRIPLICATES, VISITS], ids=["triplicates", "visits"])
@pytest.mark.parametrize("prefix", ["P-", ""])
def test_any_column_of_codes_gives_the_subjects_if_its_groups_are_alike(heading, subjects, prefix):
    columns = {heading: [f"{prefix}{subject + 1}" for subject in subjects]}
    inferred, _ = infer(simulate_replicates(subjects, 0.4), subjects % 2, columns)
    assert_same_groups(inferred.design.subjects, subjects)
    assert inferred.role_columns == {"subject": heading}


def test_cages_that_are_numbered_within_each_class_are_not_paired():
    inferred, _ = infer(simulate_replicates(TRIPLICATES, 0.4), TRIPLICATES % 2, {"Cage": TRIPLICATES // 2})
    assert_same_groups(inferred.design.subjects, TRIPLICATES)


def test_cages_are_merged_over_the_animals_of_a_heading():
    columns = {"Mouse": [f"m{row}" for row in ROWS], "Cage": [f"c{cage}" for cage in TRIPLICATES]}
    inferred, _ = infer(simulate_replicates(TRIPLICATES, 0.3), TRIPLICATES % 2, columns)
    assert_same_groups(inferred.design.subjects, TRIPLICATES)


def test_pairs_across_the_classes_are_found():
    names = [f"{'NT'[row % 2]}{row // 2}" for row in ROWS]
    assert_same_groups(infer(simulate_replicates(ROWS // 2, 0.5), names=names)[0].design.subjects, ROWS // 2)


def test_the_groups_do_not_depend_on_the_order_of_rows_or_columns():
    logs, names = simulate_replicates(TRIPLICATES, 0.95), np.array([f"x{row}" for row in ROWS])
    rows = np.random.default_rng(0).permutation(60)
    shuffled, _ = infer(logs[rows, ::-1], TRIPLICATES[rows] % 2, names=names[rows].tolist())
    assert shuffled.design.subjects == np.array(infer(logs, TRIPLICATES % 2)[0].design.subjects)[rows].tolist()


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("sample_count", "feature_count"), [(6, 300), (24, 5), (60, 200)])
def test_independent_samples_are_not_grouped(seed, sample_count, feature_count):
    rng, rows = np.random.default_rng(seed), np.arange(sample_count)
    logs = simulate_logs(rng, sample_count, feature_count) + np.outer(rows % 2, rng.normal(0, 2, feature_count))
    names = [f"{'XY'[row % 2]}_{row // 6}_{row // 2 % 3}" for row in rows]
    columns = {"Box": [f"k{row // 3}" for row in rows], "Ward": ["AB"[row // 2 % 2] for row in rows]}
    assert_left_alone(*infer(logs, rows % 2, columns, names))


@pytest.mark.parametrize(
    ("heading", "levels"),
    [
        ("Donor", ["sibling", "unrelated", "cord"]),
        ("Patient", ["inpatient", "outpatient", "ICU"]),
        ("Donor", [1, 2, 3]),
    ],
)
def test_a_category_is_no_subject(heading, levels):
    inferred, log = infer(simulate_logs(np.random.default_rng(0), 60), columns={heading: np.array(levels)[ROWS % 3]})
    assert_left_alone(inferred, log)
    assert [(decision.topic, decision.is_certain) for decision in log.decisions] == [("subjects", False)]


@pytest.mark.parametrize(
    ("heading", "levels"),
    [
        ("Plate", ("north", "south")),
        ("plate_id", ("1", "2")),
        ("MS run", ("0", "1")),
        ("Study site", ("Oslo", "Lyon")),
        ("Parameter Value[Extraction kit]", ("old", "new")),
        ("_site", ("07", "12")),
        ("Chip", ("A", "B")),
        ("Date", ("3.5.2021", "17.11.2021")),
        ("Frozen on", ("2021-05-03", "2021-11-17")),
        ("Lauf", ("plate 1", "plate 2")),
    ],
)
def test_a_technical_column_is_the_batch(heading, levels):
    inferred, log = infer(simulate_shift(IS_SECOND), columns={heading: np.where(IS_SECOND, *levels)})
    assert_same_groups(inferred.design.batches, IS_SECOND)
    assert (inferred.role_columns, log.questions) == ({"batch": heading}, [])


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(
    "labels", [("PL1", "PL2"), ("220914", "230102"), ("2022-09-14", "2023-01-02"), ("9Sep22", "2Jan23")]
)
def test_a_batch_in_the_sample_names_is_found(labels, seed):
    names = [f"Exploris_{labels[int(is_second)]}_{row}" for row, is_second in enumerate(IS_SECOND)]
    inferred, log = infer(simulate_shift(IS_SECOND, seed), names=names)
    assert_same_groups(inferred.design.batches, IS_SECOND)
    assert not log.questions


def test_two_technical_columns_are_combined_if_both_matter():
    kits, rng = ROWS // 30, np.random.default_rng(1)
    columns = {"Operator": np.resize(list("aaaabbbb"), 60), "Plate": IS_SECOND.astype(int), "Kit": kits + 1}
    logs = simulate_shift(kits) + np.outer(IS_SECOND, rng.normal(size=200))
    assert_same_groups(infer(logs, columns=columns)[0].design.batches, 2 * kits + IS_SECOND)


def test_codes_that_shift_most_features_are_a_question_only_if_they_go_with_the_outcome():
    columns = {"Serie": np.where(IS_SECOND, "K7", "K9")}
    assert [question.setting for question in infer(simulate_shift(IS_SECOND), columns=columns)[1].questions] == [
        "batch_column"
    ]
    assert_same_groups(
        infer(simulate_shift(IS_SECOND), IS_CASE, columns, batch_column="Serie")[0].design.batches, IS_SECOND
    )
    assert_left_alone(*infer(simulate_shift(ROWS // 30), columns={"Serie": np.where(ROWS // 30, "K7", "K9")}))


def test_dates_that_coincide_with_the_classes_are_a_question():
    names = [f"{['20210503', '20211117'][row % 2]}_{row}" for row in ROWS]
    assert [question.topic for question in infer(simulate_shift(IS_CASE), names=names)[1].questions] == ["batches"]


@pytest.mark.parametrize(
    "outcome",
    [IS_CASE, ContinuousOutcome(IS_SECOND + ROWS / 60), SurvivalOutcome(1 + IS_SECOND + ROWS / 60, ROWS % 3 > 0)],
    ids=["classes", "continuous", "survival"],
)
@pytest.mark.parametrize(
    ("heading", "levels", "feature_count"),
    [
        ("MGMT", ("methylated", "unmethylated"), 200),
        ("Organ", ("liver", "lung"), 200),
        ("Sex", ("F", "M"), 200),
        ("Carotid plaque", ("1", "0"), 200),
        ("Hospital", ("yes", "no"), 200),
        ("KIT", ("mutant", "WT"), 50),
        ("CHIP", ("1", "0"), 50),
        ("Site", ("colon", "rectum"), 50),
        ("Grade", ("G2", "G3"), 50),
        ("ECOG", ("1", "2"), 200),
    ],
)
def test_biology_is_left_alone_without_a_question(heading, levels, feature_count, outcome):
    logs = simulate_shift(IS_SECOND, feature_count=feature_count)
    assert_left_alone(*infer(logs, outcome, {heading: np.where(IS_SECOND, *levels)}))


def test_named_subtypes_and_run_accessions_are_left_alone():
    columns = {
        "Kind": np.array(["basal", "luminal", "squamous", "neural"])[ROWS % 4],
        "Run": [f"SRR{row}" for row in ROWS],
    }
    assert_left_alone(*infer(simulate_shift(ROWS % 4), columns=columns))


@pytest.mark.parametrize("heading", ["injectionOrder", "Run order", "ACQUISITION_SEQUENCE", "Injection", "Run"])
def test_the_run_order_is_found(heading):
    order = np.random.default_rng(0).permutation(60) + 3
    inferred, log = infer(simulate_drift(order), columns={heading: order})
    assert inferred.design.run_order == list(map(str, order))
    assert (inferred.role_columns, inferred.design.batches, log.questions) == ({"order": heading}, None, [])


def test_the_run_order_is_read_from_times_and_from_names():
    times = [f"2024-03-{1 + row // 24:02} {row % 24:02}:30" for row in ROWS]
    days = np.array(
        infer(simulate_drift(ROWS), columns={"Acquired": times}, order_column="Acquired")[0].design.run_order, float
    )
    np.testing.assert_allclose(24 * (days - days[0]), ROWS, atol=1e-6)
    named, _ = infer(simulate_drift(ROWS), names=[f"serum_Inj{row:03}" for row in ROWS])
    assert named.design.run_order == list(map(str, ROWS))


def test_serial_numbers_are_a_question_only_if_features_and_outcome_change_along_them():
    is_late = ROWS + np.random.default_rng(0).normal(0, 10, 60) > 30
    assert [question.setting for question in infer(simulate_drift(ROWS), is_late, {"Nr": ROWS})[1].questions] == [
        "order_column"
    ]
    assert_left_alone(*infer(simulate_drift(ROWS), IS_CASE, {"Nr": ROWS}))
    assert_left_alone(*infer(simulate_logs(np.random.default_rng(0), 60), is_late, {"Nr": ROWS}))


def test_the_searches_can_be_turned_off():
    columns = {"Plate": np.where(IS_SECOND, "A", "B"), "Run order": ROWS, "Patient": TRIPLICATES}
    options = dict.fromkeys(("subject_column", "batch_column", "order_column"), "none")
    assert_left_alone(*infer(simulate_replicates(TRIPLICATES, 0.95), columns=columns, **options))


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"Patient": ["", *range(59)]}, {}, "sample 'x0' has no subject in column 'Patient'"),
        ({"Tray": ["", *"AB" * 29, "A"]}, {"batch_column": "Tray"}, "sample 'x0' has no batch in column 'Tray'"),
        ({"When": ["early", "late"] * 30}, {"order_column": "When"}, "column 'When' is no run order"),
        ({"Tray": ROWS}, {"batch_column": "Try"}, "no column 'Try'.*'Tray'"),
    ],
)
def test_a_bad_column_is_an_error(columns, options, message):
    with pytest.raises(InputError, match=message):
        infer(simulate_logs(np.random.default_rng(0), 60), columns=columns, **options)


def test_qc_samples_get_the_batches_and_run_order_of_their_table():
    names = [f"plate{int(is_second)}_{row}" for row, is_second in enumerate(IS_SECOND)]
    inferred, _ = infer(simulate_shift(IS_SECOND), columns={"Run order": ROWS + 2}, names=names)
    design = inferred.describe_controls(["plate1_QC", "plate0_QC"], {"Run order": ["1", ""]})
    assert (design.batches, design.run_order) == (["plate1", "plate0"], ["1", ""])


def test_neither_answer_about_a_further_batch_loses_the_certain_one():
    plates = ROWS // 30
    logs = simulate_shift(IS_SECOND) + simulate_shift(plates, seed=1) / 2
    columns = {"Plate": plates + 1, "Serie": np.where(IS_SECOND, "K7", "K9")}
    (question,) = infer(logs, columns=columns)[1].questions
    assert "'detected'" in question.text
    assert mark_option("exclude") in question.text
    assert_same_groups(infer(logs, columns=columns, batch_column="detected")[0].design.batches, 2 * plates + IS_SECOND)


@pytest.mark.parametrize("level_count", [2, 3, 5])
def test_the_cells_of_a_factorial_experiment_are_no_subjects(level_count):
    cells = ROWS % (2 * level_count)
    names = [f"{'CT'[cell % 2]}_day{cell // 2}_{row}" for row, cell in enumerate(cells)]
    assert_left_alone(*infer(simulate_replicates(cells, 0.25), names=names))


def test_a_batch_column_counts_in_a_small_study():
    inferred, _ = infer(simulate_shift(ROWS[:6] // 2), IS_CASE[:6], {"Batch": ["x", "x", "y", "y", "z", "z"]})
    assert inferred.design.batches == list("xxyyzz")


def test_two_sources_among_single_samples_are_no_subjects():
    sources = np.select([ROWS < 10, ROWS < 20], [1, 2])
    names = [f"{['Main.', 'Extra.North', 'Extra.South'][source]}{row}" for row, source in enumerate(sources)]
    assert_left_alone(*infer(simulate_shift(sources), names=names))
