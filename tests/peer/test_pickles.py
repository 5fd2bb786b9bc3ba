"""What one implementation pickled, the other loads."""

import pytest
from support import process
from support.external import external

pytestmark = pytest.mark.client

VALUES = """
    import pathlib, pickle, sys
    from tvm_ffi import Array, Dict, List, Map, Shape, convert, device, dtype

    values = [Array([1, Map({"k": b"v"})]), List([2**70]), Dict({1.5: None}), Shape([2, 3])]
    values += [dtype("int8x4"), device("cuda:1")]
    file = pathlib.Path(sys.argv[1])
    if not file.exists():
        file.write_bytes(pickle.dumps(values))
    loaded = pickle.loads(file.read_bytes())
    assert list(map(type, loaded)) == list(map(type, values))
    assert loaded == values and convert(loaded) == convert(values)
"""


@pytest.mark.parametrize("writer", ["peer", "ours"])
def test_pickles_cross(tmp_path, writer):
    paths = [[external("peer")], []]
    for path in paths if writer == "peer" else reversed(paths):
        process.script(VALUES, tmp_path / "values.pickle", path=path)
