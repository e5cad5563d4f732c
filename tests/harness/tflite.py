"""Runs a .tflite through both of LiteRT's interfaces: the Interpreter, and the CompiledModel that new apps use."""

from pathlib import Path

import numpy as np
from ai_edge_litert.compiled_model import CompiledModel
from ai_edge_litert.interpreter import Interpreter

from .calls import CallFailed, Run, fit
from .compare import difference

BUFFER_DTYPES = {np.bool_, np.int8, np.uint8, np.int32, np.int64, np.float16, np.float32}  # CompiledModel's, in Python
Named = dict[str, np.ndarray]


class CompiledTwin:
    """Repeats each call of an Interpreter on a CompiledModel, and asserts that it ends alike."""

    def __init__(self, path: Path, has_dynamic_outputs: set[str]) -> None:
        self.model = CompiledModel.from_file(str(path))
        self.has_dynamic_outputs = has_dynamic_outputs  # the signatures that do
        self.is_in_step = True  # until it has to miss a call, after which its variables may differ

    def repeat(self, signature: str, inputs: Named, wanted: Named | None) -> None:
        """`wanted` is None if the Interpreter failed."""
        ends = [*inputs.values(), *(wanted or {}).values()]
        self.is_in_step &= all(x.dtype.type in BUFFER_DTYPES and x.size > 0 for x in ends)
        if not self.is_in_step:
            return
        try:
            given, made = self.buffers(signature, inputs)
            self.is_in_step = wanted is None or all(has_shape_of(made[name], y) for name, y in wanted.items())
            if not self.is_in_step:  # only the run tells this size, and the app would have to guess it
                return
            self.model.run_by_name(signature, given, made)
        except RuntimeError as error:
            self.is_in_step = not self.refuses_a_dynamic_output(signature, error)
            assert wanted is None or not self.is_in_step, f"the call fails only in a CompiledModel: {error}"
            return
        assert wanted is not None, "the call fails in the Interpreter, but not in a CompiledModel"
        for name, y in wanted.items():
            problem = difference(made[name].read(y.size, y.dtype).reshape(y.shape), y, 1e-5)
            assert problem is None, f"a CompiledModel and the Interpreter differ in {name}: {problem}"

    def refuses_a_dynamic_output(self, signature: str, error: RuntimeError) -> bool:
        """The run tells such an output's size, though the buffer happened to fit."""
        return "Failed to register output" in str(error) and signature in self.has_dynamic_outputs

    def buffers(self, signature: str, inputs: Named) -> tuple[dict, dict]:
        for name, slot in self.model.get_input_tensor_details(signature).items():
            if tuple(slot["shape"]) != inputs[name].shape:
                self.model.resize_input_tensor_by_name(signature, name, inputs[name].shape)
        given = {name: self.model.create_input_buffer_by_name(signature, name) for name in inputs}
        for name, buffer in given.items():
            buffer.write(inputs[name])
        outputs = self.model.get_signature_list()[signature]["outputs"]
        return given, {name: self.model.create_output_buffer_by_name(signature, name) for name in outputs}

    def names(self, signature: str, side: str) -> list[str]:
        """In the file's order. The Interpreter sorts them."""
        return self.model.get_signature_by_index(self.model.get_signature_index(signature))[side]


def has_shape_of(buffer, y: np.ndarray) -> bool:
    return (tuple(buffer.get_tensor_details()["shape"]) or (1,)) == (y.shape or (1,))


def has_dynamic_output(runner) -> bool:
    return any(-1 in slot["shape_signature"] for slot in runner.get_output_details().values())


class Signatures:
    """Those of one file, whose variables carry over from call to call."""

    def __init__(self, path: Path) -> None:
        self.interpreter = Interpreter(str(path), num_threads=1)
        self.runners = {
            key: self.interpreter.get_signature_runner(key) for key in self.interpreter.get_signature_list()
        }
        self.twin = CompiledTwin(path, {key for key, runner in self.runners.items() if has_dynamic_output(runner)})

    def call(self, signature: str, inputs: Named) -> Named:
        try:
            outputs = self.runners[signature](**inputs)
        except RuntimeError as error:
            self.twin.repeat(signature, inputs, None)
            raise CallFailed(str(error)) from error
        self.twin.repeat(signature, inputs, outputs)
        return outputs

    def in_order(self, signature: str) -> Run:
        slots = self.runners[signature].get_input_details()

        def run(arrays: list[np.ndarray]) -> list[np.ndarray]:
            named = zip(self.twin.names(signature, "inputs"), arrays, strict=True)
            inputs = {name: fit(x, slots[name]["dtype"], len(slots[name]["shape"])) for name, x in named}
            outputs = self.call(signature, inputs)
            return [outputs[name] for name in self.twin.names(signature, "outputs")]

        return run


def open_signatures(path: Path, *names: str) -> list[Run]:
    return list(map(Signatures(path).in_order, names))


def open_tflite(path: Path) -> Run:
    """Its first signature."""
    signatures = Signatures(path)
    return signatures.in_order(signatures.twin.model.get_signature_by_index(0)["key"])
