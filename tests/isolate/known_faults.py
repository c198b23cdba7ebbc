"""GRAPHMEDIC_SEED chooses other changes, GRAPHMEDIC_EVERY=N only every Nth model of the zoo, and GRAPHMEDIC_CONVERTED
other models to make IR of."""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
import tensorflow as tf

from mutation import mutate

PROGRAM = Path(__file__).parents[2] / "build/bin/graphmedic"
SHARED, RUNTIMES = Path(os.environ["GRAPHMEDIC_SHARED"]), Path(os.environ["GRAPHMEDIC_RUNTIMES"])
MODEL_OPTIMIZER = RUNTIMES / "model-optimizer-2020.1/mo_tf.py"
OPENVINO = sorted((RUNTIMES / "openvino/lib").glob("libopenvino_c.so*"))[0]
SEED = int(os.environ.get("GRAPHMEDIC_SEED", 0))
ZOO = """k2-attention k2-bilstm k2-cnn k2-deeplab k2-fcn k2-gated k2-lstm k2-mixed-cnn k2-mobilenet-v2 k2-resnext
         k3-attention k3-cnn k3-efficientnet k3-lstm k3-resnet-v2 k3-two-heads k3-unet tf1-dynamic-lstm
         tf1-static-gru tf1-yolo""".split()
CONVERTED = os.environ.get("GRAPHMEDIC_CONVERTED", "k2-resnext k3-unet").split()


def graphmedic(*words):
    return subprocess.run([PROGRAM, *words, "--python", RUNTIMES / "tf-2.18/bin/python", "--openvino", OPENVINO],
                          capture_output=True, text=True)


def read(path):
    return tf.compat.v1.GraphDef.FromString(path.read_bytes())


def located(*words):
    return json.loads(graphmedic("verify", *words, "--locate", "--json").stdout)


def convert(model, *options):
    subprocess.run([RUNTIMES / "tf-1.14/bin/python", MODEL_OPTIMIZER, "--input_model", model, "--model_name=ir",
                    "--output_dir", model.parent, *options], check=True, capture_output=True)
    return model.parent / "ir.xml"


class KnownFaults(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def convertible(self, name):
        io = np.load(SHARED / "zoo" / name / "io.npz")
        done = graphmedic("repair", SHARED / "zoo" / name / "model.pb", "-o", self.folder / "sound.pb",
                          "--target=mo-2020.1", "--input-shape=x=" + ",".join(map(str, io["in/x"].shape)))
        self.assertEqual(done.returncode, 0, done.stdout)
        return self.folder / "sound.pb"

    def changed(self, name, model):
        graph = read(model)
        culprits = mutate(graph, np.random.default_rng([SEED, *name.encode()]))
        (self.folder / "changed.pb").write_bytes(graph.SerializeToString())
        return self.folder / "changed.pb", culprits

    def assert_names(self, result, culprits):
        self.assertIn((result["first_difference"] or {}).get("node"), culprits, result["located"] + result["seen"])

    def test_what_opencv_computes_wrongly(self):
        for case in (SHARED / "consumers/opencv-one-minus-gate", SHARED / "consumers/opencv-softmax-fcn"):
            with self.subTest(case.name):
                result = located(case / "model.pb", "--target=opencv", "--runtime", RUNTIMES / "opencv/bin/python")
                self.assert_names(result, json.loads((case / "case.json").read_text())["culprit"])

    def test_a_sound_saved_model_has_no_difference(self):
        for target in ("tflite", "openvino"):
            with self.subTest(target):
                result = located(SHARED / "zoo/k3-cnn-sm/saved_model", "--target", target)
                self.assertEqual((result["verdict"], result["first_difference"]), ("passed", None), result["seen"])
                self.assertGreater(result["compared_tensors"], 10)

    def test_one_change_in_each_model(self):
        for name in ZOO[::int(os.environ.get("GRAPHMEDIC_EVERY", 1))]:
            with self.subTest(name):
                original = SHARED / "zoo" / name / "model.pb"
                model, culprits = self.changed(name, original)
                self.assert_names(located(model, "--against", original), culprits)

    @unittest.skipUnless(MODEL_OPTIMIZER.exists(), "there is no Model Optimizer")
    def test_one_change_in_an_ir(self):
        for name in CONVERTED:
            with self.subTest(name):
                original = self.convertible(name)
                model, culprits = self.changed(name, original)
                result = located(convert(model), "--against", original)
                # One layer of the IR stands for several ops of a layer's scope, and its own name may be made up.
                found = [(result["first_difference"] or {}).get(key, "") for key in ("node", "original_tensor")]
                layers = tuple(name.rsplit("/", 1)[0] + "/" for name in culprits)
                self.assertTrue(any(name.startswith(layers) for name in found), [layers, result["located"]])

    @unittest.skipUnless(MODEL_OPTIMIZER.exists(), "there is no Model Optimizer")
    def test_a_sound_ir_has_no_step(self):
        model = self.convertible("k2-resnext")
        result = located(convert(model), "--against", model)
        self.assertEqual((result["verdict"], result["first_difference"]), ("passed", None))
        self.assertGreater(result["compared_tensors"], 5)
        result = located(convert(model, "--data_type=FP16"), "--against", model)
        self.assertEqual(result["first_difference"]["kind"], "rounding", result["located"])

    def reduced(self, name, *options):
        done = graphmedic("reduce", SHARED / "zoo" / name / "model.pb", "-o", self.folder / "part.pb", *options)
        self.assertEqual(done.returncode, 0, done.stderr)
        with tf.Graph().as_default():
            tf.import_graph_def(read(self.folder / "part.pb"))
        return read(self.folder / "part.pb").node

    def test_a_loop_is_left_whole(self):
        nodes = self.reduced("tf1-block-lstm", "--target=openvino")
        self.assertIn("LSTMBlockCell", [node.op for node in nodes])
        self.assertEqual([node.op for node in nodes if node.op in ("Transpose", "MatMul", "Softmax")], [])

    def test_a_part_for_a_public_report(self):
        nodes = self.reduced("k3-unet", "--target=opencv", "--runtime", RUNTIMES / "opencv/bin/python", "--anonymize")
        self.assertLessEqual(len(nodes), 10)
        self.assertNotIn(b"conv", (self.folder / "part.pb").read_bytes())


if __name__ == "__main__":
    unittest.main()
