"""Runs models in one consumer, through the reference material's own script: a line of JSON for each.

Usage: consumer_worker.py TOOLS MODULE
"""
import importlib
import json
import sys
import warnings
from pathlib import Path

import numpy as np

sys.path.insert(0, sys.argv[1])
consumer, runner = importlib.import_module(sys.argv[2]), importlib.import_module("runner")
# OpenVINO's numbers for the dtypes that no reference case has.
getattr(consumer, "DTYPES", {}).update({8: "int16", 17: "uint16", 18: "uint32", 19: "uint64"})
# A consumer whose input is real has not been fed the complex numbers.
warnings.filterwarnings("error", "Casting complex values to real")
# The consumers print there too.
answers, sys.stdout = sys.stdout, sys.stderr


def difference(result, wanted, tolerance, floor):
    """Each element is held to its own size. Where TensorFlow gives NaN, the input is outside the op's domain."""
    if wanted.dtype.kind in "fc":
        result = result.astype(np.result_type(wanted, float))
        is_off = ~np.isclose(result, wanted, rtol=tolerance, atol=floor) & ~np.isnan(wanted)
    else:
        is_off = result != wanted
    places = np.flatnonzero(is_off)
    return ", ".join("%s for %s at %d" % (result.flat[at], wanted.flat[at], at) for at in places[:6])


def fault_of(model, arrays, tolerance, floor):
    feeds, expected = ({key.split("/", 1)[1]: arrays[key] for key in arrays if key.startswith(side)}
                       for side in ("in/", "out/"))
    results = consumer.consume(model, runner.wanted_feeds(model, feeds), expected)
    for name, wanted in expected.items():
        if results[name].shape != wanted.shape:
            return "wrong: the shape %s for %s" % (results[name].shape, wanted.shape)
        if wanted.dtype.kind == "c" and results[name].dtype.kind != "c":
            return "wrong: real numbers for complex ones"
        if floor is not None or wanted.dtype.kind in "Sc":
            if off := difference(results[name], wanted, tolerance, tolerance if floor is None else floor):
                return "wrong: " + off
            continue
        scale = max(1, np.abs(np.nan_to_num(wanted.astype(float))).max(initial=0))
        if not np.allclose(results[name].astype(float), wanted, rtol=0, atol=tolerance * scale, equal_nan=True):
            return "wrong: off by %.3g" % np.abs(results[name].astype(float) - wanted).max()
    return ""


for line in sys.stdin:
    path, io, *limits = json.loads(line)
    try:
        fault = fault_of(Path(path), dict(np.load(io)), *limits)
    except Exception as error:
        fault = "refused: " + " ".join(str(error).split())[:300]
    print("\nanswer " + json.dumps(fault), file=answers, flush=True)
