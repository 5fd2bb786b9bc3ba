"""A `__doc__` that differs between a class and each of its instances."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class InstanceDoc:
    """Describes an instance only when asked, since that means reading its metadata."""

    def __init__(self, of_class: str | None, describe: Callable[[Any], str | None]) -> None:
        self._of_class, self._describe = of_class, describe

    def __get__(self, instance: object, owner: type | None = None) -> str | None:
        return self._of_class if instance is None else self._describe(instance)
