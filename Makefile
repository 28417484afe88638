# Each target sets up what it needs in a virtual environment.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The release that the shipped policies were trained with. Install another build into $(VENV) first to use that one.
TORCH ?= torch==2.13.0

.PHONY: demo test slow lint installs soak speed docs pictures golden

demo: $(VENV)/.core
	$(BIN)/cardzoo tournament -a random -a heuristic -a ppo --seed 1

test: lint
	$(BIN)/pytest -n 2 --dist worksteal -m "not slow"

slow: $(VENV)/.dev
	$(BIN)/pytest -n 2 --dist worksteal -m slow

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PYTHONPATH=.typing $(BIN)/lint-imports --no-cache
	$(BIN)/mypy

installs: $(VENV)/.dev
	$(BIN)/python tests/installs.py

soak: $(VENV)/.core
	PYTHONPATH=tests $(BIN)/python tools/soak.py

speed: $(VENV)/.dev
	$(BIN)/cardzoo speed --peers --train

docs: $(VENV)/.core
	$(BIN)/python tools/tables.py

pictures: $(VENV)/.dev
	$(BIN)/python tools/pictures.py

golden: $(VENV)/.core
	$(BIN)/python tests/playthroughs.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet "$(TORCH)" --editable ".[train,onnx,render,report,web,pandas,dask,peers]" --group dev
	touch $@ $(VENV)/.core
