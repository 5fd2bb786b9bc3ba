"""The order of classes."""

import graphlib
import heapq
from collections.abc import Iterable

from ._model import Registry


def parents_first(registry: Registry, keys: Iterable[str]) -> list[str]:
    """Sort type keys: each follows its ancestors, and otherwise the names decide."""
    wanted = set(keys)
    sorter: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for key in wanted:
        ancestors = registry.lineage(registry.types[key].parent)
        nearest = next((type_.key for type_ in ancestors if type_.key in wanted), None)
        sorter.add(key, *([] if nearest is None else [nearest]))
    sorter.prepare()
    ready: list[str] = []
    order = []
    while sorter.is_active():
        for key in sorter.get_ready():
            heapq.heappush(ready, key)
        order.append(heapq.heappop(ready))
        sorter.done(order[-1])
    return order
