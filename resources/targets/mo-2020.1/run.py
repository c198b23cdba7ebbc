"""Converts with Model Optimizer for the next stage, OpenVINO. docs/targets.md describes a runner."""
import importlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any, Dict, List, Tuple
from xml.etree import ElementTree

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
    if request["precision"] == "fp16":
        options += ["--data_type=FP16", "--log_level=WARNING"]
    if request["is_text"]:
        options.append("--input_model_is_text")
    if request["kind"] == "SavedModel":
        options.append("--saved_model_tags=" + ",".join(request["tags"]))
    shapes = request["input_shapes"]
    if shapes:
        options += ["--input=" + ",".join(shapes), "--input_shape=" + ",".join(map(json.dumps, shapes.values()))]
    return options


def run_converter(options: List[str]) -> str:
    script = Path(str(importlib.import_module("mo").__path__[0])).parent / "mo_tf.py"
    # TensorFlow 2 sets this for all that it starts, and TensorFlow 1 would then run eagerly.
    variables = {name: value for name, value in os.environ.items() if name != "TF2_BEHAVIOR"}
    done = subprocess.run([sys.executable, "-B", str(script), *options], stdin=subprocess.DEVNULL, env=variables,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    printed = done.stdout.decode("utf-8", "replace")
    if done.returncode != 0:
        raise RuntimeError(printed[max(printed.find("[ ERROR ]"), 0):].replace("[ ERROR ]", "").strip())
    return printed


def notes_on_clipping(printed: str) -> List[str]:
    """A few weights that become zero are usual, and harmless. Seeded inputs may not show that a constant is lost."""
    found = re.findall(r"(\d+) elements of (\d+) were clipped to (\w+) while .* for node \[*'([^']*)", printed)
    lost = sorted({node for count, size, limit, node in found if limit != "zero" or count == size})
    if lost:
        raise ValueError("FP16 cannot hold the constants of %s. MYRIAD computes in FP16, so have the host do that "
                         "scaling, and cut it off with --pass extract:inputs=NAME." % ", ".join(lost[:5]))
    thinned = sorted({node for count, size, _, node in found if 2 * int(count) > int(size)})
    return ["FP16 has rounded most values of %s to zero. Check the file on typical inputs with --inputs."
            % ", ".join(thinned[:5])] if thinned else []


def ends_of(path: Path) -> Tuple[List[str], Dict[str, Dict[str, Any]]]:
    """The names of the IR's inputs, and by its name the position and the dtype of each Result."""
    root = ElementTree.parse(str(path)).getroot()
    layers = {layer.attrib["id"]: layer for layer in root.findall("layers/layer")}
    edges = {edge.attrib["to-layer"]: edge.attrib for edge in root.findall("edges/edge")}
    results = {}
    for position, layer in enumerate(root.findall("layers/layer[@type='Result']")):
        edge = edges[layer.attrib["id"]]
        (port,) = layers[edge["from-layer"]].findall("output/port[@id='%s']" % edge["from-port"])
        results[layer.attrib["name"]] = {"position": position,
                                         "dtype": DTYPES.get(port.get("precision", ""), "float32")}
    return [layer.attrib["name"] for layer in root.findall("layers/layer[@type='Parameter']")], results


def name_ends(path: Path, request: Dict[str, Any]) -> None:
    """In IR v10 a tensor goes by the name of its layer, with the port's number where that has several."""
    tree = ElementTree.parse(str(path))
    layers = {layer.attrib["id"]: layer for layer in tree.findall("layers/layer")}
    by_name = {layer.attrib["name"]: layer for layer in layers.values()}
    sources = {edge.attrib["to-layer"]: layers[edge.attrib["from-layer"]] for edge in tree.findall("edges/edge")}
    ends = [(by_name[name], name) for name in request["inputs"] if name in by_name]
    ends += [(sources[by_name[result_name(output["name"])].attrib["id"]], output["name"])
             for output in request["outputs"]]
    wanted = {}  # type: Dict[Any, str]
    for layer, tensor in ends:
        name = request["tensors"][tensor]["names"][0]
        if len(layer.findall("output/port")) == 1 and layer not in wanted and name not in wanted.values():
            wanted[layer] = name
    for number, layer in layers.items():
        own = layer.attrib["name"]
        layer.set("name", wanted.get(layer, "%s/%s" % (own, number) if own in wanted.values() else own))
    tree.write(str(path), encoding="utf-8", xml_declaration=True)


def convert(request: Dict[str, Any]) -> Dict[str, Any]:
    """Naming the outputs cuts the model, so that is done only for tensors that are none of its own."""
    tensors, path = [output["name"] for output in request["outputs"]], Path(request["folder"], "converted.xml")
    notes = notes_on_clipping(run_converter(options_for(request)))
    Path(request["folder"], "facts.json").write_text(json.dumps({"notes": notes}))
    if not set(map(result_name, tensors)) <= set(ends_of(path)[1]):
        run_converter(options_for(request) + ["--output=" + ",".join(tensors)])
    path.with_suffix(".mapping").unlink()
    inputs, results = ends_of(path)
    if request["converts"]:
        name_ends(path, request)
    return {"inputs": inputs, "outputs": [results[result_name(tensor)] for tensor in tensors], "channels_first": True}
