"""A small Llama gives the same logits and gradients with the example's kernel as its norm."""

import copy

import pytest
from support.operators import compiled, differentiable_rmsnorm, need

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
    config = transformers.LlamaConfig(**sizes, num_hidden_layers=2, num_attention_heads=2)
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


@torch.no_grad()
@pytest.mark.parametrize("backend", [None, "inductor"])
def test_logits(models, tokens, backend):
    original, changed = models
    model = compiled(changed, backend) if backend else changed
    torch.testing.assert_close(model(tokens), original(tokens), **TOLERANCE)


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
