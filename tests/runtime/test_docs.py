"""The manual is true. tests/consume runs its commands that build, and tests/conformance its Python."""

import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest

from harness.command import COMMAND, ROOT, lowering
from harness.manual import PAGES, blocks, commands, prose
from harness.samples import recording, sample


def test_the_operators_page_is_current():
    generated = subprocess.check_output([sys.executable, ROOT / "scripts" / "operators_page.py", COMMAND], text=True)
    assert (ROOT / "docs" / "operators.md").read_text() == generated


def test_links_lead_to_files():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", prose(page))]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_the_manual_names_only_options_that_exist():
    known = "".join(lowering(command, "--help").stdout for command in ("convert", "inspect", "opt"))
    manual = "".join(
        (ROOT / "docs" / f"{name}.md").read_text()
        for name in ("converting", "quantizing", "targets", "graph-text", "pipelines", "apps")
    )
    named = set(re.findall(r"--[a-z][a-z-]+", manual))
    assert named
    assert named <= set(re.findall(r"--[a-z][a-z-]+", known))


@pytest.mark.parametrize("line", commands("lowering", "build/lowering"))
def test_a_command_of_the_manual_runs(tmp_path, line):
    for name, source in {"model": "cnn", "prefill": "prefill", "decode": "decode"}.items():
        shutil.copy(sample(source), tmp_path / f"{name}.pt2")
    np.savez(tmp_path / "samples.npz", np.stack([call.inputs[0] for call in recording("cnn").calls]))
    arguments = shlex.split(line)[1:]
    done = lowering(*arguments, cwd=tmp_path)
    assert done.returncode == 0 and done.stdout, done.stderr
    assert "-o" not in arguments or (tmp_path / arguments[arguments.index("-o") + 1]).exists()


def test_the_graph_of_the_manual_parses(tmp_path):
    (tmp_path / "shown.graph").write_text(*blocks("graph"))
    done = lowering("opt", tmp_path / "shown.graph")
    assert "float32[2] = Sum(" in done.stdout, done.stderr


def test_no_shell_block_has_a_command_that_no_test_runs():
    programs = {line.split()[0] for block in blocks("sh") for line in block.splitlines()}
    assert programs <= {"lowering", "build/lowering", "make", "cmake", "c++", "own_backend", "flatc"}


def test_the_readme_shows_the_error_that_the_compiler_gives():
    expected = (ROOT / "tests" / "mistakes" / "wrong_order.cpp").read_text().splitlines()[0].removeprefix("// ")
    assert blocks("text", [ROOT / "README.md"]) == [expected + "\n"]
