"""Quantizes a float .tflite with ai-edge-quantizer. Usage: quantize.py FLOAT OUTPUT RECIPE SAMPLES.npz"""

import sys

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from ai_edge_quantizer import quantizer, recipe


def main(source: str, output: str, recipe_name: str, samples: str) -> None:
    job = quantizer.Quantizer(source, getattr(recipe, recipe_name)())
    ranges = None
    if job.need_calibration:
        details = Interpreter(source).get_signature_runner().get_input_details()
        names = sorted(details, key=lambda name: details[name]["index"])
        rows = [dict(zip(names, row, strict=True)) for row in zip(*np.load(samples).values(), strict=True)]
        ranges = job.calibrate({"serving_default": rows}, num_threads=1)
    job.quantize(ranges).export_model(output, overwrite=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
