# graphmedic: tolerance 0.01
from typing import Any, Dict, List


def load_myriad(path: str, outputs: List[str]) -> Any:
    """Images go in and come out as NCHW."""
    from openvino.inference_engine import IECore, IENetwork

    network = IENetwork(model=path, weights=path[:-len(".xml")] + ".bin")
    executable = IECore().load_network(network, "MYRIAD")

    def run(inputs: Dict[str, Any]) -> Dict[str, Any]:
        results = executable.infer(inputs)
        # A layer with several outputs has them as NAME.0, NAME.1 and so on.
        return {name: results[name if name in results else ".".join((name + ":0").split(":")[:2])] for name in outputs}
    return run
