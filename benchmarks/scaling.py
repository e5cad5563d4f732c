"""Times the command on archives of 10,000 and 100,000 nodes, and prints a Markdown table.

The archives are written here, in PyTorch's schema, since exporting such graphs would take hours.
"""

import argparse
import json
import math
import random
import struct
import subprocess
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from timing import ROOT, TARGETS, Job, print_heading, print_row, scratch_folder, take_turns

Table = dict[str, Any]
SHAPE = [1, 4, 8, 8]


def tensor(name: str) -> Table:
    return {"as_tensor": {"name": name}}


def description(shape: list[int]) -> Table:
    sizes = [{"as_int": size} for size in shape]
    strides = [{"as_int": math.prod(shape[axis + 1 :])} for axis in range(len(shape))]
    return {"dtype": 7, "sizes": sizes, "strides": strides, "storage_offset": {"as_int": 0}, "layout": 7}


class Program:
    """Every result has the shape of the one input, x."""

    def __init__(self) -> None:
        self.nodes: list[Table] = []
        self.tensors = {"x": description(SHAPE)}
        self.weights: dict[str, bytes] = {}

    def call(self, operator: str, /, **arguments: Table) -> Table:
        name = f"node_{len(self.nodes)}"
        inputs = [{"name": key, "arg": value} for key, value in arguments.items()]
        trace = {"stack_trace": f'File "model.py", line {len(self.nodes)}, in forward\n    x = layer(x)'}
        target = f"torch.ops.aten.{operator}"
        self.nodes.append({"target": target, "inputs": inputs, "outputs": [tensor(name)], "metadata": trace})
        self.tensors[name] = self.tensors["x"]
        return tensor(name)

    def weight(self, shape: list[int]) -> Table:
        name, count = f"weight_{len(self.weights)}", math.prod(shape)
        self.weights[name] = struct.pack(f"{count}f", *(random.random() for _ in range(count)))
        self.tensors[name] = description(shape)
        return tensor(name)

    def document(self, result: Table) -> Table:
        inputs = [{"parameter": {"arg": {"name": name}, "parameter_name": name}} for name in self.weights]
        signature = {
            "input_specs": [*inputs, {"user_input": {"arg": tensor("x")}}],
            "output_specs": [{"user_output": {"arg": result}}],
        }
        module = {"graph": {"nodes": self.nodes, "tensor_values": self.tensors, "sym_int_values": {}}}
        version = {"major": 8, "minor": 20}
        return {"graph_module": module | {"signature": signature}, "range_constraints": {}, "schema_version": version}

    def save(self, result: Table, path: Path) -> None:
        config = {
            name: {"path_name": name, "use_pickle": False, "tensor_meta": self.tensors[name]} for name in self.weights
        }
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("model/archive_format", "pt2")
            archive.writestr("model/models/model.json", json.dumps(self.document(result)))
            archive.writestr("model/data/weights/model_weights_config.json", json.dumps({"config": config}))
            for name, data in self.weights.items():
                archive.writestr(f"model/data/weights/{name}", data)


def deep_chain(program: Program, last: Table) -> Table:
    if len(program.nodes) % 8 == 0:
        return program.call("permute.default", self=last, dims={"as_ints": [0, 1, 3, 2]})
    return program.call("tanh.default", self=last)


def wide_fan_out(program: Program, last: Table) -> Table:
    branch = program.call("mul.Tensor", self=tensor("x"), other={"as_float": 2.0 + len(program.nodes)})
    return program.call("maximum.default", self=last, other=branch)


def residual_blocks(program: Program, last: Table) -> Table:
    weight = program.weight([4, 4, 3, 3])
    features = program.call("conv2d.default", input=last, weight=weight, padding={"as_ints": [1, 1]})
    return program.call("relu.default", self=program.call("add.Tensor", self=last, other=features))


def transposed_sums(program: Program, last: Table) -> Table:
    dims = random.choice([[0, 1, 3, 2], [0, 1, 2, 3]])
    turned = program.call("permute.default", self=program.call("tanh.default", self=last), dims={"as_ints": dims})
    return program.call("add.Tensor", self=last, other=turned)


def writes_through_views(program: Program, last: Table) -> Table:
    view = program.call("permute.default", self=last, dims={"as_ints": [0, 1, 3, 2]})
    return program.call("tanh_.default", self=view)


def write_archive(grow: Callable[[Program, Table], Table], nodes: int, path: Path) -> Path:
    """As in an exported graph, each weight is a node too."""
    program, last = Program(), tensor("x")
    while len(program.nodes) + len(program.weights) < nodes:
        last = grow(program, last)
    program.save(last, path)
    return path


def measure(archives: list[Path], target: str, output: Path, options: argparse.Namespace) -> list[str]:
    def conversion(command: str, archive: Path) -> Job:
        return Job([command, "convert", str(archive), "--target", target, "-o"])

    small, large = (conversion(options.command, archive) for archive in archives)
    others = [conversion(options.beside, archives[1])] if options.beside else []
    try:
        take_turns([small, large, *others], output, options.runs)
    except subprocess.CalledProcessError as error:
        if error.cmd[0] != options.beside:
            raise
        others = []
        take_turns([small, large], output, options.runs)
    megabytes = large.peak_megabytes(output)
    cells = [
        f"{small.seconds:.2f} s, {small.peak_megabytes(output):.0f} MB",
        f"{large.seconds:.2f} s, {megabytes:.0f} MB",
    ]
    cells.append(f"{large.seconds / small.seconds:.1f}")
    for other in others:
        cells.append(f"{large.seconds / other.seconds:.2f}, {megabytes / other.peak_megabytes(output):.2f}")
    return [*cells, "it fails"] if options.beside and not others else cells


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench-scaling ARGS=", description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="how many to take the best of (default: 5)")
    parser.add_argument("--command", default=str(ROOT / "build" / "lowering"), help="the converter to measure")
    parser.add_argument("--beside", metavar="COMMAND", help="another build, to compare with on 100,000 nodes")
    options = parser.parse_args()
    random.seed(0)
    others = ["of the other's time and memory"] if options.beside else []
    print_heading(["graph", "target", "10,000 nodes", "100,000 nodes", "ratio of times", *others], text_columns=2)
    with scratch_folder() as scratch:
        output = scratch / "output"
        for grow in (deep_chain, wide_fan_out, residual_blocks, transposed_sums, writes_through_views):
            archives = [write_archive(grow, nodes, scratch / f"{nodes}.pt2") for nodes in (10_000, 100_000)]
            for target in TARGETS:
                print_row([grow.__name__.replace("_", " "), target, *measure(archives, target, output, options)])


if __name__ == "__main__":
    main()
