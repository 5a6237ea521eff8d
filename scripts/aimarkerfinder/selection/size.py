"""The number of ranked candidates that make the panel."""

import warnings

import numpy as np

from aimarkerfinder.config.select import SelectSettings
from aimarkerfinder.stats.columns import standardize
from aimarkerfinder.stats.residualization import Residualizer
from aimarkerfinder.utils.arrays import BoolArray, Float32Array, Float64Array

# Divided by the subject count, and added for each marker to Fisher's z of the held-out correlation. On real cohorts,
# a panel that is too short loses more than one that is too long.
BONUS_PER_MARKER = 0.45
MAX_CORRELATION = 0.9999
# A candidate beyond the best size is kept up to this adjusted p-value.
MAX_RETAINED_P_VALUE = 0.2
MIN_SCORES_FOR_KNEE = 6
KNEE_GRID_STEP = 0.1


def choose_size(correlations: Float32Array, subject_count: int) -> int:
    """Return the best panel size, given the inner held-out `correlations` of panels of 1, 2, ... markers."""
    fisher_z = np.arctanh(correlations.clip(-MAX_CORRELATION, MAX_CORRELATION))
    return 1 + int(np.argmax(fisher_z + BONUS_PER_MARKER * np.arange(len(correlations)) / subject_count))


def choose_markers(
    gains: Float64Array, adjusted_p_values: Float64Array, best_size: int, settings: SelectSettings
) -> BoolArray:
    """Apply the panel rule to a ranking.

    Parameters
    ----------
    gains, adjusted_p_values : (candidate_count,)
        In order of rank.
    best_size
        The size that the automatic rule starts from.
    settings
        The rule and the maximum size.

    Returns
    -------
    (candidate_count,)
        Whether each candidate is a marker.
    """
    sizes = np.arange(1, len(gains) + 1)
    is_marker = sizes <= settings.panel_size
    if settings.panel_rule == "knee":
        is_marker &= sizes <= find_knee(gains)
    elif settings.panel_rule == "auto":
        is_marker &= (sizes <= best_size) | (adjusted_p_values <= MAX_RETAINED_P_VALUE)
    return is_marker


def find_knee(scores: Float64Array, refine: bool = True) -> int:
    """Count the scores before the breakpoint of a two-piece line; all of them, if they are few or equal.

    Parameters
    ----------
    scores : (candidate_count,)
        In descending order.
    refine
        Fit the breakpoint with piecewise-regression, as the paper does, starting from the best point of a grid.
        Without it the grid's point is used, which saves the second that the library takes to import.
    """
    if len(scores) < MIN_SCORES_FOR_KNEE or not np.ptp(scores) > 0:
        return len(scores)
    ranks = np.arange(1.0, len(scores) + 1)
    # The library finds local optima, and its own restarts cannot be seeded, so it starts at the global one.
    grid = np.arange(2 + KNEE_GRID_STEP / 2, len(scores) - 1, KNEE_GRID_STEP)
    hinges = Residualizer.from_columns(ranks[:, None]).compute_residuals(np.maximum(ranks[:, None] - grid, 0))
    knee = grid[np.abs(scores @ standardize(hinges)).argmax()]
    if refine:
        import piecewise_regression

        with warnings.catch_warnings(action="ignore"):
            fit = piecewise_regression.Fit(
                ranks, scores / scores.max(), start_values=[float(knee)], n_boot=0, min_distance_to_edge=1e-4
            ).get_results()
        if fit["converged"]:
            knee = fit["estimates"]["breakpoint1"]["estimate"]
    return round(float(knee))
