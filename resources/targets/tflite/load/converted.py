# graphmedic: signature-keys
from typing import Any

from interpreter import function_of


def load_tflite(path: str) -> Any:
    import tensorflow as tf

    return function_of(tf.lite.Interpreter(path))
