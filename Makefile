# Each target installs what it needs, into .venv (the suite) and .galaxy (Galaxy and planemo).
PYTHON ?= python3
PORT ?= 8080

BIN := .venv/bin
PLANEMO := .galaxy/planemo/bin/planemo --config planemo.yml
LOCAL_GALAXY := .galaxy/planemo/bin/python scripts/local_galaxy.py
UV := .galaxy/uv/bin/uv --quiet
GALAXY_VERSION := $(shell sed -n 's/^galaxy-tool-util==//p' constraints.txt)
MICROMAMBA_CREATE := micromamba create --yes --quiet --override-channels
CONDA_BIN := .galaxy/conda/bin
CHANNEL := $(CURDIR)/.galaxy/channel
# An input filters datasets by their role with `add_value`, which Galaxy supports and these two linters reject.
FILTER_LINTERS := InputsDataOptionsFilterAttribFiltersType,InputsDataOptionsFiltersRef

.PHONY: demo galaxy test test-python test-galaxy test-conda test-browser test-shed test-pulsar lint test-data workflows

demo: .venv/installed
	$(BIN)/aimarkerfinder run test-data/example.tsv --out results/demo

galaxy: .venv/installed .galaxy/installed
	$(LOCAL_GALAXY) serve --port $(PORT)

test: test-python test-galaxy

test-python: .venv/dev-installed
	$(BIN)/pytest --numprocesses logical --maxprocesses 4

# RequiredFilesExist does not follow the link to the package. The other skipped linters need a published repository.
test-galaxy: .venv/installed .galaxy/installed
	$(PLANEMO) lint --report_level warn --skip RequiredFilesExist,$(FILTER_LINTERS) tools/
	$(PLANEMO) shed_lint --tools --skip version_bumped,BioToolsValid,shed_remote_repository_url,$(FILTER_LINTERS) .
	$(PLANEMO) workflow_lint workflows/
	.galaxy/galaxy/bin/python -m pytest tests/galaxy_server
	$(LOCAL_GALAXY) test tools/ workflows/*.gxwf.yml

# The commands, on the Python and the library versions that the wrappers require. Needs micromamba on the PATH.
test-conda: .galaxy/conda/installed
	PYTHONPATH=$(CURDIR)/scripts $(CONDA_BIN)/python -m pytest tests/cli tests/io/storage

# Needs Chromium on the PATH.
test-browser: .venv/installed .galaxy/installed
	$(UV) pip install --python .galaxy/planemo playwright
	$(LOCAL_GALAXY) browse --out results/screenshots

test-shed: .venv/installed .galaxy/installed
	$(UV) pip install --python .galaxy/galaxy --override .galaxy/overrides.txt galaxy-tool-shed==$(GALAXY_VERSION)
	$(LOCAL_GALAXY) run test-data/example.tsv --shed --out results/shed

test-pulsar: .venv/installed .galaxy/installed
	$(UV) venv --clear --python .galaxy/uv/bin/python .galaxy/pulsar
	$(UV) pip install --python .galaxy/pulsar 'pulsar-app[web]==0.16.7'
	$(LOCAL_GALAXY) run test-data/example.tsv --pulsar --out results/pulsar

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy

test-data: .venv/installed
	$(BIN)/python scripts/make_test_data.py

workflows: .venv/dev-installed
	$(BIN)/python scripts/build_workflows.py

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/dev-installed: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

.galaxy/conda/installed: tools/macros.xml recipes/pykan/recipe.yaml
	rm -rf .galaxy/conda .galaxy/rattler
	$(MICROMAMBA_CREATE) --channel conda-forge --prefix $(CURDIR)/.galaxy/rattler rattler-build
	.galaxy/rattler/bin/rattler-build build --quiet --recipe recipes/pykan --variant python_min=3.13 --test skip \
		--channel conda-forge --output-dir $(CHANNEL)
	$(MICROMAMBA_CREATE) --channel $(CHANNEL) --channel conda-forge --prefix $(CURDIR)/.galaxy/conda \
		$$($(PYTHON) scripts/conda_requirements.py) pip
	$(CONDA_BIN)/pip install --quiet $$($(PYTHON) scripts/conda_requirements.py --pip) hypothesis openpyxl pypdf pytest
	touch $@

# Galaxy and planemo pin clashing libraries, and Galaxy pins a certifi that is not on every mirror.
.galaxy/installed:
	$(PYTHON) -m venv .galaxy/uv
	.galaxy/uv/bin/pip install --quiet uv
	$(UV) venv --clear --python .galaxy/uv/bin/python .galaxy/galaxy
	$(UV) venv --clear --python .galaxy/uv/bin/python .galaxy/planemo
	echo certifi > .galaxy/overrides.txt
	$(UV) pip install --python .galaxy/galaxy --override .galaxy/overrides.txt galaxy==$(GALAXY_VERSION)
	$(UV) pip install --python .galaxy/planemo planemo==0.75.48
	touch $@
