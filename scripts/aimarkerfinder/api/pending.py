"""TEMPORARY: functions that belong in other modules."""

import csv
import io

from aimarkerfinder.report import prediction_tables
from aimarkerfinder.report.summary_json import format_summary_json as _format_summary_json


def _parse(name):
    def tabulate(*arguments):
        header, *rows = csv.reader(io.StringIO(getattr(prediction_tables, name)(*arguments)), delimiter="\t")
        return header, rows

    return tabulate


tabulate_predictions, tabulate_shift = _parse("format_predictions"), _parse("format_shift")
tabulate_contributions = _parse("format_contributions")


def format_summary_json(dataset, data, word_options):  # noqa: D103
    fitted = data.fitted
    return word_options(_format_summary_json(dataset, data.description.log, data.training_set, fitted.panel, fitted))
