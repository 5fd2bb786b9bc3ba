PYTHON ?= python3
CFLAGS ?= -O2 -Wall -Wextra
CONFIG := "$(PYTHON)" -m tvm_ffi.config
TVM_FFI := $(shell $(CONFIG) --cflags --ldflags --libs)

run: kernel.so loader
	./loader ./kernel.so

kernel.so: kernel.c
	$(CC) $(CFLAGS) -shared -fPIC $< $(TVM_FFI) -o $@

loader: loader.c
	$(CC) $(CFLAGS) $< $(TVM_FFI) -Wl,-rpath,"$(shell $(CONFIG) --libdir)" -o $@

.PHONY: run
