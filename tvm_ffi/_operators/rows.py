"""What `rowwise=True` means: which tensors of a kernel have rows, and which axes those are."""

from __future__ import annotations

import re
from typing import NamedTuple

from tvm_ffi._operators.kernel import Kernel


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

    tensors = {
        at: item
        for at, item in enumerate(kernel.parameters)
        if item.contract and not item.is_scratch
    }
    shapes = {at: _shapes(item.contract.text) for at, item in tensors.items() if item.contract}
    written = [at for at, item in tensors.items() if item.is_written]
    if kernel.is_stateful or not written:
        raise refusal("it has hidden state")
    lead = shapes[written[0]][0][0]
    name = lead.lstrip("*")
    if not re.fullmatch(r"\.\.\.|[A-Za-z]\w*", name) or name in kernel.names:
        first = tensors[written[0]].name
        raise refusal(f"the shape of `{first}` must start with `...` or a size of its own")
    rows = Rows(not lead.isidentifier(), {})
    for at, item in tensors.items():
        if all(axes[0] == lead for axes in shapes[at]):
            runs = any(size.startswith(("*", "...")) for axes in shapes[at] for size in axes[1:])
            if item.kind != "tensor" or runs or len(set(map(len, shapes[at]))) > 1:
                raise refusal(f"the rank of `{item.name}` does not tell its rows")
            rows.trailing[at] = len(shapes[at][0]) - 1
        elif at in written:
            raise refusal(f"`{item.name}` is written, but does not start with `{lead}`")
        others = [size for axes in shapes[at] for size in axes[at in rows.trailing :]]
        if name in re.findall(r"\.\.\.|\w+", " ".join(others)):
            raise refusal(f"another axis of `{item.name}` depends on `{name}`")
    return rows


def _shapes(text: str) -> list[list[str]]:
    """Return the text of each axis, for each shape that a contract allows."""
    shapes = []
    for shape in re.findall(r"\[(.*?)\]", "".join(text.split())):
        axes = [""]
        for part in shape.split(","):
            axes[-1] += f" {part}"
            if axes[-1].count("(") == axes[-1].count(")"):
                axes.append("")
        shapes.append([axis.strip() for axis in axes[:-1]])
    return shapes
