"""Serves the requests of GraphMedic with the run.py of one target. passes/verify/runner.h describes the folder.

Usage: python host.py FOLDER      (Python 3.5 or later; a line on standard input for each request)
"""
import gc
import importlib
import json
import os
import sys
from pathlib import Path
from typing import Any

FOLDER = Path(sys.argv[1])


def report(line: str) -> None:
    with (FOLDER / "progress").open("a", encoding="utf-8") as file:
        file.write(line + "\n")


def serve(target: Any, request: Any) -> None:
    import numpy as np

    if hasattr(target, "convert"):
        report("converting")
        target.convert(request)
        report("converted")
    model = target.load(request)
    report("loaded " + getattr(model, "runtime", ""))
    for run in range(request["runs"]):
        feeds = {name: np.load(str(FOLDER / ("input-%d-%d.npy" % (run, at))))
                 for at, name in enumerate(request["inputs"])}
        for at, value in enumerate(target.run(model, feeds, [output["name"] for output in request["outputs"]])):
            array = np.asarray(value)
            np.save(str(FOLDER / ("output-%d-%d.npy" % (run, at))),
                    array.astype(bytes) if array.dtype == object else array)
        report("ran")


def main() -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    runtime = None
    for _ in iter(sys.stdin.readline, ""):
        request = dict(json.loads((FOLDER / "request.json").read_text("utf-8")), folder=str(FOLDER))
        try:
            target = importlib.import_module("graphmedic_target")  # type: Any
            runtime = runtime or target.start(request["runtime"])
            report(runtime)
            if "model" in request:
                serve(target, request)
        except Exception as error:
            # The model is not to blame for a library that is missing.
            name = "unavailable" if isinstance(error, ImportError) else "error"
            (FOLDER / name).write_bytes(("%s: %s" % (type(error).__name__, error)).encode("utf-8", "replace"))
        (FOLDER / "done").touch()
        # A graph of TensorFlow is a cycle of objects, and a search loads many.
        gc.collect()


main()
