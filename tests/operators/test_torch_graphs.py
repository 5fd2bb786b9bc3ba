"""Operators in inductor's graphs and in exported programs, and their names there."""

import copy
import functools
import importlib
import pickle

import pytest
from support import process
from support.operators import compiled, differentiable_rmsnorm, need, need_torch, rmsnorm

import tvm_ffi

torch = need("torch")
close = torch.testing.assert_close

pytestmark = pytest.mark.tooling


class Block(torch.nn.Module):
    def __init__(self, ops):
        super().__init__()
        self.ops = ops

    def forward(self, x, weight, total):
        normal = self.ops.rmsnorm(x.T.contiguous() * 2, weight)
        self.ops.axpy(total, self.ops.rmsnorm(normal, weight, torch.empty_like(normal)), 0.5)
        return self.ops.topk(normal + total, 2)[0]


def arguments(rows):
    return torch.randn(8, rows), torch.randn(8), torch.ones(rows, 8)


def check_block(block, rows):
    x, weight, total = arguments(rows)
    normal = rmsnorm(x.T * 2, weight)
    expected = total + 0.5 * rmsnorm(normal, weight)
    close((block(x, weight, total), total), ((normal + expected).topk(2)[0], expected))


def test_inductor_compiles_one_graph_for_all_sizes(ops):
    block = compiled(Block(ops), "inductor", dynamic=True)
    check_block(block, 3)
    with torch.compiler.set_stance("fail_on_recompile"):
        check_block(block, 5)
        check_block(block, 40)


def test_a_compiled_graph_checks_what_tracing_could_not(ops):
    function = compiled(lambda x, weight: ops.rmsnorm(x, weight), dynamic=True)
    function(torch.ones(2, 8), torch.ones(8))
    with pytest.raises(ValueError, match="x makes d = 8"):
        function(torch.ones(2, 8), torch.ones(7))


def export(ops, strict):
    rows = torch.export.Dim("rows", min=2)
    shapes = {1: rows}, None, {0: rows}
    return torch.export.export(Block(ops), arguments(3), dynamic_shapes=shapes, strict=strict)


@pytest.mark.parametrize("strict", [False, True])
def test_export_keeps_shapes_dynamic_and_holds_the_public_operator(ops, strict):
    program = export(ops, strict)
    for each in (program, program.run_decompositions()):
        check_block(each.module(), 5)
        assert tvm_ffi.torch.overload(ops.rmsnorm) in {node.target for node in each.graph.nodes}


def test_a_saved_program_runs_in_another_process(ops, kernels_path, tmp_path):
    program, args = export(ops, strict=False), arguments(6)
    torch.export.save(program, tmp_path / "block.pt2")
    torch.save((args, Block(ops)(*(each.clone() for each in args))), tmp_path / "case.pt")
    source = """
        import sys, torch, tvm_ffi
        tvm_ffi.torch.op(tvm_ffi.load_module(sys.argv[1]))
        args, expected = torch.load("case.pt")
        torch.testing.assert_close(torch.export.load("block.pt2").module()(*args), expected)
    """
    process.script(source, kernels_path, cwd=tmp_path)


def test_the_default_name_stays_what_saved_programs_hold(ops):
    assert tvm_ffi.torch.overload(ops.rmsnorm).name() == "tvm_ffi::rmsnorm_9cc2a429"


def test_an_operator_is_compiled_alone_and_copied_with_its_model(ops):
    x, weight = torch.randn(3, 8), torch.randn(8)
    close(compiled(ops.rmsnorm)(x, weight, eps=0.5), rmsnorm(x, weight, 0.5))
    check_block(copy.deepcopy(Block(ops)), 3)


def test_made_twice_it_is_the_same(kernels, kernels_path):
    operator = tvm_ffi.torch.op(kernels.topk)
    for again in (kernels.topk, kernels["topk"], tvm_ffi.load_module(kernels_path).topk, operator):
        assert tvm_ffi.torch.op(again) is operator


def fill(value, folder, size="n"):
    source = f"""
        #include <tvm/ffi/container/tensor.h>
        void Fill(tvm::ffi::TensorView, tvm::ffi::TensorView out) {{
          for (int i = 0; i < out.numel(); ++i) out.data<float>()[i] = {value};
        }}
        using tvm::ffi::reflection::arg;
        TVM_FFI_DLL_EXPORT_TYPED_FUNC(fill, Fill, arg("x", "float32[n]"),
                                      arg("out", "out float32[{size}]"));
    """
    options = {"extra_cflags": ["-O0"], "build_directory": str(folder)}
    return tvm_ffi.cpp.load_inline("rebuilt", cpp_sources=source, **options).fill


def test_after_a_rebuild(tmp_path):
    x, old = torch.ones(2), fill(1, tmp_path)
    first, named = tvm_ffi.torch.op(old), tvm_ffi.torch.op(old, name="rebuilt::fill")
    graph = compiled(lambda x: (first(x), named(x)))
    assert torch.cat(graph(x)).tolist() == [1, 1, 1, 1]

    new = fill(2, tmp_path)
    second = tvm_ffi.torch.op(new)
    assert tvm_ffi.torch.op(new, name="rebuilt::fill") is named
    assert torch.cat(graph(x)).tolist() == [1, 1, 2, 2]

    longer = fill(3, tmp_path, "n+1")
    third = tvm_ffi.torch.op(longer)
    with pytest.raises(ValueError, match="rebuilt::fill exists with other parameters"):
        tvm_ffi.torch.op(longer, name="rebuilt::fill")

    def each(x):
        return torch.cat([first(x), second(x), named(x), third(x)])

    assert each(x).tolist() == compiled(each)(x).tolist() == [1, 1, 2, 2, 2, 2, 3, 3, 3]


def test_an_exported_program_keeps_the_backward(kernels):
    class Norm(torch.nn.Module):
        def forward(self, x, weight):
            return operator(x, weight)

    operator = differentiable_rmsnorm(kernels.rmsnorm)
    x, weight = torch.randn(3, 8), torch.randn(8)
    module = torch.export.export(Norm(), (x, weight)).run_decompositions().module()
    x.requires_grad_()
    close(*(torch.autograd.grad(each(x, weight).sum(), x) for each in (module, rmsnorm)))


def targets(function, *args):
    """Return the operators in Dynamo's graph."""
    graphs = []
    compiled(function, lambda graph, _: graphs.append(graph) or graph)(*args)
    return [node.target for node in graphs[0].graph.nodes if node.op == "call_function"]


def test_a_kernel_needs_no_op(kernels_path):
    library = tvm_ffi.load_module(kernels_path)  # None of its functions has been looked up.
    check_block(compiled(Block(library)), 3)
    for strict in (False, True):
        check_block(export(tvm_ffi.load_module(kernels_path), strict).module(), 5)
    x, weight = torch.randn(3, 8), torch.randn(8)
    close(compiled(lambda x: library["rmsnorm"](x, weight=weight))(x), rmsnorm(x, weight))


def test_an_integer_from_a_size_stays_dynamic():
    def fill(n, sizes, x, out):
        torch.from_dlpack(out).fill_(n + sum(sizes))

    kernel = tvm_ffi.with_contract(fill, n=int, sizes=list[int], x="T[_]", out="out T[n+1]")
    tvm_ffi.torch.register_autograd(
        kernel, lambda ctx, grad: (None, None, kernel(grad.shape[0] - 2, [], grad))
    )
    model, shapes = Calling(lambda x: kernel(x.shape[0], x.shape, x)), ({0: torch.export.Dim("n")},)
    for strict in (False, True):
        options = {"dynamic_shapes": (shapes,), "strict": strict}
        program = torch.export.export(model, (torch.ones(3),), **options)
        assert program.module()(torch.ones(5)).tolist() == [10] * 6
    model = compiled(model, dynamic=True)
    for size in (3, 6):
        x = torch.ones(size, requires_grad=True)
        with torch.compiler.set_stance("default" if size == 3 else "fail_on_recompile"):
            model(x).sum().backward()
        assert x.grad.tolist() == [size - 1] * size


def test_a_transform_takes_a_kernel_or_its_operator_inside_a_graph(kernels, ops):
    def both(x, weight):
        return [
            torch.vmap(each, (0, None))(x, weight) for each in (kernels["rmsnorm"], ops.rmsnorm)
        ]

    x, weight = torch.randn(3, 8), torch.randn(8)
    close(compiled(both)(x, weight), [rmsnorm(x, weight)] * 2)


def test_a_kernels_own_calls_go_to_the_operator_that_was_made_last():
    kernel, x = doubling(), torch.ones(2)
    function = lambda x: kernel(x)  # noqa: E731
    for name in ("latest::first", None, "latest::second"):
        overload = tvm_ffi.torch.overload(tvm_ffi.torch.op(kernel, name=name))
        assert targets(function, x) == [overload] == [tvm_ffi.torch.overload(kernel)]
    graph = compiled(function)
    assert graph(x).tolist() == [2, 2]
    tvm_ffi.torch.op(doubling(3), name="latest::second")
    assert graph(x).tolist() == kernel(x).tolist() == [2, 2]


def doubling(factor=2, name="scale"):
    def scale(x, out):
        torch.from_dlpack(out).copy_(factor * torch.from_dlpack(x))

    scale.__name__ = name
    return tvm_ffi.with_contract(scale, x="float32[n]", out="out float32[n]")


def test_one_function_compiles_again_for_another_kernel():
    function = compiled(lambda kernel, x: kernel(x))
    assert [function(doubling(factor), torch.ones(1)).item() for factor in (2, 3)] == [2, 3]


def test_arrays_of_other_frameworks_stay_theirs(kernels):
    numpy = need("numpy")
    x = numpy.ones((2, 4), "float32")
    result = torch.compile(lambda t: (kernels.rmsnorm(x, x[0]), t + 1), backend="eager")(
        torch.ones(1)
    )
    assert type(result[0]) is numpy.ndarray and numpy.allclose(result[0], 1)


@pytest.mark.parametrize("warm", [False, True])
def test_a_getter_that_loads_or_builds_on_first_use(kernels_path, tmp_path, warm):
    @functools.cache
    def loaded():
        return tvm_ffi.load_module(path)

    @functools.cache
    def built(value):
        view = "tvm::ffi::TensorView"
        source = f"void f({view}, {view} y) {{ *y.data<float>() = {value}; }}"
        options = {"functions": ["f"], "extra_cflags": ["-O0"], "build_directory": folder}
        library = tvm_ffi.cpp.load_inline(f"lazy{value}", cpp_sources=source, **options)
        operator = tvm_ffi.torch.op(tvm_ffi.with_contract(library.f, x="T[_]", out="out T[1]"))
        tvm_ffi.torch.register_autograd(operator, lambda ctx, grad: grad.expand(8) * value)
        return operator

    def layer(x):
        return loaded().rmsnorm(x.detach(), x.detach()) + built(3)(x) + built(3)(x)

    x, path, folder = torch.randn(8, requires_grad=True), str(kernels_path), str(tmp_path)
    if warm:
        layer(x)
    result = compiled(layer)(x)
    close(result, rmsnorm(x, x) + 6)
    close(torch.autograd.grad(result.sum(), x)[0], torch.full((8,), 48.0))
    close(torch.autograd.grad(layer(x).sum(), x)[0], torch.full((8,), 48.0))


def test_a_getter_may_build_a_path_and_take_a_size(kernels_path):
    need_torch("2.13", "Dynamo cannot read `pathlib`")
    folder, name = kernels_path.parent, kernels_path.name
    get = functools.cache(lambda: tvm_ffi.load_module(folder / name))
    sized = tvm_ffi.torch.cache(doubling)
    layer = compiled(lambda x: sized(x.shape[0])(get().rmsnorm(x, x)))
    assert [round(layer(torch.ones(size))[0].item()) for size in (2, 3, 4)] == [2, 3, 4]


def test_a_getter_that_dynamo_cannot_read_is_marked(kernels_path, tmp_path):
    @tvm_ffi.torch.cache
    def get(label):
        with open(tmp_path / label, "x"):
            return tvm_ffi.load_module(kernels_path)

    x = torch.randn(8)
    layer = lambda x: get("a").rmsnorm(x, x) + get("a").rmsnorm(x, x)  # noqa: E731
    close((compiled(layer)(x), layer(x)), (2 * rmsnorm(x, x),) * 2)


def test_inductor_with_what_it_takes_amiss(lib, factor_class):
    """Tensors after numbers, an absent optional `out` or workspace, and a needed clone."""

    def double(x, out, extra):
        torch.from_dlpack(out).copy_(2 * torch.from_dlpack(x))

    def reverse(x, out):
        torch.from_dlpack(out).copy_(torch.from_dlpack(x).flip(0))

    same = {"x": "T[n]", "out": "out T[n]"}
    optional = tvm_ffi.with_contract(double, **same, lse="optional out T[n]")
    working = tvm_ffi.with_contract(double, **same, work="scratch T[n]")
    flip = tvm_ffi.with_contract(reverse, **same)
    update = tvm_ffi.with_contract(reverse, x="T[n]", y="mut T[n]")

    def calls(x):
        y, z = x + 1, x + 2
        update(z, updated := z.clone())
        mixed = lib.mix(None, x, 2, x, factors=[2.0, 1.0])
        usual = lib.seeded(x, seed=3 << 60)
        plain = flip(lib.seeded(x, seed=1 << 60, scale=0.5) + lib.times(x, factor))
        return optional(x), working(x), flip(y, y.clone()), updated, mixed, plain, usual

    x, factor = torch.randn(5), factor_class(2)
    close(compiled(calls, "inductor")(x), calls(x))


def test_no_disk_cache_gives_an_earlier_contract_or_backward():
    source = """
        import sys, torch, tvm_ffi
        from torch._dynamo.utils import counters

        def make(dtype, factor, name=None):
            def scale(x, out):
                torch.from_dlpack(out).copy_(factor * torch.from_dlpack(x))

            kernel = tvm_ffi.with_contract(scale, x="float32[n]", out=f"out {dtype}[n]")
            return tvm_ffi.torch.op(kernel, name=name)

        dtype, factor = sys.argv[1], int(sys.argv[2])
        named, x = make(dtype, 3, "mylib::triple"), torch.ones(2, requires_grad=True)
        result = torch.compile(lambda x: named(x), fullgraph=True)(x.detach())
        assert result.dtype == getattr(torch, dtype) and result.tolist() == [3, 3], result
        assert counters["inductor"]["fxgraph_cache_miss"] == 1
        torch.compiler.reset()
        torch.compile(lambda x: named(x), fullgraph=True)(x.detach())
        assert counters["inductor"]["fxgraph_cache_hit"] == 1

        constants = {each: make("float32", each, f"a::by{each}") for each in (2, 5)}
        scale = make("float32", factor)
        tvm_ffi.torch.register_autograd(scale, lambda ctx, grad: constants[factor](grad))
        torch.compile(lambda x: scale(x), fullgraph=True)(x).backward(torch.ones(2))
        assert x.grad.tolist() == [factor] * 2, x.grad
    """
    for args in (["float32", "2"], ["int32", "5"]):
        process.script(source, *args)


class Calling(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *args):
        return self.function(*args)


@pytest.mark.parametrize("strict", [False, True])
def test_exporting_asks_for_a_name_where_the_default_is_ambiguous(strict):
    first, second = (doubling(factor, f"twin{strict}") for factor in (2, 3))
    x = torch.ones(1)
    assert [compiled(Calling(each))(x).item() for each in (first, second)] == [2, 3]
    for each in (first, second):
        with pytest.raises(Exception, match="Give it a name"):
            torch.export.export(Calling(each), (x,), strict=strict)
    tvm_ffi.torch.op(second, name=f"twins::second{strict}")
    assert torch.export.export(Calling(second), (x,), strict=strict).module()(x).item() == 3


def test_a_saved_program_fails_where_its_name_is_ambiguous(tmp_path):
    square = doubling(2, "saved")
    torch.export.save(torch.export.export(Calling(square), (torch.ones(1),)), tmp_path / "a.pt2")
    source = """
        import pytest, re, torch, tvm_ffi

        def make(factor):
            def saved(x, out):
                torch.from_dlpack(out).copy_(factor * torch.from_dlpack(x))

            kernel = tvm_ffi.with_contract(saved, x="float32[n]", out="out float32[n]")
            return tvm_ffi.torch.op(kernel)

        other, own, x = make(-1), make(2), torch.ones(1, requires_grad=True)
        assert (other(x).item(), own(x).item()) == (-1, 2)
        module = torch.export.load("a.pt2").module()
        with pytest.raises(RuntimeError, match="Several kernels have the default name") as error:
            module(x.detach())
        tvm_ffi.torch.op(own, name=re.search("name='(.*)'", str(error.value))[1])
        assert (module(x.detach()).item(), other(x).item()) == (2, -1)
    """
    process.script(source, cwd=tmp_path)


def test_a_model_with_named_operators_is_pickled(kernels, lib, tmp_path, monkeypatch):
    (tmp_path / "negation.py").write_text("def backward(ctx, grad): return -grad, None, None")
    monkeypatch.syspath_prepend(tmp_path)
    norm = tvm_ffi.torch.op(kernels.rmsnorm, name="pickled::norm")
    checked = tvm_ffi.with_contract(lib.seeded, x="T[2]", out="out T[1]", seed=2**60, scale=4.0)
    held = [norm, tvm_ffi.torch.op(kernels, name="pickled"), tvm_ffi.torch.op(checked, name="a::b")]
    assert pickle.loads(pickle.dumps(Calling(norm))).function is norm
    tvm_ffi.torch.register_autograd(norm, importlib.import_module("negation").backward)
    local = tvm_ffi.torch.op(doubling(), name="pickled::local")
    (tmp_path / "held").write_bytes(pickle.dumps(held))
    (tmp_path / "local").write_bytes(pickle.dumps(local))
    source = """
        import pathlib, pickle, pytest, torch, tvm_ffi
        norm, ops, checked = pickle.loads(pathlib.Path("held").read_bytes())
        x = torch.ones(2, requires_grad=True)
        norm(x, torch.ones(2)).backward(torch.ones(2))
        assert x.grad.tolist() == [-1, -1] and checked(x).item() == 4
        assert ops.topk(torch.tensor([1.0, 3.0]), 1)[0].item() == 3
        with pytest.raises(pickle.UnpicklingError, match="no operator pickled::local.*first"):
            pickle.loads(pathlib.Path("local").read_bytes())
        tvm_ffi.torch.op(checked, name="pickled::local")
        with pytest.raises(pickle.UnpicklingError, match="another contract"):
            pickle.loads(pathlib.Path("local").read_bytes())
    """
    process.script(source, cwd=tmp_path)
    with pytest.raises(pickle.PicklingError, match="needs a name"):
        pickle.dumps(tvm_ffi.torch.op(doubling()))
