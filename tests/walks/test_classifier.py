"""The walk of the manual from a pretrained classifier to a checked file, and its page in a real browser."""

import html
import os
import re
import subprocess

import pytest
import skimage.data
import torch
from PIL import Image

import lowering
from harness.command import COMMAND, ROOT
from harness.manual import blocks


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("LOWERING", str(COMMAND))
    monkeypatch.chdir(tmp_path)


def test_the_walk_gives_a_small_file_that_knows_a_cat(tmp_path):
    (tmp_path / "photos").mkdir()
    for number, name in enumerate("chelsea astronaut coffee rocket brick grass coins camera".split()):
        Image.fromarray(getattr(skimage.data, name)()).save(tmp_path / "photos" / f"{number}.jpg")
    names = {}
    for block in blocks("python", [ROOT / "docs/getting-started.md"]):
        exec(block, names)
    assert names["result"], str(names["result"])
    assert "cat" in names["labels"][names["scores"].argmax()]
    assert names["report"].bytes < 12e6


def test_chromium_shows_a_large_page_with_its_names_as_text(tmp_path):
    layers = torch.nn.Sequential(*(torch.nn.Sequential(torch.nn.Linear(4, 4), torch.nn.Tanh()) for _ in range(1000)))
    model = torch.nn.Sequential()
    model.add_module("<script>", layers)
    report = lowering.convert(model, "a.tflite", torch.ones(1, 4), html="a.html")
    assert sum(report.operators.values()) == 2000
    browser = [
        "chromium",
        "--headless",
        f"--user-data-dir={tmp_path / 'profile'}",
        "--enable-logging=stderr",
        "--dump-dom",
    ]
    browser += ["--no-sandbox"] if os.getuid() == 0 else []  # its sandbox does not start as root
    done = subprocess.run(
        [*browser, (tmp_path / "a.html").as_uri()], capture_output=True, text=True, timeout=60, check=True
    )
    assert "CONSOLE" not in done.stderr and "<script" not in done.stdout
    modules = [html.unescape(name) for name in re.findall(r'class="name"[^>]*>([^<]*)<', done.stdout)]
    assert modules[1] == "<script>" and len(modules) == 3002
