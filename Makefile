PYTHON ?= python3
BIN := .venv/bin
# Test processes: one for each core, or 0 to run in pytest's own.
TEST_WORKERS ?= auto

PYTEST = $(BIN)/pytest --numprocesses $(TEST_WORKERS) --maxprocesses 8 --dist worksteal
# Without cached bytecode, every process that a test starts compiles the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run install test test-slow coverage check fix constraints

run: install
ifneq ($(wildcard .env),)
	$(BIN)/brier-cup serve $(ARGS)
else
	@echo "No .env found, so this is the demo. To go live: cp .env.example .env, add your key, make run."
	$(BIN)/brier-cup demo $(ARGS)
endif

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# With ARGS, whatever they select, slow or not.
test: install
	$(PYTEST) $(or $(ARGS),-m "not slow")

test-slow: install
	$(PYTEST) -m slow $(ARGS)

# `make test`, and the branches that it never takes.
coverage: install
	$(PYTEST) -m "not slow" --cov $(ARGS)

# Checks load the settings, so they get a scratch data folder instead of the operator's.
check: export BRIER_DATA_DIR = .venv/check-data
check: export DATABASE_URL =
check: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/brier-cup makemigrations --check --dry-run

fix: install
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format .

# Pins whatever is installed in .venv.
constraints:
	$(BIN)/pip freeze --exclude-editable > constraints.txt
