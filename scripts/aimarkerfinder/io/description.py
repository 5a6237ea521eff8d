"""What the readers found in the user's files, beyond what the cohort table holds."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from aimarkerfinder.data import Dataset, Provenance, StudyDesign
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.utils.arrays import Float64Array

# Headings of annotations that name a feature in words, the most preferred first.
LABEL_PATTERNS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(pg\.|entrez)?genes?([ _.]?(names?|symbols?))?|symbol|assay",
        r"label|biochemical|target|(metabolite|compound|chemical|molecule|protein)?[ _.]?(names?|identification)",
        r"taxon(omy)?|lineage|clade([ _.]?name)?",
    )
)
UNINFORMATIVE_LABELS = ("", "na", "n/a", "nan", "unknown", "null", "none")
RANK_PATTERN = re.compile(r"[a-z]__")


@dataclass(frozen=True, eq=False)
class QcSamples:
    """The pooled QC samples, which are no part of the cohort.

    Attributes
    ----------
    values : (qc_count, feature_count)
        The raw values of the cohort's `feature_ids`.
    design
        Their batches and run order, spelled as the cohort's.
    """

    sample_ids: list[str]
    feature_ids: list[str]
    values: Float64Array
    design: StudyDesign


@dataclass(frozen=True, kw_only=True)
class Description:
    """The companion of a cohort table.

    Attributes
    ----------
    layout
        The name of the recognized layout; several are joined by commas.
    input_names
        The names of the user's table files, without directories.
    sample_ids, feature_ids
        In the order of the user's table. `feature_ids` includes those that the readers' filters left out.
    headings, annotation_columns
        A column for each of `headings[1:]`, with a cell for each of `feature_ids`, which `headings[0]` heads.
    sample_columns
        The columns that describe samples and have no role: a cell for each of `sample_ids`. Numbers are in Python's
        spelling, and a missing value is empty, as in `StudyDesign.covariates`.
    qc_samples
        None if there are none, or if they have too many values to be stored.
    """

    layout: str
    input_names: list[str]
    sample_ids: list[str]
    feature_ids: list[str]
    headings: list[str]
    annotation_columns: list[list[str]]
    sample_columns: dict[str, list[str]]
    provenance: Provenance
    log: DecisionLog
    qc_samples: QcSamples | None = None

    @cached_property
    def _feature_indices(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.feature_ids)}

    def get_annotations(self, feature_id: str) -> list[str]:
        """Return a cell for each of `headings[1:]`; the cells are empty for an unknown `feature_id`."""
        index = self._feature_indices.get(feature_id) if self.annotation_columns else None
        return ["" if index is None else cells[index] for cells in self.annotation_columns]

    def get_label(self, feature_id: str) -> str:
        """Return the feature's gene, its compound or the last rank of its lineage; empty if the id says as much."""
        columns = [[cell] for cell in self.get_annotations(feature_id)]
        return find_labels([feature_id], self.headings[1:], columns).get(feature_id, "")

    def get_sample_columns(self, sample_ids: Iterable[str]) -> dict[str, list[str]]:
        """Return `sample_columns` with a cell for each of `sample_ids`."""
        indices = {name: index for index, name in enumerate(self.sample_ids)}
        rows = [indices[name] for name in sample_ids]
        return {heading: [cells[row] for row in rows] for heading, cells in self.sample_columns.items()}

    def require_match(self, dataset: Dataset) -> None:
        """Raise `InputError` unless this describes the samples and features of `dataset`."""
        if set(dataset.sample_ids) != set(self.sample_ids) or not set(self.feature_ids).issuperset(dataset.feature_ids):
            raise InputError(
                "the description belongs to another cohort table. Give both outputs of the same run of prepare."
            )


def find_labels(feature_ids: Sequence[str], headings: Sequence[str], columns: Sequence[list[str]]) -> dict[str, str]:
    """Return the label of each feature that has one. `columns` has the annotations under each of `headings`."""
    preferred = [
        cells
        for pattern in LABEL_PATTERNS
        for heading, cells in zip(headings, columns, strict=True)
        if pattern.fullmatch(heading)
    ]
    labels: dict[str, str] = {}
    for cells in (*preferred, feature_ids):
        for name, label in zip(feature_ids, map(_get_last_rank, cells), strict=True):
            if label != name and label.casefold() not in (name.casefold(), *UNINFORMATIVE_LABELS):
                labels.setdefault(name, label)
    return labels


def _get_last_rank(text: str) -> str:
    """Return the last named rank of a lineage such as `k__Bacteria|g__Dorea|s__`; any other text is unchanged."""
    if "__" not in text:
        return text
    ranks = [rank.strip() for rank in re.split(r"[|;]", text)]
    if len(ranks) < 2 or not RANK_PATTERN.match(ranks[1]):
        return text
    names = [rank[3:] if RANK_PATTERN.match(rank) else rank for rank in ranks]
    return next((name.replace("_", " ") for name in reversed(names) if name.strip("_")), text)
