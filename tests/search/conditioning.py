"""Runs a program with the rounding errors that a right file may have, to see whether PyTorch's result can judge one."""

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

# IEEE 754 settles the results of these, so they are disturbed only where they were rounded.
EXACT = "add sub rsub mul div sqrt sum cumsum mean mm bmm addmm".split()
# These make no new numbers.
PICKING = """_to_copy abs amax amin cat clamp clamp_min clone constant_pad_nd copy fill flip floor ceil round trunc
full_like gather hardtanh index index_fill index_put index_select masked_fill max max_pool2d_with_indices maximum min
minimum neg ones_like relu repeat roll scalar_tensor scatter sort stack topk tril triu where zero zeros_like
_unsafe_view dequantize_per_tensor reflection_pad1d replication_pad1d""".split()
# Quantized, these give one scale to tensors that had their own, which rounds the smaller again.
JOINING = "cat maximum minimum stack where".split()
# Quantized, these have one scale for all that they can give, however little of that a tensor uses.
FIXED_SIZES = {"tanh": 1.0, "sigmoid": 0.5, "_softmax": 0.5}
COMPARING = "eq ne lt le gt ge".split()


def cancellation_in_norm(x, shape, noise):
    """The mean is rounded before it is subtracted: in its last bit by PyTorch, and to the values' scale in integers."""
    variance, mean = torch.var_mean(x.double(), tuple(range(-len(shape), 0)), correction=0, keepdim=True)
    error = mean.abs() * torch.finfo(torch.float32).eps + (noise * x.abs().max() if noise else 0)
    return (error * (variance + 1e-5).rsqrt()).to(x.dtype)


class Disturbed(TorchDispatchMode):
    """Adds noise, as a share of a tensor's largest finite magnitude. With `everywhere`, nothing counts as exact."""

    def __init__(self, noise, seed, everywhere=False):
        super().__init__()
        self.noise, self.everywhere, self.generator = noise, everywhere, torch.Generator().manual_seed(seed // 2)
        self.sign = -1 if seed % 2 else 1  # so that a pair of seeds moves each value both ways

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        result, name = op(*args, **(kwargs or {})), op.overloadpacket.__name__.rstrip("_")
        if not op.is_view and (name not in PICKING or (self.everywhere and name in JOINING)):
            for t in tree_leaves(result):
                if isinstance(t, torch.Tensor) and t.is_floating_point() and t.numel():
                    self.disturb(t, name in EXACT, FIXED_SIZES.get(name, 0) if self.everywhere else 0)
        if name in ("layer_norm", "native_layer_norm"):
            tree_leaves(result)[0].add_(self.sign * cancellation_in_norm(*args[:2], self.noise * self.everywhere))
        if self.everywhere and name in COMPARING and args[0].is_floating_point():
            result ^= self.are_within_a_step(*args)
        return result

    def are_within_a_step(self, left, right):
        """Rounding may decide such a comparison either way, though a few draws of noise do not show it."""
        step = 2 * self.noise * max(left.abs().max(), torch.as_tensor(right).abs().max())
        return (left != right) & ((left - right).abs() < step)

    def disturb(self, t, may_be_exact, least_size=0):
        wide = t.double()
        size = wide.nan_to_num(0, 0, 0).abs().max().clamp(min=least_size)
        if not may_be_exact and not self.everywhere:
            size = size.clamp(min=0.1)  # kernels of exp, log and tanh have an absolute error too
        share = max(self.noise, torch.finfo(t.dtype).eps)
        noise = (torch.rand(t.shape, generator=self.generator) * 2 - 1) * share * size * self.sign
        if may_be_exact and not self.everywhere:
            spare_bits = 4 if t.element_size() == 2 else 8
            steps = wide.frexp().mantissa * 2.0**-spare_bits / torch.finfo(t.dtype).eps
            noise = noise * (steps != steps.round())  # a result with so many zero bits was not rounded
        if t.dtype == torch.float16 and size < torch.finfo(t.dtype).tiny:  # a file in float32 does not underflow
            noise = noise + self.sign * 2.0**-24
        t.copy_(wide + noise)


class Rounded(Disturbed):
    """Rounds to twice the step instead. Unlike noise, that makes neighbours equal, which a norm of them cannot bear."""

    def disturb(self, t, may_be_exact, least_size=0):
        step = 4 * self.noise * t.double().nan_to_num(0, 0, 0).abs().max().clamp(min=least_size)
        offset = torch.rand((), generator=self.generator)
        if step > 0:
            t.copy_(((t.double() / step + offset).round() - offset) * step)


def moves_little(exact, disturbed, share):
    if exact.shape != disturbed.shape or not exact.is_floating_point():
        return torch.equal(exact, disturbed)
    finite = exact.isfinite()
    if not torch.equal(exact[~finite].nan_to_num(0), disturbed[~finite].nan_to_num(0)):
        return False
    wanted, got = exact[finite].double(), disturbed[finite].double()
    return not wanted.numel() or bool((wanted - got).abs().max() <= share * wanted.abs().max())
