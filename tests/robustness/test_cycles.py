"""Cycles through fields and through kept errors are collected, and live objects are left alone."""

import gc
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from support import native
from support.behaviour import library

import tvm_ffi
from tvm_ffi.dataclasses import py_class


@py_class("cycles.Node")
class Node(tvm_ffi.Object):
    callback: Callable
    value: Any = None
    later: "Later | None" = None


@py_class("cycles.Later")
class Later(Node):
    items: list[Any] | None = None


class Owner:
    def method(self):
        return 42

    def fail(self, *ignored):
        raise ValueError("no")


def caught(function, *args):
    try:
        function(*args)
    except ValueError as error:
        return error
    raise AssertionError


def error_with(cause, context):
    entering = tvm_ffi.load_module(native.build(Path(__file__).with_name("entering.c")))
    return entering.error_with(cause, context)


HOLDERS = {
    "function field": lambda owner: Node(owner.method),
    "any field": lambda owner: Node(len, owner),
    "field of a field": lambda owner: Node(len, later=Later(owner.method)),
    "field of a subclass": lambda owner: Later(len, items=[{"k": owner}]),
    "returned object": lambda owner: library("ours").echo(Node(owner.method)),
    "object in a container": lambda owner: tvm_ffi.List([Node(owner.method)]),
    "field of a C++ class": lambda owner: library("ours").Box("", 0, 0, owner),
    "error from a callback": lambda owner: caught(library("ours").apply, owner.fail),
    "error from a walk": lambda owner: caught(tvm_ffi.structural_walk, [[1]], (int, owner.fail)),
    "error as a value": lambda owner: tvm_ffi.convert(caught(owner.fail)),
    "cause": lambda owner: error_with(caught(owner.fail), None),
    "cause of an exception": lambda owner: error_with(caught(owner.fail), None).py_error(),
    "context of an exception": lambda owner: error_with(None, [owner]).py_error(),
}


@pytest.mark.parametrize("kind", HOLDERS)
def test_cycle_is_collected(kind):
    owner = Owner()
    owner.held, alive = HOLDERS[kind](owner), weakref.ref(owner)
    del owner
    gc.collect()
    assert alive() is None


def test_cycle_that_native_code_still_holds_stays_whole():
    owner = Owner()
    owner.held, alive = Node(owner.method), weakref.ref(owner)
    outside = tvm_ffi.List([owner.held])
    del owner
    gc.collect()
    assert outside[0].callback() == alive().held.callback() == 42
    outside.clear()
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize(("depth", "collected"), [(31, True), (32, False)])
def test_depth_to_which_the_collector_looks(depth, collected):
    owner = held = Owner()
    for _ in range(depth):
        held = tvm_ffi.List([held])
    owner.held, alive = held, weakref.ref(owner)
    del owner, held
    gc.collect()
    assert (alive() is None) == collected


def test_cycle_through_an_object_with_two_owners_is_freed_once_it_is_broken():
    owner = Owner()
    owner.held, alive = tvm_ffi.List([owner]), weakref.ref(owner)
    owner.again = library("ours").echo(owner.held)
    del owner
    gc.collect()
    del alive().again
    gc.collect()
    assert alive() is None
