# Every target sets up the virtual environment it needs.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
PYTEST := $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal
# The tests start hundreds of processes, each of which would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run serve test quick lint docs bench libraries check-install

run: $(VENV)/has-jigo
	$(BIN)/python -m arena $(ARGS)

serve: $(VENV)/has-extra-web
	$(BIN)/python -m arena serve $(ARGS)

test: $(VENV)/has-extra-test
	$(PYTEST) $(ARGS)

quick: $(VENV)/has-extra-test
	$(PYTEST) -m "not slow" $(ARGS)

lint: $(VENV)/has-extra-test $(VENV)/has-extra-lint $(VENV)/links
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	MYPYPATH=$(VENV)/links $(BIN)/mypy -p jigo
	PYTHONPATH=$(VENV)/links $(BIN)/lint-imports --no-cache

docs: $(VENV)/has-extra-docs $(VENV)/links
	PYTHONPATH=$(VENV)/links $(BIN)/mkdocs build

bench: $(VENV)/has-extra-bench
	for script in speed batches games open_spiel_games own_game search batch_search int8 learner self_play scale evaluation startup; do $(BIN)/python benchmarks/$$script.py || exit; done

# These installs are heavy and conflict, so each has a virtual environment of its own.
libraries: library-tianshou_dqn library-torchrl_reinforce library-rllib_ppo

library-%:
	$(PYTHON) -m venv $(VENV)/libraries/$*
	$(VENV)/libraries/$*/bin/python -m pip install --quiet --constraint constraints.txt \
		--editable . --requirement examples/libraries/$*.txt
	$(VENV)/libraries/$*/bin/python examples/libraries/$*.py

check-install:
	PYTHON=$(PYTHON) bash .ci/check-install

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# mypy, import-linter and MkDocs cannot follow the mapping from folders to packages.
$(VENV)/links: Makefile | $(BIN)/python
	mkdir -p $@/jigo
	for part in envs agents arena arena/launcher/jigo/__init__.py; do ln -sf "$(CURDIR)/$$part" $@/jigo/; done
	touch $@

$(VENV)/has-jigo: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

$(VENV)/has-extra-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[$*]'
	touch $@ $(VENV)/has-jigo
