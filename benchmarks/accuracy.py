"""The formula's held-out performance on public cohorts, beside the peers.

python benchmarks/accuracy.py DIRECTORY [TASK ...] [--seeds N] [--variants NAME ...] [--no-peers]

The peers need Rscript with glmnet.
"""

import argparse
import itertools
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from cohort_splits import TASKS, Split, iter_cohorts
from peers import Fit, fit_peers
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score, roc_auc_score

import aimarkerfinder
from aimarkerfinder.nn.ensemble import Ensemble

VARIANTS = {
    "default": {},
    "five_markers": {"panel_size": 5},
    "equal_attention": {},
}
ESTIMATORS = {"regression": "MarkerRegressor", "survival": "MarkerSurvivalModel"}
# The forest plays no part in the formula. No peer has a signal test, so ours is off, as it is in `validate`.
FORMULA_SETTINGS = {"forest_trees": 10, "significance": 1}


def score_predictions(outcome: np.ndarray, predictions: np.ndarray, classes: np.ndarray) -> float:
    """Return Harrell's concordance index, R², or the mean one-vs-rest AUC."""
    if outcome.dtype.names:
        first, second = np.nonzero(outcome["event"][:, None] & (outcome["time"][:, None] < outcome["time"]))
        return np.mean(np.heaviside(predictions[first] - predictions[second], 0.5))
    if outcome.dtype.kind == "f":
        return r2_score(outcome, predictions)
    return np.mean([roc_auc_score(outcome == name, predictions[:, classes == name]) for name in np.unique(outcome)])


def compute_calibration_slope(outcome: np.ndarray, probabilities: np.ndarray) -> float:
    """Return the mean one-vs-rest slope of a logistic regression on the predicted log-odds."""
    log_odds = logit(probabilities.clip(1e-9, 1 - 1e-9))
    fits = (LogisticRegression(C=1e3).fit(log_odds[:, [i]], outcome == c) for i, c in enumerate(np.unique(outcome)))
    return np.mean([fit.coef_.item() for fit in fits])


def summarize_fits(splits: list[Split], fits: list[Fit]) -> dict[str, float]:
    """Average a method's results over one cohort's splits; the calibration slope is that of the pooled predictions."""
    outcomes, classes = [split.outcome[split.is_test] for split in splits], np.unique(splits[0].outcome)
    summary = {
        "score": np.mean(
            [score_predictions(y, fit.predictions, classes) for y, fit in zip(outcomes, fits, strict=True)]
        ),
        "size": np.mean([fit.size for fit in fits]),
    }
    if fits[0].predictions.ndim == 2:
        summary["slope"] = compute_calibration_slope(np.hstack(outcomes), np.vstack([fit.predictions for fit in fits]))
    return summary


def evaluate_variant(task: str, splits: list[Split], variant: str, seed: int) -> dict[str, float]:
    """Fit our estimator to each split."""
    fits, panels = [], []
    equal_attention = mock.patch.object(
        Ensemble, "compute_attention_scores", lambda self, _: np.ones(self.encoder.shape[2])
    )
    for split in splits:
        training = split.values[~split.is_test], split.outcome[~split.is_test], split.subjects[~split.is_test]
        estimator = getattr(aimarkerfinder, ESTIMATORS.get(task, "MarkerClassifier"))(
            settings=FORMULA_SETTINGS | VARIANTS[variant], layers=split.layers, random_state=seed
        )
        with equal_attention if variant == "equal_attention" else nullcontext():
            estimator.fit(*training)
        predict = estimator.predict if task in ESTIMATORS else estimator.predict_proba
        fits.append(Fit(predict(split.values[split.is_test]), len(estimator.markers_)))
        panels.append(set(estimator.markers_))
    overlaps = [len(first & second) / len(first | second) for first, second in itertools.combinations(panels, 2)]
    return summarize_fits(splits, fits) | {"jaccard": np.mean(overlaps) if overlaps else np.nan}


def print_results(results: pd.DataFrame) -> None:
    """Print the scores by cohort, and each method's means."""
    table = results.groupby(["cohort", "method"]).mean()
    print(table.score.unstack().round(3).to_string(), end="\n\n")
    summary = table.groupby("method").mean()
    if "slope" in table:
        summary["slope"] = table.slope.groupby("method").median()
    scores = table.score.unstack()
    print(summary.assign(odd_cohorts=scores[::2].mean(), even_cohorts=scores[1::2].mean()).round(4).to_string())


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directory", type=Path)
    parser.add_argument("tasks", nargs="*", choices=TASKS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--variants", nargs="*", choices=VARIANTS, default=["default"])
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    for task in arguments.tasks or TASKS:
        rows = []
        for cohort, splits in iter_cohorts(arguments.directory, task):
            for variant, seed in itertools.product(arguments.variants, range(arguments.seeds)):
                rows.append({"cohort": cohort, "method": variant} | evaluate_variant(task, splits, variant, seed))
            for method, fits in () if arguments.no_peers else fit_peers(splits).items():
                rows.append({"cohort": cohort, "method": method} | summarize_fits(splits, fits))
        print(f"\n# {task}\n")
        print_results(pd.DataFrame(rows))


if __name__ == "__main__":
    main()
