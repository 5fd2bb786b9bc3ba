"""Each private interface of torch that the operators use, and why no public one serves."""

import torch
from torch.autograd import forward_ad

# Dispatch modes must see the operator, and `torch.jit.trace` must record it. Nothing public says
# whether a mode is active; `torch.jit.is_tracing` wraps the second in two Python calls.
count_dispatch_modes = torch._C._len_torch_dispatch_stack
is_tracing = torch._C._is_tracing

# `torch.autograd.graph.increment_version` wraps this, and costs twice as much.
raise_versions = torch._C._increment_version

# How an Autograd kernel reaches the kernel below it. `torch.library` does the same, but its own
# Autograd kernel refuses operators that write an argument.
below_autograd = torch._C._AutoDispatchBelowAutograd

# Source text that is true while a tensor may have a tangent. The public `unpack_dual` tells that
# for one tensor, and costs as much as a call of a kernel.
IN_FORWARD_AD = "forward_ad._current_level >= 0"

NAMES = {
    "count_dispatch_modes": count_dispatch_modes,
    "is_tracing": is_tracing,
    "raise_versions": raise_versions,
    "forward_ad": forward_ad,
}
"""For generated source."""
