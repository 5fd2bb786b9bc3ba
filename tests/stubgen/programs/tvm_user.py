"""Ordinary use of Apache TVM. Each line that is marked as a mistake raises, and no other does."""

import tvm
from tvm import ir, relax, s_tir, te, tirx
from tvm.ir import _ffi_api
from tvm.ir.supply import UniqueNameSupply

n = te.var("n")
a = te.placeholder((n, 16), name="a", dtype="float32")
b = te.compute((n, 16), lambda i, j: a[i, j] + 1.0, name="b")
assert isinstance(b, te.Tensor)
function = te.create_prim_func([a, b])
module = tvm.IRModule({"main": function})
source = ir.SourceName("kernel.py")
span = ir.Span(source, 1, 2, 3, 4)
one = tirx.IntImm("int32", 1)
extent = ir.Range(one, tirx.IntImm("int32", 16))
target = tvm.target.Target("llvm")
schedule = s_tir.Schedule(module)
context = tvm.transform.PassContext(opt_level=2)
op = _ffi_api.GetOp("relax.add")
x = relax.Var("x", relax.TensorType([tirx.IntImm("int64", 2)], "float32"))
shape = relax.ShapeExpr([tirx.IntImm("int64", 2)])
names = UniqueNameSupply()


def describe(tensor: te.Tensor) -> str:
    return f"{tensor.op.name.upper()} has {len(tensor.shape)} axes"


def size(tensor: te.Tensor) -> object:
    return tensor.shape[0] * tensor.shape[1]


def first_line(place: ir.Span) -> str:
    return f"{place.source_name.name}:{place.line + 1}"


print(describe(b), size(b), first_line(span))
print(span.end_line - span.line, span.column, source.name.endswith(".py"))
print(extent.min, extent.extent, one.value + 1)
print(target.kind.name.upper(), [key.upper() for key in target.keys])
print(context.opt_level + 1, list(context.disabled_pass), len(context.config))
print(op.name.split("."), op.num_inputs > 0)
print([variable.name_hint for variable in module.functions], module.get_global_vars()[0].name_hint)
print(len(function.params), function.params[0].shape, function.body, function.attrs)
print(schedule.get_loops(schedule.get_sblock("b")), schedule.mod.script())
print(relax.op.add(x, x), len(shape.values), names.fresh_name("loop").upper())
print(_ffi_api.Span(source, 1, 2, 3, 4).line, _ffi_api.Range(0, 4, None).extent)
print(tvm.ir.transform.Sequential([]).pass_info.opt_level + 1)

print(span.lines)  # mistake
print(span.line.upper())  # mistake
print(span.source_name.upper())  # mistake
print(source.name + 1)  # mistake
span.line = 2  # mistake
_ffi_api.Span(source, "1", 2, 3, 4)  # mistake
ir.Span(source, 1, 2, 3)  # mistake
_ffi_api.SourceName(7)  # mistake
print(target.kind.upper())  # mistake
target.keys.append("gpu")  # mistake
print(context.opt_level.upper())  # mistake
print(len(op.num_inputs))  # mistake
print(module.functions.append)  # mistake
function.params.append(x)  # mistake
_ffi_api.GetOp(3)  # mistake
print(_ffi_api.GetOp("relax.add").nmae)  # mistake
_ffi_api.SourceName("a", "b")  # mistake
_ffi_api.Span("kernel.py", 1, 2, 3, 4)  # mistake
_ffi_api.SourceNmae("a")  # mistake
print(_ffi_api.GlobalVar("main").name_hint + 1)  # mistake
