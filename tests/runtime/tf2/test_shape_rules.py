"""Runs stateless ops on random inputs. What TensorFlow imports and computes, inference must not contradict."""
import json
import os
import random
import signal
import subprocess
import sys
import unittest

from harness import graphmedic, np, tf, v1
from tensorflow.core.framework import op_def_pb2
from tensorflow.python.client import pywrap_tf_session

TRIES, KEPT = 100, 10
DTYPES = [tf.float32, tf.int32, tf.int64, tf.bool, tf.complex64]
# These need other devices, read files, or are known to abort the process on odd input.
LEFT_OUT = ("_", "Xla", "TPU", "Collective", "Boosted", "Dataset", "Debug", "Abort", "Quantized", "Uniform", "Ragged",
            "Sdca", "Immutable", "Placeholder", "Enter", "Exit", "Switch", "Merge", "NextIteration", "Fractional",
            "CTC", "Cudnn", "Kmeans", "KMC2", "NearestNeighbors", "AllToAll", "CrossReplica", "Compute", "Print",
            "Sample")


def stateless_ops():
    buffer = pywrap_tf_session.TF_GetAllOpList()
    for op in sorted(op_def_pb2.OpList.FromString(pywrap_tf_session.TF_GetBuffer(buffer)).op, key=lambda op: op.name):
        is_plain = all(not arg.type_list_attr and not arg.is_ref for arg in op.input_arg)
        if (op.input_arg and op.output_arg and is_plain and not op.is_stateful and not op.HasField("deprecation")
                and not any(part in op.name for part in LEFT_OUT)):
            yield op


def random_attr(attr, rng):
    allowed = attr.allowed_values.list
    if attr.type == "type":
        choices = [dtype for dtype in DTYPES if dtype.as_datatype_enum in allowed.type or not allowed.type]
        return rng.choice(choices[:2])
    if attr.type == "string":
        return rng.choice(allowed.s) if allowed.s else attr.default_value.s
    if attr.type == "int":
        if attr.HasField("default_value") and rng.random() < 0.5:
            return attr.default_value.i
        return max(attr.minimum, rng.randint(1, 3)) if attr.has_minimum else rng.randint(-1, 4)
    if attr.type == "list(int)":
        if attr.HasField("default_value") and rng.random() < 0.7:
            return list(attr.default_value.list.i)
        inner = [rng.randint(1, 2) for _ in range(3 if attr.minimum == 5 else 2)]
        return [rng.randint(-1, 2)] if attr.name == "squeeze_dims" else [1] + inner + [1]
    return {"bool": rng.random() < 0.4, "float": attr.default_value.f or 0.5}[attr.type]


def random_value(dtype, base, rng):
    others = [rng.randint(1, 4) for _ in range(rng.randint(0, 4))]
    shapes = [[], [], base, base[-1:], base[:1], [len(base)], [len(base), 2], [2], others]
    if not dtype.is_integer:
        shapes += [base] * 5 + [base[::-1], [2, 2] + base[-1:] + [2]]
    shape = rng.choice(shapes)
    if dtype.is_integer and shape == [len(base)] and rng.random() < 0.5:
        return np.array(rng.choice([base, rng.sample(range(len(base)), len(base))]), dtype.as_numpy_dtype)
    low = rng.choice([0, 0, 1, -1])
    values = [rng.randint(low, 3) for _ in range(int(np.prod(shape)))]
    return np.array(values).reshape(shape).astype(dtype.as_numpy_dtype)


def random_call(op, rng):
    attrs = {attr.name: random_attr(attr, rng) for attr in op.attr}
    base = [rng.randint(1, 4) for _ in range(rng.choice([0, 1, 2, 2, 3, 4, 4, 5]))]
    inputs = []
    for arg in op.input_arg:
        dtype = attrs[arg.type_attr] if arg.type_attr else tf.as_dtype(arg.type)
        if dtype not in DTYPES:
            raise KeyError(dtype)
        inputs += [random_value(dtype, base, rng) for _ in range(attrs[arg.number_attr] if arg.number_attr else 1)]
    return attrs, inputs


def execute(op, attrs, inputs):
    from tensorflow.python.eager import context, execute as eager
    flat = [part for name, value in attrs.items() for part in (name, getattr(value, "as_datatype_enum", value))]
    count = sum(attrs[arg.number_attr] if arg.number_attr else 1 for arg in op.output_arg)
    tensors = [tf.constant(value) for value in inputs]
    return eager.execute(op.name.encode(), count, tensors, tuple(flat), context.context())


def add_call(graph, name, op, attrs, inputs, hides):
    """Integers are mostly given as constants, and other inputs with some of their sizes hidden."""
    from tensorflow.python.framework.op_def_library import value_to_attr_value
    node = v1.NodeDef(name=name, op=op.name)
    for attr in op.attr:
        node.attr[attr.name].CopyFrom(value_to_attr_value(attrs[attr.name], attr.type, attr.name))
    for at, value in enumerate(inputs):
        source = graph.node.add(name="%s/%d" % (name, at), op="Placeholder")
        source.attr["dtype"].type = tf.as_dtype(value.dtype).as_datatype_enum
        if value.dtype.kind == "i" and not hides(0.15):
            source.op = "Const"
            source.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(value))
        else:
            sizes = [None if hides(0.15) else size for size in value.shape]
            source.attr["shape"].shape.CopyFrom(tf.TensorShape(None if hides(0.1) else sizes).as_proto())
        node.input.append(source.name)
    graph.node.append(node)


def disagreements(op, seed):
    rng, graph, results = random.Random(op.name + seed), v1.GraphDef(), {}
    graph.versions.producer = tf.version.GRAPH_DEF_VERSION
    for _ in range(TRIES):
        try:
            attrs, inputs = random_call(op, rng)
        except (KeyError, IndexError):
            break
        name, call = "call%d" % len(results), v1.GraphDef(versions=graph.versions)
        try:
            add_call(call, name, op, attrs, inputs, lambda _: False)
            with tf.Graph().as_default():
                (imported,) = tf.import_graph_def(call, return_elements=[name])
            outputs = execute(op, attrs, inputs)
        except Exception:
            continue
        # Where TensorFlow contradicts itself, as for outputs that an attribute switches off, there is no right answer.
        if not all(said.shape.is_compatible_with(real.shape) for said, real in zip(imported.outputs, outputs)):
            continue
        add_call(graph, name, op, attrs, inputs, lambda chance: rng.random() < chance)
        results[name] = outputs, "%s %s %s" % (op.name, [value.tolist() if value.size < 6 and value.dtype.kind == "i"
                                                         else value.shape for value in inputs], attrs)
        if len(results) == KEPT:
            break
    if not results:
        return None
    found = ["%s: %s" % (results[finding["node"]][1], finding["message"])
             for finding in graphmedic("check", graph)[1]["findings"] if finding["check"] == "shape-conflict"]
    inferred = graphmedic("inspect", graph, "--tensors")[1]["tensors"]
    for name, (outputs, call) in results.items():
        for at, output in enumerate(outputs):
            shape = inferred["%s:%d" % (name, at)]["shape"]
            if not output.shape.is_compatible_with(shape):
                found.append("%s: output %d is %s, not %s" % (call, at, output.shape, shape))
    return found


def work(seed):
    """Some kernels abort or hang on odd input, so each op gets a process of its own."""
    for op in stateless_ops():
        if os.fork() == 0:
            signal.alarm(30)
            print(json.dumps(disagreements(op, seed)), flush=True)
            os._exit(0)
        if os.WEXITSTATUS(os.wait()[1]) != 0:
            sys.exit("the test itself failed on " + op.name)


def survey(seed):
    done = subprocess.run([sys.executable, "-B", __file__, seed], capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(done.stderr[-2000:])
    return [json.loads(line) for line in done.stdout.splitlines()]


class ShapeRules(unittest.TestCase):
    def test_no_false_conflict_and_no_wrong_shape(self):
        answers = survey("1")
        self.assertGreater(sum(answer is not None for answer in answers), 250)
        self.assertEqual([text for answer in answers for text in answer or []], [])


if __name__ == "__main__":
    work(sys.argv[1])
