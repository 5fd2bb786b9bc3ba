"""The wheel carries the licence of all the code in it."""

import zipfile

import pytest

pytestmark = [pytest.mark.install, pytest.mark.tooling]


def test_the_wheel_has_each_licence(wheel):
    with zipfile.ZipFile(wheel) as archive:
        texts = {
            name.partition(".dist-info/licenses/")[2]: archive.read(name).decode()
            for name in archive.namelist()
            if ".dist-info/licenses/" in name
        }
        runtime = archive.read("tvm_ffi_typed/tvm_ffi/lib/libtvm_ffi.so")
    authors = {"nanobind": "Wenzel Jakob", "robin-map": "Thibaut Goetghebuer-Planchon"}
    if b"no debug info in ELF executable" in runtime:  # One of libbacktrace's messages.
        authors["libbacktrace"] = "Free Software Foundation"
    assert texts.keys() == {"LICENSE", "NOTICE", *(f"{name}/LICENSE" for name in authors)}
    for name, author in authors.items():
        text = texts[f"{name}/LICENSE"]
        assert author in text and "AS IS" in text and "#include" not in text
        assert f"{name} (" in texts["NOTICE"] and author in texts["NOTICE"]
