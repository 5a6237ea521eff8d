"""The report step."""

from pathlib import Path

from aimarkerfinder.api.analysis import FEATURES_FILE, summarize_results
from aimarkerfinder.api.files import Content
from aimarkerfinder.api.steps.cohort import ModelInputs
from aimarkerfinder.exceptions import prefix_errors
from aimarkerfinder.io.storage import load_stored
from aimarkerfinder.nn.autoencoder import Autoencoder
from aimarkerfinder.pipeline.compatibility import rebuild_training_set, require_same_training_set
from aimarkerfinder.report.collection import collect_report_data
from aimarkerfinder.report.files import REPORT_FILES
from aimarkerfinder.report.rendering import Report
from aimarkerfinder.utils.progress import log_lines
from aimarkerfinder.validation.merging import require_same_model
from aimarkerfinder.validation.results import Validation

REPORT_STEP_FILES = (*REPORT_FILES, FEATURES_FILE)


def render_report(
    inputs: ModelInputs, validation_path: Path | None, autoencoder_path: Path | None, process_count: int
) -> dict[str, Content]:
    """Return the content of each of `REPORT_STEP_FILES` that the model's report has, by name."""
    validation = load_stored(validation_path, Validation) if validation_path else None
    autoencoder = load_stored(autoencoder_path, Autoencoder) if autoencoder_path else None
    with prefix_errors(inputs.model_path):
        training_set = rebuild_training_set(inputs.dataset, inputs.fitted)
        if validation:
            require_same_model(inputs.fitted, validation)
        if autoencoder:
            require_same_training_set(training_set, autoencoder)
    data = collect_report_data(training_set, inputs.fitted, inputs.description, validation, autoencoder)
    log_lines(*summarize_results(data))
    return {**Report(data).render_files(process_count), FEATURES_FILE: data.format_features()}
