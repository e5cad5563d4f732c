"""What the benchmarks measure: the networks, and the other converters."""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from timing import ROOT

USUAL = ["resnet18", "resnet50", "mobilenet_v2", "minilm"]
PEERS = ["tico", "litert-torch", "executorch"]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help=f"all 13 networks, and not only {', '.join(USUAL)}")
    parser.add_argument("--large", action="store_true", help="also a decoder of 2.6 GB")
    parser.add_argument("--only", action="append", metavar="NAME", help="only this network; may be repeated")
    parser.add_argument("--models", action="append", type=Path, metavar="DIR", help="take DIR/*/model.pt2 instead")
    parser.add_argument("--command", default=str(ROOT / "build" / "lowering"), help="the converter to measure")


def add_latency_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--loads", type=int, default=6, help="how often to load each file (default: 6)")
    parser.add_argument("--seconds", type=float, default=2, help="how long to run them after each load (default: 2)")


def paired_times(
    load: Callable[[Path], Callable[[], float]], ours: Path, theirs: Path, options: argparse.Namespace
) -> list[tuple[float, float]]:
    """Where a load puts the weights moves its time by percents, so each is loaded afresh, and first in turn."""
    pairs: list[tuple[float, float]] = []
    for turn in range(options.loads):
        timers = {path: load(path) for path in ([ours, theirs] if turn % 2 == 0 else [theirs, ours])}
        deadline = time.perf_counter() + options.seconds
        while time.perf_counter() < deadline:
            times = {path: timer() for path, timer in timers.items()}
            pairs.append((times[ours], times[theirs]))
    return pairs


def environment(name: str) -> str:
    """The Python of one of the Makefile's environments, which is installed on first use."""
    subprocess.run(["make", "--silent", "-C", ROOT, f".venv-{name}/installed"], check=True, stdout=sys.stderr)
    return f"{ROOT}/.venv-{name}/bin/python"


def export(suite: str, names: list[str]) -> list[Path]:
    """The networks are those of the conformance run, and share its cache."""
    print(f"Exporting from the suite {suite}, unless that is done already", file=sys.stderr)
    command = [environment("torch"), f"{ROOT}/tests/conformance/run.py", suite, "--form=exported", "--list"]
    listing = subprocess.check_output(command + [f"--only={name}" for name in names], text=True)
    return [Path(line) for line in listing.splitlines()]


def archives(options: argparse.Namespace) -> dict[str, Path]:
    if options.models:
        found = [archive.parent for folder in options.models for archive in sorted(folder.glob("*/model.pt2"))]
        folders = [folder for folder in found if not options.only or folder.name in options.only]
    else:
        folders = export("models", options.only or ([] if options.all else USUAL))
        folders += export("large", []) if options.large else []
    if not folders:
        sys.exit("There is no model to measure")
    return {folder.name: folder / "model.pt2" for folder in folders}


def peer_command(peer: str, archive: Path, output: Path) -> list[str]:
    return [environment(f"peer-{peer}"), f"{ROOT}/benchmarks/peers/run.py", peer, str(archive), str(output)]
