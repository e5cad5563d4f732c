"""The programs that each task needs, and how they are saved."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.export import Dim, ExportedProgram
from torch.export.graph_signature import InputKind
from transformers import AutoFeatureExtractor, PreTrainedModel

from .._command import ConversionError, UsageError, explained
from . import _modules as modules
from ._checkpoint import Checkpoint
from ._modules import some_tokens

CACHE_LENGTH, LENGTH_WITH_ENCODER = 2048, 512
CROSS_ATTENTION = ("encoder_attn", "crossattention")  # what transformers calls a layer that reads an encoder


@dataclass
class Request:
    suffix: str
    cache_length: int | None
    prefill: Sequence[int]

    def length_for(self, model: PreTrainedModel, usual: int) -> int:
        limit = most_positions(model)
        if self.cache_length is None:
            return min(usual, limit or usual)
        if self.cache_length < 2:
            raise UsageError("a cache has at least 2 positions")
        if limit and self.cache_length > limit:
            raise UsageError(f"the model has {limit} positions, so its cache cannot have {self.cache_length}")
        return self.cache_length

    def longest_prefill(self, length: int) -> int:
        longest = max(self.prefill, default=1)
        if length <= longest:
            raise UsageError(f"a cache of {length} positions has no room for a prefill of {longest}")
        return longest


@dataclass
class Program:
    name: str
    module: modules.Part
    inputs: tuple[torch.Tensor, ...]
    dynamic_shapes: tuple[Any, ...] | None = None

    def save(self, folder: Path, stored_names: Mapping[str, str]) -> Path:
        path = folder / f"{self.name}.pt2"
        with exporting(self.module.model):
            program = torch.export.export(self.module, self.inputs, dynamic_shapes=self.dynamic_shapes)
            use_stored_names(program, stored_names)
            for name, buffer in program.state_dict.items():
                if name.startswith("memory."):
                    program.state_dict[name] = torch.zeros((), dtype=buffer.dtype).expand(buffer.shape)
            torch.export.save(program, path)
        return path


@contextmanager
def fixed_rotary_frequencies(model: PreTrainedModel) -> Iterator[None]:
    """Some would change past most_positions(), which no cache reaches, and an export cannot follow that."""
    changing = {
        each: each.rope_type for each in model.modules() if getattr(each, "rope_type", None) in ("longrope", "dynamic")
    }
    try:
        for module in changing:
            module.rope_type = "default"
        yield
    finally:
        for module, kind in changing.items():
            module.rope_type = kind


@contextmanager
def exporting(model: PreTrainedModel) -> Iterator[None]:
    with (
        explained(f"cannot export this {type(model).__name__}"),
        fixed_rotary_frequencies(model),
        torch.no_grad(),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")  # they are about PyTorch's own workings
        yield


def use_stored_names(program: ExportedProgram, stored_names: Mapping[str, str]) -> None:
    """So that `--weights` finds each weight under its name in the checkpoint."""
    renamed = {}
    for spec in program.graph_signature.input_specs:
        own = spec.target or ""
        if spec.kind == InputKind.PARAMETER and own.removeprefix("model.") in stored_names:
            spec.target = stored_names[own.removeprefix("model.")]
            renamed[spec.target] = program.state_dict.pop(own)
    program.state_dict.update(renamed)


def most_positions(model: PreTrainedModel) -> int | None:
    """Some models change their rotary frequencies past a length, after which a cache no longer holds."""
    config = model.config.get_text_config(decoder=True)
    limits = [getattr(config, key, None) for key in ("max_position_embeddings", "max_target_positions")]
    rope = getattr(config, "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":
        limits.append(rope.get("original_max_position_embeddings"))
    return min((limit for limit in limits if limit and limit > 0), default=None)


def require_causal(model: PreTrainedModel) -> None:
    """A cache serves only a model whose logits follow from the tokens so far, and from nothing else."""
    name = model.name_or_path or type(model).__name__
    if model.config.is_encoder_decoder or any(path.endswith(CROSS_ATTENTION) for path, _ in model.named_modules()):
        raise ConversionError(f"{name} has a decoder that reads an encoder, and is no use without it")
    parts = model.get_decoder().modules()
    if any(getattr(part, trait, True) is False for part in parts for trait in ("is_causal", "is_decoder")):
        raise ConversionError(f"{name} is no causal language model: a token's logits depend on the tokens after it")


def any_count(most: int) -> tuple[dict[int, Any], dict[int, Any]]:
    """For tokens along axis 1, and their positions."""
    count = Dim("tokens", min=1, max=most)
    return {1: count}, {0: count}


def carries_state_on(decoder: modules.TextDecoder, inputs: tuple[torch.Tensor, ...]) -> bool:
    """Some scans of transformers, such as the first Mamba's, start from zero whenever they are given several tokens."""
    with exporting(decoder.model):
        program = torch.export.export(decoder, inputs)
    clearings = [node for node in program.graph.nodes if node.target == torch.ops.aten.masked_fill_.Scalar]
    states = [node for node in clearings if node.args[0].name in program.graph_signature.inputs_to_buffers]
    return all(any(user.target != torch.ops.aten.copy_.default for user in state.users) for state in states)


def text_programs(model: PreTrainedModel, request: Request) -> list[Program]:
    """Padding would move a recurrent state, and its scans have fixed lengths, so runners feed it single tokens."""
    length = request.length_for(model, CACHE_LENGTH)
    longest = request.longest_prefill(length)
    require_causal(model)
    with exporting(model):
        decoder = modules.TextDecoder(model, length, gives_last=request.suffix == ".pte")

    def taking(count: int) -> tuple[torch.Tensor, ...]:
        return some_tokens(count), torch.arange(count)

    if request.suffix == ".pte":
        if decoder.memory.is_recurrent or longest == 1:
            return [Program("forward", decoder, taking(1))]
        return [Program("forward", decoder, taking(longest), any_count(longest))]
    has_prefill = not decoder.memory.is_recurrent or (
        request.suffix != ".litertlm" and carries_state_on(decoder, taking(2))
    )
    counts = sorted(set(request.prefill)) if has_prefill else []
    return [
        *(Program(f"prefill_{count}", decoder, taking(count)) for count in counts),
        Program("decode", decoder, taking(1)),
    ]


def image_programs(model: PreTrainedModel, request: Request) -> list[Program]:
    """The decoder takes a whole prompt at once, as ExecuTorch's runner for such models hands it over."""
    length = request.length_for(model, CACHE_LENGTH)
    vision, width = model.config.vision_config, model.config.get_text_config().hidden_size
    tile = torch.zeros(1, vision.num_channels, vision.image_size, vision.image_size)
    with exporting(model):
        decoder = modules.EmbeddingDecoder(model, length, gives_last=True)
    return [
        Program("vision_encoder", modules.VisionEncoder(model), (tile,)),
        Program("token_embedding", modules.TokenEmbedding(model), (some_tokens(2),), any_count(length)[:1]),
        Program("text_decoder", decoder, (torch.zeros(1, 2, width), torch.arange(2)), any_count(length)),
    ]


def encoder_decoder_programs(checkpoint: Checkpoint, request: Request) -> list[Program]:
    model = checkpoint.model
    length = request.length_for(model, LENGTH_WITH_ENCODER)
    with exporting(model):
        decoder = modules.CrossDecoder(model, length, model.get_encoder().config.hidden_size)
        if checkpoint.task == "speech":
            front = AutoFeatureExtractor.from_pretrained(checkpoint.name, trust_remote_code=False)
            filters = torch.tensor(front.mel_filters.T, dtype=torch.float32)
            listener = modules.SpeechEncoder(model, filters, front.n_fft, front.hop_length)
            encoder = Program("encoder", listener, (torch.zeros(1, front.n_samples),))
            source_length, dynamic_shapes = model.config.max_source_positions, None
        else:
            source_length, count = length, Dim("source", min=1, max=length)
            encoder = Program("encoder", modules.TextEncoder(model), (some_tokens(length),), ({1: count},))
            dynamic_shapes = (None, {2: count}, None)
    layers, heads, _, size = decoder.cross_shape
    encoded = torch.zeros(layers, heads, source_length, size)
    return [encoder, Program("text_decoder", decoder, (some_tokens(1), encoded, torch.arange(1)), dynamic_shapes)]


def programs_of(checkpoint: Checkpoint, request: Request) -> list[Program]:
    if checkpoint.task in ("speech", "translation"):
        return encoder_decoder_programs(checkpoint, request)
    return (image_programs if checkpoint.task == "images" else text_programs)(checkpoint.model, request)
