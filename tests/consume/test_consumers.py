"""Each way of getting the project, tried outside the checkout, converts a model that then runs on LiteRT."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness.command import ROOT
from harness.samples import assert_computes, sample

HOST = Path(__file__).with_name("host")
CXX = [os.environ.get("CXX", "c++"), "-std=c++20", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror"]


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("LOWERING", "PYTHONPATH", "MAKEFLAGS"):
        monkeypatch.delenv(name, raising=False)


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_converts(*command):
    run(*command, Path("cnn.tflite").absolute())
    assert_computes(Path("cnn.tflite"), "cnn")


def build_host(way, source, *options):
    run("cmake", "-S", HOST, "-B", "host", "-G", "Ninja", f"-DWAY={way}", f"-DFROM={source}", *options)
    run("cmake", "--build", "host")
    assert sorted(path.name for path in Path("host").rglob("*.cpp.o")) == ["banner.cpp.o", "main.cpp.o"]
    assert_converts("host/host", sample("cnn"))


def test_installed_package(tmp_path):
    run("cmake", "-S", ROOT, "-B", "library", "-DLOWERING_BUILD_TOOLS=OFF")
    run("cmake", "--install", "library", "--prefix", "prefix")
    assert os.listdir("prefix/include") == ["lowering"]
    build_host("package", Path("prefix").rename(tmp_path / "moved"))


def test_add_subdirectory():
    build_host("subdirectory", ROOT)


def test_fetch_content():
    build_host("fetch", ROOT.as_uri(), "-DCOMMIT=" + run("git", "-C", ROOT, "rev-parse", "HEAD").strip())


def test_a_missing_dependency_names_its_package():
    nowhere = ["-DCMAKE_FIND_ROOT_PATH=nowhere", "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY"]
    done = subprocess.run(["cmake", "-S", ROOT, "-B", "library", *nowhere], capture_output=True, text=True)
    assert done.stderr.count("CMake Error") == 1 and "libboost-dev" in done.stderr


def test_single_header():
    run(*CXX, f"-I{ROOT}/single_include", f"-I{HOST}", HOST / "main.cpp", HOST / "banner.cpp", "-pthread", "-o", "host")
    assert_converts("./host", sample("cnn"))


def test_each_header_compiles_alone():
    def compile_alone(header):
        run(*CXX, "-fsyntax-only", "-include", header, "-x", "c++", os.devnull)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(compile_alone, sorted((ROOT / "include").rglob("*.hpp"))))


def test_wheel_from_a_git_url():
    run(sys.executable, "-m", "pip", "wheel", f"git+{ROOT.as_uri()}", "--wheel-dir", "wheels")
    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/pip", "install", "--no-index", *Path("wheels").glob("*.whl"))
    assert_converts("venv/bin/lowering", "convert", sample("cnn"), "-o")
    Path("cnn.tflite").unlink()
    assert_converts("venv/bin/python", "-c", "import lowering, sys; lowering.convert(*sys.argv[1:])", sample("cnn"))
