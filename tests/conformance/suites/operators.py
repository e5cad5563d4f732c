"""The modes, ranks, dtypes and extreme values of operators that PyTorch's own samples leave out."""

import itertools
from functools import partial

import torch
import torch.nn.functional as F

from cases import Suite, case

INF, NAN = float("inf"), float("nan")


def floats(*values):
    return torch.tensor(values, dtype=torch.float32)


def ints(*values, dtype=torch.int32):
    return torch.tensor(values, dtype=dtype)


def relative(function, points):
    """Divides by the true values, so that the tolerance holds for each element and not only the largest."""
    truth = function(points.double()).float()
    return case(lambda x, y: function(x) / y, points, truth, tolerance=1e-5)


def both_signs(low, high):
    sizes = torch.logspace(low, high, 200)
    return torch.cat([sizes, -sizes])


DOMAINS = {
    "log1p": torch.cat([both_signs(-20, -0.01), torch.logspace(0, 30, 50)]),
    "atan": both_signs(-20, 20),
    "asin": both_signs(-20, 0),
    "acos": both_signs(-20, -1e-4),
    "sinh": both_signs(-20, 1.94),
    "cosh": both_signs(-20, 1.94),
    "asinh": both_signs(-20, 30),
    "acosh": torch.logspace(1e-6, 30, 200),
    "atanh": both_signs(-20, -1e-6),
    "erfc": torch.linspace(-5, 9, 400),
    "erfinv": torch.cat([both_signs(-20, -0.01), 1 - torch.logspace(-7, -1, 100)]),
}


def divisions(x, y):
    return x // y, torch.div(x, y, rounding_mode="trunc"), x % y / y, torch.fmod(x, y) / y, x % 2, x // 0.1


def bitwise(x, y):
    return x & y, x | y, x ^ y, ~x, x & 15, x | 5, x >> 4, x << 3


def extreme_pairs(dtype):
    info = torch.iinfo(dtype)
    values = ints(info.min, info.min + 1, info.max // 3, 0, 1, 6, info.max - 1, info.max, dtype=dtype)
    return values[:, None].clone(), values


def grid_samples(image, grid):
    modes = ["bilinear", "nearest"] + ["bicubic"] * (image.dim() == 4)
    options = itertools.product(modes, ["zeros", "border", "reflection"], [False, True])
    return [F.grid_sample(image, grid, *each) for each in options]


def resizes(x):
    options = [("bicubic", False), ("bicubic", True), ("bilinear", True)]
    return [
        F.interpolate(x, mode=mode, antialias=antialias, align_corners=corners, **size)
        for (mode, antialias), corners in itertools.product(options, [False, True])
        for size in ({"size": (4, 17)}, {"scale_factor": (1.7, 0.45)})
    ]


def pads(x):
    amounts = [(2, 1, 0, 3), (-1, 2, 2, -2)]
    return [F.pad(x, each, mode) for each in amounts for mode in ("reflect", "replicate", "circular")]


def pools(x):
    return [
        F.avg_pool3d(x, 3, 2, 1, ceil_mode=True, count_include_pad=False),
        F.avg_pool3d(x, (2, 3, 1), divisor_override=5),
        F.adaptive_avg_pool3d(x, (3, 2, 5)),
        *F.adaptive_max_pool3d(x.round(), (4, 3, 2), return_indices=True),
    ]


def folds(x):
    overlapping = {"kernel_size": (2, 3), "dilation": (2, 1), "padding": 1, "stride": (1, 2)}
    return [F.fold(F.unfold(x, **each), (7, 8), **each) for each in (overlapping, {"kernel_size": 2, "stride": 2})]


def einsums(x, y):
    return [
        torch.einsum("bij,bjk->bki", x, y),
        torch.einsum("...ij,...jk", x, y[:1]),
        torch.einsum("bii->ib", y),
        torch.einsum("bij,bjj,ckj->", x, y, x),
        torch.einsum("i,j", x[0, 0], y[1, 1]),
    ]


def scatters(x, index, source):
    options = itertools.product(["sum", "prod", "mean", "amax", "amin"], [False, True])
    reduced = [x.scatter_reduce(-2, index, source, how, include_self=own) for how, own in options]
    return [*reduced, x.scatter(1, index, 7), x.index_fill(-1, index[0, 0] - 2, 3)]


def orders(x):
    results = [x.sort(stable=True), x.sort(stable=True, descending=True), x.cummax(0), x.cummin(0)]
    return [each.indices for each in results], x.nanmedian(), x.median().isnan(), x.topk(3, largest=False).values


def writes_through_views(x):
    y = x.clone()
    y.diagonal(1).mul_(2)
    y.unfold(0, 2, 2)[1].add_(1)
    y.movedim(0, 1).tensor_split(3)[1].neg_()
    torch.atleast_3d(x, y)[1][0].sub_(3)
    return y


def masked_writes(x, mask, rows):
    each, shared = x.clone(), x.clone()
    each[:, mask] = rows
    shared[:, mask] = rows[0, 0]
    return each, shared


def losses(x, target, weight):
    return [
        F.cross_entropy(x, each, weight, reduction=reduction, label_smoothing=0.2, ignore_index=ignored)
        for each, ignored in ((target, 1), (x.softmax(1), -100))
        for reduction in ("none", "mean", "sum")
    ]


def bags(table, index, offsets):
    options = itertools.product(["sum", "mean", "max"], [None, -1, 2], [False, True])
    return [
        F.embedding_bag(index, table, offsets, mode=mode, padding_idx=padding, include_last_offset=closed)
        for mode, padding, closed in options
    ]


def windows(x):
    return x * torch.hann_window(9), x * torch.hamming_window(9, False, 0.6, 0.4), x * torch.blackman_window(9)


def of_scalars(x):
    return *x.sort(), *x.cummax(-1), *x.median(0), *x.mode(), x.cumprod(0), x.logsumexp(0), x.unfold(0, 1, 1)


def with_any_batch(x):
    patches = F.unfold(F.pad(x, (1, 1, 1, 1), "reflect"), 3)
    return torch.einsum("bip,bjp->bij", patches, F.softplus(patches)), F.pad(x, (0, 0, 0, 0, 1, x.shape[0]))


WHOLE = torch.arange(1.0, 200.0)
SPECIAL = floats(-INF, -2, -0.0, 0, 3, INF)

SUITE: Suite = {
    **{name: partial(relative, getattr(torch, name), points) for name, points in DOMAINS.items()},
    "atan2_special": lambda: case(torch.atan2, SPECIAL[:, None].clone(), SPECIAL),
    "hypot_large": lambda: case(torch.hypot, floats(3e30, 0, 1), floats(4e30, 0, 2e30)),
    "log2_exact": lambda: case(lambda x: x.log2().floor(), 2 ** torch.arange(-60.0, 60.0)),
    "divide_multiples": lambda: case(divisions, WHOLE * floats(1, -3, 7)[:, None], WHOLE),
    "remainder_large": lambda: case(lambda x, y: (x % y, x.fmod(y)), torch.randn(300) * 1e9, torch.rand(300) + 1),
    "remainder_int32": lambda: case(torch.remainder, extreme_pairs(torch.int32)[0], ints(-7, -2, 3, 2**31 - 1)),
    "bitwise_int32": lambda: case(bitwise, *extreme_pairs(torch.int32)),
    "bitwise_int8": lambda: case(bitwise, *extreme_pairs(torch.int8)),
    "bitwise_uint8": lambda: case(bitwise, *extreme_pairs(torch.uint8)),
    "bitwise_int64": lambda: case(bitwise, torch.randint(-9999, 9999, (5, 1)), torch.randint(-9999, 9999, (6,))),
    "shifts": lambda: case(lambda x, n: (x << n, x >> n), extreme_pairs(torch.int32)[0], ints(0, 1, 30, 31, 32, 40)),
    "integer_power": lambda: case(torch.pow, ints(-3, -1, 0, 1, 2)[:, None].clone(), ints(-3, -2, 0, 1, 5, 18)),
    "gcd_slowest": lambda: case(torch.gcd, ints(1134903170, 0, -12), ints(1836311903, 0, 18)),
    "grid_sample_2d": lambda: case(grid_samples, (2, 3, 4, 5), (2, 3, 6, 2)),
    "grid_sample_3d": lambda: case(grid_samples, (2, 2, 1, 4, 5), (2, 2, 3, 2, 3)),
    "affine_grid": lambda: case(lambda x: [F.affine_grid(x, (2, 1, 3, 4), each) for each in (False, True)], (2, 2, 3)),
    "resizes": lambda: case(resizes, (1, 2, 11, 9)),
    "pads": lambda: case(pads, (1, 2, 6, 5)),
    "pools_3d": lambda: case(pools, (2, 6, 7, 8)),
    "folds": lambda: case(folds, (2, 3, 7, 8)),
    "einsums": lambda: case(einsums, (2, 3, 4), (2, 4, 4)),
    "scatters": lambda: case(scatters, (3, 4, 5), torch.randint(4, (2, 6, 4)), (3, 7, 4)),
    "scatter_long": lambda: case(
        lambda x, index, source: x.scatter(0, index, source), (30_000,), torch.randperm(30_000)[:3000].clone(), (3000,)
    ),
    "sort_long": lambda: case(lambda x: tuple(x.sort(stable=True)), (torch.randn(2, 3001) * 100).round()),
    "orders_with_nan": lambda: case(orders, floats(2, INF, 2, NAN, -INF, 0, INF, NAN, 1)),
    "writes_through_views": lambda: case(writes_through_views, (4, 5)),
    "masked_writes": lambda: case(masked_writes, (2, 3, 2, 4), torch.eye(3, 2).bool(), (2, 2, 4)),
    "cross_entropy": lambda: case(losses, (3, 4, 5), torch.randint(4, (3, 5)), torch.rand(4)),
    "bags": lambda: case(bags, (5, 3), torch.tensor([4, 1, 2, 2, 0, 4, 3]), torch.tensor([0, 2, 2, 4, 7])),
    "windows": lambda: case(windows, (9,)),
    "of_scalars": lambda: case(of_scalars, ()),
    "with_any_batch": lambda: case(
        with_any_batch,
        (2, 2, 4, 4),
        later_inputs=[(torch.randn(3, 2, 4, 4),)],
        dynamic={0: {0: torch.export.Dim.DYNAMIC}},
        skip=("tosa",),
    ),
}
