"""Saves small graphs with their true outputs, and asks the real consumers about them."""
import contextlib
import hashlib
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import tensorflow as tf

HERE = Path(__file__).resolve().parent
RUNTIMES = Path(os.environ.get("GRAPHMEDIC_RUNTIMES", Path.home() / ".cache/graphmedic/runtimes"))
SHARED = Path(os.environ.get("GRAPHMEDIC_SHARED", HERE.parents[2] / "shared"))
SCRIPTS = {"tflite": ("tf-2.18", "run_tflite"), "opencv": ("opencv", "run_opencv"),
           "openvino": ("opencv", "run_openvino_tf")}
OPERANDS = (2, 2, 4, 6, 4)
ZERO_IN_32_BITS = {"int64": 2 ** 40, "uint64": 2 ** 40, "float64": 1e-60}
v1 = tf.compat.v1
PLAIN = v1.ConfigProto(intra_op_parallelism_threads=1)
PLAIN.graph_options.rewrite_options.disable_meta_optimizer = True


class Consumer:
    def __init__(self, target, cache=None):
        self.runtime, self.module = SCRIPTS[target]
        self.process, self.cache = None, cache

    def fault_in(self, model, io, tolerance=1e-4, floor=None):
        """Empty if it computes the outputs. The tolerance is a share of the largest, or with a floor, of each."""
        if not self.cache:
            return self.ask(model, io, tolerance, floor)
        question = repr((self.module, tolerance, floor)).encode() + model.read_bytes() + io.read_bytes()
        answer = self.cache / hashlib.sha256(question).hexdigest()
        if not answer.exists():
            self.cache.mkdir(parents=True, exist_ok=True)
            answer.write_text(self.ask(model, io, tolerance, floor))
        return answer.read_text()

    def ask(self, model, io, tolerance, floor):
        if self.process is None or self.process.poll() is not None:
            command = [RUNTIMES / self.runtime / "bin/python", "-B", HERE / "consumer_worker.py", SHARED / "tools",
                       self.module]
            self.process = subprocess.Popen(command, text=True, errors="replace", stdin=subprocess.PIPE,
                                            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        print(json.dumps([str(model), str(io), tolerance, floor]), file=self.process.stdin, flush=True)
        for line in self.process.stdout:
            if line.startswith("answer "):
                return json.loads(line[len("answer "):])
        return "refused: it crashed with %d" % self.process.wait()

    def fault_on_hard_values(self, model, folder, tolerance=1e-4):
        """On those that `save` has left in the folder, if any."""
        io = folder / "hard.npz"
        if not io.exists():
            return ""
        arrays = np.load(io)
        feeds = [value for name, value in arrays.items() if "in/" in name]
        if arrays["out/out"].dtype == np.float64:
            tolerance, floor = 1e-10, 0
        else:
            # A float that is made of large integers has only their first digits, and several steps round those.
            largest = max((np.abs(value.astype(complex)).max(where=np.isfinite(value), initial=0) for value in feeds),
                          default=0)
            floor = max(tolerance, float(largest) / 2 ** 20)
        fault = self.fault_in(model, io, tolerance, floor)
        return fault and "on hard values, " + fault


def plain(value):
    """As the consumers take it: bytes for strings, and integers for the codes of a quantized dtype."""
    if value.dtype.names:
        return value.view(value.dtype[0])
    return value.astype("S") if value.dtype == object else value


def save(folder, form, feeds, has_open_batch=False, hard_feeds=None):
    """Writes model.pb and io.npz, and hard.npz if TensorFlow takes those feeds or their magnitudes. Raises what
    TensorFlow does, if the form is not for these inputs."""
    with tf.Graph().as_default(), v1.Session(config=PLAIN) as session:
        inputs = [v1.placeholder(value.dtype, (None, *value.shape[1:]) if has_open_batch else value.shape, name)
                  for name, value in feeds.items()]
        output = tf.identity(form(*inputs), "out")
        graph = v1.graph_util.extract_sub_graph(session.graph_def, ["out"])
        used = [node.name for node in graph.node if node.op == "Placeholder"]

        def record(file, values):
            expected = np.asarray(session.run(output, dict(zip(inputs, values.values()))))
            folder.mkdir(parents=True, exist_ok=True)
            np.savez(folder / file, **{"in/" + name: plain(values[name]) for name in used},
                     **{"out/out": plain(expected)})

        record("io.npz", feeds)
        for values in (hard_feeds, {name: abs(value) for name, value in hard_feeds.items()}) if hard_feeds else ():
            with contextlib.suppress(tf.errors.OpError):
                record("hard.npz", values)
                break
    (folder / "model.pb").write_bytes(graph.SerializeToString(deterministic=True))


def as_operands(values, dtype):
    if dtype == "string":
        values = values.astype(int).astype("S")
    elif dtype.startswith("complex"):
        values = values + 0.5j * values[..., ::-1]
    return dict(zip("xy", values if dtype == "string" else values.astype(tf.as_dtype(dtype).as_numpy_dtype)))


def operands_of(dtype):
    """For the forms of ops."""
    values = np.random.default_rng(1).uniform(0.1, 0.95, OPERANDS)
    is_whole = "int" in dtype or dtype == "string"
    return as_operands(values > 0.5 if dtype == "bool" else values * 4 + 1 if is_whole else values, dtype)


def hard_operands_of(dtype, is_infinite=False):
    """Ties, zeros, and negative and large numbers. Only x has zeros, so that it can be divided by y."""
    if dtype in ("bool", "string") or dtype.startswith("q"):
        return None
    values = [-7, -2.5, -1, -0.25, 0.5, 1, 2, 3.75]
    if "int" in dtype:
        large = {8: 100, 16: 30001, 32: 2 ** 24 + 1, 64: 2 ** 40 + 1}[np.iinfo(dtype).bits]
        values = [1, 2, 3, 7, large - 1, large, *([np.iinfo(dtype).max - 6] if dtype[0] == "u" else [-large, -7, -2])]
    random = np.random.default_rng(2)
    pools = (np.array(each, dtype if "int" in dtype else float) for each in ([0, *values], values))
    chosen = np.stack([random.choice(pool, OPERANDS[1:]) for pool in pools])
    # Some forms take no other element.
    chosen[0, 0, 0, 0, 0] = ZERO_IN_32_BITS.get(dtype, max(values))
    if dtype == "float64":
        chosen *= 1 + random.integers(-1, 2, chosen.shape) * 2.0 ** -28
        chosen[:, -1, -1, -1, -1] = 2 ** 24, 2 ** 24 + 0.5
    if is_infinite and "float" in dtype:
        chosen[0, 0, 0, 0, 1] = np.inf
    return as_operands(chosen, dtype)


def made_inside(form, dtype):
    """The model itself makes the operands from floats, for a consumer that cannot be fed them."""
    def of_floats(x, y):
        if dtype == "bfloat16":
            result = form(tf.cast(x, dtype), tf.cast(y, dtype))
            return tf.cast(result, tf.float32) if result.dtype == dtype else result
        if dtype.startswith("q"):
            result = form(*(tf.bitcast(tf.cast(each * 4 + 1, dtype[1:]), dtype) for each in (x, y)))
            return tf.bitcast(result, dtype[1:]) if result.dtype == dtype else result
        if dtype == "string":
            result = form(*(tf.gather(list("1234"), tf.cast(each * 4, tf.int32)) for each in (x, y)))
            return tf.equal(result, "2") if result.dtype == tf.string else result
        result = form(tf.complex(x, y), tf.complex(y, -x))
        return tf.stack([tf.math.real(result), tf.math.imag(result)]) if result.dtype.is_complex else result
    return of_floats
