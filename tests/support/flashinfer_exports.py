"""The contracts of 32 exports of FlashInfer 0.7.8, each with a good call and bad ones.

They state what its C++ checks, and the sizes that its kernels assume. Where it fixes dtypes or a
head's size when it compiles, they allow the choices. `float16 2 64` is a tensor on the GPU, and
after a `/` come its strides or `cpu`. A bad call is the good one with some arguments replaced.
"""

from typing import NamedTuple

import tvm_ffi
from tvm_ffi.dataclasses import py_class

HALF, FP8, INDEX = "T=float16|bfloat16", "float8_e4m3fn|float8_e5m2", "I=int32|int64"
ROWS = "last_contiguous"
PAGES = f"[p, s, h, d] if layout == 0 else [p, h, s, d] {ROWS}"
SAME_STRIDES = " and ".join(f"stride(k, {axis}) == stride(v, {axis})" for axis in range(3))
GROUPS = "hq % h == 0 and hq // h in (1, 2, 3, 4, 6, 8, 16)"
WORKSPACE = "scratch uint8[_]", "uint8 256"


@py_class("flashinfer_contracts.MoeRunner")
class MoeRunner(tvm_ffi.Object):
    activation_dtype: tvm_ffi.dtype
    stored_weight_dtype: tvm_ffi.dtype
    output_dtype: tvm_ffi.dtype
    packing: int
    alignment: int
    scale_count: int


class Export(NamedTuple):
    conditions: tuple[str, ...]
    parameters: dict[str, tuple[object, object]]
    """What each is declared as, and its value in the good call."""
    results: list[str]
    bad: list[dict[str, object]]


EXPORTS = {}


def export(name, *conditions, gives=(), bad, **parameters):
    EXPORTS[name] = Export(conditions, parameters, list(gives), bad)


# Normalisation and activation.

export(
    "rmsnorm",
    "len(rows) in (1, 2)",
    output=(f"out T[*rows, d] {ROWS} alias=input", None),
    input=(f"{HALF}[*rows, d] {ROWS} @cuda", "float16 2 3 8 / 48 16 1"),
    weight=("T[d]", "float16 8"),
    eps=(float, 1e-6),
    enable_pdl=(bool, False),
    gives=["float16 2 3 8"],
    bad=[{"input": "float16 8"}, {"input": "float16 1 2 3 8"}, {"output": "float16 6 8"}],
)
export(
    "rmsnorm_quant",
    output=(f"out {FP8}[n, d] {ROWS}", "float8_e5m2 2 8"),
    input=(f"{HALF}[n, d] {ROWS} @cuda", "bfloat16 2 8"),
    weight=("T[d]", "bfloat16 8"),
    scale=("float32[] | [1]", "float32"),
    eps=(float, 1e-6),
    enable_pdl=(bool, False),
    gives=["float8_e5m2 2 8"],
    bad=[{"output": None}, {"output": "float16 2 8"}, {"scale": "float32 2"}],
)
export(
    "fused_add_rmsnorm",
    input=(f"mut {HALF}[n, d] {ROWS} @cuda", "float16 2 8"),
    residual=(f"mut T[n, d] {ROWS}", "float16 2 8"),
    weight=("T[d]", "float16 8"),
    eps=(float, 1e-6),
    enable_pdl=(bool, False),
    bad=[{"residual": "float16 3 8"}, {"residual": "float16 2 8 / 0 1"}, {"weight": "float32 8"}],
)
export(
    "fused_add_rmsnorm_fp8_block_quant",
    "d <= 16384 and d % (32 * (8 if d <= 8192 else 16)) == 0",
    output=(f"out float8_e4m3fn[n, d] {ROWS}", None),
    block_scale=("out float32[d // 128, round_up(n, 4)]", None),
    normed_out=(f"out T[n, d] {ROWS}", None),
    input=(f"{HALF}[n, d] {ROWS} @cuda", "float16 5 256"),
    residual=(f"mut T[n, d] {ROWS}", "float16 5 256"),
    weight=("T[d]", "float16 256"),
    eps=(float, 1e-6),
    enable_pdl=(bool, False),
    gives=["float8_e4m3fn 5 256", "float32 2 8", "float16 5 256"],
    bad=[
        {"block_scale": "float32 2 5"},
        {"input": "float16 5 8448", "residual": "float16 5 8448", "weight": "float16 8448"},
    ],
)
export(
    "layernorm",
    output=(f"out bfloat16[n, d] {ROWS}", None),
    input=(f"bfloat16[n, d] {ROWS} @cuda", "bfloat16 2 8"),
    gamma=("float32[d]", "float32 8"),
    beta=("float32[d]", "float32 8"),
    eps=(float, 1e-6),
    gives=["bfloat16 2 8"],
    bad=[{"input": "float16 2 8"}, {"beta": "float32 4"}, {"gamma": "float32 8 / cpu"}],
)
export(
    "silu_and_mul",
    out=("out T[..., d] align=16", None),
    input=(f"{HALF}[..., 2*d] align=16 @cuda", "float16 3 16"),
    enable_pdl=(bool, False),
    gives=["float16 3 8"],
    bad=[{"input": "float16 3 15"}, {"out": "float16 3 16"}],
)

# Rotary embeddings.

ROPE = {
    "q": (f"{HALF}[n, hq, d] {ROWS} @cuda", "float16 5 4 16"),
    "k": (f"T[n, h, d] {ROWS}", "float16 5 2 16"),
    "q_rope": (f"out T[n, hq, d] {ROWS} alias=q", None),
    "k_rope": (f"out T[n, h, d] {ROWS} alias=k", None),
}
export(
    "apply_rope",
    "0 <= rotary_dim <= d",
    **ROPE,
    indptr=(f"{INDEX}[b+1]", "int32 3"),
    offsets=("I[b]", "int32 2"),
    rotary_dim=(int, 16),
    interleave=(bool, False),
    rope_scale=(float, 1.0),
    rope_theta=(float, 1e4),
    gives=["float16 5 4 16", "float16 5 2 16"],
    bad=[{"offsets": "int64 2"}, {"indptr": "int32 2"}, {"rotary_dim": 32}],
)
export(
    "apply_rope_pos_ids_cos_sin_cache",
    "r <= d",
    **ROPE,
    cos_sin_cache=("float32[_, r]", "float32 100 8"),
    pos_ids=(f"{INDEX}[n]", "int64 5"),
    interleave=(bool, True),
    gives=["float16 5 4 16", "float16 5 2 16"],
    bad=[{"pos_ids": "int64 4"}, {"cos_sin_cache": "float32 100 32"}, {"k": "float16 5 2 8"}],
)
export(
    "rope_quantize",
    "len(heads) <= 1",
    q_rope_in=(f"{HALF}[n, hq, r] {ROWS} @cuda", "float16 5 4 8"),
    k_rope_in=(f"T[n, *heads, r] {ROWS}", "float16 5 8"),
    q_nope_in=(f"T[n, hq, d] {ROWS}", "float16 5 4 16"),
    k_nope_in=(f"T[n, *heads, d] {ROWS}", "float16 5 16"),
    q_rope_out=(f"out Q={FP8}[n, hq, r] {ROWS}", "float8_e4m3fn 5 4 8"),
    k_rope_out=(f"out Q[n, *heads, r] {ROWS}", None),
    q_nope_out=(f"out Q[n, hq, d] {ROWS}", None),
    k_nope_out=(f"out Q[n, *heads, d] {ROWS}", None),
    cos_sin_cache=("float32[_, r]", "float32 100 8"),
    pos_ids=(f"{INDEX}[n]", "int32 5"),
    quant_scale_q=(float, 1.0),
    quant_scale_kv=(float, 1.0),
    interleave=(bool, True),
    enable_pdl=(bool, False),
    gives=[f"float8_e4m3fn 5 {sizes}" for sizes in ("4 8", "8", "4 16", "16")],
    bad=[
        {"k_nope_in": "float16 5 2 16"},
        {"k_rope_in": "float16 5 2 2 8", "k_nope_in": "float16 5 2 2 16"},
        {"k_rope_out": "float8_e5m2 5 8"},
    ],
)

# Paged caches and attention.

PAGE_TABLE = {
    "kv_indices": ("int32[_]", "int32 7"),
    "kv_indptr": ("int32[b+1]", "int32 3"),
    "kv_last_page_len": ("int32[b]", "int32 2"),
}
TOKENS = {"batch_indices": ("int32[n]", "int32 5"), "positions": ("int32[n]", "int32 5")}
export(
    "append_paged_kv_cache",
    "layout in (0, 1)",
    SAME_STRIDES,
    append_key=(f"T[n, h, d] {ROWS} @cuda", "float16 5 2 8"),
    append_value=(f"T[n, h, d] {ROWS}", "float16 5 2 8"),
    **TOKENS,
    k=(f"mut T{PAGES}", "float16 7 2 4 8 / 128 32 8 1"),
    v=(f"mut T{PAGES}", "float16 7 2 4 8 / 128 32 8 1"),
    **PAGE_TABLE,
    layout=(int, 1),
    bad=[{"layout": 0}, {"layout": 2}, {"v": "float16 7 2 4 8"}, {"kv_indptr": "int32 2"}],
)
export(
    "append_paged_mla_kv_cache",
    append_ckv=(f"T[n, c] {ROWS} @cuda", "float16 5 16"),
    append_kpe=(f"T[n, r] {ROWS}", "float16 5 8"),
    **TOKENS,
    ckv_cache=(f"mut T[p, s, c] {ROWS}", "float16 7 4 16"),
    kpe_cache=(f"mut T[p, s, r] {ROWS}", "float16 7 4 8"),
    **PAGE_TABLE,
    bad=[{"kpe_cache": "float16 7 4 16"}, {"positions": "int64 5"}],
)
export(
    "batch_decode_plan",
    "head_dim_qk == head_dim_vo",
    GROUPS,
    float_workspace=WORKSPACE,
    int_workspace=("mut uint8[bytes] @cuda", "uint8 64"),
    page_locked_int_workspace=("mut uint8[bytes] host", "uint8 64 / cpu"),
    indptr=("int32[batch_size+1] host", "int32 3 / cpu"),
    batch_size=(int, 2),
    hq=(int, 8),
    h=(int, 2),
    page_size=(int, 16),
    enable_cuda_graph=(bool, False),
    window_left=(int, -1),
    logits_soft_cap=(float, 0.0),
    head_dim_qk=(int, 64),
    head_dim_vo=(int, 64),
    empty_q_data=("Q[0] host", "float16 0 / cpu"),
    empty_kv_data=("KV[0] host", "float16 0 / cpu"),
    bad=[{"indptr": "int32 3"}, {"batch_size": 3}, {"hq": 10}, {"h": 0}, {"head_dim_vo": 128}],
)
export(
    "batch_decode_run",
    f"layout in (0, 1) and {GROUPS}",
    SAME_STRIDES,
    float_workspace=WORKSPACE,
    int_workspace=("uint8[_]", "uint8 64"),
    plan_info=(list[int], [0] * 10),
    q=(f"Q[b, hq, d] {ROWS} @cuda", "float16 2 8 16"),
    k=(f"KV{PAGES}", "float8_e4m3fn 7 4 2 16"),
    v=(f"KV{PAGES}", "float8_e4m3fn 7 4 2 16"),
    **PAGE_TABLE,
    o=("out Q[b, hq, d]", None),
    lse=("optional out float32[b, hq]", "float32 2 8"),
    layout=(int, 0),
    window_left=(int, -1),
    enable_pdl=(bool, False),
    gives=["float16 2 8 16"],
    bad=[
        {"v": "float8_e4m3fn 7 4 2 16 / 256 32 16 1"},
        {"q": "float16 2 7 16", "lse": None},
        {"lse": "float32 2 2"},
        {"kv_indices": "int64 7"},
    ],
)
SEQUENCE = "KV[n, h, d] if layout == 0 else [h, n, d]", "float16 2 9 16"
export(
    "single_decode_with_kv_cache",
    "layout in (0, 1) and hq % h == 0",
    q=("Q[hq, d] @cuda", "float16 8 16"),
    k=SEQUENCE,
    v=SEQUENCE,
    tmp=WORKSPACE,
    o=("out Q[hq, d]", None),
    lse=("optional out float32[hq]", None),
    layout=(int, 1),
    window_left=(int, -1),
    gives=["float16 8 16"],
    bad=[{"layout": 0}, {"v": "bfloat16 2 9 16"}, {"v": "float16 2 8 16"}],
)
export(
    "merge_state",
    v_a=(f"{HALF}[n, h, d] @cuda", "float16 5 2 8"),
    s_a=("float32[n, h]", "float32 5 2"),
    v_b=("T[n, h, d]", "float16 5 2 8"),
    s_b=("float32[n, h]", "float32 5 2"),
    v_merged=("out T[n, h, d]", None),
    s_merged=("out float32[n, h]", None),
    gives=["float16 5 2 8", "float32 5 2"],
    bad=[{"s_b": "float32 5 3"}, {"v_b": "float16 5 2 8 / 32 8 1"}],
)
export(
    "concat_mla_k",
    k=(f"out T=float16|bfloat16|{FP8}[n, 128, 192] {ROWS} @cuda", None),
    k_nope=(f"T[n, 128, 128] {ROWS}", "bfloat16 2 128 128"),
    k_rope=(f"T[n, 1, 64] {ROWS}", "bfloat16 2 1 64"),
    gives=["bfloat16 2 128 192"],
    bad=[{"k_rope": "bfloat16 2 2 64"}, {"k_nope": "float32 2 128 128"}],
)

# Sampling.


def seeds(count):
    return {
        "seed_arr": (f"optional int64|uint64[1] | [{count}]", "int64 1"),
        "seed_val": (int, 0),
        "offset_arr": (f"optional int64|uint64[1] | [{count}]", None),
        "offset_val": (int, 0),
    }


export(
    "softmax",
    workspace=WORKSPACE,
    logits=("float32[b, v] @cuda", "float32 2 50"),
    output=("out float32[b, v]", None),
    temperature_arr=("optional float32[b]", "float32 2"),
    temperature_val=(float, 1.0),
    enable_pdl=(bool, False),
    gives=["float32 2 50"],
    bad=[{"temperature_arr": "float32 3"}, {"workspace": None}, {"logits": "float32 50"}],
)
export(
    "top_k_mask_logits",
    logits=("T=float32|float16|bfloat16[b, v] @cuda", "float32 2 50"),
    mask_logits=("out T[b, v]", None),
    top_k_arr=("optional int32[b]", None),
    top_k_val=(int, 5),
    row_states=("mut uint8[_]", "uint8 64"),
    gives=["float32 2 50"],
    bad=[{"top_k_arr": "int32"}, {"top_k_arr": "int32 3"}],
)
export(
    "top_k_top_p_sampling_from_probs",
    "indices is not None or m == b",
    probs=("float32[b, v] @cuda", "float32 2 50"),
    output=(f"out {INDEX}[m]", None),
    valid=("out bool[m]", None),
    indices=("optional I[m]", "int64 6"),
    top_k_arr=("optional I[b]", None),
    top_k_val=(float, 5.0),
    top_p_arr=("optional float32[b]", "float32 2"),
    top_p_val=(float, 0.9),
    deterministic=(bool, True),
    **seeds("m"),
    gives=["int64 6", "bool 6"],
    bad=[
        {"output": "int32 6"},
        {"indices": None},
        {"indices": None, "output": "int32 6"},
        {"seed_arr": "int64 2"},
    ],
)
export(
    "chain_speculative_sampling",
    draft_probs=("float32[b, n, v] @cuda", "float32 2 3 50"),
    draft_token_ids=("int32[b, n]", "int32 2 3"),
    target_probs=("float32[b, n+1, v]", "float32 2 4 50"),
    output_token_ids=("out int32[b, n+1]", None),
    accepted_token_num=("mut int32[b]", "int32 2"),
    emitted_draft_token_num=("mut int32[b]", "int32 2"),
    deterministic=(bool, True),
    **seeds("b"),
    gives=["int32 2 4"],
    bad=[{"target_probs": "float32 2 3 50"}, {"offset_arr": "uint64 3"}, {"seed_arr": "int32 1"}],
)

# Quantisation.

export(
    "packbits",
    "bitorder in ('big', 'little')",
    x=("bool[...] @cuda", "bool 3 7"),
    bitorder=(str, "little"),
    y=("out uint8[cdiv(prod(...), 8)]", None),
    gives=["uint8 3"],
    bad=[{"bitorder": "middle"}, {"y": "uint8 2"}],
)
export(
    "segment_packbits",
    'bitorder == "big" or bitorder == "little"',
    x=("bool[_] @cuda", "bool 20"),
    input_indptr=("int32[b+1]", "int32 3"),
    output_indptr=("int32[b+1]", "int32 3"),
    bitorder=(str, "big"),
    y=("out uint8[_]", "uint8 4"),
    gives=["uint8 4"],
    bad=[{"y": None}, {"output_indptr": "int32 4"}, {"bitorder": ""}],
)
export(
    "nvfp4_kv_quant",
    input=(f"{HALF}[m, 16*g] @cuda", "float16 3 32"),
    global_scale=("float32[] | [1]", "float32 1"),
    fp4_output=("out uint8[m, 8*g]", None),
    block_scales=("out uint8[m, g]", None),
    gives=["uint8 3 16", "uint8 3 2"],
    bad=[{"input": "float16 3 24"}, {"global_scale": "float32 1 / cpu"}],
)
export(
    "nvfp4_kv_dequant",
    fp4_data=("uint8[m, 8*g] @cuda", "uint8 3 16"),
    block_scales=("uint8[m, g]", "uint8 3 2"),
    global_scale=("float32[] | [1]", "float32 1"),
    output=("out float16|bfloat16[m, 16*g]", "bfloat16 3 32"),
    gives=["bfloat16 3 32"],
    bad=[{"output": None}, {"output": "float32 3 32"}, {"block_scales": "uint8 3 1"}],
)
export(
    "fp4_quantize",
    "len(rows) >= 1 and k % vec == 0",
    "vec == 32 if ue8m0 else vec == 16 and global_scale is not None",
    input=("float16|bfloat16|float8_e4m3fn[*rows, k] @cuda", "float16 2 5 48"),
    global_scale=("optional float32[] | [1] | [prod(rows)]", "float32 10"),
    values=("out uint8[*rows, k // 2]", None),
    scales=(
        "out uint8[round_up(prod(rows), 8 if is_8x4 else 128) * round_up(k // vec, 4)] if swizzled"
        " else [prod(rows) * (k // vec)]",
        None,
    ),
    vec=(int, 16),
    ue8m0=(bool, False),
    swizzled=(bool, True),
    is_8x4=(bool, False),
    is_inverse=(bool, False),
    enable_pdl=(bool, False),
    four_over_six=(int, -1),
    gives=["uint8 2 5 24", "uint8 512"],
    bad=[
        {"global_scale": None},
        {"global_scale": "float32 5"},
        {"ue8m0": True},
        {"input": "float16 10 40"},
        {"scales": "uint8 512", "swizzled": False},
    ],
)
export(
    "mxfp8_quantize",
    "len(rows) >= 1 and k % 32 == 0 and alignment % 32 == 0 and layout in (0, 1, 2)",
    input=("float16|bfloat16[*rows, k] @cuda", "bfloat16 5 96"),
    values=("out float8_e4m3fn[*rows, round_up(k, alignment)]", None),
    scales=(
        "out uint8[prod(rows) * round_up(k, alignment) // 32] if layout == 2 else [round_up("
        "prod(rows), 128 if layout == 0 else 8) * round_up(round_up(k, alignment) // 32, 4)]",
        None,
    ),
    layout=(int, 1),
    alignment=(int, 64),
    enable_pdl=(bool, False),
    gives=["float8_e4m3fn 5 128", "uint8 32"],
    bad=[{"alignment": 48}, {"alignment": 0}, {"input": "bfloat16 96"}, {"input": "float16 5 80"}],
)

# Products.

export(
    "bmm_fp8",
    "stride(b, 1) == 1 and stride(b, 2) == k and stride(b, 0) == k*n",
    a=(f"{FP8}[batch, m, k] @cuda", "float8_e4m3fn 2 3 16"),
    b=(f"{FP8}[batch, k, n] strided", "float8_e5m2 2 16 4 / 64 1 16"),
    d=("out D=float16|bfloat16[batch, m, n]", "bfloat16 2 3 4"),
    a_scale=("float32[] | [1]", "float32"),
    b_scale=("float32[] | [1]", "float32"),
    workspace=WORKSPACE,
    bias=("optional D[n]", None),
    gives=["bfloat16 2 3 4"],
    bad=[{"b": "float8_e5m2 2 16 4"}, {"d": None}, {"bias": "float16 4"}],
)
FP4_SCALES = "prod(batch) * round_up({}, 128) * round_up(cdiv(2*k, 16), 4)"
export(
    "fp4_gemm",
    "len(batch) <= 1 and 2*k % 32 == 0 and n % 32 == 0",
    f"prod(first) >= {FP4_SCALES.format('m')} and prod(second) >= {FP4_SCALES.format('n')}",
    mat1=("uint8[*batch, m, k] @cuda", "uint8 2 3 16"),
    mat2=("uint8[*batch, n, k]", "uint8 2 32 16"),
    mat1_scale=("uint8[*first]", "uint8 2 128 4"),
    mat2_scale=("uint8[*second]", "uint8 1024"),
    global_scale=("float32[] | [1]", "float32 1"),
    out=("out float16|bfloat16[*batch, m, n]", "float16 2 3 32"),
    workspace=WORKSPACE,
    tactic=(int, -1),
    gives=["float16 2 3 32"],
    bad=[
        {"mat2": "uint8 32 16"},
        {"mat2": "uint8 2 16 16", "out": "float16 2 3 16"},
        {"mat1_scale": "uint8 2 3 2"},
    ],
)
BLOCK_SCALES = (
    "float32[cdiv({0}, g{0}), cdiv(k, gk)] if major == 'K' else [cdiv(k, gk), cdiv({0}, g{0})]"
)
export(
    "gemm_fp8_nt_groupwise",
    "gm in (1, 128) and gn == gk == 128 and major in ('K', 'MN') and mma_sm in (1, 2)",
    workspace=WORKSPACE,
    a=(f"T={FP8}[m, k] @cuda", "float8_e4m3fn 4 256"),
    b=("T[n, k]", "float8_e4m3fn 128 256"),
    a_scale=(BLOCK_SCALES.format("m"), "float32 2 4"),
    b_scale=(BLOCK_SCALES.format("n"), "float32 2 1"),
    c=("out float16|bfloat16[m, n]", "bfloat16 4 128"),
    gm=(int, 1),
    gn=(int, 128),
    gk=(int, 128),
    major=(str, "MN"),
    mma_sm=(int, 1),
    gives=["bfloat16 4 128"],
    bad=[{"major": "K"}, {"major": "N"}, {"gm": 128}, {"gk": 0}, {"mma_sm": 3}],
)
export(
    "dsv3_router_gemm",
    "1 <= n <= 16 and stride(b, 0) == 1 and stride(b, 1) == 7168",
    a=("bfloat16[n, 7168] @cuda", "bfloat16 2 7168"),
    b=("bfloat16[7168, 256] strided", "bfloat16 7168 256 / 1 7168"),
    out=("out float32[n, 256]", None),
    launch_with_pdl=(bool, False),
    gives=["float32 2 256"],
    bad=[{"b": "bfloat16 7168 256"}, {"a": "bfloat16 17 7168"}],
)

# Mixtures of experts.

export(
    "NoAuxTc",
    "experts % n_group == 0 and n_group <= 32 and topk <= 32",
    "room >= n",
    scores=("T=float16|bfloat16|float32[n, experts] @cuda", "float32 3 64"),
    bias=("float16|bfloat16|float32[experts]", "bfloat16 64"),
    n_group=(int, 8),
    topk_group=(int, 4),
    topk=(int, 6),
    routed_scaling_factor=(float, 2.5),
    topk_values=("out T[n, topk]", None),
    topk_indices=("out int32[n, topk]", None),
    launch_with_pdl=(bool, False),
    routing_replay=("optional out int16[room, topk]", None),
    gives=["float32 3 6", "int32 3 6"],
    bad=[{"topk": 33}, {"n_group": 7}, {"n_group": 64}, {"routing_replay": "int16 2 6"}],
)
FP16, E4M3 = map(tvm_ffi.dtype, ("float16", "float8_e4m3fn"))
PER_EXPERT = "optional float32[e]", None
export(
    "run_moe",
    "cluster_size == 1 and cluster_rank == 0",
    "(fc1_biases is None) == (fc2_biases is None)",
    "d % self.alignment == 0 and inter * self.packing % self.alignment == 0",
    "self.scale_count == (0 if quant_scales is None else len(quant_scales))",
    self=(MoeRunner, MoeRunner(E4M3, E4M3, FP16, 1, 16, 2)),
    output=("out self.output_dtype[n, d]", None),
    input=("self.activation_dtype[n, _] @cuda", "float8_e4m3fn 3 32"),
    token_selected_experts=("int32[n, k]", "int32 3 2"),
    token_final_scales=("optional float32[n, k]", "float32 3 2"),
    fc1_weights=(
        "self.stored_weight_dtype[e, inter * self.packing * (2 if gated else 1), _]",
        "float8_e4m3fn 4 32 32",
    ),
    fc1_biases=("optional self.output_dtype[e, inter * self.packing * (2 if gated else 1)]", None),
    fc2_weights=("self.stored_weight_dtype[e, d, inter]", "float8_e4m3fn 4 32 16"),
    fc2_biases=("optional self.output_dtype[e, d]", None),
    quant_scales=("optional list float32[] | [e]", ["float32 4", "float32"]),
    swiglu_alpha=PER_EXPERT,
    swiglu_beta=PER_EXPERT,
    swiglu_limit=PER_EXPERT,
    cluster_size=(int, 1),
    cluster_rank=(int, 0),
    gated=(bool, True),
    workspace=("optional scratch uint8[_]", None),
    gives=["float16 3 32"],
    bad=[
        {"gated": False},
        {"input": "float16 3 32"},
        {"fc1_biases": "float16 4 32"},
        {"quant_scales": ["float32 4"]},
        {"quant_scales": ["float32 4", "float32 3"]},
        {"self": MoeRunner(E4M3, E4M3, FP16, 1, 128, 2)},
    ],
)
