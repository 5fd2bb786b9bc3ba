"""Real kernels can be stated: each contract takes a good call, and refuses the bad ones."""

import pytest
from support.flashinfer_exports import EXPORTS

import tvm_ffi


@pytest.fixture
def call(lib):
    def made(value):
        if isinstance(value, list):
            return list(map(made, value))
        if not isinstance(value, str):
            return value
        (dtype, *shape), rest = (part.split() for part in value.partition("/")[::2])
        device, strides = ("cpu", []) if rest == ["cpu"] else ("cuda:0", list(map(int, rest)))
        return lib.imagine(list(map(int, shape)), strides, dtype, device)

    def call(name, **changes):
        export = EXPORTS[name]
        declared = {key: pair[0] for key, pair in export.parameters.items()}
        given = {key: pair[1] for key, pair in export.parameters.items()} | changes
        args = [
            made(given[key]) if isinstance(how, str) else given[key]
            for key, how in declared.items()
        ]
        function = tvm_ffi.with_contract(lambda *_: None, *export.conditions, **declared)
        return lib.call_imagining(function, args)

    return call


def test_there_are_32():
    assert len(EXPORTS) == 32


@pytest.mark.parametrize("name", EXPORTS)
def test_a_good_call_gives_its_results(call, name):
    export, results = EXPORTS[name], call(name)
    results = [results] if isinstance(results, tvm_ffi.Tensor) else results or []
    shown = [" ".join(map(str, [each.dtype, *each.shape])) for each in results]
    given = [value for how, value in export.parameters.values() if str(how).startswith("out ")]
    # A caller in C gets back only what was allocated.
    assert shown == [want for want, own in zip(export.results, given, strict=True) if own is None]


@pytest.mark.parametrize(
    ("name", "changes"), [(name, bad) for name, export in EXPORTS.items() for bad in export.bad]
)
def test_a_bad_call_is_refused(call, name, changes):
    assert changes.keys() <= EXPORTS[name].parameters.keys()
    with pytest.raises(
        (TypeError, ValueError), match=r"<lambda>: (\w+(\[\d\])? (has|is|must|cannot)|the cond)"
    ):
        call(name, **changes)
