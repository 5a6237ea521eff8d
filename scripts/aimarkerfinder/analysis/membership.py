"""Recognize the training samples and their subjects by salted digests, without storing names or values."""

import hashlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aimarkerfinder.utils.arrays import BoolArray, Float64Array

DIGEST_LENGTH = 12
MIN_IDENTIFYING_DIGITS = 12
# A named sample's z-scores are reduced to this many projections, in bins of this many SDs.
PROJECTION_COUNT, BIN_WIDTH = 2, 0.25


@dataclass(frozen=True)
class TrainingMembers:
    """Sorted digests of the training samples. A model of format version 1 has only `value_digests`, and no `salt`.

    Attributes
    ----------
    value_digests
        Of each sample's marker values, with its name if they have too few digits to be unique.
    name_digests
        Of each sample's name.
    location_digests
        Of each sample's name with its coarse location among the markers, which rounding the table hardly changes.
    subject_digests
        Of each subject's name. Where no subjects are known, each sample is one.
    """

    salt: str
    value_digests: list[str]
    name_digests: list[str]
    location_digests: list[str]
    subject_digests: list[str]

    @classmethod
    def fit(
        cls, values: Float64Array, scaled: Float64Array, sample_ids: list[str], subjects: list[str] | None, salt: str
    ) -> "TrainingMembers":
        """Digest the markers' normalized `values` and `scaled` values, both (sample_count, marker_count)."""
        if not (values.size and sample_ids):
            return cls(salt, [], [], [], [])
        bins = np.floor(_project(scaled)).astype(int).tolist()
        return cls(
            salt,
            sorted(_digest_values(salt, sample_ids, values)),
            sorted(_digest_name(salt, "sample", name) for name in sample_ids),
            sorted(_digest_name(salt, tuple(row), name) for name, row in zip(sample_ids, bins, strict=True)),
            sorted({_digest_name(salt, "subject", name) for name in subjects or sample_ids}),
        )

    def find_samples(self, values: Float64Array, scaled: Float64Array, sample_ids: list[str]) -> BoolArray:
        """Flag the training samples, given the arrays that `fit` takes.

        Cohorts often share names such as S1, so names count only if most of those samples lie where they lay.
        """
        has_same_values = _find_digests(_digest_values(self.salt, sample_ids, values), self.value_digests)
        has_known_name = _find_digests([_digest_name(self.salt, "sample", n) for n in sample_ids], self.name_digests)
        if not has_known_name.any():
            return has_same_values
        known_locations, match_count = set(self.location_digests), 0
        lower_bins = np.floor(_project(scaled[has_known_name]) - 0.5).astype(int).tolist()
        for name, row in zip(itertools.compress(sample_ids, has_known_name), lower_bins, strict=True):
            nearest_bins = itertools.product(*((lower, lower + 1) for lower in row))
            match_count += any(_digest_name(self.salt, bins, name) in known_locations for bins in nearest_bins)
        return has_same_values | has_known_name if match_count > has_known_name.sum() / 2 else has_same_values

    def find_subjects(self, subjects: Sequence[str]) -> BoolArray:
        """Flag those of `subjects` that were in the training set."""
        return _find_digests([_digest_name(self.salt, "subject", name) for name in subjects], self.subject_digests)


def _project(scaled: Float64Array) -> Float64Array:
    """Return the first `PROJECTION_COUNT` cosine coefficients of each row, in units of `BIN_WIDTH`."""
    marker_count = scaled.shape[1]
    basis = np.cos(
        np.outer(np.arange(marker_count) + 0.5, np.arange(min(PROJECTION_COUNT, marker_count))) * np.pi / marker_count
    )
    return np.asarray(scaled @ (basis / np.linalg.norm(basis, axis=0)) / BIN_WIDTH)


def _digest_values(salt: str, sample_ids: list[str], values: Float64Array) -> list[str]:
    digests = []
    for name, row in zip(sample_ids, values.tolist(), strict=True):
        texts = [f"{value + 0.0:.5e}" for value in row]
        digit_count = sum(len(text.partition("e")[0].strip("-0.na").replace(".", "")) for text in texts)
        digests.append(_digest(salt, texts if digit_count >= MIN_IDENTIFYING_DIGITS else [*texts, name]))
    return digests


def _digest_name(salt: str, context: object, name: str) -> str:
    return _digest(salt, (context, " ".join(name.split()).casefold() if name[:1] != "\t" else name))


def _digest(salt: str, key: object) -> str:
    return hashlib.sha256((salt + repr(key)).encode()).hexdigest()[:DIGEST_LENGTH]


def _find_digests(digests: list[str], known_digests: list[str]) -> BoolArray:
    known = set(known_digests)
    return np.array([digest in known for digest in digests], dtype=bool)
