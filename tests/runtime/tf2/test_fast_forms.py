"""What is delivered to OpenCV is small, moves little, and computes the original's outputs there."""
import json
import subprocess
from pathlib import Path

import tf_keras
from tensorflow.python.framework import convert_to_constants

from delivery import RUNTIME_OF
from fast_cases import CASES, SMALL_CONSTANTS, TO_LAST, convolved
from harness import FolderTest, graphmedic, noise, np, tf, v1

IN_OPENCV = """
import json, sys, cv2, numpy
for path in sys.argv[1:]:
    try:
        net = cv2.dnn.readNetFromTensorflow(path + ".pb")
        net.setInput(cv2.Mat(numpy.load(path + ".npy"), wrap_channels=False))
        numpy.save(path + ".npy", net.forward())
        print(json.dumps([net.getLayer(name).type for name in net.getLayerNames()]))
    except cv2.error as error:
        print(json.dumps(str(error)))
"""
# The importer's guesses of the layout go wrong on equal sizes, and on sizes of 1.
SIZES = [(1, 4, 5, 3), (3, 4, 4, 4), (None, 3, 2, 5), (1, 1, 6, 2), (2, 5, 1, 1), (1, 1, 1, 3)]


def run(graph_def, value):
    with tf.Graph().as_default(), v1.Session() as session:
        tf.import_graph_def(graph_def, name="")
        return session.run("y:0", {"x:0": value})


def model_of(form, sizes):
    with tf.Graph().as_default() as graph:
        tf.identity(form(v1.placeholder(tf.float32, sizes, "x")), "y")
    return v1.graph_util.extract_sub_graph(graph.as_graph_def(), ["y"])


def as_blob(value):
    return np.ascontiguousarray(value.transpose(0, 3, 1, 2) if value.ndim == 4 else value)


class FastForms(FolderTest):
    def deliver_all(self, models, blob_of=as_blob):
        """Takes GraphDefs by title. Gives the repaired one, the passes that made it, and the types of its layers."""
        results, expected = {}, {}
        for title, original in models.items():
            with self.subTest(title):
                status, report, repaired = graphmedic("repair", original, "--target", "opencv")
                self.assertEqual(status, 0, report["findings"])
                shape = next(node for node in repaired.node if node.name == "x").attr["shape"].shape
                value = noise(*(2 if dim.size < 0 else dim.size for dim in shape.dim))
                path = self.path(str(len(results)))
                Path(path + ".pb").write_bytes(repaired.SerializeToString())
                np.save(path + ".npy", blob_of(value))
                expected[title] = path, run(original, value)
                results[title] = [repaired, [step["name"] for step in report["passes"]]]
                self.assert_close(run(repaired, value), expected[title][1])
        command = [RUNTIME_OF["opencv"], "-c", IN_OPENCV, *(path for path, _ in expected.values())]
        lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
        for (title, (path, wanted)), line in zip(expected.items(), lines, strict=True):
            with self.subTest(title):
                results[title].append(json.loads(line))
                self.assertIsInstance(results[title][-1], list)
                self.assert_close(np.load(path + ".npy"), blob_of(wanted))
        return results

    def assert_close(self, result, wanted):
        self.assertEqual(result.shape, wanted.shape)
        np.testing.assert_allclose(result, wanted, rtol=0, atol=1e-4 * np.abs(wanted).max())

    def test_each_form_at_awkward_sizes(self):
        results = self.deliver_all({(name, sizes): model_of(form, sizes)
                                    for name, form in CASES.items() for sizes in SIZES})
        for (name, sizes), (_, passes, _) in results.items():
            if name not in ("softmax of pixels", "broadcasts", "dilated_images"):
                self.assertIn("opencv-fast", passes, (name, sizes))
        layers = {name: results[name, SIZES[0]][2] for name in CASES}
        self.assertNotIn("Permute", layers["convnext"] + layers["dilated_images"])
        self.assertEqual(layers["channels_first"].count("Permute"), 1)
        self.assertEqual(layers["dense_with_batch_norm"].count("Scale"), 0)
        # Only the first state, which is a constant, takes one.
        self.assertEqual(layers["steps"].count("Scale"), 1)

    def test_no_constant_is_tiled_to_the_size_of_an_image(self):
        results = self.deliver_all({(name, batch): model_of(form, (batch, 90, 60, 8))
                                    for name, form in SMALL_CONSTANTS.items() for batch in (1, 2)})
        for title, (repaired, _, _) in results.items():
            self.assertLess(max(node.ByteSize() for node in repaired.node), 20000, title)

    def test_an_nchw_network_moves_nothing(self):
        def network(x):
            for _ in range(2):
                inner = tf.transpose(convolved(tf.transpose(x, TO_LAST)), [0, 3, 1, 2])
                x = tf.nn.relu(x + tf.nn.bias_add(inner, noise(3), "NCHW"))
            return x
        models = {sizes: model_of(network, sizes) for sizes in ((1, 3, 5, 6), (None, 3, 3, 3))}
        for _, _, layers in self.deliver_all(models, np.array).values():
            self.assertFalse({"Permute", "Pooling", "Reshape"} & set(layers))

    def test_steps_share_their_weights(self):
        def frozen(**options):
            layer = tf_keras.layers.LSTM(48, return_sequences=True, **options)
            function = tf.function(lambda x: layer(x)).get_concrete_function(tf.TensorSpec((None, 12, 48), name="x"))
            graph_def = convert_to_constants.convert_variables_to_constants_v2(function).graph.as_graph_def()
            next(node for node in graph_def.node if node.name == "Identity").name = "y"
            return graph_def
        results = self.deliver_all({"loop": frozen(), "gate by gate": frozen(implementation=1, activation="relu"),
                                    "unrolled": frozen(implementation=1, unroll=True)})
        for title, (repaired, _, _) in results.items():
            weights = sum(len(node.attr["value"].tensor.tensor_content) for node in repaired.node if node.op == "Const")
            self.assertLess(weights, 1.2 * 4 * (96 + 1) * 192, title)
        self.assertNotIn("fix-open-batch", results["loop"][1])
