"""A model's predictions for new samples, and their performance where the outcome is known."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from aimarkerfinder.api.files import check_outputs, write_outputs
from aimarkerfinder.api.frames import create_frame
from aimarkerfinder.data import Dataset
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option, render_options
from aimarkerfinder.pipeline.fitted import FittedPipeline, PredictionResult
from aimarkerfinder.report.prediction_summary import list_cautions, summarize_predictions
from aimarkerfinder.report.prediction_tables import tabulate_contributions, tabulate_predictions, tabulate_shift
from aimarkerfinder.report.summary import summarize_left_out, summarize_performance

if TYPE_CHECKING:
    import pandas as pd

    from aimarkerfinder.validation.external import ExternalValidation


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    """What `Model.evaluate` returns. Each table is that of the `predict` command's option of the same name.

    pandas and the metrics are imported on first use, as they would double the time of a plain prediction.
    """

    fitted: FittedPipeline
    predictor_name: str
    dataset: Dataset
    log: DecisionLog
    result: PredictionResult
    input_names: list[str]
    input_paths: list[Path]

    @property
    def predictions(self) -> "pd.DataFrame":
        """A row per sample, with its prediction and with a `flag` that says what qualifies it."""
        return create_frame(*tabulate_predictions(self.fitted, self.dataset.sample_ids, self.result))

    @property
    def shift(self) -> "pd.DataFrame":
        """Each marker's shift and missing rate against the training cohort."""
        return create_frame(*tabulate_shift(self.fitted, self.result.shift))

    @property
    def contributions(self) -> "pd.DataFrame":
        """Each marker's contribution to each sample's score."""
        require_additive_predictor(self.predictor_name)
        return create_frame(*tabulate_contributions(self.fitted, self.dataset.sample_ids, self.result))

    @property
    def performance(self) -> "pd.DataFrame":
        """Each metric with its interval; no rows if no sample can be scored."""
        return self._validation.performance

    @property
    def confusion(self) -> "pd.DataFrame":
        """The confusion matrix; no rows unless the outcome has classes."""
        return self._validation.confusion

    @property
    def cautions(self) -> list[str]:
        """The ways in which the samples depart from the training cohort."""
        cautions = [*self.log.cautions, *list_cautions(self.fitted, self.dataset.sample_ids, self.result)]
        return list(map(render_options, cautions))

    def write_report(self, path: str | os.PathLike[str]) -> None:
        """Write the external validation report as a PDF."""
        check_outputs([target := Path(path).expanduser()], self.input_paths)
        write_outputs({target: self.render_report()})

    def render_report(self) -> bytes:
        """Return the external validation report as a PDF."""
        from aimarkerfinder.report.collection import collect_external_data
        from aimarkerfinder.report.rendering import render_external_pdf

        return render_external_pdf(
            collect_external_data(self.fitted, self.dataset, self.log, self.result, self._validation, self.input_names)
        )

    def summarize(self, is_score_expected: bool = False) -> list[str]:
        """Return the lines that the `predict` command prints. `is_score_expected` explains an absent outcome."""
        lines = [*map(str, self.log.decisions), *summarize_left_out(self.log.left_out)]
        lines += [*summarize_predictions(self.fitted, self.predictor_name, self.result), *self.cautions]
        if not self.dataset.get_outcome().is_known.any():
            return lines + ["Nothing is scored, as no column holds the true outcome."] * is_score_expected
        lines += summarize_left_out(self._validation.left_out, "Not scored")
        if not self._validation.scored:
            return [*lines, "Nothing is scored."]
        return lines + summarize_performance(self.performance, "Performance on this table")

    @cached_property
    def _validation(self) -> "ExternalValidation":
        from aimarkerfinder.validation.external import score_cohort

        return score_cohort(self.fitted, self.dataset, self.predictor_name, self.result)

    def __repr__(self) -> str:
        """Return what the `predict` command prints."""
        return render_options("\n".join(self.summarize()))


def require_additive_predictor(predictor_name: str) -> None:
    """Raise `InputError` unless the score of `predictor_name` is a sum of the markers' contributions."""
    if predictor_name != "formula":
        raise InputError(
            f"only the formula's score is a sum of contributions. Set {mark_option('classifier')} to 'formula', or "
            f"leave out {mark_option('contributions')}."
        )
