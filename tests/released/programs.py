"""The model of the stored torch programs. Run as a script, it saves them beside the library."""

import sys
from pathlib import Path

import torch

import tvm_ffi


class Model(torch.nn.Module):
    def __init__(self, ops):
        super().__init__()
        self.ops = ops

    def forward(self, x, total):
        copy, tripled = torch.empty_like(x), torch.empty_like(x)
        self.ops.scale(self.ops.scale(x), tripled, by=1.5)
        self.ops.add(total, tripled, 2)
        low, high = self.ops.halves(x=total, sign="-", copy=copy)
        first, second = self.ops.halves(torch.empty_like(low), torch.empty_like(low), x)
        return torch.cat([low, high, copy, first, second])


def expected(x, total):
    """The result, and what `total` becomes."""
    return torch.cat([-(total + 6 * x), total + 6 * x, x]), total + 6 * x


def save(folder):
    library, n = tvm_ffi.load_module(folder / "libkernels.so"), torch.export.Dim("n", min=2)
    args, shapes = (torch.ones(6), torch.ones(6)), ({0: 2 * n}, {0: 2 * n})
    for label, name in (("default", None), ("named", "stored")):
        model = Model(tvm_ffi.torch.op(library, name=name))
        program = torch.export.export(model, args, dynamic_shapes=shapes)
        for suffix, each in (("", program), ("-functional", program.run_decompositions())):
            for node in each.graph.nodes:
                node.meta.pop("stack_trace", None)  # It has the paths of this machine.
            torch.export.save(each, folder / f"{label}{suffix}.pt2")


if __name__ == "__main__":
    save(Path(sys.argv[1]))
