from typing import Any, Dict


def keeping_state(run: Any, sources: Dict[str, str], state: Dict[str, Any]) -> Any:
    """Feeds each state the output that `sources` names, from the call before. To start afresh, load it again."""
    def step(inputs: Dict[str, Any]) -> Any:
        outputs = run({**state, **inputs})
        state.update({name: outputs[source] for name, source in sources.items()})
        return outputs
    return step
