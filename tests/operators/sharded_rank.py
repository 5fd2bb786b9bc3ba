"""One of the two processes of `test_two_processes_keep_their_rows`."""

import datetime
import sys

import pytest
import torch
from support.operators import compiled, differentiable_rmsnorm, fresh, rmsnorm
from torch.distributed.tensor import (
    DTensor,
    Partial,
    Replicate,
    Shard,
    distribute_tensor,
    init_device_mesh,
)
from torch.distributed.tensor.debug import CommDebugMode
from torch.distributed.tensor.experimental import register_sharding

import tvm_ffi

rank, kernels = int(sys.argv[2]), tvm_ffi.load_module(sys.argv[1])
torch.distributed.init_process_group(
    "gloo", "file://" + sys.argv[3], rank=rank, world_size=2, timeout=datetime.timedelta(seconds=90)
)
mesh, close = init_device_mesh("cpu", (2,)), torch.testing.assert_close
torch.manual_seed(0)
x, weight = torch.randn(5, 4, 6), torch.randn(6)


def place(tensor, how=None):
    return distribute_tensor(tensor, mesh, [how or Replicate()])


by_hand = fresh(kernels.rmsnorm)
register_sharding(tvm_ffi.torch.overload(by_hand))(
    lambda x, weight: [([Shard(1)], [Shard(1), Replicate()])]
)
for call in (by_hand, compiled(lambda *args: by_hand(*args))):
    close(call(place(x, Shard(1)), place(weight)).full_tensor(), rmsnorm(x, weight))

tvm_ffi.torch.op(kernels, rowwise=True)
norm = kernels.rmsnorm
for call in (norm, compiled(lambda *args: norm(*args))):
    for how in (Shard(0), Shard(1), Shard(2), Replicate()):
        result = call(place(x, how), place(weight, Shard(0)))
        assert result.placements == (Replicate() if how == Shard(2) else how,)
        close(result.full_tensor(), rmsnorm(x, weight))
halves = DTensor.from_local(x / 2, mesh, [Partial()])
close(norm(halves, place(weight)).full_tensor(), rmsnorm(x, weight))

rows, whole, out, total = (
    place(x, Shard(0)),
    place(weight),
    place(0 * x, Shard(0)),
    place(x[0], Shard(0)),
)
addend = place(x[1])
with CommDebugMode() as traffic:
    assert kernels.rmsnorm(rows, whole, out) is out
    kernels.axpy(total, addend)
assert traffic.get_total_counts() == 0
close((out.full_tensor(), total.full_tensor()), (rmsnorm(x, weight), x[0] + x[1]))
with pytest.raises(ValueError, match="y is written, so it must be placed as"):
    kernels.axpy(place(x[0], Shard(1)), addend)

trained, leaves = (
    differentiable_rmsnorm(kernels.rmsnorm),
    [x[:4].requires_grad_(), weight.requires_grad_()],
)
placed = [place(leaves[0].detach(), Shard(0)).requires_grad_(), whole.requires_grad_()]
found = torch.autograd.grad(trained(*placed).sin().sum(), placed)
close(
    [each.full_tensor() for each in found],
    list(torch.autograd.grad(rmsnorm(*leaves).sin().sum(), leaves)),
)
torch.distributed.destroy_process_group()
