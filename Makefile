PYTHON ?= python3
BIND ?= 127.0.0.1:8000
BIN := .venv/bin

KERNELINDEX_TEST_CORPUS ?= $(abspath $(wildcard ../shared/data))
export KERNELINDEX_TEST_CORPUS CATALOG

.PHONY: run setup test lint bench drill

run: .venv/.runtime
ifdef CATALOG
	$(BIN)/python manage.py migrate --verbosity 0
	$(BIN)/python manage.py ingest --starter "$$CATALOG"
endif
	exec $(BIN)/python manage.py serve --bind "$(BIND)"

setup: .venv/.dev

test: setup
	bash .ci/suite $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run
	$(BIN)/mypy

bench: .venv/.runtime
	$(BIN)/python -m benchmarks "$${CATALOG:-$$KERNELINDEX_TEST_CORPUS/catalog/catalog.jsonl.zst}" $(ARGS)

drill: .venv/.runtime
	$(BIN)/python -m benchmarks.faults $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed; name one with PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

# Serving needs none of the test tools, so the first `make run` does not wait for them.
.venv/.runtime: requirements.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.dev: requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch .venv/.runtime $@
