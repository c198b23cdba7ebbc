"""IR that the user's OpenVINO or Model Optimizer writes for `repair`."""
import json
import os
import unittest
from pathlib import Path
from xml.etree import ElementTree

from harness import (HAS_MODEL_OPTIMIZER, MODEL_OPTIMIZER, RUNTIMES, FolderTest, noise, np, openvino_library,
                     run_openvino, tf, v1)


def names_of_ends(path):
    """All names of each input's tensor, and of each output's."""
    root = ElementTree.parse(path).getroot()

    def names(layer, port):
        return root.find("layers/layer[@id='%s']/output/port[@id='%s']" % (layer, port)).get("names")
    edges = [root.find("edges/edge[@to-layer='%s']" % layer.get("id")).attrib
             for layer in root.findall("layers/layer[@type='Result']")]
    return (sorted(names(layer.get("id"), 0) for layer in root.findall("layers/layer[@type='Parameter']")),
            sorted(names(edge["from-layer"], edge["from-port"]) for edge in edges))


class IrOutput(FolderTest):
    def repair(self, model, output, *options, target="openvino"):
        return self.run_program("repair", self.path(model), "--target", target, "-o", self.path(output), "--openvino",
                                openvino_library(), "--python", RUNTIMES / "tf-2.18/bin/python", *options)

    def save_dense(self, weights):
        with tf.Graph().as_default(), v1.Session() as session:
            x = v1.placeholder(tf.float32, (1, 16), "x")
            y = tf.nn.relu(x @ v1.Variable(weights), "y")
            session.run(v1.global_variables_initializer())
            v1.saved_model.simple_save(session, self.path("model"), {"pixels": x}, {"scores": y})

    def test_the_ends_have_the_keys_of_the_signature_and_a_shared_one_is_numbered(self):
        module = tf.Module()
        module.weights = tf.Variable(noise(3, 3))
        step = tf.function(lambda image, state: {"state": state + image, "z": image @ module.weights})
        specs = [tf.TensorSpec((None, 3), name=name) for name in ("image", "state")]
        tf.saved_model.save(module, self.path("model"), step.get_concrete_function(*specs))
        self.assertIn("Passed in OpenVINO", self.repair("model", "out.xml"))
        self.assertEqual(names_of_ends(self.path("out.xml")), (["image", "state"], ["state_1", "z"]))

    def test_a_split_names_its_ends_as_the_nodes_of_its_parts(self):
        with tf.Graph().as_default() as graph:
            numbers = tf.strings.to_number(v1.placeholder(tf.string, (1, 4), "text"), name="numbers")
            tf.split(numbers @ tf.constant(noise(4, 6)), 2, axis=1, name="half")
        Path(self.path("m.pb")).write_bytes(graph.as_graph_def().SerializeToString())
        printed = self.repair("m.pb", "out.xml", "--split", "--json")
        result = json.JSONDecoder().raw_decode(printed[printed.index("{"):])[0]
        self.assertTrue(result["verification"]["passed"], printed)
        self.assertEqual([Path(part["file"]).name for part in result["parts"]], ["out.part1.pb", "out.xml"])
        self.assertEqual(names_of_ends(self.path("out.xml")), (["numbers"], ["half", "half:1"]))

    def test_fp16_halves_the_weights(self):
        weights, x = noise(16, 32), noise(1, 16)
        self.save_dense(weights)
        self.assertIn("Passed in OpenVINO", self.repair("model", "out.xml", "--precision", "fp16"))
        self.assertEqual(os.path.getsize(self.path("out.bin")), weights.size * 2)
        (y,) = run_openvino(self.path("out.xml"), x, "pixels", "scores")
        np.testing.assert_allclose(y, np.maximum(x @ weights.astype(np.float16), 0), atol=1e-5)

    @unittest.skipUnless(HAS_MODEL_OPTIMIZER, "Model Optimizer is not there")
    def test_myriad_gets_fp16_and_the_keys_through_another_python_than_the_originals(self):
        weights, x = noise(16, 32), noise(1, 16)
        weights[:, :20] *= 1e-10
        self.save_dense(weights)
        printed = self.repair("model", "out.xml", "--runtime", MODEL_OPTIMIZER, "--runtime",
                              "tf-1.14=%s" % (RUNTIMES / "tf-1.14/bin/python"), target="myriad")
        self.assertRegex(printed, r"FP16 has rounded most values of \S+ to zero")
        self.assertNotIn("FP32", Path(self.path("out.xml")).read_text().partition("<meta_data>")[0])
        (y,) = run_openvino(self.path("out.xml"), x, "pixels", "scores")
        np.testing.assert_allclose(y, np.maximum(x @ weights, 0), atol=0.02)

    @unittest.skipUnless(HAS_MODEL_OPTIMIZER, "Model Optimizer is not there")
    def test_myriad_gets_no_constant_that_fp16_loses(self):
        self.save_dense(noise(16, 32) * 1e-10)
        printed = self.run_program("repair", self.path("model"), "--target", "myriad", "-o", self.path("out.xml"),
                                   "--python", RUNTIMES / "tf-2.18/bin/python", "--openvino", openvino_library(),
                                   "--runtime", MODEL_OPTIMIZER, "--runtime",
                                   "tf-1.14=%s" % (RUNTIMES / "tf-1.14/bin/python"), status=1)
        self.assertIn("FP16 cannot hold the constants of", printed)
        self.assertFalse(Path(self.path("out.xml")).exists())
