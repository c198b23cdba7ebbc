"""Writes the op signatures of the TensorFlow that runs this script, as an OpList without documentation.

Usage: RUNTIME/bin/python write_signatures.py OUT.pb      (Python 3.6 or later)
"""
import sys

import tensorflow as tf
from tensorflow.core.framework import op_def_pb2


def registered_ops() -> op_def_pb2.OpList:
    """Asks the native registry, which also holds the ops that Python hides."""
    if tf.__version__.startswith("1."):
        from tensorflow.python import pywrap_tensorflow as native
    else:
        from tensorflow.python.client import pywrap_tf_session as native
    return op_def_pb2.OpList.FromString(native.TF_GetBuffer(native.TF_GetAllOpList()))


def strip_documentation(op: op_def_pb2.OpDef) -> None:
    op.ClearField("summary")
    for part in [op, *op.input_arg, *op.output_arg, *op.attr]:
        part.ClearField("description")
    if op.HasField("deprecation"):
        op.deprecation.ClearField("explanation")


def main(output: str) -> None:
    ops = op_def_pb2.OpList(op=sorted(registered_ops().op, key=lambda op: str(op.name)))
    for op in ops.op:
        strip_documentation(op)
    with open(output, "wb") as file:
        file.write(ops.SerializeToString(deterministic=True))
    print("TensorFlow %s writes GraphDef version %d" % (tf.__version__, tf.Graph().graph_def_versions.producer))


if __name__ == "__main__":
    main(sys.argv[1])
