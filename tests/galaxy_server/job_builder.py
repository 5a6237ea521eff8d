"""Create a tool's job and its command line with Galaxy's own code, without a server."""

import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import create_autospec

from galaxy import model
from galaxy.app_unittest_utils.galaxy_mock import MockApp
from galaxy.datatypes.registry import Registry
from galaxy.job_execution.compute_environment import SharedComputeEnvironment
from galaxy.managers.collections import DatasetCollectionManager
from galaxy.tool_util.parser import get_tool_source
from galaxy.tools import create_tool_from_source
from galaxy.tools.evaluation import ToolEvaluator
from galaxy.work.context import WorkRequestContext

from local.server import ROOT, find_galaxy_file

DATATYPES_PATH = find_galaxy_file("config/sample/datatypes_conf.xml.sample")
TOOL_DIRECTORY = ROOT / "tools"
TOOL_NAMES = sorted(path.stem for path in TOOL_DIRECTORY.glob("*.xml") if not path.stem.startswith("macros"))


@cache
def get_transaction():
    app = MockApp()
    app.datatypes_registry = Registry()
    app.datatypes_registry.load_datatypes(ROOT, DATATYPES_PATH, use_converters=False, use_display_applications=False)
    model.set_datatypes_registry(app.datatypes_registry)
    app.dataset_collection_manager = app[DatasetCollectionManager]
    history = model.History()
    app.model.session.add(history)
    app.model.session.commit()
    return WorkRequestContext(app, history=history)


@cache
def load_tool(name):
    path = str(TOOL_DIRECTORY / f"{name}.xml")
    return create_tool_from_source(get_transaction().app, get_tool_source(path), config_file=path)


@cache
def create_dataset(name, extension, byte_count=0):
    """Return a reference to a dataset with unique content: two columns, or what `validate --part` takes."""
    transaction = get_transaction()
    session = transaction.sa_session
    dataset = model.HistoryDatasetAssociation(name=name, extension=extension, create_dataset=True, sa_session=session)
    session.add(dataset)
    transaction.history.add_dataset(dataset)
    session.commit()
    transaction.app.object_store.create(dataset.dataset)
    Path(dataset.get_file_name()).write_text(
        f"a\tb\n{dataset.id}\t2\n" if extension == "tabular" else f"{dataset.id}/1000"
    )
    dataset.state = model.Dataset.states.OK
    if extension == "tabular":
        dataset.set_meta()
    dataset.dataset.file_size = dataset.dataset.total_size = byte_count or dataset.get_size()
    session.commit()
    return {"src": "hda", "id": transaction.security.encode_id(dataset.id)}


def create_job(tool_name, values):
    """Submit the form with `values`, keyed by `section|name`."""
    tool, transaction = load_tool(tool_name), get_transaction()
    (parameters,), (errors,), *_ = tool.expand_incoming(transaction, dict(values), "legacy")
    assert not errors
    job = tool.execute(transaction, parameters, history=transaction.history)[0]
    transaction.sa_session.commit()
    return job


def run_command(tool_name, job):
    """Fill the tool's template and run it in a shell, with a `python` that only records its arguments.

    Return the arguments of each call of `python`, and the content of each file in the working directory.
    """
    with TemporaryDirectory() as name:
        directory = Path(name)
        (working_directory := directory / "working").mkdir()
        environment = create_autospec(SharedComputeEnvironment, instance=True)
        for method in ("input_path", "output_path", "input_extra_files", "unstructured_path"):
            getattr(environment, f"{method}_rewrite").return_value = None
        environment.output_extra_files_rewrite.return_value = str(directory / "extra files")
        for method in ("working", "config", "env_config", "home", "tmp", "tool"):
            getattr(environment, f"{method}_directory").return_value = name
        evaluator = ToolEvaluator(get_transaction().app, load_tool(tool_name), job, name)
        evaluator.set_compute_environment(environment)
        recorder = "python() { printf '%s\\0' \"$@\"; echo; }; "
        process = subprocess.run(
            ["bash", "-c", recorder + evaluator.build()[0]], cwd=working_directory, capture_output=True, text=True
        )
        assert "syntax error" not in process.stderr
        files = {path.name: path.read_text() for path in working_directory.rglob("*") if path.is_file()}
        return [line.split("\0")[:-1] for line in process.stdout.splitlines()], files
