"""Searches for programs that convert to a wrong file, and cuts each down to a few lines."""

import argparse
import gc
import itertools
import logging
import sys
import time
import warnings
from collections import Counter
from pathlib import Path

import torch

from grow import program_of
from stability import can_judge
from themes import THEMES
from trial import FAULTS, shrunk, verdicts

TARGETS = ("tflite", "circle", "tosa", "executorch")


def parse():
    parser = argparse.ArgumentParser(prog="make search ARGS=", description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, help="how many seeds to try")
    parser.add_argument("--minutes", type=float, help="how long to try them")
    parser.add_argument("--theme", action="append", choices=THEMES, help="only the seeds of this theme")
    parser.add_argument("--target", action="append", choices=(*TARGETS, "exynos", "qualcomm"))
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the files of each fault there")
    parser.add_argument("--shrink", type=int, default=20, metavar="N", help="cut down only the first N faults (20)")
    parser.add_argument("--verbose", "-v", action="store_true", help="print refusals too")
    options = parser.parse_args()
    if not options.count and not options.minutes:
        parser.error("give --count or --minutes")
    return options


def seeds(options):
    end = time.monotonic() + (options.minutes or float("inf")) * 60
    themes = list(THEMES)
    wanted = (s for s in itertools.count(options.first) if themes[s % len(themes)] in (options.theme or themes))
    return itertools.takewhile(lambda _: time.monotonic() < end, itertools.islice(wanted, options.count))


def report(seed, program, core, target, verdict, keep):
    folder = keep and keep / str(seed)
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
    why = verdicts(program, core, [target], folder).get(target, verdict).why
    form = "after run_decompositions()" if core else "as exported"
    print(f"{verdict.kind}: seed {seed} on {target}, {form}: {why}\n{program}\n", flush=True)


def main():
    options, kinds, reported = parse(), Counter(), 0
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    torch.set_num_threads(1)
    gc.freeze()  # else each collection walks all of PyTorch
    for seed in seeds(options):
        program, core = program_of(seed), seed // len(THEMES) % 4 == 3
        found = verdicts(program, core, options.target or TARGETS) if can_judge(program) else {}
        kinds.update([verdict.kind for verdict in found.values()] or ["not exported"])
        if not found and options.verbose:
            print(f"not exported: seed {seed}", flush=True)
        for target, verdict in found.items():
            if verdict.kind == "refused" and options.verbose:
                print(f"refused: seed {seed} on {target}: {verdict.why}", flush=True)
        if faults := [(target, verdict) for target, verdict in found.items() if verdict.kind in FAULTS]:
            target, verdict = faults[0]
            if reported < options.shrink:
                program = shrunk(program, core, target, verdict.kind)
            report(seed, program, core, target, verdict, options.keep)
            reported += 1
    failed = sum(kinds[kind] for kind in FAULTS)
    print(", ".join(f"{count} {kind}" for kind, count in kinds.most_common()))
    print(f"search: {kinds['ok']} passed, {failed} failed, {kinds.total() - kinds['ok'] - failed} skipped")
    return 1 if failed or not kinds["ok"] else 0


if __name__ == "__main__":
    sys.exit(main())
