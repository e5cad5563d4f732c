"""Each way of getting the project, tried outside the checkout, converts a model that then runs on LiteRT."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness.command import COMMAND, ROOT
from harness.manual import blocks, commands
from harness.samples import assert_computes, sample

HOST = Path(__file__).with_name("host")
WARNINGS = ["-std=c++20", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror"]


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("LOWERING", "PYTHONPATH", "MAKEFLAGS"):
        monkeypatch.delenv(name, raising=False)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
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


def clone():
    """Of what is committed."""
    run("git", "clone", "--quiet", ROOT, "checkout")
    return Path("checkout").absolute()


def test_installed_package(tmp_path):
    checkout = clone()
    for line in commands("cmake"):
        run("sh", "-c", line, cwd=checkout, env=os.environ | {"HOME": str(tmp_path)})
    shutil.rmtree(checkout)
    assert os.listdir(".local/include") == ["lowering"]
    build_host("package", Path(".local").rename(tmp_path / "moved"))

    shutil.copytree(HOST, "as_documented")
    opening = "cmake_minimum_required(VERSION 3.22)\nproject(host CXX)\nadd_executable(host main.cpp)\n"
    Path("as_documented/CMakeLists.txt").write_text(opening + "".join(blocks("cmake")))
    run("cmake", "-S", "as_documented", "-B", "as_documented/build", f"-DCMAKE_PREFIX_PATH={tmp_path}/moved")


def test_the_starter_project_against_an_installed_package(tmp_path):
    run("cmake", "-S", ROOT, "-B", "library", "-DLOWERING_BUILD_TOOLS=OFF")
    run("cmake", "--install", "library", "--prefix", tmp_path / "pre fix")
    project = shutil.copytree(ROOT / "examples/starter", Path("my starter"))
    with open(project / "CMakeLists.txt", "a") as more:
        for host, target in (("compiled_host", "compiled"), ("custom_op", "precompiled")):
            more.write(f"add_executable({host} {ROOT}/examples/{host}.cpp)\n")
            more.write(f"target_link_libraries({host} PRIVATE lowering::{target})\n")
    run("cmake", "-S", project, "-B", "host", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={tmp_path}/pre fix")
    run("cmake", "--build", "host")
    assert "100% tests passed" in run("ctest", "--test-dir", "host", "--no-tests=error")
    assert "1 Swish" in run("host/tiny", "convert", sample("custom_op"), "-o", "model.tiny", "--verify")
    assert "verified" in run("host/custom_op", sample("custom_op"), "custom.tflite")
    assert_converts("host/compiled_host", sample("cnn"))

    assert "no work to do" in run("cmake", "--build", "host")
    (project / "tiny.fbs").write_text((project / "tiny.fbs").read_text().replace("beta: float = 1", "beta: float = 2"))
    run("cmake", "--build", "host", "--target", "tiny_structs")
    assert "beta = 2.0F" in Path("host/tiny_structs.generated/tiny_wire.hpp").read_text()


def test_add_subdirectory():
    build_host("subdirectory", ROOT)


def test_fetch_content():
    build_host("fetch", ROOT.as_uri(), "-DCOMMIT=" + run("git", "-C", ROOT, "rev-parse", "HEAD").strip())


def test_a_missing_dependency_names_its_package():
    nowhere = ["-DCMAKE_FIND_ROOT_PATH=nowhere", "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY"]
    done = subprocess.run(["cmake", "-S", ROOT, "-B", "library", *nowhere], capture_output=True, text=True)
    assert done.stderr.count("CMake Error") == 1 and "libboost-dev" in done.stderr


def test_single_header():
    shutil.copytree(ROOT / "single_include", "single_include")
    shutil.copy(HOST / "main.cpp", "host.cpp")
    (line,) = commands("c++")
    run("sh", "-c", " ".join([line, *WARNINGS, f"-I{HOST}", str(HOST / "banner.cpp")]))
    assert_converts("./a.out", sample("cnn"))


@pytest.mark.parametrize("line", commands("make"))
def test_a_make_command_of_the_manual(line):
    """Those that test or measure take up to hours, or are this very run, so make only plans them."""
    if line == "make demo":
        run("sh", "-c", f"{line} LOWERING={COMMAND}", cwd=(checkout := clone()))
        assert_computes(checkout / "build" / "cnn.tosa", "cnn")
    else:
        assert run("sh", "-c", f"{line} --dry-run", cwd=ROOT)


def test_the_benchmarks_run():
    (folder := Path("models/cnn").absolute()).mkdir(parents=True)
    shutil.copy(sample("cnn"), folder / "model.pt2")
    arguments = f"ARGS=--models {folder.parent} --runs 1 --plot {folder}/times.svg"
    assert "| cnn |" in run("make", "bench", f"LOWERING={COMMAND}", arguments, cwd=ROOT)
    assert "lowering" in (folder / "times.svg").read_text()


def test_wheel_from_a_git_url():
    run(sys.executable, "-m", "pip", "wheel", f"git+{ROOT.as_uri()}", "--wheel-dir", "wheels")
    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/pip", "install", "--no-index", *Path("wheels").glob("*.whl"))
    assert_converts("venv/bin/lowering", "convert", sample("cnn"), "-o")
    Path("cnn.tflite").unlink()
    assert_converts("venv/bin/python", "-c", "import lowering, sys; lowering.convert(*sys.argv[1:])", sample("cnn"))
