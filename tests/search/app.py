"""Calls a converted file as an app does, and compares each call with what is expected."""

from functools import partial

import numpy as np

import cases
from harness.calls import CallFailed
from harness.circle_on_litert import as_tflite
from harness.compare import difference
from harness.isolate import Failed, isolated
from harness.pte import open_methods
from harness.runtimes import open_circle_on_litert, open_onert, open_tosa
from harness.tflite import open_signatures
from judge import Verdict


def sole(opener):
    return lambda path, _name: [opener(path)]


def open_circle_signatures(path, *names):
    (twin := path.with_suffix(".circle.tflite")).write_bytes(as_tflite(path.read_bytes()))
    return open_signatures(twin, *names, as_an_app=False)


def runtimes_for(path, entries):
    """A later one stands in only where an earlier one cannot run the file. onert has one entry point."""
    if path.suffix == ".circle" and entries > 1:
        return {"LiteRT": open_circle_signatures}
    return {
        ".tflite": {"LiteRT": open_signatures},
        ".circle": {"onert": sole(open_onert), "LiteRT": sole(open_circle_on_litert)},
        ".tosa": {"the TOSA reference model": sole(open_tosa)},
        ".pte": {"ExecuTorch": open_methods},
    }[path.suffix]


def can_take(end, x):
    """Whether the file's input, as the report describes it, has room for this tensor."""
    if any(isinstance(size, int) and size != given for size, given in zip(end["shape"], x.shape, strict=False)):
        return False
    return end["dtype"] != "int32" or x.is_floating_point() or bool((x.int() == x).all())


def as_it_lies(x):
    return x.numpy() if x.dim() == 4 and not x.is_contiguous() and x.element_size() > 2 else cases.arrays(x)[0]


class App:
    """Hands on the state that the file takes and returns, by the names in the report."""

    def __init__(self, opener, path, entries, program):
        self.runs, self.entries = opener(path, *(entry["name"] for entry in entries)), entries
        self.buffers, self.state = program.fresh_buffers(), {}

    def state_for(self, end):
        if end["name"] in self.state:
            return self.state[end["name"]]
        (initial,) = cases.arrays(self.buffers[end["name"]])
        return initial if end["scale"] is None else np.round(initial / end["scale"]) + end["zero_point"]

    def call(self, turn):
        state = self.entries[turn.entry]["inputs"][len(turn.inputs) :]
        outputs = self.runs[turn.entry]([*map(as_it_lies, turn.inputs), *map(self.state_for, state)])
        own = len(outputs) - len(state)
        self.state |= {end["name"]: y for end, y in zip(state, outputs[own:], strict=True)}
        return outputs[:own]


def problem_with(outputs, wanted, tolerance):
    if wanted is None:
        return "it gives a value where PyTorch raises"
    if len(outputs) != len(wanted):
        return f"{len(outputs)} outputs, expected {len(wanted)}"
    for index, (got, want) in enumerate(zip(outputs, wanted, strict=True)):
        if problem := difference(got, want, tolerance):
            return f"output {index}: {problem}"
    return None


def first_problem(start_app, expectations, tolerance):
    app = None
    for expected in expectations:
        call = f"call {expected.turn.number} of entry {expected.turn.entry}"
        app = app or start_app()
        try:
            outputs = app.call(expected.turn)
        except CallFailed as failure:
            if expected.may_fail:
                app = None  # a runtime promises nothing after an error
                continue
            if expected.turn.is_usual:
                raise
            return f"{call} fails where PyTorch gives a value: {failure}"
        if problem := problem_with(outputs, expected.outputs, tolerance):
            return f"{call}, {problem}"
    return None


def check_calls(path, entries, program, expectations):
    """`entries` are those of the report."""
    possible = []
    for expected in expectations:
        if all(map(can_take, entries[expected.turn.entry]["inputs"], expected.turn.inputs)):
            possible.append(expected)
        elif program.has_state:
            break
    plain = [expected for expected in possible if expected.turn.is_usual and not expected.may_fail]
    if not plain:
        return Verdict("invalid", "the file's inputs do not take the example")

    failures = []
    for runtime, opener in runtimes_for(path, len(entries)).items():
        replay = partial(first_problem, partial(App, opener, path, entries, program), tolerance=program.tolerance)
        try:
            problem = isolated(partial(replay, possible))
        except Failed as failure:
            if len(plain) < len(possible) and survives(partial(replay, plain)):
                return Verdict("crash", f"on {runtime}, in an unusual call: {failure}")
            failures.append(f"{runtime}: {failure}")
            continue
        return Verdict("wrong", f"on {runtime}, {problem}") if problem else Verdict("ok", runtime)
    return Verdict("invalid", "; ".join(failures))


def survives(function):
    try:
        isolated(function)
    except Failed:
        return False
    return True
