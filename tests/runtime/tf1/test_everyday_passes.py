from harness import RuntimeTest, graph_of, node_of, noise, np, ops_of, run_in, tf, v1

IMAGES = (None, 4, 4, 3)
FEEDS = {"x:0": noise(2, 4, 4, 3)}
AFTER_1_10 = ("tf-1.14", "tf-2.18")


def network(x):
    features = tf.nn.relu(tf.nn.conv2d(x, noise(2, 2, 3, 2), [1, 1, 1, 1], "VALID"), "features")
    flat = tf.reshape(features, [tf.shape(features)[0], tf.reduce_prod(tf.shape(features)[1:])], "flat")
    return tf.matmul(tf.debugging.check_numerics(tf.identity(flat), "flat"), tf.transpose(noise(5, 18) * tf.ones(18)))


def loop_with_branch(x):
    def step(i, h):
        width = tf.cast(tf.shape(h)[-1] * 2, tf.float32)
        return i + 1, tf.cond(i < 1, lambda: tf.identity(h) / width, lambda: tf.identity(tf.constant(1.0) + 2) - h)
    return tf.while_loop(lambda i, _: i < tf.shape(x)[1] - 1, step, (0, tf.stop_gradient(x)))[1]


class EverydayPasses(RuntimeTest):
    def apply(self, graph, call, feeds=FEEDS, fetch="y:0"):
        """The pass must change the graph, and not one bit of what it computes."""
        changed = self.repair(graph, "--target", "tf-1.14", "--pass", call, by=call.split(":")[0])
        for runtime in AFTER_1_10:
            self.assert_computes(changed, feeds, [fetch], run_in(runtime, graph, feeds, [fetch]), [runtime], 0)
        return changed

    def test_fold_constants_removes_shape_arithmetic(self):
        folded = self.apply(graph_of(network, IMAGES), "fold-constants")
        self.assertFalse({"Shape", "StridedSlice", "Pack", "Prod", "Transpose", "Mul"} & set(ops_of(folded)))

    def test_fold_constants_inside_loops_and_branches(self):
        self.assertNotIn("Cast", ops_of(self.apply(graph_of(loop_with_branch, IMAGES), "fold-constants")))

    def test_fold_constants_drops_a_branch_inside_a_loop(self):
        def build(x):
            def step(i, h):
                return i + 1, tf.cond(tf.rank(h) > 2, lambda: x * 2, lambda: tf.exp(h))
            return tf.while_loop(lambda i, _: i < 3, step, (0, x))[1]
        self.assertNotIn("Exp", ops_of(self.apply(graph_of(lambda x: build(tf.tanh(x)), IMAGES), "fold-constants")))

    def test_channels_last_computes_what_a_twin_in_nhwc_does(self):
        """These runtimes cannot run the original, for which the pass exists."""
        def layers(x, layout):
            def along(height, width, batch=1, channels=1):
                return [{"N": batch, "H": height, "W": width, "C": channels}[axis] for axis in layout]
            h = tf.nn.conv2d(x, noise(2, 2, 3, 4), along(1, 1), "SAME", data_format=layout, dilations=along(2, 1))
            h = tf.nn.bias_add(h, noise(4), layout)
            h, mean, _ = tf.nn.fused_batch_norm(h, noise(4), noise(4), data_format=layout)
            h = tf.nn.conv2d_transpose(h, noise(2, 2, 4, 4), along(8, 4, 2, 4), along(2, 1), data_format=layout)
            h = tf.while_loop(lambda i, _: i < 2, lambda i, h: (
                i + 1, tf.nn.avg_pool(h, along(2, 3), along(1, 1), "SAME", layout)), (0, h))[1]
            h = tf.nn.max_pool(h, along(3, 2), along(2, 1), "VALID", layout)
            return tf.nn.depth_to_space(h, 2, data_format=layout) + tf.reduce_sum(mean)
        first = graph_of(lambda x: tf.transpose(layers(tf.transpose(x, [0, 3, 1, 2]), "NCHW"), [0, 2, 3, 1]), IMAGES)
        changed = self.repair(first, "--target", "tf-1.10", "--pass", "channels-last", by="channels-last")
        self.assertNotIn(b"NCHW", changed.SerializeToString())
        expected = run_in("tf-1.14", graph_of(lambda x: layers(x, "NHWC"), IMAGES), FEEDS, ["y:0"])
        self.assert_computes(changed, FEEDS, ["y:0"], expected)

    def test_remove_identity(self):
        ops = ops_of(self.apply(graph_of(network, IMAGES), "remove-identity"))
        self.assertEqual((ops.count("Identity"), ops.count("CheckNumerics")), (1, 0))

    def test_remove_identity_spares_control_flow(self):
        self.assertNotIn("StopGradient", ops_of(self.apply(graph_of(loop_with_branch, IMAGES), "remove-identity")))

    def test_prune(self):
        def build(x):
            y = network(x)
            v1.summary.histogram("seen", tf.gradients(y, x)[0])
            return y
        ops = ops_of(self.apply(graph_of(build, IMAGES), "prune:outputs=y"))
        self.assertEqual(sorted(ops), sorted(ops_of(graph_of(network, IMAGES))))

    def test_extract(self):
        graph = graph_of(network, IMAGES)
        features, flat = run_in("tf-1.14", graph, FEEDS, ["features:0", "flat:0"])
        part = self.repair(graph, "--pass", "extract:inputs=features,outputs=flat:0", by="extract")
        self.assertNotIn("Conv2D", ops_of(part))
        self.assert_computes(part, {"features:0": features}, ["flat:0"], [flat], tolerance=0)

    def test_rename(self):
        graph = graph_of(loop_with_branch, IMAGES)
        renamed = self.repair(graph, "--pass", "rename:from=while/,to=rnn", "--pass", "rename:from=x,to=in")
        self.assertFalse([node.name for node in renamed.node if node.name.startswith("while/")])
        expected = run_in("tf-1.14", graph, FEEDS, ["y:0"])
        self.assert_computes(renamed, {"in:0": FEEDS["x:0"]}, ["y:0"], expected, AFTER_1_10)

    def test_strip_and_add_default_attributes(self):
        graph = graph_of(network, IMAGES)
        stripped = self.apply(graph, "strip-default-attributes")
        self.assert_computes(stripped, FEEDS, ["y:0"], run_in("tf-1.14", graph, FEEDS, ["y:0"]), ["tf-1.10"])
        self.assertNotIn("data_format", node_of(stripped, "Conv2D").attr)
        self.assertIn("data_format", node_of(self.apply(stripped, "add-default-attributes"), "Conv2D").attr)

    def test_set_input_shape(self):
        fixed = self.apply(graph_of(network, IMAGES), "set-input-shape:name=x,shape=2,4,4,3")
        self.assertEqual([dim.size for dim in node_of(fixed, "x").attr["shape"].shape.dim], [2, 4, 4, 3])

    def test_fix_training_flag(self):
        def build(x):
            training, keep = v1.placeholder(tf.bool, (), "a"), v1.placeholder(tf.float32, (), "b")

            def step(i, h):
                return i + 1, v1.layers.dropout(h, training=training) + 1
            return v1.nn.dropout(tf.while_loop(lambda i, _: i < 2, step, (0, x))[1], keep_prob=keep)
        graph = graph_of(build, IMAGES)
        fixed = self.repair(graph, "--pass", "fix-training-flag", by="fix-training-flag")
        self.assertEqual((ops_of(fixed).count("Placeholder"), ops_of(fixed).count("RandomUniform")), (1, 1))
        expected = run_in("tf-1.14", graph, dict(FEEDS, **{"a:0": np.False_, "b:0": np.float32(1)}), ["y:0"])
        self.assert_computes(fixed, FEEDS, ["y:0"], expected, AFTER_1_10, 0)

    def test_replace_input_pipeline(self):
        images, offsets = noise(2, 4, 4, 3), np.array([[1], [2]], np.int32)
        with tf.Graph().as_default() as graph:
            batches = v1.data.make_one_shot_iterator(tf.data.Dataset.from_tensor_slices((images, offsets)).batch(2))
            x, offset = batches.get_next("batch")
            tf.add(network(x), tf.cast(offset, tf.float32), "y")
        graph = graph.as_graph_def()
        fed = self.repair(graph, "--pass", "replace-input-pipeline", by="replace-input-pipeline")
        self.assertFalse(fed.library.function)
        feeds = {"batch_0:0": images, "batch_1:0": offsets}
        self.assert_computes(fed, feeds, ["y:0"], run_in("tf-1.14", graph, {}, ["y:0"]), AFTER_1_10)
