PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-services test-trainers lint pins

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	test -e demo/recipe.yaml || $(BIN)/corpus init demo
	$(BIN)/corpus build demo/recipe.yaml
	@echo "Open it with: $(BIN)/corpus ui demo/recipe.yaml"

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

# S3, PostgreSQL, Ray, Dagster's daemon and the UI, all real. Needs micromamba and chromium.
test-services: install
	scripts/install-services
	PATH="$(CURDIR)/$(BIN):$(CURDIR)/build/services/bin:$$PATH" \
		$(BIN)/python corpus_assets_tests/services/loopback_only.py $(BIN)/pytest corpus_assets_tests/services

# Loads the exports with the trainers' own code, and trains with ms-swift, in their own environment.
test-trainers: install
	test -x build/trainers/bin/python || $(PYTHON) -m venv build/trainers
	build/trainers/bin/python -m pip install --quiet torch==2.13.0 megatron-core datatrove ms-swift
	TRAINERS_PYTHON=build/trainers/bin/python $(BIN)/pytest corpus_assets_tests/exports/test_trainers.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

# Needs uv. Constraints pin whatever gets installed, and install nothing themselves.
pins:
	uv pip compile --quiet --extra dev --no-header --no-annotate --output-file constraints.txt pyproject.toml
