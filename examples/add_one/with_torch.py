"""Calls the kernel on torch tensors, which are passed without a copy."""

import add_one
import torch

library = add_one.load()
x = torch.arange(4, dtype=torch.float32)
y = torch.empty_like(x)
library.add_one(x=x, y=y)
print(y.tolist())
