"""A small Llama from `transformers` gives the same results with the example's kernels."""

import copy

import pytest
from support.operators import compiled, differentiable_rmsnorm, need

import tvm_ffi

torch, transformers = need("torch"), need("transformers")
TOLERANCE = {"rtol": 1e-4, "atol": 1e-5}

pytestmark = pytest.mark.tooling


class Norm(torch.nn.Module):
    def __init__(self, operator, original):
        super().__init__()
        self.operator, self.weight, self.eps = operator, original.weight, original.variance_epsilon

    def forward(self, x):
        return self.operator(x, self.weight, eps=self.eps)


class Logits(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, tokens):
        return self.model(tokens, use_cache=False).logits


@pytest.fixture(scope="module")
def models(kernels):
    """The original, and a copy with the kernel in all five norm layers."""
    torch.manual_seed(0)
    sizes = {"vocab_size": 64, "hidden_size": 32, "intermediate_size": 48}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2}
    config = transformers.LlamaConfig(**sizes, num_hidden_layers=2, **heads)
    original = Logits(transformers.LlamaForCausalLM(config))
    names = [name for name, layer in original.named_modules() if "RMSNorm" in type(layer).__name__]
    assert len(names) == 5
    for name in names:
        torch.nn.init.normal_(original.get_submodule(name).weight, mean=1, std=0.5)
    changed, operator = copy.deepcopy(original), differentiable_rmsnorm(kernels.rmsnorm)
    for name in names:
        changed.set_submodule(name, Norm(operator, changed.get_submodule(name)))
    return original, changed


@pytest.fixture
def tokens():
    return torch.randint(64, (2, 7), generator=torch.Generator().manual_seed(1))


def logits_and_gradients(model, tokens):
    logits = model(tokens)
    loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), tokens.flatten())
    return logits, torch.autograd.grad(loss, list(model.parameters()))


@pytest.mark.parametrize("backend", [None, "aot_eager"])
def test_gradients(models, tokens, backend):
    original, changed = models
    model = compiled(changed, backend) if backend else changed
    results = (logits_and_gradients(each, tokens) for each in (model, original))
    torch.testing.assert_close(*results, **TOLERANCE)


def test_exported(models, tokens):
    original, changed = models
    program = torch.export.export(changed, (tokens,))
    assert sum(str(node.target).startswith("tests.") for node in program.graph.nodes) == 5
    other = tokens.flip(1)
    torch.testing.assert_close(program.module()(other), original(other), **TOLERANCE)


@torch.no_grad()
def test_decoding_with_the_paged_cache_needs_one_graph(models, kernels_path, paged, planner_class):
    llama, kernels = models[0].model, tvm_ffi.load_module(kernels_path)
    rotate = transformers.models.llama.modeling_llama.apply_rotary_pos_emb
    page_size, batch, steps = 4, 3, 10

    def norm(layer, x):
        return kernels.rmsnorm(x, layer.weight, eps=layer.variance_epsilon)

    def decode(planner, tokens, positions, slots, caches):
        x = llama.model.embed_tokens(tokens)
        angles = llama.model.rotary_emb(x, positions[:, None])
        for layer, (keys, values) in zip(llama.model.layers, caches, strict=True):
            own, normal = layer.self_attn, norm(layer.input_layernorm, x)
            q, k, v = (
                p(normal).view(batch, -1, 1, 8) for p in (own.q_proj, own.k_proj, own.v_proj)
            )
            q, k = rotate(q, k, *angles)
            paged.append_paged(k[:, :, 0].contiguous(), v[:, :, 0], slots, keys, values)
            x = x + own.o_proj(planner.run(q[:, :, 0].contiguous(), keys, values).flatten(1))
            x = x + layer.mlp(norm(layer.post_attention_layernorm, x))
        return llama.lm_head(norm(llama.model.norm, x))

    decode, planner = compiled(decode, "inductor"), planner_class(page_size)
    caches = [[torch.zeros(9, page_size, 2, 8) for _ in "kv"] for _ in llama.model.layers]
    pages = torch.randperm(9, generator=torch.Generator().manual_seed(2)).view(batch, 3)
    sequences = [[1], [2], [3]]
    for step in range(steps):
        if step == 5:  # One request ends, and a new one takes its pages.
            sequences[1] = [4]
        positions = torch.tensor([len(each) - 1 for each in sequences])
        slots = pages[range(batch), positions // page_size] * page_size + positions % page_size
        planner.plan(pages.int(), positions.int() + 1)
        tokens = torch.tensor([each[-1] for each in sequences])
        with torch.compiler.set_stance("fail_on_recompile" if step else "default"):
            logits = decode(planner, tokens, positions, slots, caches)
        for sequence, found in zip(sequences, logits, strict=True):
            expected = llama(torch.tensor([sequence]), use_cache=False).logits[0, -1]
            torch.testing.assert_close(found, expected, **TOLERANCE)
            sequence.append(found.argmax().item())
