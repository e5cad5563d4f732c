"""Archives that have been through other hands convert, and other files get a message of their own."""

import os
import pickle
import shutil
import struct
import zipfile

import pytest

from harness.archives import PROGRAM, WEIGHTS, Archive, write_zip, zipped
from harness.command import lowering
from harness.samples import assert_computes, sample

HOW_TO_EXPORT = ("torch.export.export(", "torch.export.save(")


@pytest.fixture
def cnn():
    return Archive(sample("cnn"))


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED], ids=["stored", "deflated"])
def test_zipping_again_changes_nothing(tmp_path, convert, cnn, compression):
    assert convert(cnn.save(tmp_path / "again.pt2", compression)).read_bytes() == convert("cnn").read_bytes()


def test_an_archive_unpacked_and_zipped_with_its_folders(tmp_path, convert):
    shutil.unpack_archive(sample("cnn"), tmp_path / "unpacked", "zip")
    shutil.make_archive(tmp_path / "again", "zip", tmp_path / "unpacked")
    assert_computes(convert(tmp_path / "again.zip"), "cnn")


def test_large_deflated_entries_go_through_a_temporary_file(tmp_path, convert, refusal, cnn):
    cnn.entries["data/weights/weight_0"] += bytes(20 << 20)
    model = cnn.save(tmp_path / "large.pt2", zipfile.ZIP_DEFLATED)
    (scratch := tmp_path / "scratch").mkdir()
    assert convert(model, env=os.environ | {"TMPDIR": str(scratch)}).read_bytes() == convert("cnn").read_bytes()
    assert not list(scratch.iterdir())
    assert "temporary folder" in refusal(model, env=os.environ | {"TMPDIR": str(tmp_path / "absent")})


@pytest.mark.parametrize(
    "offset, number, words", [(16, 1, "is damaged"), (24, 5, "is damaged"), (24, 2**32 - 2, "limit")]
)
def test_a_deflated_entry_must_have_its_checksum_and_size(tmp_path, refusal, cnn, offset, number, words):
    content = bytearray(cnn.zipped(zipfile.ZIP_DEFLATED))
    struct.pack_into("<I", content, content.rindex(b"model/data/weights/weight_0") - 46 + offset, number)
    (tmp_path / "a.pt2").write_bytes(content)
    assert words in refusal(tmp_path / "a.pt2")


def test_the_pickled_weights_of_pytorch_2_6(tmp_path, convert, cnn):
    entries = {
        "serialized_exported_program.json": cnn.entries[PROGRAM],
        "serialized_state_dict.pt": cnn.saved_weights(),
    }
    assert_computes(convert(write_zip(tmp_path / "old.pt2", entries)), "cnn")


def test_the_pickled_weights_of_pytorch_2_8(tmp_path, convert, cnn):
    cnn.entries["data/weights/model.pt"] = cnn.saved_weights()
    del cnn.entries[WEIGHTS]
    assert_computes(convert(cnn.save(tmp_path / "old.pt2")), "cnn")


def test_a_pickle_that_calls_anything_else_is_refused(tmp_path, refusal, cnn):
    cnn.entries["data/weights/model.pt"] = zipped({"archive/data.pkl": b"\x80\x02cbuiltins\nprint\n)R."})
    assert "call builtins.print" in refusal(cnn.save(tmp_path / "calls.pt2"))


def test_a_tiny_weight_cannot_stand_for_a_huge_one(tmp_path, refusal, cnn):
    config = cnn.json(WEIGHTS)
    meta = config["config"]["stem.weight"]["tensor_meta"]
    meta["sizes"][0]["as_int"], meta["strides"][0]["as_int"] = 2**30, 0
    assert "repeats its elements" in refusal(cnn.set_json(config, WEIGHTS).save(tmp_path / "huge.pt2"))


def test_a_renamed_file_with_spaces_and_accents(tmp_path, convert):
    shutil.copy(sample("cnn"), renamed := tmp_path / "mon modèle (1).bin")
    assert_computes(convert(renamed), "cnn")


def test_another_compression_is_refused(tmp_path, refusal, cnn):
    assert "compress" in refusal(cnn.save(tmp_path / "bzip2.pt2", zipfile.ZIP_BZIP2))


def test_fields_of_a_newer_minor_schema_are_ignored(tmp_path, convert, cnn):
    program = cnn.json()
    program["schema_version"]["minor"] = 99
    for table in (program, program["graph_module"], *program["graph_module"]["graph"]["nodes"]):
        table["novelty"] = {"list": [1, None]}
    assert_computes(convert(cnn.set_json(program).save(tmp_path / "newer.pt2")), "cnn")


def test_a_newer_major_schema_is_refused_with_both_versions(tmp_path, refusal, cnn):
    message = refusal(cnn.replace('"major": 8', '"major": 9').save(tmp_path / "newer.pt2"))
    assert "version 9." in message and "version 8" in message


def test_an_unknown_argument_is_refused_by_name(tmp_path, refusal, cnn):
    program = cnn.json()
    program["graph_module"]["graph"]["nodes"][0]["inputs"].append({"name": "twist", "arg": {"as_int": 2}, "kind": 2})
    assert "twist" in refusal(cnn.set_json(program).save(tmp_path / "twisted.pt2"))


def test_a_missing_file(tmp_path, refusal):
    assert "absent.pt2: No such file" in refusal(tmp_path / "absent.pt2")


def test_a_half_finished_download(tmp_path, refusal):
    (half := tmp_path / "half.pt2").write_bytes(sample("cnn").read_bytes()[:9000])
    assert "truncated" in refusal(half)


def test_a_missing_or_short_weight(tmp_path, refusal, cnn):
    cnn.entries["data/weights/weight_0"] = cnn.entries["data/weights/weight_0"][:-4]
    refusal(cnn.save(tmp_path / "short.pt2"))
    del cnn.entries["data/weights/weight_0"]
    assert "weight_0" in refusal(cnn.save(tmp_path / "missing.pt2"))


def test_a_folder(tmp_path, refusal):
    message = refusal(tmp_path)
    assert "a folder" in message and all(line in message for line in HOW_TO_EXPORT)


MIX_UPS = {
    "an empty file": b"",
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n",
    "safetensors": struct.pack("<Q", 24) + b'{"__metadata__":{}}     ',
    "ONNX": b"\x08\x0a\x12\x07pytorch\x1a\x052.9.0",
    "ExecuTorch": b"\x1c\0\0\0ET12eh00",
    "already converted": b"\x1c\0\0\0TFL3\0\0\0\0",
    "web page": b"<!DOCTYPE html><title>404</title>",
    "old torch.save": pickle.dumps({"weight": [1.0]}, protocol=2),
    "unknown kind": b"just some words\n",
    "a torch.save checkpoint": {"model/data.pkl": b"", "model/data/0": b"", "model/version": b"3"},
    "TorchScript": {"model/data.pkl": b"", "model/constants.pkl": b"", "model/code/__torch__.py": b""},
    "no exported program": {"notes.txt": b""},
}


@pytest.mark.parametrize("kind", MIX_UPS)
def test_a_mix_up_is_named_with_the_way_to_make_a_pt2(tmp_path, refusal, kind):
    path, content = tmp_path / "model.pt2", MIX_UPS[kind]
    if isinstance(content, dict):
        write_zip(path, content)
    else:
        path.write_bytes(content)
    message = refusal(path).removeprefix(f"error: {path}")
    assert kind in message and all(line in message for line in HOW_TO_EXPORT)


def test_deep_nesting_does_not_overflow_the_stack(tmp_path, refusal, cnn):
    cnn.entries[PROGRAM] = b"[" * 1_000_000 + b"]" * 1_000_000
    assert "nested past the limit" in refusal(cnn.save(tmp_path / "deep.pt2"))


def test_names_from_the_file_stay_text(tmp_path, out, refusal, cnn):
    model = cnn.replace('"image"', r'"ima\u001b[2J\"];ge"').save(tmp_path / "names.pt2")
    for arguments in (["convert", model, "-o", out / "a.tflite", "--trace"], ["inspect", model, "--dot", out / "dot"]):
        done = lowering(*arguments)
        assert done.returncode == 0 and "[2J" in done.stdout and "\x1b" not in done.stdout + done.stderr
    assert r"[2J\"];ge" in (out / "dot").read_text()
    assert "\x1b" not in refusal(cnn.replace("aten.relu", r"aten.\u001b[2J").save(model))
