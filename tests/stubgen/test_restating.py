"""A hand-written module means the same to a checker once its stub stands in front of it."""

import re

import pytest
from support import checkers, stubs
from support.process import script

pytestmark = pytest.mark.tooling

MODULE = '''\
"""The module's doc."""
from __future__ import annotations
import collections.abc
import contextlib, dataclasses, enum, functools, sys
import decimal as exact
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass as record
from typing import TYPE_CHECKING, ClassVar, Final, Generic, NamedTuple, Protocol, TypeVar
from typing import Literal as OneOf, overload as _variant
import tvm_ffi
from .other import *
from .other import helper as _helper

if TYPE_CHECKING:
    from fractions import Fraction

@tvm_ffi.register_global_func("pkg.twice")
def _twice(x: int) -> int: return 2 * x

T = TypeVar("T")
LIMITS = dict(a=1)
WIDTH, NAME = 3, "name"
TOP: Final = 7
Number = int | float
typed = []  # type: list[str]
for LAST in ("a", "b"):
    print(LAST)
with contextlib.nullcontext(1.5) as HELD:
    pass
try:
    import no_such_module  # type: ignore
    FOUND = True
except ImportError:
    FOUND = False

class Mode(enum.Enum):
    FAST = enum.auto()
    PAIR = (1, 2)
    SLOW = -1

async def tokens() -> AsyncIterator[int]:
    yield 1
async def later() -> int:
    def inner() -> Iterator[int]:
        yield 1
    return 1
@contextlib.asynccontextmanager
async def opened() -> AsyncIterator[str]:
    yield ""
@functools.cache
def cached(x: int) -> str: return ""

@dataclasses.dataclass
class Job:
    name: str = dataclasses.field(repr=False)
    size: int
    tags: list[str] = dataclasses.field(default_factory=list, kw_only=True)
    def __post_init__(self) -> None:
        self.double = self.size * 2
@record(frozen=True)
class Frozen:
    size: int
class Pair(NamedTuple):
    left: int
    right: str = ""
class Sized(Protocol):
    def size(self) -> int: ...

if sys.version_info >= (4, 0):
    def limit() -> str: return ""
else:
    def limit() -> int: return 0
if sys.platform == "win32":
    def only_there() -> None: ...

@_variant
def pick(kind: OneOf["a"]) -> int: ...
@_variant
def pick(kind: OneOf["b"]) -> str: ...
def pick(kind: str) -> int | str: return 1

def commented(x):
    # type: (int) -> bytes
    return b""
def half(x: Fraction) -> exact.Decimal: return exact.Decimal(1)
def each(x: collections.abc.Sequence[T]) -> T: return x[0]

class Box(Generic[T]):
    count: ClassVar[int] = 0
    unit = "m"
    def __init__(self, item: T) -> None:
        items = [item]
        self.items = items
        self.fixed: Final = 1
    def label(this) -> None:
        this.text: str = ""
    @property
    def first(self) -> T: return self.items[0]
    @first.setter
    def first(self, item: T) -> None: ...
    class Lid:
        tight = True

def __getattr__(name): raise AttributeError(name)

tvm_ffi.init_ffi_api("pkg", __name__)
'''

VALUES = [
    *("LIMITS", "WIDTH", "NAME", "TOP", "typed", "LAST", "HELD", "FOUND", "Mode.FAST"),
    *("Mode.PAIR.value", "Mode.SLOW.value", "tokens()", "later", "opened()", "cached(1)"),
    *("Job", "Job('a', 1).double", "Frozen(1).size", "Pair(1)[1]", "limit()", "pick('a')"),
    *("pick('b')", "commented(1)", "half", "each([1])", "Box(1).items", "Box(1).fixed"),
    *("Box(1).text", "Box('a').first", "Box.unit", "Box.count", "Box.Lid.tight"),
    *("exact.Decimal(1)", "_helper()", "helper()", "Any()"),
]
USES = """\
from typing import Literal
from pkg import api
from pkg.api import Number
mode: Literal[api.Mode.FAST] = api.Mode.FAST
number: Number = 1.5
api.collections.OrderedDict(a=1)
api.Job("a", 1, tags=[])
api.Box(1).first = 2
api.Job("a", 1, [])  # mistake
api.Job(size=1)  # mistake
api.Frozen(1).size = 2  # mistake
api.pick("c")  # mistake
api.commented("a")  # mistake
api.Box(1).first = "a"  # mistake
sized: api.Sized = 1  # mistake
"""


@pytest.mark.parametrize("checker", ["mypy", "pyright"])
def test_types_and_errors_are_the_same_before_and_after(tmp_path, checker):
    (tmp_path / "site/pkg").mkdir(parents=True)
    sources = {
        "__init__.py": "from . import api\n",
        "other.py": "def helper() -> bytes: return b''\nclass Any: ...\n",
        "api.py": MODULE,
    }
    for name, text in sources.items():
        (tmp_path / "site/pkg" / name).write_text(text)
    script("import pkg", path=[tmp_path / "site"])
    (user := tmp_path / "user").mkdir()
    (user / "uses.py").write_text(USES + "".join(f"reveal_type(api.{v})\n" for v in VALUES))

    def verdicts():
        site = [tmp_path / "site"]
        found, report = checkers.flagged(checker, user, "uses.py", site=site, untyped="pkg")
        return found, re.findall(r'[Tt]ype (?:of ".*" )?is "(.*)"', report)

    before = verdicts()
    assert before[0] == checkers.marked(user / "uses.py") and len(before[1]) >= len(VALUES)
    stubs.gen("--import", "pkg", path=[tmp_path / "site"])
    assert "def twice(" in (tmp_path / "site/pkg/api.pyi").read_text()
    after = verdicts()
    assert after[0] == before[0]
    assert [pair for pair in zip(before[1], after[1], strict=True) if pair[0] != pair[1]] == []
