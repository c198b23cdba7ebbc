"""Serves the requests of GraphMedic with the run.py of one target. passes/deploy/verify/runner.h describes the folder.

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


def refuse(error: Exception) -> None:
    # The model is not to blame for a library that is missing.
    file = FOLDER / ("unavailable" if isinstance(error, ImportError) else "error")
    if not file.exists():
        file.write_bytes(("%s: %s" % (type(error).__name__, error)).encode("utf-8", "replace"))


def run_once(target: Any, model: Any, request: Any, run: int) -> None:
    import numpy as np

    files = [FOLDER / ("input-%d-%d.npy" % (run, at)) for at in range(len(request["inputs"]))]
    feeds = {name: np.load(str(file)) for name, file in zip(request["inputs"], files) if file.exists()}
    for at, value in enumerate(target.run(model, feeds, [output["name"] for output in request["outputs"]])):
        array = np.asarray(value)
        np.save(str(FOLDER / ("output-%d-%d.npy" % (run, at))), array.astype(bytes) if array.dtype == object else array)


def serve(target: Any, request: Any) -> None:
    if hasattr(target, "convert"):
        report("converting")
        target.convert(request)
        report("converted")
    model = target.load(request)
    report("loaded " + getattr(model, "runtime", ""))
    for run in range(request["runs"]):
        try:
            run_once(target, model, request, run)
            report("ran")
        except Exception as error:
            if not request["goes_on"]:
                raise
            refuse(error)
            report("failed")


def main() -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    runtime = None
    for _ in iter(sys.stdin.readline, ""):
        request = dict(json.loads((FOLDER / "request.json").read_text("utf-8")), folder=str(FOLDER))
        try:
            target = importlib.import_module("graphmedic_target")  # type: Any
            if not runtime:
                runtime = target.start(request["runtime"])
                # Or each collection would walk all of the runtime's modules. Python has this since 3.7.
                getattr(gc, "freeze", gc.enable)()
            report(runtime)
            if "model" in request:
                serve(target, request)
        except Exception as error:
            refuse(error)
        (FOLDER / "done").touch()
        # A graph of TensorFlow is a cycle of objects, and a search loads many.
        gc.collect()


main()
