"""Launches on a real GPU, through both CUDA APIs, compared with numpy."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import process

from tvm_ffi.cpp.fatbin import compile_fatbin
from tvm_ffi.cpp.nvrtc import nvrtc_compile

pytestmark = [pytest.mark.gpu, pytest.mark.usefixtures("torch")]


@pytest.fixture(scope="module")
def arch(torch):
    return "{}{}".format(*torch.cuda.get_device_capability())


@pytest.fixture
def run(torch):
    """Launch a kernel over random numbers, and return its input and output as numpy arrays."""

    def launch(kernel, n, grid, block, shared=0, cluster=0, device=0):
        x = np.random.default_rng(n).random(n, dtype=np.float32)
        y = torch.full((n,), np.nan, device=f"cuda:{device}")
        kernel(torch.from_numpy(x).to(y.device), y, grid, block, shared, cluster)
        return x, y.cpu().numpy()

    return launch


@pytest.mark.parametrize("load", ["kernel", "kernel_from_pointer"])
@pytest.mark.parametrize(
    "build",
    [
        lambda source, arch: nvrtc_compile(source),
        lambda source, arch: nvrtc_compile(source, arch=f"compute_{arch}").rstrip(b"\0"),
        lambda source, arch: compile_fatbin(source, [75, arch], ptx=False),
        lambda source, arch: compile_fatbin(source, [arch], compress_mode="size"),
        lambda source, arch: compile_fatbin(source, [75]),
    ],
    ids=["cubin", "ptx", "fatbin", "compressed", "older-fatbin-with-ptx"],
)
def test_each_kind_of_image_runs(launcher, run, source, arch, build, load):
    x, y = run(launcher[load](build(source, arch), "add_one"), 100_003, [391], [256])
    np.testing.assert_array_equal(y, x + 1)


def test_an_image_in_the_source_runs(launcher, run):
    assert run(launcher.seven(), 1, [1], [1])[1] == [7]


@pytest.mark.parametrize("cluster", [0, 1], ids=["Launch", "LaunchEx"])
def test_grid_and_block_arrive(launcher, run, image, cluster):
    kernel = launcher.kernel(image, "dimensions")
    assert list(run(kernel, 7, [2, 3, 4], [5, 6, 7], 0, cluster)[1]) == [2, 3, 4, 5, 6, 7, 1]
    assert list(run(kernel, 7, [2, 3], [5], 0, cluster)[1]) == [2, 3, 1, 5, 1, 1, 1]


def test_clusters(launcher, run, image, arch):
    if int(arch) < 90:
        pytest.skip("this GPU has no clusters")
    assert run(launcher.kernel(image, "dimensions"), 7, [8], [32], cluster=4)[1][6] == 4


@pytest.mark.parametrize("cluster", [0, 1], ids=["Launch", "LaunchEx"])
def test_dynamic_shared_memory(launcher, run, image, cluster):
    def reverses(kernel, size):
        x, y = run(kernel, size // 4, [1], [256], size, cluster)
        np.testing.assert_array_equal(y, x[::-1])

    limit = launcher.shared_memory_limit(0) - 1024
    for kernel, most in [
        (launcher.kernel(image, "reverse"), 47 * 1024),
        (launcher.kernel_with_shared_memory(image, "reverse", 60_000), 60_000),
        (launcher.kernel_with_shared_memory(image, "reverse", -1), limit),
    ]:
        reverses(kernel, most)
        with pytest.raises(RuntimeError, match=r"(?i)invalid"):
            reverses(kernel, most + 4)
    with pytest.raises(RuntimeError, match=f"`reverse` {limit + 4} bytes of dynamic shared"):
        launcher.kernel_with_shared_memory(image, "reverse", limit + 4)
    with pytest.raises(ValueError, match="is not a size"):
        launcher.kernel_with_shared_memory(image, "reverse", 2**32)


def test_errors_name_their_cause_and_leave_the_gpu_usable(
    launcher, run, torch, image, source, arch
):
    other = nvrtc_compile(source, arch="sm_75" if arch != "75" else "sm_90")
    for fail, message in [
        (lambda: launcher.kernel(image, "absent"), "not found.*the kernel `absent`"),
        (lambda: launcher.kernel(b"nonsense" * 100, "add_one"), "(?i)image|PTX"),
        (lambda: run(launcher.kernel(other, "add_one"), 1, [1], [1]), "no kernel image"),
        (lambda: run(launcher.kernel(image, "add_one"), 1, [1], [4096]), "(?i)invalid"),
        (lambda: run(launcher.kernel(image, "add_one"), 1, [0], [1]), "(?i)invalid"),
        (lambda: launcher.device_under_guard(torch.cuda.device_count()), "invalid device"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            fail()
        assert (torch.ones(1, device="cuda") + 1).item() == 2


def test_one_kernel_runs_on_every_device(launcher, run, torch, source):
    devices = range(torch.cuda.device_count())
    archs = ["{}{}".format(*torch.cuda.get_device_capability(device)) for device in devices]
    kernel = launcher.kernel(compile_fatbin(source, archs), "add_one")
    for device in devices:
        assert launcher.device_under_guard(device) == device
        x, y = run(kernel, 1000, [4], [256], device=device)
        np.testing.assert_array_equal(y, x + 1)
        assert torch.cuda.current_device() == 0


def test_threads_that_have_no_context_yet(add_one, torch):
    x = torch.rand(8, 1000, device="cuda")
    y = torch.zeros_like(x)
    rows = list(zip(x, y, strict=True))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda row: add_one(*row), rows))
    np.testing.assert_array_equal(y.cpu().numpy(), x.cpu().numpy() + 1)


def test_a_process_may_load_first_of_all_and_exit_with_kernels_alive(launcher_path):
    script = """
        import sys, tvm_ffi
        from tvm_ffi.cpp.nvrtc import nvrtc_compile
        library = tvm_ffi.load_module(sys.argv[1])
        seven = library.seven()
        image = nvrtc_compile('extern "C" __global__ void idle() {}')
        idle = library.kernel_with_shared_memory(image, "idle", -1)
        import torch
        y = torch.zeros(1, device="cuda")
        seven(y, y, [1], [1], 0, 0)
        print(y.item())
    """
    done = process.script(script, launcher_path)
    assert (done.stdout, done.stderr) == ("7.0\n", "")
