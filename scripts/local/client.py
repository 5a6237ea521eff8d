"""A user's actions in Galaxy, through its API."""

import json
import sys
import time
from datetime import datetime
from pathlib import Path
from typing import Any

import requests
import yaml
from bioblend.galaxy import GalaxyInstance

from local.server import ROOT

EXAMPLE_HISTORY_NAME = "AIMarkerFinder example"
# Forms propose the newest dataset, so the training table comes last.
EXAMPLE_FILES = ("example_new_samples.tsv", "example.tsv")
WORKFLOW_PATH = ROOT / "workflows" / "aimarkerfinder.gxwf.yml"
WORKFLOW_DIRECTORY = ROOT / "workflows" / "biomarker-discovery" / "aimarkerfinder"
# Each poll takes CPU time from the jobs that it waits for.
POLL_SECONDS = 1


def connect_single_user(url: str) -> tuple[Any, str]:
    """Return an API client for a single-user Galaxy's user, and the id of their current history."""
    session = requests.Session()
    session.get(url).raise_for_status()
    history = session.get(f"{url}/history/current_history_json").json()
    return GalaxyInstance(url, key=session.get(f"{url}/api/users/{history['user_id']}/api_key").json()), history["id"]


def upload_file(client: Any, history_id: str, path: Path) -> str:
    """Upload `path`, and return the dataset's id once it is ready."""
    dataset_id = client.tools.upload_file(str(path), history_id)["outputs"][0]["id"]
    client.datasets.wait_for_dataset(dataset_id, interval=POLL_SECONDS)
    return dataset_id


def load_examples(url: str) -> str:
    """Import the workflows and upload the example, unless they are there. Return the URL of the example's history."""
    client, history_id = connect_single_user(url)
    imported_labels = {workflow["name"] for workflow in client.workflows.get_workflows()}
    for path in sorted(ROOT.glob("workflows/*.gxwf.yml")):
        if yaml.safe_load(path.read_text())["label"] not in imported_labels:
            client.workflows.import_workflow_dict({"yaml_content": path.read_text()})
    if not client.histories.get_histories(name=EXAMPLE_HISTORY_NAME):
        client.histories.update_history(history_id, name=EXAMPLE_HISTORY_NAME)
        for name in EXAMPLE_FILES:
            upload_file(client, history_id, ROOT / "test-data" / name)
    history_id = client.histories.get_histories(name=EXAMPLE_HISTORY_NAME)[0]["id"]
    return f"{url}/history/switch_to_history?hist_id={history_id}"


def wait_for_jobs(client: Any, **job_filter: str) -> list[dict[str, Any]]:
    """Return the jobs that match `job_filter` once all have succeeded. Exit with the message of one that fails."""
    while True:
        jobs = client.jobs.get_jobs(**job_filter)
        for job in jobs:
            if job["state"] == "error":
                sys.exit(f"{job['tool_id']} failed: {client.jobs.show_job(job['id'], full_details=True)['stderr']}")
        if all(job["state"] == "ok" for job in jobs):
            return jobs
        time.sleep(POLL_SECONDS)


def wait_for_invocation(client: Any, invocation_id: str) -> list[dict[str, Any]]:
    """Return the jobs of a workflow invocation once all have succeeded."""
    invocation = client.invocations.wait_for_invocation(invocation_id, interval=POLL_SECONDS, check=False)
    jobs = wait_for_jobs(client, invocation_id=invocation_id)
    if invocation["state"] == "failed":
        sys.exit(f"The invocation failed: {invocation['messages']}")
    return jobs


def run_workflow(url: str, workflow_text: str, table: Path, output_directory: Path) -> None:
    """Write the workflow's outputs under their labels, and each step's duration to seconds.json."""
    client, history_id = connect_single_user(url)
    workflow_id = client.workflows.import_workflow_dict({"yaml_content": workflow_text})["id"]
    inputs = {"Table": {"src": "hda", "id": upload_file(client, history_id, table)}}
    invocation_id = client.workflows.invoke_workflow(workflow_id, inputs, history_id=history_id, inputs_by="name")["id"]
    jobs = [job for job in wait_for_invocation(client, invocation_id) if "aimarkerfinder_" in job["tool_id"]]
    jobs.sort(key=lambda job: job["update_time"])
    seconds_by_step = {}
    start = datetime.fromisoformat(jobs[0]["create_time"])
    for job in jobs:
        step = job["tool_id"].partition("aimarkerfinder_")[2].partition("/")[0]
        end = datetime.fromisoformat(job["update_time"])
        seconds_by_step[step], start = (end - start).total_seconds(), end
    output_directory.mkdir(parents=True, exist_ok=True)
    (output_directory / "seconds.json").write_text(json.dumps(seconds_by_step))
    for label, dataset in client.invocations.show_invocation(invocation_id)["outputs"].items():
        extension = client.datasets.show_dataset(dataset["id"])["extension"]
        (output_directory / f"{label}.{extension}").write_bytes(client.datasets.download_dataset(dataset["id"]))
    print((output_directory / "Verdict.txt").read_text(), f"The outputs are in {output_directory}", sep="\n")
