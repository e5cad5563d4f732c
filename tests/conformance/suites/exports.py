"""Ordinary programs as people really export them: other dtypes, nested inputs, odd outputs, views written in place."""

import torch
from torch import nn

from cases import Case, Net, Suite, case

IMAGE = (2, 3, 8, 8)


def cnn():
    return nn.Sequential(
        nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.Flatten(), nn.Dropout(), nn.Linear(144, 5)
    )


def in_dtype(dtype, tolerance):
    return case(cnn().to(dtype), torch.randn(IMAGE).to(dtype), tolerance=tolerance)


def channels_last():
    layers = nn.Sequential(nn.Conv2d(3, 4, 3), nn.ReLU(), nn.Conv2d(4, 2, 3))
    return case(layers.to(memory_format=torch.channels_last), torch.randn(IMAGE).to(memory_format=torch.channels_last))


def tied_embedding():
    embed, head = nn.Embedding(11, 6), nn.Linear(6, 11, bias=False)
    head.weight = embed.weight
    return case(nn.Sequential(embed, head), torch.tensor([[3, 0, 10]]))


def slices_of_one_storage():
    whole = torch.randn(6, 8)
    return case(Net(lambda m, x: x * m.a + m.b, a=whole[1::2, 2:6], b=whole[0, 4:].expand(3, 4)), (3, 4))


def without_gradients(m, x):
    with torch.no_grad():
        y = m.layer(x).sin()
    with torch.autocast("cpu", enabled=False):
        return y @ y.mT


def writes_through_views(x):
    y = x * 2
    row, flat = y[1], y.view(-1)
    row.add_(1)
    y.t()[::2].mul_(3)
    return flat + row.sum()


def nested(batch, scale, flag):
    return {"sum": batch["a"] + batch["b"][0] * scale, "parts": (batch["b"][1] if flag else None, None)}


def nested_inputs():
    batch = {"a": torch.randn(2, 3), "b": [torch.randn(2, 3), torch.randn(4)]}
    return Case(Net(lambda _, *x: nested(*x)), (batch, 2.5, True))


def accented_names():
    layers = nn.ModuleDict({"entrée": nn.Linear(4, 4), "出力": nn.Linear(4, 2)})
    return case(Net(lambda m, x: m.layers["出力"](m.layers["entrée"](x)), layers=layers), (2, 4))


SUITE: Suite = {
    "float16": lambda: in_dtype(torch.float16, 5e-3),
    "bfloat16": lambda: in_dtype(torch.bfloat16, 3e-2),
    "float64": lambda: in_dtype(torch.float64, 2e-5),
    "uint8_image": lambda: case(
        lambda x: x.permute(0, 3, 1, 2) / 255, torch.randint(256, (1, 4, 5, 3), dtype=torch.uint8)
    ),
    "channels_last": channels_last,
    "weight_norm": lambda: case(nn.utils.parametrizations.weight_norm(nn.Conv1d(3, 4, 3)), (1, 3, 9)),
    "tied_embedding": tied_embedding,
    "slices_of_one_storage": slices_of_one_storage,
    "without_gradients": lambda: case(Net(without_gradients, layer=nn.Linear(4, 3)), (2, 4)),
    "writes_through_views": lambda: case(writes_through_views, (3, 4)),
    "nested_inputs_and_outputs": nested_inputs,
    "unused_input": lambda: case(lambda x, _, z: x + z, (3,), (5,), (3,)),
    "input_returned": lambda: case(lambda x: (x, x + 1), (2, 3)),
    "output_returned_twice": lambda: case(lambda x: (y := x.relu(), y), (2, 3)),
    "constant_output": lambda: case(lambda x: (x + 1, torch.arange(4.0)), (2, 3)),
    "scalar_tensors": lambda: case(lambda x, y: (x * y).sum() + y, (2, 3), torch.tensor(1.5)),
    "empty_part_in_cat": lambda: case(lambda x: torch.cat([x[:, :0], x, torch.empty(0)], 1) * 2, (2, 3)),
    "rank_seven": lambda: case(
        lambda x: x.view(2, 2, 3, 2, 2, 3, 2).permute(6, 0, 4, 2, 5, 1, 3).reshape(12, -1), (288,)
    ),
    "accented_names": accented_names,
}
