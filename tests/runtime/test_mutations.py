"""A seeded sample of damage to archives. `make test-corruption` tries all of it on one."""

import random

import pytest

from harness.archives import PROGRAM, WEIGHTS, Archive
from harness.corruption import OTHER_VALUES, assert_survives, fields, lookalikes
from harness.samples import FORMATS, sample

ROUNDS = 60
NAMES = ["cnn", "transformer", "dynamic", "decode", "cond", "while_loop", "quantized_cnn"]


def corrupt_one_field(document, chance):
    places = list(fields(document))
    container, key = chance.choice(places)
    old = container[key]
    if chance.random() < 0.15:
        del container[key]
        return f"{key} removed"
    plausible = lookalikes(places, key, old)
    container[key] = chance.choice(plausible if plausible and chance.random() < 0.8 else OTHER_VALUES)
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
