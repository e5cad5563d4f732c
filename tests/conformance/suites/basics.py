"""The operators and patterns that the named passes exist for, with the arguments that are easy to drop."""

import torch
import torch.nn.functional as F
from torch import nn

from cases import Net, Suite, case

IMAGE, CUBE, VOLUME = (2, 4, 9, 10), (2, 3, 5), (1, 2, 6, 7, 8)


def hand_written_rms_norm(m, x):
    return m.gain * (x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6))


def almost_rms_norm(m, x):
    return m.gain * (x * torch.rsqrt(x.pow(2).mean(-2, keepdim=True) + 1e-6))


def masked_attention(fill):
    mask = torch.full((6, 6), fill).triu(1)
    return case(Net(lambda m, q, k: torch.softmax(q @ k.mT + m.mask, -1), mask=mask), (2, 6, 4), (2, 6, 4))


def positive(*shape):
    return torch.rand(shape) + 0.5


def flags(*shape):
    return torch.rand(shape) > 0.8


SUITE: Suite = {
    "add": lambda: case(torch.add, CUBE, CUBE),
    "add_alpha": lambda: case(lambda x, y: torch.add(x, y, alpha=2.5), CUBE, (5,)),
    "add_int_to_float": lambda: case(torch.add, torch.randint(-9, 9, CUBE), CUBE),
    "add_scalar": lambda: case(lambda x: x + 2, CUBE),
    "conv2d": lambda: case(nn.Conv2d(4, 6, 3, padding=1), IMAGE),
    "conv2d_stride_leaves_rest": lambda: case(nn.Conv2d(4, 6, (3, 2), stride=(2, 3), bias=False), IMAGE),
    "conv2d_same_even_kernel": lambda: case(nn.Conv2d(4, 6, (4, 2), padding="same", dilation=(1, 3)), IMAGE),
    "conv2d_valid": lambda: case(nn.Conv2d(4, 6, 3, padding="valid"), IMAGE),
    "conv2d_unbatched": lambda: case(nn.Conv2d(4, 6, 3), IMAGE[1:]),
    "conv2d_depthwise": lambda: case(nn.Conv2d(4, 4, 3, stride=2, padding=1, groups=4), IMAGE),
    "conv2d_depthwise_multiplier": lambda: case(nn.Conv2d(4, 12, 3, padding="same", groups=4), IMAGE),
    "conv2d_grouped": lambda: case(nn.Conv2d(4, 6, 3, groups=2), IMAGE),
    "conv2d_shared_weight": lambda: case(Net(lambda m, x: m.conv(m.conv(x)), conv=nn.Conv2d(4, 4, 3)), IMAGE),
    "conv2d_batch_norm_relu": lambda: case(nn.Sequential(nn.Conv2d(4, 6, 3), nn.BatchNorm2d(6), nn.ReLU(True)), IMAGE),
    "max_pool2d": lambda: case(nn.MaxPool2d(3, 2, 1), IMAGE),
    "max_pool2d_ceil": lambda: case(nn.MaxPool2d(3, 2, ceil_mode=True), IMAGE),
    "max_pool2d_dilated": lambda: case(nn.MaxPool2d(3, 1, 1, dilation=2), IMAGE),
    "max_pool2d_dilated_strided": lambda: case(nn.MaxPool2d(3, 2, 1, dilation=(2, 3)), IMAGE),
    "max_pool2d_indices": lambda: case(nn.MaxPool2d(2, return_indices=True), IMAGE),
    "avg_pool2d": lambda: case(nn.AvgPool2d(2), IMAGE),
    "avg_pool2d_padded": lambda: case(nn.AvgPool2d(3, 2, 1), IMAGE),
    "avg_pool2d_padding_not_counted": lambda: case(nn.AvgPool2d(3, 2, 1, count_include_pad=False), IMAGE),
    "avg_pool2d_ceil": lambda: case(nn.AvgPool2d(3, 2, 1, ceil_mode=True), IMAGE),
    "avg_pool2d_divisor": lambda: case(nn.AvgPool2d(2, divisor_override=3), IMAGE),
    "instance_norm": lambda: case(nn.InstanceNorm2d(4, affine=True), IMAGE),
    "instance_norm_plain": lambda: case(nn.InstanceNorm2d(4), IMAGE),
    "instance_norm_1d": lambda: case(nn.InstanceNorm1d(3, affine=True), CUBE),
    "instance_norm_running": lambda: case(nn.InstanceNorm2d(4, affine=True, track_running_stats=True), IMAGE),
    "pow_two": lambda: case(lambda x: x**2, CUBE),
    "pow_int_by_float_two": lambda: case(lambda x: x**2.0, torch.randint(-9, 9, CUBE)),
    "pow_three_negative_base": lambda: case(lambda x: x**3, CUBE),
    "pow_scalar": lambda: case(lambda x: x**-1.5, positive(*CUBE)),
    "pow_tensor": lambda: case(torch.pow, positive(*CUBE), CUBE),
    "causal_mask_inf": lambda: masked_attention(float("-inf")),
    "causal_mask_lowest": lambda: masked_attention(torch.finfo(torch.float32).min),
    "max_pool1d_k4_s2": lambda: case(nn.MaxPool1d(4, 2), (1, 16, 50)),
    "max_pool1d_k3_s2_p1": lambda: case(nn.MaxPool1d(3, 2, 1), (1, 16, 50)),
    "max_pool1d_k3_s1": lambda: case(nn.MaxPool1d(3, 1), (1, 8, 32)),
    "max_pool1d_k8_s4": lambda: case(nn.MaxPool1d(8, 4), (1, 4, 64)),
    "max_pool1d_batch": lambda: case(nn.MaxPool1d(4, 2), (4, 16, 50)),
    "max_pool1d_default_stride": lambda: case(lambda x: F.max_pool1d(x, 3), (2, 4, 20)),
    "max_pool1d_dilated": lambda: case(nn.MaxPool1d(3, 1, dilation=2), (1, 4, 20)),
    "max_pool1d_unbatched_ceil": lambda: case(nn.MaxPool1d(3, 2, ceil_mode=True), (4, 20)),
    "max_pool3d": lambda: case(nn.MaxPool3d(2), VOLUME),
    "max_pool3d_padded_ceil": lambda: case(nn.MaxPool3d((3, 2, 3), 2, (1, 0, 1), ceil_mode=True), VOLUME),
    "max_pool3d_dilated": lambda: case(nn.MaxPool3d(2, 1, dilation=(2, 1, 3)), VOLUME),
    "max_pool3d_unbatched": lambda: case(nn.MaxPool3d(2), VOLUME[1:]),
    "max_pool3d_indices": lambda: case(nn.MaxPool3d(2, return_indices=True), VOLUME),
    "mean_all": lambda: case(torch.mean, IMAGE),
    "mean_spatial": lambda: case(lambda x: x.mean((-1, -2), keepdim=True), IMAGE),
    "mean_scattered_axes": lambda: case(lambda x: x.mean((0, 2)), IMAGE),
    "mean_rank5": lambda: case(lambda x: x.mean((1, 3)), VOLUME),
    "mean_unit_axis": lambda: case(lambda x: x.mean(0), VOLUME),
    "adaptive_avg_pool_global": lambda: case(nn.AdaptiveAvgPool2d(1), IMAGE),
    "adaptive_avg_pool_uneven": lambda: case(nn.AdaptiveAvgPool2d((4, 3)), IMAGE),
    "layer_norm": lambda: case(nn.LayerNorm(5), CUBE),
    "layer_norm_two_axes": lambda: case(nn.LayerNorm((9, 10), bias=False), IMAGE),
    "group_norm": lambda: case(nn.GroupNorm(2, 4), IMAGE),
    "group_norm_one_group": lambda: case(nn.GroupNorm(1, 4), IMAGE),
    "group_norm_plain_rank3": lambda: case(nn.GroupNorm(3, 3, affine=False), CUBE),
    "rms_norm": lambda: case(nn.RMSNorm(5, eps=1e-3), CUBE),
    "rms_norm_defaults": lambda: case(nn.RMSNorm(5, elementwise_affine=False), CUBE),
    "rms_norm_two_axes": lambda: case(nn.RMSNorm((3, 5), eps=1e-5), CUBE),
    "rms_norm_hand_written": lambda: case(Net(hand_written_rms_norm, gain=positive(5)), CUBE),
    "rms_norm_look_alike": lambda: case(Net(almost_rms_norm, gain=positive(5)), CUBE),
    "any_all": lambda: case(torch.any, flags(*CUBE)),
    "any_dim": lambda: case(lambda x: x.any(1, keepdim=True), flags(*CUBE)),
    "any_dims": lambda: case(lambda x: x.any((0, 2)), flags(*CUBE)),
    "any_of_floats": lambda: case(lambda x: x.any(-1), flags(*CUBE) * torch.randn(CUBE)),
    "expm1": lambda: case(torch.expm1, CUBE),
    "expm1_near_zero": lambda: case(lambda x: torch.special.expm1(x) * 1e6, torch.randn(CUBE) * 1e-6),
    "var_all": lambda: case(torch.var, CUBE),
    "var_dim": lambda: case(lambda x: x.var(1, keepdim=True), CUBE),
    "var_biased": lambda: case(lambda x: x.var((0, 2), unbiased=False), CUBE),
    "var_correction_two": lambda: case(lambda x: x.var(-1, correction=2), CUBE),
    "cdist": lambda: case(torch.cdist, (2, 4, 5), (2, 6, 5)),
    "cdist_manhattan": lambda: case(lambda x, y: torch.cdist(x, y, p=1), (4, 5), (6, 5)),
    "cdist_chebyshev": lambda: case(lambda x, y: torch.cdist(x, y, p=float("inf")), (4, 5), (6, 5)),
    "fill": lambda: case(lambda x: torch.fill(x, 2.5) + x, CUBE),
    "fill_int_in_place": lambda: case(lambda x: x.clone().fill_(2.7) * x, torch.randint(-9, 9, CUBE)),
    "fill_view_in_place": lambda: case(lambda x: (y := x * 2, y[:, 1].fill_(7))[0], CUBE),
    "cos": lambda: case(torch.cos, CUBE),
    "sin": lambda: case(torch.sin, CUBE),
    "log": lambda: case(torch.log, positive(*CUBE)),
    "sigmoid": lambda: case(torch.sigmoid, CUBE),
    "tanh": lambda: case(torch.tanh, CUBE),
    "index_one_axis": lambda: case(lambda x, i: x[:, i], CUBE, torch.tensor([2, 0, -1, 1])),
    "index_two_axes": lambda: case(lambda x, i, j: x[i, :, j], CUBE, torch.tensor([1, 0]), torch.tensor([4, 2])),
    "split_with_sizes": lambda: case(lambda x: [part * 2 for part in x.split([1, 3, 1], -1)], CUBE),
    "sum_dims": lambda: case(lambda x: x.sum((1, 3)), IMAGE),
    "sum_keepdim": lambda: case(lambda x: x.sum(-1, keepdim=True), CUBE),
    "topk": lambda: case(lambda x: tuple(x.topk(3)), IMAGE),
    "topk_smallest_middle_axis": lambda: case(lambda x: tuple(x.topk(2, 1, largest=False)), IMAGE),
}
