import json
import math
import random
import re
import struct
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import tvm_ffi
from tvm_ffi import Array, Dict, List, Map

parse = tvm_ffi.get_global_func("ffi.json.Parse")
stringify = tvm_ffi.get_global_func("ffi.json.Stringify")


def plain(value):
    if isinstance(value, Map):
        return {key: plain(item) for key, item in value.items()}
    return list(map(plain, value)) if isinstance(value, Array) else value


def random_json(rng, depth=3):
    def text():
        return "".join(rng.choices('ab /\\"\n\0\x1f\x7fé€😀', k=rng.randrange(10)))

    makers = [
        lambda: rng.choice([None, True, False, math.inf, -math.inf, -0.0, 1e16, 5e-324]),
        lambda: rng.getrandbits(rng.randrange(64)) * rng.choice([1, -1]),
        lambda: struct.unpack("d", rng.randbytes(8))[0],
        text,
        lambda: [random_json(rng, depth - 1) for _ in range(rng.randrange(4))],
        lambda: {text(): random_json(rng, depth - 1) for _ in range(rng.randrange(7))},
    ]
    return rng.choice(makers if depth else makers[:4])()


def test_agrees_with_the_standard_library_in_both_directions():
    rng = random.Random(0)
    for _ in range(500):
        value, indent = random_json(rng), rng.choice([None, 2])
        text = json.dumps(value, indent=indent, ensure_ascii=rng.random() < 0.5)
        assert json.dumps(plain(parse(text))) == json.dumps(value)
        assert json.dumps(json.loads(stringify(value, indent))) == json.dumps(value)


def test_damaged_text_is_read_or_refused_with_its_place():
    rng, refused = random.Random(1), 0
    for _ in range(2000):
        text = json.dumps([random_json(rng, 2)])
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice(["", *'[]{}",:\\u-e0']) + text[at + rng.randrange(3) :]
        try:
            value = parse(text)
        except ValueError as error:
            assert re.search(r": line 1 column \d+ \(char \d+\)$", str(error))
            refused += 1
        else:
            assert stringify(parse(stringify(value))) == stringify(value)
    assert 500 < refused < 2000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "Expecting value: line 1 column 1 (char 0)"),
        ('["é",\r\n  ]', "Expecting value: line 2 column 3 (char 9)"),
        ("[1 2]", "Expecting ',' delimiter: line 1 column 4 (char 3)"),
        ('{"a":1,}', "Expecting property name enclosed in double quotes: line 1 column 8 (char 7)"),
        ('{"a" 1}', "Expecting ':' delimiter: line 1 column 6 (char 5)"),
        ('"abc\\', "Unterminated string starting at: line 1 column 1 (char 0)"),
        ('"a\\x"', "Invalid \\escape: line 1 column 4 (char 3)"),
        ('"a\\u12"', "Invalid \\uXXXX escape: line 1 column 4 (char 3)"),
        ('"\\ud800"', "Invalid surrogate pair of \\uXXXX escapes: line 1 column 3 (char 2)"),
        ('"a\nb"', "Invalid control character at: line 1 column 3 (char 2)"),
        ("1 2", "Extra data: line 1 column 3 (char 2)"),
        ("[1e400]", "Expecting value within the range of a double: line 1 column 2 (char 1)"),
        ("[" * 200_000, "Nested more than 10000 levels deep: line 1 column 10001 (char 10000)"),
    ],
    ids=lambda text: ascii(text[:12]),
)
def test_errors(text, message):
    with pytest.raises(ValueError) as caught:
        parse(text)
    assert str(caught.value) == message


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('\ufeff{\r\n\t"a": 1\r\n}\r\n', {"a": 1}),
        ('{"a": 1, "b": 2, "a": 3}', {"a": 3, "b": 2}),
        ("[-9223372036854775808, 9223372036854775808]", [-(2**63), 2.0**63]),
        ("[1e-310, 1e-400]", [1e-310, 0.0]),
    ],
)
def test_reading(text, value):
    assert repr(plain(parse(text))) == repr(value)


def test_writing():
    assert stringify([0.1, 1.0, 1e16, 1e22, "/"]) == (
        '[0.10000000000000001,1.0,10000000000000000.0,1e+22,"\\/"]'
    )
    assert stringify(Dict({"a": List([1])}), 2) == '{\n  "a": [\n    1\n  ]\n}'
    for value, message in [(b"a", "Unsupported type"), ({1: 2}, "Expect key to be string")]:
        with pytest.raises(ValueError, match=message):
            stringify(value)
    with pytest.raises(ValueError, match="indent"):
        stringify([1], 2**30)


@pytest.fixture
def roomy_thread():
    """A sanitizer makes frames larger, so that the usual stack would end before the limit does."""
    usual = threading.stack_size(64 << 20)
    with ThreadPoolExecutor(1) as pool:
        yield lambda function, *args: pool.submit(function, *args).result()
    threading.stack_size(usual)


def test_what_could_not_be_read_is_not_written(roomy_thread):
    deepest = "[" * 10_000 + "]" * 10_000
    assert roomy_thread(stringify, parse(deepest)) == deepest
    with pytest.raises(RecursionError, match="10000 levels"):
        roomy_thread(stringify, [parse(deepest)])
    ring = List([])
    ring.append(ring)
    with pytest.raises(RecursionError, match="contains itself"):
        stringify(ring)
    ring.clear()
