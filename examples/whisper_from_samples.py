"""Converts Whisper's front end and encoder into one file, from raw samples, and compares it with PyTorch."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
import transformers
from ai_edge_litert.interpreter import Interpreter

import lowering

NAME = "openai/whisper-tiny"


class Listener(torch.nn.Module):
    """From 30 seconds at 16 kHz to the features that the decoder attends to."""

    filters: torch.Tensor

    def __init__(self, extractor: transformers.WhisperFeatureExtractor, encoder: torch.nn.Module) -> None:
        super().__init__()
        self.encoder = encoder
        self.register_buffer("filters", torch.tensor(extractor.mel_filters.T, dtype=torch.float32))

    def forward(self, audio: torch.Tensor) -> torch.Tensor:
        spectrum = torch.stft(audio, 400, 160, window=torch.hann_window(400), return_complex=True)
        decibels = (self.filters @ spectrum[..., :-1].abs().square()).clamp(min=1e-10).log10()
        features: torch.Tensor = self.encoder((decibels.maximum(decibels.max() - 8) + 4) / 4).last_hidden_state
        return features


def main() -> int:
    extractor = transformers.WhisperFeatureExtractor.from_pretrained(NAME)
    encoder = transformers.WhisperModel.from_pretrained(NAME).encoder.eval()
    seconds = torch.arange(30 * 16000)[None] / 16000
    audio = 0.3 * torch.sin(600 * seconds * (1 + seconds / 5)) * seconds.sin() + 0.01 * torch.randn_like(seconds)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "whisper.tflite")
        lowering.convert(Listener(extractor, encoder), path, (audio,))
        (got,) = Interpreter(str(path)).get_signature_runner()(audio=audio.numpy()).values()

    with torch.no_grad():  # through the library's own front end
        features = extractor(audio[0].numpy(), sampling_rate=16000, return_tensors="pt").input_features
        wanted = encoder(features).last_hidden_state.numpy()
    error = np.abs(got - wanted).max() / np.abs(wanted).max()
    print(f"features of {got.shape}; the largest error is {error:.1e} of their range")
    return 0 if error < 1e-3 else 1


if __name__ == "__main__":
    sys.exit(main())
