"""Times a spectrogram and recurrent layers on LiteRT, on one thread, beside PyTorch and beside the unrolled file."""

import argparse
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import torch
from ai_edge_litert.interpreter import Interpreter


class Function(torch.nn.Module):
    def __init__(self, function: Callable[[torch.Tensor], object]) -> None:
        super().__init__()
        self.function = function

    def forward(self, x: torch.Tensor) -> object:
        return self.function(x)


def log_mel(length: int, hop: int) -> torch.nn.Module:
    filters, window = torch.rand(80, length // 2 + 1), torch.hann_window(length)

    def forward(audio: torch.Tensor) -> torch.Tensor:
        power = torch.stft(audio, length, hop, window=window, return_complex=True)[..., :-1].abs() ** 2
        logs = (filters @ power).clamp(min=1e-10).log10()
        return (logs.maximum(logs.max() - 8) + 4) / 4

    return Function(forward)


def milliseconds(run: Callable[[], object]) -> float:
    return min(timeit.repeat(run, number=1, repeat=30)) * 1000


def on_litert(
    command: str, program: torch.export.ExportedProgram, x: torch.Tensor, target: str = "tflite"
) -> tuple[float, int]:
    """The time of one call, and the operators of the entry point."""
    with tempfile.TemporaryDirectory() as folder:
        torch.export.save(program, Path(folder, "model.pt2"))
        subprocess.run(
            [command, "convert", "model.pt2", "-o", "model.tflite", "-t", target, "-q"], cwd=folder, check=True
        )
        interpreter = Interpreter(f"{folder}/model.tflite", num_threads=1)
        operators = len(interpreter._get_ops_details())
        interpreter.allocate_tensors()
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], x.numpy())
        return milliseconds(interpreter.invoke), operators


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default="build/lowering")
    command = str(Path(parser.parse_args().command).resolve())
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)

    for length, hop in ((400, 160), (512, 160), (2048, 512)):
        module, audio = log_mel(length, hop), torch.randn(1, 480_000)
        ours, _ = on_litert(command, torch.export.export(module, (audio,)), audio)
        theirs = milliseconds(lambda: module(audio))  # noqa: B023 (it is called at once)
        print(f"log-mel of 30 s, frames of {length}: {ours:.1f} ms, {ours / theirs:.2f} of PyTorch's time")

    for kind, size in ((torch.nn.LSTM, 16), (torch.nn.LSTM, 256), (torch.nn.GRU, 16), (torch.nn.GRU, 256)):
        steps = torch.randn(1, 500, 8)
        program = torch.export.export(kind(8, size, 2, batch_first=True), (steps,))
        ours, operators = on_litert(command, program, steps)
        unrolled, _ = on_litert(command, program, steps, "qualcomm")  # a target with no loops
        name = f"two {kind.__name__} layers of {size}, 500 steps"
        print(f"{name}: {operators} operators, {ours:.2f} ms, {ours / unrolled:.2f} of the unrolled file's time")


if __name__ == "__main__":
    main()
