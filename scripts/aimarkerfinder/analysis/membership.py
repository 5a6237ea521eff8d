"""Recognize the training samples and their subjects by salted digests, without storing names or values.

No digest combines a name with values, since whoever guessed the name could then search for the values.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from aimarkerfinder.data import Dataset
from aimarkerfinder.utils.arrays import BoolArray, Float64Array

DIGEST_LENGTH = 12
# Values with fewer significant digits in total get no digest. These have thousands of preimages per digest.
MIN_DIGESTED_DIGITS = 18

# What a name that the training set also has stands for: the same sample or subject, or another one.
SharedNames = Literal["ask", "same", "different"]


class Membership(NamedTuple):
    """How new samples relate to the training set. Each mask is (sample_count,).

    Attributes
    ----------
    is_sample
        The sample was in the training set.
    is_subject
        Its subject was.
    is_undecided
        The training set has the sample's or its subject's name, and the values don't confirm that it is the same.
    """

    is_sample: BoolArray
    is_subject: BoolArray
    is_undecided: BoolArray


@dataclass(frozen=True)
class TrainingMembers:
    """The sorted digests of the training samples' marker values, of their names, and of their subjects' names.

    Without `subject_digests`, each sample was a subject.
    """

    salt: str
    value_digests: list[str]
    name_digests: list[str]
    subject_digests: list[str]

    @classmethod
    def fit(
        cls, values: Float64Array, sample_ids: list[str], subjects: list[str] | None, salt: str
    ) -> "TrainingMembers":
        """Digest the names, and the markers' normalized `values` (sample_count, marker_count)."""
        if not (values.size and sample_ids):
            return cls(salt, [], [], [])
        return cls(
            salt,
            sorted(filter(None, _digest_values(salt, values))),
            sorted(digest_name(salt, "sample", name) for name in sample_ids),
            sorted({digest_name(salt, "subject", name) for name in subjects or ()}),
        )

    def find_members(
        self, dataset: Dataset, values: Float64Array, scaled: Float64Array, shared_names: SharedNames
    ) -> Membership:
        """Compare `dataset`, whose markers have the normalized `values` and the z-scores `scaled`, with training.

        Cohorts often share names such as S1. Unless `shared_names` says so, a name therefore counts only if most of
        the samples with such a name also have a training sample's values.
        """
        digests = _digest_values(self.salt, values)
        has_values = find_digests(digests, self.value_digests)
        has_name, has_subject = self.find_names(dataset)
        is_comparable = has_name & np.array(digests, dtype=bool)
        if shared_names == "same" or has_values[is_comparable].sum() > is_comparable.sum() / 2:
            return Membership(has_values | has_name, has_subject, np.zeros_like(has_name))
        is_undecided = (has_name | has_subject) & ~has_values & (shared_names == "ask")
        return Membership(has_values, np.zeros_like(has_name), is_undecided)

    def find_names(self, dataset: Dataset) -> tuple[BoolArray, BoolArray]:
        """Flag the samples whose own name, and those whose subject's name, the training set has."""

        def find(names: Sequence[str], context: str, known_digests: list[str]) -> BoolArray:
            return find_digests([digest_name(self.salt, context, name) for name in names], known_digests)

        has_name, subjects = find(dataset.sample_ids, "sample", self.name_digests), dataset.design.subjects
        if not subjects:
            return has_name, np.zeros_like(has_name)
        if self.subject_digests:
            return has_name, find(subjects, "subject", self.subject_digests)
        return has_name, find(subjects, "sample", self.name_digests)


def format_values(row: list[float]) -> tuple[list[str], int]:
    """Return each value of `row` to six significant digits, and their total number without trailing zeros."""
    texts = [f"{value + 0.0:.5e}" for value in row]
    return texts, sum(len(text.partition("e")[0].strip("-0.na").replace(".", "")) for text in texts)


def digest_name(salt: str, context: object, name: str) -> str:
    """Digest `name`, regardless of case and spacing. A name that starts with a tab is generated, and kept exact."""
    return compute_digest(salt, (context, " ".join(name.split()).casefold() if name[:1] != "\t" else name))


def compute_digest(salt: str, key: object) -> str:
    """Return the first `DIGEST_LENGTH` hexadecimal digits of the SHA-256 of `salt` and `key`."""
    return hashlib.sha256((salt + repr(key)).encode()).hexdigest()[:DIGEST_LENGTH]


def find_digests(digests: list[str], known_digests: list[str]) -> BoolArray:
    """Flag those of `digests` that are among `known_digests`."""
    known = set(known_digests)
    return np.array([digest in known for digest in digests], dtype=bool)


def _digest_values(salt: str, values: Float64Array) -> list[str]:
    """Return a digest per row; an empty one if the row has too few digits."""
    rows = map(format_values, values.tolist())
    return [compute_digest(salt, texts) if digit_count >= MIN_DIGESTED_DIGITS else "" for texts, digit_count in rows]
