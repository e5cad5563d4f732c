"""The committed programs in samples/, and PyTorch's results for them."""

from pathlib import Path

from .command import ROOT
from .isolate import isolated
from .recording import Recording
from .runtimes import own_opener

FORMATS = ("tflite", "circle", "tosa")


def sample(name: str) -> Path:
    return ROOT / "samples" / f"{name}.pt2"


def recording(name: str) -> Recording:
    return Recording.load(sample(name).with_suffix(".npz"))


def assert_computes(path: Path, expected: str | Recording, tolerance: float = 2e-5) -> None:
    """Runs the file on its format's own runtime, in a child process, against a recording or a sample's name."""
    recorded = recording(expected) if isinstance(expected, str) else expected
    problem = isolated(lambda: recorded.replay(own_opener(path)(path), tolerance))
    assert problem is None, f"{path.name}: {problem}"
