"""Qualcomm's compiler, and its x86 emulation of the NPU. `make test-qualcomm` installs both.

LiteRT's plugin compiles the file. LiteRT cannot run the result on x86, so ONNX Runtime's provider loads it instead.
"""

import os
import re
import subprocess
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is read on import

import numpy as np
import onnx
import onnxruntime
import onnxruntime_qnn
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from .calls import Run, fit

CHIP, CHIP_NUMBER = "SM8750", "69"
DTYPES = {number: name.lower() for name, number in vars(schema.TensorType).items() if name.isupper()}


def compile_whole(path: Path) -> Path:
    """Asserts that the NPU takes the file as one graph."""
    litert, compiled = Path(os.environ["LITERT_WITH_PLUGIN"]) / "ai_edge_litert", path.with_suffix(".npu")
    options = {
        "cmd": "apply",
        "model": path,
        "o": compiled,
        "libs": litert / "vendors/qualcomm/compiler",
        "soc_manufacturer": "Qualcomm",
        "soc_model": CHIP,
        "qualcomm_graph_io_tensor_mem_type": "raw",
    }
    command = [litert / "tools/apply_plugin_main", *(f"--{name}={value}" for name, value in options.items())]
    search_path = {"LD_LIBRARY_PATH": os.pathsep.join(map(str, [onnxruntime_qnn.LIB_DIR_FULL_PATH, litert]))}
    done = subprocess.run(command, env=os.environ | search_path, cwd=path.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    operators = schema.ModelT.InitFromPackedBuf(compiled.read_bytes()).subgraphs[0].operators
    assert len(operators) == 1, "some operators are left to the CPU"
    return compiled


def declared(tensor: schema.TensorT) -> onnx.ValueInfoProto:
    name = re.sub(r"[^A-Za-z0-9_]+", "_", tensor.name.decode())
    dtype = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(DTYPES[tensor.type]))
    return onnx.helper.make_tensor_value_info(name, dtype, tensor.shape.tolist() or [1])


def session_for(name: str, binary: bytes, inputs: list, outputs: list) -> onnxruntime.InferenceSession:
    names = [[end.name for end in side] for side in (inputs, outputs)]
    attributes = {"source": "Qnn", "embed_mode": 1, "ep_cache_context": binary}
    context = onnx.helper.make_node("EPContext", *names, name=name, domain="com.microsoft", **attributes)
    versions = [onnx.helper.make_opsetid(*each) for each in (("", 21), ("com.microsoft", 1))]
    graph = onnx.helper.make_graph([context], name, inputs, outputs)
    model = onnx.helper.make_model(graph, opset_imports=versions, ir_version=10)

    onnxruntime.register_execution_provider_library(onnxruntime_qnn.EP_NAME, onnxruntime_qnn.get_library_path())
    npu = [device for device in onnxruntime.get_ep_devices() if device.ep_name == onnxruntime_qnn.EP_NAME]
    options = onnxruntime.SessionOptions()
    options.add_provider_for_devices(
        npu, {"backend_path": onnxruntime_qnn.get_qnn_htp_path(), "soc_model": CHIP_NUMBER}
    )
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def open_hexagon(path: Path) -> Run:
    """Call it once in each child process."""
    content = compile_whole(path).read_bytes()
    graph = schema.ModelT.InitFromPackedBuf(content).subgraphs[0]
    dispatch = graph.operators[0]
    facts = flexbuffers.Loads(bytes(dispatch.customOptions))
    binary = content[facts["bytecode_offset"] : facts["bytecode_offset"] + facts["bytecode_size"]]
    ends = {index: declared(graph.tensors[index]) for index in [*dispatch.inputs, *dispatch.outputs]}
    session = session_for(
        facts["name"], binary, [ends[i] for i in dispatch.inputs], [ends[i] for i in dispatch.outputs]
    )

    def run(arrays: list[np.ndarray]) -> list[np.ndarray]:
        feed = {}
        for index, x in zip(graph.inputs, arrays, strict=True):
            tensor = graph.tensors[index]
            feed[ends[index].name] = fit(x, np.dtype(DTYPES[tensor.type]), max(len(tensor.shape), 1))
        return session.run([ends[index].name for index in graph.outputs], feed)

    return run
