from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness.command import lowering, suffix_of  # noqa: E402
from harness.samples import sample  # noqa: E402


@pytest.fixture
def out(tmp_path):
    """An empty folder for outputs, so that a test sees whatever is left behind."""
    folder = tmp_path / "out"
    folder.mkdir()
    return folder


def command_line(models, flags, target, output):
    models = models if isinstance(models, list) else [models]
    paths = [model if isinstance(model, Path) else sample(model) for model in models]
    return ["convert", *paths, "-o", output, "--target", target, *flags]


@pytest.fixture
def convert(out):
    """convert("cnn", *flags, target="tosa") gives the new file. A model is a sample's name, a path, or a list."""

    def run(models, *flags, target="tflite", **options):
        output = out / f"model{len(list(out.iterdir()))}{suffix_of(target)}"
        done = lowering(*command_line(models, flags, target, output), **options)
        assert done.returncode == 0, done.stderr
        return output

    return run


@pytest.fixture
def refusal(out):
    """Like convert, but it must end with `status`, leave no file, and give a message, which is returned."""

    def run(models, *flags, target="tflite", status=1, **options):
        before = set(out.iterdir())
        done = lowering(*command_line(models, flags, target, out / f"refused{suffix_of(target)}"), **options)
        assert done.returncode == status, done.stderr
        assert set(out.iterdir()) == before
        assert done.stderr.startswith("error: ")
        return done.stderr

    return run
