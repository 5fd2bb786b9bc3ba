import functools
from pathlib import Path

import pytest
from support import cuda, native

import tvm_ffi
from tvm_ffi.cpp.nvrtc import nvrtc_compile

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def source():
    cuda.need_package("cuda.bindings")
    return (HERE / "kernels.cu").read_text()


@pytest.fixture(scope="session")
def cubin(source):
    """The test kernels for sm_90, whatever this machine has."""
    return nvrtc_compile(source, arch="sm_90")


@pytest.fixture(scope="session")
def torch():
    return cuda.need_gpu()


@pytest.fixture(scope="session")
def image(torch, source):
    """The test kernels for this machine's GPU."""
    return nvrtc_compile(source)


@pytest.fixture(scope="session", params=["runtime", "driver"])
def launcher_path(request):
    cuda.need_toolkit()
    api = f"-DTVM_FFI_CUBIN_LAUNCHER_USE_DRIVER_API={request.param == 'driver':d}"
    return native.build(HERE / "launcher.cc", flags=[api, *cuda.INCLUDE, *cuda.LINK])


@pytest.fixture(scope="session")
def launcher(launcher_path):
    return tvm_ffi.load_module(launcher_path)


@pytest.fixture(scope="session")
def add_one(image, launcher):
    def launch(kernel, x, y):
        kernel(x, y, [-(-x.shape[0] // 128)], [128], 0, 0)

    return functools.partial(launch, launcher.kernel(image, "add_one"))
