"""Usage: run.py PEER MODEL.pt2 OUT

Converts with another converter, in that one's environment and with its default options. The last line that it prints
is the seconds that this took after the imports.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

Converter = Callable[[str, str], None]


def import_tico() -> Converter:
    import tico

    def convert(archive: str, output: str) -> None:
        tico.convert_from_pt2(archive).save(output)

    return convert


def import_litert_torch() -> Converter:
    import litert_torch
    import torch

    def convert(archive: str, output: str) -> None:
        program = torch.export.load(archive)
        litert_torch.convert(program.module(), *program.example_inputs).export(output)

    return convert


def import_executorch() -> Converter:
    import torch
    from executorch.backends.arm.tosa.compile_spec import TosaCompileSpec
    from executorch.backends.arm.tosa.partitioner import TOSAPartitioner
    from executorch.exir import to_edge_transform_and_lower

    def convert(archive: str, output: str) -> None:
        partitioner = TOSAPartitioner(TosaCompileSpec("TOSA-1.0+FP"))
        lowered = to_edge_transform_and_lower(torch.export.load(archive), partitioner=[partitioner])
        Path(output).write_bytes(lowered.exported_program().graph_module.lowered_module_0.processed_bytes)

    return convert


def import_executorch_xnnpack() -> Converter:
    import torch
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
    from executorch.exir import to_edge_transform_and_lower

    def convert(archive: str, output: str) -> None:
        lowered = to_edge_transform_and_lower(torch.export.load(archive), partitioner=[XnnpackPartitioner()])
        Path(output).write_bytes(lowered.to_executorch().buffer)

    return convert


IMPORTS = {
    "tico": import_tico,
    "litert-torch": import_litert_torch,
    "executorch": import_executorch,
    "executorch-xnnpack": import_executorch_xnnpack,
}


def main(peer: str, archive: str, output: str) -> None:
    convert = IMPORTS[peer]()
    start = time.perf_counter()
    convert(archive, output)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
