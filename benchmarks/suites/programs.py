"""Real clients, unmodified, under both runtimes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from harness import runtimes
from harness.report import Result, Table, Target, duration
from harness.runtimes import Runtime
from harness.turns import Job, Sampler, import_sampler, ratio, take_turns

from suites.contest import Contest

_MODULE = """
import tvm, tvm_ffi
from tvm import te

def layer(n):
    a, b = te.placeholder((n, n), name="a"), te.placeholder((n, n), name="b")
    k = te.reduce_axis((0, n), name="k")
    product = te.compute((n, n), lambda i, j: te.sum(a[i, k] * b[k, j], axis=k), name="product")
    out = te.compute((n, n), lambda i, j: te.max(product[i, j] + a[i, j], 0.0), name="out")
    return te.create_prim_func([a, b, out]).with_attr("global_symbol", f"layer{n}")

def network(layers):
    return tvm.IRModule({f"layer{n}": layer(n) for n in range(8, 8 + layers)})

module, twin = network(50), network(50)
text = module.script()
"""

_MATCHER = """
import itertools, json, string, xgrammar

letters = string.ascii_lowercase
words = map("".join, itertools.chain(*(itertools.product(letters, repeat=n) for n in (2, 3))))
vocabulary = ["</s>", *string.printable, *words]
tokenizer = xgrammar.TokenizerInfo(vocabulary, stop_token_ids=[0])
grammar = xgrammar.GrammarCompiler(tokenizer, max_threads=1).compile_builtin_json_grammar()
matcher = xgrammar.GrammarMatcher(grammar)
mask = xgrammar.allocate_token_bitmask(1, len(vocabulary))
document = json.dumps([{"name": letters[i:], "size": i} for i in range(10)])
tokens = [*map(vocabulary.index, document), 0]

def decode():
    matcher.reset()
    for token in tokens:
        matcher.fill_next_token_bitmask(mask)
        if not matcher.accept_token(token):
            return False
    return matcher.is_terminated()
"""

_TVM_JOBS = {
    "print a TVM module of 50 functions": Job(
        _MODULE, "module.script()", "result.count('@T.prim_func') == 50"
    ),
    "parse it": Job(
        _MODULE, "tvm.script.from_source(text)", "tvm_ffi.structural_equal(result, module)"
    ),
    "compare it with a twin": Job(
        _MODULE,
        "tvm_ffi.structural_equal(module, twin)",
        "result and not tvm_ffi.structural_equal(module, network(49))",
    ),
}
_MASK_LOOP = Job(_MATCHER, "decode()", "result and mask[0, 0] & 1")


def _both(peer: Callable[[], Runtime], start: Callable[[Runtime], Sampler], rounds: int) -> Result:
    sides = {"ours": runtimes.ours().with_clients(), "peer": peer().with_clients()}
    samples = take_turns({side: start(runtime) for side, runtime in sides.items()}, rounds)
    return Result([*map(duration, samples.values())], ratio(samples["peer"], samples["ours"]))


def _start(contest: Contest, job: Job, torch: bool, runtime: Runtime) -> Sampler:
    checked = replace(job, check=f"({job.check}) and {runtime.is_loaded}")
    return contest.worker(runtime, torch=torch).sampler(checked)


def run(contest: Contest) -> Table:
    table = Table("Whole programs", ["Ours", "Apache's"], "Times faster")
    few = min(contest.rounds, 9)  # For the cases that take seconds.

    def add(
        name: str, peer: Callable[[], Runtime], start: Callable[[Runtime], Sampler], rounds: int
    ) -> None:
        contest.measure(table, name, Target(1), partial(_both, peer, start, rounds))

    def import_tvm(runtime: Runtime) -> Sampler:
        return import_sampler(runtime, "tvm", "tvm.tirx.const(3).value == 3", contest.clock)

    add("`import tvm`, without torch", runtimes.peer_for_tvm, import_tvm, few)
    for name, job in _TVM_JOBS.items():
        rounds = few if name == "parse it" else contest.rounds
        add(name, runtimes.peer_for_tvm, partial(_start, contest, job, False), rounds)
    mask_loop = partial(_start, contest, _MASK_LOOP, True)
    add("XGrammar mask loop", runtimes.peer, mask_loop, contest.rounds)
    return table
