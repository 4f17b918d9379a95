# make bench      dusknet beside PyTorch, as a Markdown table; BENCH=--help lists the choices

PYTHON ?= python3

.PHONY: bench
bench: dusknet
	@$(PYTHON) -c 'import torch' 2>/dev/null || \
		{ echo "make bench needs PyTorch: run '$(PYTHON) -m pip install torch', or set PYTHON to a Python that has it" >&2; exit 1; }
	@$(PYTHON) -B tests/bench/compare.py $(BENCH)
