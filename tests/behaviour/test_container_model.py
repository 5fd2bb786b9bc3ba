"""Code built with the peer's headers, with ours, and Python change one container in turn."""

import random

import pytest
from support.behaviour import library

import tvm_ffi

SEEDS = range(6)


class Native:
    """Changes the container in `slot[0]` with the inline code of one library."""

    def __init__(self, headers, kind):
        self.lib, self.kind = library(headers), kind

    def __getattr__(self, name):
        return getattr(self.lib, f"{self.kind}_{name}")


class Python:
    """The same operations through the Python API, which rebuilds the immutable containers."""

    def __init__(self, kind):
        self.cls = getattr(tvm_ffi, kind)
        self.plain = dict if kind in ("Map", "Dict") else list

    def change(self, slot, method, *args):
        shared = self.cls in (tvm_ffi.List, tvm_ffi.Dict)
        container = slot[0] if shared else self.plain(slot[0])
        getattr(container, method)(*args)
        slot[0] = container if shared else self.cls(container)

    def __getattr__(self, name):
        method = {"store": "__setitem__", "erase": "__delitem__"}.get(name, name)
        return lambda slot, *args: self.change(slot, method, *args)

    def new(self):
        return self.cls(self.plain())

    def find(self, table, keys):
        return [table.get(key) for key in keys]

    def flatten(self, container):
        return flat(container) if self.plain is dict else list(container)


def flat(table):
    return [part for entry in table.items() for part in entry]


def actors(kind):
    return [Native("peer", kind), Native("ours", kind), Python(kind)]


def sample(rng):
    n = rng.randrange(400)
    return rng.choice([n, n << 40, f"s{n}", f"a longer text {n}", b"bytes %d" % n, 2**64 + n])


def targets(rng):
    """Sizes to reach one after another: about each change of layout, and far beyond."""
    return [2, 0, 3, 4, 2, 5, 9, 3, 17, rng.randrange(34, 70), 12, rng.randrange(130, 150), 0, 6]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["Map", "Dict"])
def test_mapping(kind, seed):
    rng, everyone = random.Random(seed), actors(kind)
    slot, model = tvm_ffi.List([everyone[seed % 3].new()]), {}
    for target in targets(rng):
        while len(model) != target:
            actor, key, value = rng.choice(everyone), sample(rng), sample(rng)
            before = (slot[0], flat(model)) if kind == "Map" and rng.random() < 0.2 else None
            if model and rng.random() < 0.15:
                key = rng.choice(list(model))
                actor.store(slot, key, value)
                model[key] = value
                # In the dense layout, the peer's code moves a stored key to the end.
                if list(slot[0])[-1] == key:
                    model[key] = model.pop(key)
            elif target == 0 and rng.random() < 0.02:
                actor.clear(slot)
                model.clear()
            elif model and (len(model) > target) == (rng.random() < 0.9):
                key = rng.choice(list(model))
                actor.erase(slot, key)
                del model[key]
            elif key not in model:
                actor.store(slot, key, value)
                model[key] = value

            reader, keys = rng.choice(everyone), [*model, key, "absent"]
            assert list(reader.flatten(slot[0])) == flat(model)
            assert list(reader.find(slot[0], keys)) == [model.get(k) for k in keys]
            if before:
                assert flat(before[0]) == before[1]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["Array", "List"])
def test_sequence(kind, seed):
    rng, everyone = random.Random(seed), actors(kind)
    slot, model = tvm_ffi.List([everyone[seed % 3].new()]), []
    for target in targets(rng):
        while len(model) != target:
            actor, value, at = rng.choice(everyone), sample(rng), rng.randrange(len(model) or 1)
            before = (slot[0], list(model)) if kind == "Array" and rng.random() < 0.2 else None
            if model and rng.random() < 0.15:
                actor.store(slot, at, value)
                model[at] = value
            elif target == 0 and rng.random() < 0.02:
                actor.clear(slot)
                model.clear()
            elif model and (len(model) > target) == (rng.random() < 0.9):
                actor.erase(slot, at)
                del model[at]
            elif rng.random() < 0.5:
                actor.insert(slot, at, value)
                model.insert(at, value)
            else:
                actor.append(slot, value)
                model.append(value)

            assert list(rng.choice(everyone).flatten(slot[0])) == model
            if before:
                assert list(before[0]) == before[1]
