"""Converts with Model Optimizer, and has OpenVINO run the IR. docs/targets.md describes a runner."""
import importlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Dict, List
from xml.etree import ElementTree

import numpy as np

# Model Optimizer takes these ranks for images, and puts their channels first.
IMAGE_RANKS = (4, 5)
SOURCE_OPTIONS = {"SavedModel": "--saved_model_dir", "MetaGraph": "--input_meta_graph"}
DTYPES = {"FP32": "float32", "FP16": "float16", "I64": "int64", "I32": "int32", "U8": "uint8", "BOOL": "bool"}


def start(location: str) -> str:
    if location:
        sys.path.insert(0, location if os.path.isdir(location) else os.path.dirname(location))
    version = importlib.import_module("mo.utils.version").get_version()
    for needed in ("defusedxml", "networkx"):
        importlib.import_module(needed)
    if not importlib.import_module("tensorflow").__version__.startswith("1."):
        raise ImportError("Model Optimizer 2020.1 needs TensorFlow 1")
    return "Model Optimizer " + ("of unknown version" if version.startswith("unknown") else str(version))


def result_name(tensor: str) -> str:
    return "/sink_port_".join(tensor.rsplit(":", 1))


def options_for(request: Dict[str, Any]) -> List[str]:
    source = SOURCE_OPTIONS.get(request["kind"], "--input_model")
    options = ["%s=%s" % (source, request["model"]), "--output_dir=" + request["folder"], "--model_name=converted"]
    if request["is_text"]:
        options.append("--input_model_is_text")
    if request["kind"] == "SavedModel":
        options.append("--saved_model_tags=" + ",".join(request["tags"]))
    shapes = request["input_shapes"]
    if shapes:
        options += ["--input=" + ",".join(shapes), "--input_shape=" + ",".join(map(json.dumps, shapes.values()))]
    return options


def run_converter(options: List[str]) -> None:
    script = Path(str(importlib.import_module("mo").__path__[0])).parent / "mo_tf.py"
    done = subprocess.run([sys.executable, "-B", str(script), *options], stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode != 0:
        printed = done.stdout.decode("utf-8", "replace")
        raise RuntimeError(printed[max(printed.find("[ ERROR ]"), 0):].replace("[ ERROR ]", "").strip())


def convert(request: Dict[str, Any]) -> None:
    """Naming the outputs cuts the model, so that is done only for tensors that are none of its own."""
    tensors = [output["name"] for output in request["outputs"]]
    run_converter(options_for(request))
    if not set(map(result_name, tensors)) <= set(Converted(request).results):
        run_converter(options_for(request) + ["--output=" + ",".join(tensors)])
    Path(request["folder"], "converted.mapping").unlink()


class Converted:
    def __init__(self, request: Dict[str, Any]) -> None:
        self.path, self.next, self.runtime = os.path.join(request["folder"], "converted.xml"), request["next"], ""
        root = ElementTree.parse(self.path).getroot()
        layers = {layer.attrib["id"]: layer for layer in root.findall("layers/layer")}
        ends = {edge.attrib["to-layer"]: edge.attrib for edge in root.findall("edges/edge")}
        self.parameters, self.results, self.dtypes = [], [], []
        for layer in root.findall("layers/layer"):
            if layer.get("type") == "Parameter":
                self.parameters.append(layer.attrib["name"])
            elif layer.get("type") == "Result":
                edge = ends[layer.attrib["id"]]
                (port,) = layers[edge["from-layer"]].findall("output/port[@id='%s']" % edge["from-port"])
                self.results.append(layer.attrib["name"])
                self.dtypes.append(DTYPES.get(port.get("precision", ""), "float32"))

    def ask_openvino(self, inputs: List[Any], outputs: List[int]) -> List[Any]:
        """With no outputs, it only loads the IR."""
        with tempfile.TemporaryDirectory(dir=os.path.dirname(self.path)) as name:
            folder = Path(name)
            for at, value in enumerate(inputs):
                np.save(str(folder / ("input-0-%d.npy" % at)), np.array(value, order="C"))
            (folder / "request.json").write_text(json.dumps({
                "model": self.path, "runs": 1 if outputs else 0, "inputs": self.parameters,
                "outputs": [{"position": at, "dtype": self.dtypes[at]} for at in outputs]}))
            libraries = [path for path in (self.next["library_folder"], os.environ.get("LD_LIBRARY_PATH")) if path]
            done = subprocess.run(self.next["command"] + [name], input=b"\n",
                                  env=dict(os.environ, LD_LIBRARY_PATH=":".join(libraries)))
            error = (folder / "error").read_text("utf-8", "replace") if (folder / "error").exists() else ""
            if not (folder / "progress").exists():
                raise ImportError("there is no OpenVINO to load the IR: " + error)
            self.runtime = (folder / "progress").read_text("utf-8").splitlines()[0]
            if error or done.returncode != 0:
                raise RuntimeError("%s: %s" % (self.runtime, error or "exit status %d" % done.returncode))
            return [np.load(str(folder / ("output-0-%d.npy" % at))) for at in range(len(outputs))]


def load(request: Dict[str, Any]) -> Converted:
    model = Converted(request)
    model.ask_openvino([], [])
    return model


def run(model: Converted, feeds: Dict[str, Any], outputs: List[str]) -> List[Any]:
    inputs = [np.moveaxis(feeds[name], -1, 1) if feeds[name].ndim in IMAGE_RANKS else feeds[name]
              for name in model.parameters]
    values = model.ask_openvino(inputs, [model.results.index(result_name(tensor)) for tensor in outputs])
    return [np.array(np.moveaxis(value, 1, -1) if value.ndim in IMAGE_RANKS else value, order="C") for value in values]
