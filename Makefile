# Each target does its own set-up, in .venv/ and build/, which git ignores.
PYTHON ?= python3
BIN := .venv/bin
# conda-forge's newest Python for which every dependency has a wheel.
CONDA_PYTHON ?= 3.15
CONDA := build/conda-$(CONDA_PYTHON)

.PHONY: install demo test install-proxy install-otter install-conda test-conda lint clean

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[all,dev]"
	touch $@

demo: install
	@$(BIN)/python -m benchmarks.demo

test: install
	$(BIN)/python -m pytest --numprocesses auto --dist loadfile --quiet

# JupyterHub's proxy, without which the tests of a real Hub are skipped. This needs npm.
install-proxy:
	npm install --silent --prefix build/proxy configurable-http-proxy@5

# Real Otter, without which the test against it is skipped. It is kept apart, since it adds extensions to JupyterLab.
install-otter:
	$(PYTHON) -m venv build/otter
	build/otter/bin/python -m pip install --quiet "otter-grader==7.0.0" ipykernel

# The Python of Miniforge and of most JupyterHubs, which is built differently. This needs micromamba.
install-conda: $(CONDA)/installed

$(CONDA)/installed: pyproject.toml
	micromamba create --yes --quiet --prefix $(CURDIR)/$(CONDA) --channel conda-forge python=$(CONDA_PYTHON) pip
	$(CONDA)/bin/python -m pip install --quiet --only-binary :all: --editable ".[instructor]" \
		ipykernel nbclient pandas pytest-xdist scikit-learn scipy
	touch $@

test-conda: install-conda
	$(CONDA)/bin/autograder doctor
	$(CONDA)/bin/python -m pytest --numprocesses auto --dist loadfile --quiet \
		tests/grading tests/sealed/test_lasting_state.py tests/sealed/test_spawner.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PYTHONHASHSEED=0 $(BIN)/mypy  # what it infers can depend on the seed
	$(BIN)/lint-imports

clean:
	rm -rf .venv build
