PYTHON ?= python3
CORES ?= 2
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: demo test test-slow lint bench docs install

demo: install
	$(BIN)/snakemake --cores $(CORES) --quiet all

test: install
	$(BIN)/pytest -n $(CORES) -m "not slow"

test-slow: install
	$(BIN)/pytest -n $(CORES) --dist loadscope -m slow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy src
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow

bench: install
	$(BIN)/python -m benchmarks $(ONLY)

# Writes params.yaml and the reference pages on settings, commands and Python from the source.
docs: install
	$(BIN)/python -m tests.support.generated

install: .venv/installed

.venv/installed: pyproject.toml requirements.lock
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint requirements.lock --editable ".[dev]"
	touch $@
