import pytest
from hypothesis import settings

from aimarkerfinder.cli import main
from aimarkerfinder.config import DEFAULTS
from aimarkerfinder.pipeline.fitting import fit_pipeline
from aimarkerfinder.simulation import simulate

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run the command in an empty directory. Return its stdout, or with `fails` its stderr."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments, fails=False):
        status = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert status == (2 if fails else 0), printed.err
        return printed.err if fails else printed.out

    return run_command


@pytest.fixture(scope="session")
def study():
    return simulate(samples=60, features=40, markers=3, shift=2.5)


@pytest.fixture(scope="session")
def pipeline_result(study):
    return fit_pipeline(study.to_dataset(), DEFAULTS)


@pytest.fixture(scope="session")
def fitted(pipeline_result):
    return pipeline_result.fitted
