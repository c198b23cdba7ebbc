"""Looks for wrong results of exact passes with random programs. docs/testing.md says how to run it."""
import argparse
import collections
import itertools
import json
import multiprocessing
import random
import re
import subprocess
import sys

from grammar import Grammar, smaller_programs
from trial import HERE, PROGRAM, UNFIT, WRITERS, Refused, Trial, stop_workers

TARGETS = ("tf-1.10", "tf-1.14", "tf-2.18")
# These find work in most programs. The others seldom do, and share one command.
BUSY = ("fold-constants", "inline-calls", "lower-control-flow", "remove-identity", "unroll-loops", "normalize-loops",
        "prune", "compute-both-branches", "lower-tensor-lists", "lower-newer-ops", "freeze", "unfreeze",
        "strip-default-attributes")
KEPT = HERE / "kept.jsonl"


def quiet_passes():
    """The other exact and conditional passes that take a TensorFlow graph and need no argument."""
    def runs(name):
        command = [PROGRAM, "repair", HERE.parent / "data/frozen-embedding-bilstm.pb", "--dry-run", "--pass", name]
        return subprocess.run(command, capture_output=True).returncode in (0, 1)
    names = re.findall(r"^(\S+) \((?:exact|conditional)", subprocess.check_output([PROGRAM, "passes"], text=True), re.M)
    return [name for name in names if name not in (*BUSY, *UNFIT) and runs(name)]


def jobs_for(program, seed, quiet):
    own, choices = WRITERS[program["style"]], random.Random("jobs %d" % seed)
    # A GraphDef has no place for the values of new variables, and one with its initializers has none to freeze.
    busy = [name for name in BUSY if program["form"] in ("meta", "saved") or name not in ("freeze", "unfreeze")]
    jobs = [(own, [name]) for name in busy] + [(own, quiet)] + [(target, []) for target in TARGETS]
    return jobs + [(target, choices.sample(busy, choices.randint(2, 4))) for target in (own, choices.choice(TARGETS))]


def fault_in(program, job):
    try:
        trial = Trial(program)
    except Refused:
        return None
    fault = trial.fault_in(*job)
    return fault if fault and trial.has_one_meaning() else None


def shrunk(program, job, fault):
    while True:
        target, passes = job
        fewer = [(program, (target, passes[:at] + passes[at + 1:])) for at in range(len(passes))]
        for candidate in itertools.chain(fewer, ((smaller, job) for smaller in smaller_programs(program))):
            still = fault_in(*candidate)
            if still:
                (program, job), fault = candidate, still
                break
        else:
            return {"program": program, "job": job, "fault": fault}


def examine(task):
    seed, quiet, shrinks = task
    program, counts = Grammar(seed).program(), collections.Counter()
    try:
        trial = Trial(program, counts)
    except Refused:
        return collections.Counter({"programs that TensorFlow itself refuses": 1}), None
    for job in jobs_for(program, seed, quiet):
        fault = trial.fault_in(*job)
        if fault and not trial.has_one_meaning():
            return collections.Counter({"programs to which TensorFlow gives two meanings": 1}), None
        if fault:
            failure = shrunk(program, job, fault) if shrinks else {"program": program, "job": job, "fault": fault}
            return counts + collections.Counter(programs=1, faults=1), dict(failure, seed=seed)
    return counts + collections.Counter(programs=1), None


def replay(line):
    kept = json.loads(line)
    fault = Trial(kept["program"]).fault_in(*kept["job"])
    return collections.Counter({"kept programs": 1, "faults": bool(fault)}), fault and dict(kept, fault=fault)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first program")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=multiprocessing.cpu_count())
    parser.add_argument("--no-shrink", action="store_true")
    parser.add_argument("--kept", action="store_true", help="first run the programs that once failed")
    options = parser.parse_args()
    quiet, totals = quiet_passes(), collections.Counter()
    tasks = ((seed, quiet, not options.no_shrink) for seed in range(options.first, options.first + options.count))
    # TensorFlow holds on to memory, so now and then its processes are started anew.
    with multiprocessing.Pool(options.jobs, maxtasksperchild=500) as pool:
        kept = pool.imap(replay, KEPT.read_text().splitlines() if options.kept else [])
        for done, (counts, failure) in enumerate(itertools.chain(kept, pool.imap(examine, tasks)), 1):
            totals.update(counts)
            if failure:
                print(json.dumps(failure), flush=True)
            if done % 250 == 0:
                print(dict(totals), file=sys.stderr, flush=True)
    stop_workers()
    print(", ".join("%s: %d" % entry for entry in sorted(totals.items())), file=sys.stderr)
    return 1 if totals["faults"] or totals["programs"] < 0.9 * options.count else 0


if __name__ == "__main__":
    sys.exit(main())
