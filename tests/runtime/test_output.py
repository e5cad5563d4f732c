"""The output appears whole or not at all, is always the same, and is streamed."""

import os
import resource
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from harness.archives import WEIGHTS, Archive
from harness.command import COMMAND, limited, lowering
from harness.samples import FORMATS, assert_computes, sample

EARLIER = b"an earlier output"


@pytest.fixture
def earlier(out):
    (out / "model.tflite").write_bytes(EARLIER)
    return out / "model.tflite"


def assert_untouched(earlier):
    assert list(earlier.parent.iterdir()) == [earlier] and earlier.read_bytes() == EARLIER


def wide_model(folder, rows):
    """The dynamic sample with a linear layer of that many equal rows: a tiny archive, and a large output."""
    archive = Archive(sample("dynamic")).replace('{"as_int": 6}', f'{{"as_int": {rows}}}')
    weights = archive.json(WEIGHTS)
    for weight in weights["config"].values():
        weight["tensor_meta"]["sizes"][0] = {"as_int": rows}
        weight["tensor_meta"]["strides"][0] = {"as_int": 0}
    return archive.set_json(weights, WEIGHTS).save(folder / "wide.pt2")


def is_writing_into(process, folder):
    with suppress(OSError):  # a descriptor may close as we look
        return any(os.readlink(link).startswith(f"{folder}/") for link in Path(f"/proc/{process.pid}/fd").iterdir())
    return False


@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("name", ["cnn", "transformer", "while_loop"])
def test_the_same_input_gives_the_same_bytes(convert, name, target):
    assert convert(name, target=target).read_bytes() == convert(name, target=target).read_bytes()


def test_an_earlier_output_is_replaced(earlier):
    assert lowering("convert", sample("cnn"), "-o", earlier).returncode == 0
    assert list(earlier.parent.iterdir()) == [earlier]
    assert_computes(earlier, "cnn")


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755], ids=oct)
def test_a_replaced_output_and_report_keep_their_mode(earlier, mode):
    report = shutil.copy(earlier, earlier.with_suffix(".json"))
    for path in (earlier, report):
        path.chmod(mode)
    assert lowering("convert", sample("cnn"), "-o", earlier, "--report", report).returncode == 0
    assert [path.stat().st_mode & 0o777 for path in (earlier, report)] == [mode, mode]


@pytest.mark.parametrize("stream", ["/dev/stdout", "/dev/fd/1"])
def test_a_report_to_a_stream_is_added_to_the_log(out, stream):
    (out / "log").write_bytes(EARLIER)
    with (out / "log").open("a") as log:
        subprocess.run([COMMAND, "convert", sample("cnn"), "-o", out / "a.tflite", "--report", stream], stdout=log)
    logged = (out / "log").read_bytes()
    assert logged.startswith(EARLIER) and b'"entries"' in logged


def test_an_earlier_output_survives_a_refusal(earlier):
    assert lowering("convert", sample("unsupported"), "-o", earlier).returncode == 1
    assert_untouched(earlier)


def test_a_file_size_limit_leaves_no_partial_file(earlier):
    done = lowering("convert", sample("transformer"), "-o", earlier, preexec_fn=limited(resource.RLIMIT_FSIZE, 12_000))
    assert done.returncode == 1 and "File too large" in done.stderr
    assert_untouched(earlier)


@pytest.mark.skipif(not Path("/proc/self/fd").is_dir(), reason="needs /proc to see when writing starts")
@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda s: s.name)
def test_an_interrupt_leaves_no_partial_file(tmp_path, earlier, interrupt):
    command = [COMMAND, "convert", wide_model(tmp_path, 50_000_000), "-o", earlier]
    # A shell's background jobs ignore SIGINT, and so would their children.
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        while process.poll() is None and not is_writing_into(process, earlier.parent):
            pass
        process.send_signal(interrupt)
    assert process.returncode == -interrupt
    assert_untouched(earlier)


@pytest.mark.parametrize("target", FORMATS)
def test_weights_larger_than_memory_are_streamed(tmp_path, convert, target):
    model, memory = wide_model(tmp_path, 8_000_000), limited(resource.RLIMIT_DATA, 64 << 20)
    path = convert(model, "--dim", "x:0=1", "--dim", "x:1=2", target=target, preexec_fn=memory)
    assert path.stat().st_size > 8_000_000 * 16
    path.unlink()


def test_the_output_cannot_be_the_input(tmp_path):
    model = Path(shutil.copy(sample("cnn"), tmp_path))
    (tmp_path / "link.tflite").symlink_to(model)
    for output in (model, tmp_path / "link.tflite"):
        done = lowering("convert", model, "-o", output, "--target", "tflite")
        assert done.returncode == 1 and "is the input" in done.stderr
    assert model.read_bytes() == sample("cnn").read_bytes()


def test_a_missing_folder_is_an_error(out):
    done = lowering("convert", sample("cnn"), "-o", out / "absent" / "model.tflite")
    assert done.returncode == 1 and "cannot write" in done.stderr
