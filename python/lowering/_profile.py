"""Measures where the time of a .tflite goes."""

import copy
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._child import in_child
from ._command import UsageError
from ._faults import module_of, read_model
from ._objects import Inputs, arrays_in, split_inputs
from ._runtimes import End, FilePath, LiteRt, chosen_entry, litert, require_runtime

# These mean nothing outside their model.
INSEPARABLE = {"IF", "WHILE", "CALL_ONCE", "VAR_HANDLE", "READ_VARIABLE", "ASSIGN_VARIABLE", "STABLEHLO_COMPOSITE"}


@dataclass(frozen=True)
class Profile:
    """Milliseconds of one thread's CPU time, the longest first. As text, it is the first ten of each list."""

    total: float  # of a whole call
    by_module: dict[str, float]  # without the modules inside each
    by_operator: dict[str, float]
    unmeasured: dict[str, int]  # how many of each operator could not run alone, such as a loop

    def __str__(self) -> str:
        parts = sum(self.by_operator.values())
        lines = [f"a call takes {self.total:.2f} ms, and its operators take {parts:.2f} ms when each runs alone"]
        for kind, times in (("module", self.by_module), ("operator", self.by_operator)):
            lines.append(f"by {kind}:")
            lines += [
                f"  {spent:8.3f} ms {spent / parts:4.0%}  {name or 'the root module'}"
                for name, spent in list(times.items())[:10]
            ]
        return "\n".join(lines + [f"not measured: {count} of {name}" for name, count in self.unmeasured.items()])


def profile(file: FilePath, inputs: Inputs = None, *, entry: str | None = None) -> Profile:
    """Times a .tflite on this machine's LiteRT, and then each of its operators alone, on the values that it had there.

    Without `inputs`, floats are random and integers zero. A file with dynamic sizes needs them.
    """
    if Path(file).suffix.lower() != ".tflite":
        raise UsageError("only a .tflite names its modules; profile one, since a .pte runs the same kernels of XNNPACK")
    require_runtime(file)
    return in_child(measure, Path(file), entry, None if inputs is None else arrays_in(split_inputs(inputs)))


def milliseconds(call: Callable[[], object]) -> float:
    """The least of at least three calls."""
    times: list[float] = []
    while len(times) < 3 or (sum(times) < 0.002 and len(times) < 50):
        start = time.thread_time()
        call()
        times.append(time.thread_time() - start)
    return 1000 * min(times)


def some_input(end: End) -> Any:
    import numpy as np

    if -1 in end.shape:
        raise UsageError(f"{end.name} has a dynamic size, so give inputs")
    return (
        np.random.default_rng(0).random(end.shape)
        if np.dtype(end.dtype).kind == "f"
        else np.zeros(end.shape, end.dtype)
    )


def measure(path: Path, entry: str | None, inputs: list[Any] | None) -> Profile:
    whole, watched = LiteRt(path), LiteRt(path, keeps_tensors=True)
    key = chosen_entry(whole, entry)
    given = [some_input(end) for end in whole.inputs(key)] if inputs is None else inputs
    whole.call(key, given)
    index = whole.signatures[key].SubgraphIndex()
    total = milliseconds(lambda: whole.interpreter._interpreter.Invoke(index))
    watched.call(key, given)
    operators = SingleOperators(read_model(path), index, lambda tensor: watched.interpreter.get_tensor(tensor, index))
    by_module: Counter[str] = Counter()
    by_operator: Counter[str] = Counter()
    unmeasured: Counter[str] = Counter()
    for op in operators.graph.operators:
        name = operators.name_of(op)
        if name in INSEPARABLE:
            unmeasured[name] += 1
        elif (spent := operators.time(op)) is not None:
            by_module[operators.module_of(op)] += spent  # type: ignore[assignment]
            by_operator[name] += spent  # type: ignore[assignment]
    return Profile(total, dict(by_module.most_common()), dict(by_operator.most_common()), dict(unmeasured))


class SingleOperators:
    """Makes a model of each operator, since XNNPACK runs many as one and does not say which took the time."""

    def __init__(self, model: Any, index: int, value_of: Callable[[int], Any]) -> None:
        self.schema, self.model, self.graph, self.value_of = (
            litert("schema_py_generated"),
            model,
            model.subgraphs[index],
            value_of,
        )
        self.names = {code: name for name, code in vars(self.schema.BuiltinOperator).items() if name.isupper()}
        self.constants = {i for i, tensor in enumerate(self.graph.tensors) if tensor.buffer != 0}

    def name_of(self, op: Any) -> str:
        return self.names[self.model.operatorCodes[op.opcodeIndex].builtinCode]

    def module_of(self, op: Any) -> str:
        """An output has the user's name, and so goes by the operator's weights."""
        tensors = [op.outputs[0], *(each for each in op.inputs if each in self.constants)]
        return next(filter(None, (module_of(self.graph.tensors[each].name) for each in tensors)), "")

    def time(self, op: Any) -> float | None:
        """None for one that widens a weight, which a runtime does as it loads."""
        import flatbuffers

        if self.name_of(op) == "DEQUANTIZE" and op.inputs[0] in self.constants:
            self.constants.add(op.outputs[0])
            return None
        single, builder = self.model_of(op), flatbuffers.Builder()
        builder.Finish(single.Pack(builder), b"TFL3")
        interpreter = litert("interpreter").Interpreter(model_content=bytes(builder.Output()))
        interpreter.allocate_tensors()
        for slot, tensor in zip(interpreter.get_input_details(), self.computed_inputs(op), strict=True):
            interpreter.set_tensor(slot["index"], self.value_of(tensor))
        return milliseconds(interpreter.invoke)

    def computed_inputs(self, op: Any) -> list[int]:
        return [int(each) for each in dict.fromkeys(op.inputs) if each >= 0 and each not in self.constants]

    def model_of(self, op: Any) -> Any:
        model, graph, alone = self.schema.ModelT(), self.schema.SubGraphT(), copy.copy(op)
        model.version, model.subgraphs, model.buffers = self.model.version, [graph], [self.schema.BufferT()]
        model.operatorCodes, graph.operators, graph.tensors = [self.model.operatorCodes[op.opcodeIndex]], [alone], []
        places = {-1: -1}

        def place(index: int) -> int:
            if index not in places:
                tensor = copy.deepcopy(self.graph.tensors[index])
                if index in self.constants:
                    model.buffers.append(self.buffer_of(index))
                    tensor.buffer = len(model.buffers) - 1
                elif index in op.inputs:
                    tensor.shape, tensor.shapeSignature = self.value_of(int(index)).shape, None
                if blocks := tensor.quantization and tensor.quantization.details:
                    blocks.scales = place(blocks.scales)
                places[index] = len(graph.tensors)
                graph.tensors.append(tensor)
            return places[index]

        alone.opcodeIndex, alone.inputs, alone.outputs = 0, [*map(place, op.inputs)], [*map(place, op.outputs)]
        graph.inputs, graph.outputs = [*map(place, self.computed_inputs(op))], alone.outputs
        return model

    def buffer_of(self, index: int) -> Any:
        if stored := self.graph.tensors[index].buffer:
            return self.model.buffers[stored]
        widened = self.schema.BufferT()
        widened.data = self.value_of(int(index)).ravel().view("uint8")
        return widened
