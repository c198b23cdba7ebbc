# graphmedic: tolerance 0.01
from typing import Any, Dict, List


def load_myriad(path: str, inputs: List[str], outputs: List[str]) -> Any:
    """An IR need not name its tensors. These are the names of its layers, in the order of the file."""
    from openvino.runtime import Core

    core = Core()
    compiled = core.compile_model(core.read_model(path), "MYRIAD")

    def run(given: Dict[str, Any]) -> Dict[str, Any]:
        results = compiled([given[name] for name in inputs])
        return {name: results[port] for name, port in zip(outputs, compiled.outputs)}
    return run
