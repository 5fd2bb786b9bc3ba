"""A program for any generated package of `tests/stubgen/shapes.cc`. It takes the library's path."""

USE_SHAPES = """
    import pickle, sys
    import numpy
    from shapes import Color, Counter, Figure, _ffi_api, any_figure, area, load
    from awkward import Names
    assert area(2, 3) == 6 and area(2) == 2
    assert Counter(1, 2).value == 3 and _ffi_api.Counter(4) == 4
    figure = any_figure()
    assert type(figure).__name__ == "Circle" and isinstance(figure, Figure)
    assert pickle.loads(pickle.dumps(Figure("f", layer=3))).layer == 3
    names = Names(1, 2)
    names.def_ = 5
    assert (names.def_, names.dict_, names.lambda_()) == (5, 2, 5)
    assert Color.None_.same_as(Color.get("None"))
    for library in (load(), load(), load(sys.argv[1]), load(load())):
        assert library.rank(numpy.zeros((2, 2))) == 2 and library.kind == "library"
        assert isinstance(library, type(load()))
"""
