"""Write the workflows from the tools' forms: workflows/*.gxwf.yml, and IWC's .ga files and .dockstore.yml.

A workflow input takes its label, help and limits from the tool parameter that it feeds. Every other parameter gets
its default, because Galaxy warns the user of each value that a step lacks.
"""

import json
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from galaxy.tool_util.parser import get_tool_source
from gxformat2 import python_to_workflow

from aimarkerfinder import __version__
from aimarkerfinder.config.settings import DEFAULTS, PUBLISHED

ROOT = Path(__file__).resolve().parent.parent
IWC_DIRECTORY = ROOT / "workflows" / "biomarker-discovery" / "aimarkerfinder"
CREATOR = "The AIMarkerFinder Galaxy suite contributors"
NUMBER_TYPES = {"integer": int, "float": float}
INPUT_TYPES = {"integer": "int", "select": "text"}
COLUMN_WIDTH, ROW_HEIGHT = 300, 150

STEP_DOCS = {
    "prepare": "Read the table.",
    "augment": "Preprocess, balance and add noise. The red connection has no data: it waits for prepare to succeed.",
    "train": "Train the attention autoencoders.",
    "select": "Select the markers.",
    "classify": "Fit the formula, the KAN, the forest and the tree.",
    "split": "Number the jobs.",
    "validate": "Cross-validate the whole pipeline.",
    "merge": "Join the jobs' results.",
    "report": "Write the report.",
}
COHORT_CONNECTIONS = {"cohort": "prepare/cohort", "description": "prepare/description"}
PIPELINE_CONNECTIONS = {
    "prepare": {},
    # `$step` waits for that step to succeed, so that a table which can't be read leaves no paused jobs.
    "augment": COHORT_CONNECTIONS | {"$step": "prepare"},
    "train": {"training_set": "augment/training_set"},
    "select": {
        "training_set": "augment/training_set",
        "autoencoder": "train/autoencoder",
        "description": "prepare/description",
    },
    "classify": COHORT_CONNECTIONS | {"markers|panel": "select/panel"},
    "validate": COHORT_CONNECTIONS | {"model": "classify/model"},
    "report": COHORT_CONNECTIONS
    | {"model": "classify/model", "validation": "validate/validation", "autoencoder": "train/autoencoder"},
}

CLASS_INPUTS = ("prepare/class_column", "prepare/more|classes", "classify/positive_class")
SURVIVAL_FIELDS = ("time_column", "event_column", "event_value", "start_column", "time_unit")
SHARED_INPUTS = (
    "prepare/subject_column",
    "prepare/design|batch_column",
    "prepare/design|order_column",
    "prepare/design|covariates",
    "prepare/design|include",
    "augment/include",
    "prepare/more|exclude",
    "prepare/more|keep",
    "prepare/more|drop_unmatched",
    "prepare/more|annotations",
    "prepare/layout|samples_in",
    "prepare/layout|sample_column",
    "prepare/layout|feature_column",
    "prepare/layout|worksheet",
    "prepare/layout|decimal",
    "prepare/layout|zeros",
    "prepare/layout|missing_values",
    "augment/normalise",
    "augment/log",
    "select/panel_size",
    "augment/seed",
)

# The paper's selection can't include a feature by force.
PUBLISHED_INPUTS = tuple(address for address in SHARED_INPUTS if not address.endswith("include"))
# Programs address a workflow's inputs by label, so these keep the labels that they were released with.
INPUT_LABELS = {
    "select/panel_size": "Most markers",
    "split/count": "Jobs",
    "validate/advanced|permutations": "Shuffles",
}

RESULTS = {
    "Report": "report/pdf",
    "Workbook": "report/workbook",
    "Figures": "report/figures",
    "What was read": "prepare/summary",
    "Markers": "validate/markers",
    "All features": "report/features",
    "Performance": "validate/performance",
    "Formula": "classify/formula",
    "Tree rules": "classify/rules",
    "Model": "validate/validated_model",
}
INVOCATION_REPORT_OUTPUTS = {
    "Report (HTML)": "report/html",
    "Verdict": "report/verdict",
    "Markers by class": "report/by_class",
    "ROC curve": "report/roc",
    "Verdict overview": "report/overview_verdict",
    "Marker overview": "report/overview_markers",
    "Formula overview": "report/overview_formula",
}
# Galaxy embeds text in a scroll box, and a table of up to 14 rows at its full height.
INVOCATION_REPORT = {
    "## Verdict": (
        'history_dataset_as_table(output="Verdict overview", show_column_headers=false, compact=true)',
        'history_dataset_link(output="Report", label="Download the full report (PDF)")',
    ),
    "## Markers": ('history_dataset_as_table(output="Marker overview", show_column_headers=false, compact=true)',),
    "## Formula": (
        'history_dataset_as_table(output="Formula overview", show_column_headers=false, compact=true)',
        'history_dataset_link(output="Formula", label="Download the whole formula")',
    ),
    "## Performance on held-out samples": ('history_dataset_as_image(output="ROC curve")',),
    "## What was read": ('history_dataset_link(output="What was read", label="Download the summary of the table")',),
}


@dataclass(frozen=True)
class Workflow:
    """A workflow's definition. Parameters and outputs are addressed as `step/section|name`."""

    label: str
    doc: str
    inputs: Sequence[str]
    values: dict[str, Any] = field(default_factory=dict)
    cohort: str = "prepare/cohort"
    tools: dict[str, str] = field(default_factory=dict)
    connections: dict[str, dict[str, str]] = field(default_factory=lambda: PIPELINE_CONNECTIONS)
    results: dict[str, str] = field(default_factory=lambda: RESULTS)
    hidden_outputs: dict[str, str] = field(default_factory=lambda: INVOCATION_REPORT_OUTPUTS)


WORKFLOWS = {
    "aimarkerfinder": Workflow(
        "AIMarkerFinder",
        "From a table with a class per sample to a few markers, a formula, and its performance on held-out samples.",
        ("prepare/table", "prepare/samples", *CLASS_INPUTS, *SHARED_INPUTS),
    ),
    "aimarkerfinder-collection": Workflow(
        "AIMarkerFinder, from a collection",
        "For classes, from a collection with one file per sample or one table per omics layer.",
        ("prepare/tables", "prepare/samples", *CLASS_INPUTS, *SHARED_INPUTS),
        tools={"prepare": "prepare_collection"},
    ),
    "aimarkerfinder-continuous": Workflow(
        "AIMarkerFinder, continuous outcome",
        "From a table with a measured value per sample to a few markers, a formula, and its held-out R².",
        ("prepare/table", "prepare/samples", "prepare/outcome|outcome_column", *SHARED_INPUTS),
        values={"prepare/outcome|outcome_type": "continuous"},
    ),
    "aimarkerfinder-survival": Workflow(
        "AIMarkerFinder, survival",
        "From a table with a time and an event per sample to a few markers, a Cox formula, and its concordance.",
        (
            "prepare/table",
            "prepare/samples",
            *(f"prepare/outcome|{name}" for name in SURVIVAL_FIELDS),
            "prepare/layout|date_order",
            *SHARED_INPUTS,
        ),
        values={"prepare/outcome|outcome_type": "survival"},
    ),
    "aimarkerfinder-published": Workflow(
        "AIMarkerFinder, as published",
        "The paper's method, from a table to markers and a formula. By default it validates only on a GPU.",
        ("prepare/table", "prepare/samples", *CLASS_INPUTS, *PUBLISHED_INPUTS, "validate/condition"),
        # Each step names the preset, so that the scheduler's rules can give it a GPU.
        values={f"{step}/preset": "published" for step in ("augment", "train", "select", "classify", "validate")}
        | {"validate/condition": "gpu", "select/panel_size": PUBLISHED.select.panel_size},
        results=RESULTS | {"Markers": "select/markers"},
        hidden_outputs={label: source for label, source in INVOCATION_REPORT_OUTPUTS.items() if label != "ROC curve"},
    ),
    "aimarkerfinder-parts": Workflow(
        "AIMarkerFinder, validation in parts",
        "A long validation or a permutation test as many jobs, with the same results as one.",
        ("validate/cohort", "validate/model", "split/count", "validate/advanced|permutations"),
        cohort="Cohort table",
        connections={
            "split": {},
            "validate": {"part": "split/parts"},
            "merge": {"cohort": "Cohort table", "model": "Model", "parts": "validate/validation"},
            "report": {"cohort": "Cohort table", "model": "Model", "validation": "merge/validation"},
        },
        results={label: source for label, source in RESULTS.items() if source.startswith("report/")}
        | {"Performance": "merge/performance", "Validated model": "merge/validated_model"},
        hidden_outputs=INVOCATION_REPORT_OUTPUTS | {"Validation": "merge/validation"},
    ),
}


class Dumper(yaml.SafeDumper):
    """Writes text of several lines as a block."""

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        """Choose the block style for a value with a line break."""
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def load_tool(name: str) -> Any:
    """Return the root element of tools/`name`.xml, with its macros expanded."""
    tool_source: Any = get_tool_source(str(ROOT / "tools" / f"{name}.xml"))
    return tool_source.root


def get_default(parameter: Any) -> object:
    """Return the value that the form shows first."""
    parameter_type, value = parameter.get("type"), parameter.get("value")
    if parameter_type == "select":
        return (parameter.findall("option[@selected='true']") or parameter.findall("option"))[0].get("value")
    if parameter_type == "boolean":
        return False
    return NUMBER_TYPES[parameter_type](value) if value and parameter_type in NUMBER_TYPES else value


def iterate_parameters(group: Any, prefix: str, values: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield the address and element of each parameter in `group`, in the conditional cases that `values` select."""
    for element in group.iterchildren("param", "section", "conditional"):
        address = prefix + (element.get("name") or element.get("argument").lstrip("-").replace("-", "_"))
        if element.tag == "param":
            yield address, element
            continue
        children = list(iterate_parameters(element, f"{address}|", values))
        yield from children
        if element.tag == "conditional":
            ((selector_address, selector),) = children
            case = values.get(selector_address, get_default(selector))
            yield from iterate_parameters(element.find(f"when[@value='{case}']"), f"{address}|", values)


def build_input(parameter: Any, default: object) -> dict[str, Any]:
    """Return the workflow input that feeds `parameter`."""
    parameter_type = parameter.get("type")
    definition: dict[str, Any] = {"type": INPUT_TYPES.get(parameter_type, parameter_type)}
    if parameter.get("multiple") == "true":
        definition = {"type": "collection", "collection_type": "list"}
    if parameter.get("format"):
        definition["format"] = parameter.get("format").split(",")
    help_text = parameter.get("help") or parameter.get("label")
    if default is not None:
        definition["default"] = default
        help_text = help_text.partition(" Empty means")[0]
    elif parameter.get("optional") == "true":
        definition["optional"] = True
    if parameter_type == "select":
        definition["restrictOnConnections"] = True
    if parameter_type in NUMBER_TYPES:
        definition |= {key: NUMBER_TYPES[parameter_type](parameter.get(key)) for key in ("min", "max")}
    return definition | {"doc": help_text}


def build_cohort_steps(cohort: str, column: int) -> dict[str, Any]:
    """Return Galaxy's own steps that list `cohort` again after the report, without a copy on disk.

    A workflow's form proposes the newest visible dataset that has its datatype, so that must be one that it can read.
    """
    return {
        "list cohort": {
            "doc": "List the cohort table with the report, so that the next step follows both.",
            "tool_id": "__BUILD_LIST__",
            "tool_version": "1.2.0",
            "position": {"left": column * COLUMN_WIDTH, "top": 0},
            "in": {"datasets_0|input": cohort, "datasets_1|input": "report/pdf"},
            "out": {"output": {"hide": True}},
            "state": {"datasets": [{"id_cond": {"id_select": "identifier"}}, {"id_cond": {"id_select": "idx"}}]},
        },
        "show cohort": {
            "doc": "Make the cohort table the newest dataset, which the next form proposes.",
            "tool_id": "__EXTRACT_DATASET__",
            "tool_version": "1.0.2",
            "position": {"left": (column + 1) * COLUMN_WIDTH, "top": 0},
            "in": {"input": "list cohort/output"},
            "state": {"which": {"which_dataset": "first"}},
        },
    }


def format_invocation_report(output_labels: Sequence[str]) -> str:
    """Return `INVOCATION_REPORT` with the directives whose outputs are among `output_labels`."""
    blocks = []
    for heading, all_directives in INVOCATION_REPORT.items():
        if directives := [directive for directive in all_directives if directive.split('"')[1] in output_labels]:
            blocks += [heading, *(f"```galaxy\n{directive}\n```" for directive in directives)]
    return "\n\n".join(blocks) + "\n"


def build_document(workflow: Workflow) -> dict[str, Any]:
    """Return `workflow` in Galaxy's Format 2."""
    # Galaxy rejects an empty number that has limits, so the input needs the preset's value.
    values = {"select/panel_size": DEFAULTS.select.panel_size} | workflow.values
    inputs: dict[str, tuple[str, dict[str, Any]]] = {}
    steps = {}
    for column, (step, step_connections) in enumerate(workflow.connections.items(), start=1):
        tool = load_tool(workflow.tools.get(step, step))
        connections = dict(step_connections)
        state: dict[str, Any] = {}
        for address, parameter in iterate_parameters(tool.find("inputs"), f"{step}/", values):
            path, value = address.partition("/")[2], values.get(address, get_default(parameter))
            *groups, name = path.split("|")
            group_state = state
            for group in groups:
                group_state = group_state.setdefault(group, {})
            if address in workflow.inputs:
                connections[path] = INPUT_LABELS.get(address, parameter.get("label"))
                inputs[address] = connections[path], build_input(parameter, value)
            elif path not in connections:
                group_state[name] = value
        output_names = [output.get("name") for output in tool.find("outputs").iterchildren("data", "collection")]
        steps[step] = {
            "doc": STEP_DOCS[step],
            "tool_id": tool.get("id"),
            "tool_version": tool.get("version"),
            "position": {"left": column * COLUMN_WIDTH, "top": column % 2 * 3 * ROW_HEIGHT},
            "in": connections,
            "out": {name: {"hide": True} for name in output_names if f"{step}/{name}" not in workflow.results.values()},
            "state": state,
        }
    outputs = workflow.results | workflow.hidden_outputs
    outputs["Cohort table"] = "show cohort/output"
    return {
        "class": "GalaxyWorkflow",
        "label": workflow.label,
        "doc": workflow.doc,
        "license": "MIT",
        "release": __version__,
        "creator": [{"class": "Organization", "name": CREATOR}],
        "inputs": {
            label: definition | {"position": {"left": 0, "top": row * ROW_HEIGHT}}
            # Parameters with the same label share an input.
            for row, (label, definition) in enumerate(dict(inputs[address] for address in workflow.inputs).items())
        },
        "outputs": {label: {"outputSource": source} for label, source in outputs.items()},
        "steps": steps | build_cohort_steps(workflow.cohort, len(steps) + 1),
        "report": {"markdown": format_invocation_report(list(outputs))},
    }


def format_yaml(document: dict[str, Any]) -> str:
    """Return `document` as YAML, with a note that it is generated."""
    text = yaml.dump(document, Dumper=Dumper, sort_keys=False, allow_unicode=True, width=120)
    return "# Written by `make workflows` from scripts/build_workflows.py.\n" + text


def derive_uuid(*labels: str) -> str:
    """Return a UUID that depends only on `labels`, marked as version 4, which Galaxy requires."""
    return str(uuid.UUID(bytes=uuid.uuid5(uuid.NAMESPACE_OID, "/".join(labels)).bytes, version=4))


def format_native(document: dict[str, Any]) -> str:
    """Return the Format 2 `document` in Galaxy's native format."""
    native = python_to_workflow(document)
    native["uuid"] = derive_uuid(document["label"])
    for step in native["steps"].values():
        step["uuid"] = derive_uuid(document["label"], step["label"])
        for output in step.get("workflow_outputs", []):
            output["uuid"] = derive_uuid(document["label"], step["label"], output["label"])
    return json.dumps(native, indent=4, ensure_ascii=False) + "\n"


def format_files() -> dict[Path, str]:
    """Return the content of every generated file."""
    files, entries = {}, []
    for stem, workflow in WORKFLOWS.items():
        document = build_document(workflow)
        files[ROOT / "workflows" / f"{stem}.gxwf.yml"] = format_yaml(document)
        files[IWC_DIRECTORY / f"{stem}.ga"] = format_native(document)
        entries.append(
            {"name": stem, "subclass": "Galaxy", "publish": True, "primaryDescriptorPath": f"/{stem}.ga"}
            | {"testParameterFiles": [f"/{stem}-tests.yml"], "authors": [{"name": CREATOR}]}
        )
    return files | {IWC_DIRECTORY / ".dockstore.yml": format_yaml({"version": 1.2, "workflows": entries})}


if __name__ == "__main__":
    for file_path, content in format_files().items():
        file_path.write_text(content, encoding="utf-8")
