from typing import Any, Dict, List


def load_saved_model(path: str, tags: List[str], signature: str) -> Any:
    """A session reads those of TensorFlow 1 and 2, and fills their lookup tables."""
    import tensorflow as tf

    v1 = getattr(tf.compat, "v1", tf)
    with tf.Graph().as_default():
        session = v1.Session()
        signatures = v1.saved_model.loader.load(session, tags, path).signature_def

    def run(inputs: Dict[str, Any], signature: str = signature) -> Any:
        takes, gives = signatures[signature].inputs, signatures[signature].outputs
        return session.run({key: gives[key].name for key in gives}, {takes[key].name: inputs[key] for key in inputs})
    return run
