"""Numeric columns that describe samples are not features, and measurements are."""

import numpy as np
import pandas as pd
import pytest
from study_tables import insert_columns, simulate_table, transpose_table
from table_builders import load_matrix

RNG = np.random.default_rng(3)
SAMPLE_COUNT = 48
AGES, STAGES = RNG.integers(30, 80, SAMPLE_COUNT), RNG.integers(1, 5, SAMPLE_COUNT)
DECIMALS = RNG.normal(26, 3, SAMPLE_COUNT).round(1)
ORDER = RNG.permutation(SAMPLE_COUNT)


def simulate_counts(seed=0, feature_count=120, is_sparse=False):
    rng = np.random.default_rng(seed)
    means = rng.lognormal(-1 if is_sparse else 3.5, 1.5, feature_count)
    counts = rng.poisson(means * rng.lognormal(0, 0.3, (SAMPLE_COUNT, feature_count)))
    return pd.concat([simulate_table(SAMPLE_COUNT, 1).iloc[:, :2], pd.DataFrame(counts).add_prefix("gene")], axis=1)


TABLES = {"intensities": simulate_table(SAMPLE_COUNT, 60), "counts": simulate_counts()}


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("position", ["first", "middle", "last"])
@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Age (years)", AGES),
        ("age_at_diagnosis", AGES + DECIMALS / 100),
        ("BMI", DECIMALS),
        ("Tumor stage", STAGES),
        ("OS_MONTHS", DECIMALS),
        ("time", DECIMALS),
        ("Sample No", 300 + ORDER),
        ("Collection date", 20230101 + ORDER % 28 + 100 * STAGES),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_heading_that_no_analyte_has_is_left_out_anywhere(files, kind, position, heading, cells):
    table = TABLES[kind]
    index = {"first": 2, "middle": 30, "last": table.shape[1]}[position]
    dataset, description = files.read(insert_columns(table, {heading: cells}, index))
    assert dataset.feature_ids == list(table.columns[2:])
    np.testing.assert_allclose(np.array(description.sample_columns[heading], dtype=float), cells)
    assert [decision.value for decision in description.log.get_decisions("descriptors")] == [f"'{heading}'"]


@pytest.mark.parametrize(
    ("kind", "columns", "index"),
    [
        ("intensities", {"AGE": AGES, "Dose": STAGES}, 30),
        ("counts", {"RIN": DECIMALS / 3}, 30),
        ("counts", {"Relapse": STAGES % 2, "Site": STAGES}, 2),
    ],
)
def test_an_ambiguous_heading_is_left_out_if_the_values_agree(tmp_path, kind, columns, index):
    matrix, _ = load_matrix(tmp_path, insert_columns(TABLES[kind], columns, index))
    assert matrix.feature_ids == list(TABLES[kind].columns[2:])
    assert matrix.numeric_fields == columns.keys()


@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize("index", [30, 62])
@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        *((name, DECIMALS) for name in ("Tumor necrosis factor alpha", "Tumor protein p53", "Prothrombin time")),
        *((name, DECIMALS) for name in ("AGE", "EFS", "KIT", "Gleason score", "Variance", "UNKNOWN")),
        ("Glucose", 2 * AGES),
        ("rs429358", STAGES % 3),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_analyte_is_a_feature_without_doubt(tmp_path, is_transposed, index, heading, cells):
    table = insert_columns(TABLES["intensities"], {heading: cells, "f99": 7.1 * DECIMALS}, index)
    matrix, _ = load_matrix(tmp_path, transpose_table(table) if is_transposed else table)
    assert (matrix.feature_ids, matrix.doubtful_features) == (list(table.columns[2:]), {})


@pytest.mark.parametrize(
    ("heading", "cells", "index"),
    [("Laufnummer", 300 + 7 * ORDER, 62), ("Entnahme", 20230101 + ORDER % 28 + 100 * STAGES, 2), ("Wiek", AGES, 2)],
)
def test_values_alone_only_make_a_feature_doubtful(tmp_path, heading, cells, index):
    matrix, _ = load_matrix(tmp_path, table := insert_columns(TABLES["intensities"], {heading: cells}, index))
    assert (matrix.feature_ids, list(matrix.doubtful_features)) == (list(table.columns[2:]), [heading])


def test_a_descriptor_row_is_left_out_where_samples_are_columns(files):
    dataset, description = files.read(transpose_table(insert_columns(TABLES["counts"], {"BMI": DECIMALS}, 2)))
    assert (len(dataset.feature_ids), list(description.sample_columns)) == (120, ["BMI"])


@pytest.mark.parametrize("seed", range(5))
def test_measurements_of_every_kind_stay_features(files, seed):
    rng, base = np.random.default_rng(seed), simulate_table(SAMPLE_COUNT, 40, seed)
    counts, values = simulate_counts(seed), base.iloc[:, 2:]
    matrices = [
        counts.iloc[:, 2:].rename(columns={"gene0": "KIT", "gene119": "RIN1"}),
        values.rename(columns={"f0": "CHIP", "f39": "Kit", "f20": "_unassigned"}),
        simulate_counts(seed, is_sparse=True).iloc[:, 2:],
        counts.iloc[:, 2:] + rng.random((SAMPLE_COUNT, 120)).round(2) * (np.arange(120) % 3 == 1),
        simulate_counts(seed, 1500).iloc[:, 2:].floordiv(8),
        np.log2(simulate_counts(seed, is_sparse=True).iloc[:, 2:] * np.arange(120) // 60 + 1),
        values.map(lambda value: float(f"{value:.4g}")),
        pd.DataFrame(rng.lognormal(np.log(np.geomspace(4, 4000, 30)), 0.15, (SAMPLE_COUNT, 30)).round()),
        pd.DataFrame(rng.binomial(2, rng.uniform(0.05, 0.5, 80), (SAMPLE_COUNT, 80))),
    ]
    for matrix in matrices:
        matrix = matrix.rename(columns=lambda name: name if isinstance(name, str) else f"x{name}")
        assert files.read(pd.concat([base.iloc[:, :2], matrix], axis=1))[0].feature_ids == list(matrix.columns)


def test_options_bring_a_descriptor_back(files):
    table = insert_columns(TABLES["intensities"], {"Age": AGES, "BMI": DECIMALS}, 2)
    assert files.read(table, keep=["Age, BMI"])[0].feature_ids[:2] == ["Age", "BMI"]
    dataset, _ = files.read(table, include=["Age,f3"], covariates=["f5"])
    assert dataset.design.covariates.keys() == {"Age", "f5"}
    assert dataset.design.covariates["Age"] == list(map(str, AGES))
    assert "f3" in dataset.feature_ids


def test_a_numeric_descriptor_is_not_a_class_candidate(files):
    table = insert_columns(TABLES["intensities"], {"sex": STAGES % 2}).rename(columns={"class": "Disease"})
    assert files.read(table)[0].outcome.class_names == ["case", "control"]
