"""From a model of transformers to its answers on LiteRT-LM."""

import json
import shutil

import litert_lm
import numpy as np
import pytest
import torch
import transformers
from ai_edge_litert.interpreter import Interpreter

import lowering
from harness.isolate import isolated
from harness.pte import open_methods
from lowering import llm
from tiny import tiny_model

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTIONS = ["What is the capital of France?", "Name three rivers there, and say which is the longest."]
TOKENS = 24


def engine(path):
    cpu = litert_lm.Backend.CPU(thread_count=1)
    return litert_lm.Engine(str(path), backend=cpu, cache_dir=":nocache", enable_benchmark=True)


def answers(path):
    with engine(path) as runtime, runtime.create_conversation(max_output_tokens=TOKENS) as chat:
        return [chat.send_message(question)["content"][0]["text"] for question in QUESTIONS]


@pytest.fixture(scope="module")
def tokenizer():
    return transformers.AutoTokenizer.from_pretrained(MODEL)


def test_the_float_bundle_gives_the_greedy_tokens_of_pytorch(tmp_path, tokenizer):
    """The first prompt takes more than one prefill, and none of them is full."""
    llm.convert_model(MODEL, tmp_path / "model.litertlm", cache_length=256, prefill=[32])
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    messages = []
    for question, answer in zip(QUESTIONS, answers(tmp_path / "model.litertlm"), strict=True):
        messages.append({"role": "user", "content": question})
        prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        wanted = model.generate(**prompt, max_new_tokens=TOKENS, do_sample=False)[0, prompt.input_ids.shape[1] :]
        assert answer == tokenizer.decode(wanted, skip_special_tokens=True)
        messages.append({"role": "assistant", "content": answer})


def test_the_command_of_the_manual_makes_a_bundle_that_answers(tmp_path):
    assert llm.main([MODEL, "-o", str(tmp_path / "model.litertlm"), "--quantize", "dynamic-int4"]) == 0
    assert (tmp_path / "model.litertlm").stat().st_size < 110e6  # so prefill and decode share their weights
    assert "Paris" in answers(tmp_path / "model.litertlm")[0]


def test_a_pte_in_int4_generates_text(tmp_path, tokenizer):
    report = llm.convert_model(MODEL, tmp_path / "model.pte", quantize="dynamic-int4", cache_length=128, prefill=[16])
    assert (tmp_path / "model.pte").stat().st_size < 110e6  # so its methods and its tied table share their weights
    message = {"role": "user", "content": QUESTIONS[0]}
    tokens = tokenizer.apply_chat_template([message], add_generation_prompt=True).input_ids
    prompt = len(tokens)

    def generate():
        prefill, decode = open_methods(tmp_path / "model.pte", "prefill_16", "decode")
        state = [np.zeros(end.shape, end.dtype) for end in report.entries[0].inputs[2:]]
        _, *state = prefill([np.array([tokens[:16]]), np.arange(16), *state])
        for position in range(16, prompt + TOKENS):
            logits, *state = decode([np.array([[tokens[position]]]), np.array([position]), *state])
            tokens.extend([int(logits.argmax())] if position + 1 == len(tokens) else [])
        return tokens[prompt:]

    assert "Paris" in tokenizer.decode(isolated(generate))


@pytest.mark.parametrize("kind", ["llama", "qwen3", "gemma3_text", "mixtral"])
def test_prefill_and_decode_share_a_cache_in_variables(tmp_path, kind):
    model, tokens = tiny_model(kind), np.array([[5, 900, 17, 4, 33, 8]])
    model.save_pretrained(tmp_path / "model")
    llm.convert_model(tmp_path / "model", tmp_path / "model.tflite", cache_length=16, prefill=[4])
    runtime = Interpreter(str(tmp_path / "model.tflite"))
    logits = []
    for name, first, end in [("prefill_4", 0, 4), ("decode", 4, 5), ("decode", 5, 6)]:
        run = runtime.get_signature_runner(name)
        logits += run(input_ids=tokens[:, first:end], cache_position=np.arange(first, end)).values()
    np.testing.assert_allclose(np.concatenate(logits, 1), model(torch.from_numpy(tokens)).logits, atol=1e-3)


def test_a_cache_longer_than_the_sliding_window_is_refused(tmp_path):
    with pytest.raises(lowering.UsageError, match="12 positions in its sliding window"):
        llm.export_programs(tiny_model("gemma3_text", sliding_window=12), tmp_path, cache_length=16, prefill=[4])


@pytest.fixture(scope="module")
def tiny_programs(tmp_path_factory, tokenizer):
    folder = tmp_path_factory.mktemp("tiny")
    tokenizer.save_pretrained(folder)
    llm.export_programs(tiny_model(), folder, cache_length=128, prefill=[8])
    return folder


TEMPLATES = {
    "start_token_once": "{{ bos_token }}{% for m in messages %}{{ m.role + ': ' + m.content + eos_token }}{% endfor %}",
    "start_token_each_turn": "{% for m in messages %}{{ bos_token + m['content'].strip() }}{% endfor %}",
    "macro": "{% macro say(m) %}[{{ m.content }}]{% endmacro %}{% for m in messages %}{{ say(m) }}\n{% endfor %}",
    "no_start_token": "{% for m in messages %}{{ m.content | trim }}{% endfor %}",
    "line_ends": "\r\n{% for m in messages %}\r\n  {% if m %}\r\n{{ m.content }}\r\n{% endif %}{% endfor %}!\r\n",
}


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_chat_has_the_tokens_that_transformers_gives_it(tmp_path, tiny_programs, name):
    folder = shutil.copytree(tiny_programs, tmp_path / "model")
    (folder / "chat_template.jinja").write_bytes(TEMPLATES[name].encode())
    (folder / "generation_config.json").write_text(json.dumps({"eos_token_id": [0, 2]}))
    lowering.convert(list(folder.glob("*.pt2")), tmp_path / "model.litertlm", tokenizer=folder)
    message = {"role": "user", "content": "Grüß dich"}
    wanted = transformers.AutoTokenizer.from_pretrained(folder).apply_chat_template([message]).input_ids
    with engine(tmp_path / "model.litertlm") as runtime, runtime.create_conversation(max_output_tokens=1) as chat:
        start = [] if runtime.bos_token_id is None else [runtime.bos_token_id]
        assert start + runtime.tokenize(chat.render_message_to_string(message)) == wanted
        assert sorted(runtime.eos_token_ids) == [[0], [2]]
