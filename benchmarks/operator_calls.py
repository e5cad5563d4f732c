"""A call of each operator at a size that ships: a function, and the shapes or the makers of its inputs."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import linalg
from torch.testing._internal import common_methods_invocations as opinfo

Call = tuple[Any, ...]

TOKENS, IMAGE, SOUND, VOLUME = (1, 256, 768), (1, 32, 112, 112), (1, 32, 16000), (1, 16, 16, 32, 32)
ROWS, SCORES, LOGITS, HEADS = (256, 768), (1, 8400), (4, 32000), (1, 12, 256, 64)


def below(limit: int, *shape: int) -> Callable[[], torch.Tensor]:
    return partial(torch.randint, limit, shape)


def shares(*shape: int) -> Callable[[], torch.Tensor]:
    return lambda: torch.rand(shape) * 0.98 + 0.01


def definite() -> torch.Tensor:
    root = torch.randn(64, 8, 8)
    return root @ root.mT + torch.eye(8)


def resized(mode: str, factor: float, **options: bool) -> Callable[[torch.Tensor], torch.Tensor]:
    return partial(F.interpolate, scale_factor=factor, mode=mode, **options)


def elementwise_and_reductions() -> dict[str, Call]:
    """PyTorch lists these itself."""
    calls: dict[str, Call] = {}
    for op in opinfo.op_db:
        is_real = torch.float32 in op.supported_dtypes("cpu")
        x = shares(*TOKENS) if is_real else partial(torch.randint, 1, 9, TOKENS, dtype=torch.int32)
        name = op.full_name.replace("nn.functional.", "")
        if op.variant_test_name or name.startswith(("jiterator", "_", "masked.")):
            continue
        if isinstance(op, opinfo.UnaryUfuncInfo):
            calls[name] = (op.op, x)
        elif isinstance(op, opinfo.BinaryUfuncInfo):
            calls[name] = (op.op, x, x)
        elif isinstance(op, opinfo.ReductionOpInfo):
            calls[name] = (partial(op.op, dim=-1), x)
    return calls


MOVES: dict[str, Call] = {
    "cat": (lambda x, y: torch.cat([x, y], 1), IMAGE, IMAGE),
    "stack": (lambda x, y: torch.stack([x, y], -1), TOKENS, TOKENS),
    "permute": (lambda x: x.permute(0, 2, 3, 1).contiguous(), IMAGE),
    "stepped slice": (lambda x: x[..., ::2, ::2].contiguous(), IMAGE),
    "flip": (lambda x: x.flip(-1), IMAGE),
    "roll": (lambda x: x.roll((3, 3), (2, 3)), IMAGE),
    "rot90": (lambda x: x.rot90(1, (2, 3)), IMAGE),
    "repeat": (lambda x: x.repeat(1, 2, 2), TOKENS),
    "repeat_interleave": (lambda x: x.repeat_interleave(2, -1), TOKENS),
    "pixel_shuffle": (lambda x: F.pixel_shuffle(x, 2), IMAGE),
    "pixel_unshuffle": (lambda x: F.pixel_unshuffle(x, 2), IMAGE),
    "channel_shuffle": (lambda x: F.channel_shuffle(x, 4), IMAGE),
    **{
        f"pad {mode}": (partial(F.pad, pad=(2, 2, 2, 2), mode=mode), IMAGE)
        for mode in ("constant", "reflect", "replicate", "circular")
    },
    "tril": (torch.tril, (12, 256, 256)),
    "diag_embed": (torch.diag_embed, (12, 256)),
    "diagonal": (lambda x: x.diagonal(0, 1, 2).clone(), (12, 256, 256)),
    "as_strided": (lambda x: x.as_strided((1000, 400), (160, 1)).clone(), (160400,)),
    "Tensor.unfold": (lambda x: x.unfold(-1, 400, 160).contiguous(), (1, 160000)),
    "unfold": (lambda x: F.unfold(x, 3, padding=1), (1, 32, 56, 56)),
    "fold": (lambda x: F.fold(x, 56, 3, padding=1), (1, 288, 3136)),
    "fold of frames": (lambda x: F.fold(x, (1, 320 * 499 + 1280), (1, 1280), stride=(1, 320)), (1, 1280, 500)),
    "where": (lambda x, y: torch.where(x > 0, x, y), TOKENS, TOKENS),
    "masked_fill": (lambda x, y: x.masked_fill(y > 0, -1e4), (12, 256, 256), (256, 256)),
}

INDICES: dict[str, Call] = {
    "embedding": (lambda table, i: F.embedding(i, table), (30000, 256), below(30000, 1, 256)),
    "embedding_bag": (lambda table, i: F.embedding_bag(i, table), (30000, 64), below(30000, 128, 32)),
    "one_hot": (lambda i: F.one_hot(i, 1000), below(1000, 256)),
    "index_select": (lambda x, i: x.index_select(-1, i), TOKENS, below(768, 384)),
    "gather": (lambda x, i: x.gather(1, i), ROWS, below(768, *ROWS)),
    "index": (lambda x, i, j: x[0, :, i, j], IMAGE, below(112, 2048), below(112, 2048)),
    "scatter": (lambda x, i, y: x.scatter(1, i, y), ROWS, below(768, 256, 64), (256, 64)),
    "scatter_add": (lambda x, i, y: x.scatter_add(1, i, y), ROWS, below(768, 256, 64), (256, 64)),
    "scatter_reduce": (lambda x, i, y: x.scatter_reduce(1, i, y, "amax"), ROWS, below(768, 256, 64), (256, 64)),
    "index_add": (lambda x, i, y: x.index_add(0, i, y), (3000, 64), below(3000, 12000), (12000, 64)),
    "index_reduce": (lambda x, i, y: x.index_reduce(0, i, y, "amax"), (3000, 64), below(3000, 12000), (12000, 64)),
    "index_put": (lambda x, i, y: x.index_put([i], y), (30000, 32), below(30000, 4000), (4000, 32)),
    "index_fill": (lambda x, i: x.index_fill(1, i, -1e4), LOGITS, below(32000, 500)),
    "masked_scatter": (lambda x, y: x.masked_scatter(x[..., :1] > 0, y), TOKENS, TOKENS),
    "masked_select": (lambda x: x.masked_select(x > 1), TOKENS),
    "nonzero": (lambda x: (x > 2).nonzero(), IMAGE),
    "searchsorted": (lambda x: torch.bucketize(x, torch.linspace(-3, 3, 256)), TOKENS),
    "isin": (torch.isin, below(32000, 32000), below(32000, 512)),
    "histc": (lambda x: x.histc(256, -3, 3), IMAGE),
    "histogram": (lambda x: torch.histogram(x, 256, range=(-3, 3)).hist, IMAGE),
    "unique": (torch.unique, below(500, 8400)),
}

ORDERS: dict[str, Call] = {
    "topk": (lambda x: tuple(x.topk(50)), LOGITS),
    "topk smallest": (lambda x: tuple(x.topk(16, largest=False)), (1024, 1024)),
    "sort": (lambda x: tuple(x.sort()), LOGITS),
    "kthvalue": (lambda x: x.kthvalue(100).values, ROWS),
    "median": (lambda x: x.median(-1).values, ROWS),
    "quantile": (lambda x: x.quantile(0.9, -1), ROWS),
    "mode": (lambda x: x.mode().values, below(20, *ROWS)),
    "max with indices": (lambda x: tuple(x.max(1)), (1, 80, 8400)),
    "cumsum": (lambda x: x.cumsum(-1), SOUND),
    "cumprod": (lambda x: x.cumprod(-1), shares(4096, 64)),
    "cummax": (lambda x: x.cummax(-1).values, ROWS),
    "logcumsumexp": (lambda x: x.logcumsumexp(-1), ROWS),
    "diff": (torch.diff, SOUND),
    "randn": (torch.randn_like, TOKENS),
    "multinomial": (lambda x: torch.multinomial(x, 1), shares(*LOGITS)),
}

LAYERS: dict[str, Call] = {
    "linear": (torch.nn.Linear(768, 768), TOKENS),
    "bmm": (lambda x, y: x @ y.mT, HEADS, HEADS),
    "einsum": (lambda x, y: torch.einsum("bhqd,bhkd->bqkh", x, y), HEADS, HEADS),
    "attention": (F.scaled_dot_product_attention, HEADS, HEADS, HEADS),
    "conv1d": (torch.nn.Conv1d(32, 32, 7, dilation=3), SOUND),
    "conv2d": (torch.nn.Conv2d(32, 32, 3, padding=1), IMAGE),
    "conv2d grouped": (torch.nn.Conv2d(32, 32, 3, groups=8), IMAGE),
    "conv3d": (torch.nn.Conv3d(16, 16, 3), VOLUME),
    "conv_transpose1d": (torch.nn.ConvTranspose1d(32, 16, 8, 4), SOUND),
    "conv_transpose2d": (torch.nn.ConvTranspose2d(32, 16, 4, 2), IMAGE),
    "conv_transpose3d": (torch.nn.ConvTranspose3d(16, 8, 2, 2), VOLUME),
    "lstm": (torch.nn.LSTM(128, 256), (200, 1, 128)),
    "gru": (torch.nn.GRU(128, 256), (200, 1, 128)),
    "max_pool2d": (lambda x: F.max_pool2d(x, 3, 2, 1), IMAGE),
    "max_pool2d with indices": (lambda x: F.max_pool2d(x, 3, 2, 1, return_indices=True), IMAGE),
    "max_unpool2d": (lambda x: F.max_unpool2d(*F.max_pool2d(x, 2, return_indices=True), 2), IMAGE),
    "max_pool3d": (lambda x: F.max_pool3d(x, 2), VOLUME),
    "avg_pool2d": (lambda x: F.avg_pool2d(x, 3, 1, 1), IMAGE),
    "avg_pool3d": (lambda x: F.avg_pool3d(x, 2), VOLUME),
    "adaptive_avg_pool2d": (lambda x: F.adaptive_avg_pool2d(x, 6), IMAGE),
    "adaptive_max_pool2d": (lambda x: F.adaptive_max_pool2d(x, 6), IMAGE),
    **{f"interpolate {mode}": (resized(mode, 1.5), IMAGE) for mode in ("nearest", "bilinear", "bicubic")},
    "interpolate antialias": (resized("bilinear", 0.3, antialias=True), (1, 3, 720, 720)),
    "interpolate trilinear": (resized("trilinear", 2), VOLUME),
    "grid_sample": (partial(F.grid_sample, align_corners=False), IMAGE, shares(1, 112, 112, 2)),
    "affine_grid": (partial(F.affine_grid, size=list(IMAGE), align_corners=False), (1, 2, 3)),
    "layer_norm": (torch.nn.LayerNorm(768), TOKENS),
    "rms_norm": (torch.nn.RMSNorm(768), TOKENS),
    "group_norm": (torch.nn.GroupNorm(8, 32), IMAGE),
    "instance_norm": (F.instance_norm, IMAGE),
    "batch_norm": (torch.nn.BatchNorm2d(32), IMAGE),
    "local_response_norm": (lambda x: F.local_response_norm(x, 5), IMAGE),
    "normalize": (F.normalize, ROWS),
    "softmax": (lambda x: x.softmax(-1), LOGITS),
    "softmax of channels": (lambda x: x.softmax(1), IMAGE),
    "log_softmax": (lambda x: x.log_softmax(-1), LOGITS),
    "logsumexp": (lambda x: x.logsumexp(-1), LOGITS),
    "gelu": (F.gelu, TOKENS),
    "glu": (F.glu, TOKENS),
    "hardswish": (F.hardswish, IMAGE),
    "leaky_relu": (F.leaky_relu, IMAGE),
    "prelu": (torch.nn.PReLU(32), IMAGE),
    "cross_entropy": (F.cross_entropy, LOGITS, below(32000, 4)),
    "cosine_similarity": (F.cosine_similarity, ROWS, ROWS),
    "cdist": (torch.cdist, (1024, 64), (1024, 64)),
    "cdist of order 1": (partial(torch.cdist, p=1), (300, 4), (300, 4)),
    "rfft": (lambda x: torch.fft.rfft(x).abs(), (500, 512)),
    "irfft": (lambda x: torch.fft.irfft(torch.view_as_complex(x)), (500, 257, 2)),
    "fft2": (lambda x: torch.fft.fft2(x).real, (1, 256, 256)),
    "stft": (lambda x: torch.stft(x, 400, 160, window=torch.hann_window(400), return_complex=True).abs(), (160000,)),
    "inverse": (linalg.inv, definite),
    "det": (linalg.det, definite),
    "cholesky": (linalg.cholesky, definite),
    "qr": (lambda x: linalg.qr(x).Q, definite),
    "eigh": (lambda x: tuple(linalg.eigh(x)), definite),
    "svd": (lambda x: tuple(linalg.svd(x)), definite),
}


def all_calls() -> dict[str, Call]:
    return elementwise_and_reductions() | MOVES | INDICES | ORDERS | LAYERS
