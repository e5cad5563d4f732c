"""Arm's ML SDK for Vulkan: its converter takes a .tosa, and its emulation runs the result on software Vulkan."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np

from .calls import Run

DTYPES = {"R32_SFLOAT": np.float32, "R32_SINT": np.int32, "R16_SINT": np.int16, "R8_SINT": np.int8, "R8_BOOL_ARM": bool}


def tool(package: str, name: str, *arguments: object) -> str:
    sdk = Path(os.environ["ARM_ML_SDK"])
    layers = sdk / "emulation_layer/deploy"
    emulation = {
        "VK_INSTANCE_LAYERS": os.pathsep.join(f"VK_LAYER_ML_{kind}_Emulation" for kind in ("Graph", "Tensor")),
        "VK_LAYER_PATH": str(layers / "share/vulkan/explicit_layer.d"),
        "LD_LIBRARY_PATH": os.pathsep.join([str(layers / "lib"), os.environ["LD_LIBRARY_PATH"]]),
    }
    command = [sdk / package / "binaries/bin" / name, *arguments]
    done = subprocess.run(command, env=os.environ | emulation, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def open_arm_vulkan(path: Path) -> Run:
    graph, scenario_path = path.with_suffix(".vgf"), path.with_name("scenario.json")
    tool("model_converter", "model-converter", "--input", path, "--output", graph)
    scenario = json.loads(tool("vgf_lib", "vgf_dump", "--input", graph, "--scenario-template"))
    ends: dict[str, list] = {"src": [], "dst": []}
    for tensor in filter(None, (resource.get("tensor") for resource in scenario["resources"])):
        side = "src" if "src" in tensor else "dst"
        tensor[side] = str(path.with_name(f"{side}{len(ends[side])}.npy"))
        ends[side].append((tensor[side], DTYPES[tensor["format"].removeprefix("VK_FORMAT_")], tensor["dims"]))
    scenario_path.write_text(json.dumps(scenario))

    def run(arrays: list[np.ndarray]) -> list[np.ndarray]:
        for x, (file, dtype, shape) in zip(arrays, ends["src"], strict=True):
            np.save(file, np.ascontiguousarray(x, dtype).reshape(shape))
        tool("scenario_runner", "scenario-runner", "--scenario", scenario_path, "--output", path.parent)
        return [np.load(file).view(dtype) for file, dtype, _ in ends["dst"]]

    return run
