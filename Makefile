PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --prefer-binary
TORCH := $(shell grep '^torch==' constraints.txt)
FROM_PYTORCH := --retries 0 --timeout 10 --index-url https://download.pytorch.org/whl/cpu

# The pins are tested on Linux with Python 3.11. Where one has no wheel, pip chooses the versions.
install = $(PIP) --only-binary :all: --constraint constraints.txt --editable $(1) 2>/dev/null \
	|| $(PIP) --editable $(1)

.PHONY: demo test test-slow lint

demo: .venv/has-package
	$(BIN)/zoo run mcnam-fin linjassa talossa

test: .venv/has-tools
	$(BIN)/pytest -n 2

test-slow: .venv/has-tools
	$(BIN)/pytest -m slow

lint: .venv/has-tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# On Linux, PyPI's torch brings gigabytes of CUDA. So the CPU build comes first, from pip's own
# index or else from PyTorch's. If neither has one, the next step takes whichever torch pip finds.
.venv/has-torch:
	$(PYTHON) -m venv .venv
ifeq ($(shell uname),Linux)
	@echo "Installing PyTorch's CPU build"
	@($(PIP) --no-deps $(TORCH)+cpu || $(PIP) --no-deps $(FROM_PYTORCH) $(TORCH) \
		|| $(PIP) --no-deps $(FROM_PYTORCH) torch) 2>/dev/null || echo "None could be reached"
endif
	@touch $@

.venv/has-package: .venv/has-torch pyproject.toml constraints.txt
	@echo "Installing the package"
	@$(call install,.)
	@touch $@

.venv/has-tools: .venv/has-torch pyproject.toml constraints.txt
	@echo "Installing the package and the tools that test it"
	@$(call install,'.[dev]')
	@touch $@ .venv/has-package
