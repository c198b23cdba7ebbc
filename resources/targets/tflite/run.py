"""Converts models to TensorFlow Lite's built-in ops, and runs them. docs/targets.md describes a runner."""
import re
from pathlib import Path
from typing import Any, Dict, List


def start(_location: str) -> str:
    import tensorflow as tf

    return "TensorFlow Lite " + str(tf.__version__)


def converter_for(request: Dict[str, Any]) -> Any:
    import tensorflow as tf

    outputs = [output["name"] for output in request["outputs"]]
    if request["kind"] == "SavedModel":
        signatures = {request["tensors"][name].get("signature", "serving_default") for name in outputs}
        return tf.lite.TFLiteConverter.from_saved_model(request["model"], sorted(signatures), request["tags"])
    return tf.compat.v1.lite.TFLiteConverter.from_frozen_graph(
        request["model"], request["inputs"], [re.sub(":0$", "", name) for name in outputs], request["input_shapes"])


def convert(request: Dict[str, Any]) -> None:
    try:
        Path(request["folder"], "converted.tflite").write_bytes(converter_for(request).convert())
    except Exception as error:
        # Most of the converter's text is call sites.
        causes = re.findall(r"(?:error: |TF Select ops: |Custom ops: ).*", re.sub(r"loc\(.*\): ", "", str(error)))
        raise ValueError(" ".join(dict.fromkeys(causes)) or str(error)) from None


def load(request: Dict[str, Any]) -> Any:
    import tensorflow as tf

    return tf.lite.Interpreter(str(Path(request["folder"], "converted.tflite"))), request["tensors"]


def run(model: Any, feeds: Dict[str, Any], outputs: List[str]) -> Any:
    interpreter, tensors = model
    if interpreter.get_signature_list():
        results = {}
        for signature in interpreter.get_signature_list():
            own = {tensors[name]["key"]: feeds[name] for name in feeds if tensors[name].get("signature") == signature}
            results[signature] = interpreter.get_signature_runner(signature)(**own)
        return [results[tensors[name]["signature"]][tensors[name]["key"]] for name in outputs]
    inputs = list(zip(interpreter.get_input_details(), feeds.values()))
    for detail, value in inputs:
        interpreter.resize_tensor_input(detail["index"], value.shape)
    interpreter.allocate_tensors()
    for detail, value in inputs:
        interpreter.set_tensor(detail["index"], value)
    interpreter.invoke()
    return [interpreter.get_tensor(detail["index"]) for detail in interpreter.get_output_details()]
