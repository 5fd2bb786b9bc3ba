"""Finds the errors that a client's stub package adds to code that uses the client.

That code is the tests and examples of its source release. Apache TVM has none, so its own modules
are checked, except those that a stub stands in front of. The tests and
`benchmarks/stub_quality.py` share this, so it imports nothing of the tests'.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import tvm_ffi

# The folder of `.external` that has each client, and those with code that uses it.
CLIENTS = {
    "tvm": ("clients", []),
    "tilelang": ("tilelang-0.1.12", ["tilelang/testing", "tilelang/examples"]),
    "xgrammar": ("clients", ["xgrammar/tests/python", "xgrammar/examples"]),
}
CHECKERS = ("mypy", "pyright")

_MYPY = """\
[mypy]
ignore_missing_imports = True
check_untyped_defs = True
[mypy-{client}.*]
follow_untyped_imports = True
[mypy-numpy.*,pytest.*,pydantic.*,cuda.*,ml_dtypes.*,torch.*,transformers.*,triton.*,jax.*,scipy.*]
follow_imports = skip
follow_imports_for_stubs = True
"""

# These errors are true: the client's own annotation does not hold when the line runs.
_TRUE = re.compile(
    # It promises a list, a dict or a bytearray, and returns what the library gave.
    r'(Type |return value type \(got )"[\w. |]*(Array\[|Map\[|bytes)'
    r'.*"[\w. |]*(list|dict|bytearray)'
    # It puts a tensor in a variable that it declares as an integer.
    r'|Type "Tensor" is not assignable to declared type "int"'
    # It allows a number or None for a variable that it passes on as a list.
    r'|type "(int \||float \||[^"]*\| Integral)[^"]*".*"ListLike\['
)


def is_true(error):
    return bool(_TRUE.search(error[2]))


def _python(folder, *args, path=()):
    path = [*path, Path(tvm_ffi.__file__).parents[1]]
    variables = {
        "PYTHONPATH": os.pathsep.join(map(str, path)),
        "PYRIGHT_PYTHON_IGNORE_WARNINGS": "1",
    }
    command = [sys.executable, *map(str, args)]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode in (0, 1) and done.stdout, done.stdout + done.stderr
    return done.stdout


class Trial:
    """Two copies of the code in `work`, `before` and `after`. Only the second sees the stubs."""

    def __init__(self, client, external, work, *, quick):
        """With `quick`, pyright sees no package but numpy, and checks clean files once."""
        self._client, self._work, self._quick = client, work, quick
        installed, folders = CLIENTS[client]
        package = (external / installed / client).resolve()
        generate = ["-m", "tvm_ffi.stub.gen", "--import", client, "--stub-package", "--out", work]
        self.summary = _python(work, *generate, path=[package.parent])
        self.stubs = work / f"{client}-stubs"
        self._interpreter = work / "bare/bin/python" if quick else sys.executable
        venv.create(work / "bare", symlinks=True)
        for side in ("before", "after"):
            (site := work / f"{side}-site").mkdir()
            (code := work / side).mkdir()
            for name in ("numpy", "typing_extensions.py") if quick else ():
                (site / name).symlink_to(Path(sysconfig.get_path("purelib"), name))
            if folders:
                (site / client).symlink_to(package)
                self._copy_users([external / "sources" / name for name in folders], code)
            else:
                skipped = shutil.ignore_patterns(
                    "__pycache__", "*.so", "include", "3rdparty", "src"
                )
                shutil.copytree(package, code / client, ignore=skipped)
        place = work / "after-site" / self.stubs.name if folders else work / "after" / client
        shutil.copytree(self.stubs, place, dirs_exist_ok=True)
        after = work / "after"
        unhidden = (file for file in after.rglob("*.py") if not file.with_suffix(".pyi").exists())
        self._files = sorted(str(file.relative_to(after)) for file in unhidden)

    @staticmethod
    def _copy_users(folders, code):
        """Mypy wants each module's name to be unique."""
        for folder in folders:
            for file in folder.rglob("*.py"):
                name = re.sub(r"\W", "_", str(file.relative_to(folder.parent).with_suffix("")))
                shutil.copy(file, code / f"{name}.py")

    def errors(self, checker, side, files):
        """Return the `(file, line, message)` of each error."""
        code, path = self._work / side, [self._work / f"{side}-site"]
        if checker == "pyright":
            options = ["--outputjson", "--pythonpath", self._interpreter]
            report = json.loads(_python(code, "-m", "pyright", *options, *files, path=path))
            return [
                (os.path.relpath(each["file"], code), each["range"]["start"]["line"] + 1, message)
                for each in report["generalDiagnostics"]
                if each["severity"] == "error"
                for message in each["message"].splitlines()[:1]
            ]
        (code / "mypy.ini").write_text(_MYPY.format(client=self._client))
        report = _python(code, "-m", "mypy", ".", path=path)
        found = re.findall(r"^(.+?):(\d+): error: (.*)", report, re.MULTILINE)
        return [(file, int(line), message) for file, line, message in found if file in self._files]

    def compare(self, checker):
        """Return the errors before, those after, and those on lines that had none."""
        after = self.errors(checker, "after", self._files)
        files = sorted({error[0] for error in after}) if self._quick else self._files
        before = self.errors(checker, "before", files)
        lines = {error[:2] for error in before}
        return before, after, [error for error in after if error[:2] not in lines]
