"""Sets our .pte files beside those of ExecuTorch's own exporter, and prints a Markdown table. It needs PyTorch."""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
from executorch.exir._serialize._flatbuffer_program import _flatbuffer_to_program
from executorch.exir.schema import DelegateCall, KernelCall
from executorch.runtime import Runtime

import subjects
from timing import COPY, PEER_FILES, ROOT, Job, print_heading, print_row, run_once, scratch_folder, take_turns


def their_file(name: str, archive: Path) -> tuple[Path, float]:
    """With the seconds that it took. Both are kept between runs."""
    path, seconds = PEER_FILES / f"{name}.pte", PEER_FILES / f"{name}.pte.seconds"
    if not seconds.exists() or seconds.stat().st_mtime < archive.stat().st_mtime:
        PEER_FILES.mkdir(exist_ok=True)
        command = [sys.executable, f"{ROOT}/benchmarks/peers/run.py", "executorch-xnnpack", str(archive), str(path)]
        seconds.write_text(str(run_once(command).seconds))
    return path, float(seconds.read_text())


def contents(path: Path) -> tuple[str, int]:
    """Its calls of delegates and of kernels, and its planned bytes."""
    with path.open("rb") as file:
        flatbuffer_bytes = int.from_bytes(file.read(24)[16:], "little")
        file.seek(0)
        plan = _flatbuffer_to_program(file.read(flatbuffer_bytes)).execution_plan[0]
    kinds = [type(instruction.instr_args) for instruction in plan.chains[0].instructions]
    return f"{kinds.count(DelegateCall)} / {kinds.count(KernelCall)}", sum(plan.non_const_buffer_sizes)


def loaded(path: Path) -> Callable[[], float]:
    """A function that times one call. Integer inputs are ones, which is valid as a token and as a mask."""
    program = Runtime.get().load_program(path)
    method = program.load_method("forward")
    torch.manual_seed(0)
    inputs = []
    for index in range(method.metadata.num_inputs()):
        slot = method.metadata.input_tensor_meta(index)
        is_float = slot.dtype() == 6
        inputs.append(torch.randn(slot.sizes()) if is_float else torch.ones(slot.sizes(), dtype=torch.long))

    def seconds(_kept: object = program) -> float:
        start = time.perf_counter()
        method.execute(inputs)
        return time.perf_counter() - start

    seconds()
    return seconds


def measure(name: str, archive: Path, ours: Path, options: argparse.Namespace) -> float:
    """Prints a row, and returns the ratio of the latencies."""
    theirs, their_seconds = their_file(name, archive)
    copy, conversion = Job([*COPY, str(archive)]), Job([options.command, "convert", str(archive), "-o"])
    take_turns([copy, conversion], ours, 7)
    (our_calls, our_bytes), (their_calls, their_bytes) = contents(ours), contents(theirs)
    pairs = subjects.paired_times(loaded, ours, theirs, options)
    ratio = statistics.median(first / second for first, second in pairs)
    times = [f"{copy.seconds * 1000:.0f} ms", f"{conversion.seconds * 1000:.0f} ms", f"{their_seconds:.0f} s"]
    latencies = [f"{statistics.median(each) * 1000:.1f} ms" for each in zip(*pairs, strict=True)]
    print_row([name, *times, our_calls, their_calls, f"{our_bytes:,}", f"{their_bytes:,}", *latencies, f"{ratio:.3f}"])
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    subjects.add_options(parser)
    subjects.add_latency_options(parser)
    options = parser.parse_args()
    from executorch.extension.pybindings.portable_lib import _unsafe_reset_threadpool

    _unsafe_reset_threadpool(1)
    archives = subjects.archives(options)
    measures = ["converting", "delegates / kernels", "planned bytes", "latency"]
    print_heading(["network", "cp", *(column for measure in measures for column in (measure, "theirs")), "ratio"])
    with scratch_folder() as scratch:
        ratios = [measure(name, archive, scratch / "ours.pte", options) for name, archive in archives.items()]
    print(f"\nThe geometric mean of the ratios is {statistics.geometric_mean(ratios):.3f}.")


if __name__ == "__main__":
    main()
