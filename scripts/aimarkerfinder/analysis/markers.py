"""What is known about each candidate."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from aimarkerfinder.data import Dataset
from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.selection.panel import MAX_CONFIRMED_P_VALUE
from aimarkerfinder.stats.association import average_replicates
from aimarkerfinder.stats.columns import compute_group_means
from aimarkerfinder.utils.arrays import IntArray

MIN_STAND_IN_CORRELATION = 0.6
STAND_IN_SIGNIFICANCE = 0.05
MAX_STAND_INS = 10
ALL_SAMPLES = "all"


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """One feature's association with the outcome, in the training samples.

    Attributes
    ----------
    direction
        In words, allowing for the design. For a U-shape, it describes the distance from the median.
    adjusted_p
        Westfall and Young's permutation p-value, corrected for all features.
    importance
        The mean decrease in impurity, in a forest on the candidates.
    statistics
        The outcome type's statistics of the feature alone, by their heading in the marker table.
    stand_ins
        The features that correlate with it strongly, with their correlations.
    missing
        The proportion of missing values in each class, or else under the key `ALL_SAMPLES`.
    """

    direction: str
    adjusted_p: float
    importance: float
    statistics: dict[str, float]
    stand_ins: dict[str, float]
    missing: dict[str, float]

    @property
    def is_confirmed(self) -> bool:
        """Whether the feature is significant alone."""
        return self.adjusted_p <= MAX_CONFIRMED_P_VALUE


def describe_missing_rates(dataset: Dataset) -> list[dict[str, float]]:
    """Return `Evidence.missing` for each feature of `dataset`, among the samples that have its layer."""
    outcome, is_present = dataset.get_outcome(), ~dataset.is_absent
    missing, present = (
        compute_group_means(mask.astype(float), outcome.balance_groups)
        for mask in (np.isnan(dataset.values) & is_present, is_present)
    )
    rates = (missing / np.where(present > 0, present, 1)).T.tolist()
    return [dict(zip(outcome.class_names or [ALL_SAMPLES], row, strict=True)) for row in rates]


def find_stand_ins(data: ScaledData, columns: IntArray) -> list[dict[str, float]]:
    """For each of `columns`, find the features that correlate with it strongly, and more than any would by chance."""
    values = average_replicates(data.values, data.structure)
    correlations = values[:, columns].T @ values / len(values)
    correlations[np.arange(len(columns)), columns] = 0
    level = STAND_IN_SIGNIFICANCE / data.total_feature_count
    min_correlation = max(MIN_STAND_IN_CORRELATION, np.sqrt(1 - betaincinv((len(values) - 2) / 2, 0.5, level)))
    return [
        {
            data.feature_ids[other]: float(row[other])
            for other in np.argsort(-np.abs(row), kind="stable")[:MAX_STAND_INS]
            if abs(row[other]) >= min_correlation
        }
        for row in correlations
    ]
