"""Serves the requests of GraphMedic with the script of one stage. passes/deploy/verify/runner.h describes the folder.

Usage: python host.py FOLDER      (Python 3.5 or later; a line on standard input for each request)
"""
import gc
import importlib
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Iterator, Tuple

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


def copy_array(source: Path, destination: Path, changes: Any, axes: Tuple[int, int]) -> None:
    """`axes` are those from and to which the channels of an image move, if the converter has put them first."""
    import numpy as np

    value = np.load(str(source))
    is_moved = changes.get("channels_first") and value.ndim in (4, 5)
    np.save(str(destination), np.array(np.moveaxis(value, *axes) if is_moved else value, order="C"))


def progress_of(process: Any, folder: Path) -> Iterator[str]:
    seen, is_running = 0, True
    while is_running:
        time.sleep(0.01)
        is_running = process.poll() is None
        lines = (folder / "progress").read_bytes().split(b"\n")[:-1] if (folder / "progress").exists() else []
        yield from (line.decode("utf-8", "replace") for line in lines[seen:])
        seen = len(lines)


def lack_of(request: Any, reason: str) -> ImportError:
    return ImportError("the converted model needs %s: %s" % (request["next"]["needs"], reason))


def start_next_stage(request: Any, changes: Any, folder: Path) -> Any:
    stage, kind = request["next"], "OpenVINO IR" if request["writes"] == ".xml" else request["writes"]
    passed = dict(request, model=str(FOLDER / ("converted" + request["writes"])), kind=kind, is_text=False, **changes)
    del passed["next"]
    passed.update(stage)
    for run in range(request["runs"]):
        for at, name in enumerate(passed["inputs"]):
            source = FOLDER / ("input-%d-%d.npy" % (run, request["inputs"].index(name)))
            if source.exists():
                copy_array(source, folder / ("input-%d-%d.npy" % (run, at)), changes, (-1, 1))
    (folder / "request.json").write_text(json.dumps(passed))
    (folder / "line").write_text("\n")
    libraries = [path for path in (stage["library_folder"], os.environ.get("LD_LIBRARY_PATH")) if path]
    with (folder / "line").open() as line:
        try:
            return subprocess.Popen(stage["command"] + [str(folder)], stdin=line,
                                    env=dict(os.environ, LD_LIBRARY_PATH=":".join(libraries)))
        except OSError as error:
            raise lack_of(request, str(error)) from None


def run_next_stage(request: Any, changes: Any) -> None:
    """Has the converted model served in another process, and reports what that does as its own."""
    folder, runtime, run = FOLDER / "next", "", 0
    folder.mkdir()
    process = start_next_stage(request, changes, folder)
    for line in progress_of(process, folder):
        if not runtime:
            runtime = line
        elif line.startswith("loaded"):
            report("loaded " + (line[len("loaded"):].strip() or runtime))
        elif line in ("ran", "failed"):
            for file in folder.glob("output-%d-*.npy" % run):
                copy_array(file, FOLDER / file.name, changes, (1, -1))
            run += 1
            report(line)
    for file in folder.glob("converted.*"):
        shutil.copy(str(file), str(FOLDER))
    lack, error = [(folder / name).read_text("utf-8", "replace") if (folder / name).exists() else ""
                   for name in ("unavailable", "error")]
    if lack or not runtime:
        raise lack_of(request, lack or error or "exit status %d" % process.returncode)
    if error or process.returncode != 0:
        raise RuntimeError("%s: %s" % (runtime, error or "exit status %d" % process.returncode))


def serve(target: Any, request: Any) -> None:
    changes = None
    if hasattr(target, "convert"):
        report("converting")
        changes = target.convert(request)
        report("converted")
    if "next" in request and (hasattr(target, "convert") or not hasattr(target, "load")):
        run_next_stage(request, changes or {})
        return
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
            target = importlib.import_module(request["module"])  # type: Any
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
