"""Gives keywords and defaults to a function that takes positional arguments only."""

from __future__ import annotations

import functools
import inspect
import keyword
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from ..core import MISSING
from .unpack_dataclass import unpack_dataclass_to_tuple

_Result = TypeVar("_Result")
__all__ = ["MISSING", "make_kwargs_wrapper", "make_kwargs_wrapper_from_signature"]

_RESERVED = ("__i_target_func", "__i_unpack", "__i_MISSING", "__i_arg_defaults")


def make_kwargs_wrapper(
    target_func: Callable[..., _Result],
    arg_names: Sequence[str],
    arg_defaults: tuple[Any, ...] = (),
    kwonly_names: Sequence[str] | None = None,
    kwonly_defaults: Mapping[str, Any] | None = None,
    prototype: Callable[..., Any] | None = None,
    map_dataclass_to_tuple: Iterable[str] | None = None,
) -> Callable[..., _Result]:
    """Return a function with these parameters that passes them all to `target_func` by position.

    `arg_defaults` belong to the last of `arg_names`, and the keyword-only parameters are passed
    after those. `prototype` lends its name and docstring. The parameters named in
    `map_dataclass_to_tuple` go through `unpack_dataclass_to_tuple`. Passing `MISSING` for a
    parameter that has a default selects the default.
    """
    positional, keyword_only = list(arg_names), list(kwonly_names or ())
    keyword_defaults = dict(kwonly_defaults or {})
    _check_names(positional, keyword_only)
    _check_defaults(positional, arg_defaults, keyword_only, keyword_defaults)

    # A compiled signature binds arguments far faster than Signature.bind. Only the checked names
    # enter its source; the defaults are attached as objects.
    unpacked = set(map_dataclass_to_tuple or ())
    parameters = [*positional, "*", *keyword_only] if keyword_only else positional
    defaults = dict(zip(positional[::-1], arg_defaults[::-1], strict=False)) | keyword_defaults
    arguments = [_argument(n, n in defaults, n in unpacked) for n in positional + keyword_only]
    helpers = (target_func, unpack_dataclass_to_tuple, MISSING, defaults)
    scope: dict[str, Any] = dict(zip(_RESERVED, helpers, strict=True))
    call = f"__i_target_func({', '.join(arguments)})"
    exec(f"def wrapper({', '.join(parameters)}): return {call}", scope)
    wrapper: Callable[..., _Result] = scope["wrapper"]
    wrapper.__defaults__ = arg_defaults or None
    wrapper.__kwdefaults__ = keyword_defaults or None
    return functools.update_wrapper(wrapper, prototype) if prototype else wrapper


def make_kwargs_wrapper_from_signature(
    target_func: Callable[..., _Result],
    signature: inspect.Signature,
    prototype: Callable[..., Any] | None = None,
    exclude_arg_names: Iterable[str] | None = None,
    map_dataclass_to_tuple: Iterable[str] | None = None,
) -> Callable[..., _Result]:
    """Call `make_kwargs_wrapper` with the parameters of `signature`, less the excluded ones."""
    excluded = set(exclude_arg_names or ())
    kept = [p for p in signature.parameters.values() if p.name not in excluded]
    for parameter in kept:
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            spelling = "*args" if parameter.kind is parameter.VAR_POSITIONAL else "**kwargs"
            raise ValueError(f"{spelling} not supported: the wrapper's arguments must have names")
    positional = [p for p in kept if p.kind is not p.KEYWORD_ONLY]
    keyword_only = [p for p in kept if p.kind is p.KEYWORD_ONLY]
    return make_kwargs_wrapper(
        target_func,
        [p.name for p in positional],
        tuple(p.default for p in positional if p.default is not p.empty),
        [p.name for p in keyword_only],
        {p.name: p.default for p in keyword_only if p.default is not p.empty},
        prototype,
        map_dataclass_to_tuple,
    )


def _argument(name: str, has_default: bool, unpacked: bool) -> str:
    value = f"__i_arg_defaults[{name!r}] if {name} is __i_MISSING else {name}"
    value = value if has_default else name
    return f"__i_unpack({value})" if unpacked else value


def _check_names(positional: list[str], keyword_only: list[str]) -> None:
    for name in positional + keyword_only:
        if not isinstance(name, str):
            raise TypeError(f"Argument name must be a string, got {type(name).__name__}: {name!r}")
        # The compiler normalises identifiers, which would rename the parameter.
        if not name.isidentifier() or not unicodedata.is_normalized("NFKC", name):
            raise ValueError(f"Invalid argument name: {name!r} is not a valid Python identifier")
        if keyword.iskeyword(name) or name == "__debug__":
            raise ValueError(f"Invalid argument name: {name!r} is a Python keyword")
        if name in _RESERVED:
            raise ValueError(f"Argument names conflict with internal names: {name!r}")
    for names in (positional, keyword_only):
        if len(set(names)) != len(names):
            raise ValueError(f"Duplicate argument names found in: {names}")
    if both := set(positional) & set(keyword_only):
        raise ValueError(f"Arguments cannot be both positional and keyword-only: {both}")


def _check_defaults(
    positional: list[str],
    defaults: tuple[Any, ...],
    keyword_only: list[str],
    keyword_defaults: dict[str, Any],
) -> None:
    if not isinstance(defaults, tuple):
        raise TypeError(f"arg_defaults must be a tuple, got {type(defaults).__name__}")
    if len(defaults) > len(positional):
        raise ValueError(
            f"arg_defaults has {len(defaults)} values for {len(positional)} positional arguments"
        )
    for name in keyword_defaults:
        if name not in keyword_only:
            raise ValueError(f"Default provided for {name!r}, which is not in {keyword_only}")
