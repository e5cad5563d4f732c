"""Speech, translation and images: one file of several entry points, on both runtimes."""

import subprocess
import wave

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

import lowering
from harness.command import ROOT
from harness.isolate import isolated
from harness.manual import blocks
from harness.pte import open_methods
from harness.tflite import open_signatures
from lowering import llm

pytestmark = pytest.mark.parametrize("suffix", [".tflite", ".pte"])
WHISPER, T5 = "openai/whisper-tiny", "google/flan-t5-small"


def spoken(sentence, path):
    subprocess.run(["espeak-ng", "-s", "130", "-w", path, sentence], check=True)
    with wave.open(str(path)) as file:
        samples, rate = np.frombuffer(file.readframes(file.getnframes()), "int16") / 2**15, file.getframerate()
    return np.interp(np.arange(0, len(samples), rate / 16000), np.arange(len(samples)), samples).astype("float32")


def test_whisper_transcribes_as_pytorch_does(tmp_path, suffix):
    audio, path = spoken("We are going to the park.", tmp_path / "a.wav"), tmp_path / f"whisper{suffix}"
    assert llm.main([WHISPER, "-o", str(path)]) == 0
    processor = transformers.AutoProcessor.from_pretrained(WHISPER)
    features = processor(audio, sampling_rate=16000, return_tensors="pt").input_features
    tokens = transformers.AutoModelForSpeechSeq2Seq.from_pretrained(WHISPER).generate(features)
    wanted = processor.decode(tokens[0], skip_special_tokens=True)
    assert "park" in wanted and isolated(lambda: llm.generate(path, WHISPER, audio=audio)) == wanted


def test_t5_answers_as_pytorch_does_also_in_the_loop_of_the_manual(tmp_path, monkeypatch, suffix):
    monkeypatch.chdir(tmp_path)
    assert llm.main([T5, "-o", f"t5{suffix}"]) == 0
    names = {}
    if suffix == ".tflite":
        for block in blocks("python", [ROOT / "docs/language-models.md"]):
            exec(block, names)
    question = names.get("question", "Translate to German: The house is small.")
    tokenizer = transformers.AutoTokenizer.from_pretrained(T5)
    tokens = transformers.AutoModelForSeq2SeqLM.from_pretrained(T5).generate(**tokenizer(question, return_tensors="pt"))
    wanted = tokenizer.decode(tokens[0], skip_special_tokens=True)
    assert wanted and isolated(lambda: llm.generate(f"t5{suffix}", T5, question)) == wanted == names.get(
        "answer", wanted
    )


def tiny_reader_of_images(folder):
    torch.manual_seed(0)
    special = {
        "fake_image_token": "<fake_token_around_image>",
        "image_token": "<image>",
        "global_image_token": "<global-img>",
    }
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        "HuggingFaceTB/SmolLM2-135M-Instruct", extra_special_tokens=special
    )
    sizes = {
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "initializer_range": 0.3,
    }
    config = transformers.SmolVLMConfig(
        text_config=sizes | {"model_type": "llama", "vocab_size": len(tokenizer), "num_key_value_heads": 1},
        vision_config=sizes | {"image_size": 32, "patch_size": 8},
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        pad_token_id=0,
    )
    model = transformers.AutoModelForImageTextToText.from_config(config).eval().requires_grad_(False)
    tiles = transformers.Idefics3ImageProcessor(size={"longest_edge": 64}, max_image_size={"longest_edge": 32})
    template = "{% for part in messages[0].content %}{{ part.text or '<image>' }}{% endfor %}"
    processor = transformers.Idefics3Processor(tiles, tokenizer, image_seq_len=4, chat_template=template)
    for part in (model, processor):
        part.save_pretrained(folder)
    return model, processor


def test_a_tiny_smolvlm_gives_the_logits_and_the_answer_of_pytorch(tmp_path, suffix):
    model, processor = tiny_reader_of_images(tmp_path)
    path, image = (
        tmp_path / f"a{suffix}",
        Image.fromarray(np.random.default_rng(0).integers(0, 255, (50, 70, 3), "uint8")),
    )
    llm.convert_model(tmp_path, path, cache_length=300)
    given = processor(text="<image>What is it?", images=[image], return_tensors="pt")

    def logits():
        see, embed, decode = (open_methods if suffix == ".pte" else open_signatures)(
            path, "vision_encoder", "token_embedding", "text_decoder"
        )
        tokens = given.input_ids.numpy()
        [rows] = embed([tokens])
        rows[tokens == model.config.image_token_id] = np.concatenate(
            [see([tile[None].numpy()])[0][0] for tile in given.pixel_values[0]]
        )
        return decode([rows, np.arange(tokens.shape[1])])[0][0, -1]

    np.testing.assert_allclose(isolated(logits), model(**given).logits[0, -1], atol=1e-3)
    wanted = processor.decode(model.generate(**given, max_new_tokens=5)[0, -5:], skip_special_tokens=True)
    assert isolated(lambda: llm.generate(path, tmp_path, "What is it?", image=image, max_new_tokens=5)) == wanted
    with pytest.raises(lowering.UsageError, match="--text-only"):
        llm.convert_model(tmp_path, tmp_path / "a.litertlm")
