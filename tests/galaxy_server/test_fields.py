"""Every field of every form reaches the command. The fields are read from the wrappers, so a new one is covered."""

from dataclasses import dataclass

import pytest
from galaxy.tools.parameters.grouping import Conditional, Section
from job_builder import TOOL_NAMES, create_dataset, create_job, get_transaction, load_tool, run_command

from aimarkerfinder.cli.arguments import build_parser

# These select among outputs that the command always writes.
OUTPUT_FILTER_FIELDS = {"write_figures"}


@dataclass
class Form:
    """One choice of cases: the selectors' values, and the fields that these show, by `section|name`."""

    selectors: dict
    fields: dict


def list_forms(inputs, prefix=""):
    """Return the form with the default cases, then forms that together show every other case."""
    forms = [Form({}, {})]
    for name, element in inputs.items():
        if isinstance(element, Section):
            variants = list_forms(element.inputs, f"{prefix}{name}|")
        elif isinstance(element, Conditional):
            selector, default = f"{prefix}{name}|{element.test_param.name}", get_default(element.test_param)
            variants = [
                Form({selector: case.value} | form.selectors, form.fields)
                for case in sorted(element.cases, key=lambda case: case.value != default)
                for form in list_forms(case.inputs, f"{prefix}{name}|")
            ]
        else:
            variants = [Form({}, {prefix + name: element})]
        pairs = [*((form, variants[0]) for form in forms), *((forms[0], variant) for variant in variants[1:])]
        forms = [Form(first.selectors | second.selectors, first.fields | second.fields) for first, second in pairs]
    return forms


def get_default(field):
    return None if field.type == "data_column" else field.get_initial_value(get_transaction(), {})


def list_other_values(address, field):
    """Return values that differ from the field's default: every other option of a select, and otherwise one."""
    match field.type:
        case "data":
            return [create_dataset(f"{field.name} file", field.extensions[0])]
        case "data_column":
            return ["2"]
        case "select":
            return [value for _, value, _ in field.static_options if value != get_default(field)]
        case "boolean":
            return [not get_default(field)]
        case "text":
            return [f'-{address} 5\'-β "$x" `y`']
        case "integer":
            return [next(value for value in (field.min + 1, field.min + 2) if value != get_default(field))]
        case "float":
            return [field.min + 0.0123]
    raise AssertionError(f"{address} has the unknown type {field.type}")


FORMS = [(tool_name, form) for tool_name in TOOL_NAMES for form in list_forms(load_tool(tool_name).inputs)]
# The first form that shows each field which is no flag of the command.
OTHER_FIELDS = {
    (tool_name, address): form
    for tool_name, form in reversed(FORMS)
    for address, field in form.fields.items()
    if not field.argument
}


def choose_values(form, index=0):
    choices = {address: list_other_values(address, field) for address, field in form.fields.items()}
    return {address: values[index % len(values)] for address, values in choices.items()}


@pytest.mark.parametrize(
    ("tool_name", "form"),
    [
        pytest.param(tool_name, form, id="-".join([tool_name, *form.selectors.values()]))
        for tool_name, form in FORMS
        if any(field.argument for field in form.fields.values())
    ],
)
def test_parser_receives_the_value_of_every_flag(tool_name, form):
    for index in range(max(len(list_other_values(*item)) for item in form.fields.items())):
        values = choose_values(form, index)
        calls, _ = run_command(tool_name, create_job(tool_name, form.selectors | values))
        assert calls[-1][:2] == ["-m", "aimarkerfinder"]
        options = vars(build_parser().parse_args(calls[-1][2:]))
        for address, field in form.fields.items():
            if field.argument:
                received = options[field.argument.removeprefix("--").replace("-", "_")]
                assert values[address] in (received if isinstance(received, list) else [received]), address


@pytest.mark.parametrize(("tool_name", "address"), OTHER_FIELDS)
def test_other_field_changes_the_command(tool_name, address):
    form = OTHER_FIELDS[tool_name, address]
    field, values = form.fields[address], form.selectors | choose_values(form)
    other_value = create_dataset("another file", field.extensions[0]) if field.type == "data" else get_default(field)
    jobs = [create_job(tool_name, values), create_job(tool_name, values | {address: other_value})]
    if field.name in OUTPUT_FILTER_FIELDS:
        first, second = (len(job.output_datasets) + len(job.output_dataset_collection_instances) for job in jobs)
    else:
        first, second = (run_command(tool_name, job) for job in jobs)
    assert first != second
