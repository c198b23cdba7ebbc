"""Holds what the window has written against the outputs that the reference material records."""
import os
import tempfile
import unittest
from pathlib import Path

import judge
import numpy as np
import tensorflow as tf

SHARED, RESULTS = Path(os.environ["GRAPHMEDIC_SHARED"]), Path(os.environ["GRAPHMEDIC_RESULTS"])


def consume(consumer, source, name):
    with tempfile.TemporaryDirectory() as scratch:
        judge.consume(consumer, {"tolerance": 1e-5, "kind": "frozen"}, SHARED / source, RESULTS / name, Path(scratch))


def run_graph(path, value):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(path.read_bytes()), name="")
        assert session.graph.get_tensor_by_name("x:0").dtype == value.dtype
        return session.run("Identity:0", {"x:0": value})


class Files(unittest.TestCase):
    def test_the_converted_lstm(self):
        io = np.load(SHARED / "zoo/k3-lstm-sm/io.npz")
        interpreter = tf.lite.Interpreter(str(RESULTS / "lstm.tflite"))
        interpreter.allocate_tensors()
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], io["in/serving_default_x"])
        interpreter.invoke()
        np.testing.assert_allclose(interpreter.get_tensor(interpreter.get_output_details()[0]["index"]),
                                   io["out/StatefulPartitionedCall_1"], atol=1e-5)

    def test_the_cnn_in_opencv(self):
        consume("opencv", "zoo/k3-cnn-sm", "cnn.pb")

    @unittest.skipUnless("MODEL_OPTIMIZER" in os.environ, "there is no Model Optimizer")
    def test_the_ir_for_myriad(self):
        for consumer in ("myriad-rules", "openvino"):
            consume(consumer, "cases/frozen-lstm", "myriad.xml")

    def test_the_input_that_takes_bytes(self):
        pixels = np.random.default_rng(0).integers(0, 256, (2, 16, 24, 3), np.uint8)
        expected = run_graph(SHARED / "zoo/k3-plain-cnn/model.pb", pixels.astype(np.float32) / 255)
        np.testing.assert_allclose(run_graph(RESULTS / "bytes.pb", pixels), expected, atol=1e-6)

    def test_the_result_of_the_rule(self):
        consume("tf-2.18", "zoo/k3-plain-cnn", "rule.pb")


if __name__ == "__main__":
    unittest.main()
