"""Recognize the training samples of a model of format version 1 or 2. Digests can't be converted."""

import itertools
from dataclasses import dataclass

import numpy as np

from aimarkerfinder.analysis.membership import (
    Membership,
    SharedNames,
    TrainingMembers,
    compute_digest,
    digest_name,
    find_digests,
    format_values,
)
from aimarkerfinder.data import Dataset
from aimarkerfinder.utils.arrays import Float64Array

TAG = "located"
# Values with fewer significant digits were digested together with the sample's name.
MIN_IDENTIFYING_DIGITS = 12
# A sample's z-scores were reduced to this many cosine coefficients, in bins of this many SDs.
PROJECTION_COUNT, BIN_WIDTH = 2, 0.25


@dataclass(frozen=True)
class LocatedMembers(TrainingMembers):
    """`location_digests` are of each sample's name with its binned location, which tells reused names apart."""

    location_digests: list[str]

    def find_members(
        self, dataset: Dataset, values: Float64Array, scaled: Float64Array, shared_names: SharedNames
    ) -> Membership:
        """Count the samples' names if most of them have their training location; see `TrainingMembers`."""
        digests = [
            compute_digest(self.salt, texts if digit_count >= MIN_IDENTIFYING_DIGITS else [*texts, name])
            for name, (texts, digit_count) in zip(dataset.sample_ids, map(format_values, values.tolist()), strict=True)
        ]
        has_name, has_subject = (mask & (shared_names != "different") for mask in self.find_names(dataset))
        if shared_names == "ask" and has_name.any():
            names = list(itertools.compress(dataset.sample_ids, has_name))
            has_name &= self._count_located(names, scaled[has_name]) > len(names) / 2
        return Membership(find_digests(digests, self.value_digests) | has_name, has_subject, np.zeros_like(has_name))

    def _count_located(self, names: list[str], scaled: Float64Array) -> int:
        marker_count, known = scaled.shape[1], set(self.location_digests)
        frequencies = np.arange(min(PROJECTION_COUNT, marker_count)) * np.pi / marker_count
        basis = np.cos(np.outer(np.arange(marker_count) + 0.5, frequencies))
        lower_bins = np.floor(scaled @ (basis / np.linalg.norm(basis, axis=0)) / BIN_WIDTH - 0.5).astype(int).tolist()
        return sum(
            any(digest_name(self.salt, bins, name) in known for bins in itertools.product(*((b, b + 1) for b in row)))
            for name, row in zip(names, lower_bins, strict=True)
        )
