#!/usr/bin/env python3
"""Measures GraphMedic beside its peers in one run, and prints the table of docs/performance.md.

Usage: tests/benchmarks/run.py [FOLDER for the graphs]     It needs a build, the runtimes, GNU time and xvfb-run.
"""
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "build/bin"
SHARED = Path(os.environ.get("GRAPHMEDIC_SHARED", ROOT.parent / "shared")).resolve()
RUNTIMES = Path(os.environ.get("GRAPHMEDIC_RUNTIMES", Path.home() / ".cache/graphmedic/runtimes"))
FOLDER = Path(sys.argv[1] if len(sys.argv) > 1 else ROOT / "build/benchmark").resolve()
REPEATS = 3
PEER = """
import time, tensorflow as tf
v1, content = tf.compat.v1, open("scoped_100k.pb", "rb").read()
%s
start = time.perf_counter()
graph = v1.GraphDef.FromString(content)
%s
print(time.perf_counter() - start)
"""


def output_of(*command):
    return subprocess.run([str(part) for part in command], cwd=FOLDER, check=True, capture_output=True, text=True)


def peer(runtime, work="", before="", repeats=REPEATS):
    return statistics.median(float(output_of(RUNTIMES / runtime / "bin/python", "-c", PEER % (before, work)).stdout)
                             for _ in range(repeats))


def measure(*command):
    """The median seconds of the whole process, and its highest peak in MiB."""
    seconds, peaks = [], []
    for _ in range(REPEATS):
        for old in FOLDER.glob("out.*"):
            old.unlink()
        start = time.perf_counter()
        peaks.append(int(output_of("time", "-f", "%M", *command).stderr.split()[-1]) / 1024)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), max(peaks)


def ours(*arguments):
    return measure(PROGRAMS / "graphmedic", *arguments)


def row(work, measured, goal, holds):
    print(f"| {work} | {measured} | {goal} | {'yes' if holds else '**no**'} |", flush=True)


def make_graphs():
    python = RUNTIMES / "tf-2.18/bin/python"
    if not (FOLDER / "weights_1g.pb").exists():
        output_of(python, SHARED / "tools/make_large.py", FOLDER)
    if not (FOLDER / "layers_1500.pb").exists():
        output_of(python, Path(__file__).resolve().with_name("graphs.py"), FOLDER)
        for name in ("scoped_10k", "scoped_100k"):
            output_of(PROGRAMS / "graphmedic", "convert", name + ".pb", "-o", name + ".pbtxt")


def measure_processes(unit):
    def against(work, result, divisor, memory=None):
        seconds, peak = result
        row(work, f"T/{unit / seconds:.0f} ({seconds:.3f} s), {peak:.0f} MiB",
            f"T/{divisor}" + (f", {memory} MiB" if memory else ""),
            seconds <= unit / divisor and peak <= (memory or peak))

    def window(name):
        return measure(PROGRAMS / "graphmedic-gui", name + ".pb", "--screenshot", name + ".png")
    against("`check` scoped_100k", ours("check", "scoped_100k.pb"), 15, 300)
    against("`repair` broken_100k", ours("repair", "broken_100k.pb", "-o", "out.pb"), 5, 500)
    for name in ("scoped_100k", "broken_100k", "flat_10k", "hubs_10k", "layers_1500"):
        against("Window on " + name, window(name), 6, 500)
    against("`check` weights_1g", ours("check", "weights_1g.pb"), 50, 100)
    against("Window on weights_1g", window("weights_1g"), 10, 250)
    against("`check` frozen-lstm", measure("sh", "-c", '"$0" check "$1"; [ $? = 1 ]', PROGRAMS / "graphmedic",
                                           ROOT / "resources/samples/frozen-lstm.pb"), 200)
    copy, _ = measure("sh", "-c", "cp --reflink=never weights_1g.pb out.pb && sync out.pb")
    seconds, peak = ours("repair", "weights_1g.pb", "--pass", "rename:from=input,to=x", "-o", "out.pb")
    row("Rename in weights_1g and save", f"{seconds / copy:.1f} × `cp` and `sync` ({seconds:.2f} s), {peak:.0f} MiB",
        "2 ×, 200 MiB", seconds <= 2 * copy and peak <= 200)


def measure_growth():
    for work, command, small, large in (
            ("`check`", ["check"], "scoped_10k.pb", "scoped_100k.pb"),
            ("`repair`", ["repair", "-o", "out.pb"], "broken_10k.pb", "broken_100k.pb"),
            ("text GraphDef", ["check"], "scoped_10k.pbtxt", "scoped_100k.pbtxt"),
            ("IR", ["check"], "ir_10k.xml", "ir_100k.xml"),
            ("500 functions", ["check"], "functions_50.pb", "functions_500.pb"),
            ("chain of a million", ["check"], "chain_100k.pb", "chain_1m.pb")):
        (before, _), (after, _) = ours(*command, small), ours(*command, large)
        row("Ten times the nodes: " + work, f"{after / before:.1f} × ({after:.2f} s)", "13 ×", after <= 13 * before)


def measure_window():
    times = {name: dict(line.split() for line in output_of(PROGRAMS / "graphmedic-window-benchmark", name + ".pb")
                        .stdout.splitlines()) for name in ("scoped_100k", "broken_100k")}
    sound = times["scoped_100k"]
    for work, taken, goal in (
            ("Open a scope, the slowest", sound["open-scope"], 200),
            ("One edit until the findings are current", sound["edit"], 100),
            ("Undo", sound["undo"], 16),
            (f"Pan and zoom, {sound['boxes']} boxes, 95th percentile", sound["frame"], 16),
            ("Longest stall, also on broken_100k", max(float(each["stall"]) for each in times.values()), 100)):
        row(work, f"{float(taken):.0f} ms", f"{goal} ms", float(taken) <= goal)


def main():
    if "DISPLAY" not in os.environ:
        os.execvp("xvfb-run", ["xvfb-run", "-a", "-s", "-screen 0 1920x1080x24", sys.executable, *sys.argv])
    FOLDER.mkdir(parents=True, exist_ok=True)
    make_graphs()
    unit = peer("tf-2.18", "with tf.Graph().as_default(): v1.import_graph_def(graph, name='')")
    parse = peer("tf-2.18")
    transform = peer("tf-1.14", "TransformGraph(graph, ['input'], ['output'], ['remove_nodes(op=Identity)', "
                     "'strip_unused_nodes'])", "from tensorflow.tools.graph_transforms import TransformGraph", 1)
    tidy, _ = ours("repair", "scoped_100k.pb", "--pass", "remove-identity", "--pass", "prune", "-o", "out.pb")
    check, _ = ours("check", "scoped_100k.pb")
    print(f"T is {unit:.2f} s. A bare protobuf parse takes {parse:.3f} s, and `check` {check / parse:.1f} times that. "
          f"Removing Identity and unused nodes takes TransformGraph {transform:.1f} s, {transform / tidy:.1f} times as "
          f"long as `repair` takes to read, do that and save.\n")
    print("| Work | Measured | Goal | Met |\n|---|---|---|---|")
    measure_processes(unit)
    measure_growth()
    measure_window()


main()
