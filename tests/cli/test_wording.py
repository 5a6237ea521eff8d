from argparse import Namespace
from pathlib import Path

from aimarkerfinder.cli.wording import format_error
from aimarkerfinder.exceptions import InputError, mark_option

OPTIONS = Namespace(command="predict", table=[Path("table/0/my data.csv")], model=Path("/objects/dataset_7.dat"))
ERROR = InputError(f"table/0/my data.csv does not fit /objects/dataset_7.dat. Set {mark_option('samples_in')}.")


def test_command_line_errors_name_flags_and_paths(monkeypatch):
    monkeypatch.delenv("GALAXY_SLOTS", raising=False)
    expected = "aimarkerfinder predict: table/0/my data.csv does not fit /objects/dataset_7.dat. Set --samples-in."
    assert format_error(ERROR, OPTIONS) == expected


def test_galaxy_errors_name_fields_and_datasets(monkeypatch):
    monkeypatch.setenv("GALAXY_SLOTS", "1")
    assert (
        format_error(ERROR, OPTIONS) == 'Check "Samples are in". my data.csv does not fit Model. Set "Samples are in".'
    )
