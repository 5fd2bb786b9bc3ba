"""Writes small wheels, and the files of one wheel in another layout."""

import zipfile


def write(folder, name, version, files, requires=()):
    """Write a wheel of `files`, which maps paths to their content, and return its path."""
    stem = f"{name.replace('-', '_')}-{version}"
    fields = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    files = {
        **files,
        f"{stem}.dist-info/METADATA": "\n".join(fields + [f"Requires-Dist: {r}" for r in requires]),
        f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    record = f"{stem}.dist-info/RECORD"
    files[record] = "".join(f"{path},,\n" for path in [*files, record])
    path = folder / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for member, content in files.items():
            archive.writestr(member, content)
    return path


def in_first_layout(wheel, folder):
    """Lay our package out as release 0.1.0 did: in `tvm_ffi`, which is the peer's folder too."""
    with zipfile.ZipFile(wheel) as archive:
        files = {
            name.removeprefix("tvm_ffi_typed/"): archive.read(name)
            for name in archive.namelist()
            if name.startswith("tvm_ffi_typed/tvm_ffi/")
        }
    return write(folder, "tvm-ffi-typed", "0.1.0", files)
