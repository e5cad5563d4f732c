import json
import subprocess

import pytest

from harness import census
from harness.command import lowering
from harness.samples import assert_computes, sample

VENDORS = ("exynos", "qualcomm")
OPTIONS_SCHEMA = 'table Options { chipset: int; perf_mode: byte; } root_type Options; file_identifier "EETO";'


@pytest.mark.parametrize("target", VENDORS)
@pytest.mark.parametrize("name", ["cnn", "cnn_core", "transformer", "decode"])
def test_a_file_has_only_the_vendors_operators(convert, target, name):
    path = convert(name, target=target)
    assert_computes(path, name)
    assert not census.strangers(path, target)
    assert max(op.rank for op in census.operators(path)) <= 4 or name == "decode"
    assert "INT64" not in {op.dtype for op in census.operators(path)}


@pytest.mark.parametrize("target", VENDORS)
def test_what_a_vendor_lacks_is_refused(refusal, target):
    assert "has no Cond" in refusal("cond", target=target)
    assert "--dim" in refusal("dynamic", target=target)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--chipset", "e9955"], {"chipset": 9955, "perf_mode": 0}),
        (["--chipset", "E9965", "--performance-mode", "high"], {"chipset": 9965, "perf_mode": 1}),
    ],
)
def test_flatc_reads_the_exynos_options(out, tmp_path, flags, expected):
    done = lowering("convert", sample("cnn"), "-o", out / "model.tflite", "--target", "exynos", *flags)
    assert done.returncode == 0, done.stderr
    assert ("experimental" in done.stderr) == bool(expected["perf_mode"])
    (tmp_path / "options.fbs").write_text(OPTIONS_SCHEMA)
    flatc = ["flatc", "--json", "--strict-json", "--defaults-json", "options.fbs", "--", out / "model.eeto"]
    subprocess.run(flatc, cwd=tmp_path, check=True)
    assert json.loads((tmp_path / "model.json").read_text()) == expected


def test_exynos_options_are_checked(refusal):
    assert "E9955,E9965" in refusal("cnn", "--chipset", "E1", target="exynos", status=2)
    assert "--target exynos" in refusal("cnn", "--chipset", "E9955", target="qualcomm", status=2)
    assert "--chipset" in refusal("cnn", "--performance-mode", "high", target="exynos", status=2)
