"""A damaged archive ends, within 1 GB and 10 s, in a valid file or in exit status 1 with a message."""

import hashlib
import resource
from pathlib import Path

from ai_edge_litert.interpreter import Interpreter

from . import census
from .command import limited, lowering
from .isolate import isolated

NUMBERS = [-(2**63), -2, -1, 0, 1, 2, 3, 7, 2**31, 2**40, 2**63 - 1]
OTHER_VALUES = [None, True, 0.5, 1e300, "", "x", [], {}, [0], 2**64]
valid_files: set[bytes] = set()  # most damage that passes changes nothing


def assert_survives(model: Path, out: Path, target: str, damage: str) -> int:
    """Returns the exit status. `out` is an empty folder, and stays so."""
    output = out / f"model.{target}"
    done = lowering("convert", model, "-o", output, timeout=10, preexec_fn=limited(resource.RLIMIT_AS, 1 << 30))
    assert done.returncode in (0, 1), f"{damage}: {done.stderr}"
    if done.returncode == 1:
        assert done.stderr.startswith("error: ") and not list(out.iterdir()), damage
        return 1
    if (digest := hashlib.sha256(output.read_bytes()).digest()) not in valid_files:
        census.operators(output)  # raises if the official bindings cannot walk it
        if target == "tflite":
            isolated(lambda: Interpreter(str(output)).allocate_tensors())
        valid_files.add(digest)
    output.unlink()
    return 0


def fields(value):
    """Every place in a JSON document, as its container and key."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from fields(value[key])


def lookalikes(places: list, key, old) -> list:
    """Values that a field could plausibly have."""
    if type(old) is int:
        return NUMBERS
    return sorted({table[name] for table, name in places if name == key and isinstance(table[name], str)})
