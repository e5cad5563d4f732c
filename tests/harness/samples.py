"""The committed programs in samples/, and PyTorch's results for them."""

from pathlib import Path

from .command import ROOT
from .isolate import isolated
from .recording import Recording
from .runtimes import open_circle_on_litert, own_opener

FORMATS = ("tflite", "circle", "tosa")
# onert loads these Circle files but stops with an error, so LiteRT runs them.
BEYOND_ONERT = {"prefill": "no integer SELECT_V2", "decode": "no integer SELECT_V2", "dynamic": "an unknown size"}


def sample(name: str) -> Path:
    return ROOT / "samples" / f"{name}.pt2"


def recording(name: str) -> Recording:
    return Recording.load(sample(name).with_suffix(".npz"))


def assert_computes(path: Path, expected: str | Recording, tolerance: float = 2e-5) -> None:
    """Runs the file on its format's own runtime, in a child process, against a recording or a sample's name."""
    recorded = recording(expected) if isinstance(expected, str) else expected
    stands_in = path.suffix == ".circle" and isinstance(expected, str) and expected in BEYOND_ONERT
    opener = open_circle_on_litert if stands_in else own_opener(path)
    problem = isolated(lambda: recorded.replay(opener(path), tolerance))
    assert problem is None, f"{path.name}: {problem}"
