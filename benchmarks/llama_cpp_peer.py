"""Runs conda-forge's llama.cpp on a model of the Llama family. That build has no converter, so this writes the GGUF."""

import json
import subprocess
import tempfile
from pathlib import Path

import gguf
import numpy as np

from timing import ROOT, Speeds, run_once

PREFIX = ROOT / "build-peers" / "llama.cpp"


def program(name: str) -> str:
    if not (PREFIX / "bin" / name).exists():
        create = ["micromamba", "create", "--quiet", "--yes", "--prefix", str(PREFIX), "--override-channels"]
        subprocess.run([*create, "--channel", "conda-forge", "llama.cpp=9222=cpu*"], check=True)
    return str(PREFIX / "bin" / name)


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    model = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))["model"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(model["vocab"], key=model["vocab"].get))
    writer.add_token_merges([" ".join(pair) for pair in model["merges"]])
    writer.add_add_bos_token(False)


def write_gguf(folder: Path, path: Path) -> None:
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_parameters"]["rope_theta"])
    add_tokenizer(writer, folder)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weight in np.load(folder / "weights.npz").items():
        if name.endswith(
            ("q_proj.weight", "k_proj.weight")
        ):  # it rotates neighbours, where transformers rotates halves
            halves = weight.reshape(-1, 2, config["head_dim"] // 2, weight.shape[1])
            weight = halves.swapaxes(1, 2).reshape(weight.shape)
        writer.add_tensor(f"{names.get_name(name.removesuffix('.weight'))}.weight", weight)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def quantized(folder: Path, scheme: str) -> Path:
    whole, path = folder / "float.gguf", folder / f"{scheme}.gguf"
    if not path.exists():
        write_gguf(folder, whole)
        run_once([program("llama-quantize"), str(whole), str(path), scheme])
    return path


def time_file(path: Path, answer: int, prompt: int) -> Speeds:
    """The answer follows the prompt in the cache."""
    bench = [program("llama-bench"), "-m", str(path), "-t", "1", "-r", "1", "--no-warmup", "-o", "json"]
    usages = [
        run_once([*bench, *map(str, work)]) for work in (("-p", prompt, "-n", 0), ("-p", 0, "-n", answer, "-d", prompt))
    ]
    prefill, decode = (json.loads(usage.stdout)[0]["avg_ts"] for usage in usages)
    return Speeds(prefill, decode, max(usage.megabytes for usage in usages))


def logits(path: Path, prefixes: list[str]) -> np.ndarray:
    """It saves only those of a prompt's last token."""
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for prefix in prefixes:
            saving = ["--save-logits", "--logits-output-dir", scratch, "--no-warmup", "--ctx-size", "256"]
            run_once([program("llama-debug"), "-m", str(path), "-t", "1", "-p", prefix, *saving])
            rows.append(np.fromfile(Path(scratch, f"llamacpp-{path.stem}.bin"), np.float32))
    return np.stack(rows)
