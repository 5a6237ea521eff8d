"""The samples and features that a program marks as controls, contaminants, decoys or aggregates."""

import re
from collections.abc import Collection

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.fields import Fields
from aimarkerfinder.io.readers.layouts import RANKS, Layout
from aimarkerfinder.io.readers.matrix import Matrix
from aimarkerfinder.io.readers.patterns import find_matches, matches_pattern

# Rows that count what a program could not assign to any feature. This pattern is case-sensitive.
UNASSIGNED_PATTERN = re.compile(
    r"(READS_)?UN(MAPPED|CLASSIFIED|INTEGRATED|GROUPED)(\|.*)?|N_(unmapped|multimapping|noFeature|ambiguous)"
    r"|__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
)
# MetaPhlAn marks a strain with t__, GTDB a domain with d__, and both mark each other rank with its initial.
RANKS_BY_PREFIX = {f"{rank[0]}__": rank for rank in RANKS[:-1]} | {"t__": "strain", "d__": "kingdom"}


def find_control_types(layout: Layout, sample_ids: list[str], fields: Fields) -> list[str]:
    """Return `qc`, `blank`, `control` or an empty string for each sample."""
    control_types = [""] * len(sample_ids)
    for heading_pattern, cell_pattern, control_type in layout.control_samples:
        columns = [cells for heading, cells in fields.items() if matches_pattern(heading_pattern, heading)]
        for cells in columns if heading_pattern else [sample_ids]:
            for index in find_matches(cell_pattern, cells):
                control_types[index] = control_types[index] or control_type
    return control_types


def drop_non_features(matrix: Matrix, rank: str | None, kept_names: Collection[str], log: DecisionLog) -> Matrix:
    """Leave out unassigned counts, flagged features, and rows that repeat the counts of others, except `kept_names`."""
    names, layout = matrix.feature_ids, matrix.layout
    reasons = _find_other_ranks(names, layout, rank, log)
    if layout.hierarchy == "strata":
        totals = set(names)
        strata = (index for index, name in enumerate(names) if "|" in name and name.partition("|")[0] in totals)
        reasons |= dict.fromkeys(strata, "contributions of single taxa to a total")
    for heading_pattern, cell_pattern in layout.excluded_features:
        for heading, cells in ((matrix.feature_id_header, names), *matrix.annotations.items()):
            if matches_pattern(heading_pattern, heading):
                flagged = find_matches(cell_pattern, cells)
                reasons |= dict.fromkeys(flagged, "features flagged as contaminants, decoys or controls")
    unassigned = (index for index, name in enumerate(names) if UNASSIGNED_PATTERN.fullmatch(name))
    reasons |= dict.fromkeys(unassigned, "rows of what was not assigned to a feature")
    reasons = {index: reason for index, reason in sorted(reasons.items()) if names[index] not in kept_names}
    for index, reason in reasons.items():
        log.leave_out(reason, [names[index]])
    return matrix.take_features([index for index in range(len(names)) if index not in reasons]) if reasons else matrix


def _find_other_ranks(names: list[str], layout: Layout, rank: str | None, log: DecisionLog) -> dict[int, str]:
    clades = names if layout.hierarchy == "ranks" else []
    ranks = [RANKS_BY_PREFIX.get(re.split(r"[|;] ?", clade)[-1][:3], "") for clade in clades]
    if rank and rank not in ranks:
        raise InputError(f"there is no clade of the rank '{rank}'. Choose another, or none ({mark_option('rank')}).")
    # Strains are used only on request.
    if not (rank := rank or next((rank for rank in RANKS[-2::-1] if rank in ranks), "")):
        return {}
    log.decide("reading", f"Rank: {rank}")
    return {index: "clades of other ranks" for index, other in enumerate(ranks) if other != rank}
