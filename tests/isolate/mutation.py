"""Changes one weight or one attribute of a frozen GraphDef, and says which nodes compute wrongly first."""
import numpy as np
import tensorflow as tf

COPIES = ("Identity", "Enter", "Switch")
ATTRIBUTES = {"epsilon": lambda value: setattr(value, "f", 0.5), "alpha": lambda value: setattr(value, "f", 0.7)}


def source_of(name):
    return name.lstrip("^").split(":")[0]


def users_of(nodes):
    users = {}
    for node in nodes:
        for slot, name in enumerate(node.input):
            if not name.startswith("^"):
                users.setdefault(source_of(name), []).append((node, slot))
    return users


def reached_from(names, users):
    reached = set(names)
    while names:
        names = [node.name for name in names for node, _ in users.get(name, [])
                 if node.name not in reached and node.op != "Shape"]
        reached.update(names)
    return reached


def first_takers(name, nodes, carriers, functions):
    """The nodes in which the tensor first meets the model's data."""
    takers = set()
    for node, slot in users_of(nodes).get(name, []):
        if node.op in ("While", "StatelessWhile"):
            body = functions[node.attr["body"].func.name]
            takers |= first_takers(body.signature.input_arg[slot].name, body.node_def, None, functions)
        elif node.op in COPIES or carriers is not None and node.name not in carriers:
            takers |= first_takers(node.name, nodes, carriers, functions)
        else:
            takers.add(node.name)
    return takers


def mutate(graph, random):
    users = users_of(graph.node)
    carriers = reached_from([node.name for node in graph.node if node.op == "Placeholder"], users)
    settings = [(node, key) for node in graph.node for key in ATTRIBUTES if key in node.attr and node.name in carriers]
    if settings and random.random() < 0.4:
        node, key = settings[random.integers(len(settings))]
        ATTRIBUTES[key](node.attr[key])
        return {node.name}
    weights = [node for node in graph.node if node.op == "Const" and node.attr["dtype"].type == tf.float32
               and tf.make_ndarray(node.attr["value"].tensor).size > 1]
    node = weights[random.integers(len(weights))]
    value = tf.make_ndarray(node.attr["value"].tensor).copy()
    value.flat[random.integers(value.size)] += 1 + np.abs(value).max()
    node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(value))
    return first_takers(node.name, graph.node, carriers, {one.signature.name: one for one in graph.library.function})
