from typing import Any, Dict


def by_keys(run: Any, takes: Dict[str, str], gives: Dict[str, str]) -> Any:
    """From the keys of the original's signature to the names that its tensors have inside the model."""
    def keyed(inputs: Dict[str, Any]) -> Dict[str, Any]:
        outputs = run({takes.get(key, key): value for key, value in inputs.items()})
        return {key: outputs[name] for key, name in gives.items()}
    return keyed
