"""A damaged archive ends, within 1 GB and 10 s, in a valid file or in exit status 1 with a message."""

import random
import resource

import pytest
from ai_edge_litert.interpreter import Interpreter

from harness import census
from harness.archives import PROGRAM, WEIGHTS, Archive
from harness.command import limited, lowering
from harness.isolate import isolated
from harness.samples import FORMATS, sample

ROUNDS = 60
NAMES = ["cnn", "transformer", "dynamic", "decode", "cond", "while_loop", "quantized_cnn"]
NUMBERS = [-(2**63), -2, -1, 0, 1, 2, 3, 7, 2**31, 2**40, 2**63 - 1]
OTHER_VALUES = [None, True, 0.5, 1e300, "", "x", [], {}, [0], 2**64]


def assert_survives(model, out, target, damage):
    output = out / f"model.{target}"
    done = lowering("convert", model, "-o", output, timeout=10, preexec_fn=limited(resource.RLIMIT_AS, 1 << 30))
    assert done.returncode in (0, 1), f"{damage}: {done.stderr}"
    if done.returncode == 1:
        assert done.stderr.startswith("error: ") and not list(out.iterdir()), damage
        return
    census.operators(output)  # raises if the official bindings cannot walk it
    if target == "tflite":
        isolated(lambda: Interpreter(str(output)).allocate_tensors())
    output.unlink()


def fields(value):
    """Every place in a JSON document, as its container and key. Metadata is only ever printed."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            if key != "metadata":
                yield value, key
                yield from fields(value[key])


def corrupt_one_field(document, chance):
    places = list(fields(document))
    container, key = chance.choice(places)
    old = container[key]
    if chance.random() < 0.15:
        del container[key]
        return f"{key} removed"
    lookalikes = NUMBERS if type(old) is int else [c[k] for c, k in places if k == key and isinstance(c[k], str)]
    container[key] = chance.choice(lookalikes if lookalikes and chance.random() < 0.8 else OTHER_VALUES)
    return f"{key} from {str(old)[:40]} to {container[key]}"


@pytest.mark.parametrize("name", NAMES)
def test_one_corrupt_field(tmp_path, out, name):
    chance = random.Random(name)
    for _ in range(ROUNDS):
        archive, entry = Archive(sample(name)), chance.choice([PROGRAM, PROGRAM, PROGRAM, WEIGHTS])
        document = archive.json(entry)
        damage = corrupt_one_field(document, chance)
        assert_survives(archive.set_json(document, entry).save(tmp_path / "a.pt2"), out, chance.choice(FORMATS), damage)


def test_one_corrupt_byte_in_the_zip_directory(tmp_path, out):
    chance, whole = random.Random(0), sample("cnn").read_bytes()
    for _ in range(2 * ROUNDS):
        content, place = bytearray(whole), chance.randrange(whole.index(b"PK\x01\x02"), len(whole))
        content[place] = chance.choice([0, 1, 0x7F, 0xFF])
        (tmp_path / "a.pt2").write_bytes(content)
        assert_survives(tmp_path / "a.pt2", out, "tflite", f"byte {place} is {content[place]}")


def test_truncations(tmp_path, refusal):
    whole = sample("cnn").read_bytes()
    for size in [1, 2, 4, 22, *random.Random(0).sample(range(len(whole)), ROUNDS), len(whole) - 22, len(whole) - 1]:
        (tmp_path / "a.pt2").write_bytes(whole[:size])
        refusal(tmp_path / "a.pt2", timeout=10)
