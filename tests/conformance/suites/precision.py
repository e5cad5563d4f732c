"""Numbers that are easily lost: wide dtypes, long sums, signs of zero, infinities, and the ends of float32."""

import torch
from torch import fft, nn
from torch.export import Dim
from torchvision import ops

from cases import Suite, case

INF, NAN, LARGEST = float("inf"), float("nan"), torch.finfo(torch.float32).max
FIXED_SIZES = ("tosa", "exynos", "qualcomm")
NO_FLOAT64 = ("tflite", "circle", *FIXED_SIZES)


def any_size(function, axes, first, *others, **options):
    later = [(x,) for x in others]
    return case(function, first, dynamic={0: axes}, later_inputs=later, skip=FIXED_SIZES, **options)


def carrier(x):
    seconds = (torch.arange(x.shape[0]) + 5_000_000).double() / 44100
    return x * torch.cos(2 * torch.pi * 997 * seconds).float()


def in_float64(x):
    wide = x.double()
    gaps = (wide + 1e9).sort().values.diff()
    return gaps.float(), (wide * 1e12 % 7.3).float(), (wide.abs() + 1e10).sqrt().mul(1e6).floor().sub(1e11).float()


def minute_of(x, stamp):
    minute = stamp.item() // 60_000 % 60
    return x + minute, x * (stamp.item() - 1_800_000_000_000)


def since(x, seconds, milliseconds):
    start = seconds[0].item()
    return seconds - start, x * (start - 1.8e9), x + (milliseconds.item() / 1000 - start)


def python_floats():
    seconds = torch.tensor([0.25, 3], dtype=torch.float64) + 1.8e9
    return case(since, (3,), seconds, torch.tensor(1_800_000_002_750), reads_data=True, skip=NO_FLOAT64)


def tone(hertz):
    return torch.cos((hertz / 16000).cumsum(-1) * 2 * torch.pi)


def totals(x):
    return x.sum(), x.mean(-1), x.var()


def tenths(*shape):
    return torch.full(shape, 0.1) + (torch.arange(shape[-1]) % 2) * 0.2


def angles_of_real_bins(x):
    """Both bins are negative, so their angle is pi."""
    x = x - 3 + 2 * (torch.arange(x.shape[-1]) % 2)
    ends = [0, x.shape[-1] // 2]
    return fft.rfft(x).angle()[:, ends], fft.fft(x).angle()[:, ends]


def tests_for_infinity(x, y):
    ratio = x / y
    masked = x + torch.tensor([-LARGEST, -INF, 0, 0])
    return (ratio * 0.5 + 1).isinf(), ratio.nan_to_num(7, 8, 9), (y.log() * 2).isfinite(), masked == -INF


def at_all_scales(function):
    scales = torch.tensor([1e-30, 1e-21, 1, 1e21, 1e30])[:, None, None]
    z, w = (torch.view_as_complex((torch.rand(5, 3, 2) + 0.5) * torch.tensor([1, -1]) * scales) for _ in "zw")
    return case(function, z.clone(), w.clone())


def ranks(x):
    return x.argsort(stable=True), x.argsort(descending=True, stable=True)


def extremes(dtype):
    largest = torch.finfo(dtype).max
    return torch.tensor([NAN, INF, largest, 2, -INF, largest / 2, -largest, INF, NAN], dtype=dtype)


def regions_beside_a_spoilt_cell():
    images = torch.randn(1, 3, 12, 12)
    images[0, :, 10, 10] = torch.tensor([NAN, -INF, 1])
    boxes = torch.tensor([[0, 0.3, 0.2, 5, 6], [0, 8.2, 8.2, 10.9, 10.9]])

    def pool(x, rois):
        pooled = ops.roi_align(x, rois, 1)
        return pooled, pooled.isfinite()

    return case(pool, images, boxes)


def round_trip(x):
    spectrum = fft.rfft(x)
    return spectrum, fft.irfft(spectrum * 1j, x.shape[1])


def layers_in_float64():
    net = nn.Sequential(
        *(nn.Conv2d(2, 4, 3, padding=1), nn.BatchNorm2d(4), nn.Hardswish(), nn.MaxPool2d(2), nn.GroupNorm(2, 4)),
        *(nn.ConvTranspose2d(4, 4, 2, 2), nn.Upsample(scale_factor=1.5, mode="bilinear"), nn.AvgPool2d(3, 2, 1)),
        *(nn.LeakyReLU(), nn.Flatten(2), nn.TransformerEncoderLayer(25, 5, 8, activation="gelu", batch_first=True)),
    )
    return case(net.double(), torch.randn(1, 2, 6, 6, dtype=torch.float64))


SUITE: Suite = {
    "float64_layers": layers_in_float64,
    "float64_known_when_converting": lambda: case(carrier, (500,)),
    "float64_kept": lambda: case(in_float64, (9,), skip=NO_FLOAT64),
    "float64_harmless": lambda: case(lambda x: x.double().softmax(-1).cumsum(-1).float(), (3, 20)),
    "float64_sorted": lambda: case(ranks, extremes(torch.float64), skip=NO_FLOAT64),
    "item_beyond_int32": lambda: case(
        minute_of, (3,), torch.tensor(1_800_000_123_456), reads_data=True, skip=FIXED_SIZES
    ),
    "items_in_float64": python_floats,
    "running_sum": lambda: case(tone, torch.full((2, 50_000), 330.0), tolerance=3e-3),
    "running_sum_of_any_length": lambda: any_size(
        tone, {1: Dim.DYNAMIC}, torch.full((2, 9), 330.0), torch.full((2, 50_000), 330.0), tolerance=3e-3
    ),
    "running_sum_past_an_infinity": lambda: case(
        lambda x: x.cumsum(0), torch.ones(600).index_fill(0, torch.tensor(300), INF)
    ),
    "long_sums": lambda: case(totals, tenths(2, 300_000)),
    "long_sums_of_a_prime_length": lambda: case(totals, tenths(1, 300_007)),
    "long_sums_of_any_length": lambda: any_size(totals, {1: Dim.DYNAMIC}, tenths(2, 6), tenths(2, 300_000)),
    "infinite_quotients": lambda: case(
        tests_for_infinity, torch.tensor([1.0, -2, 3, -4]), torch.tensor([0.0, 0, 5, 1])
    ),
    "complex_moduli": lambda: at_all_scales(lambda z, w: (z.abs().log(), w.log(), z.sgn())),
    "complex_quotients": lambda: at_all_scales(lambda z, w: (z / w, z.reciprocal() * w)),
    "sorted_extremes": lambda: case(ranks, extremes(torch.float32)),
    "huge_remainders": lambda: case(
        lambda x, y: (x % 360, x.fmod(y)), torch.tensor([7e11, -3e20, 5e30, 3e38, 1.5]), torch.rand(5) + 2
    ),
    "regions_beside_a_spoilt_cell": regions_beside_a_spoilt_cell,
    "transform_of_any_long_length": lambda: any_size(
        round_trip, {1: Dim.DYNAMIC(max=40_000)}, *(torch.randn(2, n) for n in (16, 6, 4098, 40_000))
    ),
}
SUITE["complex_transform_of_any_long_length"] = lambda: any_size(
    lambda x: fft.fft(x), {1: Dim.DYNAMIC}, *(torch.randn(2, n) for n in (2500, 3, 4099))
)
for length in (64, 1024, 2310):
    SUITE[f"angles_of_real_bins_{length}"] = lambda n=length: case(angles_of_real_bins, (8, n))
