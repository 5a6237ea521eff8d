"""The lasso baseline beside glmnet's stored results: python benchmarks/validation_lasso.py DIRECTORY [...].

Each directory holds cohort tables as NAME.tsv.gz, their fixed folds in folds.tsv, and glmnet's scores in peers.tsv.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from aimarkerfinder.config import DEFAULTS
from aimarkerfinder.data import Dataset, StudyDesign
from aimarkerfinder.io.cohort_table import read_cohort_table
from aimarkerfinder.models.outcome_type import get_outcome_type
from aimarkerfinder.pipeline.augment import build_training_set
from aimarkerfinder.utils.arrays import IntArray
from aimarkerfinder.validation.baselines import Baselines
from aimarkerfinder.validation.metrics import get_metrics
from aimarkerfinder.validation.pooling import FoldPool
from aimarkerfinder.validation.results import Fold


def score_lasso(dataset: Dataset, fold_indices: IntArray) -> tuple[float, float]:
    """Return the held-out primary metric and the mean number of features. Like glmnet, it ignores covariates."""
    design, outcome = StudyDesign(dataset.design.subjects), dataset.get_outcome()
    dataset = Dataset(dataset.values, dataset.sample_ids, dataset.feature_ids, outcome, design)
    folds, predictions = [], []
    for index in np.unique(fold_indices):
        test_rows, train_rows = np.flatnonzero(fold_indices == index), np.flatnonzero(fold_indices != index)
        training_set = build_training_set(dataset.take_samples(train_rows), DEFAULTS)
        predictions.append(Baselines.from_training_set(training_set, dataset.take_samples(test_rows)).predict_lasso())
        folds.append(Fold(0, test_rows, []))
    link = get_outcome_type(outcome.kind).fit_link(
        outcome, np.zeros((len(fold_indices), 1)), dataset.structure.weights, DEFAULTS.classify
    )
    score = get_metrics(outcome).compute_primary(
        FoldPool(folds, outcome, dataset.subject_indices, link).score(predictions)
    )
    return score.estimate.value, float(np.mean([prediction.feature_count for prediction in predictions]))


def compare_with_glmnet(directory: Path) -> pd.DataFrame:
    """Return a row per cohort in `directory`."""
    peers = pd.read_csv(directory / "peers.tsv", sep="\t").query("method == 'glmnet'").set_index("cohort")
    folds, rows = pd.read_csv(directory / "folds.tsv", sep="\t", dtype={"sample": str}, index_col="sample"), {}
    for name, cohort_folds in folds.groupby("cohort"):
        dataset = read_cohort_table(directory / f"{name}.tsv.gz")
        score, size = score_lasso(dataset, cohort_folds.fold[dataset.sample_ids].to_numpy())
        rows[name] = score, peers.score[name], size, peers["size"][name]
    return pd.DataFrame.from_dict(rows, orient="index", columns=["lasso", "glmnet", "lasso_size", "glmnet_size"])


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        table = compare_with_glmnet(path)
        print(table.round(3), f"Mean of {len(table)} cohorts:", table.mean().round(3), sep="\n")
