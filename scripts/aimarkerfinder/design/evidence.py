"""What the searches for subjects, batches and run order share: the candidates, the profiles and the outcome."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aimarkerfinder.data import Dataset
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.design.groupings import Grouping, iter_name_groupings
from aimarkerfinder.design.similarity import SampleSimilarity
from aimarkerfinder.exceptions import mark_option
from aimarkerfinder.utils.arrays import IntArray

# Values of a column option: no search, and acceptance of the grouping that a question asked about.
NO_COLUMN, DETECTED = "none", "detected"
# The least z score of a grouping's excess correlation, with and without a heading or label that suggests its role.
MIN_HINTED_Z_SCORE, MIN_Z_SCORE = 3.0, 5.0
# A technical factor shifts most features, and a biological one a minority. This is the median feature's adjusted R².
MIN_MEDIAN_R2 = 0.025
MIN_ASSOCIATION_Z_SCORE = 2.0


@dataclass(eq=False)
class Evidence:
    """The state of one inference.

    Attributes
    ----------
    columns
        The sample columns that have no role yet, by heading.
    names
        The sample names, without directories and file extensions.
    """

    dataset: Dataset
    columns: dict[str, Grouping]
    names: list[str]
    log: DecisionLog

    @cached_property
    def similarity(self) -> SampleSimilarity:
        """The profiles. Once batches are found, they are adjusted for them."""
        return SampleSimilarity.from_values(self.dataset.values, self.dataset.get_outcome().strata)

    @cached_property
    def name_groupings(self) -> list[Grouping]:
        """The groupings that parts of the sample names give."""
        return list(iter_name_groupings(self.names))

    def list_groupings(self, min_mean_size: float) -> list[Grouping]:
        """Return the columns and parts of the names with several groups, of at least `min_mean_size` on average."""
        return [
            grouping
            for grouping in (*self.columns.values(), *self.name_groupings)
            if len(grouping.levels) > 1 and grouping.group_count * min_mean_size <= len(self.names)
        ]

    def is_associated(self, groups: IntArray, subjects: IntArray) -> bool:
        """Return whether the outcome differs between `groups`. Both arguments have an index per sample."""
        rows = np.unique(subjects, return_index=True)[1]
        groups = np.unique(groups[rows], return_inverse=True)[1]
        scores, sizes = self.dataset.get_outcome().scores[rows], np.bincount(groups)
        for column in (scores - scores.mean(axis=0)).T:
            chi_square = (np.bincount(groups, column) ** 2 / sizes).sum() / (column.var() or np.inf)
            if chi_square - groups.max() > MIN_ASSOCIATION_Z_SCORE * np.sqrt(2 * groups.max()):
                return True
        return False

    def shifts_most_features(self, groups: IntArray, subjects: IntArray) -> bool:
        """Return whether most features differ between `groups`. Both arguments have an index per sample."""
        return (
            self.similarity.measure_groups(groups, subjects).z_score >= MIN_Z_SCORE
            and self.similarity.compute_median_r2(groups, np.unique(subjects, return_index=True)[1]) >= MIN_MEDIAN_R2
        )

    def ask(self, topic: str, option: str, grouping: Grouping, question: str, known: Grouping | None = None) -> None:
        """Ask a yes-or-no `question` about `grouping`. Both answers, values of `option`, keep the `known` grouping."""
        if_so = grouping.heading if grouping.heading and not known else DETECTED
        if_not = f"set it to '{known.heading if known and known.heading else NO_COLUMN}'"
        if known and grouping.heading:
            if_not = f"leave the column out ({mark_option('exclude')})"
        self.log.ask(topic, f"{question} If so, set {mark_option(option)} to '{if_so}'; if not, {if_not}.", option)
