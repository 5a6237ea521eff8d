"""What the searches for subjects, batches and run order share: the candidates, the profiles, and the three verdicts."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aimarkerfinder.data import Dataset
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.design.groupings import Grouping, iter_name_groupings
from aimarkerfinder.design.similarity import SampleSimilarity
from aimarkerfinder.exceptions import mark_option
from aimarkerfinder.utils.arrays import IntArray

# Values of a role's option: no search, and acceptance of the grouping that a question asked about.
NO_COLUMN, DETECTED = "none", "detected"
# The topic of each role's decisions. The role `subject` has the option `subject_column`, and so on.
TOPICS = {"subject": "subjects", "batch": "batches", "order": "run order"}
# The least z score of a grouping's excess correlation, with and without a heading or label that suggests its role.
MIN_HINTED_Z_SCORE, MIN_Z_SCORE = 3.0, 5.0
# A technical factor shifts most features, and a biological one a minority. This is the median feature's adjusted R².
MIN_MEDIAN_R2 = 0.025
MIN_ASSOCIATION_Z_SCORE = 2.0


@dataclass(eq=False)
class Evidence:
    """The state of one inference: the `columns` without a role, and the index of each sample's subject and batch."""

    dataset: Dataset
    names: list[str]
    columns: dict[str, Grouping]
    settings: Mapping[str, str | None]
    log: DecisionLog

    def __post_init__(self) -> None:
        """Start with independent samples in one batch."""
        self.outcome = self.dataset.get_outcome()
        self.subjects, self.batches = np.arange(len(self.names)), np.zeros(len(self.names), dtype=np.int64)

    @cached_property
    def similarity(self) -> SampleSimilarity:
        """The profiles. Once batches are found, they are adjusted for them."""
        return SampleSimilarity.from_values(self.dataset.values, self.outcome.strata)

    @cached_property
    def _name_groupings(self) -> list[Grouping]:
        return list(iter_name_groupings(self.names))

    def list_groupings(self, min_mean_size: float) -> list[Grouping]:
        """Return the columns and parts of the names with several groups, of at least `min_mean_size` on average."""
        groupings, max_count = (*self.columns.values(), *self._name_groupings), len(self.names) / min_mean_size
        return [grouping for grouping in groupings if len(grouping.levels) > 1 and grouping.group_count <= max_count]

    def is_associated(self, groups: IntArray) -> bool:
        """Return whether the subjects' outcome differs between `groups`, which has an index per sample."""
        rows = np.unique(self.subjects, return_index=True)[1]
        groups, scores = np.unique(groups[rows], return_inverse=True)[1], self.outcome.scores[rows]
        chi_squares = (
            (np.bincount(groups, column) ** 2 / np.bincount(groups)).sum() / (column.var() or np.inf)
            for column in (scores - scores.mean(axis=0)).T
        )
        return bool(max(chi_squares, default=0) - groups.max() > MIN_ASSOCIATION_Z_SCORE * np.sqrt(2 * groups.max()))

    def shifts_most_features(self, groups: IntArray) -> bool:
        """Return whether most features differ between `groups`, which has an index per sample."""
        rows = np.unique(self.subjects, return_index=True)[1]
        is_alike = self.similarity.measure_groups(groups, self.subjects).z_score >= MIN_Z_SCORE
        return is_alike and self.similarity.compute_median_r2(groups, rows) >= MIN_MEDIAN_R2

    def accept(self, role: str, grouping: Grouping, reason: str, prefix: str = "") -> Grouping:
        """Record that `grouping` has `role`, and return it."""
        self.columns.pop(grouping.heading, None)
        self.log.decide(TOPICS[role], prefix + grouping.origin, reason, f"{role}_column")
        return grouping

    def reject(self, role: str, grouping: Grouping, reason: str) -> None:
        """Record that `grouping` may have `role`, and that it is harmless to assume that it doesn't."""
        self.log.decide(TOPICS[role], f"not {grouping.origin}", reason, f"{role}_column", is_certain=False)

    def confirm(self, role: str, grouping: Grouping, question: str, known: Grouping | None = None) -> bool:
        """Return whether the user accepted `grouping`; else ask `question`, with answers that keep the `known` one."""
        if self.settings[role] != DETECTED:
            if_so = f"set {mark_option(f'{role}_column')} to '{DETECTED if known else grouping.heading or DETECTED}'"
            if_not = f"set it to '{(known and known.heading) or NO_COLUMN}'"
            if_not = f"leave the column out ({mark_option('exclude')})" if known and grouping.heading else if_not
            self.log.ask(TOPICS[role], f"{question} If so, {if_so}; if not, {if_not}.", f"{role}_column")
        return self.settings[role] == DETECTED
