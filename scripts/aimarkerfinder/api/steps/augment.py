"""The augment step."""

from collections.abc import Mapping
from typing import Any

from aimarkerfinder.api.steps import Outputs
from aimarkerfinder.api.steps.cohort import CohortFiles
from aimarkerfinder.api.study import summarize_fit
from aimarkerfinder.config import DEFAULTS, Resources
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import prefix_errors
from aimarkerfinder.io.storage import serialize_in_chunks
from aimarkerfinder.pipeline.review import review_preprocessing
from aimarkerfinder.report.result_tables import format_noisy_rows
from aimarkerfinder.utils.progress import log_lines


def augment_cohort(cohort: CohortFiles, changes: Mapping[str, Any]) -> Outputs:
    """Fit the preprocessing."""
    settings, log = DEFAULTS.override(**changes), DecisionLog()
    dataset, _ = cohort.load()
    with prefix_errors(cohort.table_path):
        training_set = review_preprocessing(dataset, settings, log, Resources(memory_bytes=cohort.memory_limit))
    log.require_answers()
    log_lines(*summarize_fit(log, training_set))
    return {"out": lambda: serialize_in_chunks(training_set), "noisy_rows": lambda: format_noisy_rows(training_set)}
