"""The permutation test for any signal, and for each feature alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from aimarkerfinder.config.settings import DEFAULTS, Settings
from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.selection.panel import Verdict
from aimarkerfinder.stats.adjustment import Adjuster, FeatureForms, get_adjuster
from aimarkerfinder.stats.permutation import (
    FeatureBlock,
    PermutationResult,
    compute_observed_statistics,
    run_permutation_test,
)
from aimarkerfinder.stats.screening import (
    AdjustedFeatures,
    ColumnSet,
    compute_layer_penalties,
    get_adjusted_features,
    iter_column_sets,
)
from aimarkerfinder.utils.arrays import Float32Array, IntArray
from aimarkerfinder.utils.random import create_rng

PERMUTATION_COUNT = 999
# With `significance` 1, as in every fold of a validation, the test does not decide whether there is a panel.
REDUCED_PERMUTATION_COUNT = 199
# Where only a sample of the features is permuted, the permutations per unit of the ratio of all features to that
# sample. It resolves the adjusted p-value up to which a candidate is retained.
PERMUTATIONS_PER_SAMPLING_RATIO = 10
# The prior odds of a shift in the mean against a U-shape.
SHIFT_TO_U_SHAPE_ODDS = 10
# Divides the level of the F test, whose assumption of normal values cannot be checked with a few subjects.
F_TEST_SAFETY_FACTOR = 10


@dataclass(frozen=True, eq=False)
class SignalTest:
    """The `result` of testing `data`. `within_subjects` is whether the subjects of pairs were adjusted for."""

    data: ScaledData
    within_subjects: bool
    result: PermutationResult

    @property
    def features(self) -> AdjustedFeatures:
        """The input of the search."""
        return get_adjusted_features(self.data, self.within_subjects)

    def get_verdict(self, significance: float) -> Verdict:
        """Return the verdict at the level `significance`; if that is 1, at the default level."""
        level = significance if significance < 1 else DEFAULTS.select.significance
        if self.result.min_p_value > level:
            return "too few subjects to test"
        return "signal" if self.result.p_value <= level else "no signal"

    def allows_panel(self, significance: float) -> bool:
        """Return whether the test passed at the level `significance`.

        Where the subjects are too few for that, the permutation test must give its smallest possible p-value, and the
        best feature must pass a Bonferroni-corrected F test at a stricter level.
        """
        if self.result.min_p_value <= significance or self.result.p_value > self.result.min_p_value:
            return self.result.p_value <= significance
        adjuster = get_adjuster(self.data.outcome, self.data.structure, self.within_subjects)
        p_value = adjuster.compute_p_values(self.features.r_squared).min()
        return bool(p_value * self.data.total_feature_count <= significance / F_TEST_SAFETY_FACTOR)


def detect_signal(data: ScaledData, settings: Settings) -> SignalTest:
    """Test the features of `data`, with the omitted ones, for association with its outcome beyond its study design."""
    whole, penalties = _prepare_test(data, settings)

    def iter_omitted_blocks() -> Iterator[FeatureBlock]:
        for table in data.iter_omitted_blocks():
            yield from _iter_blocks(table, whole, penalties)

    # A fold of a large table only counts its omitted features. Under permutation, its own are a random sample of all.
    is_sample = data.omitted is not None and data.omitted.iter_blocks is None
    ratio = data.total_feature_count / len(data.feature_ids) if is_sample else 1
    reduced_count = int(np.clip(PERMUTATIONS_PER_SAMPLING_RATIO * ratio, REDUCED_PERMUTATION_COUNT, PERMUTATION_COUNT))
    result = run_permutation_test(
        list(_iter_blocks(data, whole, penalties, get_adjusted_features(data, whole.within_subjects))),
        len(data.feature_ids),
        whole,
        PERMUTATION_COUNT if settings.select.significance < 1 else reduced_count,
        create_rng(settings.seed, "signal"),
        iter_omitted_blocks if data.omitted else None,
    )
    if is_sample:
        # Šidák's extrapolation of the proportion of exceedances to all features.
        proportions = (result.adjusted_p_values - 1 / (reduced_count + 1)).clip(0)
        result = result._replace(adjusted_p_values=np.maximum(1 - (1 - proportions) ** ratio, result.adjusted_p_values))
    return SignalTest(data, whole.within_subjects, result)


def compute_screening_statistics(data: ScaledData, settings: Settings) -> Float32Array:
    """Return the (feature_count,) statistics of the signal test, net of the penalties for `data.layer_widths`.

    Tables with the same `outcome` and `structure` objects share their setup, and their statistics are comparable.
    """
    whole, penalties = _prepare_test(data, settings)
    return compute_observed_statistics(_iter_blocks(data, whole, penalties), len(data.feature_ids), whole)


def _prepare_test(data: ScaledData, settings: Settings) -> tuple[Adjuster, Float32Array]:
    """Return the adjuster of all samples, and the (layer_count,) penalties."""
    whole = get_adjuster(data.outcome, data.structure, settings.augment.pairing == "within")
    return whole, compute_layer_penalties(data.layer_widths, whole.group_count)


def _iter_blocks(
    data: ScaledData, whole: Adjuster, layer_penalties: Float32Array, features: AdjustedFeatures | None = None
) -> Iterator[FeatureBlock]:
    """Yield every form that the outcome may choose, since each permutation must have the same choice.

    A feature is linear or U-shaped, and a linear one has either fill for its missing values. `features` are those of
    `data`, whose forms are then not computed again.
    """
    u_shape_penalty = float(2 * np.log(SHIFT_TO_U_SHAPE_ODDS) / whole.group_count)

    def create_block(columns: IntArray, adjuster: Adjuster, fills: list[FeatureForms]) -> FeatureBlock:
        views = [*((forms.linear, 0.0) for forms in fills), (fills[0].deviations, u_shape_penalty)]
        return FeatureBlock(columns, views, layer_penalties[data.layer_indices[columns]], adjuster)

    fill_indices = np.full(len(data.feature_ids), -1)
    fill_indices[data.imputed_columns] = np.arange(len(data.imputed_columns))
    for columns, adjuster in iter_column_sets(data, whole.within_subjects):
        is_complete = fill_indices[columns] < 0
        complete, imputed = columns[is_complete], columns[~is_complete]
        if len(complete):
            if features is None:
                forms = _compute_forms(data.values, ColumnSet(complete, adjuster))
            else:
                forms = features.group_forms[adjuster]
                forms = FeatureForms(*(form[:, is_complete] for form in forms)) if len(imputed) else forms
            yield create_block(complete, adjuster, [forms])
        if len(imputed):
            column_set = ColumnSet(fill_indices[imputed], adjuster)
            fills = [_compute_forms(values, column_set) for values in (data.low_fill, data.median_fill)]
            yield create_block(imputed, adjuster, fills)


def _compute_forms(values: Any, column_set: ColumnSet) -> FeatureForms:
    adjuster = column_set.adjuster
    return adjuster.average_replicates(adjuster.compute_forms(column_set.take_cells(values)))
