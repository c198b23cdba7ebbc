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
FREEZER = """
import time, tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
start = time.perf_counter()
model = tf.saved_model.load("resnet50")
convert_variables_to_constants_v2(model.signatures["serving_default"]).graph.as_graph_def()
print(time.perf_counter() - start)
"""


def output_of(*command):
    return subprocess.run([str(part) for part in command], cwd=FOLDER, check=True, capture_output=True, text=True)


def seconds_of(runtime, script, repeats=REPEATS):
    return statistics.median(float(output_of(RUNTIMES / runtime / "bin/python", "-c", script).stdout)
                             for _ in range(repeats))


def peer(runtime, work="", before="", repeats=REPEATS):
    return seconds_of(runtime, PEER % (before, work), repeats)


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
    if not (FOLDER / "resnet50").exists():
        output_of(python, Path(__file__).resolve().with_name("graphs.py"), FOLDER)
        for name in ("scoped_10k", "scoped_100k"):
            output_of(PROGRAMS / "graphmedic", "convert", name + ".pb", "-o", name + ".pbtxt")
        output_of(python, SHARED / "tools/make_shapes.py", "longloop", 300_000, "long_loop.pb")


def measure_processes(unit):
    def against(work, result, divisor, memory=None):
        seconds, peak = result
        row(work, f"T/{unit / seconds:.{0 if unit > 20 * seconds else 1}f} ({seconds:.3f} s), {peak:.0f} MiB",
            f"T/{divisor}" + (f", {memory} MiB" if memory else ""),
            seconds <= unit / divisor and peak <= (memory or peak))

    def window(name):
        return measure(PROGRAMS / "graphmedic-gui", name + ".pb", "--screenshot", name + ".png")
    against("`check` scoped_100k", ours("check", "scoped_100k.pb"), 30, 300)
    against("`check` scoped_100k as text", ours("check", "scoped_100k.pbtxt"), 7)
    against("`check` 100,000 layers of IR", ours("check", "ir_100k.xml"), 8)
    against("`repair` broken_100k", ours("repair", "broken_100k.pb", "-o", "out.pb"), 10, 500)
    for name, divisor in (("scoped_100k", 12), ("broken_100k", 11), ("flat_10k", 6), ("hubs_10k", 6),
                          ("layers_1500", 6)):
        against("Window on " + name, window(name), divisor, 500)
    against("`check` weights_1g", ours("check", "weights_1g.pb"), 50, 100)
    against("Window on weights_1g", window("weights_1g"), 10, 250)
    against("`check` frozen-lstm", measure("sh", "-c", '"$0" check "$1"; [ $? = 1 ]', PROGRAMS / "graphmedic",
                                           ROOT / "resources/samples/frozen-lstm.pb"), 200)
    copy, _ = measure("sh", "-c", "cp --reflink=never weights_1g.pb out.pb && sync out.pb")
    seconds, peak = ours("repair", "weights_1g.pb", "--pass", "rename:from=input,to=x", "-o", "out.pb")
    row("Rename in weights_1g and save", f"{seconds / copy:.1f} × `cp` and `sync` ({seconds:.2f} s), {peak:.0f} MiB",
        "2 ×, 200 MiB", seconds <= 2 * copy and peak <= 200)


def measure_targets():
    one, _ = ours("check", "scoped_100k.pb")
    every, peak = ours("check", "scoped_100k.pb", "--target", "all")
    row("`check --target all` on scoped_100k", f"{every / one:.1f} × `check` ({every:.2f} s), {peak:.0f} MiB", "2.5 ×",
        every <= 2.5 * one)
    theirs = seconds_of("tf-2.18", FREEZER)
    seconds, peak = ours("repair", "resnet50", "--target", "opencv", "-o", "out.pb")
    row("`repair` of a Keras 3 ResNet50 for `opencv`",
        f"1/{theirs / seconds:.1f} of TensorFlow's load and freeze ({seconds:.2f} s), {peak:.0f} MiB", "1/10",
        10 * seconds <= theirs)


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


def in_window(*arguments):
    lines = output_of(PROGRAMS / "graphmedic-window-benchmark", *arguments).stdout.splitlines()
    return dict(line.split() for line in lines)


def measure_window():
    times = {name: in_window(name) for name in ("scoped_100k.pb", "broken_100k.pb", "functions_500.pb", "ir_10k.xml")}
    sound = times["scoped_100k.pb"]
    for work, taken, goal in (
            ("Open a scope, the slowest", sound["open-scope"], 200),
            ("One edit until the findings are current", sound["edit"], 100),
            ("The same with 30,000 findings open", times["broken_100k.pb"]["edit"], 100),
            ("The same in one of 500 functions", times["functions_500.pb"]["edit"], 100),
            ("The same in an IR of 10,000 layers", times["ir_10k.xml"]["edit"], 100),
            ("Stop during the unrolling of 300,000 steps, the slowest",
             in_window("long_loop.pb", "stop", "unroll-loops:limit=1000000")["stop"], 200),
            ("Undo", sound["undo"], 16),
            (f"Pan and zoom, {sound['boxes']} boxes, 95th percentile", sound["frame"], 16),
            ("Longest stall on those four models", max(float(each["stall"]) for each in times.values()), 100)):
        row(work, f"{float(taken):.0f} ms", f"{goal} ms", float(taken) <= goal)
    first, last = map(float, in_window("scoped_100k.pb", "history").values())
    row("Memory after 200 steps of history", f"{last / first:.1f} × that after one ({last:.0f} MiB)", "2 ×",
        last <= 2 * first)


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
    measure_targets()
    measure_growth()
    measure_window()


main()
