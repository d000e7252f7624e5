PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test lint bench figures test-cluster
# The environment is rebuilt whenever the pins change.
ENVIRONMENT := $(VENV)/.installed

run: $(ENVIRONMENT)
	$(BIN)/ordcore run $(ARGS)

test: $(ENVIRONMENT)
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: $(ENVIRONMENT)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakemake --lint --config out=$(VENV)/lint

bench: $(ENVIRONMENT)
	$(BIN)/python -m benchmarks $(ARGS)

figures: $(ENVIRONMENT)
	$(BIN)/python -m benchmarks.figures $(ARGS)

# As root, with Debian's slurm-wlm and munge. The plugin has an environment of its own, as it
# slows every start of Snakemake where no controller answers.
test-cluster:
	$(PYTHON) -m venv $(VENV)/slurm
	$(VENV)/slurm/bin/python -m pip install --quiet -c envs/requirements.txt -e ".[slurm]"
	$(VENV)/slurm/bin/python tests/cluster/one_node_slurm.py

$(ENVIRONMENT): envs/requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ordcore needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet -r envs/requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps -e .
	touch $@
