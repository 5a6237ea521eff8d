"""pyproject.toml declares the dependencies. Every other file that names a version must agree with it."""

import re
import tomllib
from xml.etree import ElementTree

import yaml
from helpers import ROOT
from packaging.requirements import Requirement

from aimarkerfinder import __version__

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PYPI_NAMES = {"matplotlib-base": "matplotlib", "pytorch": "torch", "typst-py": "typst"}
CONDA_ONLY_PACKAGES = {"python", "font-ttf-noto-cjk"}
# conda-forge has no current Boruta. Only `--baselines all` uses it.
PYPI_ONLY_PACKAGES = {"boruta"}


def parse_specifiers(lines):
    requirements = [Requirement(line) for line in lines if not line.startswith("#")]
    return {PYPI_NAMES.get(item.name, item.name.lower()): item.specifier for item in requirements}


def read_requirements():
    macros = ElementTree.parse(ROOT / "tools" / "macros.xml")
    return {requirement.text: requirement.get("version") for requirement in macros.iter("requirement")}


DEPENDENCIES = parse_specifiers([*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["hdf5"]])


def test_constraints_pin_declared_dependencies_within_their_ranges():
    declared = DEPENDENCIES | parse_specifiers(PROJECT["optional-dependencies"]["dev"])
    for name, (pin,) in parse_specifiers((ROOT / "constraints.txt").read_text().splitlines()).items():
        assert pin.version in declared[name], name


def test_wrappers_require_declared_dependencies_within_their_ranges():
    for name, version in read_requirements().items():
        assert name in CONDA_ONLY_PACKAGES or version in DEPENDENCIES[PYPI_NAMES.get(name, name)], name


def test_recipes_match_the_project():
    suite, pykan = (
        yaml.safe_load((ROOT / "recipes" / name / "recipe.yaml").read_text()) for name in (PROJECT["name"], "pykan")
    )
    specifiers = parse_specifiers(suite["requirements"]["run"])
    assert {name: specifiers[name] for name in specifiers.keys() - CONDA_ONLY_PACKAGES} == {
        name: DEPENDENCIES[name] for name in DEPENDENCIES.keys() - PYPI_ONLY_PACKAGES
    }
    assert read_requirements()["python"] in specifiers["python"]
    assert suite["package"]["version"] == __version__
    assert pykan["context"]["version"] in DEPENDENCIES["pykan"]


def test_no_dependency_has_an_upper_bound():
    assert {specifier.operator for specifiers in DEPENDENCIES.values() for specifier in specifiers} == {">="}


def test_image_has_the_project_version_and_python():
    dockerfile = (ROOT / "Dockerfile").read_text()
    assert set(re.findall(r"aimarkerfinder:(\S+)", dockerfile)) == {__version__}
    assert f"python:{(ROOT / '.python-version').read_text().strip()}-slim" in dockerfile
