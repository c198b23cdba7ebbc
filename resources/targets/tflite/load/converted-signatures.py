from typing import Any, Dict

from sizes import check_sizes


def load_tflite(path: str, signature: str) -> Any:
    import tensorflow as tf

    interpreter = tf.lite.Interpreter(path)

    def run(inputs: Dict[str, Any], signature: str = signature) -> Any:
        # A signature runner alone would leave out XNNPACK, which this applies.
        interpreter.allocate_tensors()
        runner = interpreter.get_signature_runner(signature)
        check_sizes(runner.get_input_details(), inputs)
        return runner(**inputs)
    return run
