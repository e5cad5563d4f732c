"""From a model of transformers to its answers on LiteRT-LM."""

import json
import shutil

import litert_lm
import pytest
import torch
import transformers

import lowering
from harness.isolate import isolated
from lowering import llm
from tiny import FAMILIES, tiny_model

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
    llm.convert_model(MODEL, tmp_path / "model.litertlm", cache_length=512, prefill=[32])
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


def test_executorchs_runner_takes_a_pte_in_int4(tmp_path, tokenizer):
    """The prompt takes several calls."""
    llm.convert_model(MODEL, tmp_path / "model.pte", quantize="dynamic-int4", cache_length=512, prefill=[16])
    assert (tmp_path / "model.pte").stat().st_size < 110e6  # so its tied table is stored once
    tokenizer.save_pretrained(tmp_path)
    prompt = tokenizer.apply_chat_template(
        [{"role": "user", "content": QUESTIONS[0]}], add_generation_prompt=True, tokenize=False
    )

    def generate():
        from executorch.extension.llm.runner import GenerationConfig, TextLLMRunner

        pieces, settings = [], GenerationConfig(echo=False, max_new_tokens=60, temperature=0.0)
        TextLLMRunner(str(tmp_path / "model.pte"), str(tmp_path / "tokenizer.json")).generate(
            prompt, settings, pieces.append
        )
        return pieces

    pieces = isolated(generate)
    assert "Paris" in "".join(pieces) and len(pieces) < 60  # so it knows its stop token


@pytest.mark.parametrize("kind", ["lfm2", "mamba2"])
def test_a_bundle_with_recurrent_state_holds_one_chat_after_another(tmp_path, kind):
    model, words = tiny_model(kind, **FAMILIES[kind]), transformers.AutoTokenizer.from_pretrained(MODEL)
    words.chat_template = "{% for message in messages %}{{ message.content }}{% endfor %}"
    for part in (model, words):
        part.save_pretrained(tmp_path)
    llm.convert_model(tmp_path, tmp_path / "model.litertlm", cache_length=64, prefill=[8])
    with engine(tmp_path / "model.litertlm") as runtime:
        for question in QUESTIONS:
            prompt = words(question, return_tensors="pt").input_ids
            wanted = model.generate(prompt, max_new_tokens=3, do_sample=False)[0, prompt.shape[1] :]
            with runtime.create_conversation(max_output_tokens=3) as chat:
                assert chat.send_message(question)["content"][0]["text"].strip() == words.decode(wanted).strip()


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
