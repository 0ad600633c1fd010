# Each target does its own set-up, in .venv/ and build/, which git ignores.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint clean

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[all,dev]"
	touch $@

demo: install
	@$(BIN)/python -m benchmarks.demo

test: install
	$(BIN)/python -m pytest --numprocesses auto --dist loadfile --quiet

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PYTHONHASHSEED=0 $(BIN)/mypy  # what it infers can depend on the seed
	$(BIN)/lint-imports

clean:
	rm -rf .venv build
