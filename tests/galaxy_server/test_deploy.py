"""deploy/, installed as docs/administration.md says, and loaded by TPV."""

import shutil

import pytest
import yaml
from galaxy.util.submodules import import_submodules
from job_builder import create_dataset, create_job, get_transaction, load_tool

from local.server import ROOT

GIGABYTE = 2**30


@pytest.fixture
def map_job(tmp_path, monkeypatch):
    """Return a function that gives a job's destination. Galaxy's working directory is its root."""
    shutil.copytree(ROOT / "deploy", tmp_path / "config")
    monkeypatch.chdir(tmp_path)
    job_config = yaml.safe_load((tmp_path / "config" / "job_conf.yml").read_text())
    dispatcher = job_config["execution"]["environments"][job_config["execution"]["default"]]
    modules, function_name = import_submodules(dispatcher["rules_module"]), dispatcher["function"]
    (rule,) = (getattr(module, function_name) for module in modules if hasattr(module, function_name))

    def map_job(tool_name, values):
        app, job = get_transaction().app, create_job(tool_name, values)
        destination = rule(app, job, load_tool(tool_name), None, tpv_config_files=dispatcher["tpv_config_files"])
        assert destination.runner in job_config["runners"]
        return destination

    return map_job


@pytest.mark.parametrize(
    ("tool_name", "values", "expected"),
    [
        ("split", {}, "cpu"),
        ("run", {}, "cpu"),
        ("run", {"outcome|outcome_type": "continuous", "outcome|outcome_column": "y"}, "cpu"),
        ("run", {"outcome|options|preset": "published"}, "gpu"),
        ("run", {"outcome|options|preset": "published", "modelling|device": "cpu"}, "cpu"),
        ("run", {"modelling|device": "cuda"}, "gpu"),
        ("train", {}, "cpu"),
        ("train", {"preset": "published"}, "gpu"),
        ("train", {"advanced|device": "cuda"}, "gpu"),
    ],
)
def test_only_a_job_that_gains_from_a_gpu_gets_one(map_job, tool_name, values, expected):
    inputs = {"source|table": create_dataset("table", "tabular"), "training_set": create_dataset("set", "safetensors")}
    destination = map_job(tool_name, inputs | values)
    assert destination.id == expected
    assert ("--gres=gpu:1" in destination.params["native_specification"]) == (expected == "gpu")
    assert ("--gpus" in destination.params.get("docker_run_extra_arguments", "")) == (expected == "gpu")


@pytest.mark.parametrize(
    ("extension", "byte_count", "expected_gigabytes"),
    [("tabular", 1000, 2.6), ("tabular", GIGABYTE, 14.4), ("parquet", GIGABYTE, 32.4)],
)
def test_memory_follows_the_workers_and_the_cells(map_job, extension, byte_count, expected_gigabytes):
    destination = map_job("run", {"source|table": create_dataset("table", extension, byte_count)})
    assert destination.params["native_specification"].endswith(f" --mem={expected_gigabytes * 1024:.0f}")
