"""Builds the fuzz targets with clang and runs each for a while. A finding ends the run."""

import argparse
import json
import os
import struct
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build" / "fuzz"


def graph(*nodes):
    nodes = [{"type": key, "data": data} for key, data in nodes]
    text = json.dumps({"root_index": len(nodes) - 1, "nodes": nodes}, separators=(",", ":"))
    return text.encode()


def blob(rows, columns, *texts):
    lists = (struct.pack(f"<{len(each) + 1}Q", len(each), *each) for each in (rows, columns))
    return b"".join([*lists, *(struct.pack("<Q", len(text)) + text for text in texts)])


NONE, TEXT = ("None", None), ("ffi.String", "a longer text")
STEP = ("ffi.reflection.AccessStep", {"kind": 2, "key": 0})
SEEDS = {
    "json": [rb'{"a":[1,-2.5e-310,true,null,NaN,-Infinity],"b\n":"\ud83d\ude00\/","c":{}}'],
    "graph": [
        graph(("int", 1), ("float", 0.5), ("bool", True), ("ffi.Array", [0, 1, 2])),
        graph(("DataType", "int8x4"), ("Device", [2, 1]), ("ffi.List", [0, 1, 1])),
        graph(("ffi.Bytes", "AQI="), ("ffi.Shape", [2, 3]), ("ffi.Dict", [0, 1, 1, 0])),
        graph(("ffi.BigInt", "-1180591620717411303424"), TEXT, ("ffi.Map", [0, 1] * 5)),
        graph(NONE, STEP, ("ffi.reflection.AccessPath", {"parent": 0, "step": 1, "depth": 1})),
        graph(TEXT, ("ffi.StructuralKey", {"key": 0, "hash_i64": 1}), ("ffi.Map", [1, 0, 0, 1])),
        graph(TEXT, ("Node", {"count": -1, "dtype": "bool", "bound": 0}), ("ffi.Map", [1, 1])),
        graph(NONE, ("ffi.IntEnum", 1), ("ffi.VisitInterrupt", {"value": 0})),
    ],
    "dtype": b"float32x4 bfloat16xvscalex2 float4_e2m1fn_x2 fp8_e4m3 custom[a]8 bool".split(),
    "device": b"cpu cuda:1 rocm_host:2147483647".split(),
    "contract": [
        b"T=float16|float32[..., d] @cpu\nT[d] align=16\nout T[..., d]\n\n\1\1\1\1\1",
        b"int8[2*h*d, k+1] strided\noptional mut bool[h-1, _]\nint8[h]\n\n\1\4\2\1\1\1\2",
        b"complex64[n, m] last_contiguous\nout int64[n*n*m-k]\nout uint8[]\n\n\1\377\200",
        b"T[*a, n] | [] strided\nmut T[*a, *_] strided alias=x\nout to[cdiv(prod(a), k), len(a)]\n"
        b"0 < k <= 3 and not s in ('a', \"b\") or stride(x, -1) % 2 == 0\n\2\2\2\2\2",
        b"list mut int8[n, self.f] if s != 'b' else [n] row_align=2\noptional I[m] host\n"
        b"scratch I[round_up(max(n, len(x)), 4) // -k if y is None else (min(m, 2))]\nTrue\n\1??",
    ],
    "blob": [blob([0, 2, 3, 3], [1, 2, 2], b"_lib", b"empty", b"data", b"empty", b"")],
}


def fuzz(target, seconds):
    corpus = BUILD / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[target]):
        (corpus / f"seed-{number}").write_bytes(seed)
    options = [f"-max_total_time={seconds}", "-timeout=20", "-max_len=2048", "-verbosity=0"]
    options += ["-print_final_stats=1", f"-artifact_prefix={BUILD}/{target}-"]
    # Most inputs are refused, and a backtrace would cost more than all the rest.
    environment = {**os.environ, "TVM_TRACEBACK_LIMIT": "0"}
    print(f"Fuzzing {target} for {seconds} s", flush=True)
    subprocess.run([BUILD / target, *options, corpus], env=environment, check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", action="append", choices=SEEDS, help="default: all of them")
    parser.add_argument("--seconds", type=int, default=180, help="for each target")
    args = parser.parse_args()
    subprocess.run(["cmake", "-S", HERE, "-B", BUILD, "-DCMAKE_CXX_COMPILER=clang++"], check=True)
    subprocess.run(["cmake", "--build", BUILD, "--parallel", str(os.cpu_count())], check=True)
    for target in args.target or SEEDS:
        fuzz(target, args.seconds)


if __name__ == "__main__":
    main()
