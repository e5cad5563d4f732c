"""Images of any size, and other odds of preprocessing."""

from functools import partial

import torch
import torch.nn.functional as F
from torch.export import Dim

from cases import Suite, case


def any_image(function, sizes=((14, 19), (9, 31), (24, 10), (13, 13)), **options):
    """It is exported at the first of the sizes."""
    later = [(torch.randn(2, 2, *size),) for size in sizes[1:]]
    dynamic = {0: {2: Dim.DYNAMIC, 3: Dim.DYNAMIC}}
    return lambda: case(function, (2, 2, *sizes[0]), dynamic=dynamic, later_inputs=later, skip=("tosa",), **options)


def resizes(x, **options):
    height, width = x.shape[2:]
    resize = partial(F.interpolate, x, **options)
    return resize((6, 25)), resize((width + 2, height // 2)), resize(scale_factor=(0.7, 1.5))


def ceil_mode_maxima(x):
    """The export guards whether a size is a multiple of 3, which decides on the last window."""
    return F.max_pool2d(x, 2, 3, 1, 1, True), F.max_pool2d(x, 3, 2, 0, 2, True)


def ceil_mode_averages(x):
    return [F.avg_pool2d(x, 3, 2, 1, True, counts_padding) for counts_padding in (True, False)]


def sampled(x, **options):
    return F.grid_sample(x, x.permute(0, 3, 2, 1), align_corners=False, **options)


def as_bytes(mode, antialias):
    def resize(x):
        return F.interpolate(x, (7, 20), mode=mode, antialias=antialias).float()

    return lambda: case(resize, torch.randint(256, (1, 3, 17, 12), dtype=torch.uint8), tolerance=1.01 / 200)


def bit_casts(x):
    bits = x.view(torch.int32)
    return bits, x.view(torch.uint8), bits.view(torch.int16).view(torch.int8).flip(0).view(torch.float32)


def into_given_tensors(x):
    whole, values, places = torch.zeros(4, 3), torch.empty(2), torch.empty(2, dtype=torch.int64)
    torch.add(x, 1, out=whole[1:3])
    torch.max(x, 1, out=(values, places))
    return whole, values, places, torch.matmul(x, x.T, out=torch.empty(2, 2)), torch.cat([x, x], out=torch.empty(4, 3))


def quantized_warp():
    """The picture is wider than int8 has steps."""
    picture = torch.arange(600.0).mul(0.7).sin().expand(1, 1, 2, 600).contiguous()
    made = case(partial(F.grid_sample, align_corners=False), picture, torch.rand(1, 3, 50, 2) * 2 - 1)
    made.flags, made.tolerance, made.calibration = ("--quantize", "int8"), 0.05, [made.inputs]
    return made


SUITE: Suite = {
    "quantized_warp": quantized_warp,
    "nearest": any_image(resizes),
    "nearest_exact": any_image(partial(resizes, mode="nearest-exact")),
    "bilinear": any_image(partial(resizes, mode="bilinear")),
    "bilinear_corners": any_image(partial(resizes, mode="bilinear", align_corners=True)),
    "bicubic": any_image(partial(resizes, mode="bicubic")),
    "bilinear_antialiased": any_image(partial(resizes, mode="bilinear", antialias=True)),
    "bicubic_antialiased": any_image(partial(resizes, mode="bicubic", antialias=True)),
    "ceil_mode_max": any_image(ceil_mode_maxima, ((14, 19), (10, 31), (25, 8), (13, 13))),
    "ceil_mode_max_of_triples": any_image(ceil_mode_maxima, ((12, 18), (9, 30), (24, 9))),
    "ceil_mode_average": any_image(ceil_mode_averages),
    "adaptive_average": any_image(lambda x: F.adaptive_avg_pool2d(x, (4, 11))),
    "adaptive_max": any_image(lambda x: F.adaptive_max_pool2d(x, (4, 3), return_indices=True)),
    "grid_sample": any_image(sampled),
    "grid_sample_reflected": any_image(partial(sampled, mode="bicubic", padding_mode="reflection"), tolerance=1e-4),
    "scaled_by_size": any_image(lambda x: x / (x.shape[2] / x.shape[3]) + x.shape[2] ** 0.5),
    "bytes_antialiased": as_bytes("bilinear", True),
    "bytes_bilinear": as_bytes("bilinear", False),
    "bytes_bicubic": as_bytes("bicubic", True),
    "bit_casts": lambda: case(bit_casts, (3, 2), skip=("tosa", "exynos", "qualcomm")),
    "integer_bit_casts": lambda: case(
        lambda x: (x.view(torch.int16), x.view(torch.int8).view(torch.int32)),
        torch.randint(256, (2, 8), dtype=torch.uint8),
    ),
    "into_given_tensors": lambda: case(into_given_tensors, (2, 3)),
}
