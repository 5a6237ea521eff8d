"""The validate step, and the merging of its parts."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from aimarkerfinder.api.analysis import summarize_results
from aimarkerfinder.api.steps import Outputs
from aimarkerfinder.api.steps.cohort import ModelInputs
from aimarkerfinder.config import Resources
from aimarkerfinder.exceptions import prefix_errors
from aimarkerfinder.io.storage import dump_stored, load_stored
from aimarkerfinder.pipeline.compatibility import rebuild_training_set
from aimarkerfinder.report.collection import collect_report_data, format_result_tables
from aimarkerfinder.utils.progress import log_lines
from aimarkerfinder.validation.cross_validation import run_shard
from aimarkerfinder.validation.merging import merge_shards
from aimarkerfinder.validation.results import ValidationShard


def validate_model(
    inputs: ModelInputs,
    changes: Mapping[str, Any],
    resources: Resources,
    part: tuple[int, int] | None,
    is_chosen_elsewhere: bool,
) -> Outputs:
    """Cross-validate the model's pipeline. With `part`, a number and the count of parts, run only that part."""
    dataset, fitted = inputs.dataset, inputs.fitted
    settings = fitted.settings.override(**changes)
    with prefix_errors(inputs.model_path):
        shard = run_shard(dataset, fitted, settings, resources, part or (1, 1), is_chosen_elsewhere)
    return {"out": lambda: dump_stored(shard)} if part else _tabulate_shards(inputs, [shard])


def merge_parts(inputs: ModelInputs, part_paths: Sequence[Path]) -> Outputs:
    """Join the parts of a validation."""
    return _tabulate_shards(inputs, [load_stored(path, ValidationShard) for path in part_paths])


def _tabulate_shards(inputs: ModelInputs, shards: list[ValidationShard]) -> Outputs:
    dataset, fitted = inputs.dataset, inputs.fitted
    with prefix_errors(inputs.model_path):
        validation = merge_shards(dataset, fitted, shards)
    data = collect_report_data(rebuild_training_set(dataset, fitted), fitted, inputs.description, validation, None)
    log_lines(*summarize_results(data))
    texts = format_result_tables(data, keeps_empty=True)
    return {"out": lambda: dump_stored(validation)} | {name: partial(texts.__getitem__, name) for name in texts}
