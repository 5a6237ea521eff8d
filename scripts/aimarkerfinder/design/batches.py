"""Find the technical batches."""

from collections.abc import Collection

from aimarkerfinder.data.design import parse_numeric_cells
from aimarkerfinder.design.evidence import MIN_Z_SCORE, Evidence
from aimarkerfinder.design.groupings import Grouping, combine_groups, is_nested
from aimarkerfinder.design.hints import BATCH_LABEL_PATTERN, DATE_PATTERN, are_answers, are_codes

# The minimum mean number of samples per group: under a heading that starts with "batch", and under any other hint.
MIN_LITERAL_MEAN_SIZE, MIN_MEAN_SIZE = 2, 3
# The minimum mean number of subjects per group in a column of codes without a hint.
MIN_DOUBTFUL_MEAN_SIZE = 6
UNKNOWN_BATCH = "unknown"


def find_batches(evidence: Evidence, technical_headings: Collection[str]) -> list[Grouping]:
    """Return the groupings that are certainly technical, and whose combination is the batch.

    Two hints must agree: the heading and the cells, or the cells (dates, `Plate1`) and the profiles.
    """
    ranks, batches, combined = {}, list[Grouping](), evidence.batches
    for grouping in evidence.list_groupings(MIN_LITERAL_MEAN_SIZE):
        is_literal, levels = grouping.heading.casefold().startswith("batch"), grouping.levels
        is_headed = grouping.heading in technical_headings or (grouping.hint == "batch" and not are_answers(levels))
        is_headed |= grouping.hint == "possible batch" and are_codes(levels)
        is_large = is_literal or grouping.group_count * MIN_MEAN_SIZE <= len(combined)
        if is_large and (is_headed or _has_technical_labels(grouping)):
            z_score = evidence.similarity.measure_groups(grouping.indices).z_score
            if is_headed or z_score >= MIN_Z_SCORE:
                ranks[grouping] = is_headed and is_literal, is_headed, z_score
    for grouping in sorted(ranks, key=ranks.__getitem__, reverse=True):
        refined = combine_groups(combined, grouping.indices)
        if not batches or (
            combined.max() < refined.max() < len(refined) / MIN_MEAN_SIZE
            and evidence.similarity.adjust_for(combined).measure_groups(refined).z_score >= MIN_Z_SCORE
        ):
            batches.append(evidence.accept("batch", grouping, grouping.summary))
            combined = refined
    return batches


def find_doubtful_batch(evidence: Evidence, known: Grouping | None) -> list[Grouping]:
    """Ask about a grouping that may be a batch beside the `known` one, and return it if the user has accepted it."""
    subjects = evidence.subjects
    for grouping in evidence.list_groupings(MIN_MEAN_SIZE):
        groups, is_hinted = grouping.indices, _has_technical_labels(grouping) or grouping.hint == "possible batch"
        # Without a hint, plain numbers are scores or grades, and a part of the names is a study arm or a source.
        is_coded = grouping.heading and are_codes(grouping.levels) and parse_numeric_cells([*grouping.levels]) is None
        is_coded = is_coded and grouping.group_count * MIN_DOUBTFUL_MEAN_SIZE <= int(subjects.max()) + 1
        # Codes that vary within a subject are visits, and those within one class are left to the search for subjects.
        has_one_outcome = is_nested(groups, evidence.outcome.levels)
        is_possible = is_hinted or (is_coded and is_nested(subjects, groups) and not has_one_outcome)
        if not is_possible or is_nested(evidence.batches, groups):
            continue
        # The profiles say nothing about dates that coincide with the classes.
        is_untestable = has_one_outcome and grouping.matches(DATE_PATTERN) and not is_nested(groups, subjects)
        if (is_associated := evidence.is_associated(groups)) and (
            is_untestable or evidence.shifts_most_features(groups)
        ):
            question = (
                f"The outcome differs between {grouping.summary} in {grouping.origin}. Were they collected, prepared "
                "or measured separately, as batches?"
            )
            is_accepted = evidence.confirm("batch", grouping, question, known)
            return [evidence.accept("batch", grouping, grouping.summary)] if is_accepted else []
        if is_hinted:
            subject = "most features don't" if is_associated else "the outcome doesn't"
            evidence.reject("batch", grouping, f"{subject} differ between {grouping.summary}")
    return []


def combine_batches(parts: list[Grouping]) -> Grouping | None:
    """Return the grouping by all `parts`, under the first one's heading."""
    rows = zip(*([label or UNKNOWN_BATCH for label in part.labels] for part in parts), strict=True)
    return Grouping(list(map(" / ".join, rows)), parts[0].heading) if parts else None


def _has_technical_labels(grouping: Grouping) -> bool:
    return grouping.matches(DATE_PATTERN) or grouping.matches(BATCH_LABEL_PATTERN)
