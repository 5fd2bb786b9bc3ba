from pathlib import Path

import pytest
from support import native
from support.external import ROOT

import tvm_ffi


@pytest.fixture(scope="session")
def kernels_path():
    return native.build(ROOT / "examples" / "kernels" / "src" / "kernels.cc")


@pytest.fixture(scope="session")
def paged():
    return tvm_ffi.load_module(native.build(ROOT / "examples" / "kernels" / "src" / "paged.cc"))


@pytest.fixture(scope="session")
def kernels(kernels_path):
    return tvm_ffi.load_module(kernels_path)


@pytest.fixture(scope="session")
def lib_path():
    return native.build(Path(__file__).with_name("library.cc"))


@pytest.fixture(scope="session")
def lib(lib_path):
    return tvm_ffi.load_module(lib_path)


def bound(name, prefix="operators"):
    return tvm_ffi.register_object(f"{prefix}.{name}")(type(name, (tvm_ffi.Object,), {}))


@pytest.fixture(scope="session")
def planner_class(paged):
    return bound("DecodePlanner", "my_kernels")


@pytest.fixture(scope="session")
def plan_class(lib):
    return bound("Plan")


@pytest.fixture(scope="session")
def factor_class(lib):
    return bound("Factor")


@pytest.fixture(scope="session")
def ops(kernels):
    return tvm_ffi.torch.op(kernels)


@pytest.fixture(scope="session")
def more(lib):
    return tvm_ffi.torch.op(lib)


@pytest.fixture(scope="session", autouse=True)
def own_compiler_cache(tmp_path_factory):
    """What torch compiled in an earlier run would hide a fault in tracing."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path_factory.mktemp("inductor")))
        patch.setenv("TORCHINDUCTOR_COMPILE_THREADS", "1")
        yield
