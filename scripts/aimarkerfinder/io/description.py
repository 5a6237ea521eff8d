"""What the readers found in the user's files, beyond what the cohort table holds."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from aimarkerfinder.data import Dataset, Provenance
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError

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


@dataclass(frozen=True, kw_only=True)
class Description:
    """The companion of a cohort table.

    Attributes
    ----------
    layout
        The name of the recognized layout; several are joined by commas.
    input_names
        The names of the user's table files, without directories.
    sample_ids
        In the order of the user's table.
    headings, annotations
        `annotations` maps a feature id to a cell for each of `headings[1:]`; `headings[0]` heads the feature ids.
    sample_columns
        The columns that describe samples and have no role: a cell for each of `sample_ids`. Numbers are in Python's
        spelling, and a missing value is empty, as in `StudyDesign.covariates`.
    """

    layout: str
    input_names: list[str]
    sample_ids: list[str]
    headings: list[str]
    annotations: dict[str, list[str]]
    sample_columns: dict[str, list[str]]
    provenance: Provenance
    log: DecisionLog

    def get_label(self, feature_id: str) -> str:
        """Return the feature's gene, its compound or the last rank of its lineage; empty if the id says as much."""
        return find_labels(self.headings, {feature_id: self.annotations.get(feature_id, [])}).get(feature_id, "")

    def get_sample_columns(self, sample_ids: Iterable[str]) -> dict[str, list[str]]:
        """Return `sample_columns` with a cell for each of `sample_ids`."""
        indices = {name: index for index, name in enumerate(self.sample_ids)}
        rows = [indices[name] for name in sample_ids]
        return {heading: [cells[row] for row in rows] for heading, cells in self.sample_columns.items()}

    def require_match(self, dataset: Dataset) -> None:
        """Raise `InputError` unless this describes the samples and features of `dataset`."""
        if set(dataset.sample_ids) != set(self.sample_ids) or not self.annotations.keys() >= set(dataset.feature_ids):
            raise InputError(
                "the description belongs to another cohort table. Give both outputs of the same run of prepare."
            )


def find_labels(headings: list[str], annotations: dict[str, list[str]]) -> dict[str, str]:
    """Return the label of each feature that has one. The arguments are as in `Description`."""
    columns = [
        column
        for pattern in LABEL_PATTERNS
        for column, heading in enumerate(headings[1:])
        if pattern.fullmatch(heading)
    ]
    labels = {}
    for feature_id, cells in annotations.items():
        for candidate in (*(cells[column] for column in columns if cells), feature_id):
            if (label := _get_last_rank(candidate)).casefold() not in (feature_id.casefold(), *UNINFORMATIVE_LABELS):
                labels[feature_id] = label
                break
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
