"""Asks graphmedic and the real runtimes about graphs that a test has built."""
import atexit
import json
import os
import random
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"

import numpy as np  # noqa: E402
import tensorflow as tf  # noqa: E402

v1 = tf.compat.v1
v1.logging.set_verbosity(v1.logging.ERROR)
HERE = Path(__file__).resolve().parent
PROGRAM = os.environ.get("GRAPHMEDIC", str(HERE.parent.parent / "build/bin/graphmedic"))
RUNTIMES = Path(os.environ.get("GRAPHMEDIC_RUNTIMES", Path.home() / ".cache/graphmedic/runtimes"))
ALL_RUNTIMES = ("tf-1.10", "tf-1.14", "tf-2.18")
MODEL_OPTIMIZER = Path(os.environ.get("MODEL_OPTIMIZER", RUNTIMES / "model-optimizer-2020.1"))
HAS_MODEL_OPTIMIZER = (MODEL_OPTIMIZER / "mo_tf.py").exists()
_workers = {}


class Refused(Exception):
    """A runtime would not load or run a graph."""


def _worker(runtime):
    if runtime not in _workers:
        command = [str(RUNTIMES / runtime / "bin/python"), "-B", str(HERE / "worker.py")]
        _workers[runtime] = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                             stderr=subprocess.DEVNULL, universal_newlines=True)
        atexit.register(_workers[runtime].kill)
    return _workers[runtime]


def run_in(runtime, graph_def, feeds, fetches):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "graph.pb").write_bytes(graph_def.SerializeToString())
        np.savez(os.path.join(folder, "feeds.npz"), *feeds.values())
        worker = _worker(runtime)
        print(json.dumps({"folder": folder, "feeds": list(feeds), "fetches": fetches}), file=worker.stdin, flush=True)
        error = json.loads(worker.stdout.readline())
        if error:
            raise Refused("%s: %s" % (runtime, error))
        with np.load(os.path.join(folder, "results.npz")) as results:
            return [results["arr_%d" % at] for at in range(len(fetches))]


def openvino_library():
    return sorted((RUNTIMES / "openvino/lib").glob("libopenvino_c.so*"))[0]


def run_openvino(model, value, *names):
    """Returns every output of an IR file with one float32 input, or looks up an input and an output by name."""
    with tempfile.TemporaryDirectory() as folder:
        np.save(os.path.join(folder, "input.npy"), value)
        worker = HERE / "openvino_worker.py"
        command = [RUNTIMES / "tf-2.18/bin/python", "-B", worker, openvino_library(), model, folder, *names]
        done = subprocess.run([str(part) for part in command], stderr=subprocess.PIPE, universal_newlines=True)
        if done.returncode != 0:
            raise Refused("openvino: " + done.stderr[-500:])
        with np.load(os.path.join(folder, "outputs.npz")) as outputs:
            return [outputs[name] for name in outputs.files]


def convert(model, *options):
    """Has Model Optimizer write the .xml beside the file, and returns its path."""
    command = [str(RUNTIMES / "tf-1.14/bin/python"), "-B", str(MODEL_OPTIMIZER / "mo_tf.py"), "--input_model",
               model.name, *options]
    # Importing TensorFlow 2 sets a variable that would turn the converter's TensorFlow 1 eager.
    variables = {name: value for name, value in os.environ.items() if name != "TF2_BEHAVIOR"}
    done = subprocess.run(command, cwd=str(model.parent), stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          env=variables, universal_newlines=True)
    if done.returncode != 0:
        raise Refused("mo-2020.1: " + " ".join(done.stdout[max(done.stdout.find("[ ERROR ]"), 0):].split())[:4000])
    return model.with_suffix(".xml")


def convert_and_run(graph_def, value):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.pb").write_bytes(graph_def.SerializeToString())
        return run_openvino(convert(Path(folder, "model.pb")), value)


def error_after_conversion(graph_def, value, expected):
    """The IR has the channels of images first, and may have further outputs."""
    value, expected = (np.moveaxis(array, -1, 1) if array.ndim > 3 else array for array in (value, expected))
    outputs = convert_and_run(graph_def, value)
    errors = [np.abs(output - expected).max() for output in outputs if output.shape == expected.shape]
    if not errors:
        raise Refused("mo-2020.1: the IR gives %s, and not %s" % ([output.shape for output in outputs], expected.shape))
    return min(errors)


def graphmedic(command, graph_def, *options):
    """Returns the exit status, the JSON report, and the graph that was written, if any."""
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.pb"), Path(folder, "out.pb")
        source.write_bytes(graph_def.SerializeToString())
        destination = ["-o", str(output)] if command == "repair" else []
        done = subprocess.run([PROGRAM, command, str(source), "--json", *destination, *options],
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE, universal_newlines=True)
        if done.returncode not in (0, 1):
            raise AssertionError("exit status %d: %s" % (done.returncode, done.stderr))
        written = v1.GraphDef.FromString(output.read_bytes()) if output.exists() else None
        return done.returncode, json.loads(done.stdout), written


def read_graph(path):
    return v1.GraphDef.FromString(Path(path).read_bytes())


def read_checkpoint(runtime, prefix):
    with tempfile.TemporaryDirectory() as folder:
        command = [RUNTIMES / runtime / "bin/python", "-B", HERE / "checkpoint_worker.py", prefix, folder + "/all.npz"]
        subprocess.run([str(part) for part in command], stderr=subprocess.DEVNULL, check=True)
        with np.load(folder + "/all.npz") as values:
            return dict(values)


def noise(*shape, dtype=np.float32):
    return np.random.RandomState(sum(shape)).uniform(-1, 1, shape).astype(dtype)


def graph_of(build, shape):
    """From the placeholder x to the Identity y."""
    with tf.Graph().as_default() as graph:
        tf.identity(build(v1.placeholder(tf.float32, shape, "x")), "y")
    return graph.as_graph_def()


def repeat(count, step, start):
    return tf.while_loop(lambda i, _: i < count, lambda i, value: (i + 1, step(i, value)), (0, start))[1]


def copy_of(graph_def):
    return v1.GraphDef.FromString(graph_def.SerializeToString())


def node_of(graph_def, name):
    return next(node for node in graph_def.node if node.name == name)


def ops_of(graph_def):
    bodies = [graph_def.node] + [function.node_def for function in graph_def.library.function]
    return [node.op for body in bodies for node in body]


def freeze_naively(session, outputs, add_shapes=False):
    """Does what the old freezers did: variables become constants, and only their direct reads are rewritten."""
    graph_def = session.graph.as_graph_def(add_shapes=add_shapes)
    graph_def = v1.graph_util.extract_sub_graph(graph_def, outputs)
    values = {variable.op.name: session.run(variable) for variable in session.graph.get_collection("variables")}
    for node in graph_def.node:
        dtype = node.attr["dtype"].type if "dtype" in node.attr else None
        if node.name in values:
            node.op = "Const"
            node.ClearField("attr")
            node.attr["dtype"].type = dtype
            node.attr["value"].tensor.CopyFrom(v1.make_tensor_proto(values[node.name], dtype))
        elif node.op == "ReadVariableOp" and node.input[0] in values:
            node.op = "Identity"
            node.ClearField("attr")
            node.attr["T"].type = dtype
    return graph_def


def scramble(graph_def, kept):
    """Renames every node that is not in `kept`, and shuffles the nodes."""
    nodes = list(copy_of(graph_def).node)
    random.Random(len(nodes)).shuffle(nodes)
    names = {node.name: node.name if node.name in kept else "n%d" % at for at, node in enumerate(nodes)}
    for node in nodes:
        node.name = names[node.name]
        for at, source in enumerate(node.input):
            name = source.lstrip("^").split(":")[0]
            node.input[at] = source.replace(name, names[name], 1)
        if "_class" in node.attr:
            entries = node.attr["_class"].list.s
            entries[:] = [("loc:@" + names.get(entry.decode()[5:], "gone")).encode() for entry in entries]
    scrambled = copy_of(graph_def)
    del scrambled.node[:]
    scrambled.node.extend(nodes)
    return scrambled


class RuntimeTest(unittest.TestCase):
    def repair(self, graph_def, *options, by=None):
        status, report, repaired = graphmedic("repair", graph_def, *options)
        self.assertEqual(status, 0, [entry["declined"] for entry in report["passes"]] + report["findings"])
        if by:
            self.assertIn(by, [entry["name"] for entry in report["passes"] if entry["nodes"]])
        return repaired

    def assert_declined(self, graph_def, reason, *options):
        status, report, written = graphmedic("repair", graph_def, *options)
        self.assertEqual((status, written), (1, None))
        self.assertIn(reason, " ".join(text for entry in report["passes"] for text in entry["declined"]))

    def assert_computes(self, graph_def, feeds, fetches, expected, runtimes=ALL_RUNTIMES, tolerance=1e-5):
        for runtime in runtimes:
            for name, actual, wanted in zip(fetches, run_in(runtime, graph_def, feeds, fetches), expected):
                self.assertEqual((actual.shape, actual.dtype), (np.shape(wanted), np.asarray(wanted).dtype), name)
                np.testing.assert_allclose(actual, wanted, rtol=0, atol=tolerance, err_msg=runtime + " " + name)

    def assert_misconverts(self, graph_def, value, expected, *refusals):
        """The numbers are wrong, or a refusal has words that check foretells or that the caller expects.

        Another shape counts as a refusal, so the caller has to name it."""
        with self.subTest("mo-2020.1"):
            if not HAS_MODEL_OPTIMIZER:
                self.skipTest("there is no Model Optimizer")
            try:
                self.assertGreater(error_after_conversion(graph_def, value, expected), 1e-3)
            except Refused as refusal:
                findings = graphmedic("check", graph_def, "--target", "mo-2020.1")[1]["findings"]
                foretold = [found["runtime_message"] for found in findings if "runtime_message" in found]
                self.assertTrue(any(words in str(refusal) for words in [*foretold, *refusals]), (foretold, refusal))

    def assert_converts(self, graph_def, value, expected):
        """Without Model Optimizer, the caller's other assertions still stand."""
        with self.subTest("mo-2020.1"):
            if not HAS_MODEL_OPTIMIZER:
                self.skipTest("there is no Model Optimizer")
            self.assertLess(error_after_conversion(graph_def, value, expected), 1e-4)

    def assert_refused(self, graph_def, feeds, fetches, runtime):
        """The runtime refuses the graph, and so does check."""
        with self.assertRaises(Refused):
            run_in(runtime, graph_def, feeds, fetches)
        self.assertEqual(graphmedic("check", graph_def, "--target", runtime)[0], 1)


class FolderTest(RuntimeTest):
    """For models of several files."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = folder.name
        # `verify` keeps runs there, which `check` then goes by.
        configuration = tempfile.TemporaryDirectory()
        self.addCleanup(configuration.cleanup)
        variables = mock.patch.dict(os.environ, XDG_CONFIG_HOME=configuration.name, XDG_CACHE_HOME=configuration.name)
        variables.start()
        self.addCleanup(variables.stop)

    def path(self, name):
        return os.path.join(self.folder, name)

    def run_program(self, *arguments, status=0):
        done = subprocess.run([PROGRAM, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, status, done.stdout.decode())
        return done.stdout.decode()
