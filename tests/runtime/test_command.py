"""What the command prints, and how it ends."""

import re

import pytest

from harness.command import ROOT, lowering
from harness.samples import FORMATS, assert_computes, sample

CNN = sample("cnn")


def succeed(*arguments):
    done = lowering(*arguments)
    assert done.returncode == 0, done.stderr
    return done


def test_version():
    assert re.fullmatch(r"lowering \d+\.\d+\.\d+\n", succeed("--version").stdout)


def test_help_has_examples():
    assert "lowering convert model.pt2 -o model.tflite" in succeed("--help").stdout


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["transmogrify"],
        ["convert", CNN],
        ["convert", "-o", "model.tflite"],
        ["convert", CNN, "-o", "model.bin"],
        ["convert", CNN, "-o", "model.tflite", "--fast"],
        ["convert", CNN, "-o", "model.tflite", "--state", "hidden"],
        ["convert", CNN, "-o", "model.tflite", "--dim", "image=3"],
        ["convert", CNN, "-o", "model.tflite", "--dim", "image:0=0"],
        ["convert", CNN, "-o", "model.tflite", "--mask-value", "5"],
        ["passes", "--target", "onnx"],
    ],
    ids=lambda arguments: " ".join(word for word in arguments if word != CNN),
)
def test_wrong_usage_is_status_two(out, arguments):
    done = lowering(*arguments, cwd=out)
    assert (done.returncode, done.stdout, list(out.iterdir())) == (2, "", [])
    assert "--help" in done.stderr


def test_a_mistyped_target_suggests_the_nearest(refusal):
    assert "did you mean 'circle'" in refusal("cnn", target="cirlce", status=2)


@pytest.mark.parametrize(
    ("name", "flags", "identifier"),
    [
        ("a.tflite", [], b"TFL3"),
        ("a.circle", [], b"CIR0"),
        ("a.TOSA", [], b"TOSA"),
        ("a.bin", ["--target", "circle"], b"CIR0"),
    ],
)
def test_the_extension_decides_unless_a_target_is_given(out, name, flags, identifier):
    succeed("convert", CNN, "-o", out / name, *flags)
    assert (out / name).read_bytes()[4:8] == identifier


def test_the_summary_has_ends_operators_size_and_time(out):
    summary = succeed("convert", CNN, "-o", out / "a.tflite").stdout
    assert re.search(rf"{(out / 'a.tflite').stat().st_size / 1000:.1f} kB in [\d.]+ ms", summary)
    assert re.search(r"input +image: float32\[1, 3, 16, 16\]", summary)
    assert re.search(r"output +linear: float32\[1, 10\]", summary)
    assert re.search(r"operators +\d+ .*Conv2d", summary)


def test_quiet_prints_nothing(out):
    done = succeed("convert", CNN, "-o", out / "a.tflite", "--quiet")
    assert (done.stdout, done.stderr) == ("", "")


def test_narrowing_ordinary_indices_gets_no_note(out):
    assert succeed("convert", sample("transformer"), "-o", out / "a.tosa").stderr == ""


@pytest.mark.parametrize("target", FORMATS)
def test_every_offending_op_is_listed_with_its_source_line(refusal, target):
    message = refusal("unsupported", target=target)
    source = (ROOT / "samples" / "programs.py").read_text().splitlines()
    draws = target in ("tflite", "executorch")
    lacking = ["bessel_j0", "matrix_exp"] + ([] if draws else ["rand_like"])
    for op in lacking:
        (number,) = [number for number, line in enumerate(source, 1) if op in line]
        assert re.search(rf"{op}.*\n +at samples/programs.py:{number}: .*{op}", message)
    assert f"{len(lacking)} operations" in message and ("--noise inputs" in message) != draws


def test_an_unknown_custom_op_is_named(refusal):
    assert "example.scaled_swish" in refusal("custom_op")


def test_trace_shows_each_pass_and_changes_nothing(out, convert):
    trace = succeed("convert", CNN, "-o", out / "traced.tflite", "--trace").stderr
    assert re.search(r"^== LegalizePreDefinedLayoutOperators: [\d.]+ ms$", trace, re.MULTILINE)
    assert re.search(r"^-.* = Conv2d\(", trace, re.MULTILINE)
    assert re.search(r"^\+.* = NhwcConv2d\(", trace, re.MULTILINE)
    assert (out / "traced.tflite").read_bytes() == convert("cnn").read_bytes()


@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("name", ["cnn", "transformer", "decode", "cond"])
def test_verify_reports_a_small_error(out, name, target):
    done = succeed("convert", sample(name), "-o", out / f"a.{target}", "--verify")
    assert float(re.search(r"the largest error is (\S+)", done.stderr)[1]) < 1e-4
    assert_computes(out / f"a.{target}", name)


def test_verify_names_the_pass_that_changes_values(refusal):
    assert "LegalizeCausalMaskValue" in refusal("transformer", "--verify", "--mask-value", "-0.5")


def test_inspect_shows_the_program_and_why_a_transpose_remains():
    shown = succeed("inspect", CNN).stdout
    assert re.search(r"operators .*3 Conv2d", shown) and re.search(r"weights .* of float32", shown)
    assert re.search(r"transpose .*the input image and NhwcConv2d in stem", shown)
    assert "transpose" not in succeed("inspect", CNN, "--channels-last", "all").stdout


def test_inspect_lists_what_a_target_cannot_take():
    _, _, listed = succeed("inspect", sample("unsupported"), "--target", "tosa").stdout.partition("tosa cannot take")
    assert "bessel_j0" in listed and "rand_like" in listed


def test_dot_is_a_graph_coloured_by_layout(out):
    succeed("inspect", CNN, "--dot", out / "cnn.dot")
    dot = (out / "cnn.dot").read_text()
    nodes = re.findall(r'(n\d+) \[label="(\w+).*fillcolor=(\w+)', dot)
    assert dot.startswith("digraph") and dot.rstrip().endswith("}")
    assert {end for edge in re.findall(r"(n\d+) -> (n\d+)", dot) for end in edge} == {node for node, _, _ in nodes}
    colours = {label: colour for _, label, colour in nodes}
    assert len({colours["image"], colours["Permute"], colours["NhwcConv2d"]}) == 3


@pytest.mark.parametrize("target", FORMATS)
def test_passes_lists_contracts_in_order(target):
    listing = succeed("passes", "--target", target).stdout
    assert re.search(r"DecomposeMaxPool1d\n +removes MaxPool1d\n +emits .*MaxPool2d", listing)
    assert listing.index("DecomposeMaxPool1d") < listing.index("DecomposeMaxPool2d")
