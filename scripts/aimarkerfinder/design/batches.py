"""Find the technical batches."""

from collections.abc import Collection

import numpy as np

from aimarkerfinder.data.design import parse_numeric_cells
from aimarkerfinder.design.evidence import MIN_Z_SCORE, Evidence
from aimarkerfinder.design.groupings import Grouping, combine_groups, is_nested
from aimarkerfinder.design.hints import BATCH_LABEL_PATTERN, DATE_PATTERN, are_answers, are_codes, match_all
from aimarkerfinder.utils.arrays import IntArray
from aimarkerfinder.utils.formatting import format_names

# The minimum mean number of samples per group: under a heading that starts with "batch", and under any other hint.
MIN_LITERAL_MEAN_SIZE, MIN_MEAN_SIZE = 2, 3
# The minimum mean number of subjects per group in a column of codes without a hint.
MIN_DOUBTFUL_MEAN_SIZE = 6


def find_batches(evidence: Evidence, technical_headings: Collection[str]) -> list[Grouping]:
    """Return the groupings that are certainly technical, and whose combination is the batch.

    Two hints must agree: the heading and the cells, or the cells (dates, `Plate1`) and the profiles.
    """
    candidates = []
    for grouping in evidence.list_groupings(MIN_LITERAL_MEAN_SIZE):
        is_literal = grouping.heading.casefold().startswith("batch")
        if not is_literal and grouping.group_count * MIN_MEAN_SIZE > len(evidence.names):
            continue
        is_headed = grouping.heading in technical_headings or (
            not are_answers(grouping.levels)
            if grouping.hint == "batch"
            else grouping.hint == "possible batch" and are_codes(grouping.levels)
        )
        if is_headed or _has_technical_labels(grouping):
            z_score = evidence.similarity.measure_groups(grouping.indices).z_score
            if is_headed or z_score >= MIN_Z_SCORE:
                candidates.append((is_headed and is_literal, is_headed, z_score, grouping))
    batches, combined = list[Grouping](), np.zeros(len(evidence.names), dtype=np.int64)
    for *_, grouping in sorted(candidates, key=lambda candidate: candidate[:3], reverse=True):
        refined = combine_groups(combined, grouping.indices)
        if not batches or (
            combined.max() < refined.max() < len(refined) / MIN_MEAN_SIZE
            and evidence.similarity.adjust_for(combined).measure_groups(refined).z_score >= MIN_Z_SCORE
        ):
            batches.append(grouping)
            combined = refined
    return batches


def find_doubtful_batch(evidence: Evidence, batches: IntArray, subjects: IntArray) -> Grouping | None:
    """Return a grouping that may be a further batch, and would then change the markers. Record the harmless ones.

    `batches` and `subjects` have the index of each sample's known batch and subject.
    """
    subject_count, outcome = subjects.max() + 1, evidence.dataset.get_outcome()
    for grouping in evidence.list_groupings(MIN_MEAN_SIZE):
        groups, is_labelled = grouping.indices, _has_technical_labels(grouping)
        is_hinted = is_labelled or grouping.hint == "possible batch"
        # Without a hint, plain numbers are scores or grades, and a part of the names is a study arm or a source.
        is_coded = (
            bool(grouping.heading)
            and are_codes(grouping.levels)
            and parse_numeric_cells(list(grouping.levels)) is None
            and grouping.group_count * MIN_DOUBTFUL_MEAN_SIZE <= subject_count
        )
        # Codes that vary within a subject are visits, and those within one class are left to the search for subjects.
        has_one_outcome = is_nested(groups, outcome.levels)
        is_possible = is_hinted or (is_coded and is_nested(subjects, groups) and not has_one_outcome)
        if is_nested(batches, groups) or not is_possible:
            continue
        # The profiles say nothing about dates that coincide with the classes.
        is_untestable = has_one_outcome and match_all(DATE_PATTERN, grouping.levels)
        if not evidence.is_associated(groups, subjects):
            reason = "it is not associated with the outcome"
        elif (is_untestable and not is_nested(groups, subjects)) or evidence.shifts_most_features(groups, subjects):
            return grouping
        else:
            reason = "most features don't differ between its groups"
        if is_hinted:
            value = f"not {grouping.origin}, with {format_names(sorted(grouping.levels), 3)}"
            evidence.log.decide("batches", value, reason, "batch_column", is_certain=False)
    return None


def _has_technical_labels(grouping: Grouping) -> bool:
    return match_all(DATE_PATTERN, grouping.levels) or match_all(BATCH_LABEL_PATTERN, grouping.levels)
