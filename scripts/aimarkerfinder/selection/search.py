"""The sequence of selection: the signal test, the included features, the search, and further panels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import nan
from typing import NamedTuple

import numpy as np

from aimarkerfinder.config import Resources, Settings
from aimarkerfinder.models.calibration import MIN_CORRELATION
from aimarkerfinder.nn.autoencoder import Autoencoder
from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.selection.forward import ForwardSearch
from aimarkerfinder.selection.panel import Candidate, Panel
from aimarkerfinder.selection.signal import SignalTest, detect_signal
from aimarkerfinder.selection.size import choose_markers, choose_size

MIN_RATIO_MARKERS = 2


class SearchResult(NamedTuple):
    """The `test` that decided, the ranked `candidates` with the markers first, and the fields of `Panel`."""

    test: SignalTest
    candidates: list[Candidate]
    held_out_correlation: float = nan
    is_denoised: bool = False


@dataclass(frozen=True)
class PanelSearch:
    """Selects panels with `settings`. `train` trains an autoencoder on a table from which features were removed."""

    settings: Settings
    resources: Resources
    train: Callable[[ScaledData], Autoencoder]

    def select_panels(self, datasets: Sequence[ScaledData], autoencoders: Sequence[Autoencoder]) -> list[Panel]:
        """Select a panel for each of `datasets`, starting from its autoencoder."""
        tests = [detect_signal(data, self.settings) for data in datasets]
        if self.settings.augment.include:
            results = [self._search_with_included(test) for test in tests]
        else:
            results = self._search(tests, autoencoders)
        return [
            self._assemble_panel(test, result, autoencoder.fingerprint)
            for test, result, autoencoder in zip(tests, results, autoencoders, strict=True)
        ]

    def _assemble_panel(self, test: SignalTest, result: SearchResult, fingerprint: str) -> Panel:
        candidates = self._add_further_panels(test.data, result.candidates)
        p_values, is_u_shaped = test.result.adjusted_p_values, test.features.is_u_shaped
        columns = test.data.get_columns([candidate.feature for candidate in candidates])
        candidates = [
            replace(candidate, adjusted_p=float(p_values[column]), is_u_shaped=bool(is_u_shaped[column]))
            for candidate, column in zip(candidates, columns, strict=True)
        ]
        return Panel(
            settings=self.settings,
            fingerprint=fingerprint,
            verdict=result.test.get_verdict(self.settings.select.significance),
            p_value=result.test.result.p_value,
            candidates=candidates,
            held_out_correlation=result.held_out_correlation,
            is_denoised=result.is_denoised,
        )

    def _search(self, tests: Sequence[SignalTest], autoencoders: Sequence[Autoencoder]) -> list[SearchResult]:
        if self.settings.select.attention_cut == "top":
            return [self._search_forward(*pair) for pair in zip(tests, autoencoders, strict=True)]
        from aimarkerfinder.selection.paper_rounds import search_paper_rounds

        datasets = [test.data for test in tests]
        allows_panel = [test.allows_panel(self.settings.select.significance) for test in tests]
        rankings = search_paper_rounds(datasets, autoencoders, allows_panel, self.settings, self.resources)
        return [SearchResult(*pair) for pair in zip(tests, rankings, strict=True)]

    def _search_forward(self, test: SignalTest, autoencoder: Autoencoder) -> SearchResult:
        data, settings = test.data, self.settings.select
        search = ForwardSearch(data, test.features)
        folds = search.trace_inner_folds(min(settings.panel_size, len(data.feature_ids)), self.settings.seed)
        count = max(settings.candidates, settings.panel_size)
        columns, gains = search.rank_features(autoencoder.columns, autoencoder.attention, folds.is_denoised, count)
        is_marker, correlation = np.zeros(len(columns), dtype=bool), nan
        if len(columns) and test.allows_panel(settings.significance):
            # Every further marker brings a panel closer to the teacher.
            best_size = (
                settings.panel_size
                if folds.is_denoised
                else choose_size(folds.correlations[: len(columns)], test.features.group_count)
            )
            is_marker = choose_markers(gains, test.result.adjusted_p_values[columns], best_size, settings)
            if data.ratio_scales is not None:
                is_marker[:MIN_RATIO_MARKERS] = True
            folds = folds.truncate(int(is_marker.sum()))
            is_partial = bool(self.settings.augment.include)
            correlation = float(folds.correlations[-1]) if is_partial else search.score_unadjusted_panel(folds)
            correlation = max(correlation, MIN_CORRELATION)
        attention = dict(zip(autoencoder.columns.tolist(), autoencoder.attention.tolist(), strict=True))
        candidates = [
            Candidate(data.feature_ids[column], gain, attention[column], nan, int(in_panel))
            for column, gain, in_panel in zip(columns.tolist(), gains.tolist(), is_marker, strict=True)
        ]
        candidates.sort(key=lambda candidate: -candidate.panel)
        return SearchResult(test, candidates, correlation, folds.is_denoised)

    def _search_with_included(self, test: SignalTest) -> SearchResult:
        """Put the included features first, and test and search the others for what they add."""
        data = test.data
        names = [data.feature_ids[column] for column in data.included_columns]
        included = [Candidate(name, nan, nan, nan, 1) for name in names]
        if (remainder := self._test_remainder(data, names)) is None:
            return SearchResult(test, included)
        (result,) = self._search([remainder], [self.train(remainder.data)])
        return result._replace(candidates=included + result.candidates)

    def _add_further_panels(self, data: ScaledData, candidates: list[Candidate]) -> list[Candidate]:
        """Search again without the markers so far, while the remaining features have a signal."""
        ranked = {candidate.feature: candidate for candidate in candidates}
        for number in range(2, self.settings.select.panels + 1):
            markers = [name for name, candidate in ranked.items() if candidate.panel]
            remainder = self._test_remainder(data, markers) if markers else None
            if remainder is None or not remainder.allows_panel(self.settings.select.significance):
                break
            for candidate in self._search([remainder], [self.train(remainder.data)])[0].candidates:
                if candidate.panel:
                    ranked[candidate.feature] = replace(ranked.get(candidate.feature, candidate), panel=number)
        return list(ranked.values())

    def _test_remainder(self, data: ScaledData, removed: Sequence[str]) -> SignalTest | None:
        """Test the features that are not in `removed`, if there are any, with the included ones as confounders."""
        if not len(columns := np.delete(np.arange(len(data.feature_ids)), data.get_columns(removed))):
            return None
        included_values = data.values[:, data.included_columns]
        # Without the squares, a correlated feature's absolute deviation would pick up an included feature's curvature.
        confounders = np.hstack([data.structure.confounders, included_values, included_values**2])
        structure = replace(data.structure, confounders=confounders)
        return detect_signal(replace(data.take_features(columns), structure=structure), self.settings)
