"""Loads and runs models in OpenCV's dnn module, which holds images as NCHW. docs/targets.md describes a runner."""
from typing import Any, Dict, List


def start(_location: str) -> str:
    import cv2
    import numpy as np

    if not hasattr(cv2, "Mat") and hasattr(cv2, "_registerMatType"):
        # Debian's cv2 comes without its Python part, which would define and register this class.
        cv2.Mat = type("Mat", (np.ndarray,), {})
        cv2._registerMatType(cv2.Mat)
    return "OpenCV " + str(cv2.__version__)


def load(request: Dict[str, Any]) -> Any:
    import cv2

    return cv2.dnn.readNetFromTensorflow(request["model"]), request


def layer_of(tensor: Dict[str, Any], layers: List[str]) -> str:
    """The importer drops Identity, gives a bias to the layer before it, and may add a Permute behind a Reshape."""
    for node in tensor["sources"]:
        for name in (node + "/nchw", node):
            if name in layers:
                return str(name)
    raise ValueError("OpenCV has no layer for " + tensor["sources"][0])


def layers_to_fetch(net: Any, request: Dict[str, Any], outputs: List[str]) -> List[str]:
    """A host knows several outputs only by their names, and takes a single one from the last layer."""
    layers, last = list(net.getLayerNames()), list(net.getUnconnectedOutLayersNames())
    if request["host_outputs"] > 1:
        names = [name[:-2] if name.endswith(":0") else name for name in outputs]
        missing = [name for name in names if name not in layers]
        if missing:
            raise ValueError("OpenCV has no layer with the name of the output " + ", ".join(missing))
        return names
    if request["host_outputs"] == len(outputs) == len(last) == 1:
        return last
    return [layer_of(request["tensors"][name], layers) for name in outputs]


def as_in_tensorflow(value: Any, tensor: Dict[str, Any]) -> Any:
    """OpenCV has no blob of fewer than two axes."""
    if tensor["rank"] in (0, 1) and value.squeeze().ndim <= tensor["rank"]:
        return value.reshape([-1] * tensor["rank"])
    return value.transpose(0, 2, 3, 1) if value.ndim == 4 and not tensor["channels_first"] else value


def as_blob(value: Any) -> Any:
    """Python's cv2 takes the last of three axes for the channels of an image, unless it is told otherwise."""
    import cv2
    import numpy as np

    blob: Any = np.ascontiguousarray(value, np.float32)
    if hasattr(cv2, "Mat"):
        blob = blob.view(cv2.Mat)
        blob.wrap_channels = False
    return blob


def run(model: Any, feeds: Dict[str, Any], outputs: List[str]) -> Any:
    import numpy as np

    net, request = model
    tensors = request["tensors"]
    for name, value in feeds.items():
        blob = value.transpose(0, 3, 1, 2) if value.ndim == 4 and not tensors[name]["channels_first"] else value
        net.setInput(as_blob(blob), name)
    results = net.forward(layers_to_fetch(net, request, outputs))
    return [as_in_tensorflow(np.asarray(value), tensors[name]) for name, value in zip(outputs, results)]
