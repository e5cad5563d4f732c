"""Times a language model's prefill and decode on one thread, beside litert-torch's export and llama.cpp."""

import json
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

import llama_cpp_peer
from subjects import environment
from timing import ROOT, Speeds, print_heading, print_row, run_once

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FOLDER = ROOT / "build-language"
CACHE, PREFILL, ANSWER = 2048, 128, 64  # tokens
EARLY, LATE = 128, 1792  # tokens in the chat before the answer

TIME_BUNDLE = f"""
import sys, litert_lm
cpu = litert_lm.Backend.CPU(thread_count=1)
info = litert_lm.Benchmark(sys.argv[1], cpu, int(sys.argv[2]), {ANSWER}, cache_dir=":memory").run()
print(info.last_prefill_tokens_per_second, info.last_decode_tokens_per_second)
"""


@dataclass
class Subject:
    name: str
    path: Path
    run: Callable[[int], Speeds]  # after a prompt of this many tokens
    logits: Callable[[], np.ndarray]


def time_bundle(path: Path, prompt: int) -> Speeds:
    usage = run_once([sys.executable, "-c", TIME_BUNDLE, str(path), str(prompt)])
    prefill, decode = map(float, usage.stdout.split()[-2:])
    return Speeds(prefill, decode, usage.megabytes)


def bundle_logits(path: Path, tokens: np.ndarray) -> np.ndarray:
    """LiteRT-LM shows no logits, so this runs the bundle's model on LiteRT."""
    content = path.read_bytes()
    start = next(page for page in range(0, len(content), 1 << 14) if content[page + 4 : page + 8] == b"TFL3")
    decode = Interpreter(model_content=content[start:], num_threads=1).get_signature_runner("decode")
    inputs = {name: np.zeros(slot["shape"], slot["dtype"]) for name, slot in decode.get_input_details().items()}
    rows = []
    for position, token in enumerate(tokens):
        inputs["tokens"][:], inputs["input_pos"][:] = token, position
        if "mask" in inputs:
            inputs["mask"][:] = np.where(np.arange(CACHE) <= position, 0, -1e30)
        outputs = decode(**inputs)
        rows.append(outputs.pop("logits").ravel())
        inputs |= outputs
    return np.stack(rows)


def divergence(wanted: np.ndarray, got: np.ndarray) -> float:
    logs = [x - np.logaddexp.reduce(x, -1, keepdims=True) for x in (wanted.astype(float), got.astype(float))]
    return float((np.exp(logs[0]) * (logs[0] - logs[1])).sum(-1).mean())


def our_bundle(command: str, scheme: str) -> Path:
    path = FOLDER / f"lowering-{scheme}.litertlm"
    flags = [] if scheme == "float" else ["--quantize", scheme]
    programs = map(str, FOLDER.glob("*.pt2"))
    run_once([command, "convert", *programs, "-o", str(path), "--tokenizer", str(FOLDER), *flags])
    return path


def their_bundle(scheme: str, recipe: str) -> Path:
    """Kept between runs, since it takes minutes."""
    folder = FOLDER / f"litert-torch-{scheme}"
    if not (folder / "model.litertlm").exists():
        export = [environment("peer-litert-torch"), "-m", "litert_torch.generative.export_hf", MODEL, str(folder)]
        run_once(
            [*export, f"--cache_length={CACHE}", f"--prefill_lengths=[{PREFILL}]", f"--quantization_recipe={recipe}"]
        )
    return folder / "model.litertlm"


def subjects_of(command: str, tokens: np.ndarray) -> list[Subject]:
    bundles = {
        f"lowering, {scheme}": our_bundle(command, scheme) for scheme in ("float", "dynamic-int8", "dynamic-int4")
    }
    for scheme, recipe in {"float": "", "int8": "dynamic_wi8_afp32", "int4": "dynamic_wi4b32_afp32"}.items():
        bundles[f"litert-torch, {scheme}"] = their_bundle(scheme, recipe)
    found = [
        Subject(name, path, partial(time_bundle, path), partial(bundle_logits, path, tokens))
        for name, path in bundles.items()
    ]
    prefixes = json.loads((FOLDER / "prefixes.json").read_text(encoding="utf-8"))
    for scheme in ("Q8_0", "Q5_1", "Q4_0"):
        path = llama_cpp_peer.quantized(FOLDER, scheme)
        run = partial(llama_cpp_peer.time_file, path, ANSWER)
        found.append(Subject(f"llama.cpp, {scheme}", path, run, partial(llama_cpp_peer.logits, path, prefixes)))
    return found


def median_of(runs: Sequence[Speeds]) -> Speeds:
    return Speeds(*map(statistics.median, zip(*runs, strict=True)))


def measure(command: str, runs: int) -> None:
    if not (FOLDER / "reference.npz").exists():
        export = [environment("torch"), f"{ROOT}/benchmarks/language_export.py", MODEL, str(FOLDER)]
        subprocess.run([*export, str(CACHE), str(PREFILL)], check=True)
    reference = np.load(FOLDER / "reference.npz")
    subjects = subjects_of(command, reference["tokens"])
    rounds = [[(subject.run(EARLY), subject.run(LATE)) for subject in subjects] for _ in range(runs)]  # in turns

    print(f"{MODEL}, {ANSWER} tokens of answer after {EARLY} and after {LATE}. Medians of {runs} runs.\n")
    speeds = ["prefill, early", "prefill, late", "decode, early", "decode, late"]
    print_heading(["file", "size", *speeds, "peak memory", "KL"])
    for subject, results in zip(subjects, zip(*rounds, strict=True), strict=True):
        early, late = map(median_of, zip(*results, strict=True))
        size, loss = subject.path.stat().st_size / 1e6, divergence(reference["logits"], subject.logits())
        speeds = [f"{early.prefill:.0f}", f"{late.prefill:.0f}", f"{early.decode:.1f}", f"{late.decode:.1f}"]
        print_row([subject.name, f"{size:.0f} MB", *speeds, f"{late.megabytes:.0f} MB", f"{loss:.2g}"])
