# `make TASK` is short for `python run.py TASK`. The tasks are in noxfile.py, and `make` alone lists them.
PYTHON ?= python3
TASKS := demo dev quick lint test slow lint-js installs compatibility windows soak speed docs site pictures screens golden

.PHONY: list $(TASKS)

list:
	@$(PYTHON) run.py

$(TASKS):
	@$(PYTHON) run.py $@
