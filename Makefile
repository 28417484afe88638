# Each target sets up what it needs in a virtual environment.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The release that the shipped policies were trained with. Install another build into $(VENV) first to use that one.
TORCH ?= torch==2.13.0

.PHONY: demo quick test slow lint lint-js installs compatibility soak speed docs site pictures screens golden

demo: $(VENV)/.core
	$(BIN)/cardzoo tournament -a random -a heuristic -a ppo --seed 1

# A first answer: the rules, and that no released game or agent has changed.
QUICK := tests/envs/rules/test_common.py tests/envs/contract/test_golden.py tests/agents/test_released.py tests/agents/loading/test_spec.py
quick: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/pytest -n 2 --dist worksteal -x $(QUICK)

test: lint
	$(BIN)/pytest -n 2 --dist worksteal -m "not slow"

slow: $(VENV)/.dev
	$(BIN)/pytest -n 2 --dist worksteal -m slow

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PYTHONPATH=.typing $(BIN)/lint-imports --no-cache
	$(BIN)/mypy

lint-js:
	npm ci --no-audit --no-fund
	npm run check

installs: $(VENV)/.dev
	$(BIN)/python tests/installs.py

# The tests of the core and the extras on the lowest versions that we allow, a few on other Pythons, and what we install beside.
PYTHONS ?= 3.12 3.13
compatibility: $(VENV)/.dev
	$(BIN)/python tests/compatibility.py --torch "$(TORCH)" --pythons $(PYTHONS) --quick $(QUICK)

soak: $(VENV)/.core
	PYTHONPATH=tests $(BIN)/python tools/soak.py

speed: $(VENV)/.dev
	$(BIN)/cardzoo speed --peers --train

docs: $(VENV)/.dev
	$(BIN)/python tools/tables.py
	$(BIN)/typer tools/commands.py utils docs --name cardzoo --title "Commands and flags" --output docs/commands.md

site: $(VENV)/.dev
	$(BIN)/mkdocs build

pictures: $(VENV)/.dev
	$(BIN)/python tools/pictures.py
	PYTHONPATH=tests $(BIN)/python tools/app_picture.py

screens: $(VENV)/.dev
	PYTHONPATH=tests $(BIN)/python tools/screens.py screens

golden: $(VENV)/.core
	$(BIN)/python tests/playthroughs.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet "$(TORCH)" --editable ".[train,onnx,render,report,web,pandas,dask,chat,data,jax,peers]" --group dev
	touch $@ $(VENV)/.core
