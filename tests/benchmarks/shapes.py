"""Writes the graphs of growth.py: these, and those of the reference material. Usage: shapes.py SHAPE SIZE FILE"""
import sys
from pathlib import Path

import make_shapes
from make_shapes import F, I32, RES, ai, ash, fn, nd, ty, tys


def split_weights(count, graph):
    """One constant whose rows are the biases of a chain."""
    rows = graph.op("rows", "Unpack", graph.c("table", [count, 8]), num=ai(count), axis=ai(0))
    x = graph.ph("x", [1, 8])
    for row in range(count):
        x = graph.op(f"add_{row}", "AddV2", x, f"{rows}:{row}")
    return x


def wide_call(count, graph):
    """As TensorFlow 2 exports a model: one call takes every variable."""
    graph.ver = 1994
    body, last = [], "a"
    for number in range(count):
        body += [nd(f"read_{number}", "ReadVariableOp", [f"w{number}"], dtype=ty(F)),
                 nd(f"dense_{number}", "MatMul", [last, f"read_{number}:value:0"], T=ty(F))]
        last = f"dense_{number}:product:0"
    graph.func("serve", [("a", F)] + [(f"w{number}", RES) for number in range(count)], [("r", F, last)], body)
    handles = [graph.add(f"v{number}", "VarHandleOp", dtype=ty(F), shape=ash([4, 4])) for number in range(count)]
    return graph.add("call", "StatefulPartitionedCall", [graph.ph("x", [1, 4]), *handles],
                     Tin=tys([F] + [RES] * count), Tout=tys([F]), f=fn("serve"))


def wide_wait(count, graph):
    x = graph.ph("x", [1, 8])
    awaited = [graph.op(f"id_{number}", "Identity", graph.op(f"relu_{number}", "Relu", x)) for number in range(count)]
    return graph.op("y", "Relu", x, "^" + graph.add("all", "NoOp", ["^" + name for name in awaited]))


def reshapes(count, graph):
    x = graph.ph("x", [1, 8])
    for number in range(count):
        x = graph.op(f"reshape_{number}", "Reshape", x, graph.c(f"sizes_{number}", [2], [1, 8], I32))
    return x


if __name__ == "__main__":
    shape, size, path = sys.argv[1], int(sys.argv[2]), sys.argv[3]
    vars(make_shapes).update({make.__name__: make for make in (split_weights, wide_call, wide_wait, reshapes)})
    make_shapes.make(shape, size, path)
    if shape == "wide_call":
        make_shapes.ckpt(str(Path(path).with_suffix(".ckpt")), [(f"v{number}", [4, 4]) for number in range(size)])
