"""Ethos-U in a .pte. No NPU runs here, so the payloads are compared with ExecuTorch's own packing."""

import shlex
import sys
from pathlib import Path

import pytest
import torch
import torchvision
from executorch.backends.arm import arm_vela
from executorch.exir._serialize._program import deserialize_pte_binary
from networks import wake_word
from torch import nn

VELA = Path(sys.executable).with_name("vela")
OPTIONS = {
    "ethos-u55": "ethos-u55-128 --system-config=Ethos_U55_High_End_Embedded --memory-mode=Shared_Sram",
    "ethos-u85": "ethos-u85-256 --system-config=Ethos_U85_SYS_DRAM_Mid --memory-mode=Sram_Only",
}


class Gated(nn.Module):
    """Two inputs and two outputs, of different sizes."""

    def __init__(self):
        super().__init__()
        self.image, self.gate = nn.Conv2d(3, 4, 3), nn.Linear(6, 4)

    def forward(self, image, features):
        gate = self.gate(features).sigmoid()
        return self.image(image) * gate[..., None, None], gate


NETWORKS = {
    "wake_word": wake_word,
    "mobilenet_v2": lambda: (torchvision.models.mobilenet_v2(width_mult=0.35, num_classes=10), (1, 3, 64, 64)),
    "resnet18": lambda: (torchvision.models.resnet18(num_classes=10), (1, 3, 32, 32)),
    "gated": lambda: (Gated(), (1, 3, 8, 8), (1, 6)),
}


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def payloads(path):
    program = deserialize_pte_binary(path.read_bytes()).program
    delegates = program.execution_plan[0].delegates
    assert {delegate.id for delegate in delegates} == {"EthosUBackend"}
    return [program.backend_delegate_data[delegate.processed.index].data for delegate in delegates]


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("target", OPTIONS)
def test_the_payload_is_what_executorch_packs(tmp_path, convert, name, target):
    kept = shlex.quote(str(tmp_path / "kept.tosa"))
    keeper = script(tmp_path / "a b;c", f'for last; do :; done; cp "$last" {kept}; exec {shlex.quote(str(VELA))} "$@"')
    converted = convert(NETWORKS[name], target, "--quantize", "int8", "--vela", keeper, suffix=".pte")
    options = f"--config=Arm/vela.ini --output-format=raw --accelerator-config={OPTIONS[target]}".split()
    theirs = arm_vela.vela_compile((tmp_path / "kept.tosa").read_bytes(), options)
    assert payloads(converted.path) == [theirs.processed_bytes]


def test_what_the_npu_lacks_runs_on_the_cpu(convert):
    layers = nn.Sequential(nn.Linear(8, 8), nn.Linear(8, 4))

    class Choosing(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = layers

        def forward(self, x):
            y = self.layers[0](x)
            return self.layers[1](torch.where(y > x, y, x))

    convert(lambda: (Choosing(), (4, 8)), "ethos-u55", "--quantize", "int8", suffix=".tosa", refused="has no Greater")
    converted = convert(
        lambda: (Choosing(), (4, 8)), "ethos-u55", "--quantize", "int8", "--vela", VELA, "--verify", suffix=".pte"
    )
    assert len(payloads(converted.path)) >= 2
    assert converted.report["npu_scratch_bytes"] >= 4 * 8
    assert "aten::where.self_out" in converted.report["kernels"]
    assert any(note.startswith("outside the NPU") and "where" in note for note in converted.report["notes"])


@pytest.mark.parametrize(
    ("body", "said"),
    [(None, "cannot start"), ("echo no room; exit 3", "Vela failed: no room"), ("exit 0", "Vela failed")],
)
def test_without_a_working_vela_nothing_is_written(tmp_path, convert, body, said):
    vela = script(tmp_path / "vela", body) if body else tmp_path / "vela"
    converted = convert(wake_word, "ethos-u85", "--quantize", "int8", "--vela", vela, suffix=".pte", refused=said)
    assert not converted.path.exists()


def test_the_users_options_reach_vela_and_win(convert):
    flags = "--quantize", "int8", "--vela", VELA
    usual = payloads(convert(wake_word, "ethos-u55", *flags, suffix=".pte").path)
    smaller = convert(wake_word, "ethos-u55", *flags, "--vela-option=--accelerator-config=ethos-u55-32", suffix=".pte")
    assert payloads(smaller.path) != usual
