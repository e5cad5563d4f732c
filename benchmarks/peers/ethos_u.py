"""Usage: ethos_u.py NPU MODEL.pt2 QUANTIZED.pt2 OUT.tosa

Quantizes a program with ExecuTorch's quantizer for an Ethos-U, saves it, and lowers it with its Arm backend. In place
of MODEL.pt2, `keyword_spotter` makes a depthwise separable network of the size that MLPerf Tiny has.
"""

import sys
from pathlib import Path

import torch
from executorch.backends.arm.ethosu import EthosUCompileSpec
from executorch.backends.arm.quantizer import EthosUQuantizer, get_symmetric_quantization_config
from executorch.backends.arm.tosa.compile_spec import TosaCompileSpec
from executorch.backends.arm.tosa.partitioner import TOSAPartitioner
from executorch.exir import to_edge_transform_and_lower
from torch import nn
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e


def keyword_spotter() -> torch.export.ExportedProgram:
    layers: list[nn.Module] = [nn.Conv2d(1, 64, (10, 4), 2, (5, 1)), nn.ReLU()]
    for _ in range(4):
        layers += [nn.Conv2d(64, 64, 3, padding=1, groups=64), nn.ReLU(), nn.Conv2d(64, 64, 1), nn.ReLU()]
    layers += [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 12)]
    return torch.export.export(nn.Sequential(*layers).eval(), (torch.randn(1, 1, 49, 10),))


def main(npu: str, model: str, quantized: str, output: str) -> None:
    torch.manual_seed(0)
    program = keyword_spotter() if model == "keyword_spotter" else torch.export.load(model)
    inputs = program.example_inputs[0]
    spec = EthosUCompileSpec(npu)
    quantizer = EthosUQuantizer(spec)
    quantizer.set_global(get_symmetric_quantization_config())
    observed = prepare_pt2e(program.module(), quantizer)
    observed(*inputs)
    program = torch.export.export(convert_pt2e(observed), inputs)
    torch.export.save(program, quantized)
    lowered = to_edge_transform_and_lower(program, partitioner=[TOSAPartitioner(TosaCompileSpec(spec.tosa_spec))])
    module = lowered.exported_program().graph_module
    if hasattr(module, "lowered_module_1"):
        sys.exit("The backend split the network")
    Path(output).write_bytes(module.lowered_module_0.processed_bytes)


if __name__ == "__main__":
    main(*sys.argv[1:])
