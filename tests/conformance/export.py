"""Usage: export.py SUITE.py FOLDER exported|core GLOB...

Writes a suite's cases to disk. It is a process of its own, so that judging never loads PyTorch.
"""

import fnmatch
import importlib
import json
import logging
import shutil
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import torch

import cases
from exported import is_settled


def write_or_excuse(name: str, make: Callable[[], cases.Case], folder: Path, core: bool) -> None:
    try:
        cases.write(cases.seeded(name, make), folder, core)
    except OSError:  # a full disk or a failed download says nothing about the case
        raise
    except Exception as reason:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        folder.joinpath("unexportable.txt").write_text(": ".join([type(reason).__name__, str(reason)]))


def main(source: Path, root: Path, core: bool, patterns: list[str]) -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.ERROR)
    sys.path.append(str(source.parent))
    torch.manual_seed(0)  # for the tensors that a suite makes when it is imported
    suite = importlib.import_module(source.stem).SUITE
    root.mkdir(parents=True, exist_ok=True)
    (root / "names.json").write_text(json.dumps(list(suite)))
    for name in suite:
        is_wanted = any(fnmatch.fnmatch(name, pattern) for pattern in patterns)
        if is_wanted and not is_settled(root / name):
            write_or_excuse(name, suite[name], root / name, core)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3] == "core", sys.argv[4:])
