"""From a generative model of transformers to a file for an app: python -m lowering.llm NAME -o model.litertlm"""

import argparse
import importlib.util
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

from .._cleanup import scratch_folder
from .._command import ConversionError, ConversionWarning, UsageError
from .._convert import FilePath, WeightScheme, convert
from .._report import Report
from ._generate import generate

if TYPE_CHECKING:
    from transformers import PreTrainedModel

__all__ = ["convert_model", "export_programs", "generate"]

Target: TypeAlias = Literal["tflite", "tflite-gpu"]
State: TypeAlias = Literal["explicit", "variables"]
SCHEMES = get_args(WeightScheme)
PREFILL = (128,)


def convert_model(
    name: FilePath,
    output: FilePath,
    *,
    quantize: WeightScheme | None = None,
    block_size: int | None = None,
    cache_length: int | None = None,
    prefill: Sequence[int] = PREFILL,
    target: Target | None = None,
    state: State | None = None,
    adapter: FilePath | None = None,
    text_only: bool = False,
    archives: FilePath | None = None,
    progress: bool = False,
) -> Report:
    """Exports a model of transformers, by its name or folder, and converts it. Its weights are never loaded.

    `adapter` is a LoRA of PEFT to merge. `text_only` leaves out a model's vision. `archives` is a folder in which to
    keep the exported programs, which `lowering convert --weights` fills from any checkpoint of the same model.
    """
    suffix = Path(output).suffix.lower()
    check_request(Path(output), quantize, block_size, prefill, target, state)
    from ._checkpoint import Checkpoint
    from ._programs import Request, programs_of

    def say(stage: str) -> None:
        if progress:
            print(stage, file=sys.stderr, flush=True)

    with scratch_folder() as scratch:
        say(f"reading {name}")
        checkpoint = Checkpoint(name, scratch, adapter, text_only)
        is_for_runner = checkpoint.suits_a_runner(suffix)
        if is_for_runner:
            checkpoint.save_tokenizer(scratch)
        if checkpoint.task == "text" and checkpoint.model.config.get_text_config() is not checkpoint.model.config:
            say("leaving out all but the language model")
        folder = Path(archives or scratch)
        folder.mkdir(parents=True, exist_ok=True)
        saved: list[FilePath] = []
        for program in programs_of(checkpoint, Request(suffix, cache_length, prefill)):
            say(f"exporting {program.name}")
            saved.append(program.save(folder, checkpoint.stored_names))
        say("converting")
        return convert(
            saved,
            output,
            weights=[*checkpoint.files],
            target=target,
            quantize=quantize,
            block_size=block_size,
            tokenizer=scratch if is_for_runner else None,
            state=(state or "variables") if suffix == ".tflite" else None,
            progress=progress and sys.stderr.isatty(),
        )


def export_programs(
    model: "PreTrainedModel", folder: FilePath, *, cache_length: int | None = None, prefill: Sequence[int] = PREFILL
) -> list[Path]:
    """Saves prefill_T.pt2 for each length T, and decode.pt2, with the weights of a causal model that is in memory."""
    from ._programs import Request, text_programs

    return [each.save(Path(folder), {}) for each in text_programs(model, Request(".tflite", cache_length, prefill))]


def check_request(
    output: Path,
    quantize: str | None,
    block_size: int | None,
    prefill: Sequence[int],
    target: str | None,
    state: str | None,
) -> None:
    """An export takes minutes, so what can be refused is refused before it."""
    suffix = output.suffix.lower()
    if suffix not in (".litertlm", ".tflite", ".circle", ".pte"):
        raise UsageError(f"the output ends in .litertlm, .tflite, .circle or .pte, and {output.name} does not")
    if not output.parent.is_dir():
        raise UsageError(f"the folder {output.parent} does not exist")
    if target is not None and (target not in get_args(Target) or suffix not in (".litertlm", ".tflite")):
        raise UsageError("a target goes with a .litertlm or a .tflite, and is tflite or tflite-gpu")
    if state is not None and (state not in get_args(State) or suffix != ".tflite"):
        raise UsageError("a choice of state goes with a .tflite, and is explicit or variables")
    if quantize not in (None, *SCHEMES):
        raise UsageError(f"the schemes for a language model are {', '.join(SCHEMES)}")
    if block_size is not None and (quantize != "dynamic-int4" or block_size <= 0 or block_size % 32):
        raise UsageError("a block size goes with dynamic-int4, and is a multiple of 32")
    if any(count < 2 for count in prefill):
        raise UsageError("a prefill takes at least 2 tokens")
    if not all(map(importlib.util.find_spec, ("torch", "transformers"))):
        raise ConversionError("this needs PyTorch and transformers: pip install 'lowering[llm]'")


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m lowering.llm", description=__doc__)
    parser.add_argument("name", metavar="MODEL", help="a name on the Hugging Face hub, or a folder")
    parser.add_argument("-o", "--output", required=True, help="a .litertlm, .tflite, .circle or .pte file")
    parser.add_argument("-t", "--target", choices=get_args(Target), help="for a .litertlm or a .tflite")
    parser.add_argument("--state", choices=get_args(State), help="for a .tflite (default: variables)")
    parser.add_argument("--quantize", choices=SCHEMES)
    parser.add_argument("--block-size", type=int, metavar="N", help="weights to a scale in dynamic-int4 (default: 32)")
    parser.add_argument(
        "--cache-length", type=int, metavar="N", help="positions (default: 2048, or 512 with an encoder)"
    )
    parser.add_argument(
        "--prefill",
        type=int,
        action="append",
        metavar="T",
        help=f"tokens at once; may be repeated (default: {PREFILL[0]})",
    )
    parser.add_argument("--adapter", metavar="NAME", help="a LoRA of PEFT to merge, by its name or folder")
    parser.add_argument("--text-only", action="store_true", help="leave out the model's vision")
    parser.add_argument("--archives", metavar="FOLDER", help="keep the exported programs there, without their weights")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(parser().parse_args(arguments))
    options["prefill"] = options["prefill"] or PREFILL
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConversionWarning)  # the notes are printed below
            report = convert_model(**options, progress=True)
    except ConversionError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    print(f"wrote {options['output']}: {report.bytes / 1e6:.1f} MB")
    for note in report.brief_notes:
        print(f"note: {note}", file=sys.stderr)
    return 0
