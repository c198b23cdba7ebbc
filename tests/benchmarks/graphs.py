"""The models of the benchmark that the reference material lacks. Usage: graphs.py FOLDER"""
import sys
from pathlib import Path

import keras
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


def flat_network(boxes):
    """Residual blocks of two convolutions and a sum, each a box of the Network view."""
    graph = chain(1)
    graph.node[0].attr["shape"].CopyFrom(AttrValue(shape={"dim": [{"size": 8}] * 4}))
    kernel = {"dtype": DT_FLOAT, "tensor_shape": {"dim": [{"size": size} for size in (3, 3, 8, 8)]}, "float_val": [1]}
    window = {"T": FLOAT, "strides": AttrValue(list={"i": [1] * 4}), "padding": AttrValue(s=b"SAME")}
    for block in range(boxes // 3):
        start = source = graph.node[-1].name
        for name in ("block_%d/first" % block, "block_%d/second" % block):
            graph.node.add(name=name + "/kernel", op="Const", attr={"dtype": FLOAT, "value": AttrValue(tensor=kernel)})
            graph.node.add(name=name + "/Conv2D", op="Conv2D", input=[source, name + "/kernel"], attr=window)
            source = graph.node.add(name=name + "/Relu", op="Relu", input=[name + "/Conv2D"], attr={"T": FLOAT}).name
        graph.node.add(name="block_%d/sum" % block, op="Add", input=[start, source], attr={"T": FLOAT})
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
keras.applications.ResNet50(weights=None).export(str(folder / "resnet50"))
(folder / "layers_1500.pb").write_bytes(flat_network(1500).SerializeToString())
for size in (50, 500):
    (folder / f"functions_{size}.pb").write_bytes(calls(size).SerializeToString())
for size, name in ((100_000, "100k"), (1_000_000, "1m")):
    (folder / f"chain_{name}.pb").write_bytes(chain(size).SerializeToString())
