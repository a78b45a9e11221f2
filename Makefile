# Every target sets up what it needs in .venv. `make run ARGS="--port 9000"` passes options on.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt
# Two workers of one thread each. ARGS=-n0 runs the tests in one process.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile
# The test tools are installed uncompiled, so each process must keep what it compiles.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run prepare notebook test test-full lint lint-js bench docs openings pins browser

run: .venv/installed
	$(BIN)/transfer-lab serve $(ARGS)

prepare: .venv/installed
	$(BIN)/transfer-lab prepare $(ARGS)

notebook: .venv/installed
	$(BIN)/transfer-lab notebooks $(ARGS)

test: lint browser
	$(PYTEST) -m "not slow" $(ARGS)

test-full: lint browser
	$(PYTEST) $(ARGS)

lint: .venv/installed-dev lint-js
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-js:
ifeq ($(shell command -v npm),)
	@echo "Skipped: ESLint and tsc need Node.js and npm."
else
	test node_modules/.package-lock.json -nt package-lock.json || npm ci --no-audit --no-fund
	npx eslint
	npx tsc
endif

bench: browser
	$(BIN)/python -m tests.benchmarks.run $(ARGS)

docs: .venv/installed-dev
	$(BIN)/mkdocs build --strict --site-dir build/site

openings: .venv/installed
	$(BIN)/python -m apps.record_openings $(ARGS)

# Pin whatever is installed now.
pins:
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

browser: .venv/installed-dev
	$(BIN)/python -m tests.install_browser

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Transfer Lab needs Python 3.11 or newer: name one, as in make run PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --no-compile --editable ".[dev]"
	touch $@ .venv/installed

.PHONY: gpu-check
gpu-check:
	$(or $(wildcard $(BIN)/python),$(PYTHON)) -m tests.gpu_check $(ARGS)
