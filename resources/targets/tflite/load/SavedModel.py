from typing import Any, Dict, List

from sizes import check_sizes


def load_as_tflite(path: str, tags: List[str], signatures: List[str], signature: str, own_ops: bool = False) -> Any:
    import tensorflow as tf

    if own_ops:
        # TensorFlow reads no graph with TFLite_Detection_PostProcess until a conversion has registered that op.
        tf.lite.TFLiteConverter.from_concrete_functions([tf.function(tf.abs).get_concrete_function([1.0])]).convert()
        loaded = tf.saved_model.load(path, tags)
        converter = tf.lite.TFLiteConverter.from_concrete_functions([loaded.signatures[signature]], loaded)
        converter.allow_custom_ops = True
    else:
        converter = tf.lite.TFLiteConverter.from_saved_model(path, signatures, tags)
    interpreter = tf.lite.Interpreter(model_content=converter.convert())

    def run(inputs: Dict[str, Any], signature: str = signature) -> Any:
        runner = interpreter.get_signature_runner(None if own_ops else signature)
        check_sizes(runner.get_input_details(), inputs)
        return runner(**inputs)
    return run
