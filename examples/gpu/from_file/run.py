"""Loads the CUBIN and calls its kernel, through the generated package."""

from pathlib import Path

import torch
from add_one import load

add_one = load().load_add_one((Path(__file__).parent / "build" / "kernel.cubin").read_bytes())

x = torch.arange(5, dtype=torch.float32, device="cuda")
y = torch.empty_like(x)
add_one(x, y)
print(y.tolist())
