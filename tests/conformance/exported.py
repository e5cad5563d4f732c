"""Keeps exported suites on disk, below $LOWERING_CASES or else build-cases/."""

import fcntl
import fnmatch
import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("LOWERING_CASES", HERE.parents[1] / "build-cases"))
SUITES = {source.stem: source for source in sorted((HERE / "suites").glob("*.py"))}


def suite_folder(suite: str, core: bool) -> Path:
    """Named after the suite's source, so that an edit exports it again."""
    digest = hashlib.sha256(SUITES[suite].read_bytes() + (HERE / "cases.py").read_bytes()).hexdigest()[:8]
    return CACHE / f"{suite}-{'core' if core else 'exported'}-{digest}"


def case_folders(suite: str, core: bool, patterns: list[str]) -> list[Path]:
    """Exports what is missing. A folder holds either case.json or, if PyTorch failed, unexportable.txt."""
    root = suite_folder(suite, core)
    listing = root / "names.json"

    def wanted() -> list[Path]:
        names = json.loads(listing.read_text())
        return [root / name for name in names if any(fnmatch.fnmatch(name, pattern) for pattern in patterns)]

    CACHE.mkdir(parents=True, exist_ok=True)
    with root.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # two checks that run at once may want the same suite
        if not listing.exists() or not all(map(is_settled, wanted())):
            form = "core" if core else "exported"
            subprocess.run([sys.executable, HERE / "export.py", SUITES[suite], root, form, *patterns], check=True)
        return wanted()


def is_settled(folder: Path) -> bool:
    return (folder / "case.json").exists() or (folder / "unexportable.txt").exists()
