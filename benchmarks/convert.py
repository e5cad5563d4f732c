"""Times conversions beside a copy of the same archive, and prints Markdown tables."""

import argparse
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import language
import subjects
import vela
from plot import plot_times
from timing import COPY, ROOT, TARGETS, Job, print_heading, print_row, run_once, scratch_folder, take_turns


@dataclass
class Result:
    """Of one network."""

    seconds: dict[str, float] = field(default_factory=dict)  # by what ran
    cells: list[str] = field(default_factory=list)
    peer_cells: list[str] = field(default_factory=list)


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.{1 if seconds < 0.01 else 0}f} ms"


def measure(archive: Path, output: Path, options: argparse.Namespace) -> Result:
    copy = Job([*COPY, str(archive)])
    flags = ["--quantize", options.quantize] if options.quantize else []
    convert = [options.command, "convert", str(archive), *flags]
    conversions = [Job([*convert, "--target", target, "-o"]) for target in options.target]
    take_turns([copy, *conversions], output, options.runs)

    result = Result({"cp": copy.seconds, "lowering": max(job.seconds for job in conversions)})
    result.cells = [f"{archive.stat().st_size / 1e6:.0f} MB", milliseconds(copy.seconds)]
    for job in conversions:
        ratio = job.seconds / copy.seconds
        result.cells.append(f"{milliseconds(job.seconds)}, {ratio:.1f} x, {job.peak_megabytes(output):.0f} MB")
    return result


def measure_peer(peer: str, archive: Path, output: Path, result: Result) -> None:
    command = subjects.peer_command(peer, archive, output)
    try:
        usage = run_once(command)
    except subprocess.CalledProcessError as error:
        print(f"{peer} fails on {archive.parent.name}: {error.stderr[-600:]}", file=sys.stderr)
        result.peer_cells.append("fails")
        return
    after_imports = float(usage.stdout.split()[-1])
    result.seconds[peer] = usage.seconds
    result.peer_cells.append(f"{usage.seconds:.0f} s ({after_imports:.0f} s), {usage.megabytes / 1000:.1f} GB")


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    subjects.add_options(parser)
    parser.add_argument("--target", action="append", help=f"may be repeated (default: {', '.join(TARGETS)})")
    parser.add_argument("--quantize", metavar="SCHEME", help="a scheme that needs no samples, such as weights-int8")
    parser.add_argument("--runs", type=int, default=7, help="how many to take the best of (default: 7)")
    parser.add_argument("--peers", nargs="*", choices=subjects.PEERS, help="also these (default: all; 6 GB each)")
    parser.add_argument("--peers-on", action="append", metavar="NAME", help="run the peers on these networks only")
    parser.add_argument("--language", action="store_true", help="instead, run a language model beside the peers' files")
    parser.add_argument("--vela", action="store_true", help="instead, Vela's estimates beside ExecuTorch's Arm backend")
    parser.add_argument("--executorch", action="store_true", help="instead, .pte files beside ExecuTorch's own")
    parser.add_argument("--plot", type=Path, metavar="FILE.svg", help="also draw the times")
    options = parser.parse_args()
    options.target = options.target or TARGETS
    options.peers = subjects.PEERS if options.peers == [] else options.peers or []
    return options


def main() -> None:
    options = parse()
    if options.language:
        return language.measure(options.command, options.runs)
    if options.vela:
        return vela.print_estimates(options.command)
    if options.executorch:
        others = [argument for argument in sys.argv[1:] if argument != "--executorch"]
        sys.exit(subprocess.call([subjects.environment("torch"), ROOT / "benchmarks" / "pte.py", *others]))
    archives = subjects.archives(options)
    print(f"Best of {options.runs} runs. Each target has its time, the ratio to cp, and peak resident memory.\n")
    print_heading(["network", "archive", "cp", *options.target])
    results: dict[str, Result] = {}
    with scratch_folder() as scratch:
        for name, archive in ({"samples/cnn.pt2": ROOT / "samples" / "cnn.pt2"} | archives).items():
            try:
                results[name] = measure(archive, scratch / "output", options)
            except subprocess.CalledProcessError as error:
                sys.exit(f"{name}: {error.stderr}")
            print_row([name, *results[name].cells])
            for peer in options.peers if name in (options.peers_on or archives) else []:
                measure_peer(peer, archive, scratch / "output", results[name])

    if options.peers:
        print("\nOne run each: the whole process, the time after its imports, and peak resident memory.\n")
        print_heading(["network", *options.peers])
        for name, result in results.items():
            if result.peer_cells:
                print_row([name, *result.peer_cells])
    if options.plot:
        plot_times({name: results[name].seconds for name in archives}, options.plot)


if __name__ == "__main__":
    main()
