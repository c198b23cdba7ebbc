# graphmedic: images-nchw
from typing import Any, Dict, List

import numpy as np


def load_opencv(path: str, shapes: Dict[str, List[int]], ranks: Dict[str, int]) -> Any:
    """Images go in and come out as NCHW: make them with cv2.dnn.blobFromImage, or transpose(0, 3, 1, 2)."""
    import cv2

    if not hasattr(cv2, "Mat") and hasattr(cv2, "_registerMatType"):
        # Debian's OpenCV 4.6 comes without this class.
        cv2.Mat = type("Mat", (np.ndarray,), {})
        cv2._registerMatType(cv2.Mat)
    net = cv2.dnn.readNetFromTensorflow(path)
    # Several outputs go by their names. A single one is the last layer, whatever OpenCV calls that.
    last = list(net.getUnconnectedOutLayersNames())
    layers = last if len(last) == len(ranks) == 1 else list(ranks)

    def run(inputs: Dict[str, Any]) -> Dict[str, Any]:
        for name, value in inputs.items():
            # OpenCV takes many another shape without an error, and computes something else.
            given = list(np.shape(value))
            wanted = shapes.get(name, given)
            if len(given) != len(wanted) or any(size not in (-1, fed) for size, fed in zip(wanted, given)):
                raise ValueError("The model takes %r as %s, not %s" % (name, wanted, given))
            blob: Any = np.ascontiguousarray(value, np.float32)
            if hasattr(cv2, "Mat"):
                # Or it would take the last of three axes for channels.
                blob = blob.view(cv2.Mat)
                blob.wrap_channels = False
            net.setInput(blob, name)
        # It gives a vector as a matrix, and integers as floats.
        return {name: np.reshape(value, [-1] * rank) if rank in (0, 1) else np.array(value)
                for (name, rank), value in zip(ranks.items(), net.forward(layers))}
    return run
