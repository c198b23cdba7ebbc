"""Stands in for the script of any built-in stage, for a model that is the Relu of x, of four numbers."""
import hashlib
import os
from pathlib import Path

import numpy as np

PORT = '<port id="%d" precision="FP32"><dim>1</dim><dim>4</dim></port>'
IR = """<net name="%s" version="10"><layers>
<layer id="0" name="x" type="Parameter" version="opset1"><data shape="1,4" element_type="f32"/>
<output>{0}</output></layer>
<layer id="1" name="y" type="ReLU" version="opset1"><input>{0}</input><output>{1}</output></layer>
<layer id="2" name="y/sink_port_0" type="Result" version="opset1"><input>{0}</input></layer></layers>
<edges><edge from-layer="0" from-port="0" to-layer="1" to-port="0"/>
<edge from-layer="1" from-port="1" to-layer="2" to-port="0"/></edges></net>""".format(PORT % 0, PORT % 1)


def start(_location):
    return os.environ["STANDS_FOR"]


def convert(request):
    """What it writes depends on each byte of the model."""
    digest = hashlib.sha256(Path(request["model"]).read_bytes()).hexdigest()
    files = {"": {}, ".tflite": {".tflite": "TFL3" + digest}, ".xml": {".xml": IR % digest, ".bin": "none"}}
    for ending, content in files[request["writes"]].items():
        Path(request["folder"], "converted" + ending).write_text(content)


def load(_request):
    pass


def run(_model, feeds, _outputs):
    return [np.maximum(feeds["x"], 0)]


# Like the real script, it leaves the IR to OpenVINO's stage.
if start("").startswith("Model Optimizer"):
    del load, run
