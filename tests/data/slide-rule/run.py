"""Runs a few ops of a GraphDef in NumPy, so that tests need no TensorFlow.

As a target it has faults: Sin gives the cosine, Tanh is refused, and Square has the precision of float16. Sqrt is
skipped behind an Abs that nothing else takes, as if a fusion went wrong. With the variable SOUND, it has none of them.
"""
import os
from pathlib import Path

import numpy as np

IS_SOUND = "SOUND" in os.environ
OPS = {"Identity": lambda x: x, "Neg": np.negative, "Abs": np.abs, "Exp": np.exp, "Sin": np.sin, "Cos": np.cos,
       "Sqrt": np.sqrt, "Tanh": np.tanh, "Square": np.square, "AddV2": np.add}
FAULTS = {"Sin": np.cos, "Square": lambda x: np.square(x).astype(np.float16).astype(np.float32)}


def fields(data):
    """Each field here is a string or a message of less than 128 bytes."""
    while data:
        yield data[0] >> 3, data[2:2 + data[1]]
        data = data[2 + data[1]:]


def start(_location):
    return "TensorFlow 2.18.0" if IS_SOUND else "Slide rule 1.0"


def load(request):
    nodes = {}
    for node in (content for number, content in fields(Path(request["model"]).read_bytes()) if number == 1):
        name, op, *inputs = (content.decode() for number, content in fields(node) if number <= 3)
        nodes[name] = op, inputs
        if op == "Tanh" and not IS_SOUND:
            raise ValueError("there is no scale for " + name)
    return nodes


def run(nodes, feeds, outputs):
    def value(name):
        op, inputs = nodes[name]
        if name in feeds:
            return feeds[name]
        takers = sum(inputs[0] in other for _, other in nodes.values())
        if op == "Sqrt" and nodes[inputs[0]][0] == "Abs" and takers == 1 and not IS_SOUND:
            return value(inputs[0])
        return (OPS if IS_SOUND else {**OPS, **FAULTS})[op](*map(value, inputs))

    return [value(name.split(":")[0]) for name in outputs]
