"""Join the predictions of a validation's folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aimarkerfinder.data import Outcome
from aimarkerfinder.models.links import Link
from aimarkerfinder.utils.arrays import IntArray
from aimarkerfinder.validation.metrics import get_metrics
from aimarkerfinder.validation.results import Fold, FoldPrediction
from aimarkerfinder.validation.scoring import ScoredPredictions, concatenate_predictions


@dataclass(frozen=True, eq=False)
class FoldPool:
    """`outcome` and `subjects` (sample_count,) are those of the cohort. The rest is as in `ScoredPredictions`."""

    folds: Sequence[Fold]
    outcome: Outcome
    subjects: IntArray
    link: Link
    prevalence: float = 0.0

    @cached_property
    def rows(self) -> IntArray:
        """The sample index of each pooled row."""
        return np.concatenate([fold.rows for fold in self.folds])

    @cached_property
    def _pooled_outcome(self) -> Outcome:
        return self.outcome.take(self.rows)

    def score(self, predictions: Sequence[FoldPrediction]) -> ScoredPredictions:
        """Pair `predictions`, one for each of `folds`, with the true outcome."""
        return ScoredPredictions(
            concatenate_predictions([item.prediction for item in predictions]),
            self._pooled_outcome,
            self.link,
            self.subjects[self.rows],
            np.repeat(np.arange(len(self.folds)), [len(fold.rows) for fold in self.folds]),
            self.prevalence,
            self.rows,
        )

    def compute_permutation_statistic(self) -> float:
        """Return the primary metric of the folds' `permutation_prediction`; its chance value if they allow none."""
        predictions = [fold.permutation_prediction for fold in self.folds if fold.permutation_prediction]
        metrics = get_metrics(self.outcome)
        score = metrics.compute_primary(self.score(predictions))
        return score.estimate.value if score else metrics.chance_value
