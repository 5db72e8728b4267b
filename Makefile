# Every target sets up the virtual environment it needs.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: run test lint bench check-install

run: $(VENV)/has-jigo
	$(BIN)/python -m arena $(ARGS)

test: $(VENV)/has-extra-test
	$(BIN)/python -m pytest $(ARGS)

# mypy and import-linter cannot follow the mapping from folders to packages, so they get links.
lint: $(VENV)/has-extra-test $(VENV)/has-extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p $(VENV)/links/jigo
	for package in envs agents arena; do ln -sfn "$(CURDIR)/$$package" $(VENV)/links/jigo/$$package; done
	MYPYPATH=$(VENV)/links $(BIN)/mypy -p jigo
	PYTHONPATH=$(VENV)/links $(BIN)/lint-imports --no-cache

bench: $(VENV)/has-extra-bench
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/startup.py

check-install:
	PYTHON=$(PYTHON) bash .ci/check-install

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-jigo: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

$(VENV)/has-extra-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[$*]'
	touch $@ $(VENV)/has-jigo
