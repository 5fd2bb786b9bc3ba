# Everything is installed in .venv and .external, and built in build/.
#
#   make demo          build, then compile an extension, generate its stubs, call it and check it
#   make test          the tests; those that need `make external` are skipped without it
#   make test-runtime  those that need no type checker and build no project
#   make external      the peer, the real clients and what they need (several GB, with torch)
#   make test-clients  XGrammar, Apache TVM and FlashInfer's sources on this runtime
#   make lint          formatting, types and stub drift
#   make docs          the manual, as a site in build/site
#   make wheels        manylinux wheels in dist/, for each interpreter in PYTHONS; needs micromamba
#   make asan, tsan    the tests under sanitizers
#   make matrix        the tests on each interpreter in PYTHONS; this and the next two need micromamba
#   make arm           cross-builds for aarch64, and runs the tests and Apache TVM under emulation
#   make clang         builds and tests with clang and libc++

PYTHON ?= python3
VENV ?= .venv
PYTHONS ?= 3.10 3.11 3.12 3.13 3.14 3.15 3.13t 3.14t
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

BUILD := build/$(notdir $(VENV))-native
# Twice --quiet leaves only errors.
PIP := $(VENV)/bin/python -m pip --disable-pip-version-check --quiet --quiet
PYTEST := $(VENV)/bin/pytest --numprocesses $(JOBS) --dist loadfile --timeout 900 $(PYTEST_ARGS)
WITH_WHEEL := TVM_FFI_TEST_WHEEL="$$(realpath $(BUILD)/wheel/*.whl)"
RUNTIME_TESTS := not tooling and not client and not install and not gpu
SOURCES := CMakeLists.txt pyproject.toml $(shell find cpp startup stubgen tvm_ffi -type f -not -name '*.pyc')
export PATH := $(abspath $(VENV))/bin:$(PATH)

.PHONY: demo test test-runtime test-clients external lint docs wheels asan tsan matrix arm clang

demo: $(VENV)/.installed $(VENV)/.group-demo
	@$(VENV)/bin/python examples/quickstart/run.py

test: $(VENV)/.installed $(VENV)/.group-test
	$(WITH_WHEEL) $(PYTEST) -m "not client"

test-runtime: $(VENV)/.installed $(VENV)/.group-runtime
	$(PYTEST) -m "$(RUNTIME_TESTS)"

test-clients: $(VENV)/.installed external
	$(WITH_WHEEL) $(PYTEST) -m client

matrix: $(VENV)/.group-platforms-host .external/peer
	$(VENV)/bin/python tests/platforms/run.py --jobs $(JOBS) $(PYTHONS)

arm clang: $(VENV)/.group-platforms-host .external/peer
	$(VENV)/bin/python tests/platforms/run.py --jobs $(JOBS) $@

wheels: $(VENV)/.group-wheels
	.ci/wheels $(PYTHONS)

lint: $(VENV)/.installed $(VENV)/.group-lint $(VENV)/.group-test $(VENV)/.group-external
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	git ls-files -z '*.h' '*.c' '*.cc' '*.cu' | xargs -0 $(VENV)/bin/clang-format --dry-run --Werror
	$(VENV)/bin/mypy
	MYPYPATH=startup $(VENV)/bin/mypy startup/_tvm_ffi_typed startup/tvm_ffi.py
	MYPYPATH=benchmarks $(VENV)/bin/mypy benchmarks/*.py
	$(VENV)/bin/mypy docs/hooks.py
	$(VENV)/bin/python -m tvm_ffi.stub.gen --check

docs: $(VENV)/.group-docs
	$(VENV)/bin/mkdocs build --strict

$(VENV)/.created:
	@echo "== Create the environment $(VENV)"
	@$(PYTHON) -m venv $(VENV)
	@$(PIP) install 'pip>=25.1'
	@touch $@

.PRECIOUS: $(VENV)/.group-%
$(VENV)/.group-%: pyproject.toml $(VENV)/.created
	@echo "== Install the $* tools"
	@$(PIP) install --prefer-binary --group $*
	@touch $@

$(VENV)/.installed: $(VENV)/.group-build $(SOURCES)
	@echo "== Build and install tvm-ffi-typed. The first time takes a few minutes"
	@rm -rf $(BUILD)/wheel
	@$(PIP) wheel . --no-deps --no-build-isolation -Cbuild-dir=$(BUILD) --wheel-dir $(BUILD)/wheel
	@$(PIP) install --no-deps --force-reinstall $(BUILD)/wheel/*.whl
	@$(PIP) install $(BUILD)/wheel/*.whl
	@touch $@

# Each goes in a folder of its own, so that a test can choose among them with PYTHONPATH.
.external/peer: PACKAGES := apache-tvm-ffi==0.1.16
.external/peer-0.1.14: PACKAGES := apache-tvm-ffi==0.1.14.post1
.external/clients: PACKAGES := xgrammar==0.2.9 apache-tvm==0.27.0.post1
.external/tvm-0.25: PACKAGES := apache-tvm==0.25.0.post1
.external/tilelang-0.1.12: PACKAGES := tilelang==0.1.12 z3-solver==4.15.4.0
.external/tirx: PACKAGES := apache-tvm-tirx==0.1.0a4 apache-tvm-ffi-orcjit==0.1.3
EXTERNAL := $(addprefix .external/,tirx peer peer-0.1.14 clients tvm-0.25 tilelang-0.1.12)

$(EXTERNAL): | $(VENV)/.created
	rm -rf $@.partial
	$(PIP) install --no-deps --target $@.partial $(PACKAGES)
	mv $@.partial $@

# For the tests that install the peer and a client beside us.
.external/wheels: | $(VENV)/.created
	$(PIP) download --dest $@.partial apache-tvm-ffi==0.1.16
	$(PIP) download --dest $@.partial --no-deps apache-tvm-ffi==0.1.11 xgrammar==0.2.9
	mv $@.partial $@

external: $(EXTERNAL) .external/wheels $(VENV)/.group-test $(VENV)/.group-external
	$(PIP) install --no-deps jax-tvm-ffi==0.1.3  # Its requirements would bring the peer.
	$(VENV)/bin/python tests/support/fetch_sources.py .external/sources

# Python itself is not instrumented, so the sanitizer's runtime is preloaded. It must come with the
# C++ library, or it cannot follow exceptions.
asan: SANITIZE := address,undefined
asan: SELECTED := $(RUNTIME_TESTS)
tsan: SANITIZE := thread
tsan: SELECTED := threads and $(RUNTIME_TESTS)
asan tsan: $(VENV)/.installed $(VENV)/.group-runtime
	$(PIP) install . --no-deps --no-build-isolation --upgrade --target $(BUILD)-$@/site \
	  -Cbuild-dir=$(BUILD)-$@ -Ccmake.define.TVM_FFI_SANITIZE=$(SANITIZE) \
	  -Ccmake.define.CMAKE_CXX_FLAGS_RELEASE=-Og \
	  -Ccmake.define.CMAKE_PROJECT_INCLUDE=$(CURDIR)/tests/platforms/quick.cmake
	PYTHONPATH="$(abspath $(BUILD)-$@/site/tvm_ffi_typed)" PYTHONMALLOC=malloc \
	  TVM_FFI_TEST_FLAGS="-fsanitize=$(SANITIZE) -fno-sanitize-recover=all" \
	  ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
	  TSAN_OPTIONS=halt_on_error=1:die_after_fork=0:allocator_may_return_null=1 \
	  LD_PRELOAD="$$(c++ -print-file-name=lib$@.so) $$(c++ -print-file-name=libstdc++.so)" \
	  $(PYTEST) -m "$(SELECTED)"
