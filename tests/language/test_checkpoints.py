"""What lowering.llm makes of tiny checkpoints, which need no download."""

import signal
import sys

import numpy as np
import pytest
import torch
import transformers

import lowering
from harness.command import ROOT
from harness.interrupts import Stall
from harness.isolate import isolated
from harness.pte import open_methods
from lowering import llm
from tiny import tiny_model

SIZES = {"vocab_size": 64, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 1}
SIZES |= {f"{part}_{size}": 2 for part in ("encoder", "decoder") for size in ("layers", "attention_heads", "ffn_dim")}
WHISPER = transformers.WhisperConfig(d_model=8, **SIZES)
BERT = transformers.BertConfig(
    vocab_size=64, hidden_size=8, num_hidden_layers=1, num_attention_heads=2, intermediate_size=8, initializer_range=0.3
)
NO_LANGUAGE_MODELS = {
    "whisper": (lambda: transformers.WhisperForConditionalGeneration(WHISPER), "reads an encoder"),
    "bart": (lambda: transformers.BartModel(transformers.BartConfig(d_model=8, **SIZES)), "reads an encoder"),
    "a_decoder_alone": (lambda: transformers.WhisperForCausalLM(WHISPER), "reads an encoder"),
    "masked": (lambda: transformers.BertForMaskedLM(BERT), "depend on the tokens after it"),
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


def test_a_pte_gives_the_logits_of_pytorch_in_a_default_module(tmp_path):
    model, tokens = tiny_model(), np.array([[5, 900, 17, 4, 33, 8]])
    model.save_pretrained(tmp_path / "model")
    prefill, decode = llm.convert_model(tmp_path / "model", tmp_path / "a.pte", cache_length=16, prefill=[4]).entries
    assert prefill.inputs[2:] == decode.inputs[2:]

    def run_all():
        many, one = open_methods(tmp_path / "a.pte", "prefill_4", "decode")
        state, logits = [np.zeros(end.shape, end.dtype) for end in decode.inputs[2:]], []
        for run, first, end in [(many, 0, 4), (one, 4, 5), (one, 5, 6)]:
            latest, *state = run([tokens[:, first:end], np.arange(first, end), *state])
            logits.append(latest)
        return np.concatenate(logits, 1)

    np.testing.assert_allclose(isolated(run_all), model(torch.from_numpy(tokens)).logits, atol=1e-3)


def test_an_interrupt_leaves_no_exported_program(tmp_path):
    tiny_model().save_pretrained(tmp_path / "model")
    converter = Stall(tmp_path)
    command = [sys.executable, "-m", "lowering.llm", tmp_path / "model", "-o", tmp_path / "a.pte", "--prefill=4"]
    converter.assert_clean_end(
        command, signal.SIGTERM, LOWERING=str(converter.program), PYTHONPATH=str(ROOT / "python")
    )
