import re
import subprocess
import sys
from pathlib import Path

import keras
from harness import HERE, FolderTest, noise, np, ops_of, read_graph, tf, v1
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

VALUE = noise(2, 3)


class Model(tf.Module):
    def __init__(self):
        self.kernel = tf.Variable(noise(3, 3), name="kernel")
        self.bias = tf.Variable(noise(3), name="bias")
        self.words = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([1, 2], [0.5, 0.25]), 0.0)

    @tf.function(input_signature=[tf.TensorSpec((None, 3), name="x")])
    def plain(self, x):
        for _ in tf.range(3):
            x = tf.tanh(tf.nn.bias_add(x @ self.kernel, self.bias))
        return {"y": tf.cond(tf.reduce_sum(x) > -99, lambda: x @ self.kernel * 2.0, lambda: x)}

    @tf.function(input_signature=[tf.TensorSpec((None, 3), name="x")])
    def with_table(self, x):
        return {"y": x @ self.kernel * self.words.lookup(tf.constant(2))}


class Variables(FolderTest):
    def export(self, function):
        model = Model()
        tf.saved_model.save(model, self.path("model"), signatures=getattr(model, function))
        return getattr(model, function)(VALUE)["y"].numpy()

    def assert_serves(self, folder, expected):
        self.loaded = tf.saved_model.load(self.path(folder))
        predict = self.loaded.signatures["serving_default"]
        (actual,) = predict(tf.constant(VALUE)).values()
        np.testing.assert_allclose(actual, expected, atol=1e-6)
        return predict

    def test_freeze_variables_in_functions(self):
        expected = self.export("plain")
        self.run_program("repair", self.path("model"), "--pass", "freeze", "-o", self.path("out.pb"))
        frozen = read_graph(self.path("out.pb"))
        self.assertEqual([op for op in ops_of(frozen) if "Var" in op], [])
        self.assert_computes(frozen, {"serving_default_x:0": VALUE}, ["StatefulPartitionedCall:0"], [expected],
                             ["tf-2.18"])

    def test_a_frozen_saved_model_loads_without_its_init_op_even_if_it_had_no_weights(self):
        for name, weight in (("weighted", lambda: v1.Variable(2.0)), ("bare", lambda: 2.0)):
            with tf.Graph().as_default(), v1.Session() as session:
                x = v1.placeholder(tf.float32, (None, 3), "x")
                y, label = x * weight(), v1.Variable("")
                session.run(v1.global_variables_initializer())
                v1.saved_model.simple_save(session, self.path(name), {"x": x}, {"y": y}, tf.group(label.assign("a")))
            self.run_program("repair", self.path(name), "--pass", "freeze", "-o", self.path(name + "-frozen"))
            self.assert_serves(name + "-frozen", VALUE * 2)
            self.run_program("verify", self.path(name + "-frozen"), "--against", self.path(name), "--python",
                             sys.executable)

    def test_a_frozen_saved_model_still_fills_its_table(self):
        expected = self.export("with_table")
        self.run_program("repair", self.path("model"), "--pass", "freeze", "-o", self.path("out"))
        self.assertEqual(self.assert_serves("out", expected).variables, ())

    def test_unfrozen_weights_train_as_the_manual_shows(self):
        expected = self.export("plain")
        self.run_program("repair", self.path("model"), "--pass", "freeze", "-o", self.path("frozen.pb"))
        self.run_program("repair", self.path("frozen.pb"), "--pass", "unfreeze", "--format", "saved-model", "-o",
                         self.path("trainable"))
        self.assertEqual(len(self.assert_serves("trainable", expected).trainable_variables), 2)
        (example,) = re.findall(r"```python\n(.*?)```", (HERE.parent.parent / "docs/variables.md").read_text(), re.S)
        np.savez(self.path("data.npz"), x=VALUE, y=expected + 0.1)
        printed = subprocess.check_output([sys.executable, "-c", example], cwd=self.folder, text=True)
        losses = [float(line) for line in printed.split()]
        self.assertLess(losses[-1], losses[0] / 2)

    def test_unfreeze_finds_the_weights_that_keras_had(self):
        layers = keras.layers
        image = keras.Input((6, 6, 3))
        h = layers.BatchNormalization(scale=False)(layers.Conv2DTranspose(4, 2)(layers.SeparableConv2D(2, 3)(image)))
        h = layers.PReLU()(layers.Conv1D(8, 2, dilation_rate=2)(layers.Reshape((25, 4))(h)))
        h = layers.BatchNormalization()(layers.LayerNormalization()(layers.MultiHeadAttention(2, 3)(h, h)))
        model = keras.Model(image, layers.Dense(2, "gelu")(h))
        concrete = tf.function(model).get_concrete_function(tf.TensorSpec((1, 6, 6, 3)))
        graph = convert_variables_to_constants_v2(concrete).graph.as_graph_def()
        Path(self.path("in.pb")).write_bytes(graph.SerializeToString())
        self.run_program("repair", self.path("in.pb"), "--pass", "unfreeze", "--format", "saved-model", "-o",
                         self.path("out"))
        loaded = tf.saved_model.load(self.path("out"))
        self.assertCountEqual([(tuple(weight.shape), weight.trainable) for weight in loaded.variables],
                              [(tuple(weight.shape), weight.trainable) for weight in model.weights])

    def test_unfreeze_into_a_meta_graph_with_a_choice(self):
        with tf.Graph().as_default() as graph:
            x = v1.placeholder(tf.float32, (2, 3), "x")
            x = x @ tf.constant(noise(3, 4), name="first") @ tf.constant(noise(4, 2), name="second")
            tf.identity(x * tf.constant(3.0, name="scale"), "y")
        Path(self.path("in.pb")).write_bytes(graph.as_graph_def().SerializeToString())
        self.run_program("repair", self.path("in.pb"), "--pass", "unfreeze:except=^f,also=scale", "-o",
                         self.path("out.meta"))
        with tf.Graph().as_default(), v1.Session() as session:
            saver = v1.train.import_meta_graph(self.path("out.meta"))
            saver.restore(session, self.path("out"))
            self.assertEqual([variable.op.name for variable in v1.trainable_variables()], ["second", "scale"])
            saver.restore(session, saver.save(session, self.path("again"), write_meta_graph=False))
            np.testing.assert_allclose(session.run("y:0", {"x:0": VALUE}), VALUE @ noise(3, 4) @ noise(4, 2) * 3,
                                       atol=1e-5)
