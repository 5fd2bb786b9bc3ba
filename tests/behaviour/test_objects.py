"""Reflected classes as `register_object` presents them."""

import pickle

import pytest

import tvm_ffi


def test_generated_constructor(lib):
    box = lib.Box("crate", 2, extra=[1])
    assert (box.label, box.width, box.height, box.extra) == ("crate", 2, 1.0, [1])
    assert repr(box) == f'{lib.prefix}.Box(label="crate", width=2, height=1, extra=(1,))'


@pytest.mark.parametrize(
    ("args", "kwargs"),
    [
        (["a"], {}),
        (["a", "2"], {}),
        (["a", 1, 2, 3, 4], {}),
        (["a", 1], {"depth": 1}),
        (["a", 1], {"width": 1}),
    ],
)
def test_bad_construction(lib, args, kwargs):
    with pytest.raises(TypeError):
        lib.Box(*args, **kwargs)


def test_explicit_constructor_and_methods(lib):
    counter = lib.Counter(5)
    assert (counter.advance(2), lib.Counter.advance(counter, 1), counter.count) == (7, 8, 8)
    assert (lib.Box("a", 2, 1.5).area(), lib.Box.corners()) == (3.0, 4)
    assert "Width times height." in lib.Box.area.__doc__
    assert "A name." in lib.Box.label.__doc__


def test_fields(lib):
    box = lib.Box("a", 1)
    box.label, box.height = "a label of some length", 2
    assert (lib.echo(box).label, box.height) == ("a label of some length", 2.0)
    for name in ("width", "unknown"):
        with pytest.raises(AttributeError):
            setattr(box, name, 1)
    with pytest.raises(TypeError):
        box.height = "tall"


def test_identity(lib):
    box = lib.Box("a", 1)
    again = lib.echo(box)
    assert type(again) is lib.Box and isinstance(again, lib.Figure)
    assert again == box and again.same_as(box) and hash(again) == hash(box)
    assert box != lib.Box("a", 1) and not box.same_as(1)
    assert box.__ctypes_handle__().value == box.__chandle__() == box.id_


def test_reference_counts(lib):
    box = lib.Box("a", 1)
    holders = [lib.echo(box), tvm_ffi.Array([box]), lib.Box("b", 1, extra=box)]
    assert lib.use_count(box) == 4
    holders.clear()
    assert lib.use_count(box) == 1


def test_moving(lib):
    box = lib.Box("a", 1)
    moved = lib.echo(box._move())
    assert (box.__chandle__(), lib.use_count(moved)) == (0, 1)
    box.__move_handle_from__(moved)
    assert (moved.__chandle__(), box.label) == (0, "a")


def test_subclass_with_a_mixin_and_its_own_constructor(lib):
    class Named:
        def shout(self):
            return self.label.upper()

    class Crate(Named, lib.Box):
        def __init__(self, label):
            self.__init_handle_by_constructor__(lib.as_box, lib.Box(label, 1))
            self.note = "kept"

    crate = Crate("wood")
    assert (crate.shout(), crate.note, crate.area()) == ("WOOD", "kept", 1.0)
    assert type(lib.echo(crate)) is lib.Box


def test_rebinding_keeps_hand_written_members(lib):
    original = lib.Counter
    try:

        @tvm_ffi.register_object(f"{lib.prefix}.Counter")
        class Replacement(tvm_ffi.Object):
            def __init__(self):
                self.__ffi_init__(10)

            def advance(self):
                return "mine"

        counter = lib.echo(Replacement())
        assert (type(counter), counter.count, counter.advance()) == (Replacement, 10, "mine")
    finally:
        tvm_ffi.register_object(f"{lib.prefix}.Counter")(original)


def test_unknown_type_key():
    with pytest.raises(ValueError, match=r"^Cannot find object type index"):
        tvm_ffi.register_object("behaviour.Absent")(type("Absent", (tvm_ffi.Object,), {}))


def test_pickle(lib):
    box = pickle.loads(pickle.dumps(lib.Box("a", 2, extra={"k": lib.Box("b", 3)})))
    assert (type(box), box.width, box.extra["k"].label) == (lib.Box, 2, "b")
