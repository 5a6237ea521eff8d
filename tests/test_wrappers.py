"""The Galaxy forms and workflows, loaded as Galaxy loads them, against the settings and the command line."""

import re

import pytest
from helpers import ROOT

from aimarkerfinder import __version__
from aimarkerfinder.cli.arguments import build_parser
from aimarkerfinder.cli.field_labels import COMMAND_LINE_OPTIONS, FIELD_LABELS, get_field_label, is_on_form
from aimarkerfinder.cli.wording import format_flag
from aimarkerfinder.config.settings import DEFAULTS, PARAMETERS, PUBLISHED, STEP_BY_PARAMETER
from build_workflows import format_files, load_tool

TOOLS = {path.stem: load_tool(path.stem) for path in ROOT.glob("tools/*.xml") if not path.stem.startswith("macros")}


def get_name(parameter):
    name = parameter.get("name") or parameter.get("argument").lstrip("-").replace("-", "_")
    return "validate" if name == "condition" else name.removeprefix("write_")


def get_flags(tool_name):
    (subparsers,) = build_parser()._subparsers._group_actions
    return set(subparsers.choices[tool_name.removesuffix("_collection")]._option_string_actions)


def get_form_flags(tool_name):
    return {parameter.get("argument") for parameter in TOOLS[tool_name].findall("inputs//param[@argument]")}


@pytest.mark.parametrize("name", PARAMETERS)
def test_setting_is_on_the_form_of_its_step(name):
    parameter, robust, published = PARAMETERS[name], DEFAULTS.to_dict()[name], PUBLISHED.to_dict()[name]
    (field,) = TOOLS[STEP_BY_PARAMETER[name]].findall(f"inputs//param[@argument='{format_flag(name)}']")
    if parameter.choices:
        options = {option.get("value"): option.text for option in field.findall("option")}
        assert set(options) - {"preset"} == set(parameter.choices)
        assert field.find("option[@selected='true']").get("value") == (robust if robust == published else "preset")
        if robust != published:
            assert options[robust].endswith("(robust)")
            assert options[published].endswith("(published)")
    elif parameter.minimum is None:
        assert field.get("type") == "text"
        assert not field.get("value")
        assert not robust
    else:
        assert field.get("type") == {int: "integer", float: "float"}[parameter.value_type]
        assert [float(field.get(key)) for key in ("min", "max")] == [parameter.minimum, parameter.maximum]
        if robust != published:
            assert field.get("value") is None
            assert field.get("help").endswith(f"Empty means {robust:g} (robust) or {published:g} (published).")
        elif field.getparent().tag != "when":
            assert float(field.get("value")) == robust


@pytest.mark.parametrize("tool_name", sorted(set(TOOLS) - {"split"}))
def test_form_passes_only_flags_of_its_command(tool_name):
    assert get_form_flags(tool_name) <= get_flags(tool_name)


@pytest.mark.parametrize("tool_name", ["prepare_collection", "predict"])
def test_form_offers_every_reading_option(tool_name):
    used_flags = get_form_flags(tool_name) | set(re.findall(r"--[\w-]+", TOOLS[tool_name].findtext("command")))
    other_flags = {"-h", "--help", "--samples", "--annotations", *map(format_flag, COMMAND_LINE_OPTIONS)}
    assert get_flags(tool_name) - other_flags <= used_flags


def test_messages_name_options_by_their_form_labels():
    source = "".join(path.read_text() for path in ROOT.glob("scripts/aimarkerfinder/**/*.py"))
    names = set(re.findall(r"""mark_option\(["'](\w+)""", source)) - COMMAND_LINE_OPTIONS | set(FIELD_LABELS)
    labels = {
        (get_name(parameter), parameter.get("label"))
        for tool in TOOLS.values()
        for parameter in tool.findall("inputs//param")
        if get_name(parameter) in names
    }
    assert labels == {(name, get_field_label(name)) for name in names}


@pytest.mark.parametrize("tool_name", sorted(TOOLS))
def test_wrapper_has_the_package_version(tool_name):
    assert TOOLS[tool_name].get("version").startswith(f"{__version__}+galaxy")


@pytest.mark.parametrize("tool_name", sorted(TOOLS))
def test_errors_know_which_settings_the_form_shows(tool_name):
    shown = {name for name in PARAMETERS if is_on_form(tool_name.removesuffix("_collection"), name)}
    assert shown == {name for name in PARAMETERS if format_flag(name) in get_form_flags(tool_name)}


def test_workflows_are_current():
    assert [path.name for path, text in format_files().items() if path.read_text() != text] == [], "run make workflows"
