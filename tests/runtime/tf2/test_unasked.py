"""What the automatic repairs keep: state, noise, signatures and flags, over several runs and for every value."""
import json
from pathlib import Path

import keras
import tf_keras

from harness import RUNTIMES, FolderTest, noise, np, read_graph, run_in, tf, v1


def run_frozen(path, fetches, feeds):
    return run_in("tf-2.18", read_graph(path), feeds, fetches)


class Unasked(FolderTest):
    def repair_json(self, model, *options, status=0):
        printed = self.run_program("repair", model, "-o", self.path("out.pb"), "--json", *options, status=status)
        self.assertEqual(Path(self.path("out.pb")).exists(), status == 0)
        return json.JSONDecoder().raw_decode(printed[printed.index("{"):])[0]

    def assert_streams(self, report, x_name, y_name, frames, expected):
        """Feeds each state what the run before gave."""
        lines = [line.split() for step in report["passes"] for line in step["printed"].splitlines()]
        states = {words[0]: words[-1] for words in lines if words[1:3] == ["starts", "from"]}
        shapes = {node.name: [size.size for size in node.attr["shape"].shape.dim]
                  for node in read_graph(self.path("out.pb")).node}
        values = [np.zeros(shapes[name], np.float32) for name in states]
        for frame, wanted in zip(frames, expected):
            feeds = {x_name + ":0": frame, **{name + ":0": value for name, value in zip(states, values)}}
            fetches = [name + ":0" for name in (y_name, *states.values())]
            actual, *values = run_frozen(self.path("out.pb"), fetches, feeds)
            np.testing.assert_allclose(actual, wanted, atol=1e-5)

    def assert_offers_to_expose(self, report):
        self.assertEqual(report["findings"][0]["repairs"][0], "expose-state")

    def test_a_stateful_gru_keeps_its_memory(self):
        model = tf_keras.Sequential([tf_keras.layers.GRU(5, stateful=True, batch_input_shape=(1, 2, 3), name="gru"),
                                     tf_keras.layers.Dense(2)])
        tf.saved_model.save(model, self.path("saved"))
        frames = [noise(1, 2, 3) * factor for factor in (1, -2, 3)]
        expected = [model(frame).numpy() for frame in frames]
        self.assert_offers_to_expose(self.repair_json(self.path("saved"), "--target", "opencv", status=1))
        outlooks = self.run_program("check", self.path("saved"), "--target", "all", status=1)
        self.assertRegex(outlooks, "OpenCV.*your consent to: Make state an input and an output")
        report = self.repair_json(self.path("saved"), "--target", "opencv", "--pass", "expose-state")
        self.assert_streams(report, "serving_default_gru_input", "StatefulPartitionedCall", frames, expected)

    def test_cells_that_read_their_state_in_a_call_are_exposed_in_one_step(self):
        module = tf.Module()
        module.states = [tf.Variable(tf.zeros((1, 3))) for _ in range(2)]
        cell = tf.function(lambda x, state: tf.tanh(x + state))

        def serve(x):
            for state in module.states:
                x = cell(x, state)
                state.assign(x)
            return x
        module.serve = tf.function(serve, input_signature=[tf.TensorSpec((1, 3), name="x")])
        tf.saved_model.save(module, self.path("saved"), signatures=module.serve)
        frames = [noise(1, 3) * factor for factor in (1, -2, 3)]
        expected = [module.serve(frame).numpy() for frame in frames]
        report = self.repair_json(self.path("saved"), "--pass", "expose-state")
        self.assert_streams(report, "serving_default_x", "StatefulPartitionedCall", frames, expected)

    def test_freezing_keeps_an_update_that_the_host_runs(self):
        frames = [noise(1, 3) * factor for factor in (1, -2, 3)]
        with tf.Graph().as_default(), v1.Session() as session:
            x, state = v1.placeholder(tf.float32, (1, 3), "x"), v1.get_variable("state", initializer=tf.zeros((1, 3)))
            hidden = tf.tanh(x + state)
            y, update = tf.identity(hidden * 2, "y"), v1.assign(state, hidden, name="update")
            session.run(state.initializer)
            v1.train.Saver().save(session, self.path("model"))
            expected = [session.run([y, update], {x: frame})[0] for frame in frames]
        self.assert_offers_to_expose(self.repair_json(self.path("model.meta"), status=1))
        report = self.repair_json(self.path("model.meta"), "--pass", "expose-state")
        self.assert_streams(report, "x", "y", frames, expected)

    def test_a_ring_buffer_and_a_slice_become_outputs(self):
        module = tf.Module()
        module.ring, module.last = tf.Variable(tf.zeros((3, 2))), tf.Variable(tf.zeros((2, 2)))

        def serve(x):
            module.ring.scatter_add(tf.IndexedSlices(x, tf.argmax(x, 1)))
            module.last[1:].assign(x + module.last[1:] / 2)
            return tf.reduce_sum(module.ring * [[1], [2], [3]], 0, keepdims=True) + module.last
        module.serve = tf.function(serve, input_signature=[tf.TensorSpec((1, 2), name="x")])
        tf.saved_model.save(module, self.path("saved"), signatures=module.serve)
        frames = [noise(1, 2) * factor for factor in (1, -2, 3)]
        expected = [module.serve(frame).numpy() for frame in frames]
        report = self.repair_json(self.path("saved"), "--pass", "expose-state")
        self.assert_streams(report, "serving_default_x", "StatefulPartitionedCall", frames, expected)

    def test_noise_behind_an_augmentation_goes_only_when_asked(self):
        class Explore(keras.layers.Layer):
            def __init__(self):
                super().__init__()
                self.seeds = keras.random.SeedGenerator(1)

            def call(self, action):
                return keras.ops.clip(action + keras.random.normal(keras.ops.shape(action), seed=self.seeds), -1, 1)
        layers = keras.layers
        for first, status in ((layers.Identity(), 1), (layers.RandomFlip(), 0)):
            model = keras.Sequential([keras.Input((4, 4, 3), batch_size=1), first, layers.Flatten(), layers.Dense(2),
                                      Explore()])
            model.export(self.path("saved"), verbose=False)
            self.repair_json(self.path("saved"), "--target", "tflite", status=1)
            self.repair_json(self.path("saved"), "--target", "tflite", "--pass", "remove-augmentation", status=status)

    def test_keras_own_augmentation_and_dropout_go(self):
        layers = keras.layers
        model = keras.Sequential([keras.Input((6, 6, 3), batch_size=2, name="x"), layers.RandomBrightness(0.2),
                                  layers.RandomTranslation(0.1, 0.1), layers.RandomFlip(), layers.Conv2D(2, 3),
                                  layers.TimeDistributed(layers.BatchNormalization()), layers.Dropout(0.3)])
        model.export(self.path("saved"), verbose=False)
        self.repair_json(self.path("saved"), "--target", "tflite")
        images = noise(2, 6, 6, 3)
        (actual,) = run_frozen(self.path("out.pb"), ["StatefulPartitionedCall_1:0"], {"serving_default_x:0": images})
        np.testing.assert_allclose(actual, model(images, training=False), atol=1e-5)

    def save_signatures(self, second):
        module = tf.Module()
        module.first, module.second = tf.Variable(noise(3, 3)), tf.Variable(noise(3, 3) * 2)
        spec = [tf.TensorSpec((1, 3), name="x")]
        signatures = {"serving_default": tf.function(lambda x: {"y": x @ module.first}, input_signature=spec),
                      "other": tf.function(lambda x: {"y": second(module, x)}, input_signature=spec)}
        tf.saved_model.save(module, self.path("saved"), signatures=signatures)
        Path(self.path("out.pb")).unlink(missing_ok=True)

    def test_a_signature_goes_only_if_it_is_a_twin(self):
        self.save_signatures(lambda module, x: x @ module.first)
        self.repair_json(self.path("saved"), "--target", "openvino")
        self.assertNotIn("other_x", [node.name for node in read_graph(self.path("out.pb")).node])

        self.save_signatures(lambda module, x: x @ module.second)
        report = self.repair_json(self.path("saved"), "--target", "openvino", status=1)
        self.assertIn("--pass freeze:signature=NAME", report["passes"][-1]["declined"][0])
        self.repair_json(self.path("saved"))
        (actual,) = run_frozen(self.path("out.pb"), ["StatefulPartitionedCall:0"], {"other_x:0": noise(1, 3)})
        np.testing.assert_allclose(actual, noise(1, 3) @ (noise(3, 3) * 2), atol=1e-5)

    def test_opencv_is_not_given_the_inputs_of_two_signatures(self):
        module = tf.Module()
        module.kernel = tf.Variable(noise(6, 3))
        calls = {"serving_default": lambda x: x @ module.kernel, "other": lambda x: tf.nn.softmax(x @ module.kernel)}
        spec = tf.TensorSpec((2, 6), name="x")
        tf.saved_model.save(module, self.path("saved"),
                            {name: tf.function(call).get_concrete_function(spec) for name, call in calls.items()})
        report = self.repair_json(self.path("saved"), "--target", "opencv", status=1)
        self.assertIn("--pass freeze:signature=NAME", json.dumps(report["passes"]))
        self.repair_json(self.path("saved"), "--target", "opencv", "--pass", "freeze:signature=other")
        nodes = read_graph(self.path("out.pb")).node
        self.assertEqual([node.name for node in nodes if node.op == "Placeholder"], ["other_x"])

    def test_a_signature_that_changes_variables_is_the_users_to_drop(self):
        self.save_signatures(lambda module, x: module.first.assign_add(x * tf.ones((3, 1))))
        self.repair_json(self.path("saved"), status=1)
        self.repair_json(self.path("saved"), "--pass", "freeze:signature=serving_default")

    def test_opencv_unpools_one_image_and_is_not_promised_more(self):
        for batch, status in ((2, 1), (1, 0)):
            with tf.Graph().as_default() as graph:
                x = v1.placeholder(tf.float32, (batch, 5, 7, 3), "x")
                image = tf.nn.relu(tf.nn.conv2d(x, noise(3, 3, 3, 2), 1, "SAME"))
                pooled = tf.nn.max_pool2d(image, 2, 2, "SAME")
                tf.reduce_mean(pooled, [1, 2], name="means")
                window = [1, 2, 2, 1]
                tf.tanh(tf.raw_ops.MaxPoolGrad(orig_input=image, orig_output=pooled, grad=tf.sigmoid(pooled),
                                               ksize=window, strides=window, padding="SAME"), "mask")
            Path(self.path("in.pb")).write_bytes(graph.as_graph_def().SerializeToString())
            self.repair_json(self.path("in.pb"), "--target", "opencv", status=status)
        printed = self.run_program("verify", self.path("out.pb"), "--against", self.path("in.pb"), "--target", "opencv",
                                   "--runtime", RUNTIMES / "opencv/bin/python",
                                   "--python", RUNTIMES / "tf-2.18/bin/python")
        self.assertIn("mask", printed)
