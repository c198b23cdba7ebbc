# graphmedic: signature-keys
from typing import Any, Dict, List

from compiling import infer_request_for


def load_openvino(path: str, outputs: List[str]) -> Any:
    request = infer_request_for(path)
    takes, gives = ({name: port for port in ports for name in port.get_names()}
                    for ports in (request.model_inputs, request.model_outputs))

    def known(name: str, among: Dict[str, Any]) -> str:
        """A tensor that is read from TensorFlow has the number of its output."""
        return name if name in among else name + ":0"

    def run(inputs: Dict[str, Any]) -> Dict[str, Any]:
        results = request.infer({known(name, takes): value for name, value in inputs.items()})
        return {name: results[gives[known(name, gives)]] for name in outputs}
    return run
