from harness import Refused, RuntimeTest, graph_of, graphmedic, noise, np, ops_of, run_in, tf, v1

raw = tf.raw_ops


def graph_and_feeds(build, *values, known_sizes=True):
    with tf.Graph().as_default() as graph:
        inputs = [v1.placeholder(value.dtype, value.shape if known_sizes else None) for value in values]
        tf.identity(build(*inputs), "y")
    return graph.as_graph_def(), {tensor.name: value for tensor, value in zip(inputs, values)}


class OlderTargets(RuntimeTest):
    def check(self, by, build, *values, tolerance=0):
        for known_sizes in (True, False):
            with self.subTest(known_sizes=known_sizes):
                graph, feeds = graph_and_feeds(build, *values, known_sizes=known_sizes)
                self.assert_refused(graph, feeds, ["y:0"], "tf-1.10")
                expected = run_in("tf-2.18", graph, feeds, ["y:0"])
                lowered = self.repair(graph, "--target", "tf-1.10", by=by)
                self.assert_computes(lowered, feeds, ["y:0"], expected, ["tf-2.18"], tolerance)
                self.assert_computes(lowered, feeds, ["y:0"], expected, ["tf-1.10", "tf-1.14"])

    def test_batch_norm(self):
        def build(x):
            return v1.nn.fused_batch_norm(x, noise(3), noise(3), noise(3), noise(3) + 2, is_training=False)[0]
        self.check("lower-newer-ops", build, noise(2, 4, 4, 3))

    def test_batched_product(self):
        for left, right in [((2, 3, 4), (2, 5, 4)), ((2, 1, 3, 4), (6, 5, 4)), ((3, 4), (2, 5, 4))]:
            self.check("lower-newer-ops", lambda x, y: raw.BatchMatMulV2(x=x, y=y, adj_y=True), noise(*left),
                       noise(*right), tolerance=1e-6)

    def test_einsum(self):
        for equation, left, right in [("btnh,bsnh->bnts", (2, 3, 4, 5), (2, 6, 4, 5)), ("a,b->ba", (2,), (3,)),
                                      ("abc,cde->abde", (2, 3, 4), (4, 5, 6)), ("ab,ab->", (2, 3), (2, 3))]:
            self.check("lower-newer-ops", lambda a, b: raw.Einsum(inputs=[a, b], equation=equation), noise(*left),
                       noise(*right), tolerance=1e-6)
        graph, feeds = graph_and_feeds(lambda a, b: tf.einsum("...c,cd->...d", a, b), noise(2, 3, 4), noise(4, 5))
        self.assert_computes(self.repair(graph, "--target", "tf-1.10"), feeds, ["y:0"], [noise(2, 3, 4) @ noise(4, 5)])
        graph, _ = graph_and_feeds(lambda a: raw.Einsum(inputs=[a, a], equation="aa,ab->b"), noise(3, 3))
        self.assert_declined(graph, "takes a diagonal", "--target", "tf-1.10")

    def test_softmax_of_other_ranks(self):
        for shape in ((4,), (2, 3, 4)):
            graph, feeds = graph_and_feeds(lambda x: raw.Softmax(logits=x) + raw.LogSoftmax(logits=x), noise(*shape))
            with self.assertRaisesRegex(Refused, "2-dimensional"):
                run_in("tf-1.10", graph, feeds, ["y:0"])
            flat = self.repair(graph, "--target", "tf-1.10", by="flatten-softmax")
            self.assert_computes(flat, feeds, ["y:0"], run_in("tf-2.18", graph, feeds, ["y:0"]))

    def test_select(self):
        for condition, then, otherwise in [((2, 3), (2, 3), (2, 3)), ((3,), (3, 3), ()), ((), (2, 1), (3,))]:
            self.check("lower-newer-ops", tf.where, noise(*condition) > 0, noise(*then), noise(*otherwise) * 2)

    def test_leaky_relu(self):
        for dtype in (np.float32, np.float64):
            for alpha in (0.2, 1.7):
                self.check("lower-newer-ops", lambda x: tf.nn.leaky_relu(x, alpha), noise(3, 5, dtype=dtype))

    def test_the_logarithm_of_a_small_sigmoid_stays_finite(self):
        value = np.float32([[-60, -20, -15, -3, 0, 2, 20, 60]] * 4)
        graph = graph_of(lambda x: tf.math.log(tf.sigmoid(x)), value.shape)
        self.assertTrue(np.isinf(run_in("tf-1.14", graph, {"x:0": value}, ["y:0"])[0]).any())
        repaired = self.repair(graph, "--target", "tf-1.14", by="tf-1.14-rules")
        self.assert_computes(repaired, {"x:0": value}, ["y:0"], [-np.logaddexp(0, -value)], ["tf-1.14"])

    def test_leaky_relu_in_a_loop(self):
        def build(x):
            return tf.while_loop(lambda i, _: i < 2, lambda i, h: (i + 1, tf.nn.leaky_relu(h)), (0, x))[1]
        v1.disable_control_flow_v2()
        self.addCleanup(v1.enable_control_flow_v2)
        self.check("lower-newer-ops", build, noise(3, 5))

    def test_arithmetic_that_spares_zeros(self):
        divisors = np.array([2, 0, -4], np.float32)
        self.check("lower-newer-ops", tf.math.divide_no_nan, noise(2, 3), divisors)
        self.check("lower-newer-ops", tf.math.multiply_no_nan, np.array([[1, np.inf, 3]], np.float32), divisors)

    def test_suppression(self):
        def build(boxes, scores):
            return tf.image.non_max_suppression_with_scores(boxes, scores, 3, 0.3, 0.0)[0]
        self.check("lower-newer-ops", build, noise(9, 4), noise(9))

    def test_checks_of_shape_and_numbers(self):
        def build(x):
            return raw.CheckNumericsV2(tensor=tf.ensure_shape(x, [3]), message="")
        self.check("lower-newer-ops", build, noise(3))

    def test_add_is_lowered_on_request(self):
        graph, feeds = graph_and_feeds(lambda x, y: x + y, noise(2, 3), noise(3))
        lowered = self.repair(graph, "--pass", "lower-newer-ops")
        self.assertIn("Add", ops_of(lowered))
        self.assert_computes(lowered, feeds, ["y:0"], run_in("tf-2.18", graph, feeds, ["y:0"]), tolerance=0)

    def test_attributes_that_hold_their_default(self):
        def build(x):
            pooled = v1.image.resize_bilinear(tf.nn.max_pool2d(x, 2, 2, "SAME"), (3, 3))
            return tf.cast(tf.equal(pooled, tf.reduce_max(pooled)), tf.float32) + pooled
        self.check("drop-newer-attributes", build, noise(1, 4, 4, 2))

    def test_explicit_padding(self):
        def build(x):
            return tf.nn.conv2d(x, noise(2, 2, 3, 2), 1, [[0, 0], [1, 2], [0, 1], [0, 0]])
        self.check("drop-newer-attributes", build, noise(1, 4, 4, 3), tolerance=1e-6)

    def test_attribute_that_matters_is_declined(self):
        graph, _ = graph_and_feeds(lambda x: tf.image.resize(x, (8, 8)), noise(1, 4, 4, 1))
        self.assert_declined(graph, "half_pixel_centers", "--target", "tf-1.10")

    def test_resize_with_half_pixel_centres_is_written_out_on_request(self):
        for method in ("bilinear", "nearest"):
            for size in ((8, 12), (3, 11), (1, 5)):
                graph, feeds = graph_and_feeds(lambda x: tf.image.resize(x, size, method), noise(2, 4, 6, 3))
                spelled = self.repair(graph, "--target", "tf-1.10", "--pass", "spell-out-resizes")
                self.assert_computes(spelled, feeds, ["y:0"], run_in("tf-2.18", graph, feeds, ["y:0"]), tolerance=1e-6)

    def check_on_the_cpu(self, by, build, value):
        graph, feeds = graph_and_feeds(build, value)
        with self.assertRaises(Refused):
            run_in("tf-1.10", graph, feeds, ["y:0"])
        repaired = self.repair(graph, "--target", "tf-1.10", by=by)
        self.assert_computes(repaired, feeds, ["y:0"], run_in("tf-2.18", graph, feeds, ["y:0"]))

    def test_grouped_convolution(self):
        for kernel in ((2, 3, 2, 9), (2, 3, 1, 12)):
            for strides in ((2, 2), (1, 2)):
                self.check_on_the_cpu("split-grouped-convolutions",
                                      lambda x: tf.nn.conv2d(x, noise(*kernel), strides, "SAME"), noise(2, 4, 5, 6))

    def test_split_without_a_remainder(self):
        self.check_on_the_cpu("spell-out-split-sizes", lambda x: tf.split(x, [1, 3, -1], 1)[1], noise(2, 4))

    def test_layer_norm(self):
        def build(x):
            rows = tf.reshape(x, (1, 6, 4, 1))
            return v1.nn.fused_batch_norm(rows, noise(6), noise(6) * 2, data_format="NCHW")[0]
        self.check_on_the_cpu("spell-out-batch-norms", build, noise(2, 3, 4))

    def test_op_without_a_rewrite_gets_no_offer(self):
        graph, _ = graph_and_feeds(tf.math.special.dawsn, noise(2, 3))
        status, report, written = graphmedic("repair", graph, "--target", "tf-1.14")
        self.assertEqual((status, written), (1, None))
        self.assertEqual([(found["node"], found["repairs"]) for found in report["findings"]], [("dawsn/Dawsn", [])])
