"""The graphs that show whether time grows in step with size. Usage: graphs.py FOLDER"""
import sys
from pathlib import Path

from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.framework.types_pb2 import DT_FLOAT

FLOAT = AttrValue(type=DT_FLOAT)


def chain(length):
    graph = GraphDef(versions={"producer": 38})
    graph.node.add(name="n0", op="Placeholder", attr={"dtype": FLOAT})
    template = GraphDef().node.add(op="Identity", input=[""], attr={"T": FLOAT})
    for number in range(1, length):
        template.name, template.input[0] = "n%d" % number, "n%d" % (number - 1)
        graph.node.append(template)
    return graph


def calls(functions):
    graph = chain(1)
    for number in range(functions):
        function = graph.library.function.add(signature={
            "name": "f%d" % number, "input_arg": [{"name": "a", "type": DT_FLOAT}],
            "output_arg": [{"name": "b", "type": DT_FLOAT}]})
        source = "a"
        for step in range(100):
            function.node_def.add(name="n%d" % step, op="Neg", input=[source], attr={"T": FLOAT})
            source = "n%d:y:0" % step
        function.ret["b"] = source
        graph.node.add(name="n%d" % (number + 1), op="f%d" % number, input=["n%d" % number])
    return graph


def ir(layers):
    def port(side, number):
        return '<%s><port id="%d" precision="FP32"><dim>1</dim><dim>8</dim></port></%s>' % (side, number, side)

    def layer(number, kind, content):
        return '<layer id="%d" name="n%d" type="%s" version="opset1">%s</layer>' % (number, number, kind, content)
    lines = ['<net name="chain" version="11"><layers>',
             layer(0, "Parameter", '<data shape="1,8" element_type="f32"/>' + port("output", 1))]
    lines += [layer(number, "ReLU", port("input", 0) + port("output", 1)) for number in range(1, layers)]
    lines += [layer(layers, "Result", port("input", 0)), "</layers><edges>"]
    lines += ['<edge from-layer="%d" from-port="1" to-layer="%d" to-port="0"/>' % (at, at + 1) for at in range(layers)]
    return "\n".join(lines + ["</edges></net>"])


folder = Path(sys.argv[1])
for size, name in ((10_000, "10k"), (100_000, "100k")):
    (folder / f"ir_{name}.xml").write_text(ir(size))
    (folder / f"ir_{name}.bin").write_bytes(b"")
for size in (50, 500):
    (folder / f"functions_{size}.pb").write_bytes(calls(size).SerializeToString())
for size, name in ((100_000, "100k"), (1_000_000, "1m")):
    (folder / f"chain_{name}.pb").write_bytes(chain(size).SerializeToString())
