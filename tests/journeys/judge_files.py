"""Holds what the window has written against the outputs that the reference material records."""
import os
import subprocess
import sys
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
    def test_the_package_of_the_keras_file(self):
        io = np.load(SHARED / "keras/tfk114-lstm.npz")
        serve = tf.lite.Interpreter(str(RESULTS / "lstm-tflite/model.tflite")).get_signature_runner()
        (key,) = serve.get_input_details()
        np.testing.assert_allclose(*serve(**{key: io["x"][:1]}).values(), io["y"][:1], atol=1e-5)
        subprocess.run([sys.executable, RESULTS / "lstm-tflite/run.py"], check=True)

    def test_the_cnn_in_opencv(self):
        consume("opencv", "zoo/k3-cnn-sm", "cnn/model.pb")

    @unittest.skipUnless("MODEL_OPTIMIZER" in os.environ, "there is no Model Optimizer")
    def test_the_ir_for_myriad(self):
        for consumer in ("myriad-rules", "openvino"):
            consume(consumer, "cases/frozen-lstm", "myriad/model.xml")

    def test_the_input_that_takes_bytes(self):
        pixels = np.random.default_rng(0).integers(0, 256, (2, 16, 24, 3), np.uint8)
        expected = run_graph(SHARED / "zoo/k3-plain-cnn/model.pb", pixels.astype(np.float32) / 255)
        np.testing.assert_allclose(run_graph(RESULTS / "bytes.pb", pixels), expected, atol=1e-6)

    def test_the_result_of_the_rule(self):
        consume("tf-2.18", "zoo/k3-plain-cnn", "rule.pb")


if __name__ == "__main__":
    unittest.main()
