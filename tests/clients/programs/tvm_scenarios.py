"""What users do with Apache TVM. Each scenario checks what it can and returns the rest."""

import copy
import json
import pickle

import numpy as np
import tvm
from tvm import relax, te, tirx
from tvm.script import ir as I
from tvm.script import relax as R
from tvm.script import tirx as T

import tvm_ffi

RANDOM = np.random.default_rng(0)
A, B = (RANDOM.integers(-4, 5, (32, 32)).astype("float32") for _ in range(2))


@I.ir_module
class Kernels:
    @T.prim_func(s_tir=True)
    def matmul(
        a: T.Buffer((32, 32), "float32"),
        b: T.Buffer((32, 32), "float32"),
        c: T.Buffer((32, 32), "float32"),
    ):
        for i, j, k in T.grid(32, 32, 32):
            with T.sblock("c"):
                vi, vj, vk = T.axis.remap("SSR", [i, j, k])
                with T.init():
                    c[vi, vj] = T.float32(0)
                c[vi, vj] = c[vi, vj] + a[vi, vk] * b[vk, vj]


@I.ir_module
class Model:
    @R.function
    def main(x: R.Tensor(("n", 32), "float32"), w: R.Tensor((32, 32), "float32")):
        with R.dataflow():
            hidden = R.nn.relu(R.matmul(x, w))
            result = R.add(hidden, R.const(1.0, "float32"))
            R.output(result)
        shifted = R.call_pure_packed(
            "scenario.negate", result, ty_args=R.Tensor(ndim=2, dtype="float32")
        )
        return (result, shifted, R.shape_of(x))


@tvm.register_global_func("scenario.negate")
def negate(tensor):
    return tvm.runtime.tensor(-tensor.numpy())


def multiply(function):
    out = tvm.runtime.empty((32, 32))
    function(tvm.runtime.tensor(A), tvm.runtime.tensor(B), out)
    return out.numpy()


def failure(function, *args):
    try:
        function(*args)
    except Exception as error:
        return [type(error).__name__, str(error)]
    raise AssertionError("nothing was raised")


def scenario_tvm_prints_and_parses():
    texts = [module.script(show_meta=True) for module in (Kernels, Model)]
    for module, text in zip((Kernels, Model), texts, strict=True):
        tvm.ir.assert_structural_equal(tvm.script.from_source(text), module)
    return texts


def scenario_tvm_saves_and_loads_json():
    texts = [tvm.ir.save_json(module) for module in (Kernels, Model)]
    for module, text in zip((Kernels, Model), texts, strict=True):
        tvm.ir.assert_structural_equal(tvm.ir.load_json(text), module)
    return [json.loads(text) for text in texts]


def scenario_tvm_pickles_and_copies():
    for module in (Kernels, Model):
        for twin in (pickle.loads(pickle.dumps(module)), copy.deepcopy(module)):
            assert type(twin) is tvm.IRModule and not twin.same_as(module)
            tvm.ir.assert_structural_equal(twin, module)
    return repr(pickle.loads(pickle.dumps([tvm.cpu(1), tvm.DataType("int8"), tirx.const(3)])))


def scenario_tvm_hashes():
    return [tvm_ffi.structural_hash(value) for value in (Kernels, Model, tvm.ir.PrimType("int8"))]


def scenario_tvm_explains_a_mismatch():
    changed = tvm.script.from_source(Kernels.script().replace("32, 32, 32", "32, 16, 32"))
    return failure(tvm.ir.assert_structural_equal, Kernels, changed)


def scenario_tvm_keys_a_large_map_by_type():
    names = [f"{base}{bits}" for base in ("int", "uint", "float") for bits in (16, 32, 64)]
    table = tvm_ffi.Map({tvm.ir.PrimType(name): name for name in names})
    assert [table[tvm.ir.PrimType(name)] for name in names] == names
    return [str(key) for key in table]


def scenario_tvm_runs_a_pass_written_in_python():
    @tirx.transform.prim_func_pass(opt_level=0)
    def subtract_instead(function, module, context):
        swap = (tirx.Add, lambda node: tirx.Sub(node.a, node.b))
        return function.with_body(tvm_ffi.structural_map(function.body, swap))

    @tvm.instrument.pass_instrument
    class Log:
        def run_before_pass(self, module, info):
            names.append(str(info.name))

    names = []
    with tvm.transform.PassContext(instruments=[Log()]):
        module = tvm.transform.Sequential([subtract_instead])(Kernels)
    assert (multiply(tvm.compile(module, "llvm")["matmul"]) == -A @ B).all()
    return [names, module.script()]


def scenario_tvm_walks_ir():
    seen = []
    tvm_ffi.structural_walk(Kernels["matmul"].body, (tvm.Object, lambda n: seen.append(type(n))))
    return [kind.__name__ for kind in seen]


def scenario_tvm_visits_with_a_python_class():
    @relax.expr_functor.visitor
    class Calls(relax.PyExprVisitor):
        def visit_call_(self, call):
            names.append(str(call.op.name))

    names = []
    Calls().visit_expr(Model["main"])
    assert "relax.matmul" in names
    return names


def scenario_tvm_schedules_and_runs_a_kernel():
    schedule = tvm.s_tir.Schedule(Kernels)
    schedule.work_on("matmul")
    block = schedule.get_sblock("c")
    i, j, k = schedule.get_loops(block)
    outer, inner = schedule.split(j, [None, 8])
    schedule.reorder(i, outer, k, inner)
    schedule.parallel(i)
    schedule.vectorize(inner)
    schedule.decompose_reduction(block, k)
    kernel = tvm.compile(schedule.mod, "llvm")["matmul"]
    assert (multiply(kernel) == A @ B).all()
    out = tvm.runtime.empty((32, 32))
    wrong = failure(kernel, tvm.runtime.empty((2, 2)), out, out)
    return [schedule.mod.script(), str(schedule.trace), wrong]


def scenario_tvm_runs_a_kernel_on_torch_tensors():
    import torch

    out = torch.empty(32, 32)
    tvm.compile(Kernels, "llvm")["matmul"](torch.tensor(A), torch.tensor(B), out)
    assert (out.numpy() == A @ B).all()
    return out.tolist()


def scenario_tvm_exports_and_loads_a_kernel():
    n = te.var("n")
    x = te.placeholder((n,), name="x")
    y = te.compute((n,), lambda i: x[i] * 2 + 1, name="y")
    tvm.compile(te.create_prim_func([x, y]), "llvm").export_library("kernel.so")
    module, out = tvm.runtime.load_module("kernel.so"), tvm.runtime.empty((32,))
    module(tvm.runtime.tensor(A[0]), out)
    assert type(module) is tvm.runtime.Module
    assert (out.numpy() == A[0] * 2 + 1).all()
    return [module.kind, repr(out)]


def scenario_tvm_runs_a_relax_model():
    executable = tvm.compile(Model, "llvm")
    executable.export_library("model.so")
    for module in (executable, tvm.runtime.load_module("model.so")):
        machine = relax.VirtualMachine(module, tvm.cpu())
        result, negated, shape = machine["main"](tvm.runtime.tensor(A[:5]), tvm.runtime.tensor(B))
        assert (result.numpy() == np.maximum(A[:5] @ B, 0) + 1).all()
        assert (negated.numpy() == -result.numpy()).all()
    return [list(shape), result.numpy().tolist(), executable.as_text()]


def scenario_tvm_raises_its_own_errors():
    schedule = tvm.s_tir.Schedule(Kernels)
    schedule.work_on("matmul")
    return [
        failure(schedule.get_sblock, "absent"),
        failure(tvm.target.Target, "absent"),
        failure(lambda: Kernels["absent"]),
    ]


def scenario_tvm_builds_nodes_and_targets():
    attrs = tvm.ir.make_node("ir.DictAttrs", size=3, names=["a", "b"])
    target = tvm.target.Target({"kind": "cuda", "arch": "sm_80"})
    function = Kernels["matmul"].with_attr({"one": 1, "two": "2"})
    assert "one" not in Kernels["matmul"].attrs
    x = tirx.Var("x", "int32")
    simplified = tvm.sym.Analyzer().simplify((x * 4 + 2) // 2 - x)
    return [
        repr(v) for v in (attrs.__dict__, target, function.attrs["two"], simplified, tvm.cuda(1))
    ]
