PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
BIN := .venv/bin
# DuckDB's long-term release, and the oldest client that we promise. That one has no build
# for Python 3.14, so it is tested when OLD_PYTHON names an earlier Python.
OLD_CLIENTS := .venv/duckdb-1.4/bin/python $(if $(OLD_PYTHON),.venv/duckdb-1.2/bin/python)

INSTALL := $(BIN)/pip install --quiet --constraint requirements.lock

.PHONY: demo lint test test-spark benchmark lock

demo: .venv/.installed
	$(BIN)/pyrepurpose demo

lint: .venv/.installed-dev node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/sqlfluff lint --processes 0 sql
	node_modules/.bin/biome lint --error-on-warnings

test: lint $(OLD_CLIENTS)
	PYREPURPOSE_OLD_CLIENTS=$(subst $() ,:,$(abspath $(OLD_CLIENTS))) \
		$(BIN)/pytest -n auto --dist loadfile --cov

test-spark: .venv/.installed-dev .venv/.installed-spark
	$(BIN)/pytest -m spark tests/spark

benchmark: .venv/.installed-benchmark
	$(BIN)/python -m benchmarks speed
	$(BIN)/python -m benchmarks disease_signs

# Pins the latest release of every dependency. The file has versions only, so any index serves it.
lock:
	$(PYTHON) -m venv --clear .venv/lock
	.venv/lock/bin/pip install --quiet --editable ".[knowledge,spark,benchmark,dev]"
	.venv/lock/bin/pip freeze --exclude-editable > requirements.lock
	rm -r .venv/lock

node_modules/.package-lock.json: package-lock.json
	npm ci --silent

.venv/.installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/.installed-%: .venv/.installed
	$(INSTALL) --editable ".[knowledge,$*]"
	touch $@

.venv/duckdb-%/bin/python: | .venv/.installed
	$(if $(filter 1.2,$*),$(OLD_PYTHON),$(PYTHON)) -m venv --without-pip .venv/duckdb-$*
	$(BIN)/pip --python $@ install --quiet "duckdb==$*.*"
