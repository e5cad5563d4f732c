"""Builds a checkpoint's model without its weights, and finds the task that it is for."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypeAlias

import torch
import transformers
from transformers.utils import cached_file

from .._command import ConversionError, UsageError, explained
from .._convert import FilePath
from ._adapter import merge_adapter
from ._weights import StoredWeights

Task: TypeAlias = Literal["text", "translation", "speech", "images"]

# Their decoders read an image as they read text. Others, such as Gemma 3, give it masks or positions of its own.
PLAIN_IMAGE_READERS = ("smolvlm", "idefics3")


def find_file(name: FilePath, file: str) -> Path | None:
    found = cached_file(os.fspath(name), file, _raise_exceptions_for_missing_entries=False)
    return Path(found) if found else None


def task_and_loader(config: transformers.PreTrainedConfig, text_only: bool) -> tuple[Task, Any]:
    kind = type(config)
    if config.model_type == "whisper" and config.is_encoder_decoder:
        return "speech", transformers.AutoModelForSpeechSeq2Seq
    if config.is_encoder_decoder:
        if kind not in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING:
            raise ValueError("its encoder reads neither text nor Whisper's audio; export its parts with torch.export")
        return "translation", transformers.AutoModelForSeq2SeqLM
    if config.get_text_config() is not config and kind in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
        reads_images = config.model_type in PLAIN_IMAGE_READERS and not text_only
        return "images" if reads_images else "text", transformers.AutoModelForImageTextToText
    if kind not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        raise ValueError(f"a {config.model_type} generates no text; export it with torch.export")
    return "text", transformers.AutoModelForCausalLM


@contextmanager
def parameters_without_memory() -> Iterator[None]:
    """The meta device would also empty the buffers, such as rotary frequencies, which no checkpoint holds."""

    def hollow(_module: torch.nn.Module, _name: str, given: torch.nn.Parameter) -> torch.nn.Parameter:
        return given if given.is_meta else torch.nn.Parameter(given.to("meta"), requires_grad=False)

    with torch.nn.modules.module.register_module_parameter_registration_hook(hollow):
        yield


class Checkpoint:
    """`files` hold the weights of `model`, under the names that `stored_names` gives for the model's own."""

    def __init__(self, name: FilePath, scratch: Path, adapter: FilePath | None, text_only: bool) -> None:
        self.name = name
        with explained(f"cannot load {os.fspath(name)}"):
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            self.task, loader = task_and_loader(config, text_only)
            shards = self.download_shards() if getattr(config, "quantization_config", None) is None else []
            if not shards:
                shards = self.save_as_safetensors(loader, scratch / "whole")
            with parameters_without_memory():
                self.model = loader.from_config(config, dtype=torch.float32, trust_remote_code=False).eval()
            weights = StoredWeights(self.model, shards, scratch / "computed")
        self.require_whole(weights.missing())
        if adapter is not None:
            with explained(f"cannot merge the adapter {os.fspath(adapter)}"):
                merge_adapter(
                    weights, find_file(adapter, "adapter_config.json"), find_file(adapter, "adapter_model.safetensors")
                )
        self.stored_names = weights.fill_with_fakes()
        self.files = [*shards, *weights.computed_files]

    def download_shards(self) -> list[Path]:
        if whole := find_file(self.name, "model.safetensors"):
            return [whole]
        index = find_file(self.name, "model.safetensors.index.json")
        names = sorted(set(json.loads(index.read_bytes())["weight_map"].values())) if index else []
        return [Path(cached_file(os.fspath(self.name), name) or name) for name in names]

    def save_as_safetensors(self, loader: Any, folder: Path) -> list[Path]:
        """Only transformers reads a pickled or a quantized checkpoint, and it does so in memory."""
        model, loading = loader.from_pretrained(
            self.name, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
        )
        self.require_whole(sorted(loading["missing_keys"]))
        if getattr(model.config, "quantization_config", None) is not None:
            raise ValueError("its weights stay quantized when transformers loads them; use a checkpoint in floats")
        model.save_pretrained(folder)
        return sorted(folder.glob("*.safetensors"))

    def require_whole(self, missing: list[str]) -> None:
        """transformers would fill those at random."""
        if missing:
            raise ConversionError(
                f"{os.fspath(self.name)} is no whole language model: "
                f"it lacks {len(missing)} of its weights, such as {missing[0]}"
            )

    def suits_a_runner(self, suffix: str) -> bool:
        """Whether the file is for LiteRT-LM or for ExecuTorch's runner, which both need to know the tokenizer."""
        if suffix == ".litertlm" and self.task != "text":
            advice = "write a .tflite or a .pte" + (", or give --text-only" if self.task == "images" else "")
            raise UsageError(f"a bundle only continues text, and {os.fspath(self.name)} is for {self.task}; {advice}")
        if suffix == ".pte" and self.task == "text":
            return any(find_file(self.name, file) for file in ("tokenizer.json", "tokenizer_config.json"))
        return suffix == ".litertlm"

    def save_tokenizer(self, folder: Path) -> None:
        with explained(f"cannot load the tokenizer of {os.fspath(self.name)}"):
            transformers.AutoTokenizer.from_pretrained(self.name, trust_remote_code=False).save_pretrained(folder)
            self.model.config.to_json_file(folder / "config.json")
            generation = self.model.generation_config
            if find_file(self.name, "generation_config.json"):
                generation = transformers.GenerationConfig.from_pretrained(self.name)
            generation.to_json_file(folder / "generation_config.json")
