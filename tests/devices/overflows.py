"""Programs whose results float16 holds, but whose plain spelling leaves its range on the way."""

import torch
import torch.nn.functional as F
from torch import nn

LOWEST = torch.finfo(torch.float32).min
FIRST_ROW_HIDDEN = torch.tensor([[True] * 6, [True, False] * 3])


class LoudStream(nn.Module):
    """Its residual stream reaches some hundred thousand, as T5's does."""

    def __init__(self):
        super().__init__()
        self.up, self.down, self.norm = nn.Linear(32, 64), nn.Linear(64, 32), nn.RMSNorm(32)
        self.up.weight.data *= 300
        self.down.weight.data *= 2000

    def forward(self, x):
        return self.norm(x + self.down(self.up(self.norm(x)).relu()))


def rotate(positions):
    return (positions[:, None] * torch.tensor([1, 0.37, 0.004])).sin()


OVERFLOWS = {
    "layer_norm": lambda: (lambda x: F.layer_norm(x * 900, (32,)), (1, 5, 32)),
    "rms_norm": lambda: (lambda x: F.rms_norm(x * 900, (32,)), (1, 5, 32)),
    "group_norm": lambda: (lambda x: F.group_norm(x * 900, 2), (1, 4, 5, 6)),
    "instance_norm": lambda: (lambda x: F.instance_norm(x * 900), (1, 4, 30)),
    "variance": lambda: (lambda x: (x * 120).var(-1), (3, 64)),
    "normalize": lambda: (F.normalize, torch.randn(3, 64) * torch.tensor([[0], [1e-3], [5000]])),
    "cosine": lambda: (F.cosine_similarity, torch.randn(9, 64) * 300, (9, 64)),
    "magnitude": lambda: (lambda x: torch.fft.rfft(x * 200).abs(), (2, 32)),
    "softplus": lambda: (lambda x: F.softplus(x * 9) + F.mish(x * 9), (4, 30)),
    "remainder": lambda: (lambda x: x % 3, torch.arange(-20, 20) + 0.25),
    "cast_to_half": lambda: (lambda x: (x * 99).half().float(), (4, 30)),
    "mean_before_a_threshold": lambda: (lambda x: x[0, :8] * (x.mean() < 150), torch.rand(300, 301) * 255),
    "logarithm_of_silence": lambda: (lambda x: (x.relu() + 1e-10).log(), (4, 30)),
    "late_positions": lambda: (rotate, torch.tensor([3, 2049, 7001])),
    "infinite_mask": lambda: (
        lambda x, y: x.masked_fill(y, -torch.inf).softmax(-1).nan_to_num(),
        (2, 6),
        FIRST_ROW_HIDDEN,
    ),
    "lowest_mask": lambda: (lambda x, y: x.masked_fill(y, LOWEST).softmax(-1), (2, 6), FIRST_ROW_HIDDEN),
    "multiplied_mask": lambda: (lambda x, y: (x + y * LOWEST).softmax(-1), (2, 6), FIRST_ROW_HIDDEN),
    "mask_as_input": lambda: (lambda x, y: (x.tanh() + y).softmax(-1), (2, 6), FIRST_ROW_HIDDEN * LOWEST),
    "residual_stream": lambda: (LoudStream(), (1, 5, 32)),
}
