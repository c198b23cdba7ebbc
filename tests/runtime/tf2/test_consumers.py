"""Whole models for TensorFlow Lite, OpenCV and OpenVINO. tests/consumers has their ops and forms."""
import json
import os
import subprocess
from pathlib import Path
from unittest import mock

import keras

from delivery import PYTHON, RUNTIME_OF, DeliveryTest
from harness import FolderTest, graph_of, noise, np, ops_of, read_graph, run_in, tf, v1

raw = tf.raw_ops


def running_sum(x):
    steps = x.shape[0]
    rows = tf.TensorArray(tf.float32, steps).unstack(x)

    def step(at, total, sums):
        total = tf.tanh(total + rows.read(at))
        return at + 1, total, sums.write(at, total)
    return tf.while_loop(lambda at, *_: at < steps, step, (0, x[0], tf.TensorArray(tf.float32, steps)))[2].stack()


class Consumers(DeliveryTest):
    def run_in_opencv(self, graph_def, blob):
        np.save(self.path("blob.npy"), blob)
        code = ("import sys, cv2, numpy; net = cv2.dnn.readNetFromTensorflow(sys.argv[1]); "
                "net.setInput(numpy.load(sys.argv[2])); numpy.save(sys.argv[2], net.forward())")
        subprocess.run([RUNTIME_OF["opencv"], "-c", code, self.write(graph_def), self.path("blob.npy")], check=True)
        return np.load(self.path("blob.npy"))

    def export(self, model):
        model.export(self.path("saved"), verbose=False)
        return self.path("saved")

    def test_verify_runs_a_model_with_two_outputs_in_each(self):
        with tf.Graph().as_default() as graph:
            image = v1.placeholder(tf.float32, [1, 6, 8, 3], "x")
            features = tf.nn.bias_add(tf.nn.conv2d(image, noise(3, 3, 3, 4), 1, "SAME"), noise(4))
            tf.identity(1 - tf.nn.softmax(features), "classes")
            tf.identity(tf.reduce_mean(features, [1, 2]), "means")
        for target, name in (("tflite", "TensorFlow Lite 2.18"), ("opencv", "OpenCV 4.13"), ("openvino", "OpenVINO")):
            with self.subTest(target):
                self.assertIn(name, self.deliver(self.write(graph.as_graph_def()), target).split("Passed")[-1])

    def export_function(self, compute):
        module = tf.Module()
        module.serve = tf.function(compute, input_signature=[tf.TensorSpec((2, 5), name="x")])
        tf.saved_model.save(module, self.path("saved"), signatures=module.serve)
        return self.path("saved")

    def test_an_output_that_passes_an_input_on(self):
        model = self.write(graph_of(lambda x: x, (1, 6, 8, 3)))
        for target in ("opencv", "openvino"):
            with self.subTest(target):
                self.assertIn("not known", self.run_program("check", model, "--target", target, status=1))
                self.deliver(model, target)

    def test_a_constant_output_gets_into_openvino(self):
        saved = self.export_function(lambda x: {"scores": tf.tanh(x), "anchors": tf.constant(noise(2, 7))})
        self.run_program("verify", saved, "--target", "openvino", "--runtime", RUNTIME_OF["openvino"], "--python",
                         PYTHON, status=1)
        self.assertIn("is a constant", self.run_program("check", saved, "--target", "openvino", status=1))
        self.deliver(saved, "openvino", output="fixed")

    def test_a_saved_model_without_variables_loses_its_saver_for_opencv(self):
        self.deliver(self.export_function(lambda x: {"y": tf.tanh(x @ noise(5, 4))}), "opencv")

    def test_a_graph_of_constants_is_refused_as_foretold(self):
        with tf.Graph().as_default() as graph:
            tf.constant(noise(2, 3), name="w")
            tf.constant(noise(3), name="b")
        self.assert_misconverts(graph.as_graph_def(), noise(2, 3), noise(2, 3))
        forward = "import cv2, sys; cv2.dnn.readNetFromTensorflow(sys.argv[1]).forward()"
        model = self.write(graph.as_graph_def())
        refusal = subprocess.run([RUNTIME_OF["opencv"], "-c", forward, model], capture_output=True, text=True).stderr
        self.assertIn("no-output", self.run_program("explain", model, refusal))

    def test_a_passed_verification_settles_what_the_rules_do_not_know(self):
        model = self.write(graph_of(lambda x: tf.sign(x) % 3, (2, 2)))
        self.assertIn("not known", self.run_program("repair", model, "--target", "openvino", "--no-auto", "--dry-run",
                                                    status=1))
        self.deliver(model, "openvino", "--no-auto")

    def test_a_long_loop_over_tensor_arrays_stays_a_loop(self):
        v1.disable_control_flow_v2()
        self.addCleanup(v1.enable_control_flow_v2)
        self.deliver(self.write(graph_of(running_sum, (16000, 2))), "tflite")
        self.assertEqual(ops_of(read_graph(self.path("out.pb"))).count("Tanh"), 1)

    def test_an_input_shape_reaches_the_converter_through_a_saved_model(self):
        model = keras.Sequential([keras.Input((None, 3), name="x"), keras.layers.LSTM(4)])
        self.run_program("repair", self.export(model), "--target", "tflite", "-o", self.path("fixed"),
                         "--input-shape", "serving_default_x=2,16000,3")
        interpreter = tf.lite.Interpreter(
            model_content=tf.lite.TFLiteConverter.from_saved_model(self.path("fixed")).convert())
        self.assertEqual(list(interpreter.get_input_details()[0]["shape_signature"]), [2, 16000, 3])
        (result,) = interpreter.get_signature_runner()(x=noise(2, 16000, 3)).values()
        np.testing.assert_allclose(result, model.predict(noise(2, 16000, 3), verbose=0), atol=1e-4)

    def test_augmentation_and_the_layers_behind_it_are_switched_off(self):
        layers = keras.layers
        model = keras.Sequential([
            keras.Input((6, 8, 3), name="x"), layers.RandomFlip(), layers.RandomTranslation(0.2, 0.2),
            layers.RandomBrightness(0.2), layers.RandomContrast(0.2), layers.GaussianNoise(1), layers.Conv2D(4, 3),
            layers.BatchNormalization(moving_mean_initializer="ones"), layers.Dropout(0.5), layers.Flatten()])
        saved = self.export(model)
        self.assertIn("[training-mode]", self.run_program("check", saved))
        self.run_program("repair", saved, "--pass", "remove-augmentation", "-o", self.path("out.pb"))
        self.assert_computes(read_graph(self.path("out.pb")), {"serving_default_x:0": noise(2, 6, 8, 3)},
                             ["StatefulPartitionedCall_1:0"], [model(noise(2, 6, 8, 3), training=False)], ["tf-2.18"])

    def test_an_nchw_input_with_more_channels_than_rows_gets_into_opencv(self):
        def normalized(x):
            weights = [np.abs(noise(5)) + shift for shift in range(4)]
            return v1.nn.fused_batch_norm(x, *weights, data_format="NCHW", is_training=False)[0]
        self.deliver(self.write(graph_of(normalized, (1, 5, 3, 4))), "opencv")

    def test_opencv_takes_and_gives_nchw_images_as_they_are(self):
        def biased(x):
            return tf.nn.bias_add(x, noise(4), "NCHW")

        def through_nhwc(x):
            return tf.transpose(tf.nn.max_pool2d(tf.transpose(x, [0, 2, 3, 1]), 2, 1, "SAME"), [0, 3, 1, 2])

        # All sizes are equal, so that only the values tell a wrong layout.
        value = noise(1, 4, 4, 4)
        forms = {
            "an activation at the end": lambda x: tf.tanh(biased(x)),
            "a softmax over the channels at both ends": lambda x: tf.nn.softmax(biased(tf.nn.softmax(x, 1)), 1),
            "rewritten ops at both ends": lambda x: tf.nn.softplus(biased(tf.maximum(x, tf.tanh(x) * 2))),
            "a Reshape there and back": lambda x: tf.reshape(tf.tanh(tf.reshape(biased(x), [1, 64])), x.shape),
            "transposes around each layer": lambda x: through_nhwc(x) + x,
        }
        for name, form in forms.items():
            with self.subTest(name):
                graph = graph_of(form, value.shape)
                repaired = self.repair(graph, "--target", "opencv", by="mark-nchw-ends")
                np.testing.assert_allclose(self.run_in_opencv(repaired, value),
                                           run_in("tf-2.18", graph, {"x:0": value}, ["y:0"])[0], atol=1e-5)

    def test_a_recurrent_model_with_a_new_batch_gets_into_tflite_and_keeps_its_signature(self):
        saved = self.export(keras.Sequential([keras.Input((4, 3), name="x"), keras.layers.LSTM(3)]))
        for output in ("out.pb", "out.tflite"):
            self.deliver(saved, "tflite", "--input-shape", "serving_default_x=2,4,3", output=output)
        self.assertEqual(tf.lite.Interpreter(self.path("out.tflite")).get_signature_list()["serving_default"]["inputs"],
                         ["x"])

    def test_a_stage_behind_a_borrowed_converter_is_run(self):
        folder = Path(self.path("graphmedic/targets/micro"))
        folder.mkdir(parents=True)
        stages = [{"reads": "tensorflow", "writes": ".tflite", "target": "tflite"}, {"reads": ".tflite"}]
        (folder / "target.json").write_text(json.dumps(
            {"graphmedic_target": 2, "title": "Micro", "extends": "tf-2.18", "stages": stages}))
        (folder / "run.py").write_text("start = lambda _: 'Micro'\ndef load(_): raise RuntimeError('no room')\n")
        with mock.patch.dict(os.environ, XDG_CONFIG_HOME=self.folder):
            printed = self.run_program("verify", self.write(graph_of(tf.tanh, (1, 3))), "--target", "micro",
                                       "--python", PYTHON, "--runtime", PYTHON, status=1)
        self.assertIn("no room", printed)

    def test_a_default_that_the_converter_takes_in_is_named(self):
        graph = graph_of(lambda x: x * v1.placeholder_with_default(2.0, (), "gain"), (1, 3))
        self.assertIn("has no input gain", self.deliver(self.write(graph), "tflite", output="out.tflite"))

    def test_a_resize_of_a_constant_is_decomposed_for_model_optimizer(self):
        graph = graph_of(lambda x: x + tf.image.resize(noise(1, 3, 3, 4), [6, 6]), (1, 6, 6, 4))
        repaired, value = self.repair(graph, "--target", "mo-2020.1", by="spell-out-resizes"), noise(1, 6, 6, 4)
        self.assert_converts(repaired, value, run_in("tf-2.18", graph, {"x:0": value}, ["y:0"])[0])

    def test_a_video_pool_gets_into_tflite(self):
        graph = graph_of(lambda x: tf.nn.avg_pool3d(x, (2, 3, 2), (1, 2, 2), "SAME"), (1, 4, 5, 6, 2))
        self.assertIn("decompose-pools", self.deliver(self.write(graph), "tflite"))

    def test_a_fused_lstm_gets_into_each(self):
        graph = graph_of(lambda x: raw.BlockLSTM(
            seq_len_max=np.int64(5), x=x, cs_prev=noise(1, 2), h_prev=noise(1, 2), w=noise(5, 8), wci=noise(2),
            wcf=noise(2), wco=noise(2), b=noise(8))[6], (5, 1, 3))
        for target in RUNTIME_OF:
            with self.subTest(target):
                self.repair(graph, "--target", target, by="lower-fused-rnns")
        self.deliver(self.write(graph), "opencv")

    def test_a_signature_keeps_the_inputs_that_a_queue_gave(self):
        for taken in (1, 2):
            with tf.Graph().as_default(), v1.Session() as session:
                parts = v1.FIFOQueue(4, [tf.float32] * 2, shapes=[[2]] * 2).dequeue()[:taken]
                v1.saved_model.simple_save(session, self.path("in%d" % taken), dict(zip("ab", parts)),
                                           {"y": -tf.add_n(parts)})
            self.run_program("repair", self.path("in%d" % taken), "--pass", "replace-input-pipeline", "-o",
                             self.path("out%d" % taken))
            with tf.Graph().as_default(), v1.Session() as session:
                served = v1.saved_model.load(session, ["serve"], self.path("out%d" % taken)).signature_def
                names = served["serving_default"]
                self.assertNotIn("QueueDequeueV2", ops_of(session.graph_def))
                result = session.run(names.outputs["y"].name, {info.name: [1, 2] for info in names.inputs.values()})
            self.assertEqual(list(result), [-taken, -2 * taken])

    def test_another_batch_size_goes_through_a_reshape(self):
        graph = graph_of(lambda x: tf.reshape(tf.reshape(tf.nn.relu(x), [4, -1]) @ noise(8, 4), [4, 2, 2]), (4, 2, 4))
        (expected,) = run_in("tf-2.18", graph, {"x:0": noise(4, 2, 4)}, ["y:0"])
        self.assert_computes(self.repair(graph, "--input-shape", "x=1,2,4"), {"x:0": noise(4, 2, 4)[:1]}, ["y:0"],
                             [expected[:1]], ["tf-2.18"])


class FoldWeights(FolderTest):
    def assert_folds(self, compute, tolerance=1e-6):
        graph = graph_of(lambda x: x * compute(), ())
        folded = self.repair(graph, "--pass", "fold-weights")
        self.assertEqual(sorted(ops_of(folded)), ["Const", "Identity", "Mul", "Placeholder"])
        actual, expected = (run_in("tf-2.18", each, {"x:0": np.float32(1)}, ["y:0"])[0] for each in (folded, graph))
        np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)

    def test_a_kernel_of_real_size(self):
        self.assert_folds(lambda: tf.transpose(tf.cast(noise(4096, 4096, dtype=np.float16), tf.float32))
                          * tf.math.rsqrt(tf.square(noise(4096)) + 0.001))

    def test_each_formula(self):
        unary = "Abs Ceil Cos Erf Exp Floor Log Log1p Neg OnesLike Reciprocal Round Rsqrt Sigmoid Sin Sqrt Square Tanh"
        binary = "Add AddV2 Div DivNoNan Maximum Minimum Mul Pow RealDiv SquaredDifference Sub"
        values = noise(3, 4) + 1.5
        self.assert_folds(lambda: tf.stack([
            *(getattr(raw, op)(x=values) for op in [*unary.split(), "ZerosLike"]),
            *(getattr(raw, op)(x=values, y=values[0]) for op in binary.split()),
            tf.nn.relu(values - 1.5), tf.nn.softplus(values), tf.nn.bias_add(values, values[1]),
            tf.concat(tf.split(values, [1, 3], 1)[::-1], 1),
            tf.reduce_sum(values, -1, True) - tf.reduce_mean(values, 0),
            tf.broadcast_to(tf.slice(values, [1, 0], [1, 4]), [3, 4])]))

    def test_a_dequantize_with_a_range_for_each_channel(self):
        codes = np.arange(27).reshape(3, 3, 3) * 37
        self.assert_folds(lambda: tf.stack([
            raw.Dequantize(input=tf.constant(codes.astype(plain).view(dtype.as_numpy_dtype), dtype), axis=axis,
                           min_range=[-0.7, -3, 0], max_range=[1.9, 0.5, 2], mode=mode, narrow_range=axis == 1)
            for dtype, plain in ((tf.quint8, np.uint8), (tf.qint8, np.int8), (tf.qint16, np.int16))
            for mode in ("MIN_COMBINED", "SCALED") for axis in range(3)]))

    def test_each_mode_of_dequantize(self):
        def all_of():
            return tf.stack([
                raw.Dequantize(input=tf.constant(np.array([0, 3, 100, 127], plain).view(dtype.as_numpy_dtype), dtype),
                               min_range=-0.7, max_range=1.9, mode=mode, narrow_range=narrow)
                for dtype, plain in ((tf.quint8, np.uint8), (tf.qint8, np.int8), (tf.qint16, np.int16))
                for mode in ("MIN_COMBINED", "MIN_FIRST", "SCALED") for narrow in (False, True)])
        self.assert_folds(all_of)

    def test_a_dequantize_of_32_bits_rounds_as_the_kernel_does(self):
        codes = np.int32([0, 3, -700, 123457, 2 ** 31 - 1, -2 ** 31]).view(tf.qint32.as_numpy_dtype)
        self.assert_folds(lambda: tf.stack([
            raw.Dequantize(input=tf.constant(codes, tf.qint32), min_range=-limit, max_range=70001.3, mode=mode)
            for mode in ("MIN_COMBINED", "MIN_FIRST", "SCALED") for limit in (70001.3, 9.7)])[:, :4])
