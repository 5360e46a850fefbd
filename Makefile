PYTHON ?= python3
BIN := .venv/bin
# Extra arguments for `flameweb serve` or pytest, such as ARGS="--port 8001".
ARGS ?=
# Where to get torch from, if not PyPI. The README gives the address of the CPU build.
TORCH_INDEX ?=

# Where `make offline` gathers what a closed network needs.
OFFLINE ?= offline

.PHONY: run test test-slow test-on-servers acceptance lint offline

run: .venv/installed
	@exec $(BIN)/flameweb serve $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest -m "not slow and not acceptance" --numprocesses=2 --dist=loadfile $(ARGS)

# Whole installations: servers, browsers, live cameras and the fault drill.
test-slow: .venv/installed-dev
	$(BIN)/pytest -m "slow and not acceptance" $(ARGS)

# The tests of the database and the jobs again, on throw-away PostgreSQL and Redis servers.
test-on-servers: .venv/installed-dev
	$(BIN)/python -m tests.on_servers $(BIN)/pytest tests/apps -m "not networks"

acceptance: .venv/installed-dev
	$(BIN)/pytest -m acceptance --capture=no $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && export FLAMEWEB_DATA_DIR=$$scratch \
		&& mkdir $$scratch/database && $(BIN)/mypy && $(BIN)/flameweb makemigrations --check --dry-run

offline: .venv/installed
	$(if $(TORCH_INDEX),$(BIN)/pip download --no-deps --index-url $(TORCH_INDEX) -c requirements.txt -d $(OFFLINE)/wheels torch torchvision)
	mkdir -p $(OFFLINE)/wheels
	$(BIN)/pip wheel --find-links $(OFFLINE)/wheels --wheel-dir $(OFFLINE)/wheels -r requirements.txt .
	$(BIN)/flameweb weights $(OFFLINE)/weights
	cp docker/install-offline.sh $(OFFLINE)/install.sh

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "FlameWeb needs Python 3.11 or later. Try: make run PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(if $(TORCH_INDEX),$(BIN)/pip install --index-url $(TORCH_INDEX) -c requirements.txt torch torchvision)
	$(BIN)/pip install -r requirements.txt -e .
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/pip install -r requirements-dev.txt
	touch $@
