import pytest

from aimarkerfinder.cli.arguments import build_parser
from aimarkerfinder.cli.wording import format_error
from aimarkerfinder.exceptions import InputError, mark_option

PREDICT = ["predict", "/objects/dataset_7.dat", "table/0/my data.csv"]
ERROR = InputError(f"table/0/my data.csv does not fit /objects/dataset_7.dat. Set {mark_option('samples_in')}.")


def parse_options(arguments):
    return build_parser().parse_args([*arguments, "--out", "out"])


def test_command_line_errors_name_flags_and_paths(monkeypatch):
    monkeypatch.delenv("GALAXY_SLOTS", raising=False)
    expected = "aimarkerfinder predict: table/0/my data.csv does not fit /objects/dataset_7.dat. Set --samples-in."
    assert format_error(ERROR, parse_options(PREDICT)) == expected


def test_galaxy_errors_name_fields_and_datasets(monkeypatch):
    monkeypatch.setenv("GALAXY_SLOTS", "1")
    expected = 'Check "Samples are in". my data.csv does not fit Model. Set "Samples are in".'
    assert format_error(ERROR, parse_options(PREDICT)) == expected


@pytest.mark.parametrize(
    ("arguments", "names", "expected_start"),
    [
        (["run", "table"], ["noise", "normalise"], 'Check "Normalisation". "Noise" in the tool augment'),
        (["run", "table"], ["overwrite"], '"Overwrite"'),
        (["run", "table"], ["outcome_column", "class_column"], 'Check "Class column".'),
        (["run", "table"], ["time_column"], 'Check "Outcome".'),
        (["run", "table", "--time-column", "days"], ["class_column", "event_value"], 'Check "Value that means'),
        (["validate", "cohort", "model"], ["batch_column"], '"Batch column" in the tool prepare'),
    ],
)
def test_a_galaxy_error_leads_only_with_a_field_that_the_form_shows(monkeypatch, arguments, names, expected_start):
    monkeypatch.setenv("GALAXY_SLOTS", "1")
    error = InputError(" ".join(map(mark_option, names)))
    assert format_error(error, parse_options(arguments)).startswith(expected_start)
