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
from typing import Callable, NamedTuple, Optional

import numpy as np
import tensorflow as tf

from chains import Chain
from consumers import HERE, SCRIPTS, Consumer, hard_operands_of, made_inside, operands_of, save
from container_forms import FORMS
from edge_indexing import CASES
from networks import Network
from registered_ops import NO_TRANSLATION, ops_in_forms, ops_to_know, save_bare

PROGRAM = os.environ.get("GRAPHMEDIC", str(HERE.parents[1] / "build/bin/graphmedic"))
NOT_KNOWN, NEEDLESS = "not known", "declined, though it worked"
# A few steps of the dtype's own rounding.
TOLERANCES = {"float16": 2 ** -8, "bfloat16": 2 ** -5}


class Model(NamedTuple):
    name: str
    form: Callable
    feeds: dict
    # By how much an element may be off. Without it, the tolerance is a share of the largest.
    floor: Optional[float] = None
    hard_feeds: Optional[dict] = None
    tolerance: float = 1e-4
    is_op: bool = False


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


def chosen(names, pattern, options):
    return [name for name in names if re.search(pattern, name)][options.first % options.every::options.every]


def uses_of_ops(dtype, options):
    for name in chosen(FORMS, options.only, options):
        use, shared = "%s on %s" % (name, dtype), dict(tolerance=TOLERANCES.get(dtype, 1e-4), is_op=True)
        # NumPy stores no bfloat16.
        if dtype != "bfloat16":
            hard_feeds = hard_operands_of(dtype, is_infinite=name in ("IsFinite", "IsInf"))
            yield Model(use, FORMS[name], operands_of(dtype), hard_feeds=hard_feeds, **shared)
        if dtype in ("bfloat16", "complex64", "string") or dtype.startswith("q"):
            hard_feeds = hard_operands_of("float32") if dtype in ("bfloat16", "complex64") else None
            yield Model(use + ", made inside", made_inside(FORMS[name], dtype), operands_of("float32"),
                        hard_feeds=hard_feeds, **shared)


def models(options):
    for dtype in options.ops:
        yield from uses_of_ops(dtype, options)
    for seed in range(options.first, options.first + options.count):
        network = Network(seed)
        yield Model("network %d" % seed, network, network.feeds)
    for seed in range(options.first, options.first + options.chains):
        chain = Chain(seed)
        yield Model("chain %d" % seed, chain, chain.feeds)
    if options.edges is not None:
        yield from (Model(name, *CASES[name]) for name in chosen(CASES, options.edges, options))


def graphmedic(*words):
    done = subprocess.run([PROGRAM, *words, "--json"], capture_output=True, text=True)
    if done.returncode not in (0, 1):
        return {"verdict": "crashed", "passes": [], "findings": [{"cause": done.stderr.strip()}]}
    return json.loads(done.stdout)


def check(model, target):
    return graphmedic("check", model, "--target", target, "--no-trial")


def outcomes(folder, target, consumer, case, is_hard):
    """Pairs of what happened and a detail. Those in capitals are failures."""
    def fault_in(model):
        fault = consumer.fault_in(model, folder / "io.npz", case.tolerance, case.floor)
        return consumer.fault_on_hard_values(model, folder, case.tolerance) if is_hard and not fault else fault

    model, repaired = folder / "model.pb", folder / (target + ".pb")
    report, fault = check(model, target), fault_in(model)
    yield "worked untouched" if not fault else "failed untouched", ""
    for finding in report["findings"]:
        if finding.get("check") == "unsupported-op" and "is not known" in finding["cause"]:
            yield NOT_KNOWN, finding["cause"]
            break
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
        yield "declined" if fault or consumer.fault_on_hard_values(model, folder, case.tolerance) else NEEDLESS, detail
        if report["verdict"] == "unknown":
            yield NOT_KNOWN, detail
    else:
        fault = fault_in(repaired)
        yield "FALSE PROMISE of repair" if fault else "delivered", fault


def outcome_without_form(folder, target, consumer):
    """Nothing shows such an op to work, so the consumer has to lack it, and `check` has to say so."""
    report = check(folder / "model.pb", target)
    if report["verdict"] != "fails":
        return NOT_KNOWN, "the op needs a form, or a verdict other than " + report["verdict"]
    fault = consumer.fault_in(folder / "model.pb", folder / "io.npz")
    return ("has no translation", "") if NO_TRANSLATION.search(fault) else (NOT_KNOWN, "the op needs a form: " + fault)


def results(options, scratch):
    """Each is a model's name, whether it is the use of an op, a target, what happened and a detail."""
    consumers = {target: Consumer(target, options.cache) for target in options.targets}
    for case in models(options):
        folder = scratch / case.name.replace(" ", "-")
        try:
            save(folder, WRAPPERS[options.inside](case.form), case.feeds, options.open_batch, case.hard_feeds)
        except (TypeError, ValueError, tf.errors.OpError) as error:
            if case.floor is not None:
                print("%s: TensorFlow cannot run it: %s" % (case.name, str(error)[:100]))
            continue
        for target, consumer in consumers.items():
            # The reference material's scripts feed strings only to TensorFlow Lite.
            if target != "tflite" and any(value.dtype.kind == "S" for value in case.feeds.values()):
                continue
            for outcome, detail in outcomes(folder, target, consumer, case, options.hard):
                layers = getattr(case.form, "layers", ()) if detail else ()
                yield case.name, case.is_op, target, outcome, " ".join(map(str, [detail, *layers]))
    if options.other_ops:
        ops = ops_to_know()
        for name in chosen(sorted(ops.keys() - ops_in_forms(FORMS)), options.only, options):
            save_bare(scratch / name, ops[name])
            for target, consumer in consumers.items():
                yield name, True, target, *outcome_without_form(scratch / name, target, consumer)


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="+", choices=SCRIPTS)
    parser.add_argument("--ops", nargs="*", default=[], help="run each op on these dtypes")
    parser.add_argument("--other-ops", action="store_true", help="show that the consumer lacks each op without a form")
    parser.add_argument("--only", default="", metavar="PATTERN", help="of the ops, take those whose names match")
    parser.add_argument("--hard", action="store_true", help="also feed each op ties, and negative and large numbers")
    parser.add_argument("--first", type=int, default=0, help="the seed of the first network or chain")
    parser.add_argument("--count", type=int, default=0, help="of random networks")
    parser.add_argument("--chains", type=int, default=0, metavar="COUNT", help="of random chains of moving ops")
    parser.add_argument("--edges", nargs="?", const="", metavar="PATTERN",
                        help="run the cases of extreme values and rare attributes, or those whose names match")
    parser.add_argument("--every", type=int, default=1, help="take each Nth op and edge case, from --first on")
    parser.add_argument("--inside", choices=WRAPPERS, default="main", help="where in the model each form lies")
    parser.add_argument("--open-batch", action="store_true", help="leave the first size of each input open")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the models")
    parser.add_argument("--cache", type=Path, help="a folder that remembers the consumers' answers")
    parser.add_argument("--most-gaps", nargs="+", type=int, metavar="COUNT", default=[0],
                        help="how many uses of ops may be not known, or declined though they work")
    parser.add_argument("--at-least", nargs="+", type=float, metavar="SHARE", default=[1 / 3],
                        help="the share that has to be delivered, for all targets or for each")
    return parser.parse_args()


def complaints(count, gaps, least_share, most_gaps):
    if any(outcome.startswith(("FALSE", "FAILURE")) for outcome in count):
        yield "there are false promises or failures"
    # Declining everything makes no false promise either.
    total = count["worked untouched"] + count["failed untouched"]
    if count["delivered"] < least_share * total or not count:
        yield "only %d of %d were delivered" % (count["delivered"], total)
    if len(gaps) > most_gaps:
        yield "these %d are not known, or are declined though they work: %s" % (len(gaps), "; ".join(sorted(gaps)))


def main():
    options = parse_options()
    counts, gaps = collections.defaultdict(collections.Counter), collections.defaultdict(set)
    with tempfile.TemporaryDirectory() as scratch:
        # `check` would go by the runs that `verify` has stored there.
        os.environ["XDG_CONFIG_HOME"] = scratch
        for name, is_op, target, outcome, detail in results(options, options.keep or Path(scratch)):
            counts[target][outcome] += 1
            if is_op and outcome in (NOT_KNOWN, NEEDLESS):
                gaps[target].add(name)
            if detail:
                print("%s, %s: %s: %s" % (target, name, outcome, detail), flush=True)
    status = 0
    for target, *limits in zip(options.targets, itertools.cycle(options.at_least), itertools.cycle(options.most_gaps)):
        print(target, dict(sorted(counts[target].items())))
        for complaint in complaints(counts[target], gaps[target], *limits):
            print("%s: %s" % (target, complaint))
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
