PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
export OPENBLAS_NUM_THREADS := 1

.PHONY: course test lint format benchmarks

# Regenerate the course, then check every generated formula by simulation.
course: $(READY)
	$(BIN)/propto build
	$(BIN)/python -m numeric

test: lint
	$(BIN)/pytest -q -n auto --maxprocesses 4

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

benchmarks: $(READY)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[peers]"
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.limits

$(READY): pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[dev]"
	$(BIN)/python -m compileall -q src
	touch $@
