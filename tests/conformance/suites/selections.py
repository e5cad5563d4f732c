"""Sizes and indices that come from the data, and the operators of detectors."""

import torch
import torch.nn.functional as F
from torch import nn
from torch.export import Dim
from torchvision import ops

from cases import Net, Suite, case

FIXED_SIZES = ("tosa", "exynos", "qualcomm")


def selecting(function, shape):
    """Some are above zero, then none, then all."""
    later = [(-torch.rand(shape) - 1,), (torch.rand(shape) + 1,)]
    return lambda: case(function, shape, later_inputs=later, reads_data=True, skip=FIXED_SIZES)


def of_rows(function, **parts):
    """`function` gets the module and the rows that are selected, as images of two channels."""

    def make():
        net = Net(lambda m, x: function(m, x[x[:, 0, 0, 0] > 0]), **{name: part() for name, part in parts.items()})
        return selecting(net, (5, 2, 3, 4))()

    return make


def convolved(m, images):
    return F.avg_pool2d(F.max_pool2d(m.up(m.conv(images).relu()), 2), 2)


def extremes(_, images):
    return images.amax(1), images.amin((2, 3)), (images > 1).any(), (images > 0).all(0), images.topk(2).values


def attended(_, images):
    rows = images.flatten(1)[None]
    return rows.softmax(1), F.scaled_dot_product_attention(rows, rows, rows)


def rearranged(_, images):
    return torch.cat([images, -images], 1), images[:, :1].expand(-1, 3, 3, 4)


def routed(m, x):
    chosen = (x[:, 0] > 0).nonzero()[:, 0]
    return x.index_put((chosen,), m.expert(x[chosen]))


def at_positions(function, *shapes):
    def make():
        first, *later = [(*map(torch.randn, shapes), torch.tensor(position)) for position in (2, 0, 4)]
        return case(function, *first, later_inputs=later, reads_data=True)

    return make


def checked(position, most):
    number = position.item()
    torch._check(number >= 0)
    torch._check(number <= most)
    return number


def overwritten(cache, row, position):
    cache = cache.clone()
    cache.select(1, checked(position, 4)).copy_(row)
    return cache


def doubled_where_positive(x):
    x = x.clone()
    x[x > 0] = x[x > 0] * 2
    return x


def grid_boxes(count):
    """Whole corners and few scores, so that overlaps equal the threshold and scores tie. Some boxes are inside out."""
    corners = torch.randint(4, (count, 2))
    return torch.cat([corners, corners + torch.randint(-1, 4, (count, 2))], 1).float(), torch.randint(
        3, (count,)
    ).float()


def suppression(threshold):
    def make():
        later = [grid_boxes(count) for count in (2, 70)]
        dynamic = {0: {0: Dim.DYNAMIC}, 1: {0: Dim.DYNAMIC}}
        options = {"later_inputs": later, "dynamic": dynamic, "reads_data": True, "skip": FIXED_SIZES}
        return case(lambda boxes, scores: ops.nms(boxes, scores, threshold), *grid_boxes(30), **options)

    return make


def regions(count):
    """They reach beyond the image, and some are smaller than a cell."""
    corners = torch.rand(count, 2) * 16 - 4
    return torch.cat([torch.randint(2, (count, 1)), corners, corners + torch.rand(count, 2) ** 3 * 60], 1)


def aligned(*arguments):
    return lambda: case(lambda x, boxes: ops.roi_align(x, boxes, *arguments), (2, 3, 7, 9), regions(12))


def features_of_the_best(scores):
    boxes = torch.cat([torch.zeros(8, 1), scores.abs()[:, :2], scores.abs()[:, :2] + 3], 1)[scores[:, 0] > 0]
    kept = boxes[ops.nms(boxes[:, 1:], boxes[:, 1], 0.7)]
    return F.linear(ops.roi_align(scores[None, None], kept, 2, 1.0, 2).flatten(1), scores[:3]).softmax(1)


def deformed(x, offset, weight):
    return ops.deform_conv2d(x, offset * 3, weight, stride=(2, 1), padding=(0, 2), dilation=(1, 2))


SUITE: Suite = {
    "nonzero": selecting(lambda x: ((x > 0).nonzero(), *torch.where(x > 0), x.relu().argwhere()), (3, 2, 4)),
    "masked": selecting(lambda x: (x[x > 0], x[:, x[0, :, 0] > 0], x[x[..., 0] > 0, 1]), (3, 4, 2)),
    "broadcast_mask": selecting(lambda x: x.masked_select(x[:, :1] > 0), (5, 3)),
    "written_back": selecting(doubled_where_positive, (4, 5)),
    "reduced": selecting(lambda x: (x[x > 0].sum(), x[x > 0].cumsum(0), x[x > 0].sort()[0]), (17,)),
    "layers_of_none": of_rows(
        convolved, conv=lambda: nn.Conv2d(2, 3, 3, padding=1), up=lambda: nn.ConvTranspose2d(3, 2, 2, 2)
    ),
    "extremes_of_none": of_rows(extremes),
    "attention_of_none": of_rows(attended),
    "moves_of_none": of_rows(rearranged),
    "routed": lambda: selecting(Net(routed, expert=nn.Linear(3, 3)), (6, 3))(),
    "counted": selecting(lambda x: torch.arange(x[x > 0].shape[0]) * 2, (9,)),
    "joined": selecting(lambda x: torch.cat([x[x > 0], x[:2], x[x > 1.5]]).exp(), (9,)),
    "runs": selecting(lambda x: (x > 0).long().unique_consecutive(True, True), (12,)),
    "unique": selecting(lambda x: x.round().unique(return_inverse=True, return_counts=True), (3, 5)),
    "row_at": at_positions(lambda x, at: x[checked(at, 4)] + checked(at, 4), (5, 3)),
    "window_at": at_positions(lambda x, at: x.narrow(1, checked(at, 4), 3), (2, 7)),
    "write_at": at_positions(overwritten, (2, 5, 3), (2, 3)),
    "float_item": at_positions(lambda x, at: x * (x.max().item() / 2 + 1) + at, (3, 2)),
    "prefix": lambda: case(
        lambda x, at: x[: checked(at, 4)] * 2,
        (6, 2),
        torch.tensor(3),
        later_inputs=[(torch.randn(6, 2), torch.tensor(0))],
        reads_data=True,
        skip=FIXED_SIZES,
    ),
    "nms_at_a_third": suppression(1 / 3),
    "nms_at_a_half": suppression(0.5),
    "nms_of_any_overlap": suppression(0.0),
    "nms_of_none": suppression(1.0),
    "roi_align": aligned((2, 3), 0.5, 3, False),
    "roi_align_adaptive": aligned((3, 2), 0.7, -1, False),
    "roi_align_adaptive_aligned": aligned(2, 0.5, 0, True),
    "features_of_the_best": selecting(features_of_the_best, (8, 4)),
    "deform_conv2d": lambda: case(deformed, (2, 4, 6, 5), (2, 24, 3, 5), (6, 2, 2, 3)),
}
