"""Converts models to TensorFlow Lite's built-in ops, and runs them. docs/targets.md describes a runner."""
import re
from pathlib import Path
from typing import Any, Dict, List


def start(_location: str) -> str:
    import tensorflow as tf

    return "TensorFlow Lite " + str(tf.__version__)


def converter_for(request: Dict[str, Any]) -> Any:
    import tensorflow as tf

    if request["has_own_ops"]:
        # TensorFlow reads no graph with the detection op until a conversion has registered it.
        tf.lite.TFLiteConverter.from_concrete_functions([tf.function(tf.abs).get_concrete_function([1.0])]).convert()
    outputs = [output["name"] for output in request["outputs"]]
    if request["kind"] == "SavedModel":
        signatures = {request["tensors"][name].get("signature", "serving_default") for name in outputs}
        if request["has_own_ops"]:
            # from_saved_model opens a session, which has no kernel for the op.
            loaded = tf.saved_model.load(request["model"], request["tags"])
            functions = [loaded.signatures[name] for name in sorted(signatures)]
            return tf.lite.TFLiteConverter.from_concrete_functions(functions, loaded)
        return tf.lite.TFLiteConverter.from_saved_model(request["model"], sorted(signatures), request["tags"])
    return tf.compat.v1.lite.TFLiteConverter.from_frozen_graph(
        request["model"], request["inputs"], [re.sub(":0$", "", name) for name in outputs], request["input_shapes"])


def convert(request: Dict[str, Any]) -> None:
    try:
        converter = converter_for(request)
        converter.allow_custom_ops = request["has_own_ops"]
        Path(request["folder"], "converted.tflite").write_bytes(converter.convert())
    except Exception as error:
        # Most of the converter's text is call sites.
        causes = re.findall(r"(?:error: |TF Select ops: |Custom ops: ).*", re.sub(r"loc\(.*\): ", "", str(error)))
        raise ValueError(" ".join(dict.fromkeys(causes)) or str(error)) from None


def load(request: Dict[str, Any]) -> Any:
    import tensorflow as tf

    return tf.lite.Interpreter(str(Path(request["folder"], "converted.tflite"))), request


def run_first_graph(interpreter: Any, inputs: List[Any], outputs: List[Any]) -> List[Any]:
    """As a host in C++ or Java does. It takes pairs of an input's details and its value, and details of outputs."""
    for detail, value in inputs:
        if tuple(detail["shape"]) != value.shape:
            interpreter.resize_tensor_input(detail["index"], value.shape)
    interpreter.allocate_tensors()
    for detail, value in inputs:
        interpreter.set_tensor(detail["index"], value)
    interpreter.invoke()
    return [interpreter.get_tensor(detail["index"]) for detail in outputs]


def run_signature(interpreter: Any, name: str, values: Dict[str, Any]) -> Dict[str, Any]:
    import numpy as np

    runner = interpreter.get_signature_runner(name)
    inputs, outputs = runner.get_input_details(), runner.get_output_details()
    # The interpreter allocates nothing while a runner refers to it.
    del runner
    values = {key: values[key] if key in values else np.zeros(detail["shape"], detail["dtype"])
              for key, detail in inputs.items()}
    if len(interpreter.get_signature_list()) == 1:
        pairs = [(detail, values[key]) for key, detail in inputs.items()]
        return dict(zip(outputs, run_first_graph(interpreter, pairs, list(outputs.values()))))
    # A signature runner alone would leave out XNNPACK, which this applies.
    interpreter.allocate_tensors()
    return dict(interpreter.get_signature_runner(name)(**values))


def run(model: Any, feeds: Dict[str, Any], outputs: List[str]) -> Any:
    interpreter, request = model
    if not interpreter.get_signature_list():
        pairs = list(zip(interpreter.get_input_details(), feeds.values()))
        return run_first_graph(interpreter, pairs, interpreter.get_output_details())
    results = {}
    for name in sorted(interpreter.get_signature_list()):
        nodes = {key: re.sub(":0$", "", tensor) for key, tensor in request["signatures"][name]["inputs"].items()}
        values = {key: feeds[node] for key, node in nodes.items() if node in feeds}
        results[name] = run_signature(interpreter, name, values)
    return [results[request["tensors"][name]["signature"]][request["tensors"][name]["key"]] for name in outputs]
