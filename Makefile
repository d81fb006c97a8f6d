PYTHON ?= python3
BIND ?= 127.0.0.1:8000
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST := $(BIN)/python -m pytest -n auto --maxprocesses 8 --max-worker-restart 0 --dist loadgroup -p no:benchmark
ON_POSTGRES := postgres or both_databases or not (browser or corpus or torch or wheel)
TORCH ?= torch

KERNELINDEX_TEST_CORPUS ?= $(abspath $(wildcard ../shared/data))
export KERNELINDEX_TEST_CORPUS CATALOG
REAL_CATALOG := "$${CATALOG:-$$KERNELINDEX_TEST_CORPUS/catalog/catalog.jsonl.zst}"

.PHONY: run setup setup-measure test test-slow test-postgres test-all lint bench drill screenshots

run: $(VENV)/.runtime
ifdef CATALOG
	$(BIN)/python manage.py migrate --verbosity 0
	$(BIN)/python manage.py ingest --starter "$$CATALOG"
endif
	exec $(BIN)/python manage.py serve --bind "$(BIND)"

setup: $(VENV)/.dev

# PyTorch is large, so nothing else asks for it. TORCH names a build, as `pip install` takes it.
setup-measure: $(VENV)/.runtime
	$(BIN)/pip install --quiet --disable-pip-version-check $(TORCH)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[measure]'

test: setup
	env -u DATABASE_URL $(PYTEST) -m 'not slow' $(ARGS)

test-slow: setup
	env -u DATABASE_URL $(PYTEST) -m slow $(ARGS)

test-postgres: setup
	.ci/with-postgres $(PYTEST) -m '$(ON_POSTGRES)' $(ARGS)

test-all: test test-slow test-postgres

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run
	$(BIN)/mypy

bench: $(VENV)/.runtime
	$(BIN)/python -m benchmarks $(REAL_CATALOG) $(ARGS)

screenshots: setup
	$(BIN)/python -m benchmarks.screenshots $(REAL_CATALOG)

drill: $(VENV)/.runtime
	$(BIN)/python -m benchmarks.faults $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed; name one with PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

# Serving needs none of the test tools, so the first `make run` does not wait for them.
$(VENV)/.runtime: requirements.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.dev: requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $(VENV)/.runtime $@
