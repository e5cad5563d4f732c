"""Finds the first module at which a file differs from PyTorch."""

import math
import mmap
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ._child import RuntimeFailure, in_child
from ._cleanup import scratch_folder
from ._command import ConversionError
from ._convert import convert
from ._objects import as_array, without_a_trace
from ._runtimes import LiteRt, MissingRuntime, chosen_entry, litert, real

GLIMPSE = 4096  # how many elements of a tensor are compared
Glimpses = dict[int, list[tuple[str, Any]]]  # by a tensor's number of elements, with its module


def signal_to_noise(got: Any, wanted: Any) -> tuple[float, float]:
    """In dB, and the largest error. The signal is the variation about the mean, as it is for a conversion."""
    import numpy as np

    is_same = (got == wanted) | ((got != got) & (wanted != wanted))
    if is_same.all():
        return math.inf, 0
    with np.errstate(all="ignore"):
        errors = np.nan_to_num(np.abs(got.astype(float) - wanted)[~is_same], nan=math.inf, posinf=math.inf)
        finite = wanted[np.isfinite(wanted)].astype(float)
        signal = (finite.var() * finite.size if finite.size > 1 else 0) or np.square(finite).sum()
        ratio = signal / np.square(errors).sum() if wanted.dtype.kind == "f" else 0
    return 10 * math.log10(ratio) if ratio > 0 else -math.inf, float(errors.max())


def read_model(path: Path) -> Any:
    return litert("schema_py_generated").ModelT.InitFromPackedBuf(path.read_bytes())


def module_of(tensor_name: bytes | str) -> str:
    name = tensor_name.decode(errors="replace") if isinstance(tensor_name, bytes) else tensor_name
    return name.rpartition("/")[0].replace("/", ".")


def is_quantized(path: Path, module: Any) -> bool:
    """A .pte keeps its types inside its delegates, so its size has to tell."""
    if path.suffix.lower() == ".pte":
        return path.stat().st_size < 0.6 * sum(4 * weight.numel() for weight in module.parameters())
    half = litert("schema_py_generated").TensorType.FLOAT16
    tensors = (tensor for graph in read_model(path).subgraphs for tensor in graph.tensors)
    return any(tensor.quantization is not None or tensor.type == half for tensor in tensors)


def first_module_that_differs(
    program: Any, call: Any, path: Path, entry: str | None, given: list[Any], floor: float
) -> str | None:
    try:
        if path.suffix.lower() == ".pte":
            return first_with_other_weights(program, path)
        return first_with_other_values(program, call, in_child(glimpses_in_file, path, entry, given), floor)
    except (RuntimeFailure, ConversionError, MissingRuntime):
        return None


def glimpse(x: Any) -> Any:
    return x.ravel()[:: x.size // GLIMPSE | 1].copy()


def glimpses_in_file(path: Path, entry: str | None, given: list[Any]) -> Glimpses:
    runtime = LiteRt(path, keeps_tensors=True)
    entry = chosen_entry(runtime, entry)
    runtime.call(entry, given)
    index = runtime.signatures[entry].SubgraphIndex()
    computed = {int(tensor) for op in read_model(path).subgraphs[index].operators for tensor in op.outputs}
    found = defaultdict(list)
    for tensor in runtime.interpreter.get_tensor_details(index):
        if tensor["index"] in computed and tensor["dtype"].__name__ != "object_" and all(tensor["shape"]):
            values = real(runtime.interpreter.get_tensor(tensor["index"], index), *tensor["quantization"])
            found[values.size].append((module_of(tensor["name"]), glimpse(values)))
    return found


def layouts_of(x: Any) -> Iterator[Any]:
    import numpy as np

    yield x
    if x.ndim > 1:
        yield x.swapaxes(-1, -2)
    if x.ndim > 3:
        yield from (np.moveaxis(x, 1, -1), x.swapaxes(1, 2))


def is_among(value: Any, rivals: list[tuple[str, Any]], floor: float) -> bool:
    """A tensor that is the same throughout proves nothing."""
    ours = [glimpse(each) for each in layouts_of(as_array(value))]
    if ours[0].size == 0 or ours[0].std() == 0:
        return False
    return any(signal_to_noise(theirs, each)[0] >= floor for _, theirs in rivals for each in ours)


def watch_values(program: Any, call: Any, see: Callable[[Any, Any], None]) -> Any:
    """Runs the program, shows each node with its float result if that depends on an input, and returns the graph."""
    import torch

    from_inputs: set[Any] = set()

    class Watcher(torch.fx.Interpreter):
        def run_node(self, node: Any) -> Any:
            value = super().run_node(node)
            if node.op == "placeholder" or from_inputs.intersection(node.all_input_nodes):
                from_inputs.add(node)
                if node.op == "call_function" and isinstance(value, torch.Tensor) and value.is_floating_point():
                    see(node, value)
            return value

    module = program.module()
    with without_a_trace(module, call) as inputs:
        Watcher(module).run(*torch.utils._pytree.tree_leaves(inputs), enable_io_processing=False)
    return module.graph


def first_with_other_values(program: Any, call: Any, in_file: Glimpses, floor: float) -> str | None:
    """A value that the file lacks may have been fused away. It is wrong if nothing that follows from it is right."""
    computed: dict[Any, tuple[str, bool]] = {}  # the module of each node, and whether the file has a tensor for it
    right = set()

    def see(node: Any, value: Any) -> None:
        rivals = in_file.get(value.numel(), [])
        if is_among(value, rivals, floor):
            right.add(node)
        if not value._is_view() or len(node.all_input_nodes) > 1:
            module, _ = [("", None), *node.meta.get("nn_module_stack", {}).values()][-1]
            computed[node] = module, any(owner == module for owner, _ in rivals)

    for node in reversed(watch_values(program, call, see).nodes):
        if right.intersection(node.users):
            right.add(node)
    wrong = [facts for node, facts in computed.items() if node not in right]
    return next((module for module, is_in_file in wrong if is_in_file), wrong[0][0] if wrong else None)


def first_with_other_weights(program: Any, path: Path) -> str | None:
    """ExecuTorch shows no value inside a delegate. But a .tflite names the weights, and a .pte has the same bytes."""
    with scratch_folder() as folder, warnings.catch_warnings(), path.open("rb") as file:
        warnings.simplefilter("ignore")
        for name in ("right.tflite", "right.pte"):
            convert(program, folder / name, progress=False)
        model, right = read_model(folder / "right.tflite"), (folder / "right.pte").read_bytes()
        graph, ours = model.subgraphs[0], mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if len(ours) < 0.6 * len(right):  # it is quantized
            return None
        for op in graph.operators:
            for tensor in (graph.tensors[index] for index in op.inputs if index >= 0):
                data = model.buffers[tensor.buffer].data
                if data is not None and ours.find(data.tobytes(), 0) < 0 and data.tobytes() in right:
                    return module_of(graph.tensors[op.outputs[0]].name) or module_of(tensor.name)
    return None
