from typing import Any, List

from interpreter import function_of


def load_as_tflite(path: str, inputs: List[str], outputs: List[str], own_ops: bool = False) -> Any:
    import tensorflow as tf

    if own_ops:
        # TensorFlow reads no graph with TFLite_Detection_PostProcess until a conversion has registered that op.
        tf.lite.TFLiteConverter.from_concrete_functions([tf.function(tf.abs).get_concrete_function([1.0])]).convert()
    converter = tf.compat.v1.lite.TFLiteConverter.from_frozen_graph(path, inputs, outputs)
    converter.allow_custom_ops = own_ops
    return function_of(tf.lite.Interpreter(model_content=converter.convert()))
