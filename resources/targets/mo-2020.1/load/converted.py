# graphmedic: all-channels-first
# graphmedic: signature-keys
from typing import Any, Dict
from xml.etree import ElementTree


def load_ir(path: str, tensors: Dict[str, str]) -> Any:
    """Images go in and come out with their channels first."""
    import openvino as ov

    core = ov.Core()
    compiled = core.compile_model(core.read_model(path), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    request = compiled.create_infer_request()
    # Model Optimizer names only layers: an input as you do, and a Result after its tensor in TensorFlow.
    takes, gives = ([layer.attrib["name"] for layer in ElementTree.parse(path).findall("layers/layer")
                     if layer.attrib["type"] == kind] for kind in ("Parameter", "Result"))
    places = {name: gives.index(tensor.replace(":", "/sink_port_")) for name, tensor in tensors.items()}

    def run(inputs: Dict[str, Any]) -> Dict[str, Any]:
        results = request.infer([inputs[name] for name in takes])
        return {name: results[request.model_outputs[place]] for name, place in places.items()}
    return run
