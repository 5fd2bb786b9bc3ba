"""The operations that are timed. `lib` is the competitor's version of `native/subject.cc`."""

from harness.turns import Job

TEXT = "twenty-three characters"
TREE_NODES = 5461

EMPTY = Job("f = lib.find('empty')", "f()", "result is None")
TWO_INTS = Job("f = lib.find('add')", "f(20, 22)", "result == 42")
STRING = Job(f"f = lib.find('length'); text = {TEXT!r}", "f(text)", "result == 23")
OBJECT = Job("f = lib.find('same'); p = lib.Point(3, 4)", "f(p)", "result.y == 4")
CALLBACK = Job("f = lib.find('apply'); g = lambda x: x + 1", "f(g, 41)", "result == 42")
CONSTRUCT = Job("Point = lib.Point", "Point(3, 4)", "(result.x, result.y) == (3, 4)")
CONSTRUCT_FROM_FIELDS = Job("Pair = lib.Pair", "Pair(3, 4)", "(result.x, result.y) == (3, 4)")
FIELD = Job("p = lib.Point(3, 4)", "p.x", "result == 3")
METHOD = Job("p = lib.Point(3, 4)", "p.sum()", "result == 7")
OVERLOADED = Job("box = lib.Box()", "box.either(21)", "result == 42")
INDEX = Job("array = lib.convert(list(range(1000)))", "array[500]", "result == 500")

_CATCH = """
import traceback
f = lib.find('fail')
def caught():
    try:
        f()
    except ValueError as error:
        return error
"""
ERROR = Job(_CATCH, "caught()", "str(result) == 'no good'")
ERROR_WITH_BACKTRACE = Job(
    _CATCH,
    "caught()",
    f"{ERROR.check} and 'subject.cc' in ''.join(traceback.format_tb(result.__traceback__))",
)


def three(make: str, argument: str = "{}") -> Job:
    """Pass three tensors. `make` defines `make(n)`, and `argument` says how each is passed."""
    setup = f"{make}\nf = lib.find('three'); a, b, c = make(1), make(2), make(4)"
    return Job(setup, f"f({', '.join(map(argument.format, 'abc'))})", "result == 7")


NUMPY = "import numpy\nmake = lambda n: numpy.full(16, n, 'float32')"
TORCH = "import torch\nmake = lambda n: torch.full((16,), float(n))"
TENSOR = "import numpy\nmake = lambda n: tvm_ffi.from_dlpack(numpy.full(16, n, 'float32'))"


def wide(make: str) -> Job:
    """Pass 12 tensors and 7 scalars."""
    names = ", ".join("abcdeghijklm")
    setup = f"{make}\nf = lib.find('wide'); {names} = map(make, range(12))"
    return Job(setup, f"f({names}, 0, -1, True, 0.5, 0.5, 10.0, 3)", "result == 80")


def listed(make: str) -> Job:
    setup = f"{make}\nf = lib.find('listed'); a, b, c = make(1), make(2), make(4)"
    return Job(setup, "f([a, b, c])", "result == 7")


def list_in(size: int = 1000) -> Job:
    setup = f"f = lib.find('total'); items = list(range({size}))"
    return Job(setup, "f(items)", "result == sum(items)")


def _entries(size: int) -> str:
    return f"entries = {{f'key{{i}}': i for i in range({size})}}\n"


def dict_in(size: int = 100) -> Job:
    setup = _entries(size) + "f = lib.find('total_values')"
    return Job(setup, "f(entries)", "result == sum(entries.values())")


def iterate(size: int = 1000) -> Job:
    setup = (
        f"array = lib.convert(list(range({size})))\n"
        "def last(items):\n    for item in items:\n        pass\n    return item"
    )
    return Job(setup, "last(array)", f"result == {size - 1} and [*array] == [*range({size})]")


LOOK_UP = Job(_entries(100) + "table = lib.convert(entries)", "table['key50']", "result == 50")


def items(size: int = 100) -> Job:
    setup = _entries(size) + "table = lib.convert(entries)"
    return Job(setup, "list(table.items())", "result == list(entries.items())")


def _trees(size: int) -> str:
    return (
        "from tvm_ffi import structural_equal, structural_hash\n"
        "from tvm_ffi.serialization import from_json_graph_str, to_json_graph_str\n"
        f"tree, twin, other = map(lib.find('tree'), ({size}, {size}, {size - 1}))\n"
    )


def structural_equal(size: int = TREE_NODES) -> Job:
    check = "result is True and not structural_equal(tree, other)"
    return Job(_trees(size), "structural_equal(tree, twin)", check)


def structural_hash(size: int = TREE_NODES) -> Job:
    check = "result == structural_hash(twin) != structural_hash(other)"
    return Job(_trees(size), "structural_hash(tree)", check)


def write_graph(size: int = TREE_NODES) -> Job:
    check = "structural_equal(from_json_graph_str(result), twin)"
    return Job(_trees(size), "to_json_graph_str(tree)", check)


def read_graph(size: int = TREE_NODES) -> Job:
    setup = _trees(size) + "text = to_json_graph_str(tree)"
    return Job(setup, "from_json_graph_str(text)", "structural_equal(result, twin)")
