from pathlib import Path
from typing import Any, Dict, List, Sequence


def load_graph(path: str, outputs: List[str], initializers: Sequence[str] = ()) -> Any:
    import tensorflow as tf

    v1 = getattr(tf.compat, "v1", tf)
    with tf.Graph().as_default():
        v1.import_graph_def(v1.GraphDef.FromString(Path(path).read_bytes()), name="")
        session = v1.Session()
    for node in initializers:
        session.run(node)  # Fills the lookup tables.
    fetches = {name: name if ":" in name else name + ":0" for name in outputs}

    def run(inputs: Dict[str, Any]) -> Any:
        return session.run(fetches, {name + ":0": value for name, value in inputs.items()})
    return run
