#!/usr/bin/env python3
"""Runs more kinds of work at a usual size and at ten times that, as the reference material's growth.py does.

Usage: tests/benchmarks/growth.py [WORD...]     Only the rows that have one of the words.
"""
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(Path(os.environ.get("GRAPHMEDIC_SHARED", ROOT.parent / "shared")).resolve() / "tools"))
import shapes  # noqa: E402

MOST = 15
# Below this, a time is mostly start-up and noise.
SHORTEST = 0.04
RULES = """
pass = { name = "own", exactness = "exact" }
fault "own-form" { match = function(x) return Relu(x) end, cause = "Relu", fix = function(x) return Maximum(x, 0) end }
"""
# The shape, its usual size, and the command. @ is the model, and % its checkpoint.
WORK = [(shape, size, f"repair @ --dry-run --target {target}")
        for target in ("tflite", "opencv", "openvino")
        for shape, size in (("dense", 300), ("concat", 500), ("unpack", 300), ("funcs", 300), ("nchw", 100),
                            ("conds", 200), ("loops", 100), ("inputs", 300))] + [
    ("conds", 300, "repair @ --dry-run --target mo-2020.1"),
    ("whiles", 100, "repair @ --dry-run --target mo-2020.1"),
    ("ifs", 200, "repair @ --dry-run --target tf-1.10"),
    ("irscalar", 300, "repair @ --dry-run --target myriad-2020.1"),
    ("irwide", 1000, "repair @ --dry-run --target myriad-2022.3"),
    ("constchain", 1000, "repair @ --dry-run --pass fold-weights"),
    ("split_weights", 1000, "repair @ --dry-run --pass fold-weights"),
    ("wide_call", 500, "repair @ --dry-run --checkpoint % --pass freeze"),
    ("wide_call", 500, "repair @ --dry-run --checkpoint % --target opencv"),
    ("wide_wait", 1000, "repair @ --dry-run --pass remove-identity"),
    ("reshapes", 1000, "repair @ --dry-run --input-shape x=2,8"),
    ("concat", 1000, "repair @ --dry-run --input-shape x=2,8"),
    ("badnames", 1000, "repair @ --dry-run"),
    ("devices", 1000, "repair @ --dry-run"),
    ("dangling", 300, "check @"),
    ("unknown", 1000, "check @"),
    ("funcs", 300, "check @ --target all"),
    ("dense", 500, "repair @ --dry-run --script rules.lua"),
    ("unpack", 1000, "repair @ --dry-run --script rules.lua"),
] + [(shape, size, "render @ -o drawn.dot --view network")
     for shape, size in (("dense", 500), ("concat", 1000), ("unpack", 1000), ("flat", 1000), ("inputs", 500),
                         ("funcs", 500), ("loops", 100), ("conds", 300), ("irwide", 1000), ("wide_call", 500))]
# These have faults that nothing repairs. Any other row that exits with 1 has given up, and its time proves nothing.
FAILING = {("unpack", "repair @ --dry-run --target opencv"), ("conds", "repair @ --dry-run --target opencv"),
           ("whiles", "repair @ --dry-run --target mo-2020.1"), ("dangling", "check @"), ("unknown", "check @"),
           ("funcs", "check @ --target all")}


def limit():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def measure(shape, size, command, runs):
    """The lowest CPU seconds, with that run's peak MiB and exit status."""
    with tempfile.TemporaryDirectory() as scratch:
        model = scratch + ("/m.xml" if shape.startswith("ir") else "/m.pb")
        subprocess.run([sys.executable, "-B", shapes.__file__, shape, str(size), model], check=True,
                       env={**os.environ, "PYTHONPATH": sys.path[-1]})
        Path(scratch, "rules.lua").write_text(RULES)
        words = [{"@": model, "%": scratch + "/m.ckpt"}.get(word, word) for word in command.split()]
        results = []
        for _ in range(runs):
            child = subprocess.Popen([ROOT / "build/bin/graphmedic", *words], cwd=scratch, preexec_fn=limit,
                                     stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
            results.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status)))
        return min(results)


def main():
    work = [row for row in WORK if any(word in f"{row[0]} {row[2]}" for word in sys.argv[1:] or [""])]
    held = 0
    for shape, size, command in work:
        small, large = measure(shape, size, command, 1), measure(shape, 10 * size, command, 1)
        # A near miss may be noise.
        if MOST < large[0] / max(small[0], SHORTEST) < 1.5 * MOST:
            large = measure(shape, 10 * size, command, 2)
        slower = large[0] / max(small[0], SHORTEST)
        status = int((shape, command) in FAILING)
        holds = slower <= MOST and large[1] <= MOST * small[1] and small[2] == large[2] == status
        held += holds
        print(f"{'ok  ' if holds else 'SLOW'} {shape}, {command}: {small[0]:.2f} to {large[0]:.2f} s (x{slower:.0f}), "
              f"{small[1]:.0f} to {large[1]:.0f} MiB, exit {small[2]} and {large[2]}", flush=True)
    print(f"{held} of {len(work)} grow at most {MOST} times for ten times the size")
    sys.exit(0 if held == len(work) > 0 else 1)


main()
