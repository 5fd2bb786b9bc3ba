"""Operators in inductor's graphs and in exported programs, and their names there."""

import copy

import pytest
from support import process
from support.operators import compiled, differentiable_rmsnorm, need, rmsnorm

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
