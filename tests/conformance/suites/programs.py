"""Programs that are more than a function of fixed sizes: they have dynamic sizes, state or control flow."""

import torch
import torch.nn.functional as F
import transformers
from torch import nn
from torch._higher_order_ops import while_loop
from torch.export import Dim

from cases import Case, Net, Suite, case


def for_shapes(model, *shapes):
    """Each axis on which the shapes differ is dynamic. TOSA 1.0 has no such axes."""
    axes = {axis: Dim.DYNAMIC for axis, sizes in enumerate(zip(*shapes, strict=True)) if len(set(sizes)) > 1}
    later = [(torch.randn(shape),) for shape in shapes[1:]]
    return case(model, shapes[0], dynamic={0: axes}, later_inputs=later, skip=("tosa",))


def segmenter():
    down = nn.Conv2d(2, 6, 4, 2, 1), nn.GroupNorm(3, 6), nn.Hardswish(), nn.MaxPool2d(2, 1)
    return nn.Sequential(*down, nn.ConvTranspose2d(6, 3, 2, 2), nn.Softmax(1))


def speaker_embedding(x):
    frames = F.layer_norm(x[:, 1:] - x[:, :-1], (4,))
    return torch.cat([frames.mean(1), frames.std(1)], -1)


def causal_block():
    layer = nn.TransformerEncoderLayer(12, 3, 20, norm_first=True, batch_first=True)
    return Net(lambda m, x: m.layer(x, torch.ones(x.shape[1], x.shape[1]).triu(1) * -1e4), layer=layer)


def qwen_for_any_prompt():
    widths = {"hidden_size": 24, "intermediate_size": 40, "num_attention_heads": 3, "num_key_value_heads": 1}
    model = transformers.Qwen2ForCausalLM(transformers.Qwen2Config(vocab_size=50, num_hidden_layers=2, **widths))
    prompts = [(torch.randint(50, (1, count)),) for count in (5, 2, 17)]
    net = Net(lambda m, ids: m.model(ids, use_cache=False).logits, model=model).eval()
    return Case(net, prompts[0], prompts[1:], {0: {1: Dim("tokens", max=40)}}, tolerance=1e-4, skip=("tosa",))


def three_calls(forward, draw, **buffers):
    calls = [draw(number) for number in range(3)]
    return Case(Net(forward, **buffers), calls[0], calls[1:], state=list(buffers))


def moving_average(m, x):
    m.average.lerp_(x, 0.25)
    return x - m.average


def ring_of_frames(m, x, number):
    m.ring[number % 2] = x
    return (x @ m.ring.T).softmax(-1) @ m.ring


def delay_line(m, x):
    oldest = m.line[:, :2].clone()
    m.line.copy_(torch.cat([m.line[:, 2:], x], 1))
    return oldest + m.line.amax(1, keepdim=True)


def accumulates_into_its_input(x, totals):
    totals[::2] += x
    return totals.cumsum(0)


def loud_and_quiet(model, shape):
    """One call for each branch of a test on the mean magnitude."""
    x = torch.randn(shape)
    return case(model, x * 5, later_inputs=[(x / 5,)])


def is_loud(x):
    return x.abs().mean() > 1


def early_exit(m, x):
    return torch.cond(is_loud(x), lambda t: m.deep(m.shallow(t).relu()), lambda t: m.shallow(t)[..., 1:-1] + 1, (x,))


def three_gains(x):
    def if_quiet(t):
        return torch.cond(t[0, 0] > 0, lambda u: u * 4, torch.exp, (t,))

    return torch.cond(is_loud(x), torch.sigmoid, if_quiet, (x,))


def newton_steps():
    def root(x, steps):
        start = (torch.zeros_like(steps), x + 1)
        return while_loop(lambda done, _: done < steps, lambda done, y: (done + 1, (y + x / y) / 2), start)[1]

    calls = [(torch.rand(2, 3) + 0.5, torch.tensor(steps, dtype=torch.int32)) for steps in (4, 0, 1)]
    return case(root, *calls[0], later_inputs=calls[1:])


def cond_of_column_sums(x):
    return torch.cond(x.sum() > 0, lambda t: t.sum(0), lambda t: t[:2].sum(0) * 2, (x,))


def loop_of_column_sums(x):
    start = (torch.tensor(0), x[0].clone())
    return while_loop(lambda i, _: i < 3, lambda i, total: (i + 1, total + x[:2].sum(0)), start)[1]


SUITE: Suite = {
    "segmenter_of_any_batch": lambda: for_shapes(segmenter(), (3, 2, 8, 8), (1, 2, 8, 8)),
    "segmenter_of_any_image": lambda: for_shapes(segmenter(), (1, 2, 12, 16), (1, 2, 19, 9)),
    "speaker_embedding": lambda: for_shapes(speaker_embedding, (2, 6, 4), (5, 13, 4)),
    "tokens_of_all_rows": lambda: for_shapes(
        lambda x: F.pad(x, (0, 0, 0, 1)).reshape(-1, 2).flip(1), (3, 4, 2), (2, 7, 2)
    ),
    "causal_block": lambda: for_shapes(causal_block(), (2, 5, 12), (4, 9, 12)),
    "qwen_for_any_prompt": qwen_for_any_prompt,
    "moving_average": lambda: three_calls(moving_average, lambda _: (torch.randn(5),), average=torch.randn(5)),
    "ring_of_frames": lambda: three_calls(
        ring_of_frames, lambda number: (torch.randn(1, 4), torch.tensor([number])), ring=torch.zeros(2, 4)
    ),
    "delay_line": lambda: three_calls(delay_line, lambda _: (torch.randn(3, 2),), line=torch.ones(3, 4)),
    "accumulates_into_its_input": lambda: case(accumulates_into_its_input, (3, 2), (5, 2)),
    "early_exit": lambda: loud_and_quiet(
        Net(early_exit, shallow=nn.Conv1d(2, 3, 1), deep=nn.Conv1d(3, 3, 3)), (1, 2, 9)
    ),
    "three_gains": lambda: loud_and_quiet(three_gains, (4, 5)),
    "newton_steps": newton_steps,
    "cond_from_dynamic_to_fixed": lambda: for_shapes(cond_of_column_sums, (6, 3), (9, 3), (4, 3)),
    "while_loop_from_dynamic_to_fixed": lambda: for_shapes(loop_of_column_sums, (6, 3), (9, 3), (4, 3)),
}
