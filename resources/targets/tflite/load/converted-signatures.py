from typing import Any, Dict


def load_tflite(path: str, signature: str) -> Any:
    import tensorflow as tf

    interpreter = tf.lite.Interpreter(path)

    def run(inputs: Dict[str, Any], signature: str = signature) -> Any:
        # A signature runner alone would leave out XNNPACK, which this applies.
        interpreter.allocate_tensors()
        return interpreter.get_signature_runner(signature)(**inputs)
    return run
