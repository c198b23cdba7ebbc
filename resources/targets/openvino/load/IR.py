from typing import Any, Dict, List

from compiling import infer_request_for


def load_openvino(path: str, inputs: List[str], outputs: List[str]) -> Any:
    """An IR need not name its tensors. These are the names of its layers, in the order of the file."""
    request = infer_request_for(path)

    def run(given: Dict[str, Any]) -> Dict[str, Any]:
        results = request.infer([given[name] for name in inputs])
        return {name: results[port] for name, port in zip(outputs, request.model_outputs)}
    return run
