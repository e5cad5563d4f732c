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
from pathlib import Path

import torch

import cases
from exported import is_settled


def main(source: Path, root: Path, core: bool, patterns: list[str]) -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.ERROR)
    sys.path.append(str(source.parent))
    torch.manual_seed(0)  # some suites draw their inputs as they are imported
    suite = importlib.import_module(source.stem).SUITE
    root.mkdir(parents=True, exist_ok=True)
    (root / "names.json").write_text(json.dumps(list(suite)))
    for name, make in suite.items():
        folder = root / name
        if is_settled(folder) or not any(fnmatch.fnmatch(name, pattern) for pattern in patterns):
            continue
        try:
            cases.write(cases.seeded(name, make), folder, core)
        except OSError:  # a full disk or a failed download says nothing about the case
            raise
        except Exception as error:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            (folder / "unexportable.txt").write_text(f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3] == "core", sys.argv[4:])
