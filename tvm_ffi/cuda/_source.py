"""CUDA text, with what it needs to compile."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class Source:
    """CUDA text with options. Plain text, or the path of a file, stands for one without."""

    text: str
    _: KW_ONLY
    name: str = "kernel.cu"
    """What messages call it."""
    flags: Sequence[str] = ()
    """For NVRTC, one in each item, such as `--use_fast_math` or `-DWIDTH=4`."""
    include_folders: Sequence[str | os.PathLike[str]] = ()
    arch_specific: bool = False
    """Whether to compile for `sm_90a` in place of `sm_90`, as `wgmma` and the like need."""
