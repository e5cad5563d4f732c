"""No output, report or picture takes the place of a file that a conversion could read."""

import os
import shutil
import subprocess

import pytest

from harness.command import COMMAND, lowering
from harness.samples import sample

TOKENIZER = {
    "tokenizer.json": '{"model": {"vocab": {"a": 0}}}',
    "tokenizer_config.json": "{}",
    "generation_config.json": '{"eos_token_id": 1}',
    "config.json": "{}",
    "chat_template.jinja": "{{ messages }}",
}
BUNDLE = ["convert", sample("language_model"), "-o", "a.litertlm", "--tokenizer", "words"]


@pytest.fixture
def folder(tmp_path):
    for name in ("model.pt2", "other.pt2", "renamed.bin"):
        shutil.copy(sample("cnn"), tmp_path / name)
    shutil.copy(sample("mobilenet_samples").with_suffix(".npz"), tmp_path / "samples.npz")
    (tmp_path / "pointer.pt2").write_text("version https://git-lfs.github.com/spec/v1\n")
    (tmp_path / "graph.txt").write_text("graph(%x: float32[2]) { return y=%x }")
    (tmp_path / "words").mkdir()
    for name, text in TOKENIZER.items():
        (tmp_path / "words" / name).write_text(text)
    (tmp_path / "soft.tflite").symlink_to("other.pt2")
    for link, name in {"hard.tflite": "other.pt2", "hard.txt": "graph.txt", "hard.json": "words/config.json"}.items():
        (tmp_path / link).hardlink_to(tmp_path / name)
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "arguments",
    [
        *(["convert", "--report", name, "model.pt2", "-o", "a.tflite"] for name in ("other.pt2", "samples.npz")),
        *(["convert", "model.pt2", "-t", "tflite", "-o", name] for name in ("renamed.bin", "pointer.pt2")),
        *(["convert", "model.pt2", "-o", name] for name in ("soft.tflite", "hard.tflite")),
        ["convert", "model.pt2", "-o", "a.tflite", "--report", "words/tokenizer.json"],
        ["inspect", "model.pt2", "--dot", "samples.npz"],
        ["opt", "model.pt2", "-o", "other.pt2"],
        ["opt", "graph.txt", "-o", "hard.txt"],
        *([*BUNDLE, "--report", f"words/{name}"] for name in TOKENIZER),
        [*BUNDLE, "--report", "hard.json"],
    ],
    ids=lambda arguments: " ".join(each for each in arguments if isinstance(each, str)),
)
def test_an_input_is_not_replaced(folder, arguments):
    before = contents(folder)
    done = lowering(*arguments, cwd=folder)
    assert done.returncode == 1 and "choose another name" in done.stderr
    assert contents(folder) == before


def test_other_files_beside_a_tokenizer_are_replaced(folder):
    (folder / "words/report.json").write_text("earlier")
    assert lowering(*BUNDLE, "--report", "words/report.json", cwd=folder).returncode == 0
    assert '"entries"' in (folder / "words/report.json").read_text()


@pytest.mark.parametrize("closed", [[0], [1], [2], [1, 2], [0, 1, 2]], ids=str)
@pytest.mark.parametrize("target", ["tflite", "executorch"])
def test_what_is_printed_to_a_closed_stream_reaches_no_file(convert, tmp_path, target, closed):
    usual = convert("cnn", target=target)
    model, report = tmp_path / usual.name, tmp_path / "report.json"
    command = [COMMAND, "convert", sample("cnn"), "-o", model, "--report", report, "--trace"]
    subprocess.run(command, capture_output=True, check=True, preexec_fn=lambda: [os.close(each) for each in closed])
    assert model.read_bytes() == usual.read_bytes()
    assert report.read_text().startswith("{") and report.read_text().endswith("}\n")
