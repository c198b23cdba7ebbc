"""Models that are split between the host and a consumer."""
import json
import subprocess
from pathlib import Path

from harness import RUNTIMES, FolderTest, graph_of, noise, np, openvino_library, ops_of, read_graph, run_in, tf, v1

PYTHON = RUNTIMES / "tf-2.18/bin/python"
RUNTIME_OF = {"tflite": PYTHON, "opencv": RUNTIMES / "opencv/bin/python", "openvino": openvino_library()}
FORWARD = """import cv2, numpy, sys
net, (file, *names) = cv2.dnn.readNetFromTensorflow(sys.argv[1]), sys.argv[2:]
for name, value in numpy.load(file).items():
    net.setInput(numpy.ascontiguousarray(value.transpose(0, 3, 1, 2)), name)
values = net.forward(names if names[1:] else net.getUnconnectedOutLayersNames())
numpy.savez(file, *[value.transpose(0, 2, 3, 1) if value.ndim == 4 else value for value in values])
"""


def convolve(x, channels):
    return tf.nn.conv2d(x, noise(3, 3, x.shape[-1], channels), 1, "SAME")


def beyond_consumers(x):
    return tf.math.zeta(2 + tf.sigmoid(x), 1.5)


def two_stages():
    """It proposes the images that are not blank. A padded row would show in the total."""
    with tf.Graph().as_default() as graph:
        features = convolve(v1.placeholder(tf.float32, [3, 4, 5, 2], "x"), 3)
        proposals = beyond_consumers(tf.boolean_mask(features, tf.reduce_max(tf.abs(features), [1, 2, 3]) > 0))
        scores = tf.reshape(convolve(proposals, 2), [-1, 40]) @ noise(40, 3) + 1
        tf.identity(tf.nn.softmax(scores), "y")
        tf.identity(tf.reduce_sum(scores, 0) + noise(3), "total")
    return graph.as_graph_def()


class Split(FolderTest):
    def split(self, model, target, *options, output="out.pb", status=0):
        if isinstance(model, v1.GraphDef):
            Path(self.path("in.pb")).write_bytes(model.SerializeToString())
            model = self.path("in.pb")
        printed = self.run_program("repair", model, "--target", target, "--split", "-o", self.path(output), "--json",
                                   "--verify", "--runtime", RUNTIME_OF[target], "--python", PYTHON, *options,
                                   status=status)
        return json.JSONDecoder().raw_decode(printed[printed.index("{"):])[0]

    def test_two_networks_around_the_host_are_converted_and_verified_as_a_chain(self):
        model = graph_of(lambda x: convolve(beyond_consumers(convolve(x, 4)), 2), [1, 6, 7, 3])
        report = self.split(model, "tflite", output="out.tflite")
        self.assertEqual([(Path(part["file"]).name, part["runs_in"]) for part in report["parts"]],
                         [("out.tflite", "tflite"), ("out.part2.pb", "tensorflow"), ("out.part3.tflite", "tflite")])
        self.assertEqual(report["verification"]["verdict"], "passed")
        self.assertEqual(Path(self.path("out.part3.tflite")).read_bytes()[4:8], b"TFL3")

    def test_a_part_that_its_consumer_gets_wrong_fails_the_chain(self):
        Path(self.path("negate.lua")).write_text('rewrite "Tanh" { function(x) return -x end }')
        model = graph_of(lambda x: beyond_consumers(tf.tanh(convolve(x, 4))), [1, 6, 7, 3])
        report = self.split(model, "openvino", "--script", self.path("negate.lua"), status=1)
        self.assertEqual(report["verification"]["outputs"]["y"]["verdict"], "differs")
        self.assertEqual(sorted(path.name for path in Path(self.folder).glob("out*")), [])

    def test_layers_are_freed_from_a_loop_that_the_target_cannot_run(self):
        def each(image):
            return beyond_consumers(convolve(image[None], 2)[0])
        report = self.split(graph_of(lambda x: tf.map_fn(each, x), [1, 6, 7, 3]), "opencv")
        self.assertEqual(report["verification"]["verdict"], "passed")
        for part in report["parts"]:
            self.assertEqual("Conv2D" in ops_of(read_graph(part["file"])), part["runs_in"] == "opencv")

    def test_a_vocabulary_goes_into_the_part_that_reads_it(self):
        Path(self.path("words.txt")).write_bytes(b"the\r\ncat\r\nsat\r\n")
        model = tf.Module()
        model.table = tf.lookup.StaticHashTable(
            tf.lookup.TextFileInitializer(self.path("words.txt"), tf.string, -2, tf.int64, -1), 3)
        model.rows = tf.Variable(noise(4, 5))

        @tf.function(input_signature=[tf.TensorSpec([1, 3], tf.string, "words")])
        def serve(words):
            return {"scores": tf.reduce_sum(tf.gather(model.rows, model.table.lookup(words)), 1) @ noise(5, 2)}
        tf.saved_model.save(model, self.path("saved"), serve)
        words = np.array([[b"sat", b"dog", b"cat"]])
        np.savez(self.path("words.npz"), words=words)
        report = self.split(self.path("saved"), "openvino", "--inputs", self.path("words.npz"))
        self.assertEqual(report["verification"]["verdict"], "passed")
        host = report["parts"][0]
        with tf.Graph().as_default(), v1.Session() as session:
            v1.import_graph_def(read_graph(host["file"]), name="")
            session.run(host["init"])
            ids = session.run(host["outputs"][0] + ":0", {host["inputs"][0] + ":0": words})
        self.assertEqual(ids.tolist(), [[2, 3, 1]])

    def run_as_listed(self, parts, known):
        """As a host would that has only the JSON."""
        for part in parts:
            feeds = {name: known[name] for name in part["inputs"]}
            if part["runs_in"] == "tensorflow":
                values = run_in("tf-2.18", read_graph(part["file"]), {name + ":0": feeds[name] for name in feeds},
                                [name + ":0" for name in part["outputs"]])
            else:
                np.savez(self.path("io.npz"), **feeds)
                subprocess.run([RUNTIME_OF["opencv"], "-c", FORWARD, part["file"], self.path("io.npz"),
                                *part["outputs"]], check=True)
                values = list(np.load(self.path("io.npz")).values())
            known.update(zip(part["outputs"], values))
        return known

    def test_a_second_stage_runs_on_any_number_of_proposals(self):
        report = self.split(two_stages(), "opencv")
        self.assertEqual([part["runs_in"] for part in report["parts"]], ["opencv", "tensorflow"] * 2)
        self.assertEqual(report["verification"]["verdict"], "passed")
        for count in 0, 1, 2:
            images = np.abs(noise(3, 4, 5, 2)) * (np.arange(3, dtype="f") < count).reshape(3, 1, 1, 1)
            expected = run_in("tf-2.18", two_stages(), {"x:0": images}, ["y:0", "total:0"])
            self.assertEqual(len(expected[0]), count)
            known = self.run_as_listed(report["parts"], {"x": images})
            for name, wanted in zip(("y", "total"), expected):
                self.assertEqual(known[name].shape, wanted.shape)
                np.testing.assert_allclose(known[name], wanted, atol=1e-4)

    def test_no_proposals_get_through_the_converted_parts(self):
        np.savez(self.path("blank.npz"), x=np.zeros([3, 4, 5, 2], "f"))
        for target, output in ("tflite", "out.tflite"), ("openvino", "ir.xml"):
            with self.subTest(target):
                report = self.split(two_stages(), target, "--inputs", self.path("blank.npz"), output=output)
                self.assertEqual([part["runs_in"] for part in report["parts"]], [target, "tensorflow"] * 2)
                self.assertEqual({name: found["verdict"] for name, found in report["verification"]["outputs"].items()},
                                 {"total": "agrees", "y": "not-compared"}, "y is empty in both")

    def saved(self, serve, model=None):
        signature = tf.function(serve, input_signature=[tf.TensorSpec([None], tf.string, "given")])
        tf.saved_model.save(model or tf.Module(), self.path("saved"), signature)
        return self.path("saved")

    def assert_verified_on_seeded_strings(self, model, told):
        """And not blindly: with a Tanh that is wrong, the chain differs."""
        report = self.split(model, "openvino")["verification"]
        self.assertEqual(report["verdict"], "passed")
        self.assertIn(told, json.dumps(report))
        Path(self.path("negate.lua")).write_text('rewrite "Tanh" { function(x) return -x end }')
        report = self.split(model, "openvino", "--script", self.path("negate.lua"), status=1)["verification"]
        self.assertEqual({output["verdict"] for output in report["outputs"].values()}, {"differs"})

    def test_sentences_are_made_of_the_vocabulary(self):
        model = tf.Module()
        model.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["red", "fox"], [1, 2]), 0)
        # Words outside of the vocabulary would hide the fault.
        rows = noise(3, 5) * [[0], [1], [1]]

        def serve(text):
            ids = model.table.lookup(tf.strings.split(tf.strings.lower(text))).to_tensor(shape=[None, 6])
            return tf.tanh(tf.reduce_sum(tf.gather(rows.astype("f"), ids), 1) @ noise(5, 2))
        self.assert_verified_on_seeded_strings(self.saved(serve, model), "some of the 2 words of its tables")

    def test_examples_have_each_feature_that_is_parsed(self):
        def serve(examples):
            parsed = tf.io.parse_example(examples, {
                "size": tf.io.FixedLenFeature([3], tf.float32), "kind": tf.io.FixedLenFeature([], tf.int64),
                "tags": tf.io.VarLenFeature(tf.float32), "picture": tf.io.FixedLenFeature([], tf.string)})
            pixels = tf.map_fn(lambda file: tf.reduce_mean(tf.cast(tf.io.decode_jpeg(file, 3), tf.float32), [0, 1]),
                               parsed["picture"], fn_output_signature=tf.TensorSpec([3]))
            tags = tf.reduce_sum(tf.sparse.to_dense(parsed["tags"]), 1, keepdims=True)
            features = parsed["size"] * tf.gather(noise(2, 3), parsed["kind"]) * tags * pixels / 255
            return tf.tanh(features @ noise(3, 2))
        self.assert_verified_on_seeded_strings(self.saved(serve), "tf.Examples with 4 features")

    def test_an_assertion_in_a_loop_leaves_the_loop_whole(self):
        def step(at, value):
            with tf.control_dependencies([tf.raw_ops.Assert(condition=at < 9, data=[at])]):
                return at + 1, value * 2
        v1.disable_control_flow_v2()
        self.addCleanup(v1.enable_control_flow_v2)
        model = graph_of(lambda x: tf.while_loop(lambda at, _: at < 3, step, (0, x))[1], [2])
        repaired = self.repair(model, "--no-auto", "--pass", "drop-assertions")
        self.assertNotIn("Assert", ops_of(repaired))
        np.testing.assert_array_equal(run_in("tf-2.18", repaired, {"x:0": noise(2)}, ["y:0"])[0], noise(2) * 8)
