"""The other ways to pass three tensors, with a framework's own small operation for scale."""

from harness.report import Result, Table, duration
from harness.turns import Job, take_turns

from suites import jobs
from suites.contest import Case, Contest

_HOLDER = f"""{jobs.TENSOR}
class Holder:
    def __init__(self, tensor):
        self.tensor = tensor
    def __tvm_ffi_object__(self):
        return self.tensor
make = lambda n, tensor=make: Holder(tensor(n))"""

_CONVERT = "\nfrom tvm_ffi import from_dlpack"
_TO_CAPSULE = "\nfrom torch.utils.dlpack import to_dlpack"

CASES = tuple(
    Case(name, None, jobs.three(make, argument))
    for name, make, argument in (
        ("`from_dlpack` of numpy arrays", jobs.NUMPY + _CONVERT, "from_dlpack({})"),
        ("`from_dlpack` of torch tensors", jobs.TORCH + _CONVERT, "from_dlpack({})"),
        ("legacy capsules from numpy", jobs.NUMPY + _CONVERT, "from_dlpack({}.__dlpack__())"),
        (
            "legacy capsules from torch",
            jobs.TORCH + _CONVERT + _TO_CAPSULE,
            "from_dlpack(to_dlpack({}))",
        ),
        ("`__tvm_ffi_object__`", _HOLDER, "{}"),
    )
)


def _add(contest: Contest, make: str, framework: str) -> Result:
    setup = f"{make}\nadd = {framework}.add; a, b, c = make(1), make(2), make(4)"
    sampler = contest.sampler("ours", Job(setup, "add(a, b, out=c)", "result[15] == 3"))
    return Result([duration(take_turns({"add": sampler}, contest.rounds)["add"]), ""])


def run(contest: Contest) -> Table:
    table = Table("Tensor routes", ["Ours", "Apache's"], "Times faster")
    for case in CASES:
        contest.against_peer(table, case)
    contest.measure(
        table, "`numpy.add`, for scale", None, lambda: _add(contest, jobs.NUMPY, "numpy")
    )
    contest.measure(
        table, "`torch.add`, for scale", None, lambda: _add(contest, jobs.TORCH, "torch")
    )
    return table
