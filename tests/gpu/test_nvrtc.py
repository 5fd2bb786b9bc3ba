"""NVRTC, for real and with no GPU."""

import pickle

import pytest
from support import cuda, process

from tvm_ffi.cpp.nvrtc import NvrtcError, nvrtc_compile

pytestmark = [pytest.mark.tooling, pytest.mark.usefixtures("source")]

KERNEL = 'extern "C" __global__ void fill(float* x) {\n  *x = VALUE;\n}\n'


def ptx(text, *options):
    return nvrtc_compile(text, arch="compute_80", extra_opts=options)


def test_a_real_architecture_gives_a_cubin_with_the_kernels(cubin):
    assert cubin.startswith(b"\x7fELF")
    assert "sm_90" in cuda.cuobjdump(cubin, "--list-elf")
    assert {"add_one", "reverse"} <= set(cuda.cuobjdump(cubin, "--dump-elf-symbols").split())


def test_a_virtual_architecture_gives_ptx_that_follows_the_options():
    code = ptx(KERNEL, "-DVALUE=2.0f")
    assert b".target sm_80" in code
    assert code.endswith(b"\0")
    assert code != ptx(KERNEL, "-DVALUE=3.0f")


def test_unmarked_functions_run_on_the_device():
    helper = "inline float two() { return 2.0f; }\n"
    assert ptx(helper + KERNEL, "-DVALUE=two()") == ptx(KERNEL, "-DVALUE=2.0f")


def test_a_source_saved_on_windows_gives_the_same_code():
    saved = "\ufeff// é\r\n" + KERNEL.replace("\n", "\r\n")
    assert ptx(saved, "-DVALUE=1") == ptx(KERNEL, "-DVALUE=1")


def test_an_include_path_may_hold_spaces_and_accents(tmp_path):
    folder = tmp_path / "mes en-têtes"
    folder.mkdir()
    (folder / "value.h").write_text("#define VALUE 5\n")
    assert ptx('#include "value.h"\n' + KERNEL, f"-I{folder}") == ptx(KERNEL, "-DVALUE=5")


def test_the_toolkit_headers_are_found():
    cuda.need_toolkit()
    assert b"f16" in ptx("#include <cuda_fp16.h>\n" + KERNEL, "-DVALUE=__float2half(*x)")


def test_the_cuda_standard_library_is_found():
    cuda.need_toolkit()
    assert ptx("#include <cuda/std/cstdint>\n" + KERNEL, "-DVALUE=cuda::std::int8_t{5}")


def test_a_failure_carries_the_log_and_pickles():
    with pytest.raises(NvrtcError, match=r"^NVRTC compilation failed:\nmine\.cu\(2\)") as caught:
        nvrtc_compile(KERNEL, name="mine.cu", arch="sm_80")
    error = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(error, RuntimeError)
    assert (error.code, error.text) == (6, "NVRTC_ERROR_COMPILATION")
    assert '"VALUE" is undefined' in error.log
    assert str(error) == str(caught.value)


@pytest.mark.parametrize(
    ("text", "options", "kind", "message"),
    [
        ("", {"arch": "sm_1"}, NvrtcError, "invalid value for --gpu-architecture"),
        ("", {"extra_opts": ["--nonsense"]}, NvrtcError, "--nonsense"),
        ("", {"extra_opts": "-O3"}, TypeError, "a sequence of options"),
        ("", {"extra_opts": ["-DA\0"]}, ValueError, "an option holds a NUL"),
        ("//\0 lost", {}, ValueError, "source holds a NUL character at index 2"),
        (b"", {}, TypeError, "source must be a str, not bytes"),
    ],
)
def test_bad_input_is_named(text, options, kind, message):
    with pytest.raises(kind, match=message):
        nvrtc_compile(text, **{"arch": "sm_80", **options})


def test_without_a_gpu_the_architecture_must_be_named():
    script = "from tvm_ffi.cpp.nvrtc import nvrtc_compile; nvrtc_compile('')"
    done = process.script(script, env={"CUDA_VISIBLE_DEVICES": ""}, check=False)
    assert "RuntimeError: Failed to auto-detect GPU architecture" in done.stderr
    assert "arch='sm_90'" in done.stderr


def test_without_the_extra_the_error_says_what_to_install():
    done = process.script("""
        import sys
        sys.modules["cuda"] = None
        from tvm_ffi.cpp import fatbin, nvrtc
        for call in (lambda: nvrtc.nvrtc_compile(""), fatbin.version, fatbin.FatbinBuilder):
            try:
                call()
            except RuntimeError as error:
                print(error)
    """)
    assert done.stdout.count("pip install 'cuda-bindings") == 3
