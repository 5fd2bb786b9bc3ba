"""Gives keywords and defaults to a function that takes positional arguments only."""

from __future__ import annotations

import collections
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

# The wrapper's source reaches its helpers by names that start so, and no parameter may hide one.
_OWN = "__i_"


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
    names = positional + keyword_only
    for name, count in collections.Counter(map(_identifier, names)).items():
        if name in positional and name in keyword_only:
            raise ValueError(
                f"Arguments cannot be both positional and keyword-only, as {name!r} is"
            )
        if count > 1:
            raise ValueError(f"Duplicate argument names: {name!r} stands {count} times")
    defaults = _last(positional, arg_defaults) | keyword_defaults
    for name in keyword_defaults.keys() - keyword_only:
        raise ValueError(f"Default provided for {name!r}, which is no keyword-only parameter")

    # A compiled signature binds arguments far faster than Signature.bind. Only the checked names
    # enter its source; the defaults are attached as objects.
    unpacked = set(map_dataclass_to_tuple or ())
    helpers = {"call": target_func, "unpack": unpack_dataclass_to_tuple, "omitted": MISSING}
    scope: dict[str, Any] = {_OWN + k: it for k, it in {**helpers, "defaults": defaults}.items()}
    parameters = ", ".join([*positional, "*", *keyword_only] if keyword_only else positional)
    arguments = ", ".join(_argument(name, name in defaults, name in unpacked) for name in names)
    exec(f"def wrapper({parameters}): return {_OWN}call({arguments})", scope)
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
    defaulted = f"{_OWN}defaults[{name!r}] if {name} is {_OWN}omitted else {name}"
    value = defaulted if has_default else name
    return f"{_OWN}unpack({value})" if unpacked else value


def _identifier(name: object) -> str:
    """Return a name that is safe to write into source text."""
    if not isinstance(name, str):
        raise TypeError(f"Argument name must be a string, which {name!r} is not")
    if name.startswith(_OWN):
        raise ValueError(f"Argument names conflict with internal names if they start with {_OWN}")
    if keyword.iskeyword(name) or name == "__debug__":
        raise ValueError(f"Invalid argument name: Python reserves the keyword {name!r}")
    # The compiler normalises identifiers, which would rename the parameter.
    if not (name.isidentifier() and unicodedata.is_normalized("NFKC", name)):
        raise ValueError(f"Invalid argument name: {name!r} is not a valid Python identifier as is")
    return name


def _last(names: list[str], defaults: object) -> dict[str, Any]:
    """Give the defaults to the last of the names."""
    if not isinstance(defaults, tuple):
        raise TypeError(f"arg_defaults must be a tuple, which {defaults!r} is not")
    if (first := len(names) - len(defaults)) < 0:
        raise ValueError(f"arg_defaults has {len(defaults)} values, too many for {names}")
    return dict(zip(names[first:], defaults, strict=True))
