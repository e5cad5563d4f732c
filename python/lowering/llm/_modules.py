"""The modules that become a file's entry points. Each holds the whole model, so that all name its weights alike."""

import inspect

import torch
from transformers import DynamicCache, EncoderDecoderCache, PreTrainedModel
from transformers.cache_utils import Cache
from transformers.modeling_outputs import BaseModelOutput

from ._memory import Memory

Outputs = dict[str, torch.Tensor]


def some_tokens(count: int) -> torch.Tensor:
    return torch.arange(count)[None] % 2 + 3


class Part(torch.nn.Module):
    def __init__(self, model: PreTrainedModel) -> None:
        super().__init__()
        self.model = model


class TextDecoder(Part):
    """With `gives_last`, it returns only the logits of the last token."""

    def __init__(self, model: PreTrainedModel, length: int, gives_last: bool) -> None:
        super().__init__(model)
        self.gives_last = gives_last
        self.memory = Memory(model, length, lambda cache: self.step(cache, input_ids=some_tokens(2)))

    def step(self, cache: Cache, **given: torch.Tensor) -> Outputs:
        can_skip = self.gives_last and "logits_to_keep" in inspect.signature(self.model.forward).parameters
        logits = self.model(**given, cache=cache, use_cache=True, **({"logits_to_keep": 1} if can_skip else {})).logits
        return {"logits": logits[:, -1:] if self.gives_last else logits}

    def forward(self, input_ids: torch.Tensor, cache_position: torch.Tensor) -> Outputs:
        return self.step(self.memory.cache_at(cache_position[0]), input_ids=input_ids)


class EmbeddingDecoder(TextDecoder):
    def forward(self, embeddings: torch.Tensor, cache_position: torch.Tensor) -> Outputs:
        return self.step(self.memory.cache_at(cache_position[0]), inputs_embeds=embeddings)


class TokenEmbedding(Part):
    def forward(self, input_ids: torch.Tensor) -> Outputs:
        return {"embeddings": self.model.get_input_embeddings()(input_ids)}


class VisionEncoder(Part):
    """For one tile of an image."""

    def forward(self, pixel_values: torch.Tensor) -> Outputs:
        inner = self.model.model
        return {"embeddings": inner.connector(inner.vision_model(pixel_values=pixel_values).last_hidden_state)}


class TextEncoder(Part):
    """Returns the keys and values of every cross-attention, in turn along the first axis."""

    def encoded(self, given: torch.Tensor) -> Outputs:
        cache = EncoderDecoderCache(DynamicCache(), DynamicCache())
        self.model(given, decoder_input_ids=some_tokens(1), cache=cache, use_cache=True)
        layers = cache.cross_attention_cache.layers
        return {"encoder_output": torch.cat([each for layer in layers for each in (layer.keys, layer.values)])}

    def forward(self, input_ids: torch.Tensor) -> Outputs:
        return self.encoded(input_ids)


class SpeechEncoder(TextEncoder):
    """From raw samples, through Whisper's log-mel spectrogram."""

    filters: torch.Tensor

    def __init__(self, model: PreTrainedModel, filters: torch.Tensor, window: int, hop: int) -> None:
        super().__init__(model)
        self.window, self.hop = window, hop
        self.register_buffer("filters", filters, persistent=False)

    def forward(self, audio: torch.Tensor) -> Outputs:
        spectrum = torch.stft(audio, self.window, self.hop, window=torch.hann_window(self.window), return_complex=True)
        powers = spectrum.real[..., :-1].square() + spectrum.imag[..., :-1].square()
        logs = (self.filters @ powers).clamp(min=1e-10).log10()
        return self.encoded((logs.maximum(logs.max() - 8) + 4) / 4)


class CrossDecoder(Part):
    """Its self-attention has a cache. What it reads of the source comes from the encoder's entry point."""

    def __init__(self, model: PreTrainedModel, length: int, width: int) -> None:
        super().__init__(model)
        self.width = width
        self.memory = Memory(model, length, self.first_step)

    def step(self, tokens: torch.Tensor, cache: Cache, cross: DynamicCache, source_length: int) -> torch.Tensor:
        source = BaseModelOutput(
            torch.zeros(1, source_length, self.width)
        )  # only its length counts, once `cross` is filled
        both = EncoderDecoderCache(cache, cross)
        logits: torch.Tensor = self.model(
            encoder_outputs=source, decoder_input_ids=tokens, cache=both, use_cache=True
        ).logits
        return logits

    def first_step(self, cache: Cache) -> None:
        cross = DynamicCache()
        self.step(some_tokens(2), cache, cross, 2)
        self.cross_shape = [2 * len(cross.layers), *cross.layers[0].keys.shape[1:]]

    def forward(self, input_ids: torch.Tensor, encoder_output: torch.Tensor, cache_position: torch.Tensor) -> Outputs:
        cross = DynamicCache()
        for number, pair in enumerate(encoder_output.split(2)):
            cross.update(pair[:1], pair[1:], number)
        return {"logits": self.step(input_ids, self.memory.cache_at(cache_position[0]), cross, encoder_output.shape[2])}
