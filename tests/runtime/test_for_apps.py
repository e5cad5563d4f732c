"""Names, labels, normalization, the chosen scheme and the page."""

import json
import zipfile

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from harness.archives import Archive
from harness.command import lowering
from harness.runtimes import run_file
from harness.samples import FORMATS, assert_computes, recording, sample

CALL = recording("cnn").calls[0]
LABELS = [f"Größe {number}, fine" for number in range(CALL.outputs[0].shape[-1])]


@pytest.fixture
def samples(tmp_path):
    np.savez(tmp_path / "samples.npz", image=np.random.default_rng(0).normal(size=(16, 3, 16, 16)).astype("float32"))
    return tmp_path / "samples.npz"


def test_renamed_ends_are_the_signatures_and_samples_keep_their_names(convert, refusal, samples):
    [old] = Interpreter(str(convert("cnn"))).get_signature_runner().get_output_details()
    flags = "--rename", "image=photo", "--rename", f"{old}=scores", "--quantize", "int8", "--calibrate", samples
    got = Interpreter(str(convert("cnn", *flags))).get_signature_runner()(photo=CALL.inputs[0])
    np.testing.assert_allclose(got["scores"], CALL.outputs[0], atol=0.1 * np.ptp(CALL.outputs[0]))
    assert "no input or output 'imgae'" in refusal("cnn", "--rename", "imgae=photo")
    assert "OLD=NEW" in refusal("cnn", "--rename", "image", status=2)


@pytest.mark.parametrize(
    "flags", [("0.5,0.25,0,0.5,0.25,1",), ("127.5,63.75,0,127.5,63.75,255", "--channels-last", "all")]
)
def test_a_normalized_file_takes_pixels(convert, flags):
    pixels = np.random.default_rng(0).integers(0, 256, (1, 16, 16, 3), "uint8")
    image = ((pixels / 255 - [0.5, 0.25, 0]) / [0.5, 0.25, 1]).transpose(0, 3, 1, 2).astype("float32")
    [got] = run_file(convert("cnn", "--normalize", *flags), pixels)
    np.testing.assert_allclose(got, run_file(convert("cnn"), image)[0], atol=1e-5)


@pytest.mark.parametrize("given", ["1", "0,0", "a,b", "1,2,", "0.5,nan"])
def test_a_malformed_normalization_is_refused(refusal, given):
    assert "MEAN,STD" in refusal("cnn", "--normalize", given, status=2)


@pytest.mark.parametrize(
    ("start", "between", "end"), [("", "\n", ""), ("\ufeff", " \r\n", "\r\n\r\n"), ("", "\r", "\r")]
)
def test_labels_lie_behind_the_model_however_they_were_saved(tmp_path, convert, start, between, end):
    (tmp_path / "labels.txt").write_bytes((start + between.join(LABELS) + end).encode())
    path = convert("cnn", "--labels", tmp_path / "labels.txt", "--model-name", "Tiny net", "--model-version", "v7")
    assert zipfile.ZipFile(path).read("labels.txt").decode().splitlines() == LABELS
    assert all(words in path.read_bytes() for words in (b"TFLITE_METADATA", b"M001", b"Tiny net", b"v7"))
    np.testing.assert_allclose(run_file(path, *CALL.inputs)[0], CALL.outputs[0], atol=1e-5)


def test_a_labelled_file_is_replaced_by_the_next_conversion(tmp_path):
    (tmp_path / "labels.txt").write_text("\n".join(LABELS), encoding="utf-8")
    for _ in range(2):
        done = lowering("convert", sample("cnn"), "-o", tmp_path / "a.tflite", "--labels", tmp_path / "labels.txt")
        assert done.returncode == 0, done.stderr


def test_metadata_that_does_not_fit_is_refused(tmp_path, refusal):
    (tmp_path / "labels.txt").write_text("\n".join(LABELS[1:]), encoding="utf-8")
    assert f"there are {len(LABELS) - 1} labels" in refusal("cnn", "--labels", tmp_path / "labels.txt")
    assert "no place for" in refusal("cnn", "--model-name", "net", target="tosa", status=2)
    assert "--channels-last" in refusal("cnn", "--record-normalization", "0.5,0.5")


@pytest.mark.parametrize("target", ["tflite", "executorch", "tflite-gpu", "ethos-u85"])
def test_the_options_that_auto_names_give_the_same_file(out, convert, samples, target):
    chosen = convert("cnn", "--quantize", "auto", "--calibrate", samples, "--report", out / "a.json", target=target)
    report = json.loads((out / "a.json").read_text())
    assert report["entries"][0]["sqnr_db"] >= 15 and report["chosen_options"].startswith("--quantize")
    again = convert("cnn", *report["chosen_options"].split(), "--calibrate", samples, target=target)
    assert again.read_bytes() == chosen.read_bytes()


def test_auto_gives_integer_ends_where_they_are_asked_for(convert, samples):
    path = convert("cnn", "--quantize", "auto", "--calibrate", samples, "--io", "integer")
    assert Interpreter(str(path)).get_input_details()[0]["dtype"] == np.int8


@pytest.mark.parametrize("target", FORMATS)
def test_an_output_may_have_the_name_of_an_input(convert, target):
    [old] = Interpreter(str(convert("cnn"))).get_signature_runner().get_output_details()
    assert_computes(convert("cnn", "--rename", f"{old}=image", target=target), "cnn")


def test_auto_needs_samples_that_fit(refusal, samples):
    assert "have the shape" in refusal("mobilenet", "--quantize", "auto", "--calibrate", samples)
    assert "--calibrate" in refusal("cnn", "--quantize", "auto", status=2)


def test_a_page_keeps_names_as_text_and_shows_each_layers_noise(tmp_path, out, convert, samples):
    module = (
        Archive(sample("cnn")).json()["graph_module"]["graph"]["nodes"][0]["metadata"]["nn_module_stack"].split(",")[-2]
    )
    hostile = Archive(sample("cnn")).replace(f",{module},", ",<script>&'x,").save(tmp_path / "model.pt2")
    convert(
        hostile, "--html", out / "a.html", "--quantize", "int8", "--calibrate", samples, "--rename", "image=</p><b>"
    )
    page = (out / "a.html").read_text()
    assert "<script" not in page and "<b>" not in page
    assert "%" in next(line for line in page.splitlines() if "&#60;script&#62;&#38;&#39;x" in line)


def test_inspect_ranks_modules_and_tensors_nest_by_them(convert):
    work = [
        line.split()
        for line in lowering("inspect", sample("mobilenet")).stdout.splitlines()
        if line.startswith("  work")
    ]
    shares = [int(words[1].removesuffix("%")) for words in work]
    assert len(shares) == 10 and shares == sorted(shares, reverse=True)
    names = [tensor["name"] for tensor in Interpreter(str(convert("mobilenet"))).get_tensor_details()]
    assert "." in work[0][-1] and any(name.startswith(work[0][-1].replace(".", "/") + "/") for name in names)
