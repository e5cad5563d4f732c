"""The PyTorch modules behind the samples. Their archives name lines of this file, so regenerate after an edit."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch._higher_order_ops import while_loop


class Cnn(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, 8, 3, stride=2, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(8)
        self.depthwise = nn.Conv2d(8, 8, 3, padding=1, groups=8)
        self.pointwise = nn.Conv2d(8, 8, 1)
        self.head = nn.Linear(8, 10)

    def forward(self, image: Tensor) -> Tensor:
        x = F.relu(self.norm(self.stem(image)))
        x = x + self.pointwise(F.relu(self.depthwise(x)))
        x = F.adaptive_avg_pool2d(F.max_pool2d(x, 2), 1)
        return self.head(x.flatten(1))


class Transformer(nn.Module):
    """One causal block with two heads. The embedding and the output layer share their weight."""

    mask: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(64, 16)
        self.attention_norm = nn.RMSNorm(16, eps=1e-6)
        self.qkv = nn.Linear(16, 48)
        self.mlp = nn.Sequential(nn.LayerNorm(16), nn.Linear(16, 24), nn.GELU(), nn.Linear(24, 16))
        self.head = nn.Linear(16, 64, bias=False)
        self.head.weight = self.embed.weight
        self.register_buffer("mask", torch.full((6, 6), float("-inf")).triu(1))

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.embed(tokens)
        q, k, v = self.qkv(self.attention_norm(x)).view(1, 6, 3, 2, 8).permute(2, 0, 3, 1, 4)
        weights = torch.softmax(q @ k.mT * 8**-0.5 + self.mask, -1)
        x = x + (weights @ v).transpose(1, 2).reshape(1, 6, 16)
        return self.head(x + self.mlp(x))


@torch.library.custom_op("example::scaled_swish", mutates_args=())
def scaled_swish(x: Tensor, beta: float) -> Tensor:
    return x * torch.sigmoid(beta * x)


@scaled_swish.register_fake
def scaled_swish_shape(x: Tensor, beta: float) -> Tensor:
    return torch.empty_like(x)


class CustomOp(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(4, 3)

    def forward(self, x: Tensor) -> Tensor:
        return scaled_swish(self.linear(x), 1.5)


class FeatureMap(nn.Module):
    """Images in and images out, and an input that nothing reads."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv2d(3, 4, 3, padding=1)
        self.second = nn.Conv2d(4, 5, 3)

    def forward(self, image: Tensor, unused: Tensor) -> tuple[Tensor, Tensor]:
        hidden = torch.tanh(self.first(image))
        return self.second(hidden), hidden


class Sequences(nn.Module):
    """Exported for any batch and any length."""

    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(4, 6)

    def forward(self, x: Tensor) -> Tensor:
        y = torch.tanh(self.linear(x))
        return y - y.mean(1, keepdim=True)


class StreamingConv(nn.Module):
    """Keeps the end of each chunk for the next. That state does not start at zero."""

    history: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv1d(3, 4, 3)
        self.register_buffer("history", torch.randn(1, 3, 2))

    def forward(self, chunk: Tensor) -> Tensor:
        window = torch.cat([self.history, chunk], -1)
        self.history.copy_(window[..., -2:])
        return self.conv(window)


class CachedAttention(nn.Module):
    """Exported twice: as prefill, with four positions, and as decode, with one."""

    keys: Tensor
    values: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.qkv = nn.Linear(16, 48)
        self.register_buffer("keys", torch.zeros(1, 2, 8, 8))
        self.register_buffer("values", torch.zeros(1, 2, 8, 8))

    def forward(self, x: Tensor, positions: Tensor) -> Tensor:
        q, k, v = self.qkv(x).view(1, -1, 3, 2, 8).permute(2, 0, 3, 1, 4)
        self.keys.index_copy_(2, positions, k)
        self.values.index_copy_(2, positions, v)
        visible = torch.arange(8) <= positions[:, None]
        return F.scaled_dot_product_attention(q, self.keys, self.values, visible).transpose(1, 2).flatten(2)


class Cond(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(4, 4)

    def forward(self, x: Tensor) -> Tensor:
        return torch.cond(x.sum() > 0, lambda t: self.linear(t).mean(1), lambda t: t.amax(1) * 3, (x,))


class WhileLoop(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(4, 4).requires_grad_(False)

    def forward(self, x: Tensor, count: Tensor) -> Tensor:
        start = torch.zeros(1, dtype=torch.int32)
        return while_loop(lambda i, t: (i < count).squeeze(), lambda i, t: (i + 1, self.linear(t).tanh()), (start, x))[
            1
        ]


class Unsupported(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        waves = torch.special.bessel_j0(x)
        exponential = torch.linalg.matrix_exp(waves.relu())
        return exponential + torch.rand_like(x)


def conv_norm(inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    nn.init.kaiming_normal_(conv.weight)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs))


class MobileNet(nn.Module):
    """Two inverted residual blocks, one with squeeze and excitation. It returns logits and probabilities."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = conv_norm(3, 8, 3, stride=3)
        self.block = nn.Sequential(
            conv_norm(8, 24), nn.ReLU6(), conv_norm(24, 24, 3, groups=24), nn.ReLU6(), conv_norm(24, 8)
        )
        self.reduction = nn.Sequential(conv_norm(8, 24), nn.Hardswish(), conv_norm(24, 24, 5, 2, groups=24), nn.ReLU())
        self.gate = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), nn.Conv2d(24, 8, 1), nn.ReLU(), nn.Conv2d(8, 24, 1), nn.Sigmoid()
        )
        self.head = nn.Sequential(nn.Linear(24, 16), nn.ReLU(), nn.Linear(16, 10, bias=False))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        x = F.hardswish(self.stem(image))
        x = self.reduction(x + self.block(x))
        logits = self.head(F.max_pool2d(x * self.gate(x), 2).mean((2, 3)))
        return logits, logits.softmax(-1)


class LanguageModel(nn.Module):
    """From tokens and their positions to logits."""

    def __init__(self) -> None:
        super().__init__()
        self.table, self.attention = nn.Embedding(12, 16), CachedAttention()

    def forward(self, tokens: Tensor, positions: Tensor) -> Tensor:
        return F.linear(self.attention(self.table(tokens), positions), self.table.weight)
