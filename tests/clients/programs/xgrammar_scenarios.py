"""What users do with XGrammar. Each scenario checks what it can and returns the rest."""

import json
import string
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
import xgrammar as xgr

PIECES = ['{"', '":', '",', "name", "age", "true", "é", "Ada Lovelace"]
VOCAB = ["</s>", *string.printable[:95], *PIECES]
SCHEMA = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "age": {"type": "integer", "minimum": 0}},
    "required": ["name", "age"],
}
ANSWER = ['{"', "name", '":', " ", '"', "Ada Lovelace", "é", '",', " ", '"', "age", '":', " ", "3"]
ANSWER += ["6", "}", "</s>"]

TOKENIZER = xgr.TokenizerInfo(VOCAB, stop_token_ids=[0])
COMPILER = xgr.GrammarCompiler(TOKENIZER, max_threads=2)


def new_matcher():
    return xgr.GrammarMatcher(COMPILER.compile_json_schema(json.dumps(SCHEMA)))


def allowed(mask, row=0):
    return [i for i in range(len(VOCAB)) if int(mask[row, i // 32]) >> (i % 32) & 1]


def decode():
    matcher, mask, steps = new_matcher(), xgr.allocate_token_bitmask(1, len(VOCAB)), []
    for piece in ANSWER:
        matcher.fill_next_token_bitmask(mask)
        steps.append(allowed(mask))
        assert VOCAB.index(piece) in steps[-1]
        assert matcher.accept_token(VOCAB.index(piece))
    assert matcher.is_terminated()
    return steps


def scenario_xgrammar_fills_masks_and_accepts_tokens():
    steps = decode()
    assert [VOCAB[i] for i in steps[0]] == ["{", '{"']
    assert steps[-1] == [0]
    return steps


def scenario_xgrammar_masks_logits():
    mask, logits = xgr.allocate_token_bitmask(1, len(VOCAB)), torch.zeros(1, len(VOCAB))
    new_matcher().fill_next_token_bitmask(mask)
    xgr.apply_token_bitmask_inplace(logits, mask)
    assert logits[0].isfinite().nonzero().flatten().tolist() == allowed(mask)
    return allowed(mask)


def scenario_xgrammar_fills_a_numpy_mask():
    mask = np.zeros(xgr.get_bitmask_shape(2, len(VOCAB)), np.int32)
    new_matcher().fill_next_token_bitmask(mask, 1)
    assert not mask[0].any()
    return allowed(mask, 1)


def scenario_xgrammar_rejects_rolls_back_and_forks():
    matcher = new_matcher()
    assert not matcher.accept_token(VOCAB.index("true"))
    assert matcher.accept_string('{"na')
    fork = matcher.fork()
    matcher.rollback(1)
    assert fork.accept_string(b'me": "x"')
    return [matcher.find_jump_forward_string(), fork.is_completed(), list(matcher.stop_token_ids)]


def scenario_xgrammar_batches():
    matchers, mask = [new_matcher(), new_matcher()], xgr.allocate_token_bitmask(2, len(VOCAB))
    batch = xgr.BatchGrammarMatcher(2)
    accepted = batch.batch_accept_token(matchers, [VOCAB.index("{"), VOCAB.index("7")])
    assert list(accepted) == [True, False]
    batch.batch_fill_next_token_bitmask(matchers, mask)
    return [allowed(mask, 0), allowed(mask, 1)]


def scenario_xgrammar_decodes_on_threads():
    with ThreadPoolExecutor(3) as pool:
        runs = [run.result() for run in [pool.submit(decode) for _ in range(3)]]
    assert runs[0] == runs[1] == runs[2]
    return runs[0]


def scenario_xgrammar_prints_and_serializes():
    grammar = xgr.Grammar.union(
        xgr.Grammar.from_regex("a+[0-9]"), xgr.Grammar.from_json_schema(SCHEMA)
    )
    assert str(xgr.Grammar.deserialize_json(grammar.serialize_json())) == str(grammar)
    assert [piece.decode() for piece in TOKENIZER.decoded_vocab] == VOCAB
    return [str(grammar), TOKENIZER.dump_metadata(), TOKENIZER.vocab_type.name]


def scenario_xgrammar_raises_its_own_errors():
    calls = [
        (xgr.InvalidJSONError, xgr.Grammar.deserialize_json, "{"),
        (xgr.DeserializeVersionError, xgr.Grammar.deserialize_json, '{"__VERSION__": "v0"}'),
        (xgr.InvalidStructuralTagError, xgr.Grammar.from_structural_tag, '{"format": 1}'),
        (RuntimeError, xgr.Grammar.from_ebnf, "root ::= missing"),
    ]
    messages = []
    for kind, function, argument in calls:
        try:
            function(argument)
        except Exception as error:
            assert isinstance(error, kind), repr(error)
            # Some messages begin with the time of day.
            messages.append(str(error).rpartition("] ")[2])
    assert len(messages) == len(calls)
    return messages
