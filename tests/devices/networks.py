"""Small networks of the kinds that run on an NPU or a microcontroller. Each gives a function and its inputs."""

import torch
import torch.nn.functional as F
from torch import nn


def wake_word():
    stem = nn.Conv2d(1, 12, (6, 4), 2, (2, 1)), nn.ReLU()
    block = nn.Conv2d(12, 12, 3, 1, 1, groups=12), nn.ReLU6(), nn.Conv2d(12, 20, 1), nn.MaxPool2d(2), nn.Hardswish()
    return nn.Sequential(*stem, *block, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(20, 5), nn.Softmax(1)), (
        1,
        1,
        20,
        8,
    )


def resize(**options):
    return lambda: (nn.Upsample(**options), (1, 3, 5, 6))


def transposed(kernel, stride):
    return lambda: (nn.ConvTranspose2d(3, 2, kernel, stride), (1, 3, 4, 5))


def distinct_scores():
    return lambda x: x.argmax(1), torch.rand(1, 5, 3, 4).argsort(1).float()


NETWORKS = {
    "wake_word": wake_word,
    "nearest_twice": resize(scale_factor=2),
    "nearest_eight_times": resize(scale_factor=8),
    "nearest_uneven": resize(size=(7, 15)),
    "bilinear_twice": resize(scale_factor=2, mode="bilinear"),
    "bilinear_four_times": resize(scale_factor=4, mode="bilinear"),
    "bilinear_corners": resize(size=(9, 11), mode="bilinear", align_corners=True),
    "bilinear_uneven": resize(size=(8, 7), mode="bilinear"),
    "transposed": transposed(3, 2),
    "transposed_by_three": transposed(4, 3),
    "transposed_along_time": lambda: (nn.ConvTranspose1d(3, 3, 5, 3), (1, 3, 24)),
    "transposed_unevenly": transposed(3, (1, 2)),
    "transposed_with_gaps": transposed(1, 2),
    "flips": lambda: (lambda x: x.flip(0, 2), (3, 4, 5)),
    "mirrored_border": lambda: (lambda x: F.pad(x, (1, 2, 2, 0), "reflect"), (1, 3, 5, 6)),
    "peaked_softmax": lambda: (lambda x: (x * 3).softmax(1), (6, 7)),
    "long_softmax": lambda: (lambda x: (x * 3).softmax(1), (2, 1000)),
    "inner_argmax": distinct_scores,
    "means_of_a_batch": lambda: (lambda x: x.mean((1, 3)), (2, 3, 4, 5)),
    "norm": lambda: (nn.LayerNorm(16), (2, 5, 16)),
    "prelu": lambda: (nn.Sequential(nn.Conv2d(3, 4, 1), nn.PReLU(4, -0.3)), (1, 3, 5, 6)),
    "long_linear": lambda: (nn.Linear(66_000, 3), (1, 66_000)),
    "long_sum": lambda: (torch.add, (1, 66_000), (1, 66_000)),
    "broadcast": lambda: (lambda x: x.expand(3, 4, 5), (1, 4, 1)),
    "every_other": lambda: (lambda x: x[..., ::2], (1, 3, 4, 7)),
}
