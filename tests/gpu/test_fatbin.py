"""Fat binaries, read back by NVIDIA's cuobjdump."""

import copy
import pickle
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import cuda

from tvm_ffi.cpp import fatbin
from tvm_ffi.cpp.fatbin import FatbinBuilder, FatbinError, compile_fatbin
from tvm_ffi.cpp.nvrtc import NvrtcError, nvrtc_compile

pytestmark = [pytest.mark.tooling, pytest.mark.usefixtures("source")]

SMALL = 'extern "C" __global__ void fill(float* x) { *x = 1; }'


@pytest.fixture(scope="module")
def ptx(source):
    return nvrtc_compile(source, arch="compute_80")


@pytest.fixture
def builder():
    with FatbinBuilder() as opened:
        yield opened


def image_of(add, *args, **options):
    with FatbinBuilder(**options) as builder:
        getattr(builder, add)(*args)
        return bytes(builder)


def test_entries_keep_their_kind_architecture_name_and_options(builder, source, cubin, ptx):
    builder.add_cubin(cubin, "sm_90", name="machine code")
    builder.add_ptx(ptx, 80, name="portable", options=["-O1", "-v"])
    builder.add_ltoir(nvrtc_compile(source, arch="sm_86", extra_opts=["-dlto"]), "lto_86")
    image = builder.to_bytes()
    assert cuda.entries(image) == [("elf", "sm_90"), ("ptx", "sm_80"), ("nvvm", "sm_86")]
    listing = cuda.cuobjdump(image, "--all-fatbin", "--dump-ptx")
    for text in ("= machine code", "= portable", "= -O1 -v", ".entry add_one("):
        assert text in listing


def test_the_size_follows_the_entries(builder, cubin, ptx):
    builder.add_cubin(cubin, 90)
    first = builder.to_bytes()
    assert builder.size == len(first)
    builder.add_ptx(ptx, 80)
    assert builder.size == len(bytes(builder)) > len(first)
    assert len(cuda.entries(bytes(builder))) == 2


def test_any_buffer_or_spelling_gives_the_same_image(cubin, ptx):
    plain = image_of("add_cubin", cubin, 90)
    assert image_of("add_cubin", bytearray(cubin), "90") == plain
    assert image_of("add_cubin", memoryview(cubin).cast("I"), "sm_90") == plain
    text = ptx.rstrip(b"\0").decode()
    assert image_of("add_ptx", "\ufeff" + text, "compute_80") == image_of("add_ptx", ptx, 80)
    assert cuda.entries(image_of("add_ptx", text.replace("\n", "\r\n"), 80)) == [("ptx", "sm_80")]


def test_relocatable_ptx_comes_from_a_host_object(builder, tmp_path):
    cuda.need_toolkit()
    kernels, output = Path(__file__).with_name("kernels.cu"), tmp_path / "kernels.o"
    subprocess.run(["nvcc", "-dc", "-arch=compute_80", kernels, "-o", output], check=True)
    builder.add_reloc(output.read_bytes())
    assert [arch for _, arch in cuda.entries(bytes(builder))] == ["sm_80"]
    with pytest.raises(FatbinError) as caught:
        builder.add_reloc(output.read_bytes())
    assert caught.value.code == 16


def test_an_object_with_nothing_to_add_is_refused(builder, cubin):
    with pytest.raises(ValueError, match="holds no relocatable PTX"):
        builder.add_reloc(cubin)


def test_tile_ir(builder):
    from cuda.bindings import nvrtc

    if nvrtc.nvrtcVersion()[1:] < (13, 3):
        pytest.skip("this NVRTC cannot write Tile IR")
    text = b"__tile_global__ void fill(float* x) { *x = 1; }"
    _, program = nvrtc.nvrtcCreateProgram(text, b"tile.cu", 0, [], [])
    nvrtc.nvrtcCompileProgram(program, 3, [b"-arch=sm_90", b"--enable-tile", b"-std=c++20"])
    code = bytearray(nvrtc.nvrtcGetTileIRSize(program)[1])
    nvrtc.nvrtcGetTileIR(program, code)
    nvrtc.nvrtcDestroyProgram(program)
    builder.add_tile_ir(code, name="tiles")
    assert [kind for kind, _ in cuda.entries(bytes(builder))] == ["tile ir"]


def test_compression(cubin, ptx):
    assert b".entry add_one(" in image_of("add_ptx", ptx, 80, compress=False)
    assert b".entry add_one(" in image_of("add_ptx", ptx, 80, compress_mode="none")
    assert len(image_of("add_ptx", ptx, 80)) < len(image_of("add_ptx", ptx, 80, compress=False))
    small = image_of("add_cubin", cubin, 90, compress_all=True, compress_mode="size")
    fast = image_of("add_cubin", cubin, 90, compress_all=True, compress_mode="speed")
    assert len(small) < len(fast) < len(cubin) < len(image_of("add_cubin", cubin, 90))
    assert "add_one" in cuda.cuobjdump(small, "--dump-elf-symbols")


def test_other_options(cubin):
    image = image_of("add_cubin", cubin, 90, debug=True, options=["-host=windows"])
    listing = cuda.cuobjdump(image, "--all-fatbin")
    assert "has debug info" in listing
    assert "host = windows" in listing


def test_the_version_is_that_of_the_library():
    from cuda.bindings import nvfatbin

    assert fatbin.version() == nvfatbin.version() >= (12, 4)


def test_an_error_has_the_code_and_its_text_pickles_and_loses_nothing(builder, cubin):
    from cuda.bindings import nvfatbin

    builder.add_cubin(cubin, 90)
    with pytest.raises(FatbinError, match="could not add a CUBIN") as caught:
        builder.add_cubin(cubin, 80)
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.code == nvfatbin.Result.ERROR_ELF_ARCH_MISMATCH
    assert error.text == nvfatbin.get_error_string(error.code)
    assert str(error) == str(caught.value)
    assert error.text in str(error)
    assert bytes(builder) == image_of("add_cubin", cubin, 90)


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda b: b.add_ptx("nonsense", 80), FatbinError, r"add PTX: .* \(4\)"),
        (lambda b: b.add_ptx("", 80), FatbinError, r"\(11\)"),
        (lambda b: b.add_ptx(".version 8.0\n\0lost", 80), ValueError, "holds a NUL"),
        (lambda b: b.add_cubin(b"", 80), FatbinError, r"\(11\)"),
        (lambda b: b.add_ltoir(b"nonsense" * 9, 80), FatbinError, "add LTO-IR"),
        (lambda b: b.add_tile_ir(b"nonsense" * 9), FatbinError, "add Tile IR"),
        (lambda b: b.add_reloc(b"nonsense" * 9), FatbinError, "add a host object"),
        (lambda b: b.add_cubin(1234, 80), TypeError, "bytes-like"),
        (lambda b: b.add_cubin(b"x", "8.0"), ValueError, "'8.0' is not an architecture"),
        (lambda b: b.add_ptx("x", 80, options="-O3"), TypeError, "a sequence of options"),
        (lambda b: FatbinBuilder(options=["-nonsense"]), FatbinError, r"-nonsense.*\(8\)"),
        (lambda b: FatbinBuilder(compress_mode="tiny"), FatbinError, "-compress-mode=tiny"),
        (copy.copy, TypeError, "cannot be copied"),
        (lambda b: compile_fatbin(SMALL, []), ValueError, "nothing to compile"),
        (lambda b: compile_fatbin(SMALL, "sm_80"), TypeError, "a sequence of architectures"),
        (lambda b: compile_fatbin("nonsense", [80]), NvrtcError, "kernel.cu"),
    ],
)
def test_bad_input_is_named(builder, call, kind, message):
    with pytest.raises(kind, match=message):
        call(builder)


def test_a_truncated_cubin_is_refused(builder, cubin):
    for size in (5, 64, len(cubin) // 2, len(cubin) - 1):
        with pytest.raises(ValueError, match=f"truncated: it has {size} of"):
            builder.add_cubin(cubin[:size], 90)


def test_a_closed_builder_raises(cubin):
    with pytest.raises(KeyError), FatbinBuilder() as builder:
        raise KeyError
    builder.close()
    for use in (bytes, lambda b: b.size, lambda b: b.add_cubin(cubin, 90)):
        with pytest.raises(ValueError, match="is closed"):
            use(builder)


def test_threads_may_share_a_builder(builder, ptx):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: (builder.add_ptx(ptx, 80, name=f"{n}"), bytes(builder)), range(16)))
    assert len(cuda.entries(bytes(builder))) == 16


@pytest.mark.parametrize(
    ("archs", "ptx", "expected"),
    [
        (["sm_100", 80, "80"], True, "elf sm_100, elf sm_80, ptx sm_100"),
        ([80, "90a"], True, "elf sm_80, elf sm_90a, ptx sm_80"),
        (["90a"], True, "elf sm_90a, ptx sm_90a"),
        ([90], False, "elf sm_90"),
        ([], "compute_75", "ptx sm_75"),
    ],
)
def test_one_call_compiles_for_several_architectures(archs, ptx, expected):
    image = compile_fatbin(SMALL, archs, ptx=ptx, compress_mode="size")
    assert ", ".join(map(" ".join, cuda.entries(image))) == expected
