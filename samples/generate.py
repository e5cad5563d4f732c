"""Writes each sample as NAME.pt2, and PyTorch's results for it as NAME.npz. Run it through `make samples`."""

import re
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch.export import Dim, ExportedProgram

import cases
import programs
from cases import Case, case
from suites.quantized import quantized

HERE = Path(__file__).resolve().parent
IMAGE = (1, 3, 16, 16)
MACHINE_PATHS = (f"{sysconfig.get_path('purelib')}/", f"{HERE.parent}/")


def cnn() -> Case:
    return case(programs.Cnn(), IMAGE)


def dynamic() -> Case:
    later = [(torch.randn(shape),) for shape in ((1, 9, 4), (8, 2, 4))]
    sizes = {0: {0: Dim("batch", max=8), 1: Dim("length", max=32)}}
    return case(programs.Sequences(), (3, 5, 4), dynamic=sizes, later_inputs=later)


def streaming() -> Case:
    later = [(torch.randn(1, 3, 5),) for _ in range(2)]
    return case(programs.StreamingConv(), (1, 3, 5), later_inputs=later, state=["history"])


def cached_attention(steps: list[list[int]]) -> Case:
    """Prefill and decode get the same weights and the same sequence, so decode can go on where prefill stops."""
    torch.manual_seed(0)
    module, sequence = programs.CachedAttention(), torch.randn(1, 6, 16)
    first, *later = [(sequence[:, positions], torch.tensor(positions)) for positions in steps]
    return Case(module.eval(), first, later, state=["keys", "values"])


def language_model() -> Case:
    first, *later = [(torch.randint(12, (1, 1)), torch.tensor([position])) for position in range(3)]
    return Case(programs.LanguageModel().eval(), first, later, state=["attention.keys", "attention.values"])


def mobilenet() -> Case:
    first, *others = [(torch.randn(1, 3, 24, 24),) for _ in range(6)]
    return case(programs.MobileNet(), *first, calibration=[first, *others])


def cond() -> Case:
    x = torch.randn(3, 4)
    return case(programs.Cond(), x + 2, later_inputs=[(x - 2,)])


def while_loop() -> Case:
    first, later = [(torch.randn(2, 4), torch.tensor([count], dtype=torch.int32)) for count in (3, 0)]
    return Case(programs.WhileLoop().eval(), first, [later])


SAMPLES: dict[str, Callable[[], Case]] = {
    "cnn": cnn,
    "cnn_core": cnn,  # after run_decompositions()
    "quantized_cnn": lambda: quantized(cnn().module, IMAGE),
    "mobilenet": mobilenet,
    "transformer": lambda: case(programs.Transformer(), torch.randint(64, (1, 6))),
    "custom_op": lambda: case(programs.CustomOp(), (2, 4)),
    "feature_map": lambda: case(programs.FeatureMap(), (1, 3, 8, 8), (2,)),
    "dynamic": dynamic,
    "streaming": streaming,
    "prefill": lambda: cached_attention([[0, 1, 2, 3]]),
    "decode": lambda: cached_attention([[position] for position in range(6)]),
    "language_model": language_model,
    "cond": cond,
    "while_loop": while_loop,
    "unsupported": lambda: case(programs.Unsupported(), (3, 3)),
}


def scrub(program: ExportedProgram) -> None:
    """Makes stack traces relative, and drops the history of each node, which is bulky and holds addresses."""
    for module in program.graph_module.modules():
        for node in module.graph.nodes:
            node.meta.pop("from_node", None)
            if trace := node.meta.get("stack_trace"):
                node.meta["stack_trace"] = re.sub("|".join(map(re.escape, MACHINE_PATHS)), "", trace)


def write(name: str) -> None:
    made = cases.seeded(name, SAMPLES[name])
    np.savez(HERE / f"{name}.npz", **cases.record(made))
    if made.calibration:
        columns = zip(*map(cases.arrays, made.calibration), strict=True)
        np.savez(HERE / f"{name}_samples.npz", *map(np.stack, columns))
    program = cases.export(made, core=name.endswith("_core"))
    scrub(program)
    archive = HERE / f"{name}.pt2"
    torch.export.save(program, archive)
    content = archive.read_bytes()  # entries are stored, so this also shows nested zips
    if b'File \\"/' in content or any(path.encode() in content for path in MACHINE_PATHS):
        archive.unlink()
        raise SystemExit(f"{archive.name} would name a path of this machine")
    print(f"{archive.name}: {len(content) // 1000} kB")


if __name__ == "__main__":
    for chosen in sys.argv[1:] or SAMPLES:
        write(chosen)
