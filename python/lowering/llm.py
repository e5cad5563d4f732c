"""From the name of a language model to a file that chats: python -m lowering.llm NAME -o model.litertlm"""

import argparse
import importlib.util
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from ._checkpoint import load_causal_model, require_causal
from ._cleanup import scratch_folder
from ._command import ConversionError, ConversionWarning, UsageError
from ._convert import FilePath, WeightScheme, convert
from ._report import Report

if TYPE_CHECKING:
    from transformers import PreTrainedModel

__all__ = ["convert_model", "export_programs"]

SCHEMES = get_args(WeightScheme)
CACHE_LENGTH = 2048
PREFILL = (128,)


def convert_model(
    name: FilePath,
    output: FilePath,
    *,
    quantize: WeightScheme | None = None,
    block_size: int | None = None,
    cache_length: int | None = None,
    prefill: Sequence[int] = PREFILL,
) -> Report:
    """Exports a causal model of transformers, by its name or folder, and converts it.

    A .litertlm gets the tokenizer too. A .tflite or a .circle keeps the cache in variables. The methods of a .pte take
    and return it, since each has memory of its own in an app.
    """
    check_request(Path(output), quantize, block_size, prefill)
    suffix = Path(output).suffix.lower()
    model = load_causal_model(name)
    with scratch_folder() as folder:
        if suffix == ".litertlm":
            save_tokenizer(name, model, folder)
        return convert(
            [*export_programs(model, folder, cache_length=cache_length, prefill=prefill)],
            output,
            quantize=quantize,
            block_size=block_size,
            tokenizer=folder if suffix == ".litertlm" else None,
            state="variables" if suffix in (".tflite", ".circle") else None,
        )


def save_tokenizer(name: FilePath, model: "PreTrainedModel", folder: Path) -> None:
    from transformers import AutoTokenizer

    try:
        AutoTokenizer.from_pretrained(name, trust_remote_code=False).save_pretrained(folder)
    except (OSError, ValueError) as error:
        raise ConversionError(f"cannot load the tokenizer of {os.fspath(name)}: {error}") from error
    model.config.to_json_file(folder / "config.json")
    model.generation_config.to_json_file(folder / "generation_config.json")


def export_programs(
    model: "PreTrainedModel", folder: FilePath, *, cache_length: int | None = None, prefill: Sequence[int] = PREFILL
) -> list[Path]:
    """Saves prefill_T.pt2 for each length T, and decode.pt2. Each takes tokens and positions, and gives logits."""
    import torch
    from transformers import GenerationConfig
    from transformers.integrations.executorch import TorchExportableModuleWithStaticCache

    length = checked_cache_length(model, cache_length, prefill)
    require_causal(model)
    counts = {f"prefill_{count}": count for count in prefill} | {"decode": 1}
    usual, model.generation_config = model.generation_config, GenerationConfig(cache_implementation="static")
    model.generation_config.use_cache = True
    try:
        module = TorchExportableModuleWithStaticCache(model, batch_size=1, max_cache_len=length)
        for name, count in counts.items():
            inputs = {"input_ids": torch.zeros(1, count, dtype=torch.long), "cache_position": torch.arange(count)}
            with torch.no_grad():
                program = torch.export.export(module, (), inputs, strict=False)
            torch.export.save(program, Path(folder, f"{name}.pt2"))
    finally:
        model.generation_config = usual
    return [Path(folder, f"{name}.pt2") for name in counts]


def checked_cache_length(model: "PreTrainedModel", wanted: int | None, prefill: Sequence[int]) -> int:
    """A window that slides would need a cache that moves, which an exported program does not have."""
    config = model.config.get_text_config()
    limits = {"positions": getattr(config, "max_position_embeddings", None)}
    if "sliding_attention" in (getattr(config, "layer_types", None) or ["sliding_attention"]):
        limits["positions in its sliding window"] = getattr(config, "sliding_window", None)
    known = {what: limit for what, limit in limits.items() if limit and limit > 0}
    length = min([CACHE_LENGTH, *known.values()]) if wanted is None else wanted
    for what, limit in known.items():
        if length > limit:
            raise UsageError(f"the model has {limit} {what}, so its cache cannot have {length}")
    if length <= max(prefill, default=1):
        raise UsageError(f"a cache of {length} positions has no room for a prefill of {max(prefill, default=1)}")
    return length


def check_request(output: Path, quantize: str | None, block_size: int | None, prefill: Sequence[int]) -> None:
    """An export takes minutes, so what can be refused is refused before it."""
    if output.suffix.lower() not in (".litertlm", ".tflite", ".circle", ".pte"):
        raise UsageError(f"the output ends in .litertlm, .tflite, .circle or .pte, and {output.name} does not")
    if not output.parent.is_dir():
        raise UsageError(f"the folder {output.parent} does not exist")
    if quantize not in (None, *SCHEMES):
        raise UsageError(f"the schemes for a language model are {', '.join(SCHEMES)}")
    if block_size is not None and (quantize != "dynamic-int4" or block_size <= 0 or block_size % 32):
        raise UsageError("a block size goes with dynamic-int4, and is a multiple of 32")
    if any(count < 2 for count in prefill):
        raise UsageError("a prefill takes at least 2 tokens")
    if not all(map(importlib.util.find_spec, ("torch", "transformers"))):
        raise ConversionError("this needs PyTorch and transformers: pip install 'lowering[llm]'")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m lowering.llm", description=__doc__)
    parser.add_argument("name", metavar="MODEL", help="a name on the Hugging Face hub, or a folder")
    parser.add_argument("-o", "--output", required=True, help="a .litertlm, .tflite, .circle or .pte file")
    parser.add_argument("--quantize", choices=SCHEMES)
    parser.add_argument("--block-size", type=int, metavar="N", help="weights to a scale in dynamic-int4 (default: 32)")
    parser.add_argument(
        "--cache-length", type=int, metavar="N", help=f"positions (default: {CACHE_LENGTH}, or all that the model has)"
    )
    parser.add_argument(
        "--prefill",
        type=int,
        action="append",
        metavar="T",
        help=f"tokens at once; may be repeated (default: {PREFILL[0]})",
    )
    options = vars(parser.parse_args(arguments))
    options["prefill"] = options["prefill"] or PREFILL
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConversionWarning)  # the notes are printed below
            report = convert_model(**options)
    except ConversionError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    print(f"wrote {options['output']}: {report.bytes / 1e6:.1f} MB")
    for note in report.notes:
        print(f"note: {note}", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main())
