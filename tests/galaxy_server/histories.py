"""A history in a running Galaxy, whose forms are submitted with the datasets that they propose."""

import json
import time
from dataclasses import dataclass
from typing import Any

import requests

from local.client import POLL_SECONDS, WORKFLOW_DIRECTORY, upload_file, wait_for_invocation
from local.server import ROOT

TEST_DATA = ROOT / "test-data"


def list_data_fields(fields, prefix=""):
    """Yield the address and description of each dataset field that a tool's form shows."""
    for field in fields:
        address = prefix + field["name"]
        if field["type"] == "section":
            yield from list_data_fields(field["inputs"], f"{address}|")
        elif field["type"] == "conditional":
            (case,) = (case for case in field["cases"] if case["value"] == field["test_param"]["value"])
            yield from list_data_fields(case["inputs"], f"{address}|")
        elif field["type"] == "data":
            yield address, field


def get_proposal(field):
    """Return the dataset that a required field shows: the server's choice, or else the first that it lists."""
    dataset = field["value"]["values"][0] if field["value"] else field["options"]["hda"][0]
    return {"src": dataset["src"], "id": dataset["id"]}


@dataclass
class History:
    client: Any
    id: str

    @classmethod
    def create(cls, client):
        return cls(client, client.histories.create_history()["id"])

    def copy(self):
        return History(self.client, self.client.histories.copy_history(self.id)["id"])

    def upload_file(self, path):
        return {"src": "hda", "id": upload_file(self.client, self.id, TEST_DATA / path)}

    def create_collection(self, paths):
        # As in the upload dialog, the elements are hidden.
        elements = [{"name": path.stem} | self.upload_file(path) for path in paths]
        description = {"name": "files", "collection_type": "list", "element_identifiers": elements}
        collection = self.client.histories.create_dataset_collection(self.id, description | {"hide_source_items": True})
        return {"src": "hdca", "id": collection["id"]}

    def list_datasets(self, **filters):
        return self.client.histories.show_history(self.id, contents=True, details="all", types=["dataset"], **filters)

    def get_name(self, dataset):
        return self.client.datasets.show_dataset(dataset["id"])["name"]

    def download_text(self, dataset):
        return self.client.datasets.download_dataset(dataset["id"], require_ok_state=True).decode()

    def get_data_fields(self, tool):
        return dict(list_data_fields(self.client.tools.build(f"aimarkerfinder_{tool}", history_id=self.id)["inputs"]))

    def get_proposals(self, tool):
        fields = self.get_data_fields(tool)
        return {address: get_proposal(field) for address, field in fields.items() if not field["optional"]}

    def submit_form(self, tool, values=None):
        """Return the finished jobs of `tool`, with `values` in place of the form's."""
        inputs = self.get_proposals(tool) | (values or {})
        jobs = self.client.tools.run_tool(self.id, f"aimarkerfinder_{tool}", inputs)["jobs"]
        for job in jobs:
            self.client.jobs.wait_for_job(job["id"], interval=POLL_SECONDS, check=False)
        return [self.client.jobs.show_job(job["id"], full_details=True) for job in jobs]

    def run_tool(self, tool, values=None):
        """Return the outputs of the tool's one job."""
        (job,) = self.submit_form(tool, values)
        assert job["state"] == "ok", job["stderr"]
        return job["outputs"]

    def invoke_workflow(self, stem, values=None):
        """Return the id of an invocation, with `values` by label in place of the form's."""
        workflows = self.client.workflows
        workflow_id = workflows.import_workflow_dict(json.loads((WORKFLOW_DIRECTORY / f"{stem}.ga").read_text()))["id"]
        # This form lists the current history of the browser's session.
        with requests.Session() as session:
            session.get(f"{self.client.base_url}/history/switch_to_history", params={"hist_id": self.id})
            form = session.get(f"{self.client.url}/workflows/{workflow_id}/download", params={"style": "run"}).json()
        assert not form["has_upgrade_messages"]
        inputs = {
            step["step_label"]: get_proposal(step["inputs"][0])
            for step in form["steps"]
            if step["step_type"] == "data_input" and not step["inputs"][0]["optional"]
        }
        return workflows.invoke_workflow(workflow_id, inputs | (values or {}), history_id=self.id, inputs_by="name")[
            "id"
        ]

    def run_workflow(self, stem, values=None):
        """Return the workflow's outputs by label."""
        invocation_id = self.invoke_workflow(stem, values)
        wait_for_invocation(self.client, invocation_id)
        return self.client.invocations.show_invocation(invocation_id)["outputs"]

    def wait_for_first_job(self, invocation_id, tool="prepare"):
        while not (jobs := self.client.jobs.get_jobs(invocation_id=invocation_id, tool_id=f"aimarkerfinder_{tool}")):
            time.sleep(POLL_SECONDS)
        self.client.jobs.wait_for_job(jobs[0]["id"], interval=POLL_SECONDS, check=False)
        return self.client.jobs.show_job(jobs[0]["id"], full_details=True)
