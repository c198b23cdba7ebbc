"""Gives one program to graphmedic, and holds each result that it calls sound against the real runtimes."""
import collections
import functools
import hashlib
import json
import os
import select
import subprocess
import tempfile
import zlib
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
PROGRAM = os.environ.get("GRAPHMEDIC", str(HERE.parent.parent / "build/bin/graphmedic"))
RUNTIMES = Path(os.environ.get("GRAPHMEDIC_RUNTIMES", Path.home() / ".cache/graphmedic/runtimes"))
WRITERS = {"tf1": "tf-1.14", "tf2": "tf-2.18"}
ENDINGS = {"graph": ".pb", "frozen": ".pb", "meta": ".meta", "saved": ""}
TIME_LIMIT = 60
# Their conditions do not hold here, where every write and every rounding counts, no state is fed, and the
# outputs are fetched by their former names.
UNFIT = {"drop-training-writes", "expose-state", "fix-training-flag", "narrow-floats", "separate-outputs",
         "widen-floats"}
_workers = {}


class Refused(Exception):
    """A runtime failed, crashed or did not end."""


def ask(runtime, *request):
    if runtime not in _workers or _workers[runtime].poll() is not None:
        variables = dict(os.environ, TF_ENABLE_ONEDNN_OPTS="0")
        _workers[runtime] = subprocess.Popen([RUNTIMES / runtime / "bin/python", "-B", HERE / "worker.py"], text=True,
                                             stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                                             env=variables)
    worker = _workers[runtime]
    print(json.dumps(request, default=str), file=worker.stdin, flush=True)
    line = worker.stdout.readline() if select.select([worker.stdout], [], [], TIME_LIMIT)[0] else ""
    answer = json.loads(line) if line else {"error": "it crashed, or did not end"}
    if not line or "DeadlineExceeded" in answer.get("error", ""):
        stop_workers([runtime])
    if "error" in answer:
        raise Refused("%s: %s" % (runtime, answer["error"]))
    return answer["value"]


def stop_workers(runtimes=None):
    for runtime in runtimes or list(_workers):
        worker = _workers.pop(runtime)
        worker.kill()
        worker.wait()


def agree(one, other):
    return len(one) == len(other) and all(np.shape(a) == np.shape(b) and np.allclose(a, b, rtol=1e-4, atol=1e-5)
                                          for a, b in zip(one, other))


class Trial:
    """A job is a target and a list of passes. Raises Refused if TensorFlow does not take the program itself."""

    def __init__(self, program, counts=None):
        self.program, self.writer = program, WRITERS[program["style"]]
        self.counts = collections.Counter() if counts is None else counts
        self.folder = tempfile.TemporaryDirectory()
        self.original = Path(self.folder.name, "original" + ENDINGS[program["form"]])
        ask(self.writer, "saving", "save", [program, self.original])
        self.expected = self.run(self.writer, self.original)
        self.seen = set()
        self.results = 0

    def run(self, runtime, path, optimizes=True):
        return ask(runtime, "loading", "run_in_session", [path, self.original.with_suffix(""), optimizes])

    def run_as_objects(self, path):
        return ask("tf-2.18", "loading", "run_as_objects", [path])

    @functools.cached_property
    def loads_as_objects(self):
        """tf.saved_model.load fails on some functions of TensorFlow 1 that a session runs."""
        try:
            return self.writer == "tf-2.18" or agree(self.run_as_objects(self.original), self.expected)
        except Refused:
            return False

    def has_one_meaning(self):
        """TensorFlow's own optimizers change some programs, and the order of some effects is open."""
        try:
            # tf.saved_model.load fails every other time on a function that a loop of TensorFlow 1 calls.
            for _ in range(12 if self.original.is_dir() and self.loads_as_objects else 0):
                self.run_as_objects(self.original)
            return all(agree(self.expected, self.run(self.writer, self.original, optimizes))
                       for optimizes in (False, True, False))
        except Refused:
            return False

    def fault_in(self, target, passes):
        """What went wrong, or None."""
        self.results += 1
        result = self.original.with_stem("result%d" % self.results)
        command = [PROGRAM, "repair", self.original, "--target", target, "--json", "--force", "-o", result]
        try:
            done = subprocess.run(command + [word for name in passes for word in ("--pass", name)], text=True,
                                  capture_output=True, timeout=TIME_LIMIT)
        except subprocess.TimeoutExpired:
            return "graphmedic did not end"
        if done.returncode not in (0, 1):
            return "graphmedic exits with %d: %s" % (done.returncode, done.stderr.strip().splitlines()[-1:])
        report = json.loads(done.stdout)
        applied = {entry["name"] for entry in report["passes"] if entry["nodes"]}
        self.counts["pass runs that changed something"] += sum(bool(entry["nodes"]) for entry in report["passes"])
        self.counts["declines"] += sum(bool(entry["declined"]) for entry in report["passes"])
        if any(finding["severity"] == "error" for finding in report["findings"]):
            self.counts["results that were said to fail"] += 1
            return None
        if applied & UNFIT or (not applied and target == self.writer):
            return None
        if not applied and self.fault_of(self.original, target, optimizes=True):
            # No pass has had a hand in it, so this is between the two TensorFlows.
            self.counts["originals that another TensorFlow fails on, unforeseen"] += 1
            return None
        # Grappler takes most of the time, and hides some faults as it brings out others.
        is_drawn = zlib.crc32(json.dumps([self.program, passes], sort_keys=True).encode()) % 5 == 0
        optimizes = is_drawn or not passes
        fault = self.fault_of(result, target, optimizes)
        if fault and optimizes and target != self.writer and self.is_broken_by_grappler(result, target):
            self.counts["originals that the Grappler of another TensorFlow fails on"] += 1
            return None
        return fault

    def is_broken_by_grappler(self, result, runtime):
        """The original fails just where the result does: with Grappler, and not without."""
        def is_right(path, optimizes):
            try:
                return agree(self.run(runtime, path, optimizes), self.expected)
            except Refused:
                return False
        return is_right(self.original, False) and is_right(result, False) and not is_right(self.original, True)

    def fault_of(self, result, runtime, optimizes):
        content = (result / "saved_model.pb" if result.is_dir() else result).read_bytes()
        key = (runtime, hashlib.sha1(content).digest())
        if key in self.seen:
            return None
        self.seen.add(key)
        self.counts["results that were run"] += 1
        try:
            answers = [self.run(runtime, result, optimizes)]
            if result.is_dir() and runtime == "tf-2.18" and self.loads_as_objects:
                answers.append(self.run_as_objects(result))
        except Refused as refusal:
            return str(refusal)
        wrong = [answer for answer in answers if not agree(answer, self.expected)]
        return "%s gives %s for %s" % (runtime, wrong[0], self.expected) if wrong else None
