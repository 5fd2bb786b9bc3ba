"""What `rowwise=True` means: which tensors of a kernel have rows, and which axes those are."""

from __future__ import annotations

from typing import NamedTuple

from tvm_ffi._operators.kernel import Kernel
from tvm_ffi._reflection.contract import Run, names


class Rows(NamedTuple):
    is_run: bool
    """Whether they are any number of axes, as `...` is, or else one."""
    trailing: dict[int, int]
    """How many axes follow them, by the position of each tensor that has them."""

    def axes(self, position: int, rank: int) -> int:
        """The number of leading axes in a tensor of that rank."""
        return rank - self.trailing[position]


def of(kernel: Kernel) -> Rows:
    """The rows are what the shape of the first written tensor starts with."""

    def refusal(reason: str) -> TypeError:
        return TypeError(f"{kernel.name} cannot be rowwise: {reason}")

    every = enumerate(kernel.parameters)
    tensors = {at: item.contract for at, item in every if item.contract and not item.is_scratch}
    written = [at for at in tensors if kernel.parameters[at].is_written]
    if kernel.is_stateful or not written:
        raise refusal("it has hidden state")
    lead = next(iter(tensors[written[0]].shapes[0]), None)
    name = lead.name if isinstance(lead, Run) else lead
    if not isinstance(name, str) or name.partition(".")[0] in kernel.names:
        first = kernel.names[written[0]]
        raise refusal(f"the shape of `{first}` must start with `...` or a size of its own")
    rows = Rows(isinstance(lead, Run), {})
    for at, tensor in tensors.items():
        has_rows = all(shape[:1] == (lead,) for shape in tensor.shapes)
        others = [axis for shape in tensor.shapes for axis in shape[has_rows:]]
        if has_rows:
            has_run = any(isinstance(axis, Run) for axis in others)
            if tensor.is_list or has_run or len(set(map(len, tensor.shapes))) > 1:
                raise refusal(f"the rank of `{kernel.names[at]}` does not tell its rows")
            rows.trailing[at] = len(tensor.shapes[0]) - 1
        elif at in written:
            raise refusal(f"`{kernel.names[at]}` is written, but does not start with `{name}`")
        others += [group.condition for group in tensor.groups]
        if any(name in names(axis) for axis in others):
            raise refusal(f"another axis of `{kernel.names[at]}` depends on `{name}`")
    return rows
