"""fuse-rnns, judged by TensorFlow Lite over several runs in a row."""
import os

from delivery import DeliveryTest
from harness import graphmedic, tf, v1
from spellings import CASES, in_session, joined, k2, k3, legacy_cells

SHAPE = (2, 4, 3)


def spellings_of_tf1(x):
    stacked = legacy_cells.MultiRNNCell([legacy_cells.LSTMCell(3, True, num_proj=2), legacy_cells.BasicLSTMCell(2)])
    y, states = v1.nn.dynamic_rnn(stacked, x, dtype=tf.float32)
    steps, _ = v1.nn.static_rnn(legacy_cells.BasicLSTMCell(2), tf.unstack(y, axis=1), dtype=tf.float32, scope="static")
    return joined([steps, states[0].h])


def forgetting_late(x):
    """Its cell state climbs to 18 and falls to 6. It would end at -2 after the converter's clip at 10."""
    ramp = tf.constant([[[1.0]]] * 18 + [[[-1.0]]] * 12) + tf.tanh(x[0, 0, 0]) / 4
    zero, zeros = tf.zeros((1, 1)), tf.zeros(1)
    return tf.raw_ops.BlockLSTMV2(seq_len_max=tf.constant(30, tf.int64), x=ramp, cs_prev=zero, h_prev=zero, wci=zeros,
                                  wcf=zeros, wco=zeros, w=[[0.0, 0, 9, 0], [0, 0, 0, 0]], b=[20.0, 20, 0, 20])[6]


class FusedLstmTest(DeliveryTest):
    def assert_fused(self, model, count):
        printed = self.deliver(model, "tflite", "--pass", "fuse-rnns", output="out.tflite")
        self.assertIn("reset_all_variables", printed.split("converts the model")[1])
        ops = tf.lite.Interpreter(self.path("out.tflite"))._get_ops_details()
        self.assertEqual([op["op_name"] for op in ops].count("UNIDIRECTIONAL_SEQUENCE_LSTM"), count)

    def test_the_cells_of_tensorflow_1(self):
        graph_def = in_session(lambda x: joined([spellings_of_tf1(x), forgetting_late(x)]), SHAPE)()
        self.assert_fused(self.write(graph_def), 4)

    def test_both_keras_in_a_saved_model(self):
        model = tf.Module()
        first = model.first = k2.layers.Bidirectional(k2.layers.LSTM(2, return_sequences=True))
        last = k3.layers.LSTM(3, go_backwards=True, bias_initializer="random_normal")
        last(first(tf.zeros(SHAPE)))
        model.kept = [variable.value for variable in last.variables]
        serve = tf.function(lambda x: {"y": last(first(x))}, input_signature=[tf.TensorSpec(SHAPE, name="x")])
        tf.saved_model.save(model, self.path("saved"), signatures=serve)
        self.assert_fused(self.path("saved"), 3)

    def test_it_is_offered_and_never_applied_unasked(self):
        graph_def = in_session(spellings_of_tf1, SHAPE)()
        _, _, repaired = graphmedic("repair", graph_def, "--target", "tflite")
        self.assertNotIn("UnidirectionalSequenceLstm", [node.op for node in repaired.node])
        findings = graphmedic("check", graph_def, "--target", "tflite")[1]["findings"]
        self.assertEqual([each["check"] for each in findings].count("unfused-lstm"), 2)

    def test_no_file_is_written_that_the_converter_alone_would_get_wrong(self):
        model, output = self.write(in_session(forgetting_late, SHAPE)()), self.path("fused.pb")
        printed = self.run_program("repair", model, "--target", "tflite", "--pass", "fuse-rnns", "-o", output, status=2)
        self.assertIn("fused.tflite", printed)
        self.assertFalse(os.path.exists(output))

    def test_it_declines_what_the_op_would_compute_otherwise(self):
        for name, reason in {"keras3-lstm-masked": "is masked", "block-lstm": "clips its cell state",
                             "tf1-stacked": "gives out its cell state", "keras3-lstm": "needs a fixed batch"}.items():
            with self.subTest(name):
                self.assert_declined(CASES[name][1](), reason, "--target", "tflite", "--pass", "fuse-rnns")
