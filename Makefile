PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-trainers lint pins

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
	$(BIN)/pytest

# Reads the exports back with the trainers' own readers, which need an environment of their own.
test-trainers: install
	test -x build/trainers/bin/python || $(PYTHON) -m venv build/trainers
	build/trainers/bin/python -m pip install --quiet torch==2.13.0 megatron-core datatrove ms-swift
	TRAINERS_PYTHON=build/trainers/bin/python $(BIN)/pytest -k trainers_own_readers

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Needs uv. Constraints pin whatever gets installed, and install nothing themselves.
pins:
	uv pip compile --quiet --extra dev --no-header --no-annotate --output-file constraints.txt pyproject.toml
