"""Holds `check` and `repair` against the real consumers, on small models. docs/testing.md says how to run it."""
import argparse
import collections
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf

from chains import Chain
from consumers import HERE, SCRIPTS, Consumer, operands_of, save
from edge_neighbours import CASES
from networks import Network
from op_forms import FORMS

PROGRAM = os.environ.get("GRAPHMEDIC", str(HERE.parents[1] / "build/bin/graphmedic"))


def in_call(form):
    return lambda *inputs: tf.function(form, autograph=False)(*inputs)


def in_branch(form):
    """The other branch is never taken."""
    def is_fed(x):
        return tf.reduce_sum(tf.cast(tf.cast(x, tf.float32) > 0, tf.float32)) >= 0
    return lambda *inputs: tf.cond(is_fed(inputs[0]), lambda: form(*inputs),
                                   lambda: form(*(tf.reverse(x, [-1]) for x in inputs)))


def layer(x):
    """It changes no finite value, and gives the consumers something to fuse with, and transposes to move."""
    if x.dtype != tf.float32 or x.shape.rank not in (2, 3, 4) or not x.shape[-1]:
        return x
    kernel = tf.constant(np.eye(x.shape[-1], dtype="f").reshape((1,) * (x.shape.rank - 2) + (x.shape[-1],) * 2))
    return x @ kernel if x.shape.rank == 2 else tf.nn.convolution(x, kernel)


WRAPPERS = {
    "main": lambda form: form, "call": in_call, "branch": in_branch,
    "head": lambda form: lambda *inputs: layer(form(*inputs)),
    "middle": lambda form: lambda *inputs: layer(form(*map(layer, inputs))),
    "tail": lambda form: lambda *inputs: form(*map(layer, inputs)),
}


def models(options):
    for dtype in options.ops:
        yield from (("%s on %s" % (name, dtype), form, operands_of(dtype), None) for name, form in FORMS.items())
    for seed in range(options.first, options.first + options.count):
        network = Network(seed)
        yield "network %d" % seed, network, network.feeds, None
    for seed in range(options.first, options.first + options.chains):
        chain = Chain(seed)
        yield "chain %d" % seed, chain, chain.feeds, None
    chosen = [name for name in CASES if options.edges is not None and re.search(options.edges, name)]
    yield from ((name, *CASES[name]) for name in chosen[options.first % options.every::options.every])


def graphmedic(*words):
    done = subprocess.run([PROGRAM, *words, "--json"], capture_output=True, text=True)
    if done.returncode not in (0, 1):
        return {"verdict": "crashed", "passes": [], "findings": [{"cause": done.stderr.strip()}]}
    return json.loads(done.stdout)


def outcomes(folder, target, consumer, floor):
    """Pairs of what happened and a detail. Those in capitals are failures."""
    model, repaired, io = folder / "model.pb", folder / (target + ".pb"), folder / "io.npz"
    report, fault = graphmedic("check", model, "--target", target), consumer.fault_in(model, io, floor=floor)
    yield "worked untouched" if not fault else "failed untouched", ""
    # A warning of the target's rules names the values that go wrong, and `repair` then has to mend them.
    is_warned = any(finding["severity"] == "warning" and finding["repairs"] for finding in report["findings"])
    if report["verdict"] == "loads" and not is_warned:
        yield "FALSE PROMISE of check" if fault else "delivered", fault
        return
    if report["verdict"] == "loads" and fault:
        yield "warned", ""
    if report["verdict"] == "fails" and not fault:
        yield "false alarm", report["findings"][0]["cause"]
    report = graphmedic("repair", model, "--target", target, "--force", "-o", repaired)
    if report["verdict"] == "crashed":
        yield "FAILURE of the program", report["findings"][0]["cause"]
    elif report["verdict"] != "loads":
        reasons = [reason for entry in report["passes"] for reason in entry["declined"]]
        detail = "; ".join([report["findings"][0]["cause"], *reasons[:1]])
        yield "declined" if fault else "declined, though it worked", detail
    else:
        fault = consumer.fault_in(repaired, io, floor=floor)
        yield "FALSE PROMISE of repair" if fault else "delivered", fault


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="+", choices=SCRIPTS)
    parser.add_argument("--ops", nargs="*", default=[], help="run each op on these dtypes")
    parser.add_argument("--first", type=int, default=0, help="the seed of the first network or chain")
    parser.add_argument("--count", type=int, default=0, help="of random networks")
    parser.add_argument("--chains", type=int, default=0, metavar="COUNT", help="of random chains of moving ops")
    parser.add_argument("--edges", nargs="?", const="", metavar="PATTERN",
                        help="run the cases of extreme values and rare attributes, or those whose names match")
    parser.add_argument("--every", type=int, default=1, help="of the edge cases, take each Nth, from --first on")
    parser.add_argument("--inside", choices=WRAPPERS, default="main", help="where in the model each form lies")
    parser.add_argument("--open-batch", action="store_true", help="leave the first size of each input open")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the models")
    parser.add_argument("--at-least", nargs="+", type=float, metavar="SHARE", default=[1 / 3],
                        help="the share that has to be delivered, for all targets or for each")
    options = parser.parse_args()
    least_delivered = dict(zip(options.targets, itertools.cycle(options.at_least)))
    consumers = {target: Consumer(target) for target in options.targets}
    counts = {target: collections.Counter() for target in options.targets}
    with tempfile.TemporaryDirectory() as scratch:
        for name, form, feeds, floor in models(options):
            folder = (options.keep or Path(scratch)) / name.replace(" ", "-")
            try:
                save(folder, WRAPPERS[options.inside](form), feeds, options.open_batch)
            except (TypeError, ValueError, tf.errors.OpError) as error:
                if floor is not None:
                    print("%s: TensorFlow cannot run it: %s" % (name, str(error)[:100]))
                continue
            for target, consumer in consumers.items():
                for outcome, detail in outcomes(folder, target, consumer, floor):
                    counts[target][outcome] += 1
                    if detail:
                        print("%s, %s: %s: %s" % (target, name, outcome, detail), *getattr(form, "layers", ()),
                              flush=True)
    for target, count in counts.items():
        print(target, dict(sorted(count.items())))
    is_false = any(outcome.startswith(("FALSE", "FAILURE")) for count in counts.values() for outcome in count)
    # Declining everything makes no false promise either.
    total = sum(next(iter(counts.values()))[outcome] for outcome in ("worked untouched", "failed untouched"))
    too_few = [target for target, count in counts.items()
               if count["delivered"] < max(1, least_delivered[target] * total)]
    for target in too_few:
        print("%s: only %d of %d were delivered" % (target, counts[target]["delivered"], total))
    return 1 if is_false or too_few else 0


if __name__ == "__main__":
    sys.exit(main())
