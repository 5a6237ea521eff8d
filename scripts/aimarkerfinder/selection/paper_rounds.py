"""The paper's search: keep each round's markers, train again without them, and then score all of them together."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from aimarkerfinder.config import Resources, Settings
from aimarkerfinder.nn.autoencoder import Autoencoder
from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.selection.importance import compute_forest_importances
from aimarkerfinder.selection.panel import Candidate
from aimarkerfinder.selection.paper_scope import require_paper_scope
from aimarkerfinder.selection.paper_scores import (
    compute_forest_accuracy,
    compute_scores,
    count_candidates,
)
from aimarkerfinder.selection.size import find_knee
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.parallel import parallel_map

# As in the authors' program, a round without markers is repeated once from other initial weights.
MAX_EMPTY_ROUNDS = 2


class _CandidateSet(NamedTuple):
    """Ranked features, of which a forest scores the first. `counts` are tried until a score exceeds `min_score`."""

    data: ScaledData
    counts: list[int]
    attention: Float64Array
    round_numbers: list[int]
    latent_size: int
    min_score: float


@dataclass
class _Search:
    """The state of the search on one table. `remaining` has the features that no round has kept."""

    data: ScaledData
    remaining: ScaledData
    allows_panel: bool
    latent_size: int
    candidates: list[Candidate] = field(default_factory=list)
    kept: list[Candidate] = field(default_factory=list)
    empty_round_count: int = 0

    @property
    def is_finished(self) -> bool:
        return not (self.allows_panel and self.remaining.feature_ids and self.empty_round_count < MAX_EMPTY_ROUNDS)

    def cut_attention(self, autoencoder: Autoencoder, round_number: int, settings: Settings) -> _CandidateSet:
        order = np.argsort(-autoencoder.attention, kind="stable")
        counts = [count_candidates(autoencoder.attention[order], settings.select.least_candidates)]
        # A few informative features are about equally important, so none of them stands out from their median.
        if self.allows_panel and not self.kept and settings.select.least_candidates > 1:
            while counts[-1] < len(order):
                counts.append(min(2 * counts[-1], len(order)))
        order = order[: counts[-1]]
        return _CandidateSet(
            self.remaining.take_features(autoencoder.columns[order]),
            counts,
            autoencoder.attention[order],
            [round_number] * len(order),
            autoencoder.embedding.shape[1],
            settings.select.least_score if self.allows_panel else np.inf,
        )

    def record_round(self, candidates: list[Candidate]) -> None:
        markers = [candidate for candidate in candidates if candidate.panel]
        self.candidates = self.candidates or candidates
        self.kept += markers
        self.empty_round_count = 0 if markers else self.empty_round_count + 1
        is_marker = np.isin(self.remaining.feature_ids, [marker.feature for marker in markers])
        self.remaining = self.remaining.take_features(np.flatnonzero(~is_marker))

    def pool_rounds(self) -> _CandidateSet:
        columns = np.array([self.data.feature_ids.index(marker.feature) for marker in self.kept])
        attention, round_numbers = np.array([marker.attention for marker in self.kept]), [m.round for m in self.kept]
        pooled = self.data.take_features(columns)
        return _CandidateSet(pooled, [len(columns)], attention, round_numbers, self.latent_size, -np.inf)


def search_paper_rounds(
    datasets: Sequence[ScaledData],
    autoencoders: Sequence[Autoencoder],
    allows_panel: Sequence[bool],
    settings: Settings,
    resources: Resources,
) -> list[list[Candidate]]:
    """Search each of `datasets`. The networks of one round train together.

    Parameters
    ----------
    autoencoders
        Those of the first round.
    allows_panel
        The signal test's decision for each table.

    Returns
    -------
    candidates
        For each table by descending score: the features that the rounds kept, or those that the first round scored
        if it was the only one allowed or if nothing was kept.
    """

    def score_sets(candidate_sets: list[_CandidateSet]) -> list[list[Candidate]]:
        score = partial(_score_candidates, settings=settings)
        return list(parallel_map(score, candidate_sets, resources.thread_count, trains=False))

    for data in datasets:
        require_paper_scope(data, settings)
    searches = active = [
        _Search(data, data, is_allowed, autoencoder.embedding.shape[1])
        for data, autoencoder, is_allowed in zip(datasets, autoencoders, allows_panel, strict=True)
    ]
    for round_number in range(1, settings.select.rounds + 1):
        if round_number > 1:
            autoencoders = _train_round([search.remaining for search in active], settings, resources, round_number)
        candidate_sets = [
            search.cut_attention(autoencoder, round_number, settings)
            for search, autoencoder in zip(active, autoencoders, strict=True)
        ]
        for search, candidates in zip(active, score_sets(candidate_sets), strict=True):
            search.record_round(candidates)
        if not (active := [search for search in active if not search.is_finished]):
            break

    pooled = [search for search in searches if search.kept and settings.select.rounds > 1]
    for search, candidates in zip(pooled, score_sets([search.pool_rounds() for search in pooled]), strict=True):
        search.candidates = candidates
    return [search.candidates for search in searches]


def _train_round(
    datasets: list[ScaledData], settings: Settings, resources: Resources, round_number: int
) -> list[Autoencoder]:
    # Imported here, so that a search that ends with the stored first round needs no torch.
    from aimarkerfinder.nn.training import train_networks

    networks = train_networks(datasets, settings, resources, round_number)
    return [replace(network.autoencoder, weights={}) for network in networks]


def _score_candidates(candidate_set: _CandidateSet, settings: Settings) -> list[Candidate]:
    """Return the ranking of the first count that gives markers, or else that of the smallest count."""
    rankings = []
    for count in candidate_set.counts:
        rankings.append(_rank_features(candidate_set, count, settings))
        if rankings[-1][0].panel:
            return rankings[-1]
    return rankings[0]


def _rank_features(candidate_set: _CandidateSet, count: int, settings: Settings) -> list[Candidate]:
    data, select = candidate_set.data.take_features(np.arange(count)), settings.select
    importances = compute_forest_importances(data, settings)
    accuracy = compute_forest_accuracy(data, settings)
    scores = compute_scores(importances, accuracy, candidate_set.latent_size, select.largest_alpha)
    order, marker_count = np.argsort(-scores, kind="stable"), 0
    if scores.max() > candidate_set.min_score:
        marker_count = min(select.panel_size, len(order) if select.panel_rule == "fixed" else find_knee(scores[order]))
    return [
        Candidate(
            feature=data.feature_ids[index],
            score=float(scores[index]),
            attention=float(candidate_set.attention[index]),
            importance=float(importances[index]),
            panel=int(rank < marker_count),
            round=candidate_set.round_numbers[index],
        )
        for rank, index in enumerate(order)
    ]
