"""What the recogniser tells of a layer is enough to compute it, and what is nearly that layer is not taken for it."""
import os
import random
import unittest

from harness import HERE, copy_of, graphmedic, noise, np, ops_of, tf, v1
from spellings import CASES

SCRIPT = HERE.parent / "data/recompute_layers.lua"
# Of each case. GRAPHMEDIC_NEAR_MISSES=999 tries all.
NEAR_MISSES = int(os.environ.get("GRAPHMEDIC_NEAR_MISSES", 4))
OTHER_OPS = {"Add": "Sub", "AddV2": "Sub", "Sub": "AddV2", "Mul": "AddV2", "RealDiv": "Mul", "Sigmoid": "Tanh",
             "Tanh": "Sigmoid", "Relu": "Abs", "Relu6": "Relu", "Rsqrt": "Sqrt", "Erf": "Tanh", "Neg": "Abs",
             "Exp": "Tanh", "Mean": "Max", "Sum": "Max", "Maximum": "Minimum", "Minimum": "Maximum",
             "Softmax": "LogSoftmax", "SquaredDifference": "Sub", "GreaterEqual": "Greater"}
REPLACED = {"LoopCond", "While", "StatelessWhile", "TensorArrayV3", "Einsum"}
ORDERED = {"Sub": (0, 1), "RealDiv": (0, 1), "ConcatV2": (0, 1), "Pack": (0, 1), "Select": (1, 2), "SelectV2": (1, 2)}


def output_of(graph_def):
    placeholder = next(node for node in graph_def.node if node.name == "x")
    shape = [dim.size if dim.size >= 0 else 2 for dim in placeholder.attr["shape"].shape.dim]
    config = v1.ConfigProto(operation_timeout_in_ms=5000)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with tf.Graph().as_default(), v1.Session(config=config) as session:
        tf.import_graph_def(graph_def, name="")
        return session.run("y:0", {"x:0": noise(*shape)})


def recomputed(graph_def, kind):
    """None unless such a layer was found."""
    script = "%s:kind=%s" % (SCRIPT, kind)
    _, report, result = graphmedic("repair", graph_def, "--no-auto", "--force", "--script", script)
    return result if report["passes"] and report["passes"][-1]["nodes"] else None


def nodes_in(graph_def):
    return list(graph_def.node) + [node for function in graph_def.library.function for node in function.node_def]


def change_op(node, _):
    node.op = OTHER_OPS[node.op]


def swap_operands(node, _):
    first, second = ORDERED[node.op]
    node.input[first], node.input[second] = node.input[second], node.input[first]


def change_constant(node, _):
    value = tf.make_ndarray(node.attr["value"].tensor).copy()
    value.flat[-1] = value.flat[-1] + 0.25 if value.dtype == np.float32 else value.flat[-1] - 1
    node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(value))


def take_other_gate(node, splits):
    at = next(at for at, name in enumerate(node.input) if name.split(":")[0] in splits)
    parts = node.input[at].split(":")
    port = int(parts.pop()) if len(parts) > 1 else 0
    node.input[at] = ":".join(parts + [str(0 if port else 1)])


def near_misses(graph_def):
    """Each way to change one op, operand, number or gate: a function, and the position of the node."""
    nodes = nodes_in(graph_def)
    splits = {node.name for node in nodes if node.op in ("Split", "Unpack")}
    counts = {node.name for node in nodes if node.attr.get("T", v1.AttrValue()).type == tf.int32}
    steps = {name.split(":")[0] for node in nodes if node.name in counts and "Add" in node.op for name in node.input}
    for at, node in enumerate(nodes):
        # A counter that stands still would never end its loop.
        if node.name in counts and node.op != "GreaterEqual" or node.name in steps:
            continue
        value = tf.make_ndarray(node.attr["value"].tensor) if node.op == "Const" else np.zeros(0)
        for change, applies in ((change_op, node.op in OTHER_OPS),
                                (swap_operands, node.op in ORDERED and len(node.input) > 1),
                                (change_constant, value.size in (1, 2, 3) and value.dtype in (np.float32, np.int32)),
                                (take_other_gate, any(name.split(":")[0] in splits for name in node.input))):
            if applies:
                yield lambda each, change=change: change(each, splits), at


class LayersTest(unittest.TestCase):
    def test_each_spelling_and_its_near_misses(self):
        for name, (kind, build) in CASES.items():
            graph_def = build()
            with self.subTest(name):
                result = recomputed(graph_def, kind)
                self.assertIsNotNone(result)
                self.assertFalse(REPLACED & set(ops_of(result)))
                np.testing.assert_allclose(output_of(result), output_of(graph_def), rtol=1e-4, atol=2e-5)
            changes = list(near_misses(graph_def))
            for change, at in random.Random(name).sample(changes, min(NEAR_MISSES, len(changes))):
                changed = copy_of(graph_def)
                change(nodes_in(changed)[at])
                with self.subTest(name, changed=str(nodes_in(changed)[at])[:300]):
                    self.assert_not_mistaken(changed, kind)

    def assert_not_mistaken(self, graph_def, kind):
        """A change may leave a layer of that kind, with other parameters. Those have to be right then."""
        result = recomputed(graph_def, kind)
        if result is None:
            return
        try:
            expected = output_of(graph_def)
        except (ValueError, tf.errors.OpError):
            return
        np.testing.assert_allclose(output_of(result), expected, rtol=1e-3, atol=1e-4)
