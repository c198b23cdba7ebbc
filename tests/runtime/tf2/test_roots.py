"""What a SavedModel names from outside its nodes survives the passes, and older kernels are not taken on trust."""
from pathlib import Path

from harness import FolderTest, graph_of, graphmedic, noise, np, ops_of, run_in, tf, v1

ROW = tf.TensorSpec((2,), name="x")
VALUE = noise(2)


class Roots(FolderTest):
    def serve(self, folder):
        self.loaded = tf.saved_model.load(self.path(folder))
        return self.loaded.signatures["serving_default"](x=tf.constant(VALUE))["y"].numpy()

    def save(self, model, **functions):
        signatures = {name: tf.function(function, [ROW]) for name, function in functions.items()}
        tf.saved_model.save(model, self.path("model"), signatures)

    def test_a_restore_from_a_file_that_the_caller_names_is_no_key_of_the_checkpoint(self):
        model = tf.Module()
        model.weight = tf.Variable(2.0)

        @tf.function(input_signature=[tf.TensorSpec((), tf.string, "path")])
        def read(path):
            return {"value": tf.raw_ops.RestoreV2(prefix=path, tensor_names=["other"], shape_and_slices=[""],
                                                  dtypes=[tf.float32])[0]}
        serve = tf.function(lambda x: {"y": x * model.weight}, [ROW])
        tf.saved_model.save(model, self.path("model"), {"serving_default": serve, "read": read})
        self.assertIn("no faults", self.run_program("check", self.path("model")))

    def test_freezing_drops_a_signature_that_trains_and_says_so(self):
        model = tf.Module()
        model.weight = tf.Variable([2.0, 3.0])
        self.save(model, serving_default=lambda x: {"y": x * model.weight},
                  learn=lambda x: {"y": model.weight.assign_add(x)})
        printed = self.run_program("repair", self.path("model"), "--pass", "freeze", "-o", self.path("out"))
        self.assertIn("the signature learn", printed)
        np.testing.assert_allclose(self.serve("out"), VALUE * [2, 3], rtol=1e-6)

    def test_a_frozen_model_fills_its_table_from_its_asset(self):
        Path(self.path("words.txt")).write_text("no\nyes\n")
        model = tf.Module()
        model.weight = tf.Variable(3.0)
        source = tf.lookup.TextFileInitializer(self.path("words.txt"), tf.string, -2, tf.int64, -1)
        model.table = tf.lookup.StaticHashTable(source, -1)
        self.save(model, serving_default=lambda x: {
            "y": x * model.weight + tf.cast(model.table.lookup(tf.constant("yes")), tf.float32)})
        self.run_program("repair", self.path("model"), "--pass", "freeze", "-o", self.path("out"))
        np.testing.assert_allclose(self.serve("out"), VALUE * 3 + 1, rtol=1e-6)

    def test_a_pass_that_finds_nothing_to_do_says_so(self):
        self.save(tf.Module(), serving_default=lambda x: {"y": -x})
        printed = self.run_program("repair", self.path("model"), "--pass", "channels-last", "--dry-run")
        self.assertIn("channels-last found nothing to do", printed)

    def test_a_gradient_that_is_returned_is_an_output(self):
        graph = graph_of(lambda x: tf.gradients(tf.tanh(x), x)[0], (2,))
        expected = run_in("tf-2.18", graph, {"x:0": VALUE}, ["y:0"])
        self.assert_computes(self.repair(graph, "--pass", "prune"), {"x:0": VALUE}, ["y:0"], expected, ["tf-2.18"])


class Kernels(FolderTest):
    def test_positions_of_maxima_leave_out_the_batch_in_1_10_too(self):
        value = noise(3, 4, 4, 2)
        graph = graph_of(lambda x: tf.nn.max_pool_with_argmax(x, 2, 2, "VALID").argmax, value.shape)
        expected = run_in("tf-2.18", graph, {"x:0": value}, ["y:0"])
        for is_stripped in (False, True):
            for node in graph.node if is_stripped else []:
                node.attr.pop("include_batch_in_index", None)
            self.assert_computes(self.repair(graph, "--target", "tf-1.10"), {"x:0": value}, ["y:0"], expected)

    def test_defaults_that_1_10_does_not_follow_are_not_dropped(self):
        for build in (lambda x: tf.cast(tf.cast(x, tf.bfloat16), tf.float32),
                      lambda x: tf.raw_ops.QuantizeAndDequantizeV2(input=x, input_min=-1.0, input_max=1.0)):
            self.assert_declined(graph_of(build, (2,)), "does not do what the default", "--target", "tf-1.10")

    def test_a_transposed_convolution_may_be_given_only_height_and_width(self):
        value, kernel = noise(1, 3, 4, 5), noise(2, 2, 2, 3)
        graph = graph_of(lambda x: tf.raw_ops.Conv2DBackpropInput(
            input_sizes=[8, 10], filter=kernel, out_backprop=x, strides=[1, 1, 2, 2], padding="SAME",
            data_format="NCHW"), value.shape)
        expected = tf.nn.conv2d_transpose(np.moveaxis(value, 1, -1), kernel, (1, 8, 10, 2), 2)
        self.assert_computes(self.repair(graph, "--pass", "channels-last"), {"x:0": value}, ["y:0"],
                             [np.moveaxis(expected, -1, 1)], ["tf-2.18"])

    def test_a_grouped_convolution_is_split_once_it_has_left_its_call_for_xla(self):
        value = noise(1, 4, 4, 4)
        convolve = tf.function(lambda x: tf.nn.conv2d(x, noise(2, 2, 2, 6), 1, "SAME"), jit_compile=True)
        graph = graph_of(lambda x: tf.nn.bias_add(convolve(x), noise(6)), value.shape)
        self.assertEqual(graphmedic("check", graph)[1]["findings"], [])
        inlined = self.repair(graph, "--pass", "inline-calls", by="split-grouped-convolutions")
        expected = run_in("tf-2.18", graph, {"x:0": value}, ["y:0"])
        self.assert_computes(inlined, {"x:0": value}, ["y:0"], expected, ["tf-2.18"])

    def test_1_14_cannot_lower_a_stateless_loop(self):
        graph = graph_of(lambda x: tf.while_loop(lambda y: y[0] < 9, lambda y: [y + 4], [x])[0], (2,))
        self.assertIn("StatelessWhile", ops_of(graph))
        self.assert_refused(v1.graph_util.extract_sub_graph(graph, ["y"]), {"x:0": VALUE}, ["y:0"], "tf-1.14")
        expected = run_in("tf-2.18", graph, {"x:0": VALUE}, ["y:0"])
        self.assert_computes(self.repair(graph, "--target", "tf-1.14"), {"x:0": VALUE}, ["y:0"], expected, ["tf-1.14"])
