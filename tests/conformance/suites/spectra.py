"""Complex numbers and Fourier transforms. A complex input or output is a last axis of 2 in the file."""

from functools import partial

import torch
import torch.nn.functional as F
from torch import fft
from torch.export import Dim

from cases import Net, Suite, case


def noise(*shape):
    return torch.randn(shape, dtype=torch.complex64)


def on_complex(function, *shapes, **options):
    return lambda: case(function, *(noise(*shape) for shape in shapes), **options)


def on_real(function, shape, **options):
    return lambda: case(function, shape, **options)


def any_length(function, first, *others):
    later = [(torch.randn(shape),) for shape in others]
    return lambda: case(function, first, dynamic={0: {1: Dim.DYNAMIC}}, later_inputs=later, skip=("tosa",))


def arithmetic(z, w):
    return z * w - 2j, z / w, 3 / z, torch.sub(z, w.real, alpha=2), 1 - z, z * w.conj() * (1 + 2j), z.square(), z**3


def functions(z):
    return z.abs(), z.angle(), z.exp(), z.log(), z.sqrt(), z.sgn(), z.reciprocal(), z**0.7, -z, z.imag, z == z.conj()


def moves(z):
    padded = F.pad(z.transpose(0, 1), (1, 2), value=3.0)
    joined = torch.cat([z.flip(1), z.real], 0).roll(1, 1)
    return padded, joined, z[[2, 0]].sum(1), z.mean(), torch.where(z.real > 0, z, 1.5), z.mH, torch.ones_like(z)


def spectral_layer(m, x):
    """As in Fourier neural operators: the lowest modes are mixed, and written into a spectrum of zeros."""
    spectrum = fft.rfft(x)
    kept = torch.zeros(2, 5, spectrum.shape[-1], dtype=torch.complex64)
    kept[..., :4] = torch.einsum("bix,iox->box", spectrum[..., :4], m.weight)
    kept.imag.mul_(2)
    return fft.irfft(kept, x.shape[-1])


def running_phase(m, x):
    m.phase.mul_(torch.polar(torch.ones_like(x), x))
    return m.phase.real * 1


def round_trip(x, **options):
    window = torch.hamming_window(options.get("win_length", 24))
    spectrum = torch.stft(x, 24, window=window, return_complex=True, **options)
    return spectrum, torch.istft(spectrum * spectrum.abs(), 24, window=window, **options)


def quiet_and_loud():
    """The upper bands are 60 dB below the lower ones."""
    return (torch.randn(1, 2000).cumsum(1).cumsum(1).diff() / 30 + torch.arange(1999).mul(0.3).sin() * 30,)


def quantized_front_end(scheme):
    def forward(m, audio):
        power = torch.stft(audio, 128, 64, window=torch.hann_window(128), return_complex=True).abs() ** 2
        return m.layer(F.linear(power.mT, m.bands).log())

    def make():
        bands = (torch.arange(65)[None] // 2 == torch.arange(32)[:, None]).float()
        network = Net(forward, bands=bands, layer=torch.nn.Linear(32, 40))
        made = case(network, *quiet_and_loud(), flags=("--quantize", scheme), tolerance=0.04, skip=skipped)
        made.calibration = [made.inputs, *(quiet_and_loud() for _ in range(3))]
        return made

    skipped = () if scheme == "int8" else ("circle", "tosa", "exynos", "qualcomm")
    return make


SUITE: Suite = {
    "int8_behind_a_front_end": quantized_front_end("int8"),
    "dynamic_int8_behind_a_front_end": quantized_front_end("dynamic-int8"),
    "arithmetic": on_complex(arithmetic, (3, 4), (4,)),
    "functions": on_complex(functions, (3, 5)),
    "moves": on_complex(moves, (3, 4)),
    "products": on_complex(lambda z, w: (z @ w, z.abs().to(z.dtype) @ w, F.linear(z, w.T, w[0])), (2, 3, 4), (4, 5)),
    "spectral_layer": lambda: case(Net(spectral_layer, weight=noise(3, 5, 4)), (2, 3, 14)),
    "complex_state": lambda: case(
        Net(running_phase, phase=noise(4)), (4,), later_inputs=[(torch.randn(4),)], state=["phase"]
    ),
    "shifted": on_real(lambda x: (fft.fftshift(fft.fft2(x)), fft.ifftshift(x, 1), x[0] * fft.fftfreq(7, 0.5)), (4, 7)),
    "inverse_of_several_axes": on_complex(lambda z: (fft.ifftn(z, (4, 3), (0, 2)), fft.irfftn(z)), (3, 4, 5)),
    "hermitian": on_complex(lambda z: (fft.hfft(z, 7, norm="forward"), fft.ihfft(z.real, dim=0)), (6, 5)),
    "hermitian_images": on_complex(lambda z: (fft.hfft2(z), fft.ihfft2(z.real, norm="ortho")), (2, 6, 5)),
    "fft_of_any_length": any_length(lambda x: fft.fft(x), (2, 9), (2, 16), (2, 5)),
    "stft_of_any_length": any_length(partial(round_trip, hop_length=6), (2, 100), (2, 131)),
    "stft_short_window": on_real(partial(round_trip, hop_length=5, win_length=15, normalized=True), (90,)),
    "stft_uncentred_both_sides": on_real(partial(round_trip, hop_length=8, center=False, onesided=False), (2, 80)),
    "stft_each_sample": on_real(partial(round_trip, hop_length=1), (1, 40)),
}
for length in (1, 2, 7, 64, 600, 1024, 2310, 4099, 12288):
    SUITE[f"real_{length}"] = on_real(lambda x: (fft.rfft(x), fft.irfft(fft.rfft(x) * 1j, x.shape[-1])), (3, length))
    SUITE[f"complex_{length}"] = on_complex(lambda z: (fft.fft(z), fft.ifft(z, norm="ortho")), (2, length))
