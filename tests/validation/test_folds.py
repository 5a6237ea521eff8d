"""Small and awkward studies, in which every fold and every table must still succeed."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import create_dataset

from aimarkerfinder.config import DEFAULTS
from aimarkerfinder.data import StudyDesign
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.outcomes import ContinuousOutcome, SurvivalOutcome
from aimarkerfinder.simulation import simulate, simulate_survival
from aimarkerfinder.validation.results import LAYER_PREFIX
from aimarkerfinder.validation.splits import plan_jobs

ROWS = np.arange(24)
VALUES = simulate(24, 12, 2, 3).values
AGES = {"age": ROWS % 7}
LAYERS = list("ab" * 6)
CASES = {
    "three against three": (create_dataset(VALUES[:6], ROWS[:6] % 2), {}),
    "one feature": (create_dataset(VALUES[:, :1], ROWS % 2), {}),
    "pairs": (create_dataset(VALUES, ROWS % 2, ROWS // 2), {}),
    "ten values": (create_dataset(VALUES[:10], ContinuousOutcome(ROWS[:10] ** 4.0)), {}),
    "a nearly constant outcome": (create_dataset(VALUES, ContinuousOutcome(1.0 * (ROWS > 21))), {}),
    "five events": (create_dataset(VALUES, SurvivalOutcome(ROWS + 1.0, ROWS % 5 == 0)), {"folds": 5}),
    "five late events": (create_dataset(VALUES, SurvivalOutcome(ROWS + 1.0, ROWS >= 19)), {}),
    "tied times": (create_dataset(VALUES, SurvivalOutcome(ROWS % 2 + 1.0, ROWS >= 0)), {}),
    "a site without events": (
        create_dataset(VALUES, SurvivalOutcome(ROWS % 7 + 1.0, ROWS % 3 > 0), batches=np.where(ROWS == 3, 2, ROWS % 2)),
        {"hold_out": "batches"},
    ),
    "a site of one sample": (
        create_dataset(VALUES, ContinuousOutcome(ROWS * 1.0), batches=np.where(ROWS == 3, 2, ROWS % 2)),
        {"hold_out": "batches"},
    ),
    "ratios": (create_dataset(VALUES, ROWS % 2), {"normalise": "ratios"}),
    "included in layers": (
        create_dataset(VALUES, ROWS % 2, covariates=AGES, layers=LAYERS),
        {"include": ["age", "f1"]},
    ),
    "a list in one layer": (create_dataset(VALUES, ROWS % 2, layers=LAYERS), {"listed_features": ["f0", "f2"]}),
}


@pytest.mark.parametrize("name", CASES)
def test_every_table_is_computed(validate, name):
    dataset, changes = CASES[name]
    results = validate(dataset, baselines="usual", permutations=1, **changes)
    table = results.performance.dropna(subset="low")
    assert np.isfinite(table[["value", "low", "high"]]).all(axis=None)
    assert table.value.between(table.low - 1e-9, table.high + 1e-9).all()
    assert len(results.held_out.query("model == 'lasso'")) == len(dataset.sample_ids)
    assert sum(name.startswith(LAYER_PREFIX) for name in results.models) == len(set(dataset.feature_layers or ()))
    assert len(results.sizes)
    assert any(len(curve) for curve in results.diagnostics.values())


def test_an_outcome_that_is_constant_in_a_fold_is_refused(validate):
    with pytest.raises(InputError, match="too few subjects differ"):
        validate(create_dataset(VALUES, ContinuousOutcome(1.0 * (ROWS == 5))))


def test_a_subject_in_two_sites_is_held_out_with_both(validate):
    dataset = simulate_survival(30, 8, 2).to_dataset()
    design = StudyDesign([str(max(row, 1)) for row in range(30)], [str(row % 2) for row in range(30)])
    changed = dataset.values.copy()
    changed[1] *= 100
    risks = [
        validate(replace(dataset, values=values, design=design), hold_out="batches")
        .held_out.query("model == 'formula' and batch == '0'")
        .set_index("sample")
        .risk_score.sort_index()
        for values in (dataset.values, changed)
    ]
    assert risks[0].tolist() == pytest.approx(risks[1].tolist())


@pytest.mark.parametrize(
    ("case_count", "control_count", "repeats", "expected"),
    [(100, 100, 0, 3), (200, 200, 0, 1), (30, 470, 0, 3), (200, 200, 3, 3)],
)
def test_only_a_large_study_is_validated_once_by_default(case_count, control_count, repeats, expected):
    classes = np.repeat([0, 1], [control_count, case_count])
    dataset = create_dataset(np.arange(len(classes))[:, None], classes)
    assert len(plan_jobs(dataset, DEFAULTS.override(repeats=repeats))) == 5 * expected


@pytest.mark.parametrize("present_count", [4, 8, 18])
def test_a_layer_that_few_samples_have_is_validated(validate, present_count):
    values = VALUES.copy()
    values[present_count:, 1::2] = np.nan
    results = validate(create_dataset(values, ROWS % 2, layers=LAYERS), baselines="usual")
    assert len(results.held_out.query("model == 'formula'")) == len(ROWS)
