"""Quick, seeded runs of what the fuzz targets check at length."""

import json

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from support.stub_parsers import FRAGMENTS, PIECES, check_file, check_metadata

pytestmark = pytest.mark.tooling

SEEDED = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)

ORIGINS = st.sampled_from(
    ["int", "None", "Any", "ffi.Tensor", "Optional", "Variant", "Tuple", "ffi.Function", "ffi.Map"]
) | st.text(max_size=3)
VALUES = st.none() | st.integers() | st.floats() | st.text(max_size=5) | st.lists(st.integers())
SCHEMAS = st.recursive(
    st.fixed_dictionaries({"type": ORIGINS}),
    lambda inner: st.fixed_dictionaries(
        {"type": ORIGINS, "args": st.lists(inner, max_size=3)}, optional={"fallback": inner}
    ),
    max_leaves=6,
)
NAMES = st.sampled_from(["a", "a_", "from", "self", "args", "__x", ""]) | st.text(max_size=3)
DOCS = st.text(st.sampled_from("\"'\\\n\r\t #a\0\u2028") | st.characters(), max_size=12)


@SEEDED
@given(SCHEMAS, st.lists(st.tuples(NAMES, SCHEMAS, st.booleans(), VALUES), max_size=4), DOCS)
def test_any_signature_gives_a_valid_stub(result, parameters, doc):
    entries = {
        "type_schema": {"type": "ffi.Function", "args": [result, *(p[1] for p in parameters)]},
        "arg_names": [name for name, *_ in parameters],
        "arg_defaults": {name: value for name, _, has_default, value in parameters if has_default},
    }
    check_metadata(json.dumps({key: json.dumps(value) for key, value in entries.items()}), doc)


@SEEDED
@given(st.text() | st.dictionaries(st.just("type_schema"), VALUES | SCHEMAS).map(json.dumps))
@example("[" * 200_000)
@example(json.dumps({"type_schema": '{"type":"Optional","args":[' * 50_000}))
def test_any_metadata_gives_a_valid_stub(text):
    check_metadata(text)


@SEEDED
@given(st.permutations(PIECES), st.sampled_from(["\n", "\r\n", "\r"]))
def test_well_formed_files_are_filled_once_and_for_all(pieces, ending):
    assert check_file("".join(pieces).replace("\r", "").replace("\n", ending).encode())


@SEEDED
@given(st.lists(st.sampled_from([*PIECES, *FRAGMENTS, "\n", "\0", "(", ";", "->"]), max_size=10))
def test_other_files_are_filled_or_refused(pieces):
    check_file("".join(pieces).encode())
