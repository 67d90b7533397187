PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed
PIP := $(BIN)/python -m pip install --constraint constraints.txt

# So that the shell leaves the brackets in ARGS='tables=[9]' alone.
RUN := set -f; $(BIN)/recsys-bench

.PHONY: reproduce test test-gpu test-quick test-lowest lint install ui report perf scale parity docs constraints

reproduce: $(INSTALLED)
	@$(RUN) reproduce $(ARGS)

test: $(INSTALLED)
	$(BIN)/python -m pytest --numprocesses 2 $(ARGS)

# Each dependency at exactly its lower bound, in an environment of its own. WITHOUT=torch leaves out the names that
# start so. A build from source would take long and prove little, so only Hydra's parser, which has no wheel, is built.
LOWEST ?= .lowest
LOWEST_PIP := $(LOWEST)/bin/python -m pip install --only-binary :all: --no-binary antlr4-python3-runtime
test-lowest:
	test -x $(LOWEST)/bin/python || $(PYTHON) -m venv $(LOWEST)
	sed -n '/^dependencies/,/^]/s/^ *"\(.*\)>=\([^,"]*\).*/\1==\2/p' pyproject.toml \
	  $(if $(WITHOUT),| grep -v '^$(WITHOUT)') > $(LOWEST)/bounds.txt
	$(if $(TORCH_INDEX),$(LOWEST_PIP) --index-url $(TORCH_INDEX) $$(grep '^torch==' $(LOWEST)/bounds.txt))
	$(LOWEST_PIP) --requirement $(LOWEST)/bounds.txt hypothesis playwright polars pytest statsmodels
	$(LOWEST)/bin/python -m pip install --no-deps --editable .
	$(LOWEST)/bin/python -m pytest $(ARGS)

test-gpu: $(INSTALLED)
	RECSYS_BENCH_TEST_DEVICE=$(or $(DEVICE),cuda) $(BIN)/python -m pytest tests/test_gpu.py $(ARGS)

test-quick: $(INSTALLED)
	$(BIN)/python -m pytest --numprocesses 2 -m "not slow" $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(INSTALLED)

# TORCH_INDEX names the index of a smaller or other build of torch.
$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(None if (3, 11) <= sys.version_info[:2] <= (3, 13) else "Python 3.11 to 3.13 is needed. Name one, as in: make PYTHON=python3.12")'
	@test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	@$(PIP) $(if $(TORCH_INDEX),--index-url $(TORCH_INDEX)) torch >&2
	@$(PIP) --editable '.[dev]' >&2
	@touch $@

ui report: $(INSTALLED)
	@$(RUN) $@ $(ARGS)

perf: $(INSTALLED)
	$(BIN)/python -m perf $(ARGS)

scale parity: $(INSTALLED)
	$(BIN)/python -m perf.$@ $(ARGS)

# Rewrites the generated pages, and builds the manual into site/. A broken link fails it.
docs: $(INSTALLED)
	$(BIN)/python docs/generate.py
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

# Pins the versions in the environment, less torch's GPU libraries, which it pins itself.
constraints: $(INSTALLED)
	$(BIN)/python -m pip freeze --exclude-editable | grep -Eiv '^(nvidia-|cuda-|triton)' | sed 's/+cpu$$//' > constraints.txt
