"""The marker table: a row of evidence per candidate."""

from collections.abc import Mapping
from dataclasses import dataclass

from aimarkerfinder.analysis.markers import Evidence
from aimarkerfinder.io.description import Description
from aimarkerfinder.io.readers.names import make_unique
from aimarkerfinder.io.tsv import format_result_tsv
from aimarkerfinder.report.phrases import format_yes_no
from aimarkerfinder.selection.panel import Candidate, Panel
from aimarkerfinder.utils.formatting import round_significant


@dataclass(frozen=True, eq=False)
class MarkerTable:
    """The candidates of `panel`.

    Attributes
    ----------
    evidence
        By feature id.
    knee_rank
        The last rank before the knee of the scores.
    frequencies
        The proportion of the validation's folds that selected each feature; empty without a validation.
    """

    panel: Panel
    evidence: Mapping[str, Evidence]
    knee_rank: int
    description: Description | None
    frequencies: Mapping[str, float]

    def list_rows(self) -> tuple[list[str], list[list[object]]]:
        """Return the header and the rows, with the user's annotations after the results."""
        results = [self._describe_candidate(rank, entry) for rank, entry in enumerate(self.panel.candidates, 1)]
        header, rows = list(results[0]) if results else ["rank", "feature", "selected"], []
        headings = self.description.headings[1:] if self.description else []
        for entry, cells in zip(self.panel.candidates, results, strict=True):
            annotations = self.description.get_annotations(entry.feature) if self.description else []
            rows.append([*cells.values(), *annotations])
        return make_unique([*header, *headings]), rows

    def format_tsv(self) -> str:
        """Return the content of markers.tsv."""
        return format_result_tsv(*self.list_rows())

    def is_confirmed(self, feature_id: str) -> bool:
        """Return whether `feature_id` is a marker that is significant alone."""
        return feature_id in self.panel.markers and self.evidence[feature_id].is_confirmed

    def _describe_candidate(self, rank: int, candidate: Candidate) -> dict[str, object]:
        name = candidate.feature
        evidence, numbers = self.evidence[name], {"score": candidate.score}
        if self.frequencies:
            numbers["frequency"] = self.frequencies.get(name, 0)
        numbers |= evidence.statistics
        numbers |= {"p_adjusted": evidence.adjusted_p, "attention": candidate.attention}
        return {
            "rank": rank,
            "feature": name,
            "selected": format_yes_no(candidate.panel == 1),
            **{heading: round_significant(number) for heading, number in numbers.items()},
            "importance": round_significant(evidence.importance),
            "direction": evidence.direction,
            "stand_ins": "; ".join(f"{other} (r = {value:.2f})" for other, value in evidence.stand_ins.items()),
            **{f"missing_{group}": round_significant(proportion) for group, proportion in evidence.missing.items()},
            "panel": candidate.panel or "",
            "round": candidate.round,
            "up_to_knee": format_yes_no(rank <= self.knee_rank),
            "confirmed": format_yes_no(self.is_confirmed(name)),
        }
