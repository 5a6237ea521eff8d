"""The augment step."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from aimarkerfinder.api.steps import Outputs
from aimarkerfinder.api.steps.cohort import load_cohort
from aimarkerfinder.api.study import summarize_fit
from aimarkerfinder.config import DEFAULTS, Resources
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import prefix_errors
from aimarkerfinder.io.storage import serialize_in_chunks
from aimarkerfinder.pipeline.review import review_preprocessing
from aimarkerfinder.report.result_tables import format_noisy_rows
from aimarkerfinder.utils.progress import log_lines


def augment_cohort(
    cohort_path: Path, description_path: Path | None, changes: Mapping[str, Any], resources: Resources
) -> Outputs:
    """Fit the preprocessing."""
    settings, log = DEFAULTS.override(**changes), DecisionLog()
    dataset, _ = load_cohort(cohort_path, description_path)
    with prefix_errors(cohort_path):
        training_set = review_preprocessing(dataset, settings, log, resources)
    log.require_answers()
    log_lines(*summarize_fit(log, training_set))
    return {"out": lambda: serialize_in_chunks(training_set), "noisy_rows": lambda: format_noisy_rows(training_set)}
