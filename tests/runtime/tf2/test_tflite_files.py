"""What `repair -o x.tflite` writes, as the real interpreter sees it."""
import json
import os
from pathlib import Path

from harness import FolderTest, graph_of, noise, np, tf, v1
from spellings import k2
from warm import warm_python


def classifier(image):
    hidden = tf.nn.relu(tf.nn.conv2d(image, noise(3, 3, 3, 32), 2, "SAME"))
    return tf.nn.softmax(tf.reshape(hidden, [-1, 512]) @ (noise(512, 10) / 8))


def with_outlier(x):
    """One channel takes all of the range of int8, and the next layer needs the others."""
    wide = tf.multiply(x, [[1e4, 1, 1, 1]], name="wide")
    return wide @ np.vstack([np.zeros([1, 4], "float32"), noise(3, 4)])


class TfLiteFile(FolderTest):
    def frozen(self, graph_def):
        Path(self.path("in.pb")).write_bytes(graph_def.SerializeToString())
        return self.path("in.pb")

    def exported(self, **signatures):
        tf.saved_model.save(tf.Module(), self.path("saved"), signatures)
        return self.path("saved")

    def int8(self, **arrays):
        np.savez(self.path("samples.npz"), **arrays)
        return "--precision", "int8", "--calibration", self.path("samples.npz")

    def repair(self, model, *options, status=0):
        return self.run_program("repair", model, "--target", "tflite", "-o", self.path("out.tflite"), "--python",
                                warm_python(), *options, status=status)

    def verification(self, model, *options, status=0):
        printed = self.repair(model, "--json", *options, status=status)
        return json.JSONDecoder().raw_decode(printed[printed.index("{"):])[0]["verification"]

    def run_file(self, name="out.tflite", **feeds):
        interpreter = tf.lite.Interpreter(self.path(name))
        interpreter.allocate_tensors()
        for detail in interpreter.get_input_details():
            interpreter.set_tensor(detail["index"], feeds[detail["name"]])
        interpreter.invoke()
        return {detail["name"]: interpreter.get_tensor(detail["index"]) for detail in interpreter.get_output_details()}

    def test_tensors_have_the_keys_of_the_signature(self):
        @tf.function(input_signature=[tf.TensorSpec([1, 2], name="state"), tf.TensorSpec([1, 2], name="a")])
        def serve(state, a):
            return {"state": state - a, "again": state - a, "echo": a}

        printed = self.repair(self.exported(serving_default=serve), "--report", self.path("report.html"))
        self.assertIn("again agrees with the original", printed)
        feeds = {"state": np.float32([[5, 7]]), "a": np.float32([[1, 2]])}
        expected = {"state": [[4, 5]], "again": [[4, 5]], "echo": [[1, 2]]}
        by_signature = tf.lite.Interpreter(self.path("out.tflite")).get_signature_runner()(**feeds)
        for results in self.run_file(**feeds), by_signature:
            self.assertEqual({name: value.tolist() for name, value in results.items()}, expected)
        self.assertRegex(Path(self.path("report.html")).read_text(), r"(?s)Every size is fixed\W+td\W+td>Yes.*SUB × 1")

    def test_tensors_have_the_names_of_nodes(self):
        with tf.Graph().as_default() as graph:
            tf.math.top_k(v1.placeholder(tf.float32, [1, 3], "z") * 2, name="best")
            text = v1.placeholder(tf.string, [2], "text")
            for name in "one", "other":
                tf.identity(tf.gather(text, [1]), name)
        self.repair(self.frozen(graph.as_graph_def()))
        results = self.run_file(z=np.float32([[1, 3, 2]]), text=np.array([b"a", b"b"]))
        self.assertEqual({name: value.tolist() for name, value in results.items()},
                         {"best": [[6]], "best:1": [[1]], "one": [b"b"], "other": [b"b"]})

    def test_lossy_files_are_smaller_and_as_close_as_they_are_said_to_be(self):
        model, images = self.frozen(graph_of(classifier, [None, 8, 8, 3])), noise(40, 8, 8, 3)
        half = self.verification(model, "--precision", "fp16")["conversion"]
        self.assertEqual(half["bytes"], os.path.getsize(self.path("out.tflite")))
        self.assertLess(half["bytes"], 0.65 * 4 * (27 * 32 + 5120))
        self.assertFalse(half["fixed_sizes"])

        told = self.verification(model, "--input-shape", "x=1,8,8,3", *self.int8(x=images.astype("float64")))
        self.assertLess(told["conversion"]["bytes"], half["bytes"])
        self.assertTrue(told["conversion"]["fixed_sizes"])
        expected = classifier(images).numpy()
        values = np.concatenate([self.run_file(x=image[None])["y"] for image in images])
        self.assertAlmostEqual(told["outputs"]["y"]["error"],
                               np.sqrt(np.mean((values - expected) ** 2)) / expected.std(), 4)
        self.assertEqual(told["outputs"]["y"]["top_class_agreement"], np.mean(values.argmax(1) == expected.argmax(1)))

    def test_ruined_files_are_not_written(self):
        told = self.verification(self.frozen(graph_of(with_outlier, [1, 4])), "--locate",
                                 *self.int8(x=noise(20, 4)), status=1)
        self.assertEqual(told["conversion"]["layers"][0]["name"], "wide")
        too_fine = graph_of(lambda x: tf.sin(x @ (noise(4, 4) * 1e4)), [1, 4])
        self.assertIn("In fp16, y LOSES TOO MUCH", self.repair(self.frozen(too_fine), "--precision=fp16", status=1))
        self.assertFalse(os.path.exists(self.path("out.tflite")))

    def test_constants_that_fp16_cannot_hold_stay_in_float32(self):
        weights, first = noise(16, 512), noise(4, 16)
        for mean, scale in (1e5, 1e3), (30008, 1), (0, 2 ** 31):
            def model(x):
                return (tf.tanh((x - np.float32([mean, 0, 0, 0])) @ (first / scale)) + 1) @ weights

            with self.subTest((mean, scale)):
                printed = self.repair(self.frozen(graph_of(model, [1, 4])), "--precision=fp16")
                self.assertIn("These constants stay in float32", printed)
                self.assertIn("Seeded inputs hardly move the outputs", printed)
                self.assertLess(os.path.getsize(self.path("out.tflite")), 0.65 * weights.nbytes)
                x = np.float32([[mean + scale / 2, scale / 4, 0, 0]])
                np.testing.assert_allclose(self.run_file(x=x)["y"], model(x), atol=0.05)

    def test_each_signature_is_calibrated_by_its_keys(self):
        weights = noise(4, 4)
        model = self.exported(
            serving_default=tf.function(lambda a: {"y": a @ weights}, input_signature=[tf.TensorSpec([1, 4])]),
            scaled=tf.function(lambda b, c: {"z": b @ weights + c}, input_signature=[tf.TensorSpec([1, 4])] * 2))
        printed = self.repair(model, *self.int8(a=noise(9, 4), b=noise(9, 1, 4) * 50, c=noise(4)))
        self.assertIn("In int8, z agrees on the 9 calibration samples", printed)

    def test_a_part_is_calibrated_on_what_the_host_computes(self):
        model = self.frozen(graph_of(lambda x: classifier(tf.math.digamma(tf.abs(x) + 1)), [1, 8, 8, 3]))
        self.assertIn("Passed", self.repair(model, "--split", *self.int8(x=noise(10, 8, 8, 3))))
        dtypes = {detail["dtype"] for detail in tf.lite.Interpreter(self.path("out.tflite")).get_tensor_details()}
        self.assertIn(np.int8, dtypes)

    def test_calibration_is_checked(self):
        with tf.Graph().as_default() as graph:
            v1.placeholder(tf.float32, [2, 4, 5, 3], "x") * tf.cast(v1.placeholder(tf.int32, [], "n"), tf.float32)
        model, x, n = self.frozen(graph.as_graph_def()), noise(6, 4, 5, 3), np.int32(2)
        spoiled = x.copy()
        spoiled[3, 0, 0, 0] = np.nan
        for sentence, arrays in {
            "has no array for the input x (float32 [2,4,5,3]). It has images, n.": {"images": x, "n": n},
            "Its channels come first": {"x": np.moveaxis(x, -1, 1), "n": n},
            "is uint8 [6,4,5,3], and the input is float32 [2,4,5,3]": {"x": (x > 0).astype("uint8"), "n": n},
            "It needs at least one batch of 2": {"x": x[:1], "n": n},
            "Put the samples along the first axis": {"x": x[:, :2], "n": n},
            "cannot hold the values of sample 1": {"x": x, "n": np.array([1, 1.5, 2])},
            "NaN or infinity in sample 1": {"x": spoiled, "n": n},
            "the array for x is empty": {"x": x[:0], "n": n},
            "different numbers of samples: 3 for x, 2 for n": {"x": x, "n": np.array([1, 2])},
            "holds one value throughout": {"x": x * 0, "n": n},
        }.items():
            with self.subTest(sentence):
                self.assertIn(sentence, self.repair(model, *self.int8(**arrays), status=2))

    def test_a_single_word_keeps_its_rank_behind_a_table(self):
        root = tf.Module()
        root.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(np.int64([7]), np.int64([1])), -1)

        @tf.function(input_signature=[tf.TensorSpec([None, 1], tf.int64, "x")])
        def serve(x):
            ids = root.table.lookup(x)
            return {"y": tf.gather([[1.0, 2], [3, 4]], tf.where(ids < 0, ids + 1, ids))}

        tf.saved_model.save(root, self.path("saved"), serve)
        self.repair(self.path("saved"), "--select-tf-ops")
        self.assertEqual(self.run_file(x=np.int64([[7]]))["y"].tolist(), [[[3, 4]]])

    def test_a_pass_that_lacks_only_a_batch_stays_in_the_next_command(self):
        lstm = k2.layers.LSTM(2)
        lstm(tf.zeros([1, 4, 3]))
        serve = tf.function(lambda x: lstm(x), input_signature=[tf.TensorSpec([None, 4, 3])])
        root = tf.Module()
        root.weights = lstm.weights
        tf.saved_model.save(root, self.path("saved"), serve)
        printed = self.repair(self.path("saved"), "--pass", "fuse-rnns", status=1)
        self.assertRegex(printed.splitlines()[-1], r"--pass fuse-rnns .*--input-shape \w+=1,4,3")

    def test_select_ops_are_advised_and_run(self):
        model = self.frozen(graph_of(lambda x: tf.nn.softsign(tf.linalg.det(x)), [1, 3, 3]))
        self.assertIn("--select-tf-ops", self.repair(model, status=1).splitlines()[-1])
        self.assertIn("--select-tf-ops", self.run_program("check", model, "--target=tflite", status=1).splitlines()[-1])
        self.assertIn("the host needs the Flex delegate, for MatrixDeterminant.", self.repair(model, "--select-tf-ops"))
        self.assertAlmostEqual(self.run_file(x=np.diag(np.float32([1, 1, 3]))[None])["y"][0], 0.75)
        unlisted = self.frozen(graph_of(tf.math.digamma, [1, 3]))
        self.assertIn("does not support Digamma", self.repair(unlisted, "--select-tf-ops", status=1))
