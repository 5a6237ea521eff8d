"""Find the samples that share a subject. SciPy is imported late, since most studies have no replicates."""

from dataclasses import replace

import numpy as np

from aimarkerfinder.data.structure import factorize
from aimarkerfinder.design.evidence import MIN_HINTED_Z_SCORE, MIN_Z_SCORE, Evidence
from aimarkerfinder.design.groupings import Grouping, is_nested
from aimarkerfinder.design.hints import SUBJECT_LABEL_PATTERN, are_codes
from aimarkerfinder.design.similarity import MAX_CORRELATION_ROW_COUNT, GroupEffect
from aimarkerfinder.utils.arrays import IntArray
from aimarkerfinder.utils.formatting import format_names

# Fewer or larger groups than these may be subtypes or time points.
MIN_GROUP_COUNT, MAX_GROUP_PROPORTION, MAX_VISIT_COUNT = 8, 0.25, 4
MIN_FEW_GROUP_COUNT, MAX_UNTESTED_MEAN_SIZE = 4, 10
# The least excess correlation within many groups, and within few.
MIN_CORRELATION, MIN_FEW_GROUP_CORRELATION = 0.1, 0.35
# The cells of a factorial experiment are somewhat alike too, so a weak correlation needs this many groups.
MIN_WEAK_GROUP_COUNT = 12
# Without a name or a column, replicates are the clusters below a gap between the heights of a dendrogram.
MIN_CORRELATION_GAP, MIN_UNNAMED_CORRELATION, MIN_UNNAMED_PROPORTION = 0.15, 0.35, 0.25
MIN_UNNAMED_FEATURE_COUNT, MIN_UNNAMED_STRATUM_SIZE = 20, 6


def find_subject_column(evidence: Evidence) -> Grouping | None:
    """Return the column whose heading and cells both say subjects; of several, the one with the fewest subjects."""
    accepted, sample_count = [], len(evidence.names)
    for grouping in evidence.columns.values():
        if grouping.hint != "subject" or (level_count := len(grouping.levels)) < 2:
            continue
        is_small = sample_count < MAX_UNTESTED_MEAN_SIZE * level_count
        if level_count >= min(MIN_GROUP_COUNT, sample_count) or (
            are_codes(grouping.levels)
            and (is_small or evidence.similarity.measure_groups(grouping.indices).z_score >= MIN_HINTED_Z_SCORE)
        ):
            accepted.append(grouping)
        else:
            evidence.reject("subject", grouping, f"{grouping.summary} are categories")
    subjects = min(accepted, key=lambda grouping: len(grouping.levels), default=None)
    return subjects and evidence.accept("subject", subjects, "its heading says so, and it holds identifiers")


def merge_replicates(evidence: Evidence, subjects: Grouping | None) -> Grouping | None:
    """Merge `subjects` by each grouping whose samples are far more alike than others.

    A few such groups, each with one outcome, may be subjects or subtypes, which is a question.
    """
    sample_ids, is_merged = evidence.dataset.sample_ids, False
    candidates = _list_candidates(evidence, has_repeats=subjects is not None and subjects.group_count < len(sample_ids))
    while candidates:
        known = subjects.indices if subjects else evidence.subjects
        effects = {grouping: evidence.similarity.measure_groups(grouping.indices, known) for grouping in candidates}
        certain = [grouping for grouping, effect in effects.items() if _is_certain(grouping, effect)]
        doubtful = (
            grouping
            for grouping, (correlation, z_score) in effects.items()
            if z_score >= MIN_Z_SCORE and correlation >= MIN_FEW_GROUP_CORRELATION and not is_merged
        )
        if not (choices := certain or [item for item in doubtful if is_nested(item.indices, evidence.outcome.levels)]):
            break
        grouping = max(choices, key=lambda choice: effects[choice].z_score)
        candidates = [other for other in certain if other is not grouping]
        rows = np.flatnonzero(grouping.indices == np.bincount(grouping.indices).argmax())
        reason = (
            f"samples such as {format_names(sorted(sample_ids[row] for row in rows), 3)} are far more alike than "
            f"others, with a correlation of {min(effects[grouping].correlation, 1):.2f}"
        )
        question = f"There are {grouping.group_count} groups in {grouping.origin}: {reason}. Is each group "
        if not certain and not evidence.confirm(
            "subject", grouping, question + "one animal, person or culture?", subjects
        ):
            break
        if (merged := _merge_groups(known, grouping.indices)).max() + 1 >= MIN_GROUP_COUNT or not is_merged:
            has_labels = grouping.heading or grouping.name_slice
            labels = [(has_labels and label) or name for label, name in zip(grouping.labels, sample_ids, strict=True)]
            # A group has the first of its labels in sort order, which doesn't depend on the row order.
            names = dict(sorted(zip(merged.tolist(), labels, strict=True), reverse=True))
            subjects, is_merged = replace(grouping, labels=[names[group] for group in merged.tolist()]), True
            evidence.accept("subject", subjects, reason, f"{subjects.group_count} among {len(labels)} samples, from ")
    return subjects


def _list_candidates(evidence: Evidence, has_repeats: bool) -> list[Grouping]:
    """List the distinct groupings that could be subjects. Numbers may restart in each class, so those are split too."""
    groupings = [
        grouping
        for grouping in evidence.list_groupings(1)
        if (grouping.heading or not has_repeats)
        and len(grouping.levels) < len(evidence.names)
        and (not grouping.heading or grouping.hint in ("subject", "cluster") or are_codes(grouping.levels))
    ]
    if evidence.outcome.balance_groups.any():
        (classes,) = evidence.outcome.to_columns().values()
        for grouping in list(groupings):
            labels = [label and f"{name} {label}" for name, label in zip(classes, grouping.labels, strict=True)]
            split = replace(grouping, labels=labels)
            # Groups that are alike across the classes, such as time points, don't restart.
            if evidence.similarity.measure_groups(grouping.indices, split.indices).z_score < MIN_Z_SCORE:
                groupings.append(split)
    groupings += _group_by_profile(evidence)
    # Of equal groupings, the one with a hint is kept, and otherwise the first.
    distinct: dict[bytes, Grouping] = {}
    for grouping in sorted(groupings, key=_is_hinted, reverse=True):
        distinct.setdefault(grouping.indices.tobytes(), grouping)
    return [item for item in distinct.values() if MIN_FEW_GROUP_COUNT <= item.group_count < len(evidence.names)]


def _is_hinted(grouping: Grouping) -> bool:
    if grouping.hint in ("subject", "cluster"):
        return any(character.isdigit() for level in grouping.levels for character in level)
    return grouping.matches(SUBJECT_LABEL_PATTERN)


def _is_certain(grouping: Grouping, effect: GroupEffect) -> bool:
    if _is_hinted(grouping):
        return effect.z_score >= MIN_HINTED_Z_SCORE
    sizes = np.bincount(grouping.indices)
    # Single samples don't make a few large groups, such as sites, many.
    group_count = len(sizes) if sizes.max() <= MAX_VISIT_COUNT else np.count_nonzero(sizes > 1)
    are_many = bool(group_count >= MIN_GROUP_COUNT and sizes.max() <= MAX_GROUP_PROPORTION * len(grouping.labels))
    min_correlation = MIN_CORRELATION if group_count >= MIN_WEAK_GROUP_COUNT else MIN_FEW_GROUP_CORRELATION
    return are_many and effect.z_score >= MIN_Z_SCORE and effect.correlation >= min_correlation


def _group_by_profile(evidence: Evidence) -> list[Grouping]:
    """Return the groups of near copies, if a gap separates their correlations from all others."""
    similarity = evidence.similarity
    sample_count, feature_count = similarity.profiles.shape
    stratum_size = np.median(np.bincount(similarity.strata)[similarity.strata])
    is_too_small = feature_count < MIN_UNNAMED_FEATURE_COUNT or stratum_size < MIN_UNNAMED_STRATUM_SIZE
    if is_too_small or sample_count > MAX_CORRELATION_ROW_COUNT:
        return []
    # A replicate's own correlations have a gap too. This test spares most studies the import.
    ranked = np.sort(similarity.correlations, axis=1)[:, :-1]
    has_gap = (np.diff(ranked) >= MIN_CORRELATION_GAP * 2 / 3) & (ranked[:, 1:] >= MIN_UNNAMED_CORRELATION)
    if has_gap.any(axis=1).mean() < MIN_UNNAMED_PROPORTION:
        return []
    from scipy.cluster import hierarchy

    tree = hierarchy.linkage(np.maximum(1 - similarity.correlations[np.triu_indices(sample_count, 1)], 0), "average")
    heights, gaps = tree[:-1, 2], np.diff(tree[:, 2])
    for height in heights[(gaps >= MIN_CORRELATION_GAP) & (1 - heights >= MIN_UNNAMED_CORRELATION)]:
        groups = hierarchy.fcluster(tree, height, "distance")
        if np.mean(np.bincount(groups)[groups] > 1) >= MIN_UNNAMED_PROPORTION:
            return [Grouping(list(map(str, groups)))]
    return []


def _merge_groups(first: IntArray, second: IntArray) -> IntArray:
    """Return the finest grouping that keeps the groups of both together."""
    from scipy.sparse import coo_array, csgraph

    # An edge links each sample to the first sample of its group.
    targets = np.concatenate([np.unique(groups, return_index=True)[1][groups] for groups in (first, second)])
    edges = coo_array((np.ones(len(targets)), (np.tile(np.arange(len(first)), 2), targets)), shape=(len(first),) * 2)
    return factorize(csgraph.connected_components(edges, directed=False)[1].tolist())
