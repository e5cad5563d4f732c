"""An earlier release of LiteRT computes a file rightly if it is the one that the file asks for or later, and else does
not load it. `make test-devices` installs each into a folder of its own."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from ai_edge_litert import schema_py_generated as schema
from torch import nn

from harness.command import ROOT
from harness.compare import difference

RELEASES = ["1.0.1", "1.2.0", "1.4.0", "2.1.2"]
NOT_LOADED = 3
RUN = f"""
import sys
sys.path.insert(0, sys.argv[1])
import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

for kernels in ("AUTO", "BUILTIN_WITHOUT_DEFAULT_DELEGATES"):
    try:
        interpreter = Interpreter("model.tflite", experimental_op_resolver_type=OpResolverType[kernels])
    except ValueError:
        sys.exit({NOT_LOADED})
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], np.load("input.npy"))
    interpreter.invoke()
    np.save(kernels, interpreter.get_tensor(interpreter.get_output_details()[0]["index"]))
"""


def uneven(layer):
    """Each channel gets a scale of its own."""
    layer.weight.data *= torch.logspace(-0.5, 0.5, len(layer.weight)).view(-1, *[1] * (layer.weight.dim() - 1))
    return layer


def rectified():
    return nn.Sequential(uneven(nn.Linear(64, 48)), nn.ReLU()), (2, 3, 64)


CASES = {
    "int16": (rectified, "int16", "TensorFlow Lite 2.14", "2.14.0"),
    "dynamic_int8": (rectified, "dynamic-int8", "LiteRT 1.0.1", "2.18.0"),
    "dynamic_int4": (rectified, "dynamic-int4", "LiteRT 2.1.0", "2.21.0"),
    "int4_table": (
        lambda: (uneven(nn.Embedding(50, 64)), torch.tensor([3, 49])),
        "dynamic-int4",
        "LiteRT 2.1.2",
        "2.21.0",
    ),
    "float16": (lambda: (nn.Conv2d(16, 16, 3), (1, 16, 5, 5)), "weights-float16", "TensorFlow Lite 2.14", "2.14.0"),
}


def stated_version(path):
    model = schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)
    (entry,) = [entry for entry in model.metadata if entry.name == b"min_runtime_version"]
    return bytes(model.buffers[entry.buffer].data).rstrip(b"\0").decode()


@pytest.mark.parametrize("name", CASES)
def test_a_file_is_right_from_the_release_that_it_states(convert, tmp_path, name):
    make, scheme, oldest, in_the_file = CASES[name]
    converted = convert(make, "tflite", "--quantize", scheme)
    assert (converted.report["oldest_runtime"], stated_version(converted.path)) == (oldest, in_the_file)
    np.save(tmp_path / "input.npy", converted.inputs[0])
    for release in RELEASES:
        done = subprocess.run([sys.executable, "-c", RUN, ROOT / "build-litert" / release], cwd=tmp_path)
        is_too_old = oldest.startswith("LiteRT") and f"LiteRT {release}" < oldest
        assert done.returncode == (NOT_LOADED if is_too_old else 0), release
        for kernels in [] if is_too_old else ["AUTO", "BUILTIN_WITHOUT_DEFAULT_DELEGATES"]:
            got = np.load(tmp_path / f"{kernels}.npy")
            assert difference(got, converted.wanted[0], 0.12 if "int4" in scheme else 0.02) is None, (release, kernels)
