"""The prepare step."""

from collections.abc import Mapping
from typing import Any

from aimarkerfinder.api.inputs import Tables, convert_inputs
from aimarkerfinder.api.steps import Outputs
from aimarkerfinder.exceptions import render_options
from aimarkerfinder.io.cohort_table import iter_cohort_table
from aimarkerfinder.io.readers.study import read_dataset
from aimarkerfinder.io.storage import dump_stored
from aimarkerfinder.report.summary import summarize_dataset
from aimarkerfinder.utils.progress import log_lines


def prepare_cohort(tables: Tables, options: Mapping[str, Any]) -> Outputs:
    """Read the user's `tables` with the reading `options`. The cohort table keeps their order."""
    dataset, description = read_dataset(*convert_inputs(tables, options))
    lines = summarize_dataset(dataset, description.log)
    log_lines(*lines)
    return {
        "out": lambda: iter_cohort_table(dataset),
        "summary": lambda: render_options("\n".join(lines) + "\n"),
        "description": lambda: dump_stored(description),
    }
