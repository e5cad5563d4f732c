"""Times conversions beside a copy of the same archive, and prints a Markdown table."""

import argparse
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TARGETS = ["tflite", "circle", "tosa"]
USUAL = ["resnet18", "resnet50", "mobilenet_v2", "minilm"]
# A file system that shares blocks between files would copy nothing.
COPY = ["cp", "--reflink=never"] if sys.platform == "linux" else ["cp"]


@dataclass
class Job:
    """A command, less the path of its output, and the best of its runs so far."""

    command: list[str]
    seconds: float = float("inf")

    def time_once(self, output: Path) -> None:
        output.unlink(missing_ok=True)  # else freeing the last run's blocks would be timed
        start = time.perf_counter()
        subprocess.run([*self.command, output], check=True, capture_output=True, text=True)
        self.seconds = min(self.seconds, time.perf_counter() - start)

    def peak_megabytes(self, output: Path) -> float:
        """Through GNU time, since Linux would count this interpreter's memory into the peak of its own child."""
        output.unlink(missing_ok=True)
        command = ["/usr/bin/time", "--format=%M", *self.command, str(output)]
        kibibytes = subprocess.run(command, check=True, capture_output=True, text=True).stderr.split()[-1]
        return int(kibibytes) * 1024 / 1e6


def export(suite: str, names: list[str]) -> list[Path]:
    """The networks are those of the conformance run, and share its cache."""
    print(f"Exporting from the suite {suite}, unless that is done already", file=sys.stderr)
    subprocess.run(["make", "--silent", "-C", ROOT, ".venv-torch/installed"], check=True, stdout=sys.stderr)
    command = [f"{ROOT}/.venv-torch/bin/python", f"{ROOT}/tests/conformance/run.py", suite, "--form=exported", "--list"]
    listing = subprocess.check_output(command + [f"--only={name}" for name in names], text=True)
    return [Path(line) for line in listing.splitlines()]


def model_folders(options: argparse.Namespace) -> list[Path]:
    if options.models:
        found = sorted(archive.parent for folder in options.models for archive in folder.glob("*/model.pt2"))
        return [folder for folder in found if not options.only or folder.name in options.only]
    folders = export("models", options.only or ([] if options.all else USUAL))
    return folders + (export("large", []) if options.large else [])


def measure(folder: Path, output: Path, options: argparse.Namespace) -> list[str]:
    """One row. The jobs take turns, so that a slow moment of the machine falls on them all alike."""
    archive = folder / "model.pt2"
    copy = Job([*COPY, str(archive)])
    flags = ["--quantize", options.quantize] if options.quantize else []
    convert = [options.command, "convert", str(archive), *flags]
    conversions = [Job([*convert, "--target", target, "-o"]) for target in options.target or TARGETS]
    for _ in range(options.runs):
        for job in (copy, *conversions):
            job.time_once(output)

    row = [folder.name, f"{archive.stat().st_size / 1e6:.0f} MB", f"{copy.seconds * 1000:.0f} ms"]
    for job in conversions:
        ratio = job.seconds / copy.seconds
        row.append(f"{job.seconds * 1000:.0f} ms, {ratio:.1f} x, {job.peak_megabytes(output):.0f} MB")
    return row


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument("--all", action="store_true", help=f"all 13 networks, and not only {', '.join(USUAL)}")
    parser.add_argument("--large", action="store_true", help="also a decoder of 2.6 GB")
    parser.add_argument("--only", action="append", metavar="NAME", help="only this network; may be repeated")
    parser.add_argument("--models", action="append", type=Path, metavar="DIR", help="take DIR/*/model.pt2 instead")
    parser.add_argument("--target", action="append", help=f"may be repeated (default: {', '.join(TARGETS)})")
    parser.add_argument("--quantize", metavar="SCHEME", help="a scheme that needs no samples, such as weights-int8")
    parser.add_argument("--runs", type=int, default=7, help="how many to take the best of (default: 7)")
    parser.add_argument("--command", default=str(ROOT / "build" / "lowering"), help="the converter to measure")
    return parser.parse_args()


def main() -> None:
    options = parse()
    folders = model_folders(options)
    if not folders:
        sys.exit("There is no model to measure")
    print(f"Best of {options.runs} runs. Each target has its time, the ratio to cp, and peak resident memory.\n")
    heading = ["network", "archive", "cp", *(options.target or TARGETS)]
    print_row(heading)
    print_row(["---", *["---:"] * (len(heading) - 1)])
    # In the checkout, since the system's temporary folder is often memory and not a disk.
    with tempfile.TemporaryDirectory(dir=ROOT, prefix="build-bench-") as scratch:
        for folder in folders:
            try:
                print_row(measure(folder, Path(scratch) / "output", options))
            except subprocess.CalledProcessError as error:
                sys.exit(f"{folder.name}: {error.stderr}")


if __name__ == "__main__":
    main()
