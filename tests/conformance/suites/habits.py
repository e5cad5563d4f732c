"""What is odd about a program as a whole: its dtype, its storage, its inputs and outputs, and its mix of layouts."""

from functools import partial

import torch
from torch import nn

from cases import Case, Net, Suite, case


def keyword_spotter(dtype, tolerance):
    layers = nn.Conv1d(5, 8, 3), nn.BatchNorm1d(8), nn.SiLU(), nn.Dropout1d(), nn.AdaptiveAvgPool1d(2), nn.Flatten()
    return case(
        nn.Sequential(*layers, nn.Linear(16, 3)).to(dtype), torch.randn(2, 5, 12, dtype=dtype), tolerance=tolerance
    )


def upsampler_with_channels_last():
    layers = nn.Sequential(nn.Conv2d(2, 8, 1), nn.PixelShuffle(2), nn.ConvTranspose2d(2, 3, 2))
    photo = torch.randn(1, 5, 4, 2).permute(0, 3, 1, 2)
    return case(layers.to(memory_format=torch.channels_last), photo)


def tied_autoencoder():
    def forward(m, x):
        return nn.functional.linear(m.encode(x).tanh(), m.encode.weight.T)

    return case(Net(forward, encode=nn.Linear(7, 3)), (2, 7))


def fused_projections():
    """Three weights are strided views of one tensor."""
    q, k, v = torch.randn(4, 3, 4).unbind(1)
    return case(Net(lambda m, x: (x @ m.q) * (x @ m.k) + x @ m.v.T, q=q, k=k, v=v), (5, 4))


def frozen_backbone(m, x):
    with torch.set_grad_enabled(False):
        features = m.backbone(x)
    return features.detach() * m.gain


def border_written_in_place(x):
    canvas = torch.zeros_like(x)
    inside = canvas[1:-1, 1:-1]
    inside += x[:-2, 2:]
    canvas.diagonal().neg_()
    return canvas, inside.sum(0)


def records():
    def forward(_, frame, options):
        boxes, scores = frame["detections"]
        return {"kept": [boxes * options["zoom"], None], "best": scores.amax(), "echo": boxes, "again": boxes}

    frame = {"detections": (torch.randn(3, 4), torch.randn(3)), "ignored": torch.randn(2)}
    return Case(Net(forward), (frame, {"zoom": 1.5}))


def names_in_other_scripts():
    layers = nn.ModuleDict({"κλίμακα": nn.LayerNorm(3), "слой": nn.Linear(3, 2)})
    return case(Net(lambda m, x: m.layers["слой"](m.layers["κλίμακα"](x)), layers=layers), (4, 3))


def windows_of_a_video(x):
    """It passes through rank 8."""
    return x.view(1, 2, 2, 2, 3, 2, 2, 3).permute(0, 1, 3, 5, 2, 4, 6, 7).flatten(0, 3).flatten(1, 3)


def convolution_then_attention(m, x):
    tokens = m.patches(x).flatten(2).mT
    mixed = m.attention(tokens, tokens, tokens, need_weights=False)[0] + tokens
    return m.refine(m.norm(mixed).mT.unflatten(2, (3, 4)))


def hybrid():
    parts = {"attention": nn.MultiheadAttention(6, 3, batch_first=True), "norm": nn.LayerNorm(6)}
    net = Net(convolution_then_attention, patches=nn.Conv2d(3, 6, 2, 2), refine=nn.Conv2d(6, 2, 3), **parts)
    return case(net, (2, 3, 6, 8))


def squeeze_and_excite(m, x):
    y = m.conv(x)
    return y * m.gate(y.mean((2, 3))).sigmoid()[..., None, None] + x.cumsum(2)


SUITE: Suite = {
    "in_float16": partial(keyword_spotter, torch.float16, 5e-3),
    "in_bfloat16": partial(keyword_spotter, torch.bfloat16, 3e-2),
    "in_float64": partial(keyword_spotter, torch.float64, 2e-5),
    "gray_from_bytes": lambda: case(lambda x: x.float().mean(-1) - x[..., 0], torch.randint(256, (5, 4, 3)).byte()),
    "channels_last_upsampler": upsampler_with_channels_last,
    "spectral_norm": lambda: case(nn.utils.parametrizations.spectral_norm(nn.Linear(5, 3)), (2, 5)),
    "tied_autoencoder": tied_autoencoder,
    "fused_projections": fused_projections,
    "frozen_backbone": lambda: case(Net(frozen_backbone, backbone=nn.Linear(3, 3), gain=torch.tensor(0.5)), (2, 3)),
    "border_written_in_place": lambda: case(border_written_in_place, (5, 5)),
    "records": records,
    "anchors_beside_scores": lambda: case(lambda x: (torch.linspace(0, 1, 5), x.sigmoid()), (5,)),
    "nothing_to_prepend": lambda: case(lambda x: torch.cat([x.new_zeros(0, 3), x.exp()]), (2, 3)),
    "names_in_other_scripts": names_in_other_scripts,
    "windows_of_a_video": lambda: case(windows_of_a_video, (4, 6, 4, 3)),
    "convolution_then_attention": hybrid,
    "squeeze_and_excite": lambda: case(
        Net(squeeze_and_excite, conv=nn.Conv2d(4, 4, 3, padding=1, groups=2), gate=nn.Linear(4, 4)), (2, 4, 5, 6)
    ),
}
