from harness import (Refused, RuntimeTest, freeze_naively, graphmedic, node_of, noise, ops_of, repeat, run_in, scramble,
                     tf, v1)

layers = tf.keras.layers
VALUE = noise(1, 4, 3)
FEEDS = {"x:0": VALUE}
CONTROL_FLOW = {"Enter", "Exit", "LoopCond", "NextIteration"}


def without_identities(graph_def):
    """As remove_training_nodes does, it spares those that a control edge hangs on."""
    kept = {source[1:] for node in graph_def.node for source in node.input if source.startswith("^")} | {"y"}
    return v1.graph_util.remove_training_nodes(graph_def, protected_nodes=kept)


class Loops(RuntimeTest):
    def freeze(self, build):
        with tf.Graph().as_default(), v1.Session() as session:
            tf.identity(build(v1.placeholder(tf.float32, VALUE.shape, "x")), "y")
            session.run(v1.global_variables_initializer())
            return self.repair(freeze_naively(session, ["y"])), session.run(["y:0"], FEEDS)

    def check_for_converter(self, build):
        graph, expected = self.freeze(build)
        stripped = scramble(without_identities(graph), {"x", "y"})
        self.assertEqual(graphmedic("check", stripped, "--target", "mo-2020.1")[0], 1)
        repaired = self.repair(stripped, "--target", "mo-2020.1", by="restore-loop-identities")
        self.assert_computes(repaired, FEEDS, ["y:0"], expected, ["tf-1.14"])
        self.assert_converts(repaired, VALUE, expected[0])

    def test_a_constant_that_an_enter_waits_for_is_not_taken_for_the_start(self):
        with tf.Graph().as_default() as graph:
            x = v1.placeholder(tf.float32, VALUE.shape, "x")
            with tf.control_dependencies([x]):
                tf.constant(7, name="seven")
            tf.identity(tf.while_loop(lambda i, _: i < 3, lambda i, h: (i + 1, h * 2), (0, x))[1], "y")
        waiting = graph.as_graph_def()
        node_of(waiting, "while/Enter").input.append("^seven")
        for runtime in ("tf-1.14", "tf-2.18"):
            with self.assertRaisesRegex(Refused, "does not have value"):
                run_in(runtime, waiting, FEEDS, ["y:0"])
        self.assert_computes(self.repair(waiting, by="move-enter-controls"), FEEDS, ["y:0"], [VALUE * 8])

    def test_a_loop_in_a_dead_branch_goes(self):
        with tf.Graph().as_default() as graph:
            x = v1.placeholder(tf.float32, VALUE.shape, "x")
            tf.identity(tf.cond(tf.constant(False), lambda: repeat(3, lambda _, h: h * 2, x), lambda: -x), "y")
        repaired = self.repair(graph.as_graph_def(), "--target", "tf-1.14", by="remove-dead-branches")
        self.assertFalse(CONTROL_FLOW & set(ops_of(repaired)))
        self.assert_computes(repaired, FEEDS, ["y:0"], [-VALUE])

    def test_gru_for_the_converter(self):
        self.check_for_converter(layers.GRU(4, return_sequences=True))

    def test_stacked_simple_cells_for_the_converter(self):
        self.check_for_converter(lambda x: layers.SimpleRNN(2)(layers.SimpleRNN(4, return_sequences=True)(x)))

    def test_bidirectional_lstm_for_the_converter(self):
        self.check_for_converter(layers.Bidirectional(layers.LSTM(2, return_sequences=True)))

    def test_last_output_read_by_the_final_count_for_the_converter(self):
        def build(x):
            steps = tf.transpose(x, [1, 0, 2])
            count = tf.shape(steps)[0]
            rows = tf.TensorArray(tf.float32, count).unstack(steps)

            def step(i, state, written):
                state = tf.tanh(state + rows.read(i))
                return i + 1, state, written.write(i, state)
            start = (0, tf.zeros((1, 3)), tf.TensorArray(tf.float32, count))
            last, _, outputs = tf.while_loop(lambda i, *_: i < count, step, start, maximum_iterations=4)
            return outputs.read(last - 1)
        self.check_for_converter(build)

    def test_gru_cell_for_the_converter(self):
        self.check_for_converter(lambda x: tf.nn.dynamic_rnn(tf.nn.rnn_cell.GRUCell(4), x, dtype=tf.float32)[0])

    def test_short_sequence_for_the_converter(self):
        self.check_for_converter(lambda x: tf.nn.dynamic_rnn(tf.nn.rnn_cell.LSTMCell(2), x, [3], dtype=tf.float32)[0])

    def test_masked_lstm_with_dropout_for_the_converter(self):
        graph, expected = self.freeze(lambda x: layers.LSTM(2, "softplus", dropout=0.5)(layers.Masking()(x)))
        self.assert_converts(self.repair(graph, "--target", "mo-2020.1"), VALUE, expected[0])

    def test_folded_loop_for_the_converter(self):
        graph, expected = self.freeze(layers.GRU(4, return_sequences=True))
        folded = self.repair(graph, "--pass", "fold-constants")
        repaired = self.repair(folded, "--target", "mo-2020.1", by="normalize-loops")
        self.assert_computes(repaired, FEEDS, ["y:0"], expected, ["tf-1.14"])
        self.assert_converts(repaired, VALUE, expected[0])

    def check_unrolled(self, build):
        graph, expected = self.freeze(build)
        unrolled = self.repair(graph, "--target", "tf-1.10", "--pass", "unroll-loops", by="unroll-loops")
        self.assertFalse([op for op in ops_of(unrolled) if op in CONTROL_FLOW or op.startswith("TensorArray")])
        self.assert_computes(unrolled, FEEDS, ["y:0"], expected)

    def test_unroll_a_bidirectional_stack(self):
        self.check_unrolled(lambda x: layers.GRU(2)(layers.Bidirectional(layers.LSTM(2, return_sequences=True))(x)))

    def test_unroll_nested_loops_with_a_branch(self):
        def outer(i, h):
            def inner(j, g):
                return j - 2, tf.cond(tf.reduce_sum(g) > 0, lambda: g - 0.7, lambda: tf.tanh(g) + 0.3)
            return i + 1, tf.while_loop(lambda j, _: j >= 0, inner, (i * 2, h))[1] * 1.5
        self.check_unrolled(lambda x: tf.while_loop(lambda i, _: i < 3, outer, (0, x))[1])

    def test_unroll_a_loop_that_never_runs(self):
        self.check_unrolled(lambda x: tf.while_loop(lambda i, _: i < 0, lambda i, h: (i + 1, h * 2), (0, x))[1])

    def test_loop_that_ends_by_its_data_is_declined(self):
        graph, _ = self.freeze(lambda x: tf.while_loop(lambda h: tf.reduce_max(h) < 9, lambda h: h + 1, [x]))
        self.assertEqual(len(run_in("tf-1.14", graph, FEEDS, ["y:0"])), 1)
        self.assert_declined(graph, "number of iterations", "--pass", "unroll-loops")
