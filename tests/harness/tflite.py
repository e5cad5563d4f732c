"""Runs a .tflite through both of LiteRT's interfaces: the Interpreter, and the CompiledModel that new apps use."""

from pathlib import Path

import numpy as np
from ai_edge_litert.compiled_model import CompiledModel
from ai_edge_litert.interpreter import Interpreter
from ai_edge_litert.schema_py_generated import Model, SignatureDef

from .calls import Run, as_a_failed_call, fit
from .census import listed
from .compare import difference

BUFFER_DTYPES = {np.bool_, np.int8, np.uint8, np.int32, np.int64, np.float16, np.float32}  # CompiledModel's, in Python
Named = dict[str, np.ndarray]


class CompiledTwin:
    """Repeats each call of an Interpreter on a CompiledModel, and asserts that it ends alike."""

    def __init__(self, path: Path) -> None:
        self.model = CompiledModel.from_file(str(path))
        self.is_in_step = True  # until it has to miss a call, after which its variables may differ

    def repeat(self, signature: str, inputs: Named, wanted: Named | None) -> None:
        """`wanted` is None if the Interpreter failed."""
        ends = [*inputs.values(), *(wanted or {}).values()]
        self.is_in_step &= all(x.dtype.type in BUFFER_DTYPES and x.size > 0 for x in ends)
        if not self.is_in_step:
            return
        try:
            given, made = self.buffers(signature, inputs)
            for name, y in (wanted or {}).items():
                assert has_shape_of(made[name], y), f"a CompiledModel makes a buffer of another shape for {name}"
            self.model.run_by_name(signature, given, made)
        except RuntimeError as error:
            assert wanted is None, f"the call fails only in a CompiledModel: {error}"
            return
        assert wanted is not None, "the call fails in the Interpreter, but not in a CompiledModel"
        for name, y in wanted.items():
            problem = difference(made[name].read(y.size, y.dtype).reshape(y.shape), y, 1e-5)
            assert problem is None, f"a CompiledModel and the Interpreter differ in {name}: {problem}"

    def buffers(self, signature: str, inputs: Named) -> tuple[dict, dict]:
        for name, slot in self.model.get_input_tensor_details(signature).items():
            if tuple(slot["shape"]) != inputs[name].shape:
                self.model.resize_input_tensor_by_name(signature, name, inputs[name].shape)
        given = {name: self.model.create_input_buffer_by_name(signature, name) for name in inputs}
        for name, buffer in given.items():
            buffer.write(inputs[name])
        outputs = self.model.get_signature_list()[signature]["outputs"]
        return given, {name: self.model.create_output_buffer_by_name(signature, name) for name in outputs}


def has_shape_of(buffer, y: np.ndarray) -> bool:
    return (tuple(buffer.get_tensor_details()["shape"]) or (1,)) == (y.shape or (1,))


def names_in_order(signature: SignatureDef) -> tuple[list[str], list[str]]:
    """Of the inputs and of the outputs. The Interpreter sorts them."""
    inputs = [end.Name().decode() for end in listed(signature, "Inputs")]
    return inputs, [end.Name().decode() for end in listed(signature, "Outputs")]


def is_for_the_interpreter(model: Model) -> bool:
    """Such a file has a variable tensor, so that no CompiledModel loads it."""
    graph = model.Subgraphs(0)
    return graph.TensorsLength() > 0 and graph.Tensors(graph.TensorsLength() - 1).IsVariable()


class Signatures:
    """Those of one file, whose variables carry over from call to call."""

    def __init__(self, path: Path, as_an_app: bool = True) -> None:
        model = Model.GetRootAs(np.memmap(path, mode="r"))
        self.names = {each.SignatureKey().decode(): names_in_order(each) for each in listed(model, "SignatureDefs")}
        self.interpreter = Interpreter(str(path), num_threads=1)
        if as_an_app:
            self.interpreter.allocate_tensors()  # as Java's does, before the app can resize an input
        self.runners = {key: self.interpreter.get_signature_runner(key) for key in self.names}
        self.twin = CompiledTwin(path) if as_an_app and not is_for_the_interpreter(model) else None

    def call(self, signature: str, inputs: Named) -> Named:
        outputs = None
        try:
            with as_a_failed_call():
                outputs = self.runners[signature](**inputs)
        finally:
            if self.twin:
                self.twin.repeat(signature, inputs, outputs)
        return outputs

    def in_order(self, signature: str) -> Run:
        slots = self.runners[signature].get_input_details()
        input_names, output_names = self.names[signature]

        def run(arrays: list[np.ndarray]) -> list[np.ndarray]:
            named = zip(input_names, arrays, strict=True)
            inputs = {name: fit(x, slots[name]["dtype"], len(slots[name]["shape"])) for name, x in named}
            outputs = self.call(signature, inputs)
            return [outputs[name] for name in output_names]

        return run


def open_signatures(path: Path, *names: str, as_an_app: bool = True) -> list[Run]:
    return list(map(Signatures(path, as_an_app).in_order, names))


def open_tflite(path: Path) -> Run:
    """Its first signature."""
    signatures = Signatures(path)
    return signatures.in_order(next(iter(signatures.names)))
