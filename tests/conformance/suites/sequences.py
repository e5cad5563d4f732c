"""Recurrent layers, scans and maps."""

import torch
from torch import nn
from torch._higher_order_ops import associative_scan, scan
from torch._higher_order_ops import map as map_rows
from torch.export import Dim

from cases import Net, Suite, case


def layer(kind, steps, **options):
    return lambda: case(kind(3, 5, **options), (steps, 2, 3))


def any_length(function, *rest):
    later = [(torch.randn(steps, *rest),) for steps in (2, 19)]
    return lambda: case(function, (7, *rest), dynamic={0: {0: Dim.DYNAMIC}}, later_inputs=later, skip=("tosa",))


def smoothed(x, **options):
    def step(state, row):
        mean, count = state
        return (0.8 * mean + row * x.abs().mean(), count + 1), (row - mean, mean.sum() * count)

    return scan(step, (torch.zeros(3), torch.zeros(())), x, **options)


def linear_recurrence(x, **options):
    def combine(a, b):
        return a[0] * b[0], b[0] * a[1] + b[1]

    return associative_scan(combine, (x.sigmoid(), x), combine_mode="generic", **options)


SUITE: Suite = {
    "lstm_of_two_steps": layer(nn.LSTM, 2),
    "lstm_both_ways": layer(nn.LSTM, 40, num_layers=2, bidirectional=True),
    "lstm_projected": layer(nn.LSTM, 30, proj_size=2, bias=False),
    "lstm_outputs_only": lambda: case(
        Net(lambda m, x, h: m.cell(x, (h, h * 2))[0], cell=nn.LSTM(3, 4, batch_first=True)),
        (2, 50, 3),
        (1, 2, 4),
        later_inputs=[(torch.randn(2, 50, 3), torch.randn(1, 2, 4))],
    ),
    "batch_first_in_rounds": lambda: case(nn.GRU(3, 8, 2, batch_first=True, bidirectional=True), (2, 67, 3)),
    "gru": layer(nn.GRU, 33, bidirectional=True),
    "rnn": layer(nn.RNN, 25, nonlinearity="relu"),
    "scan": lambda: case(smoothed, (30, 3)),
    "scan_backwards": lambda: case(lambda x: smoothed(x, dim=1, reverse=True), (3, 4)),
    "scan_of_any_length": any_length(smoothed, 3),
    "associative_scan": lambda: case(lambda x: linear_recurrence(x, dim=1), (2, 21)),
    "associative_scan_backwards": lambda: case(lambda x: linear_recurrence(x, dim=0, reverse=True), (21, 2)),
    "map": lambda: case(lambda x, y: map_rows(lambda row, y: (row @ y, row.max()), x, y), (20, 3), (3, 2)),
    "map_of_any_length": any_length(lambda x: map_rows(lambda row: row.softmax(0), x), 4),
}
