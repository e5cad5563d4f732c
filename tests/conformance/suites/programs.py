"""Programs that are more than a fixed-size function: dynamic sizes, state and control flow."""

import torch
import torch.nn.functional as F
import transformers
from torch import nn
from torch._higher_order_ops import while_loop
from torch.export import Dim

from cases import Case, Net, Suite, case

STATIC_ONLY = ("tosa",)  # TOSA 1.0 fixes every shape in the file


def resized(model, first, axes, *others):
    dynamic = {0: {axis: Dim.DYNAMIC for axis in axes}}
    later = [(torch.randn(shape),) for shape in others]
    return case(model, first, dynamic=dynamic, later_inputs=later, skip=STATIC_ONLY)


def classifier():
    layers = nn.Conv2d(3, 8, 3, 2, 1), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(3, 2, 1), nn.AdaptiveAvgPool2d(1)
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(8, 5))


def tiny_llama():
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 4, "num_key_value_heads": 2}
    config = transformers.LlamaConfig(vocab_size=99, num_hidden_layers=2, max_position_embeddings=64, **sizes)
    return transformers.LlamaForCausalLM(config).eval()


def llama_any_length():
    net = Net(lambda m, ids: m.model(input_ids=ids, use_cache=False).logits, model=tiny_llama())
    first, *later = [(torch.randint(99, (1, length)),) for length in (7, 3, 20)]
    return Case(net.eval(), first, later, {0: {1: Dim("length", max=63)}}, tolerance=1e-4, skip=STATIC_ONLY)


def counter(m, x):
    y = x + 2 * m.total
    m.total.add_(x)
    return y


def decode_step(m, x, position):
    q, k, v = m.qkv(x).view(1, 1, 3, 2, 4).permute(2, 0, 3, 1, 4)
    m.keys.index_copy_(2, position, k)
    m.values[:, :, position] = v
    visible = (torch.arange(6) <= position).view(1, 1, 1, 6)
    return F.scaled_dot_product_attention(q, m.keys, m.values, visible).transpose(1, 2).reshape(1, 1, 8)


def kv_cache():
    net = Net(decode_step, qkv=nn.Linear(8, 24), keys=torch.zeros(1, 2, 6, 4), values=torch.zeros(1, 2, 6, 4))
    first, *later = [(torch.randn(1, 1, 8), torch.tensor([step])) for step in range(4)]
    return Case(net.eval(), first, later, state=["keys", "values"])


def streaming_conv(m, x):
    window = torch.cat([m.history, x], -1)
    m.history.copy_(window[..., -2:])
    return m.conv(window)


def writes_its_input(x, cache):
    cache[:, 1:3] = x
    return cache.sum(-1)


def stateful(net, shape, *state):
    return case(net, shape, later_inputs=[(torch.randn(shape),) for _ in range(2)], state=list(state))


def both_ways(model, shape):
    x = torch.randn(shape)
    return case(model, x + 2, later_inputs=[(x - 2,)])


def cond_of_means(x):
    return torch.cond(x.sum() > 0, lambda t: t.mean(1) + 1, lambda t: t.mean(1) * 3, (x,))


def cond_of_column_sums(x):
    return torch.cond(x.sum() > 0, lambda t: t.sum(0), lambda t: t[:2].sum(0) * 2, (x,))


def loop_of_column_sums(x):
    start = (torch.tensor(0), x[0].clone())
    return while_loop(lambda i, _: i < 3, lambda i, total: (i + 1, total + x[:2].sum(0)), start)[1]


def cond_of_convs(m, x):
    return torch.cond(x.mean() > 0, lambda t: m.a(t).relu(), lambda t: F.max_pool2d(m.b(t), 3, 1, 1), (x,))


def nested_cond(x):
    def inner(t):
        return torch.cond(t.amax() > 100, torch.sin, torch.cos, (t,))

    return torch.cond(x.sum() > 0, inner, torch.tanh, (x,))


def repeat_layer(m, x, count):
    start = torch.zeros((), dtype=torch.int32)
    return while_loop(lambda i, t: i < count, lambda i, t: (i + 1, m.layer(t).tanh()), (start, x))[1]


def loop():
    first, later = [(torch.randn(2, 4), torch.tensor(count, dtype=torch.int32)) for count in (3, 0)]
    return Case(Net(repeat_layer, layer=nn.Linear(4, 4)).eval().requires_grad_(False), first, [later])


def encoder_layer():
    return nn.TransformerEncoderLayer(16, 2, 32, batch_first=True)


SUITE: Suite = {
    "dynamic_batch_mlp": lambda: resized(nn.Sequential(nn.Linear(6, 9), nn.GELU()), (3, 6), [0], (1, 6), (8, 6)),
    "dynamic_batch_norms": lambda: resized(
        nn.Sequential(nn.LayerNorm(10), nn.GroupNorm(2, 4)), (5, 4, 10), [0], (2, 4, 10)
    ),
    "dynamic_batch_cnn": lambda: resized(classifier(), (2, 3, 16, 16), [0], (1, 3, 16, 16), (5, 3, 16, 16)),
    "dynamic_image_cnn": lambda: resized(classifier(), (1, 3, 32, 40), [2, 3], (1, 3, 21, 50)),
    "dynamic_mean": lambda: resized(lambda x: x.mean(1) + x.var(1), (2, 5, 3), [1], (2, 9, 3)),
    "dynamic_slice_and_pad": lambda: resized(lambda x: F.pad(x[:, 1:-1], (0, 0, 2, 0)) + x, (2, 6, 3), [1], (2, 11, 3)),
    "dynamic_flatten": lambda: resized(lambda x: x.flatten(0, 1).softmax(0), (2, 5, 3), [0, 1], (4, 7, 3)),
    "dynamic_encoder": lambda: resized(encoder_layer(), (2, 7, 16), [0, 1], (3, 12, 16)),
    "dynamic_llama": llama_any_length,
    "state_counter": lambda: stateful(Net(counter, total=torch.randn(4)), (4,), "total"),
    "state_kv_cache": kv_cache,
    "state_streaming_conv": lambda: stateful(
        Net(streaming_conv, conv=nn.Conv1d(3, 4, 3), history=torch.zeros(1, 3, 2)), (1, 3, 5), "history"
    ),
    "state_passed_as_input": lambda: case(writes_its_input, (3, 2), (3, 5)),
    "cond_constants_in_branches": lambda: both_ways(cond_of_means, (2, 5, 3)),
    "cond_weights_in_branches": lambda: both_ways(
        Net(cond_of_convs, a=nn.Conv2d(3, 4, 3, padding=1), b=nn.Conv2d(3, 4, 1)), (1, 3, 7, 8)
    ),
    "cond_nested": lambda: both_ways(nested_cond, (3, 4)),
    "cond_from_dynamic_to_fixed": lambda: resized(cond_of_column_sums, (6, 3), [0], (9, 3), (4, 3)),
    "while_loop": loop,
    "while_loop_from_dynamic_to_fixed": lambda: resized(loop_of_column_sums, (6, 3), [0], (9, 3), (4, 3)),
}
