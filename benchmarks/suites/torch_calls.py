"""Calls with torch tensors as serving engines make them, and what a contract adds."""

import functools
import statistics
from contextlib import ExitStack
from dataclasses import replace

from harness import builds, runtimes
from harness.report import Result, Table, Target, duration
from harness.turns import Job, ratio, take_turns

from suites import jobs
from suites.contest import Case, Contest

_DEFAULT_DEVICE = "\ntorch.set_default_device('cpu')"
_INFERENCE = "\nmode = torch.inference_mode(); mode.__enter__()"
_PARAMETERS = "\nmake = lambda n, tensor=make: {}(tensor(n))"
SETTINGS = {
    "a default device": _DEFAULT_DEVICE,
    "`inference_mode`": _INFERENCE,
    "`Parameter`s": _PARAMETERS.format("torch.nn.Parameter"),
    "a subclass of `Parameter`": "\nclass Weight(torch.nn.Parameter): ..."
    + _PARAMETERS.format("Weight"),
}

_CONTRACT = """import torch
kernels = tvm_ffi.load_module({library!r}){setting}
checked, unchecked, add = kernels.checked, kernels.unchecked, torch.add
x, weight, out = torch.ones(4, 64), torch.ones(64), torch.ones(4, 64)
"""


def _apart(contest: Contest, processes: ExitStack) -> Contest:
    """A setting lasts as long as its process."""
    return Contest(contest.clock, contest.rounds, contest.only, False, processes)


def against_peer(contest: Contest) -> Table:
    table = Table("torch tensors", ["Ours", "Apache's"], "Times faster")
    contest.against_peer(table, Case("3 in a list", 1.6, jobs.listed(jobs.TORCH)))
    for name, setting in SETTINGS.items():
        with ExitStack() as processes:
            apart, make = _apart(contest, processes), jobs.TORCH + setting
            apart.against_peer(table, Case(f"3, with {name}", 1.6, jobs.three(make)))
            apart.against_peer(table, Case(f"12 and 7 scalars, with {name}", 2, jobs.wide(make)))
    return table


def _compare(contest: Contest, setting: str, allocates: bool) -> Result:
    library = str(builds.library("contracts.cc", runtimes.ours()))
    setup = _CONTRACT.format(library=library, setting=setting)
    job = Job(setup, "checked(x, weight)", "result.shape == x.shape")
    other = replace(job, expression="add(x, x)")
    if not allocates:
        job = Job(setup, "checked(x, weight, out)", "result is out")
        other = Job(setup, "unchecked(x, weight, out)", "result is None")
    samplers = {"contract": contest.sampler("ours", job), "other": contest.sampler("ours", other)}
    first, second = take_turns(samplers, contest.rounds).values()
    added = statistics.median(a - b for a, b in zip(first, second, strict=True))
    cells = [duration(first), duration(second), "" if allocates else f"{added * 1e9:.0f} ns"]
    return Result(cells, ratio(first, second))


def contracts(contest: Contest) -> Table:
    table = Table("torch and contracts", ["With a contract", "Other", "Added"], "Times the cost")
    settings = {"": "", ", default device": _DEFAULT_DEVICE, ", `inference_mode`": _INFERENCE}
    for suffix, setting in settings.items():
        with ExitStack() as processes:
            compare = functools.partial(_compare, _apart(contest, processes), setting)
            given, allocating = functools.partial(compare, False), functools.partial(compare, True)
            contest.measure(table, f"`out` given, against no contract{suffix}", None, given)
            name = f"allocating, against `torch.add`{suffix}"
            contest.measure(table, name, Target(1, is_upper=True), allocating)
    return table
