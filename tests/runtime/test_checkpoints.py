"""--weights fills an archive from safetensors, and trusts their header no more than it trusts an archive."""

import json
import struct

import numpy as np
import pytest

from harness.archives import WEIGHTS, Archive
from harness.command import lowering
from harness.samples import assert_computes, sample


def tensors_of(archive):
    for name, entry in archive.json(WEIGHTS)["config"].items():
        meta = entry["tensor_meta"]
        values = np.frombuffer(
            archive.entries[f"data/weights/{entry['path_name']}"], {5: "int64", 7: "float32"}[meta["dtype"]]
        )
        yield name, values.reshape([size["as_int"] for size in meta["sizes"]])


def save(path, tensors, change=lambda header: None):
    """An array of uint16 stands for bfloat16."""
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, x in tensors.items():
        kind = {"float32": "F32", "int64": "I64", "uint16": "BF16"}[x.dtype.name]
        header[name] = {"dtype": kind, "shape": x.shape, "data_offsets": [len(data), len(data) + x.nbytes]}
        data += x.tobytes()
    change(header)
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)
    return path


TENSORS = dict(tensors_of(Archive(sample("cnn"))))
FIRST = next(iter(TENSORS))


@pytest.fixture
def hollow(tmp_path):
    archive = Archive(sample("cnn"))
    archive.entries |= {name: b"" for name in archive.entries if name.startswith("data/weights/weight_")}
    return archive.save(tmp_path / "hollow.pt2")


@pytest.mark.parametrize("target", ["tflite", "tosa"])
def test_shards_give_the_file_that_the_whole_archive_gives(tmp_path, convert, hollow, target):
    places = {name: f"model-{number % 2}.safetensors" for number, name in enumerate(TENSORS)}
    for shard in set(places.values()):
        save(tmp_path / shard, {name: x for name, x in TENSORS.items() if places[name] == shard})
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    filled = convert(hollow, "--weights", tmp_path, target=target)
    assert filled.read_bytes() == convert("cnn", target=target).read_bytes()


def test_bfloat16_replaces_the_weights_that_an_archive_has(tmp_path, convert):
    halves = {name: (x.view("uint32") >> 16).astype("uint16") for name, x in TENSORS.items() if x.dtype == "float32"}
    widened = {name: (x.astype("uint32") << 16).view("float32") for name, x in halves.items()}
    narrow, wide = (convert("cnn", "--weights", save(tmp_path / "a.safetensors", each)) for each in (halves, widened))
    assert narrow.read_bytes() == wide.read_bytes() != convert("cnn").read_bytes()


def test_a_later_checkpoint_overrides_an_earlier_one(tmp_path, convert, hollow):
    base = save(tmp_path / "base.safetensors", TENSORS | {FIRST: 0 * TENSORS[FIRST]})
    tuned = save(tmp_path / "tuned.safetensors", {FIRST: TENSORS[FIRST]})
    assert_computes(convert(hollow, "--weights", base, "--weights", tuned), "cnn")


def changed(**fields):
    return lambda header: header[FIRST].update(fields)


FAULTS = {
    f"lacks {FIRST}": lambda header: header.pop(FIRST),
    "no place for the checkpoint's extra": lambda header: header.update(
        extra={"dtype": "F32", "shape": [0], "data_offsets": [0, 0]}
    ),
    f"{FIRST} is float32[{TENSORS[FIRST].size}], but": changed(shape=[TENSORS[FIRST].size]),
    f"{FIRST} is int32": changed(dtype="I32"),
    "dtype F8_E4M3 is not supported": changed(dtype="F8_E4M3"),
    "cannot be negative": changed(shape=[-1, -4]),
    "do not span": changed(data_offsets=[0, 4]),
    "cut short": changed(data_offsets=[1 << 40, (1 << 40) + TENSORS[FIRST].nbytes]),
    f"the tensor {FIRST}": changed(shape=[1 << 62, 1 << 62]),
    "overlaps": lambda header: header.update(again=header[FIRST]),
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_tensor_that_does_not_fit_is_refused_by_name(tmp_path, refusal, hollow, words):
    assert words in refusal(hollow, "--weights", save(tmp_path / "a.safetensors", TENSORS, FAULTS[words]))


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.safetensors", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        ("a.safetensors", struct.pack("<Q", 1 << 60) + b"{}", "no safetensors file"),
        ("a.safetensors", struct.pack("<Q", 2) + b"[]", "no JSON object"),
        ("a.safetensors.index.json", b'{"weight_map": {"w": "../a.safetensors"}}', "not a file beside it"),
        ("notes.txt", b"", "no .safetensors file"),
    ],
)
def test_a_folder_without_a_sound_checkpoint_is_refused(tmp_path, refusal, hollow, name, content, words):
    (tmp_path / name).write_bytes(content)
    assert words in refusal(hollow, "--weights", tmp_path)


def test_an_archive_without_weights_asks_for_them(refusal, hollow):
    assert "add --weights" in refusal(hollow)


def test_no_output_replaces_a_checkpoint(tmp_path, hollow):
    before = save(tmp_path / "model.safetensors", TENSORS).read_bytes()
    done = lowering(
        "convert",
        hollow,
        "--weights",
        tmp_path,
        "-o",
        tmp_path / "a.tflite",
        "--report",
        tmp_path / "model.safetensors",
    )
    assert done.returncode == 1 and (tmp_path / "model.safetensors").read_bytes() == before
