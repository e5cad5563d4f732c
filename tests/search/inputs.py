"""Draws the inputs of a random program's calls."""

import torch

FAR_PLACES = (-1, -1, -2, -3, -5, -7, 2, 2, 3, 4, 5, 6, 100, 2**31 - 1, -(2**31), 2**32 + 1, -(2**32))


class Calls:
    """A call has `count` tensors of one rank. To try checks, two places follow them, which are usually 0 and 1."""

    def __init__(self, g):
        self.g, usual = g, g.pick(2, 3, 4, 4, 6)
        self.shape = [g.pick(usual, usual, usual, 1, 2, 5) for _ in range(g.pick(2, 2, 3, 3, 4, 4))]
        is_dynamic = g.chance({"sizes": 1, "checks": 0.4, "rounded": 0, "streams": 0}.get(g.theme, 0.15))
        self.dynamic = g.random.sample(range(len(self.shape)), g.pick(1, 1, 2)) if is_dynamic else []
        dtypes = {"half": g.pick(torch.float16, torch.float16, torch.bfloat16), "integers": torch.int64}
        self.dtype = dtypes.get(g.theme, torch.float32)
        self.gain = g.pick(1, 1, 1, 1e-4, 0.03, 30, 2000) if g.is_quantized or g.theme == "half" else 1
        self.count = g.pick(1, 2, 2, 3)
        self.has_channels_last = len(self.shape) == 4 and g.chance(0.3)
        self.places = f"x{self.count}" if g.theme == "checks" else None

    def dynamic_axes(self):
        return tuple((index, axis) for index in range(self.count) for axis in self.dynamic)

    def tensors(self, lengths, differ):
        """Each dynamic axis has one of the `lengths`, which is the same in all inputs unless they `differ`."""
        drawn = []
        for _ in range(self.count):
            if not drawn or differ:
                sizes = {axis: self.g.pick(*lengths) for axis in self.dynamic}
            x = self.g.draw([sizes.get(axis, size) for axis, size in enumerate(self.shape)], self.dtype, self.gain)
            drawn.append(x.contiguous(memory_format=torch.channels_last) if self.has_channels_last else x)
        return drawn

    def with_places(self, tensors, other):
        return (*tensors, torch.tensor(self.g.pick([0, other], [other, 0]))) if self.places else tuple(tensors)

    def usual(self, number):
        """Dynamic sizes are all equal in the example, and later differ by axis, and at times by input."""
        is_as_example = number == 0 or self.g.theme == "calibrated"
        lengths = [6] if is_as_example else [6, 8, 9, 10, 90 if len(self.dynamic) == 1 else 7]
        tensors = self.tensors(lengths, differ=self.g.theme == "sizes" and number > 1)
        if self.g.theme == "selections" and self.g.chance(0.5 if number else 0.1):
            tensors = [-x.abs() for x in tensors]  # so that nothing is above zero
        return self.with_places(tensors, 1)

    def unusual(self):
        """With other sizes, other values or other places, any of which may make PyTorch raise."""
        kinds = ["values"] * (self.g.theme != "sizes") + ["sizes"] * 2 * bool(self.dynamic)
        kind = self.g.pick(*kinds, *["places"] * 3 * bool(self.places))
        tensors = self.tensors([1, 2, 3, 5, 7, 12, 13] if kind == "sizes" else [6], differ=self.g.chance(0.3))
        if kind == "values":
            gain = self.g.pick(1, -1, 20, -20)
            tensors = [x.abs() * gain for x in tensors]
        return self.with_places(tensors, self.g.pick(*FAR_PLACES) if kind == "places" else 1)
