"""Small networks that make the choice of layouts matter. Inputs and outputs keep PyTorch's axis order.

The shapes and layers are those for which ExecuTorch's Arm backend publishes its counts.
"""

import torch
from torch import nn

from cases import Net, Suite, case


def attend(layer, x):
    return layer(x, x, x, need_weights=False)[0]


def attention():
    return nn.MultiheadAttention(8, 2, batch_first=True)


def conv1d(groups=1):
    return nn.Conv1d(8, 8, 3, padding=1, groups=groups, bias=groups == 1)


def views(m, x):
    return m.pool((m.pool(x).view(1, 4, 2, 2) * 2).view(1, 2, 4, 2) * 2)


def residual_pools(conv, pool):
    net = Net(lambda m, x: m.pool(m.norm(m.conv(x))) + m.pool(x), conv=conv, norm=nn.BatchNorm2d(8), pool=pool)
    return case(net, (1, 8, 16, 16))


def recurrent(layer, width):
    return case(Net(lambda m, x: m.head(m.rnn(x)[0]), rnn=layer, head=nn.Linear(*width)), (2, 16, 8))


def model_1():
    def forward(m, x):
        return m.head((m.pool(m.conv(x)) + m.pool(x)).mT)

    return case(Net(forward, conv=conv1d(), pool=nn.MaxPool1d(2, 2), head=nn.Linear(8, 6)), (2, 8, 64))


def model_2():
    def forward(m, x):
        return m.norm(m.head(attend(m.attention, m.conv(x).mT)))

    net = Net(forward, conv=conv1d(), attention=attention(), head=nn.Linear(8, 8), norm=nn.LayerNorm(8))
    return case(net, (2, 8, 32))


def model_4():
    def forward(m, x):
        return m.norm(m.head(m.rnn(m.conv(x).mT)[0]))

    net = Net(forward, conv=conv1d(), rnn=nn.LSTM(8, 6, batch_first=True), head=nn.Linear(6, 4), norm=nn.LayerNorm(4))
    return case(net, (2, 8, 32))


def model_5():
    def forward(m, x):
        return m.pool(m.norm(m.gelu(m.conv(x)).permute(0, 2, 3, 1)).permute(0, 3, 1, 2))

    conv = nn.Conv2d(8, 8, 3, padding=1, groups=8, bias=False)
    return case(Net(forward, conv=conv, gelu=nn.GELU(), norm=nn.LayerNorm(8), pool=nn.AvgPool2d(2)), (1, 8, 16, 16))


def depthwise_heads(count):
    def forward(m, x):
        y = m.norm(m.conv(x)).mT
        return torch.cat([head(y) for head in m.heads], -1) if count > 1 else m.heads[0](y)

    heads = nn.ModuleList(nn.Linear(8, 4) for _ in range(count))
    return case(Net(forward, conv=conv1d(groups=8), norm=nn.BatchNorm1d(8), heads=heads), (2, 8, 64))


def index(*values):
    return torch.tensor(values, dtype=torch.int32)


SUITE: Suite = {
    "conv1d_rank2": lambda: case(nn.Conv1d(2, 4, 3), (2, 8)),
    "conv1d_rank3": lambda: case(nn.Conv1d(2, 4, 3), (1, 2, 8)),
    "conv2d_rank3": lambda: case(nn.Conv2d(2, 4, 3), (2, 8, 8)),
    "conv2d_rank4": lambda: case(nn.Conv2d(2, 4, 3), (1, 2, 8, 8)),
    "conv3d_rank4": lambda: case(nn.Conv3d(2, 4, 3), (2, 6, 6, 6)),
    "conv3d_rank5": lambda: case(nn.Conv3d(2, 4, 3), (1, 2, 6, 6, 6)),
    "linear_rank2": lambda: case(nn.Linear(8, 4), (2, 8)),
    "linear_rank3": lambda: case(nn.Linear(8, 4), (2, 2, 8)),
    "linear_rank4": lambda: case(nn.Linear(8, 4), (1, 2, 2, 8)),
    "matmul_rank2": lambda: case(torch.matmul, (2, 3), (3, 4)),
    "matmul_rank4": lambda: case(torch.matmul, (2, 2, 2, 3), (2, 2, 3, 4)),
    "index_put": lambda: case(lambda x, i, j, v: x.index_put((i, j), v), (2, 4), index(0, 1), index(2, 3), (2,)),
    "pixel_shuffle": lambda: case(nn.PixelShuffle(2), (1, 8, 2, 2)),
    "index_select": lambda: case(lambda x, i: x.index_select(1, i), (2, 4, 3), index(0, 2)),
    "grouped_conv": lambda: case(nn.Conv2d(4, 4, 3, groups=2), (1, 4, 8, 8)),
    "transpose_conv": lambda: case(nn.ConvTranspose2d(2, 4, 3), (1, 2, 8, 8)),
    "views": lambda: case(Net(views, pool=nn.MaxPool2d(1, 1)), (1, 2, 2, 4)),
    "transposes": lambda: case(lambda x: x.transpose(2, 3).permute(0, 3, 1, 2), (1, 2, 3, 4)),
    "maxpool2d_dilation": lambda: case(nn.MaxPool2d(3, 1, 1, dilation=2), (1, 2, 8, 8)),
    "lstm": lambda: case(Net(lambda m, x: m.rnn(x)[0], rnn=nn.LSTM(8, 4, batch_first=True)), (2, 4, 8)),
    "groupnorm": lambda: case(nn.GroupNorm(2, 4), (1, 4, 4, 4)),
    "attention_rank2": lambda: case(Net(lambda m, x: attend(m.layer, x), layer=attention()), (4, 8)),
    "attention_rank3": lambda: case(Net(lambda m, x: attend(m.layer, x), layer=attention()), (2, 4, 8)),
    "cumsum_rank3": lambda: case(lambda x: x.cumsum(1), (2, 3, 4)),
    "cumsum_rank4": lambda: case(lambda x: x.cumsum(3), (1, 2, 3, 4)),
    "model_1": model_1,
    "model_2": model_2,
    "model_3": lambda: recurrent(nn.LSTM(8, 8, batch_first=True), (8, 6)),
    "model_4": model_4,
    "model_5": model_5,
    "model_6": lambda: recurrent(nn.GRU(8, 6, batch_first=True), (6, 4)),
    "model_7": lambda: depthwise_heads(1),
    "model_8": lambda: residual_pools(nn.Conv2d(8, 8, 3, padding=1), nn.MaxPool2d(2)),
    "model_9": lambda: residual_pools(nn.Conv2d(8, 8, 3, padding=2, dilation=2), nn.AvgPool2d(2)),
    "model_10": lambda: depthwise_heads(2),
    "permute_silu_permute": lambda: case(
        lambda x: nn.functional.silu(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2), (1, 2, 3, 4)
    ),
}
