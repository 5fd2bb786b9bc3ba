"""Lets mkdocstrings show overloaded functions. List this module among its `extensions`."""

import copy
from typing import Any

import griffe


class OverloadsWithoutBody(griffe.Extension):
    """Griffe leaves out a function of which a stub has only overloads. This adds the last."""

    def on_members(self, *, obj: griffe.Object, **_: Any) -> None:
        if isinstance(obj, (griffe.Module, griffe.Class)):
            for name, overloads in obj.overloads.items():
                if overloads and name not in obj.members:
                    function = copy.copy(overloads[-1])
                    function.overloads, function.decorators = list(overloads), []
                    obj.set_member(name, function)
