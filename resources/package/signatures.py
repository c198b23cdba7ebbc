from typing import Any, Dict, List


def every_signature(call: Any, signatures: List[str]) -> Any:
    """The sample has its tensors as SIGNATURE/KEY."""
    def run(inputs: Dict[str, Any]) -> Dict[str, Any]:
        outputs = {}
        for signature in signatures:
            prefix = signature + "/"
            given = {name[len(prefix):]: value for name, value in inputs.items() if name.startswith(prefix)}
            outputs.update({prefix + key: value for key, value in call(given, signature).items()})
        return outputs
    return run
