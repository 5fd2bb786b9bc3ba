"""Describes what the runtime in use, ours or the peer, makes of seeded random values."""

import json

from structural import ir

import tvm_ffi
from tvm_ffi import structural_equal, structural_hash
from tvm_ffi.serialization import to_json_graph_str


def hashes(seed):
    # A hash that differs between twins has the address of a free variable in it.
    a, b = ir.random_value(seed), ir.random_value(seed)
    pairs = [(structural_hash(a, free), structural_hash(b, free)) for free in (False, True)]
    return [left if left == right else None for left, right in pairs]


def describe(path):
    return [[step.kind, to_json_graph_str(step.key)] for step in path.to_steps()]


def comparisons(seed):
    a = ir.random_value(seed)
    for b in [a, *(ir.random_value(seed, twist) for twist in (None, 3, 7, 12, 20, 33))]:
        for free in (False, True):
            paths = tvm_ffi.get_first_structural_mismatch(a, b, free)
            yield [structural_equal(a, b, free), paths and list(map(describe, paths))]


def walks(seed):
    seen = []

    def note(value, region):
        seen.append([to_json_graph_str(value), region])

    for order in ("pre", "post"):
        tvm_ffi.structural_walk(ir.random_value(seed), (), note, order)
    return seen


def rewrites(seed):
    # The peer cannot map over a Shape.
    def root():
        return ir.random_value(seed, leaves=[None, 1, 2.5, 2**70, "a", "a longer text", b"b"])

    callbacks = [(int, lambda number: number ^ 1), (str, lambda text: [len(text)])]
    for order in ("pre", "post"):
        yield tvm_ffi.structural_map(root(), callbacks, order=order)
    yield tvm_ffi.structural_mutate(
        root()._move(),
        [(ir.Pair, lambda pair, mutator: mutator.mutate(pair.b)), (int, lambda n, _: n ^ 1)],
    )


def failures(seed):
    find = tvm_ffi.get_global_func("ffi.VisitErrorContext.FindAccessPaths")
    make = tvm_ffi.get_global_func("ffi.MakeObjectFromPackedArgs")
    root, nodes = ir.random_value(seed), []
    tvm_ffi.structural_walk(root, ((ir.Pair, ir.Call, ir.Var, ir.Lambda), nodes.append))
    for pattern in ([], nodes[:1], nodes[:1] + nodes[-1:], [ir.Var("stranger"), *nodes[-1:], root]):
        context = make(
            "ffi.VisitErrorContext", "reverse_visit_pattern", pattern, "prev_error_context", None
        )
        for prefix in (False, True):
            yield list(map(describe, find(root, context, prefix)))


def observe(seed):
    return {
        "hash": hashes(seed),
        "comparison": list(comparisons(seed)),
        "graph": to_json_graph_str(ir.random_value(seed), {"seed": seed}),
        "walk": walks(seed),
        "rewrite": list(map(to_json_graph_str, rewrites(seed))),
        "failure": list(failures(seed)),
    }


def report(seeds):
    return json.dumps([observe(seed) for seed in range(seeds)])
