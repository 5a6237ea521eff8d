"""Numeric columns that describe samples are not features, and measurements are."""

import numpy as np
import pandas as pd
import pytest
from study_tables import insert_columns, simulate_table, transpose_table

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
        ("Laufnummer", 300 + ORDER),
        ("Tier", 1 + ORDER // 3),
        ("Osoba", 201 + ORDER % 32),
        ("Etikett", 5500123400 + 13 * ORDER),
        ("Entnahme", 20230101 + ORDER % 28 + 100 * STAGES),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_known_heading_or_serial_number_is_left_out_anywhere(files, kind, position, heading, cells):
    table = TABLES[kind]
    index = {"first": 2, "middle": 30, "last": table.shape[1]}[position]
    dataset, description = files.read(insert_columns(table, {heading: cells}, index))
    assert dataset.feature_ids == list(table.columns[2:])
    np.testing.assert_allclose(np.array(description.sample_columns[heading], dtype=float), cells)
    assert any(heading in decision.value for decision in description.log.key_decisions)


@pytest.mark.parametrize(
    ("kind", "columns"),
    [
        ("intensities", {"Wiek": AGES, "Stadium": STAGES, "Rezidiv": STAGES % 2, "Kuoppa": ORDER * 2 % 96 + 1}),
        ("intensities", {"_cognition": DECIMALS, "_tau": DECIMALS * 3.3}),
        ("intensities", {"Tag": 45000 + 3 * AGES}),
        ("counts", {"Taille": DECIMALS, "Rezidiv": STAGES % 2, "Jahr": 2015 + STAGES}),
        ("counts", {"Tag": 45000 + 3 * AGES}),
    ],
)
@pytest.mark.parametrize("is_first", [True, False])
def test_values_unlike_the_measurements_are_left_out_at_either_end(files, kind, columns, is_first):
    table = TABLES[kind]
    dataset, _ = files.read(insert_columns(table, columns, 2 if is_first else table.shape[1]))
    assert dataset.feature_ids == list(table.columns[2:])


def test_a_code_among_continuous_features_is_left_out_anywhere(files):
    table = TABLES["intensities"]
    assert "X7" not in files.read(insert_columns(table, {"X7": STAGES}, 30))[0].feature_ids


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
    dataset, description = files.read(table, include=["Age,f3"], covariates=["f5"])
    assert dataset.design.covariates.keys() == {"Age", "f5"}
    assert dataset.design.covariates["Age"] == list(map(str, AGES))
    assert "f3" in dataset.feature_ids
    assert "First and last feature: 'f0', 'f59'" in [decision.value for decision in description.log.decisions]


def test_a_numeric_descriptor_is_not_a_class_candidate(files):
    table = insert_columns(TABLES["intensities"], {"sex": STAGES % 2}).rename(columns={"class": "Disease"})
    assert files.read(table)[0].outcome.class_names == ["case", "control"]
