"""Each truncation and each one-field corruption of a small archive. tests/runtime/test_mutations.py takes a sample."""

import copy
import itertools
from collections import Counter

import pytest

from harness.archives import PROGRAM, WEIGHTS, Archive
from harness.corruption import OTHER_VALUES, assert_survives, fields, lookalikes
from harness.samples import FORMATS, sample

NAME = "feature_map"


@pytest.fixture
def survives(tmp_path):
    """Takes the formats in turn, and prints how the runs ended."""
    (out := tmp_path / "out").mkdir()
    targets, statuses = itertools.cycle(FORMATS), Counter()

    def run(content: bytes, damage: str) -> int:
        (tmp_path / "a.pt2").write_bytes(content)
        status = assert_survives(tmp_path / "a.pt2", out, next(targets), damage)
        statuses[status] += 1
        return status

    yield run
    print(f" {statuses[0]} converted, {statuses[1]} refused")


def test_each_truncation_is_refused(survives):
    whole = sample(NAME).read_bytes()
    for size in range(len(whole)):
        assert survives(whole[:size], f"cut to {size} bytes") == 1


def test_each_byte_of_the_zip_directory(survives):
    whole = sample(NAME).read_bytes()
    for place in range(whole.index(b"PK\x01\x02"), len(whole)):
        for byte in {0, 0xFF, whole[place] ^ 1} - {whole[place]}:
            survives(whole[:place] + bytes([byte]) + whole[place + 1 :], f"byte {place} is {byte}")


@pytest.mark.parametrize("entry", [PROGRAM, WEIGHTS])
def test_each_field(survives, entry):
    archive = Archive(sample(NAME))
    document = archive.json(entry)
    places = list(fields(document))
    for container, key in places:
        old = container[key]
        for value in lookalikes(places, key, old) + OTHER_VALUES:
            container[key] = value
            survives(archive.set_json(document, entry).zipped(), f"{key} from {str(old)[:40]} to {value}")
        container[key] = old
    for number in range(len(places)):
        container, key = list(fields(shorter := copy.deepcopy(document)))[number]
        del container[key]
        survives(archive.set_json(shorter, entry).zipped(), f"{key} removed")
