"""A flipped bit in an archive is found, in whatever way and however little of the entry is read."""

import zipfile

import pytest

from harness.archives import Archive
from harness.samples import FORMATS, assert_computes, sample


def with_a_flipped_bit(folder, name, entry, place):
    archive = Archive(sample(name))
    content = bytearray(archive.zipped())
    original = archive.entries[entry]
    content[content.index(entry.encode() + original) + len(entry) + place % len(original)] ^= 1
    (folder / "damaged.pt2").write_bytes(content)
    return folder / "damaged.pt2"


def weights_of(name):
    return [entry for entry in Archive(sample(name)).entries if entry.startswith("data/weights/weight_")]


@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("place", [0, -1])
def test_a_flipped_bit_in_any_weight_is_refused(tmp_path, refusal, target, place):
    for entry in weights_of("transformer"):
        message = refusal(with_a_flipped_bit(tmp_path, "transformer", entry, place), target=target)
        assert entry in message and "checksum" in message


def test_it_is_refused_when_weights_are_quantized(tmp_path, refusal):
    damaged = with_a_flipped_bit(tmp_path, "cnn", weights_of("cnn")[0], 5)
    assert "checksum" in refusal(damaged, "--quantize", "weights-int8")


def test_a_flipped_bit_that_leaves_valid_json_is_refused(tmp_path, refusal):
    place = Archive(sample("cnn")).entries["models/model.json"].index(b"e-05") + 3
    assert "checksum" in refusal(with_a_flipped_bit(tmp_path, "cnn", "models/model.json", place))


def test_an_archive_saved_without_checksums_converts(tmp_path, convert):
    with zipfile.ZipFile(tmp_path / "plain.pt2", "w") as saved:
        for name, content in Archive(sample("cnn")).entries.items():
            saved.writestr(f"model/{name}", content)
            saved.getinfo(f"model/{name}").CRC = 0  # as after torch.serialization.set_crc32_options(False)
    assert_computes(convert(tmp_path / "plain.pt2"), "cnn")
