"""Exports suites of PyTorch programs, converts them, and compares the files with PyTorch on the real runtimes."""

import argparse
import os
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import refusals
from exported import SUITES, case_folders
from judge import judge

TARGETS = ("tflite", "circle", "tosa", "executorch", "exynos", "qualcomm")
FORMS = ("exported", "core")
ON_REQUEST = ("large",)
QUICK_SUITES = (
    "layers",
    "habits",
    "pitfalls",
    "programs",
    "selections",
    "sequences",
    "spectra",
    "any_size",
    "front_ends",
)  # small, and they download nothing
QUICK_IN_BOTH_FORMS = ("layers", "pitfalls", "programs")  # decomposing takes most of an export's time
AS_EXPORTED_ONLY = ("calibrated", "large", "quantized")


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make conformance ARGS=", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"of {', '.join(SUITES)} (default: all but large)")
    parser.add_argument("--target", action="append", choices=TARGETS, help="may be repeated (default: all)")
    parser.add_argument("--form", choices=FORMS, help="core is after run_decompositions() (default: both)")
    parser.add_argument("--only", action="append", metavar="GLOB", help="only the cases with a matching name")
    parser.add_argument("--quick", action="store_true", help="the small suites, on the four formats")
    parser.add_argument("--update-refused", action="store_true", help="accept what is refused now, and list it")
    parser.add_argument("--list", action="store_true", help="export, print the cases' folders and stop")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many cases to judge at once")
    parser.add_argument("--verbose", "-v", action="store_true", help="print every case")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"there is no suite called {', '.join(unknown)}")
    everything = [suite for suite in SUITES if suite not in ON_REQUEST]
    options.suites = options.suites or (QUICK_SUITES if options.quick else everything)
    options.target = options.target or (TARGETS[:4] if options.quick else TARGETS)
    return options


def check(title: str, folders: list[Path], target: str, options: argparse.Namespace) -> Counter[str]:
    """Judges one suite on one target, and counts what passed, failed or was skipped."""
    known = refusals.load(target)
    kinds, outcomes = Counter(), Counter()
    with ProcessPoolExecutor(options.jobs) as pool:
        verdicts = list(pool.map(partial(judge, target=target), folders))
    for folder, verdict in zip(folders, verdicts, strict=True):
        name = f"{title}/{folder.name}"
        if options.update_refused:
            known = known | {name} if verdict.kind == "refused" else known - {name}
        excused = verdict.kind == "skipped" or (verdict.kind == "refused" and name in known)
        outcome = "passed" if verdict.kind == "ok" else "skipped" if excused else "failed"
        if outcome == "failed" or options.verbose:
            print(f"{verdict.kind:8} {name} on {target}: {verdict.why}")
        if outcome == "passed" and name in known:
            print(f"gained   {name} on {target}: run with --update-refused to keep it")
        kinds[verdict.kind] += 1
        outcomes[outcome] += 1
    if options.update_refused:
        refusals.save(target, known)
    print(f"{title} on {target}:", ", ".join(f"{count} {kind}" for kind, count in kinds.most_common()), flush=True)
    return outcomes


def main() -> int:
    options = parse()
    outcomes = Counter()
    for suite in options.suites:
        has_both = suite in QUICK_IN_BOTH_FORMS if options.quick else suite not in AS_EXPORTED_ONLY
        usual_forms = FORMS if has_both else FORMS[:1]
        for form in [options.form] if options.form else usual_forms:
            folders = case_folders(suite, form == "core", options.only or ["*"])
            if options.list:
                print(*folders, sep="\n")
            elif folders:
                for target in options.target:
                    outcomes += check(f"{suite}/{form}", folders, target, options)
    if options.list:
        return 0
    print(f"conformance: {outcomes['passed']} passed, {outcomes['failed']} failed, {outcomes['skipped']} skipped")
    return 1 if outcomes["failed"] or not outcomes["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
