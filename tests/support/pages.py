"""Follows a page of the manual as a reader would, in one shell.

A block whose first line is a comment with a path, such as `// src/kernel.cc`, is saved there.
An `sh` block is run and must succeed. In a `console` block, each `$` command must print what
follows it, where `...` stands for any text. Other blocks are only there to be read.
"""

import doctest
import re
import shlex
import subprocess

from support.external import ROOT

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?://|#) ([\w./-]+\.\w+)\n")
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
END = "== end of output =="


def follow(page, folder, variables, instead=()):
    """Follow `page` in `folder`. `instead` maps the text of an `sh` block to what runs for it."""
    script, expected, instead = ["set -e"], [], dict(instead)
    for language, text in BLOCK.findall((ROOT / page).read_text(encoding="utf-8")):
        if language == "sh":
            script.append(f"{{ {instead.pop(text, text)}\n}} >&2")
        elif language == "console":
            script.append("set +e")
            for command, output in COMMAND.findall(text):
                # The status is kept for a following `echo $?`.
                script.append(f"{{ {command}\n}} 2>&1; status=$?; echo '{END}'; (exit $status)")
                expected.append((command, output))
            script.append("set -e")
        elif name := FILE_NAME.match(text):
            script.append(f"printf %s {shlex.quote(text)} > {name[1]}")
    assert expected and not instead, f"{page} shows no output, or lacks {instead}"

    command = ["bash", "-c", "\n".join(script)]
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    outputs = done.stdout.split(f"{END}\n")[:-1]
    for (command, printed), actual in zip(expected, outputs, strict=True):
        same = doctest.OutputChecker().check_output(printed, actual, doctest.ELLIPSIS)
        assert same, f"$ {command}\n{page} shows:\n{printed}\nbut it printed:\n{actual}"
