"""Usage: export_zoo.py FOLDER GLOB...

Writes each architecture that is not yet in FOLDER as a case of the conformance suites, with samples to calibrate on.
"""

import fnmatch
import gc
import io
import logging
import os
import shutil
import sys
import warnings
from functools import partial
from pathlib import Path

os.environ["HF_HUB_OFFLINE"] = "1"  # a few configurations would fetch their backbone's

import hugging_face
import numpy as np
import torch
import vision

import cases
from exported import is_settled
from harness.isolate import Failed, isolated

SECONDS = 300
SAMPLES = 4


def enliven(model):
    """Fresh weights are so small, or so often 0 and 1, that a wrong layer would hardly show."""
    with torch.no_grad():
        for weight in model.parameters():
            if weight.squeeze().ndim > 1:
                weight.normal_(0, (weight.shape[0] / weight.numel()) ** 0.5)
            elif weight.is_floating_point():
                weight.add_(torch.randn_like(weight) / 10)
    return model


def write(name, build, folder):
    model, draw = cases.seeded(name, build)
    made = cases.Case(enliven(model), draw(), [draw()], tolerance=1e-3, reads_data=True)
    cases.write(made, folder, core=False)
    samples = [made.inputs, *made.later_inputs, *(draw() for _ in range(SAMPLES - 2))]
    np.savez(folder / "samples.npz", *map(np.stack, zip(*map(cases.arrays, samples), strict=True)))


def warm_up():
    """Otherwise each child imports the same 800 modules, which takes longer than its export."""
    model, draw = hugging_face.build("bert")
    torch.export.save(torch.export.export(model, draw()), io.BytesIO())
    gc.freeze()


def main(root, patterns):
    warnings.simplefilter("ignore")
    logging.disable(logging.ERROR)
    warm_up()
    for name, build in (hugging_face.architectures() | vision.architectures()).items():
        folder = root / name
        if is_settled(folder) or not any(fnmatch.fnmatch(name, pattern) for pattern in patterns):
            continue
        try:
            isolated(partial(write, name, build, folder), SECONDS)
        except Failed as failure:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            (folder / "unexportable.txt").write_text(str(failure))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
