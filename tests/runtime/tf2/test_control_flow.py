import tf_keras as keras
from harness import RuntimeTest, noise, np, ops_of, tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

layers = keras.layers
VALUE = noise(1, 4, 3)
FEEDS = {"x:0": VALUE}
FETCH = ["Identity:0"]
FUNCTIONAL = {"While", "StatelessWhile", "If", "StatelessIf", "PartitionedCall", "StatefulPartitionedCall"}


def frozen(build, lowered):
    """TensorFlow's freezer can keep While and If, or lower them in a form of its own."""
    function = tf.function(lambda x: build(x), autograph=False)
    concrete = function.get_concrete_function(tf.TensorSpec(VALUE.shape, tf.float32, "x"))
    graph = convert_variables_to_constants_v2(concrete, lower_control_flow=lowered).graph.as_graph_def()
    return graph, [concrete(tf.constant(VALUE)).numpy()]


def nested(x):
    def inner(j, h):
        return j + 1, tf.cond(tf.reduce_sum(h) > 0, lambda: h - x, lambda: tf.ones_like(x))
    return tf.while_loop(lambda i, _: i < 2, lambda i, h: (i + 1, tf.while_loop(lambda j, _: j < 3, inner, (i, h))[1]),
                         (0, x))[1]


class ControlFlow(RuntimeTest):
    def check_recurrent(self, model):
        for lowered in (False, True):
            with self.subTest(lowered=lowered):
                graph, expected = frozen(model, lowered)
                old = self.repair(graph, "--target", "tf-1.10", by="lower-tensor-lists")
                self.assert_computes(old, FEEDS, FETCH, expected)
                for_converter = self.repair(graph, "--target", "mo-2020.1")
                self.assertIn("LoopCond", ops_of(for_converter))
                self.assert_computes(for_converter, FEEDS, FETCH, expected, ["tf-1.14"])
                self.assert_converts(for_converter, VALUE, expected[0])
                unrolled = self.repair(graph, "--target", "tf-1.10", "--pass", "unroll-loops")
                self.assertFalse([op for op in ops_of(unrolled) if op == "Enter" or op.startswith("Tensor")])
                self.assert_computes(unrolled, FEEDS, FETCH, expected)

    def test_attention_without_any_loop_reaches_the_converter(self):
        attention, dense = layers.MultiHeadAttention(2, 2), layers.Dense(2, "swish")
        graph, expected = frozen(lambda x: tf.where(x[..., :2] > 0, dense(attention(x, x)), 0.5), False)
        for_converter = self.repair(graph, "--target", "mo-2020.1", by="dissolve-groups")
        self.assertFalse({"NoOp", "IdentityN", "Einsum", "SelectV2"} & set(ops_of(for_converter)))
        self.assert_computes(for_converter, FEEDS, FETCH, expected, ["tf-1.14"])
        self.assert_converts(for_converter, VALUE, expected[0])

    def test_lstm_that_returns_its_last_output(self):
        self.check_recurrent(layers.LSTM(2))

    def test_stack_of_gru_and_simple_cell(self):
        self.check_recurrent(keras.Sequential([layers.GRU(4, return_sequences=True),
                                               layers.SimpleRNN(2, return_sequences=True)]))

    def test_bidirectional_gru(self):
        self.check_recurrent(layers.Bidirectional(layers.GRU(2, return_sequences=True)))

    def test_case_takes_each_branch_and_the_last_for_any_other_index(self):
        def build(x):
            def step(i, h):
                return i + 1, tf.switch_case(i, [lambda: h * 2, lambda: tf.ones_like(h) + 3, lambda: h - x]) + h
            return tf.while_loop(lambda i, _: i < 5, step, (-1, x))[1]
        as_frozen, expected = frozen(build, False)
        as_traced = tf.function(build).get_concrete_function(tf.TensorSpec(VALUE.shape, name="x")).graph.as_graph_def()
        for graph, op in ((as_frozen, "_SwitchN"), (as_traced, "StatelessCase")):
            self.assertIn(op, ops_of(graph))
            self.assert_computes(self.repair(graph, "--target", "tf-1.10"), FEEDS, FETCH, expected)

    def test_a_branch_that_doubles_its_input_gets_through_grappler(self):
        graph, expected = frozen(lambda x: tf.cond(x[0, 0, 0] < 2, lambda: tf.tanh(x + x), lambda: -x), False)
        self.assert_computes(self.repair(graph, "--target", "tf-1.10", by="lower-control-flow"), FEEDS, FETCH, expected)

    def test_nested_while_and_if(self):
        graph, expected = frozen(nested, False)
        lowered = self.repair(graph, "--pass", "lower-control-flow", by="lower-control-flow")
        self.assertFalse(FUNCTIONAL & set(ops_of(lowered)))
        self.assert_computes(lowered, FEEDS, FETCH, expected, ["tf-2.18"], 0)
        normalized = self.repair(lowered, "--pass", "normalize-loops")
        self.assert_computes(normalized, FEEDS, FETCH, expected, ["tf-2.18"], 0)

    def test_constants_with_short_lists(self):
        graph, expected = frozen(lambda x: x * np.float32([2, 3, 3]) + np.float32([[[0]]]), True)
        for node in (node for node in graph.node if node.op == "Const"):
            tensor = node.attr["value"].tensor
            values = np.trim_zeros(np.unique(tf.make_ndarray(tensor)))
            tensor.tensor_content, tensor.float_val[:] = b"", values
        repaired = self.repair(graph, "--target", "mo-2020.1", by="spell-out-constants")
        self.assert_computes(repaired, FEEDS, FETCH, expected)
        self.assert_converts(repaired, VALUE, expected[0])

    def test_scan_writes_its_first_element_before_the_loop(self):
        graph, expected = frozen(lambda x: tf.scan(lambda total, row: total * 0.5 + row, x[0]), False)
        self.assert_computes(self.repair(graph, "--target", "tf-1.10"), FEEDS, FETCH, expected)

    def test_write_before_a_loop_that_the_loop_repeats_is_declined(self):
        def build(x):
            items = tf.TensorArray(tf.float32, 4).write(2, x)
            return tf.while_loop(lambda i, _: i < 4, lambda i, rest: (i + 1, rest.write(i, -x)), (0, items))[1].stack()
        self.assert_declined(frozen(build, False)[0], "may overwrite", "--target", "tf-1.10")

    def test_list_that_is_overwritten_is_declined(self):
        def build(x):
            def step(i, items):
                return i + 1, items.write(i % 2, x * tf.cast(i, tf.float32))
            return tf.while_loop(lambda i, _: i < 4, step, (0, tf.TensorArray(tf.float32, 2)))[1].stack()
        self.assert_declined(frozen(build, False)[0], "may overwrite", "--target", "mo-2020.1")
