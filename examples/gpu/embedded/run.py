"""Calls the kernel through the generated package."""

import torch
from add_one import load

x = torch.arange(5, dtype=torch.float32, device="cuda")
y = load().add_one(x)
print(y.tolist())
