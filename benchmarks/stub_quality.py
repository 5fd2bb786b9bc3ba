"""Measures the stubs of Apache TVM: how many parameters have names, and what mypy newly reports."""

import argparse
import ast
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness.runtimes import external, ours

MYPY = """\
[mypy]
ignore_missing_imports = True
[mypy-torch.*,numpy.*,scipy.*,pytest.*,transformers.*,triton.*,jax.*,cuda.*,ml_dtypes.*]
follow_imports = skip
follow_imports_for_stubs = True
"""

Errors = dict[tuple[str, str], str]
"""The message for each file and text of a line, which stays the same when lines are added."""


def python(folder: Path, *args: object, path: Path | None = None) -> str:
    environment = ours().environment()
    if path:
        environment["PYTHONPATH"] = f"{path}:{environment.get('PYTHONPATH', '')}".rstrip(":")
    command = [sys.executable, *map(str, args)]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode > 1 or not done.stdout:
        sys.exit(done.stdout + done.stderr)
    return done.stdout


def parameters(stubs: Path) -> list[str]:
    """List the parameters of the declared functions; those of the registry are positional-only."""
    bodies = (ast.parse(file.read_bytes()).body for file in stubs.rglob("*.pyi"))
    functions = (node for body in bodies for node in body if isinstance(node, ast.FunctionDef))
    return [item.arg for function in functions for item in function.args.posonlyargs]


def errors(folder: Path) -> Errors:
    report = python(folder, "-m", "mypy", "--config-file", "../mypy.ini", "tvm")
    found = {}
    for file, line, message in re.findall(r"^(.+?):(\d+): error: (.*)", report, re.MULTILINE):
        text = (folder / file).read_text().split("\n")[int(line) - 1]
        found[file, text.strip()] = f"{file}: {message}"
    return found


def _name(node: ast.stmt) -> str:
    return (
        ast.unparse(node.target) if isinstance(node, ast.AnnAssign) else getattr(node, "name", "")
    )


def with_members(source: str, stub: str) -> str:
    """Add to each class of the source the members that only the stub declares."""
    tree, declared, lines = ast.parse(source), ast.parse(stub), source.split("\n")
    classes = {node.name: node for node in declared.body if isinstance(node, ast.ClassDef)}
    for cls in reversed(tree.body):
        if isinstance(cls, ast.ClassDef) and cls.end_lineno:
            own = set(map(_name, cls.body)) | {""}
            added = (node for node in classes[cls.name].body if _name(node) not in own)
            text = "\n".join(map(ast.unparse, added)).split("\n")
            if lines[cls.lineno - 1].endswith(": ..."):
                lines[cls.lineno - 1] = lines[cls.lineno - 1].removesuffix("...") + "\n    ..."
            lines[cls.end_lineno : cls.end_lineno] = [f"    {line}" for line in text]
    # The author's own imports all have an `as` in the stub, to a name that ends otherwise.
    imports = [
        ast.unparse(node)
        for node in declared.body
        if isinstance(node, ast.ImportFrom)
        and not any(a.asname == a.name or (a.asname or a.name)[-1] in "_*" for a in node.names)
    ]
    return "\n".join([*lines, *imports, ""])


def measure(work: Path) -> None:
    clients, stubs = external("clients"), work / "tvm-stubs"
    generate = ["-m", "tvm_ffi.stub.gen", "--import", "tvm", "--stub-package", "--out", work]
    python(work, *generate, path=clients)
    names = parameters(stubs)
    unnamed = sum(bool(re.fullmatch(r"_\d+", name)) for name in names)
    print(f"{unnamed} of {len(names)} parameters have no name.")

    (work / "mypy.ini").write_text(MYPY)
    skipped = shutil.ignore_patterns("__pycache__", "*.so", "include", "3rdparty", "src")
    plain, beside, inside = (work / name for name in ("plain", "beside", "inside"))
    for folder in (plain, beside, inside):
        shutil.rmtree(folder / "tvm", ignore_errors=True)
        shutil.copytree(clients / "tvm", folder / "tvm", ignore=skipped)
    # A stub hides its source from mypy, so a second copy has the members in the sources instead.
    for stub in stubs.rglob("*.pyi"):
        place = Path("tvm", stub.relative_to(stubs))
        shutil.copy(stub, beside / place)
        source = inside / place.with_suffix(".py")
        if "init_ffi_api" in source.read_text():
            shutil.copy(stub, inside / place)
        else:
            source.write_text(with_members(source.read_text(), stub.read_text()))

    before, with_stubs, in_sources = errors(plain), errors(beside), errors(inside)
    # Only the author's lines count: the added members have no bodies.
    after = {
        (file, line): message
        for (file, line), message in (in_sources | with_stubs).items()
        if line in (plain / file).read_text()
    }
    new = {place: message for place, message in after.items() if place not in before}
    print(f"Lines with errors: {len(before)} without stubs, {len(after)} with them.")
    print(f"{len(new)} lines had no error before:")
    for (_, line), message in sorted(new.items()):
        print(f"{message}\n    {line}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work here, and keep the caches")
    with tempfile.TemporaryDirectory() as temporary:
        work = (parser.parse_args().keep or Path(temporary)).absolute()
        work.mkdir(parents=True, exist_ok=True)
        measure(work)


if __name__ == "__main__":
    main()
