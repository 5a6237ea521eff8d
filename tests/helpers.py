"""Builders and independent references that the tests share."""

import json
import math
import re
from pathlib import Path

import numpy as np
import pandas as pd

from aimarkerfinder.config import DEFAULTS
from aimarkerfinder.data import Dataset, Outcome, StudyDesign
from aimarkerfinder.outcomes import CategoricalOutcome
from aimarkerfinder.pipeline.augment import build_training_set
from aimarkerfinder.pipeline.fitting import fit_pipeline

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "test-data"
AWKWARD_NAMES = ["class", "x y", "1,6-Anhydro", "=SUM(A1)", "<b>", "$x$", "β-Ala", 'say "hi"', "z1"]
QUOTED = r'"(?:[^"\\]|\\.)*"'


def create_dataset(values, outcome, subjects=None, feature_ids=None, batches=None, covariates=None, layers=None):
    """`outcome` is an `Outcome`, or a class per sample."""

    def convert_cells(cells):
        return None if cells is None else [str(cell) for cell in cells]

    values = np.asarray(values, dtype=float)
    covariates = {name: convert_cells(cells) for name, cells in (covariates or {}).items()}
    return Dataset(
        values,
        [f"s{row}" for row in range(len(values))],
        feature_ids or [f"f{column}" for column in range(values.shape[1])],
        outcome if isinstance(outcome, Outcome) else CategoricalOutcome(convert_cells(outcome)),
        StudyDesign(convert_cells(subjects), convert_cells(batches), covariates),
        layers,
    )


def create_training_set(dataset, **settings):
    return build_training_set(dataset, DEFAULTS.override(**settings))


def select_panel(dataset, **settings):
    return fit_pipeline(dataset, DEFAULTS.override(**settings), select_only=True).panel


def fit_selected(dataset, **settings):
    return fit_pipeline(dataset, DEFAULTS.override(**settings)).fitted


def fit_all_features(dataset, **settings):
    return fit_pipeline(dataset, DEFAULTS.override(**settings), listed_features=dataset.feature_ids).fitted


def read_tsv(path):
    return pd.read_csv(path, sep="\t", keep_default_na=False, na_values=[""])


def evaluate_formula(text, raw_values, **size_factors):
    """Evaluate the printed formula as a calculator would. Return each class's score, and every other variable."""
    functions = {"ln": math.log, "exp": math.exp, "tanh": math.tanh, "sqrt": math.sqrt, "min": min, "max": max}
    variables = dict(size_factors)

    def evaluate(expression):
        return eval(expression.replace("^", "**"), functions | {"__builtins__": {}}, variables)

    for line in text.splitlines():
        if marker := re.fullmatch(rf"(x\d+) = ({QUOTED})(?:, or (\S+) if missing)?", line):
            value = raw_values[json.loads(marker[2])]
            variables[marker[1]] = evaluate(marker[3]) if math.isnan(value) else value
        elif score := re.fullmatch(rf"score\(({QUOTED})\) = (.*)", line):
            variables[json.loads(score[1])] = evaluate(score[2])
        elif assignment := re.fullmatch(r"(\w+) = (.*)", line):
            variables[assignment[1]] = evaluate(assignment[2])
        else:
            assert not line or line.startswith(("#", "prevalence("))
    return variables
