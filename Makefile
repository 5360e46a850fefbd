PYTHON ?= python3
BIN := .venv/bin
# Extra arguments for `flameweb serve` or pytest, such as ARGS="--port 8001".
ARGS ?=
# Where to get torch from, if not PyPI. The README gives the address of the CPU build.
TORCH_INDEX ?=

.PHONY: run test acceptance lint

run: .venv/installed
	@exec $(BIN)/flameweb serve $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest $(ARGS)

acceptance: .venv/installed-dev
	$(BIN)/pytest -m acceptance --capture=no $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && export FLAMEWEB_DATA_DIR=$$scratch \
		&& $(BIN)/mypy && $(BIN)/flameweb makemigrations --check --dry-run

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "FlameWeb needs Python 3.11 or later. Try: make run PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(if $(TORCH_INDEX),$(BIN)/pip install --index-url $(TORCH_INDEX) -c requirements.txt torch torchvision)
	$(BIN)/pip install -r requirements.txt -e .
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/pip install -r requirements-dev.txt
	touch $@
