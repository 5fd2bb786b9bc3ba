"""C++'s BigInt against Python's int."""

import random

import pytest

from tvm_ffi import Map
from tvm_ffi.serialization import from_json_graph_str, to_json_graph_str

# Carries, borrows and the corrections of long division all happen at words like these.
EDGES = [0, 1, 2, 2**32, 2**63 - 1, 2**63, 2**63 + 1, 2**64 - 2, 2**64 - 1]


def numbers(seed, count=3000):
    chance = random.Random(seed)
    for _ in range(count):
        words = [
            chance.choice([*EDGES, chance.getrandbits(64)]) for _ in range(chance.randint(1, 5))
        ]
        yield chance.choice([1, -1]) * sum(word << 64 * i for i, word in enumerate(words))


def test_arithmetic(library):
    for a, b in zip(numbers(1), numbers(2), strict=True):
        wanted = [a + b, a - b, a * b, a & b, a | b, a ^ b, min(a, b), -a, ~a, a < b, a == b]
        assert list(library.arithmetic(a, b)) == wanted, (a, b)


def test_division(library):
    for a, b in [(-(2**63), -1), *zip(numbers(3), numbers(4), strict=True)]:
        if b != 0:
            truncated = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
            assert list(library.division(a, b)) == [a // b, a % b, truncated, a - truncated * b]
    with pytest.raises(Exception, match="Division by zero"):
        library.division(2**70, 0)


def test_shifts(library):
    for bits, a in enumerate(numbers(5)):
        assert list(library.shifts(a, bits % 400)) == [a >> bits % 400, a << bits % 400]
    with pytest.raises(ValueError, match="Negative BigInt shift count"):
        library.shifts(1, -1)
    with pytest.raises(OverflowError, match="shift count is too large"):
        library.shifts(1, 2**70)


def test_conversions(library):
    for a in [2**200 + 2**147, 2**200 + 2**147 + 1, -128, 128, *numbers(6)]:
        wanted = [str(a), a, float(a), int(float(a)), 0 <= a < 2**64, -128 <= a < 128]
        assert list(library.conversions(a)) == wanted
    with pytest.raises(OverflowError, match="does not fit finite double"):
        library.conversions(2**1024)


def test_big_integers_are_keys_and_are_stored():
    values = [number << 64 for number in numbers(7, 50)]
    stored = from_json_graph_str(to_json_graph_str(Map(dict.fromkeys(values, 1))))
    assert all(stored[value] == 1 for value in values) and set(stored) == set(values)


@pytest.mark.parametrize("text", ["", "-", "12x", " 1", "9" * 1_000_001], ids=range(5))
def test_a_stored_integer_must_be_decimal_and_of_bounded_length(text):
    graph = f'{{"root_index":0,"nodes":[{{"type":"ffi.BigInt","data":"{text}"}}]}}'
    with pytest.raises(ValueError, match=r"Invalid decimal string|at most a million digits"):
        from_json_graph_str(graph)
