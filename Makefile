# Each target installs what it needs, into .venv (the suite) and .galaxy (uv, Galaxy and planemo).
PYTHON ?= python3
PORT ?= 8080

BIN := .venv/bin
PLANEMO := .galaxy/planemo/bin/planemo --config planemo.yml
LOCAL_GALAXY := .galaxy/planemo/bin/python scripts/local_galaxy.py
UV := .galaxy/uv/bin/uv --quiet
GALAXY_VERSION := $(shell sed -n 's/^galaxy-tool-util==//p' constraints.txt)
MICROMAMBA_CREATE := micromamba create --yes --quiet --override-channels --channel conda-forge
CONDA_BIN := .galaxy/conda/bin
GALAXY := .venv/installed .galaxy/installed tools/wheels
IWC := workflows/biomarker-discovery/aimarkerfinder
PYTEST_FLAGS := --numprocesses logical --maxprocesses 4 --durations 10

# uv installs no bytecode. Unless Python caches it, every process and Galaxy job compiles all of its imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo galaxy test test-python test-galaxy test-workflows test-conda test-browser test-shed test-pulsar
.PHONY: lint archive test-data workflows

demo: .venv/installed
	$(BIN)/aimarkerfinder run test-data/example.tsv --out results/demo

galaxy: $(GALAXY)
	$(LOCAL_GALAXY) serve --port $(PORT)

test: test-python test-galaxy

test-python: .venv/dev-installed
	$(BIN)/pytest $(PYTEST_FLAGS)

# The two skipped linters need a published repository. The tools' own linters run on the archive, less .lint_skip.
test-galaxy: $(GALAXY) .venv/dev-installed
	$(PLANEMO) shed_lint --skip version_bumped,shed_remote_repository_url .
	$(PLANEMO) workflow_lint --iwc $(IWC)
	$(LOCAL_GALAXY) test tests/galaxy_server tools/ $(IWC)/aimarkerfinder-survival.ga

# Every workflow's tests, and the published method's validation.
test-workflows: $(GALAXY) .venv/dev-installed
	$(LOCAL_GALAXY) test --markers slow tests/galaxy_server $(IWC)/*.ga

# The commands, on the Python and the library versions that the wrappers require. Needs micromamba on the PATH.
test-conda: .galaxy/conda/installed tools/wheels
	PYTHONPATH=$(CURDIR)/scripts:$(CURDIR)/tools/wheels/pykan.whl:$(CURDIR)/tools/wheels/boruta.whl \
		$(CONDA_BIN)/python -m pytest $(PYTEST_FLAGS) tests/cli tests/io/storage

# Needs Chromium on the PATH.
test-browser: $(GALAXY)
	$(UV) pip install --python .galaxy/planemo playwright
	$(LOCAL_GALAXY) browse --out results/screenshots

# Galaxy installs the repository and, from conda-forge alone, its requirements. Needs micromamba on the PATH.
test-shed: $(GALAXY)
	rm -rf .galaxy/miniconda
	$(MICROMAMBA_CREATE) --prefix $(CURDIR)/.galaxy/miniconda conda
	$(UV) pip install --python .galaxy/galaxy --override .galaxy/overrides.txt galaxy-tool-shed==$(GALAXY_VERSION)
	$(LOCAL_GALAXY) run test-data/example.tsv --shed --conda .galaxy/miniconda --out results/shed

test-pulsar: $(GALAXY)
	$(UV) venv --clear --python .galaxy/uv/bin/python .galaxy/pulsar
	$(UV) pip install --python .galaxy/pulsar 'pulsar-app[web]==0.16.7'
	$(LOCAL_GALAXY) run test-data/example.tsv --pulsar --out results/pulsar

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy

# The Tool Shed archive, shed_upload.tar.gz.
archive: .galaxy/installed tools/wheels
	$(PLANEMO) shed_upload --tar_only --shed_target local .

test-data: .venv/installed
	$(BIN)/python scripts/make_test_data.py

workflows: .venv/dev-installed
	$(BIN)/python scripts/build_workflows.py

.galaxy/uv/bin/uv:
	$(PYTHON) -m venv .galaxy/uv
	.galaxy/uv/bin/pip install --quiet uv

.venv/installed: pyproject.toml constraints.txt | .galaxy/uv/bin/uv
	$(PYTHON) -m venv .venv
	$(UV) pip install --python .venv --constraint constraints.txt --editable .
	touch $@

.venv/dev-installed: .venv/installed
	$(UV) pip install --python .venv --constraint constraints.txt --editable '.[dev]'
	touch $@

tools/wheels: tools/wheels.txt
	rm -rf $@
	$(PYTHON) scripts/fetch_wheels.py

.galaxy/conda/installed: tools/macros.xml
	rm -rf .galaxy/conda
	$(MICROMAMBA_CREATE) --prefix $(CURDIR)/.galaxy/conda pip \
		$$(sed -n 's|.*<requirement .*version="\(.*\)">\(.*\)</.*|\2=\1|p' $<)
	$(CONDA_BIN)/pip install --quiet hypothesis openpyxl pypdf pytest pytest-xdist tqdm
	touch $@

# Galaxy and planemo pin clashing libraries, and Galaxy pins a certifi that is not on every mirror.
.galaxy/installed: | .galaxy/uv/bin/uv
	$(UV) venv --clear --python .galaxy/uv/bin/python .galaxy/galaxy
	$(UV) venv --clear --python .galaxy/uv/bin/python .galaxy/planemo
	echo certifi > .galaxy/overrides.txt
	$(UV) pip install --python .galaxy/galaxy --override .galaxy/overrides.txt galaxy==$(GALAXY_VERSION) \
		total-perspective-vortex==3.3.1
	$(UV) pip install --python .galaxy/planemo planemo==0.75.48
	touch $@
