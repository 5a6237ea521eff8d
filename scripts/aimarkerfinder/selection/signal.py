"""The permutation test for any signal, and for each feature alone."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from aimarkerfinder.config.settings import DEFAULTS, Settings
from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.selection.panel import Verdict
from aimarkerfinder.stats.permutation import PermutationResult, run_permutation_test
from aimarkerfinder.stats.screening import AdjustedFeatures, adjust_features, compute_layer_penalties
from aimarkerfinder.utils.random import create_rng

PERMUTATION_COUNT = 999
# With `significance` 1, as in every fold of a validation, the test does not decide whether there is a panel.
REDUCED_PERMUTATION_COUNT = 199
# The prior odds of a shift in the mean against a U-shape.
SHIFT_TO_U_SHAPE_ODDS = 10


@dataclass(frozen=True, eq=False)
class SignalTest:
    """A table, its adjusted `features`, and the `result` of testing them."""

    data: ScaledData
    features: AdjustedFeatures
    result: PermutationResult

    def get_verdict(self, significance: float) -> Verdict:
        """Word the result. A `significance` of 1 lets a panel through, but is judged at the default level."""
        level = significance if significance < 1 else DEFAULTS.select.significance
        if self.result.min_p_value > level:
            return "too few subjects to test"
        return "signal" if self.result.p_value <= level else "no signal"

    def allows_panel(self, significance: float) -> bool:
        """Return whether the test passed or, where no data could reach `significance`, gave the smallest p-value."""
        return self.result.p_value <= max(significance, self.result.min_p_value)


def detect_signal(data: ScaledData, settings: Settings) -> SignalTest:
    """Test the features of `data` for association with its outcome, beyond its study design.

    Each permutation chooses each feature's best form, as the true outcome does: linear or U-shaped, and with either
    fill for its missing values.
    """
    adjust = partial(
        adjust_features,
        scores=data.outcome.scores,
        structure=data.structure,
        within_subjects=settings.augment.pairing == "within",
    )
    features = adjust(data.values)
    linear_views, deviations = [features.group_values], features.group_deviations
    if len(columns := data.imputed_columns):
        low, median = adjust(data.low_fill), adjust(data.median_fill)
        linear_views, deviations = [features.group_values.copy() for _ in range(2)], deviations.copy()
        linear_views[0][:, columns], linear_views[1][:, columns] = low.group_values, median.group_values
        deviations[:, columns] = low.group_deviations
    penalties = compute_layer_penalties(data.layer_indices, len(deviations))
    u_shape_penalty = np.float32(2 * np.log(SHIFT_TO_U_SHAPE_ODDS) / len(deviations))
    result = run_permutation_test(
        [*((view, penalties) for view in linear_views), (deviations, penalties + u_shape_penalty)],
        features.group_scores,
        features.group_residualizer,
        features.structure,
        PERMUTATION_COUNT if settings.select.significance < 1 else REDUCED_PERMUTATION_COUNT,
        create_rng(settings.seed, "signal"),
    )
    return SignalTest(data, features, result)
