# Every target sets up what it needs in .venv. `make run ARGS="--port 9000"` passes options on.
PYTHON ?= python3
BIN := .venv/bin
SET_UP = $(if $(wildcard $(BIN)/pip),$(BIN)/python,$(PYTHON)) -m apps.install
# Two workers of one thread each. ARGS=-n0 runs the tests in one process.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile
# The test tools are installed uncompiled, so each process must keep what it compiles.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run prepare notebook test test-full test-pythons lint lint-js bench docs openings pins browser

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
	$(MAKE) test-pythons

# The quick tests, on the oldest and the newest Python that we claim.
test-pythons: browser
	$(BIN)/python -m tests.other_pythons $(ARGS)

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

# For every system at once. A pin stays while it fits; ARGS="--upgrade-package NAME" moves one.
# What each build of torch needs in a version of its own is left to it.
pins: | $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --quiet \
		--no-emit-package cuda-bindings --no-emit-package cuda-toolkit --no-emit-package setuptools \
		--no-annotate --custom-compile-command "make pins" --output-file constraints.txt $(ARGS)

browser: .venv/installed-dev
	$(BIN)/python -m tests.install_browser

$(BIN)/uv:
	$(MAKE) .venv/installed-dev

.venv/installed: pyproject.toml constraints.txt
	$(SET_UP)
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt
	$(SET_UP) --dev
	touch $@ .venv/installed

.PHONY: gpu-check
gpu-check:
	$(or $(wildcard $(BIN)/python),$(PYTHON)) -m tests.gpu_check $(ARGS)
