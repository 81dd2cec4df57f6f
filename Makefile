# Each target sets up what it needs in $(VENV), from only Python, a C compiler and make.
PYTHON ?= python3
VENV ?= .venv
BIN = $(abspath $(VENV))/bin
PIP = $(BIN)/python -m pip install --quiet
SOURCES := $(shell find src -name '*.py' -o -name '*.pyx' -o -name '*.pxd') setup.py pyproject.toml

.PHONY: demo test test-old-sdks lint sanitize fuzz bench wheel clean
.SECONDARY:

demo: $(VENV)/.built
	$(BIN)/sse-fast examples/sample.sse

# orjson, which LangChain needs too, has no wheels for 3.15 or free-threaded Python. Their tests skip there.
GROUP ?= $(shell $(PYTHON) -c 'import sys; print("test" + "-clients" * (sys.hexversion >= 0x30F0000 or "t" in sys.abiflags))')
test: $(VENV)/.built $(VENV)/.group-$(GROUP)
	$(BIN)/python -m pytest -q $(ARGS)

OLD_SDKS = openai==2.14.0 anthropic==0.75.0
test-old-sdks: $(VENV)/.built $(VENV)/.group-test
	$(PIP) --upgrade --no-deps --target $(VENV)/old-sdks $(OLD_SDKS)
	$(PIP) distro docstring-parser sniffio tqdm
	PYTHONPATH=$(VENV)/old-sdks $(BIN)/python -m pytest -q tests/test_install.py tests/test_cloning.py \
		tests/test_recordings.py -k '(install or cloning) and not langchain'

# The compiled modules that hold public names. The other stubs describe cdef methods, which Python cannot see.
PUBLIC_STUBS = _chat.accumulator _chat.decoder _chat.events _chat.writing.encoder _framing.frames _framing.lines \
	_framing.sse _sources.iterators
# Without PYRIGHT_PYTHON_IGNORE_WARNINGS, pyright goes online to look for a newer release.
lint: $(VENV)/.group-lint $(VENV)/.group-test $(VENV)/.built
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(BIN):$$PATH" cython-lint $(filter %.pyx %.pxd,$(SOURCES)) benchmarks/floor.pyx tests/support/probe.pyx
	$(BIN)/mypy
	$(BIN)/stubtest --mypy-config-file pyproject.toml --allowlist tests/typed/stubtest-allowlist.txt \
		$(addprefix sse_fast.,$(PUBLIC_STUBS))
	PYRIGHT_PYTHON_IGNORE_WARNINGS=1 $(BIN)/pyright --pythonpath $(BIN)/python

# Freelists and Python's own allocator would hide a use after free. The tests count leaks themselves.
SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
SANITIZED = PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1
instrumented = CC=$(2) LDSHARED="$(2) -shared" SSE_FAST_CFLAGS="-O1 -g -DCYTHON_USE_FREELISTS=0 $(SANITIZERS) $(3)" \
	$(BIN)/python setup.py --quiet build --build-temp build/$(1)-objects --build-lib build/$(1)

sanitize: $(VENV)/.built $(VENV)/.group-build $(VENV)/.group-$(GROUP)
	$(call instrumented,sanitize,gcc)
	$(SANITIZED) PYTHONPATH=$(abspath build/sanitize) \
		LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libubsan.so)" \
		$(BIN)/python -m pytest -q --capture=sys $(ARGS)

# It needs clang, for libFuzzer's coverage of the C code.
DURATION ?= 1200
fuzz: $(VENV)/.built $(VENV)/.group-build $(VENV)/.group-fuzz
	$(call instrumented,fuzz,clang,-fsanitize=fuzzer-no-link)
	$(SANITIZED) PYTHONPATH=build/fuzz:tests \
		LD_PRELOAD="$$($(BIN)/python -c 'import atheris; print(atheris.path())')/asan_with_fuzzer.so" \
		$(BIN)/python fuzz/differential.py build/fuzz-corpus -max_total_time=$(DURATION) -max_len=6000 \
		-artifact_prefix=build/ -print_final_stats=1

# STREAMS=dir times your own .sse files. SAVE=name keeps the run, and COMPARE=name fails if this one is slower.
bench: $(VENV)/.built $(VENV)/.group-bench $(VENV)/.group-build
	@mkdir -p .benchmarks
	$(BIN)/python -m pytest -q benchmarks --benchmark-json=.benchmarks/.latest.json \
		$(if $(STREAMS),--streams="$(STREAMS)") $(ARGS)
	$(BIN)/python benchmarks/report.py .benchmarks/.latest.json --chart $(or $(CHART),.benchmarks/chart.svg) \
		$(if $(COMPARE),--compare .benchmarks/$(COMPARE).json)
	$(if $(SAVE),cp .benchmarks/.latest.json .benchmarks/$(SAVE).json)

# The wheel is built from the sdist. A Python's own link command can carry its RUNPATH, so it is replaced.
wheel: $(VENV)/.group-wheel
	rm -rf dist build/wheel
	LDSHARED="$(CC) -shared" $(BIN)/python -m build --outdir build/wheel
	PATH="$(BIN):$$PATH" auditwheel repair --strip --wheel-dir dist build/wheel/*.whl
	cp build/wheel/*.tar.gz dist/

clean:
	rm -rf build dist $(VENV) src/*.egg-info
	find src -name '*.so' -delete

$(VENV)/.made:
	$(PYTHON) -m venv $(VENV)
	$(PIP) 'pip>=25.1'
	@touch $@

$(VENV)/.group-%: $(VENV)/.made pyproject.toml
	$(PIP) --group $*
	@touch $@

$(VENV)/.built: $(VENV)/.made $(SOURCES)
	$(PIP) --editable .
	@touch $@
