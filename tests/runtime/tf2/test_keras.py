"""Keras files of both generations, against Keras itself."""
import base64
import copy
import marshal
import subprocess
import sys
import zipfile
from pathlib import Path

import h5py
import keras
import numpy as np
import tf_keras
from harness import HERE, RUNTIMES, FolderTest, tf

sys.path.append(str(HERE.parent.parent / "resources/runners/keras_import"))
import keras_export  # noqa: E402
from keras_bytecode import recover, words_in  # noqa: E402
from keras_config import Inspection, OwnObjects, update_old_layers  # noqa: E402
from keras_file import KerasFile, Refusal  # noqa: E402

GENERATIONS = (tf_keras, keras)
CUSTOM_OBJECTS = """
from os import system
import keras

class Twice(keras.layers.Layer):
    def call(self, x):
        return 2 * x

def same(x):
    return x

lambdas = {"scale": lambda x: x / 4}
"""


def model_of_everything(k):
    layers = k.layers
    ids, text = k.Input((5,), dtype="int32", name="Token-Ids"), k.Input((1,), dtype="string", name="text")
    words = layers.TextVectorization(vocabulary=["good", "bad"], output_sequence_length=2)(text)
    inner = k.Sequential([k.Input((3,)), layers.BatchNormalization(moving_mean_initializer="ones"), layers.Dropout(.5)])
    masked = inner(layers.GRU(3)(layers.Embedding(7, 2, mask_zero=True)(ids)))
    pooled = layers.GlobalAveragePooling1D()(layers.Embedding(4, 2)(words))
    return k.Model({"Token-Ids": ids, "text": text}, {"state": masked, "mood": pooled})


class KerasFiles(FolderTest):
    def convert(self, name, *options, status=0):
        return self.run_program("convert", self.path(name), "-o", self.path("out-" + name.replace(".", "-")),
                                "--python", sys.executable, *options, status=status)

    def served(self, name, *options):
        self.convert(name, *options)
        self.loaded = tf.saved_model.load(self.path("out-" + name.replace(".", "-")))
        return self.loaded.signatures["serving_default"]

    def test_names_tables_masks_and_inference_mode_survive(self):
        feeds = {"Token-Ids": tf.constant([[3, 1, 6, 0, 0]]), "text": tf.constant([["bad weather"]])}
        for k in GENERATIONS:
            with self.subTest(k.__name__):
                model, name = model_of_everything(k), k.__name__ + ".keras"
                model.save(self.path(name))
                actual, expected = self.served(name)(**feeds), model(feeds, training=False)
                self.assertEqual(set(actual), {"state", "mood"})
                for key in actual:
                    np.testing.assert_allclose(actual[key], expected[key], atol=1e-5)

    def test_a_file_of_keras_2_keeps_its_hard_sigmoid_and_its_state(self):
        x = tf_keras.Input(batch_shape=(1, 2, 3), name="x")
        cell = tf_keras.layers.LSTM(2, stateful=True, recurrent_activation="hard_sigmoid", name="cell")
        model = tf_keras.Model(x, tf.math.multiply(cell(x), 2.0))
        model.save(self.path("old.h5"))
        served = self.served("old.h5")
        for _ in range(2):
            np.testing.assert_allclose(served(x=tf.ones((1, 2, 3)))[model.output_names[0]], model(tf.ones((1, 2, 3))),
                                       atol=1e-5)

    def test_bytecode_runs_only_with_consent_and_custom_objects_can_replace_it(self):
        marker = self.path("ran")

        class Twice(tf_keras.layers.Layer):
            def call(self, x):
                return 2 * x

        scale = tf_keras.layers.Lambda(lambda x, path=marker: (open(path, "w").close(), x / 2)[1], name="scale")

        def same(x):
            return x

        dense = tf_keras.layers.Dense(1, same, kernel_initializer="ones")
        tf_keras.Sequential([tf_keras.Input((1,), name="x"), dense, scale, Twice(name="y")]).save(self.path("code.h5"))
        Path(marker).unlink()
        Path(self.path("all.py")).write_text(CUSTOM_OBJECTS)
        Path(self.path("layer.py")).write_text(CUSTOM_OBJECTS.split("lambdas")[0])
        said = self.convert("code.h5", "--custom-objects", self.path("layer.py"), status=2)
        self.assertRegex(said, "scale: its function is lambda x, path: .*open")
        self.assertEqual(self.served("code.h5", "--custom-objects", self.path("all.py"))(x=tf.ones((1, 1)))["y"], 0.5)
        self.assertFalse(Path(marker).exists())
        served = self.served("code.h5", "--custom-objects", self.path("layer.py"), "--trust-code")
        self.assertEqual(served(x=tf.ones((1, 1)))["y"], 1)
        self.assertTrue(Path(marker).exists())

    def test_files_that_hold_no_whole_model_are_named_without_keras(self):
        model = tf_keras.Sequential([tf_keras.Input((1,)), tf_keras.layers.Dense(1)])
        model.save_weights(self.path("weights.h5"))
        model.save(self.path("whole.h5"))
        whole = Path(self.path("whole.h5")).read_bytes()
        Path(self.path("cut.h5")).write_bytes(whole[:len(whole) // 2])
        Path(self.path("linked.h5")).write_bytes(whole)
        with h5py.File(self.path("linked.h5"), "r+") as file:
            file["model_weights/more"] = h5py.ExternalLink(self.path("weights.h5"), "/")
        with h5py.File(self.path("table.h5"), "w") as file:
            file["rows"] = [1]
        for name, words in (("weights.h5", "weights alone"), ("cut.h5", "damaged"), ("linked.h5", "another file"),
                            ("table.h5", "no Keras model")):
            self.assertIn(words, self.convert(name, status=2))


class Exports(FolderTest):
    def export(self, model):
        interface, folder = keras_export.Interface(model, {}), self.path(model.name + type(model).__module__)
        function = keras_export.export(interface, folder)
        return interface, keras_export.verify(interface, function, {}, folder), function

    def test_lists_mixed_precision_and_state(self):
        for k in GENERATIONS:
            with self.subTest(k.__name__):
                a, b = k.Input(batch_shape=(1, None, 2), name="b a"), k.Input(batch_shape=(1, 2), name="a")
                half = k.layers.Dense(2, dtype="mixed_float16", name="half")(b)
                state = k.layers.SimpleRNN(2, stateful=True, name="state")(a)
                interface, noisy, function = self.export(k.Model([a, b], [state, half]))
                self.assertEqual(([spec.name for spec in interface.inputs], noisy), (["b_a", "a"], []))
                self.assertEqual({key: value.dtype for key, value in function.structured_outputs.items()},
                                 {"state": tf.float32, "half": tf.float16})

    def test_valid_names_keep_their_tensors_and_open_images_are_resized(self):
        inputs = {name: keras.Input((None, None, 1)) for name in ("z in", "z_in")}
        larger = keras.layers.UpSampling2D(interpolation="bilinear")(inputs["z in"])
        interface, _, function = self.export(keras.Model(inputs, {"b:0": larger, "b_0": -inputs["z_in"]}))
        results = function(z_in=tf.ones((1, 1, 1, 1)), z_in_1=tf.ones((1, 2, 3, 1)))
        self.assertEqual((results["b_0"], results["b_0_1"].shape), (-1, (1, 4, 6, 1)))
        self.assertEqual(interface.renames["input"], ['Keras\' input 1, "z in", has the key z_in_1.'])

    def test_an_export_that_differs_is_an_error_and_noise_is_not(self):
        def sequence(function):
            return tf_keras.Sequential([tf_keras.Input((2,)), tf_keras.layers.Lambda(function, name="y")])

        with self.assertRaisesRegex(Refusal, "computes another y"):
            self.export(sequence(lambda x: x + float(tf.executing_eagerly())))
        self.assertEqual(self.export(sequence(lambda x: x + tf.random.normal(tf.shape(x))))[1], ["y"])


class Configurations(FolderTest):
    def inspect(self, k, name, arguments, **more):
        layer = dict(class_name=name, config=dict(copy.deepcopy(arguments), name="inner"), **more)
        wrapper = {"class_name": "TimeDistributed", "config": {"layer": layer}}
        return Inspection({"class_name": "Sequential", "config": {"layers": [wrapper]}}, OwnObjects(k), {}, {})

    def test_all_that_is_not_of_keras_needs_consent_or_custom_objects(self):
        bytecode = {"class_name": "__lambda__", "config": {"code": ""}}

        def function(module, name):
            return {"class_name": "function", "module": module, "config": name}

        for k in GENERATIONS:
            for name, arguments, more in (
                    ("Dense", {"activation": bytecode}, {}),
                    ("Dense", {"activation": function("os", "getcwd")}, {}),
                    ("Dense", {"activation": function("builtins", "print")}, {}),
                    ("Dense", {"activation": "mine"}, {}),
                    ("Lambda", {"output_shape": bytecode}, {}),
                    ("Lambda", {"output_shape": ["", None, None], "output_shape_type": "lambda"}, {}),
                    ("Lambda", {"function": "getcwd", "function_type": "function", "module": "os"}, {}),
                    ("Lambda", {"function": function("keras.utils", "get_file")}, {}),
                    ("Lambda", {"arguments": {"f": [function("keras.config", "enable_unsafe_deserialization")]}}, {}),
                    ("Dense", {}, {"module": "this"}),
                    ("Dense", {}, {"module": "keras.utils", "registered_name": "get_file"}),
                    ("__typespec__", {}, {"module": "this", "spec_name": "TensorSpec"}),
                    ("TFOpLambda", {"function": "io.write_file"}, {}),
                    ("TensorFlowOpLayer", {"node_def": {"op": "ReadFile"}}, {}),
                    ("InstanceMethod", {"attr_name": "__class__"}, {}),
                    ("TFSMLayer", {"filepath": "elsewhere"}, {}),
                    ("TorchModuleWrapper", {}, {}),
                    ("StringLookup", {"vocabulary": "words.txt"}, {})):
                with self.subTest((k.__name__, name, arguments, more)):
                    inspection = self.inspect(k, name, arguments, **more)
                    self.assertEqual(len(inspection.code + inspection.missing), 1)
        self.assertNotIn("this", sys.modules)

    def test_what_keras_writes_of_its_own_needs_neither(self):
        for k in GENERATIONS:
            x = k.Input((4, 4))
            y = k.layers.Dense(2, k.activations.gelu, kernel_regularizer="l2")(x[:, 1:] * 2.0)
            y = k.layers.Bidirectional(k.layers.RNN(k.layers.GRUCell(2)))(k.layers.MultiHeadAttention(1, 2)(y, y))
            k.Model(x, k.layers.Activation(k.activations.relu)(y)).save(self.path("own.keras"))
            with zipfile.ZipFile(self.path("own.keras")) as archive:
                archive.extractall(self.path(k.__name__))
            file = KerasFile(Path(self.path(k.__name__)))
            inspection = Inspection(file.config, OwnObjects(k), {}, {})
            self.assertEqual(inspection.code + inspection.missing, [], k.__name__)
            k.models.load_model(str(file.rewrite()), inspection.custom_objects(), compile=False)

    def test_an_h5_file_of_keras_3_keeps_its_operations_and_axes(self):
        x, layers = keras.Input((3, 3)), keras.layers
        y = layers.Add()([layers.Softmax(axis=(1, 2))(x), (x * 2 + x)[:, ::-1]])
        model = keras.Model(x, [y, keras.ops.mean(y, axis=(1, 2)), keras.ops.concatenate([x, y], 1),
                                layers.LayerNormalization(axis=[1, 2])(y), layers.GRU(2)(layers.Masking()(x))])
        model.save(self.path("own.h5"))
        file = KerasFile(Path(self.path("own.h5")))
        inspection = Inspection(file.config, OwnObjects(keras), {}, {})
        self.assertEqual(inspection.code + inspection.missing, [])
        loaded = keras.models.load_model(str(file.rewrite()), inspection.custom_objects(), compile=False)
        value = np.float32([[[1, 2, 3], [-2, 1, 1], [0, 0, 0]]])
        for actual, expected in zip(loaded(value), model(value)):
            np.testing.assert_allclose(actual, expected, atol=1e-6)

    def test_layers_of_an_early_keras_keep_their_meaning(self):
        layers = [{"class_name": name, "config": {}} for name in ("GRU", "CuDNNGRU")]
        update_old_layers({"layers": layers})
        self.assertEqual(layers, [
            {"class_name": "GRU", "config": {"reset_after": False}},
            {"class_name": "GRU", "config": {"reset_after": True, "recurrent_activation": "sigmoid"}}])


class Bytecode(FolderTest):
    SOURCES = ["lambda x: x / 127.5 - 1.0", "lambda x: -x[:, 1:, ..., 0] ** 2 + (-2) ** 2 - (x[1:, :1, 0] - 1)",
               "lambda x: np.sum(np.transpose(x, [2, 0, 1]), axis=-1, keepdims=True) * (x.max() >= 3)",
               "def f(x): a, b = x; a = a * 2; b = b // (a + 1); return np.stack((a, b), axis=0).astype('float32')"]
    DUMP = ("import base64, marshal, sys\nfor text in sys.argv[1:]:\n"
            "    print(base64.b64encode(marshal.dumps(compile(text, 'a', 'exec').co_consts[0])).decode())")

    def test_the_recovered_source_computes_the_same(self):
        x = np.arange(24.0).reshape(2, 3, 4)
        for python in (RUNTIMES / "tf-1.10/bin/python", RUNTIMES / "tf-1.14/bin/python", sys.executable):
            dumps = subprocess.check_output([str(python), "-c", self.DUMP, *self.SOURCES]).split()
            for source, dump in zip(self.SOURCES, dumps):
                with self.subTest((python, source)):
                    codes = (marshal.loads(base64.b64decode(recover(base64.b64decode(dump))[1])),
                             compile(source, "a", "exec").co_consts[0])
                    np.testing.assert_array_equal(*(type(recover)(code, globals())(x) for code in codes))

    def test_a_branch_or_damage_gives_only_names(self):
        data = marshal.dumps((lambda x: np.abs(x) if x else x).__code__)
        self.assertIn("abs", words_in(data))
        for end in range(len(data) + 1):
            self.assertIsNone(recover(data[:end]))
