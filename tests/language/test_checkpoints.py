"""What lowering.llm makes of tiny checkpoints, which need no download."""

import itertools
import json
import signal
import sys

import numpy as np
import pytest
import torch
import transformers
from ai_edge_litert.compiled_model import CompiledModel
from safetensors.torch import save_file

import lowering
from harness.command import ROOT
from harness.interrupts import Stall
from harness.isolate import isolated
from harness.pte import open_executorch
from harness.tflite import open_signatures
from lowering import llm
from tiny import FAMILIES, tiny_model

SIZES = {"vocab_size": 64, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 1}
SIZES |= {f"{part}_{size}": 2 for part in ("encoder", "decoder") for size in ("layers", "attention_heads", "ffn_dim")}
WHISPER = transformers.WhisperConfig(d_model=8, **SIZES)
BERT = transformers.BertConfig(
    vocab_size=64, hidden_size=8, num_hidden_layers=1, num_attention_heads=2, intermediate_size=8, initializer_range=0.3
)
NO_LANGUAGE_MODELS = {
    "a_decoder_alone": (lambda: transformers.WhisperForCausalLM(WHISPER), "reads an encoder"),
    "masked": (lambda: transformers.BertForMaskedLM(BERT), "depend on the tokens after it"),
    "a_classifier_of_images": (
        lambda: transformers.ResNetModel(transformers.ResNetConfig(hidden_sizes=[4], depths=[1])),
        "generates no text",
    ),
    "without_its_head": (lambda: tiny_model().model, "lm_head.weight"),
}


@pytest.mark.parametrize("name", NO_LANGUAGE_MODELS)
def test_a_checkpoint_that_cannot_continue_text_is_refused(tmp_path, name):
    make, words = NO_LANGUAGE_MODELS[name]
    torch.manual_seed(0)
    make().save_pretrained(tmp_path / "model")
    with pytest.raises(lowering.ConversionError, match=words):
        llm.convert_model(tmp_path / "model", tmp_path / "model.tflite", cache_length=16, prefill=[4])
    assert not (tmp_path / "model.tflite").exists()


LENGTH, PIECE = 320, 40  # long enough for a cache to be read in stretches
TOKENS = np.random.default_rng(0).integers(3, 999, (1, 7 * PIECE + 3))


def assert_follows(model, path):
    """Feeds whole pieces where the file takes them, and then single tokens. A second text must not feel the first."""

    def last_logits():
        if path.suffix == ".pte":
            many = one = open_executorch(path)
        else:
            many, one = open_signatures(path, f"prefill_{PIECE}", "decode")
        takes_many = path.suffix != ".pte" or model.config.model_type not in ("lfm2", "mamba2")
        edges = [*range(0, 7 * PIECE, PIECE if takes_many else 1), *range(7 * PIECE, TOKENS.shape[1] + 1)]
        calls = [*itertools.pairwise(edges), (0, 1)]
        return [
            (end, (one if end - first == 1 else many)([TOKENS[:, first:end], np.arange(first, end)])[0][0, -1])
            for first, end in calls
        ]

    wanted = model(torch.from_numpy(TOKENS), use_cache=False).logits[0].numpy()
    for end, got in isolated(last_logits):
        np.testing.assert_allclose(got, wanted[end - 1], atol=1e-3 * abs(wanted).max())


@pytest.mark.parametrize("suffix", [".tflite", ".pte"])
@pytest.mark.parametrize("kind", FAMILIES)
def test_a_sharded_checkpoint_in_bfloat16_gives_the_logits_of_pytorch(tmp_path, kind, suffix):
    tiny_model(kind, vocab_size=1000, **FAMILIES[kind]).bfloat16().save_pretrained(tmp_path, max_shard_size="100KB")
    report = llm.convert_model(tmp_path, tmp_path / f"a{suffix}", cache_length=LENGTH, prefill=[PIECE])
    assert ("Cond" in report.operators) == (kind != "mamba2")
    model = transformers.AutoModelForCausalLM.from_pretrained(tmp_path, dtype=torch.float32).requires_grad_(False)
    assert_follows(model, tmp_path / f"a{suffix}")


def test_a_circle_file_takes_its_caches_and_returns_them(tmp_path):
    tiny_model(vocab_size=64).save_pretrained(tmp_path)
    prefill, decode = llm.convert_model(tmp_path, tmp_path / "a.circle", cache_length=16, prefill=[4]).entries
    assert len(decode.inputs) == 6 and prefill.inputs[2:] == decode.inputs[2:]


def test_an_explicit_cache_may_have_one_buffer_for_its_input_and_its_output(tmp_path):
    model = tiny_model(vocab_size=1000)
    model.save_pretrained(tmp_path)
    report = llm.convert_model(tmp_path, tmp_path / "a.tflite", cache_length=LENGTH, prefill=[4], state="explicit")
    decode, file = report.entries[1], CompiledModel.from_file(str(tmp_path / "a.tflite"))
    given = {end.name: file.create_input_buffer_by_name("decode", end.name) for end in decode.inputs}
    made = {"logits": file.create_output_buffer_by_name("decode", "logits")}
    for before, after in zip(decode.inputs[2:], decode.outputs[1:], strict=True):
        given[before.name].write(np.zeros(before.shape, np.float32))
        made[after.name] = given[before.name]
    wanted = model(torch.from_numpy(TOKENS), use_cache=False).logits[0].numpy()
    for position, token in enumerate(TOKENS[0]):
        given["input_ids"].write(np.array([[token]]))
        given["cache_position"].write(np.array([position]))
        file.run_by_name("decode", given, made)
        got = made["logits"].read(1000, np.float32)
        np.testing.assert_allclose(got, wanted[position], atol=1e-3 * abs(wanted).max())


def test_a_scan_that_would_forget_its_state_gets_no_prefill(tmp_path):
    tiny_model("mamba", vocab_size=64).save_pretrained(tmp_path)
    assert len(llm.convert_model(tmp_path, tmp_path / "a.tflite", cache_length=16, prefill=[4]).entries) == 1


def test_kept_archives_take_another_checkpoint_of_their_model(tmp_path):
    model = tiny_model("mixtral", vocab_size=1000, **FAMILIES["mixtral"])
    model.save_pretrained(tmp_path / "base")
    llm.convert_model(
        tmp_path / "base", tmp_path / "a.pte", cache_length=LENGTH, prefill=[PIECE], archives=tmp_path / "kept"
    )
    assert (tmp_path / "kept/forward.pt2").stat().st_size < (tmp_path / "base/model.safetensors").stat().st_size / 4
    for weight in model.parameters():
        weight.mul_(torch.rand_like(weight) + 0.5)
    model.save_pretrained(tmp_path / "tuned")
    lowering.convert(tmp_path / "kept/forward.pt2", tmp_path / "b.pte", weights=tmp_path / "tuned")
    assert_follows(model, tmp_path / "b.pte")


def test_a_pickled_checkpoint_converts_too(tmp_path):
    model = tiny_model(vocab_size=1000)
    model.config.save_pretrained(tmp_path)
    torch.save(model.state_dict(), tmp_path / "pytorch_model.bin")
    llm.convert_model(tmp_path, tmp_path / "a.pte", cache_length=LENGTH, prefill=[PIECE])
    assert_follows(model, tmp_path / "a.pte")


@pytest.mark.parametrize(
    ("kind", "layer"), [("llama", "model.layers.1.self_attn.v_proj"), ("gpt2", "transformer.h.0.attn.c_attn")]
)
def test_an_adapter_is_merged(tmp_path, kind, layer):
    model = tiny_model(kind, vocab_size=1000)
    model.save_pretrained(tmp_path)
    weight = model.get_submodule(layer).weight
    weight = weight.T if kind == "gpt2" else weight
    down, up = torch.randn(2, weight.shape[1]) / 4, torch.randn(weight.shape[0], 2) / 4
    factors = {f"base_model.model.{layer}.lora_{name}.weight": each for name, each in (("A", down), ("B", up))}
    adapter = tmp_path / "adapter"
    adapter.mkdir()
    save_file(factors, adapter / "adapter_model.safetensors")
    (adapter / "adapter_config.json").write_text(json.dumps({"peft_type": "LORA", "r": 2, "lora_alpha": 6}))
    llm.convert_model(tmp_path, tmp_path / "a.pte", cache_length=LENGTH, prefill=[PIECE], adapter=adapter)
    weight += 3 * up @ down
    assert_follows(model, tmp_path / "a.pte")
    (adapter / "adapter_config.json").write_text(json.dumps({"peft_type": "LORA", "use_dora": True}))
    with pytest.raises(lowering.ConversionError, match="use_dora"):
        llm.convert_model(tmp_path, tmp_path / "a.pte", adapter=adapter)


def test_an_interrupt_leaves_no_exported_program(tmp_path):
    tiny_model().save_pretrained(tmp_path / "model")
    converter = Stall(tmp_path)
    command = [sys.executable, "-m", "lowering.llm", tmp_path / "model", "-o", tmp_path / "a.pte", "--prefill=4"]
    converter.assert_clean_end(
        command, signal.SIGTERM, LOWERING=str(converter.program), PYTHONPATH=str(ROOT / "python")
    )
