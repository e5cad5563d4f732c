"""A decoder's caches and recurrent state as the buffers of a module, which is how an export sees state."""

import copy
from collections.abc import Callable
from typing import Any

import torch
from transformers import PreTrainedModel, StaticCache
from transformers import cache_utils as caches

Step = Callable[[caches.Cache], object]

RECURRENT = ("conv_states", "recurrent_states")
COUNTERS = ("cumulative_length", "cumulative_length_linear")


def plain_layer(layer: Any, length: int) -> Any:
    """A window's own cache moves its contents, which no export follows. The mask slides over a plain one too."""
    kind = type(layer)
    if kind in (caches.StaticLayer, caches.StaticSlidingWindowLayer, caches.DummyLayer):
        return caches.StaticLayer(length)
    if kind is caches.LinearAttentionAndStaticSlidingWindowAttentionLayer:
        return caches.LinearAttentionAndStaticFullAttentionLayer(length, layer.number_of_states)
    if kind in (caches.LinearAttentionLayer, caches.LinearAttentionAndStaticFullAttentionLayer):
        return layer
    raise ValueError(f"it keeps its past in a {kind.__name__}, which has no fixed form")


class FirstStep(torch.nn.Module):
    """A cache makes its tensors on first use, so tracing this shows their shapes."""

    def __init__(self, model: PreTrainedModel, length: int, step: Step, made: list[caches.Cache]) -> None:
        super().__init__()
        self.model, self.length, self.step, self.hand_over = model, length, step, made.append

    def forward(self) -> None:
        cache = StaticCache(self.model.config, self.length)
        cache.layers = [plain_layer(layer, self.length) for layer in cache.layers]
        self.step(cache)
        self.hand_over(cache)


class Memory(torch.nn.Module):
    """`step(cache)` calls the decoder on two tokens."""

    def __init__(self, model: PreTrainedModel, length: int, step: Step) -> None:
        super().__init__()
        made: list[caches.Cache] = []
        torch.export.export(FirstStep(model, length, step, made), ())
        self.is_recurrent = False
        self.layers = [self.take_state(number, layer) for number, layer in enumerate(made[0].layers)]
        if not list(self.buffers()):
            raise ValueError("it keeps nothing of earlier tokens in a cache")

    def take_state(self, number: int, layer: Any) -> Callable[[], Any]:
        """Registers the layer's tensors, and returns a function that gives the layer with those buffers."""
        places: list[tuple[str, int | None, str]] = []
        for attribute in ("keys", "values", *RECURRENT):
            held = getattr(layer, attribute, None)
            for index, tensor in held.items() if isinstance(held, dict) else [(None, held)]:
                if tensor is not None:
                    places.append((attribute, index, f"{attribute}_{number}" + (f"_{index}" if index else "")))
                    self.register_buffer(places[-1][2], torch.empty(tensor.shape, dtype=tensor.dtype))
                    self.is_recurrent |= attribute in RECURRENT

        def with_buffers() -> Any:
            fresh = copy.copy(layer)
            for attribute, index, name in places:
                buffer = getattr(self, name)
                setattr(fresh, attribute, buffer if index is None else getattr(fresh, attribute) | {index: buffer})
            return fresh

        return with_buffers

    def cache_at(self, position: torch.Tensor) -> caches.Cache:
        """For a call whose first token is at `position`. Position 0 starts a new text, so it clears recurrent state."""
        for name, buffer in self.named_buffers():
            if name.startswith(RECURRENT):
                buffer.masked_fill_(position == 0, 0)
        layers = [with_buffers() for with_buffers in self.layers]
        for layer in layers:
            for counter in COUNTERS:
                setattr(layer, counter, position.clone())
        return caches.Cache(layers)
