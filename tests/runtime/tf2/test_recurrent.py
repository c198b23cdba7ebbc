"""Fused and stateful RNNs. No GPU is at hand, so CudnnRNN is held against what Keras computes on a CPU."""
import json
from unittest import mock

import keras
import tf_keras
from harness import (FolderTest, freeze_naively, graph_of, graphmedic, noise, np, ops_of, read_graph, run_in, scramble,
                     tf, v1)
from tensorflow.python.framework import convert_to_constants as freezer

LOWER = ("--pass", "lower-fused-rnns")
CUDA_BUILD = {"is_cuda_build": True, "is_rocm_build": False}


def frozen(function, shape):
    concrete = tf.function(function).get_concrete_function(tf.TensorSpec(shape, name="x"))
    # The public function would import its result, which fails for a stateful model.
    data = freezer._FunctionConverterDataInEager(concrete, lower_control_flow=False, aggressive_inlining=False)
    return freezer._replace_variables_by_constants(data)[0]


def randomized(model):
    model.set_weights([np.random.RandomState(at).uniform(-0.6, 0.6, weight.shape)
                       for at, weight in enumerate(model.get_weights())])
    return model


class Fused(FolderTest):
    def test_cudnn_as_keras_calls_it(self):
        layers, value = keras.layers, noise(3, 5, 4)
        value[1, 3:] = 0
        for steps in (5, None):
            model = randomized(keras.Sequential([
                keras.Input((steps, 4)), layers.Masking(), layers.Bidirectional(layers.GRU(3, return_sequences=True)),
                layers.LSTM(6, return_sequences=True), layers.Bidirectional(layers.LSTM(2))]))
            with (mock.patch("keras.src.backend.tensorflow.rnn._is_gpu_available", lambda: True),
                  mock.patch.object(tf.sysconfig, "get_build_info", lambda: CUDA_BUILD)):
                graph = scramble(frozen(model, (None, steps, 4)), {"x", "Identity"})
            self.assertEqual(ops_of(graph).count("CudnnRNNV3"), 5)
            self.assertIn("fused-rnn", [found["check"] for found in graphmedic("check", graph)[1]["findings"]])
            self.assertIn("CudnnRNNV3", ops_of(self.repair(graph)))
            lowered = self.repair(graph, *LOWER)
            self.assertIn("Enter", ops_of(lowered))
            self.assert_computes(lowered, {"x:0": value}, ["Identity:0"], [model(value).numpy()], ["tf-2.18"])

    def test_cudnn_with_layers_and_directions_from_canonical_weights(self):
        layers, value = keras.layers, noise(2, 5, 4)
        model = randomized(keras.Sequential(
            [keras.Input((5, 4))] + [layers.Bidirectional(layers.LSTM(3, return_sequences=True)) for _ in range(2)]))
        cells = [each.get_weights() for layer in model.layers for each in (layer.forward_layer, layer.backward_layer)]
        weights = [gate.T for cell in cells for matrix in cell[:2] for gate in np.split(matrix, 4, 1)]
        biases = [gate * share for cell in cells for share in (0.25, 0.75) for gate in np.split(cell[2], 4)]

        def build(x, **attributes):
            params = tf.raw_ops.CudnnRNNCanonicalToParams(num_layers=2, num_units=3, input_size=4, weights=weights,
                                                          biases=biases, direction="bidirectional")
            return tf.raw_ops.CudnnRNN(input=x, input_h=tf.zeros((4, 2, 3)), input_c=tf.zeros((4, 2, 3)), params=params,
                                       direction="bidirectional", **attributes).output
        for steps in (5, None):
            self.assert_computes(self.repair(graph_of(build, (steps, 2, 4)), *LOWER, "--target", "tf-1.10"),
                                 {"x:0": value.swapaxes(0, 1)}, ["y:0"], [model(value).numpy().swapaxes(0, 1)])
        report = graphmedic("repair", graph_of(lambda x: build(x, dropout=0.5), (5, 2, 4)), *LOWER)[1]
        self.assertIn("dropout between its layers", json.dumps(report["passes"]))

    def test_a_plain_cudnn_rnn_is_a_loop_for_tensorflow_and_written_out_for_a_converter(self):
        value = noise(2, 5, 4)
        for activation in ("relu", "tanh"):
            layer = keras.layers.SimpleRNN(3, activation, return_sequences=True)
            model = randomized(keras.Sequential([keras.Input((5, 4)), layer]))
            kernel, recurrent, bias = layer.get_weights()
            params = np.concatenate([kernel.T.ravel(), recurrent.T.ravel(), bias / 2, bias / 2])
            graph = graph_of(lambda x: tf.raw_ops.CudnnRNNV2(input=x, input_h=tf.zeros((1, 2, 3)), input_c=0.0,
                                                             params=params, rnn_mode="rnn_" + activation)[0], (5, 2, 4))
            for target in ("tf-2.18", "openvino"):
                lowered = self.repair(graph, *LOWER, "--target", target)
                self.assertEqual("Enter" in ops_of(lowered), target == "tf-2.18")
                self.assert_computes(lowered, {"x:0": value.swapaxes(0, 1)}, ["y:0"],
                                     [model(value).numpy().swapaxes(0, 1)], ["tf-2.18"])

    def test_a_block_lstm_of_open_length_becomes_a_loop(self):
        def build(x):
            results = tf.raw_ops.BlockLSTM(
                seq_len_max=tf.shape(x, tf.int64)[0] - 1, x=x, cs_prev=noise(2, 3), h_prev=-noise(2, 3), w=noise(7, 12),
                wci=noise(3), wcf=-noise(3), wco=noise(3), b=noise(12), use_peephole=True, cell_clip=0.4)
            return results.h + results.cs
        graph, feeds = graph_of(build, (None, 2, 4)), {"x:0": noise(6, 2, 4)}
        lowered = self.repair(graph, *LOWER, "--target", "tf-1.10")
        self.assertLess(len(lowered.node), 200)
        self.assert_computes(lowered, feeds, ["y:0"], run_in("tf-2.18", graph, feeds, ["y:0"]))


class Stateful(FolderTest):
    VALUES = noise(3, 2, 3, 4)

    def stacked(self):
        layers = tf_keras.layers
        return randomized(tf_keras.Sequential([
            layers.Input((3, 4), 2, name="x"), layers.GRU(5, stateful=True, return_sequences=True),
            layers.Bidirectional(layers.LSTM(2, stateful=True))]))

    def run_in_turn(self, graph, printed, source, result):
        pairs = [(line.split()[0] + ":0", line.split()[-1] + ":0") for line in printed if "its next value" in line]
        shapes = {node.name + ":0": [dim.size for dim in node.attr["shape"].shape.dim] for node in graph.node
                  if node.op == "Placeholder"}
        states, results = {name: np.zeros(shapes[name], "f") for name, _ in pairs}, []
        for value in self.VALUES:
            output, *nexts = run_in("tf-2.18", graph, {source: value, **states}, [result] + [b for _, b in pairs])
            states = dict(zip(states, nexts))
            results.append(output)
        return results

    def test_a_frozen_model_goes_on_from_the_states_that_it_gave(self):
        model = self.stacked()
        graph = scramble(frozen(model, (2, 3, 4)), {"x", "Identity"})
        self.assert_declined(graph, "expose-state")
        status, report, exposed = graphmedic("repair", graph, "--pass", "expose-state")
        self.assertEqual(status, 0, report)
        printed = [line for entry in report["passes"] for line in entry["printed"].splitlines()]
        np.testing.assert_allclose(self.run_in_turn(exposed, printed, "x:0", "Identity:0"),
                                   [model(value) for value in self.VALUES], atol=1e-5)

    def test_a_saved_model_gets_its_states_in_the_signature(self):
        model = self.stacked()
        tf.saved_model.save(model, self.path("model"), tf.function(model, [tf.TensorSpec((2, 3, 4), name="x")]))
        expected = [model(value) for value in self.VALUES]
        self.assertIn("expose-state", self.run_program("repair", self.path("model"), "-o", self.path("a.pb"), status=1))
        printed = self.run_program("repair", self.path("model"), "--pass", "expose-state", "-o", self.path("out.pb"))
        results = self.run_in_turn(read_graph(self.path("out.pb")), printed.splitlines(), "serving_default_x:0",
                                   "StatefulPartitionedCall:0")
        np.testing.assert_allclose(results, expected, atol=1e-5)
        self.run_program("repair", self.path("model"), "--pass", "expose-state", "-o", self.path("out"))
        serve = tf.saved_model.load(self.path("out")).signatures["serving_default"]
        self.assertEqual((len(serve.structured_input_signature[1]), len(serve.structured_outputs)), (6, 6))

    def test_each_read_gets_the_write_before_it_and_a_first_value_is_kept(self):
        for use_resource in (False, True):
            with tf.Graph().as_default(), v1.Session() as session:
                x = v1.placeholder(tf.float32, [2], "x")
                total = v1.Variable([1.0, 2.0], name="total", use_resource=use_resource)
                with tf.control_dependencies([total.assign_add(x, read_value=False)]):
                    doubled = total.read_value() * 2
                with tf.control_dependencies([total.assign(doubled, name="last", read_value=False)]):
                    tf.add(total.read_value(), x, "y")
                session.run(total.initializer)
                graph = freeze_naively(session, ["y"])
            exposed = self.repair(graph, "--no-auto", "--pass", "expose-state")
            self.assert_computes(exposed, {"x:0": [np.float32(1)] * 2, "total:0": np.array([3, 4], "f")},
                                 ["y:0", "last:0", "total/first_value:0"], np.array([[9, 11], [8, 10], [1, 2]], "f"),
                                 ["tf-2.18"])
