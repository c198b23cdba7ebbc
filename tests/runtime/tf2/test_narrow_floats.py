"""narrow-floats, against TensorFlow's float64 kernels."""
import keras
import tf_keras
from delivery import DeliveryTest
from harness import graph_of, noise, np, read_graph, repeat, run_in, tf, v1

X = noise(2, 6)


def dense(x, factor=1.0):
    return tf.tanh(tf.cast(x, tf.float64) @ noise(6, 6, dtype="d") * factor + noise(6, dtype="d"))


def in_doubles(form):
    return v1.graph_util.extract_sub_graph(graph_of(lambda x: tf.cast(form(x), tf.float32), X.shape), ["y"])


def ops_on_doubles(graph):
    return {node.op for node in graph.node if any(value.type == tf.float64 for value in node.attr.values())}


class NarrowFloats(DeliveryTest):
    def assert_narrowed(self, graph, *options):
        narrowed = self.repair(graph, "--target", "tflite", *options, by="narrow-floats")
        self.assertEqual(ops_on_doubles(narrowed), set())
        feeds = {"x:0": X}
        self.assert_computes(narrowed, feeds, ["y:0"], run_in("tf-2.18", graph, feeds, ["y:0"]), ["tf-2.18"])

    def test_layers_a_loop_and_a_call(self):
        forms = {"layers": lambda x: dense(dense(x)), "call": tf.function(dense),
                 "loop": lambda x: repeat(3, lambda _, h: dense(h), tf.cast(x, tf.float64)),
                 "scan": lambda x: tf.scan(lambda total, row: tf.tanh(total + row), dense(x))}
        for name, form in forms.items():
            with self.subTest(name):
                self.assert_narrowed(in_doubles(form), "--pass", "narrow-floats")

    def test_unasked_only_plain_layers_are_narrowed(self):
        self.assert_narrowed(in_doubles(lambda x: dense(dense(x))))
        forms = {"may lose digits": lambda x: dense(x) + 1e9 - 1e9,
                 "may need the digits": lambda x: tf.floor(dense(x) * 9),
                 "belongs to no layer": lambda x: tf.cast(x, tf.float64) * 0.1}
        for reason, form in forms.items():
            with self.subTest(reason):
                self.assert_declined(in_doubles(form), reason, "--target", "tflite")

    def test_weights_are_computed_before_they_are_rounded(self):
        graph = in_doubles(lambda x: dense(x, tf.constant(1e9 + 0.5, tf.float64) - 1e9))
        self.assert_narrowed(graph, "--pass", "narrow-floats")

    def test_a_weight_that_float32_cannot_hold_is_declined(self):
        self.assert_declined(in_doubles(lambda x: dense(x, 1e60)), "which float32 cannot", "--pass", "narrow-floats")

    def test_inputs_and_outputs_keep_their_dtypes(self):
        with tf.Graph().as_default() as graph:
            tf.identity(dense(v1.placeholder(tf.float64, X.shape, "x")), "y")
        narrowed = self.repair(graph.as_graph_def(), "--pass", "narrow-floats")
        self.assertEqual(ops_on_doubles(narrowed), {"Placeholder", "Cast"})
        feeds = {"x:0": X.astype("d")}
        expected = run_in("tf-2.18", graph.as_graph_def(), feeds, ["y:0"])
        self.assert_computes(narrowed, feeds, ["y:0"], expected, ["tf-2.18"])

    def test_models_of_keras_reach_tensorflow_lite(self):
        for library in (tf_keras, keras):
            with self.subTest(library.__name__):
                layers = library.layers
                model = library.Sequential([
                    library.Input((4, 3), 1, dtype="float64", name="x"), layers.Conv1D(5, 2, dtype="float64"),
                    layers.BatchNormalization(dtype="float64"), layers.GRU(4, dtype="float64"),
                    layers.Dense(2, "softmax", dtype="float64")])
                model(np.zeros((1, 4, 3)))
                model.export(self.path(library.__name__))
                self.deliver(self.path(library.__name__), "tflite", "--pass", "narrow-floats", "--input-shape",
                             "serving_default_x=1,4,3")
                self.assertLessEqual(ops_on_doubles(read_graph(self.path("out.pb"))), {"Placeholder", "Cast"})
