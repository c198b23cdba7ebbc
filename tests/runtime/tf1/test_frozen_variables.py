from harness import RuntimeTest, freeze_naively, graphmedic, noise, np, ops_of, repeat, scramble, tf, v1

layers = tf.keras.layers
VARIABLE_OPS = {"ReadVariableOp", "ResourceGather", "RefSwitch", "RefEnter", "AssignSub", "AssignSubVariableOp"}


def variable(value, **options):
    return v1.Variable(value, use_resource=options.pop("use_resource", True), **options)


class FrozenVariables(RuntimeTest):
    def freeze(self, build, value, flags=None):
        """Returns the model frozen with and without shape notes, its feeds, and what the live model computes."""
        with tf.Graph().as_default(), v1.Session() as session:
            x = v1.placeholder(value.dtype, (None,) + value.shape[1:], "x")
            tf.identity(build(x), "y")
            session.run(v1.global_variables_initializer())
            frozen = [freeze_naively(session, ["y"], add_shapes) for add_shapes in (False, True)]
            feeds = dict(flags or {}, **{"x:0": value})
            return frozen, feeds, session.run(["y:0"], feeds)

    def check(self, build, value, by="retype-frozen-chain", flags=None):
        (plain, noted), feeds, expected = self.freeze(build, value, flags)
        for variant, broken in [("plain", plain), ("scrambled", scramble(noted, {"x", "y", "training"}))]:
            with self.subTest(variant):
                self.assert_refused(broken, feeds, ["y:0"], "tf-1.14")
                repaired = self.repair(broken, "--target", "tf-1.10", by=by)
                self.assertFalse(VARIABLE_OPS & set(ops_of(repaired)))
                self.assert_computes(repaired, feeds, ["y:0"], expected)

    def test_lstm(self):
        self.check(layers.LSTM(4), noise(2, 5, 3))

    def test_gru_with_two_biases(self):
        self.check(layers.GRU(4, reset_after=True, return_sequences=True), noise(2, 5, 3))

    def test_stack_of_different_cells(self):
        self.check(layers.RNN([layers.SimpleRNNCell(3), layers.GRUCell(4), layers.LSTMCell(2)]), noise(2, 4, 3))

    def test_convolutional_lstm(self):
        self.check(layers.ConvLSTM2D(2, 2, padding="same"), noise(1, 3, 4, 4, 2))

    def test_masked_embedding_into_a_bidirectional_layer(self):
        def build(x):
            return layers.Bidirectional(layers.SimpleRNN(3))(layers.Embedding(9, 4, mask_zero=True)(x))
        self.check(build, np.array([[1, 8, 3, 0], [2, 0, 0, 0]], np.int32))

    def test_nested_loops_with_a_branch(self):
        def build(x):
            weights, bias = variable(noise(3, 3)), variable(noise(3))

            def inner(i, h):
                return tf.cond(tf.equal(i % 2, 0), lambda: tf.tanh(tf.matmul(h, weights)), lambda: h + bias)
            return repeat(2, lambda _, h: repeat(3, inner, h) * bias, x)
        self.check(build, noise(2, 3))

    def test_variables_of_other_dtypes(self):
        def build(x):
            steps, scale, mask = variable(np.int64(3)), variable(noise(3, dtype=np.float64)), variable([True, False])
            return repeat(2, lambda _, h: tf.where(mask, h * scale, h + tf.cast(steps, tf.float64)), x)
        self.check(build, noise(2, 3, dtype=np.float64))

    def test_gather_inside_a_loop(self):
        def build(x):
            table = variable(noise(6, 3))
            return repeat(4, lambda i, h: h + table.sparse_read(i), x)
        self.check(build, noise(2, 3))

    def test_handle_as_a_loop_variable(self):
        def build(x):
            handle = variable(noise(3)).handle

            def step(i, h, carried):
                scale = tf.raw_ops.ReadVariableOp(resource=carried, dtype=tf.float32)
                return i + 1, h * tf.reshape(scale, [3]), carried
            _, h, carried = tf.while_loop(lambda i, *_: i < 3, step, (0, x, handle))
            return h + tf.raw_ops.ReadVariableOp(resource=carried, dtype=tf.float32)
        self.check(build, noise(2, 3))

    def test_moving_average_under_a_training_flag(self):
        for use_resource in (False, True):
            def build(x):
                training, mean = v1.placeholder(tf.bool, (), "training"), variable(noise(3), use_resource=use_resource)

                def learn():
                    with tf.control_dependencies([v1.assign_sub(mean, (mean - tf.reduce_mean(x, 0)) * 0.1)]):
                        return x - tf.reduce_mean(x, 0)
                return tf.cond(training, learn, lambda: x - mean)
            self.check(build, noise(2, 3), "drop-training-writes", {"training:0": np.False_})

    def test_batch_norm_whose_decay_depends_on_the_flag(self):
        def build(x):
            y = v1.layers.batch_normalization(x, training=v1.placeholder(tf.bool, (), "training"))
            with tf.control_dependencies(v1.get_collection(v1.GraphKeys.UPDATE_OPS)):
                return y + 1
        for shape in [(2, 3), (2, 4, 4, 3)]:
            self.check(build, noise(*shape), "drop-training-writes", {"training:0": np.False_})

    def test_state_that_every_run_changes_is_declined(self):
        def build(x):
            total = variable(noise(2, 3), use_resource=False)
            return v1.assign_add(total, x) * 2
        self.assert_declined(self.freeze(build, noise(2, 3))[0][0], "real state")

    def test_popular_patch_that_leaves_shape_notes(self):
        (_, noted), feeds, expected = self.freeze(layers.GRU(3), noise(2, 4, 3))
        constants = {node.name for node in noted.node if node.op == "Const"}
        enters = [node for node in noted.node if node.op == "Enter" and node.input[0] in constants
                  and node.attr["T"].type == tf.resource.as_datatype_enum]
        for node in enters:
            node.attr["T"].type = tf.float32.as_datatype_enum
        for node in (node for node in noted.node if node.op == "ReadVariableOp"):
            node.op = "Identity"
            node.attr["T"].type = node.attr.pop("dtype", None) and tf.float32.as_datatype_enum
        self.assert_refused(noted, feeds, ["y:0"], "tf-1.14")
        blamed = {finding["node"] for finding in graphmedic("check", noted)[1]["findings"]}
        self.assertEqual(blamed, {node.name for node in enters})
        repaired = self.repair(noted, "--target", "tf-1.10", by="drop-stale-shapes")
        self.assert_computes(repaired, feeds, ["y:0"], expected)
