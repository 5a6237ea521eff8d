"""The curves and tables that describe one model's predictions, in cross-validation or on another cohort."""

from collections.abc import Callable, Iterator
from math import ceil

import numpy as np
import pandas as pd

from aimarkerfinder.analysis.cutoffs import ThresholdCounts
from aimarkerfinder.analysis.intervals import Estimate
from aimarkerfinder.config import DEFAULTS
from aimarkerfinder.models.outcome_type import get_outcome_type
from aimarkerfinder.utils.arrays import Float64Array, IntArray
from aimarkerfinder.validation.metrics import get_metrics
from aimarkerfinder.validation.scoring import ScoredPredictions

SUBJECTS_PER_BIN, MIN_BIN_COUNT, MAX_BIN_COUNT = 15, 3, 8
DECISION_THRESHOLDS = np.arange(1, 100) / 100
PRECISION_MULTIPLES = (2, 1, 0.5)
CALIBRATION_COLUMNS = ["class", "predicted", "observed", "low", "high", "count"]
PLAN_COLUMNS = ["metric", "expected", "half_width", "samples", "events"]

# The tables that the outcome's type and the samples allow, by name.
Diagnostics = dict[str, pd.DataFrame]


def compute_diagnostics(
    scored: ScoredPredictions, precision: float = DEFAULTS.validate.target_precision
) -> Diagnostics:
    """Describe `scored` with `describe_predictions` of its outcome type's module `diagnostics`.

    The sizes of a next study are for the half-width `precision`, and for twice and half as much.
    """
    module = get_outcome_type(scored.outcome.kind).load_module("diagnostics")
    tables = module.describe_predictions(scored, [precision * multiple for multiple in PRECISION_MULTIPLES])
    return {name: table for name, table in tables.items() if not table.empty}


def split_by_risk(scored: ScoredPredictions, risks: Float64Array) -> list[IntArray]:
    """Return the row indices of quantile bins of `risks` (row_count,). Equal risks share a bin."""
    bin_count = int(np.clip(scored.subject_count // SUBJECTS_PER_BIN, MIN_BIN_COUNT, MAX_BIN_COUNT))
    bins = np.searchsorted(np.quantile(risks, np.arange(1, bin_count) / bin_count), risks)
    return [np.flatnonzero(bins == index) for index in np.unique(bins)]


def tabulate_net_benefits(counts: ThresholdCounts) -> pd.DataFrame:
    """Return the decision curve."""
    model, treat_all = counts.compute_net_benefits()
    return pd.DataFrame({"threshold": counts.thresholds, "model": model, "treat_all": treat_all})


def plan_study(
    scored: ScoredPredictions,
    metric: str,
    estimate: Estimate,
    half_widths: list[float],
    event_rate: float = np.nan,
    compute_min_size: Callable[[float], int] | None = None,
) -> Iterator[tuple[object, ...]]:
    """Yield rows in `PLAN_COLUMNS`: the subjects that shrink the interval of `estimate` to each of `half_widths`.

    The width falls with the square root of the subjects, so no plan promises more than these subjects gave.
    `compute_min_size` gives a further lower bound for a half-width.
    """
    for half_width in half_widths:
        size = ceil(len(np.unique(scored.subjects)) * ((estimate.high - estimate.low) / (2 * half_width)) ** 2)
        size = max(size, compute_min_size(half_width) if compute_min_size else 0)
        yield metric, estimate.value, half_width, size, np.ceil(size * event_rate)


def plan_for_primary_metric(
    scored: ScoredPredictions, half_widths: list[float], event_rate: float = np.nan
) -> pd.DataFrame:
    """Return the result of `plan_study` for the metric by which models are compared."""
    metrics = get_metrics(scored.outcome)
    score = metrics.compute_primary(scored)
    rows = plan_study(scored, metrics.primary_name, score.estimate, half_widths, event_rate) if score else ()
    return pd.DataFrame(list(rows), columns=PLAN_COLUMNS)
