"""Holds what is inferred and checked of single layers against OpenVINO's reader."""
import itertools
import json
import subprocess
import sys
import xml.etree.ElementTree as xml
from pathlib import Path

from harness import HERE, PROGRAM, FolderTest, np, openvino_library
from layer_cases import ALL, CORNERS, cases, fed, ints

NUMPY_TYPES = {"f32": "float32", "f16": "float16", "i32": "int32", "i64": "int64", "boolean": "bool"}
# As ov_element_type_e numbers them.
RUNTIME_TYPES = {1: "bool", 3: "float16", 4: "float32", 9: "int32", 10: "int64"}


def add_layer(net, type, opset, sources, outputs, attributes):
    layers = net.find("layers")
    id = str(len(layers))
    layer = xml.SubElement(layers, "layer", id=id, name="layer" + id, type=type, version="opset%d" % opset)
    xml.SubElement(layer, "data", {name: str(value) for name, value in attributes.items()})
    for port, (source, output) in enumerate(sources):
        xml.SubElement(layer.find("input") if port else xml.SubElement(layer, "input"), "port", id=str(port))
        ends = {"from-layer": source, "from-port": output, "to-layer": id, "to-port": str(port)}
        xml.SubElement(net.find("edges"), "edge", ends)
    ports = [str(len(sources) + nth) for nth in range(outputs)]
    xml.SubElement(layer, "output").extend(xml.Element("port", id=port, precision="UNSPECIFIED") for port in ports)
    return [(id, port) for port in ports]


def write_model(case, path):
    net = xml.fromstring('<net name="one" version="11"><layers/><edges/></net>')
    weights, sources = bytearray(8), []
    for operand in case.operands:
        data = {"element_type": operand.type, "shape": ",".join(map(str, operand.shape))}
        if operand.values is not None:
            content = np.resize(np.array(operand.values), operand.shape).astype(NUMPY_TYPES[operand.type]).tobytes()
            data.update(offset=len(weights), size=len(content))
            weights += content
        sources += add_layer(net, "Parameter" if operand.values is None else "Const", 1, [], 1, data)
    for output in add_layer(net, case.type, case.opset, sources, case.outputs, case.attributes):
        add_layer(net, "Result", 1, [output], 0, {})
    xml.ElementTree(net).write(path)
    path.with_suffix(".bin").write_bytes(weights)


def damaged(case):
    yield case._replace(operands=case.operands[:-1])
    yield case._replace(operands=case.operands + (fed(2),))
    for at, operand in enumerate(case.operands):
        others = [operand._replace(type=type) for type in ("f16", "i32", "boolean") if type != operand.type]
        others += [operand._replace(shape=shape) for shape in ((1, *operand.shape), operand.shape[1:])]
        for other in others:
            yield case._replace(operands=(*case.operands[:at], other, *case.operands[at + 1:]))
    for name in case.attributes:
        yield case._replace(attributes={key: value for key, value in case.attributes.items() if key != name})
        yield case._replace(attributes={**case.attributes, name: "junk"})


class LayerRules(FolderTest):
    def setUp(self):
        super().setUp()
        command = [sys.executable, "-B", HERE / "layer_worker.py", openvino_library()]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.worker = self.enterContext(subprocess.Popen(command, text=True, **pipes))
        self.model = Path(self.path("model.xml"))

    def ask_runtime(self, action):
        print(action, self.model, file=self.worker.stdin, flush=True)
        return json.loads(self.worker.stdout.readline())

    def ask_program(self, *arguments):
        return json.loads(subprocess.run([PROGRAM, *arguments, self.model, "--json"], stdout=subprocess.PIPE).stdout)

    def declare_rank(self, rank):
        """Bounds are not followed, so what hangs on them is taken from the port, which OpenVINO's writer fills in."""
        net = xml.parse(self.model)
        port = net.findall("layers/layer")[-2].find("output/port")
        for _ in range(rank):
            xml.SubElement(port, "dim").text = "-1"
        net.write(self.model)

    def errors(self):
        return [entry["message"] for entry in self.ask_program("check")["findings"] if entry["severity"] == "error"]

    def test_outputs_are_inferred_as_the_runtime_infers_them(self):
        for case in ALL + CORNERS:
            with self.subTest(case.type, opset=case.opset, operands=case.operands):
                write_model(case, self.model)
                theirs = self.ask_runtime("read")
                self.assertIsInstance(theirs, list)
                if any(".." in str(operand.shape) for operand in case.operands):
                    self.declare_rank(len(theirs[0][0]))
                ours = self.ask_program("inspect")["outputs"].values()
                self.assertEqual([(output["shape"], output["dtype"]) for output in ours],
                                 [(shape, RUNTIME_TYPES[type]) for shape, type in theirs])
                self.assertEqual(self.errors(), [])

    def test_layers_that_an_opset_lacks_are_errors(self):
        flags = fed(2, type="boolean")
        for case in (*cases("Reverse", 8, fed(2), ints([0]), mode="index"), *cases("Xor", 2, flags, flags)):
            write_model(case, self.model)
            self.assertIn("doesn't contain the operation", self.ask_runtime("read"))
            self.assertIn("does not have", self.errors()[0])

    def test_layers_of_an_extension_are_errors(self):
        write_model(*cases("StringTensorUnpack", 15, fed(2, type="string"), outputs=3), self.model)
        self.model.write_text(self.model.read_text().replace("opset15", "extension"))
        self.assertIn("unsupported opset", self.ask_runtime("read"))
        (finding,) = [entry for entry in self.ask_program("check")["findings"] if entry["severity"] == "error"]
        self.assertIn("openvino_tokenizers", finding["cause"])

    def test_damage_is_an_error_only_where_the_runtime_refuses(self):
        refused, missed, alarms = 0, 0, []
        for case in itertools.chain.from_iterable(map(damaged, ALL)):
            write_model(case, self.model)
            answer, errors = self.ask_runtime("read"), self.errors()
            refused += isinstance(answer, str)
            if isinstance(answer, str) and not errors:
                missed += 1
            elif errors and isinstance(answer, list) and isinstance(self.ask_runtime("compile"), list):
                alarms.append((case, errors[0]))
        print("\ncheck catches %d of %d damaged layers that OpenVINO refuses" % (refused - missed, refused))
        self.assertEqual(alarms, [])
        self.assertLess(missed, 0.1 * refused)
