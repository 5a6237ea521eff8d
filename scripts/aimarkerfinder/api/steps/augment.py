"""The augment step."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from aimarkerfinder.api.pending import review_preprocessing
from aimarkerfinder.api.steps import Outputs
from aimarkerfinder.api.steps.cohort import load_cohort
from aimarkerfinder.api.study import summarize_log
from aimarkerfinder.config import DEFAULTS
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import prefix_errors
from aimarkerfinder.io.storage import serialize_in_chunks
from aimarkerfinder.report.result_tables import format_noisy_rows
from aimarkerfinder.report.summary import summarize_training_set
from aimarkerfinder.utils.progress import log_lines


def augment_cohort(cohort_path: Path, description_path: Path | None, changes: Mapping[str, Any]) -> Outputs:
    """Fit the preprocessing."""
    settings, log = DEFAULTS.override(**changes), DecisionLog()
    dataset, _ = load_cohort(cohort_path, description_path)
    with prefix_errors(cohort_path):
        training_set = review_preprocessing(dataset, settings, log)
    log.require_answers()
    log_lines(*summarize_log(log), *summarize_training_set(training_set))
    return {"out": lambda: serialize_in_chunks(training_set), "noisy_rows": lambda: format_noisy_rows(training_set)}
