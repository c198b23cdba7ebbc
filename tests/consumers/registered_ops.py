"""Shows that each op of TensorFlow with a CPU kernel has a form, or is one that the consumer cannot translate."""
import re

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import kernels, op_def_registry

from consumers import operands_of, v1

# The stateful ops that can be part of what a model computes.
STATEFUL = re.compile("Random|Truncated|Multinomial|Table|TensorArray|CheckNumerics|Case|Copy|Const|Debug|^Empty$")
# edge_control.py has the loops of TensorFlow 1, summaries and savers give no outputs, and ParseExample stands for
# its kin.
LEFT_OUT = re.compile("^(Enter|Exit|LoopCond|NextIteration|Fact)$|Summary|^Sharded|^ParseS.+Example")
HANDLES = (tf.variant.as_datatype_enum, tf.resource.as_datatype_enum)
NO_TRANSLATION = re.compile("neither a custom op nor a flex op|No translator found|No conversion rule found"
                            "|(Unsupported TensorFlow|convert element) type .*qint"
                            # OpenCV has a Requantize of its own, and stumbles over a bool before it comes to the op.
                            "|Can't create layer|int8layers|Input layer not found")
PLAIN_ATTRIBUTES = {"int": {"i": 1}, "float": {"f": 1}, "bool": {"b": False}, "string": {"s": b"s"},
                    "shape": {"shape": {"dim": [{"size": 2}]}}, "list(type)": {"list": {"type": [1]}},
                    "list(shape)": {"list": {"shape": [{}]}}}
SHAPES = [(), (1,), (2,), (4,), (1, 1), (1, 4), (1, 1, 1), (1, 1, 1, 1), (1,) * 5]


def computes_tensors(op):
    """Unlike one that works on handles, calls functions, or that TensorFlow 2.18 no longer builds."""
    arguments = [*op.input_arg, *op.output_arg]
    takes_handles = any(each.is_ref or each.type in HANDLES for each in arguments)
    calls = any(attribute.type.endswith(("func", "func)")) for attribute in op.attr)
    return bool(op.output_arg) and not (takes_handles or calls or op.deprecation.version or LEFT_OUT.search(op.name))


def ops_to_know():
    on_cpu = {kernel.op for kernel in kernels.get_all_registered_kernels().kernel
              if kernel.device_type in ("CPU", "DEFAULT")}
    declared = filter(None, map(op_def_registry.get, sorted(on_cpu & set(dir(tf.raw_ops)))))
    return {op.name: op for op in declared if computes_tensors(op) and (not op.is_stateful or STATEFUL.search(op.name))}


def ops_in_forms(forms):
    found = set()
    for form in forms.values():
        for dtype in ("float32", "int32", "bool", "complex64"):
            with tf.Graph().as_default() as graph:
                try:
                    form(*(v1.placeholder(dtype, value.shape) for value in operands_of(dtype).values()))
                except (TypeError, ValueError):
                    continue
            model = graph.as_graph_def()
            found.update(node.op for nodes in (model.node, *(body.node_def for body in model.library.function))
                         for node in nodes)
            break
    return found


def typed(dtype):
    return v1.AttrValue(type=dtype)


def plain_value(attribute):
    allowed = attribute.allowed_values.list
    if attribute.type == "type":
        return typed(min(allowed.type, default=1))
    if attribute.type == "int":
        return v1.AttrValue(i=max(attribute.minimum, 1))
    if attribute.type == "list(int)":
        return v1.AttrValue(list={"i": [1] * max(attribute.minimum, 4)})
    if attribute.type == "list(type)" and allowed.type:
        return v1.AttrValue(list={"type": allowed.type[:1]})
    if attribute.type == "string" and allowed.s:
        return v1.AttrValue(s=allowed.s[-1])
    return v1.AttrValue(**PLAIN_ATTRIBUTES.get(attribute.type, {"list": {}}))


def dtypes_of(node, argument):
    if argument.type_list_attr:
        return node.attr[argument.type_list_attr].list.type
    return [argument.type or node.attr[argument.type_attr].type] * (
        node.attr[argument.number_attr].i if argument.number_attr else 1)


def is_importable(graph):
    with tf.Graph().as_default():
        try:
            v1.import_graph_def(graph)
        except (TypeError, ValueError, tf.errors.OpError):
            return False
    return True


def fit_shape(graph, source):
    """Gives the placeholder the first shape that its op takes, and returns that."""
    for shape in SHAPES:
        source.attr["shape"].shape.CopyFrom(tf.TensorShape(shape).as_proto())
        if is_importable(graph):
            return shape
    del source.attr["shape"]
    return ()


def save_bare(folder, op):
    """The op on any inputs, which is enough for a consumer to say that it has no translation."""
    graph = v1.GraphDef(versions={"producer": 0})
    node, sources = graph.node.add(name="op", op=op.name), []
    for attribute in op.attr:
        has_default = attribute.HasField("default_value")
        node.attr[attribute.name].CopyFrom(attribute.default_value if has_default else plain_value(attribute))
    for argument in op.input_arg:
        for dtype in dtypes_of(node, argument):
            node.input.append("in%d" % len(sources))
            sources.append(graph.node.add(name=node.input[-1], op="Placeholder", attr={"dtype": typed(dtype)}))
    result = next((dtype for argument in op.output_arg for dtype in dtypes_of(node, argument)), 1)
    graph.node.add(name="out", op="Identity", input=["op"], attr={"T": typed(result)})
    feeds = {"in/" + source.name: np.zeros(fit_shape(graph, source), "f") for source in sources}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.pb").write_bytes(graph.SerializeToString(deterministic=True))
    np.savez(folder / "io.npz", **feeds, **{"out/out": np.zeros(1, "f")})
