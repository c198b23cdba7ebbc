"""What Model Optimizer 2020.1 refuses or gets wrong, and the repairs that make it convert."""
import os
from unittest import mock

from harness import RuntimeTest, graph_of, graphmedic, node_of, noise, np, ops_of, repeat, run_in, tf, v1

TARGET = ("--target", "mo-2020.1")
ROWS, SEQUENCES, IMAGE = (3, 5), (2, 3, 5), (1, 4, 6, 3)
EDGES = np.array([[-np.inf, -1e30, -90, -2, -1e-9], [0, 1e-9, 0.5, 3, 90], [2 ** 23 + 1, 1e30, np.inf, -0.3, 7.7]], "f")
# As TensorFlow has spelled it over the years.
DROPOUTS = (lambda x, keep: x / keep * tf.floor(keep + tf.random.uniform(tf.shape(x))),
            lambda x, keep: x * (1 / keep) * tf.cast(tf.random.uniform(x.shape[-1:]) >= 1 - keep, tf.float32),
            lambda x, keep: tf.where(tf.random.uniform(tf.shape(x)) >= 1 - keep, x / keep, 0.0))
# What the converter, or OpenVINO on reading its IR, says of each fault. A refusal in other words proves nothing.
REFUSALS = {
    "converter-op": ("cannot be converted to Inference Engine IR", "incompatible with expected bool",
                     "GatherNdNormalize"),
    "converter-slice": ("ConvertGroupedStridedSlice", "shape collision for node strided_slice", "is not fully defined"),
    "converter-layout": ("shape collision for node Gather", "Incompatible MatMul matrix", 'propagation at "ReverseV2"',
                         "gives [(2, 2, 2, 5)]", "gives [(1, 3, 6, 6)]"),
    "converter-fusion": ("data type for in port 1 of node", "/MVN_"),
    "converter-image": ("shape collision for node Add2_", "Original exception message: b'EXPLICIT'"),
    "converter-iterator": ("TensorIteratorMerge",),
    "grouped-convolution": ("does not match filter input channel count",),
}


def standard_score(x):
    mean, variance = tf.nn.moments(x, [-1], keepdims=True)
    return (x - mean) / (variance + 1e-3) ** 0.5


def padded(x):
    return tf.pad(x, [[0, 0], [1, 1], [0, 1], [0, 0]])


def walk(x, first=0, stop=6, step=1, extra=lambda i: 0.0):
    rows = tf.TensorArray(tf.float32, 6).unstack(x)
    return tf.while_loop(lambda i, _: i < stop, lambda i, h: (i + step, tf.tanh(h + rows.read(i)) + extra(i)),
                         (first, tf.zeros(x.shape[1:])))[1]


class Converter(RuntimeTest):
    def findings_of(self, graph):
        return graphmedic("check", graph, *TARGET)[1]["findings"]

    def check(self, check, by, build, shape, *options, reference="tf-2.18"):
        """The fault is found and is real, and the repair computes the same, also once it is converted."""
        graph, value = graph_of(build, shape), noise(*shape)
        expected = run_in(reference, graph, {"x:0": value}, ["y:0"])
        self.assertIn((check, by), [(found["check"], name) for found in self.findings_of(graph)
                                    for name in found["repairs"]])
        self.assert_misconverts(graph, value, expected[0], *REFUSALS[check])
        repaired = self.repair(graph, *TARGET, *options, by=by)
        self.assert_computes(repaired, {"x:0": value}, ["y:0"], expected, ["tf-1.14", "tf-2.18"])
        self.assert_converts(repaired, value, expected[0])

    def check_each(self, check, by, *cases):
        for number, (shape, build) in enumerate(cases):
            with self.subTest(number):
                self.check(check, by, build, shape)

    def test_forms_that_convert_are_left_alone(self):
        def build(x):
            pooled = tf.nn.max_pool2d(padded(tf.nn.relu(x[..., 1:])), 2, 2, "VALID") - 0.6
            pooled = tf.maximum(pooled, pooled * 0.2)
            spread = tf.nn.atrous_conv2d(tf.image.resize(pooled, (6, 9), "nearest"), noise(2, 2, 2, 3), 2, "SAME")
            return tf.gather(tf.nn.l2_normalize(spread, -1)[:, -1], [2, 0], axis=1)[:, ::-1]
        graph, value = graph_of(build, IMAGE), noise(*IMAGE)
        self.assertEqual([found for found in self.findings_of(graph) if found["check"] != "unknown-attribute"], [])
        self.assert_converts(graph, value, run_in("tf-2.18", graph, {"x:0": value}, ["y:0"])[0])

    def test_slices(self):
        self.check_each("converter-slice", "simplify-slices", (ROWS, lambda x: x[:, None, 1:, None]),
                        (SEQUENCES, lambda x: x[..., -1]), (SEQUENCES, lambda x: x[None, -1, ..., 3::-2]),
                        (IMAGE, lambda x: x[:, ::2]), (IMAGE, lambda x: x[0, 1:, -2]),
                        (ROWS, lambda x: x[:, -7:] + x))

    def test_axes_of_images(self):
        self.check_each("converter-layout", "fold-axes", (IMAGE, lambda x: tf.gather(x, [2, 0, 0], axis=1)),
                        (SEQUENCES, lambda x: tf.gather(x, [[1, 0], [2, 1]], axis=-2)),
                        (IMAGE, lambda x: tf.matmul(x, x, transpose_a=True)), (IMAGE, lambda x: x @ noise(3, 2)),
                        (IMAGE, lambda x: tf.reverse(x, [-1])), (SEQUENCES, lambda x: tf.reverse(x, [0, 2])))

    def test_fusions(self):
        self.check_each("converter-fusion", "prevent-fusions", (SEQUENCES, lambda x: tf.nn.l2_normalize(x, -1)),
                        (ROWS, lambda x: tf.nn.l2_normalize(x, -1) + x), (SEQUENCES, standard_score),
                        (IMAGE, lambda x: tf.nn.max_pool2d(padded(x), 2, 2, "VALID")),
                        (IMAGE, lambda x: tf.nn.avg_pool2d(padded(x), 3, 2, "SAME")))

    def test_a_steep_maximum_is_no_leaky_relu(self):
        # TensorFlow 2.18 fuses it in the same wrong way, so it cannot be the reference.
        for build, shape in ((lambda x: tf.maximum(x, x * 2), ROWS), (lambda x: tf.maximum(0.5 * x / 0.1, x), IMAGE)):
            self.check("converter-fusion", "prevent-fusions", build, shape, reference="tf-1.14")

    def test_a_bias_of_a_response_normalization_that_is_no_whole_number(self):
        self.check("converter-fusion", "prevent-fusions", lambda x: tf.nn.lrn(x, 2, 0.5, 0.4, 0.75), (1, 2, 2, 8))

    def test_a_scaled_gram_matrix_converts_whatever_the_hash_seed(self):
        def build(x):
            rows = tf.nn.bias_add(x, noise(5))
            norms = tf.reshape(tf.reduce_sum(tf.square(rows), -1), (2, 3, 1))
            return norms - 2 * tf.raw_ops.BatchMatMulV2(x=tf.identity(rows), y=tf.identity(rows), adj_y=True)
        graph, value = graph_of(build, SEQUENCES), noise(*SEQUENCES)
        repaired = self.repair(graph, *TARGET, by="prevent-fusions")
        for seed in "0123":
            with mock.patch.dict(os.environ, PYTHONHASHSEED=seed):
                self.assert_converts(repaired, value, run_in("tf-2.18", graph, {"x:0": value}, ["y:0"])[0])

    def test_shapes_that_are_taken_together(self):
        self.check("converter-op", "replace-missing-layers",
                   lambda x: tf.reshape(x, tf.raw_ops.ShapeN(input=[x, tf.transpose(x)])[1]), ROWS)

    def test_an_axis_that_the_converter_cannot_compute(self):
        graph, value = graph_of(lambda x: tf.reduce_sum(x, tf.argmax([3, 5], output_type=tf.int32)), ROWS), noise(*ROWS)
        self.assertEqual(graphmedic("check", graph, *TARGET)[0], 1)
        self.assert_misconverts(graph, value, value.sum(1))
        self.assert_converts(self.repair(graph, *TARGET, "--pass", "fold-constants"), value, value.sum(1))

    def test_a_layer_that_openvino_no_longer_reads(self):
        graph = graph_of(lambda x: tf.unique(x).y, (6,))
        self.assertEqual(graphmedic("check", graph, *TARGET)[0], 1)
        self.assert_misconverts(graph, noise(6), noise(6))

    def test_dilations_may_be_left_out(self):
        graph, value = graph_of(lambda x: tf.nn.conv2d(x, noise(2, 2, 3, 2), 1, "SAME"), IMAGE), noise(*IMAGE)
        del node_of(graph, "Conv2D").attr["dilations"]
        self.assertEqual(self.findings_of(graph), [])
        self.assert_converts(graph, value, run_in("tf-2.18", graph, {"x:0": value}, ["y:0"])[0])

    def test_resizes(self):
        self.check_each("converter-image", "spell-out-resizes", (IMAGE, lambda x: tf.image.resize(x, (3, 9))),
                        (IMAGE, lambda x: tf.image.resize(x, (7, 9), "nearest")),
                        (IMAGE, lambda x: v1.image.resize_nearest_neighbor(x, (7, 9), align_corners=True)),
                        (IMAGE, lambda x: v1.image.resize_nearest_neighbor(x, (3, 4))))

    def test_transposed_convolution(self):
        def build(x):
            return tf.nn.conv2d_transpose(x, noise(3, 1, 2, 3), (1, 8, 12, 2), 2)
        self.check("converter-image", "crop-transposed-convolutions", build, IMAGE)

    def test_batch_norm_of_its_own_batch(self):
        self.check("converter-image", "spell-out-batch-norms",
                   lambda x: v1.nn.fused_batch_norm(x, noise(3), noise(3) * 2)[0], IMAGE,
                   "--pass", "spell-out-batch-norms")

    def test_listed_paddings(self):
        self.check("converter-image", "drop-newer-attributes",
                   lambda x: tf.nn.conv2d(x, noise(2, 2, 3, 2), 1, [[0, 0], [1, 2], [0, 1], [0, 0]]), IMAGE)

    def test_grouped_convolution(self):
        self.check("grouped-convolution", "split-grouped-convolutions",
                   lambda x: tf.nn.conv2d(x, noise(2, 2, 2, 6), 1, "SAME"), (1, 4, 5, 4))

    def test_missing_layers(self):
        def reductions(x):
            return (tf.reduce_min(x, 1) + tf.cast(tf.argmin(x, 1), tf.float32) + tf.nn.l2_loss(x)
                    + tf.cast(tf.reduce_any(x > 0.8, 1), tf.float32))

        def clipped(x):
            return tf.raw_ops.ClipByValue(t=x, clip_value_min=-0.2, clip_value_max=0.5)

        def copies(x):
            ones = tf.raw_ops.OnesLike(x=tf.raw_ops.Snapshot(input=x))
            return tf.pad(tf.broadcast_to(x + ones, SEQUENCES), [[0, 0], [1, 2], [0, 1]], constant_values=0.5)
        self.check_each(
            "converter-op", "replace-missing-layers", (ROWS, reductions), (ROWS, copies),
            (ROWS, lambda x: tf.nn.softplus(x) + tf.nn.selu(x) + tf.math.expm1(x)),
            (ROWS, lambda x: tf.reduce_logsumexp(clipped(x), 1)),
            (ROWS, lambda x: tf.floor(x * 3) + tf.math.ceil(x * 5) * 10 + x // 0.3 * 100),
            (ROWS, lambda x: tf.round(x * 7) + tf.math.rint(x * 3) * 10 + tf.raw_ops.Inv(x=x + 2)),
            (IMAGE, lambda x: tf.math.log(tf.math.erfc(x * 6))),
            (ROWS, lambda x: v1.where(tf.math.is_nan(tf.sqrt(x)) | tf.math.is_inf(1 / tf.nn.relu(x - 0.5)), x, -x)),
            (SEQUENCES, lambda x: tf.cumsum(x, -1) + tf.cumsum(x, 1, exclusive=True, reverse=True)),
            (IMAGE, lambda x: tf.math.cumprod(x, 2, exclusive=True) + tf.cumsum(x, 3, reverse=True)),
            (IMAGE, lambda x: tf.roll(x, [-1, 8, 1, 3], [1, 2, 2, -1])),
            (SEQUENCES, lambda x: tf.linalg.band_part(x, -1, 0) + tf.linalg.band_part(x, 1, 2)),
            (SEQUENCES, lambda x: tf.gather_nd(x, [[[0, 1], [1, 2]], [[1, 0], [0, 0]]])),
            (ROWS, lambda x: v1.where(noise(*ROWS) > 0, x, x * 3)),
            ((2, 7, 3), lambda x: tf.nn.convolution(x, noise(2, 3, 2), padding="SAME", dilations=3)))

    def test_replacements_hold_for_extreme_values(self):
        for function in (tf.floor, tf.math.ceil, tf.nn.softplus, tf.nn.selu, tf.math.expm1, tf.math.is_finite,
                         tf.math.is_inf, tf.round, tf.math.erfc, lambda x: tf.round(x * 5), lambda x: tf.cumsum(x, 1),
                         lambda x: tf.linalg.band_part(x, 0, 1)):
            graph = graph_of(function, EDGES.shape)
            repaired = self.repair(graph, *TARGET, by="replace-missing-layers")
            actual, expected = (run_in("tf-2.18", each, {"x:0": EDGES}, ["y:0"])[0] for each in (repaired, graph))
            np.testing.assert_allclose(actual * 1.0, expected * 1.0, rtol=1e-6, atol=1e-15, err_msg=function.__name__)

    def test_dropouts_that_keep_everything_are_removed(self):
        def by_addition(x, keep):
            return x + tf.floor(keep + tf.random.uniform(x.shape))
        for number, drop in enumerate((*DROPOUTS, by_addition)):
            with self.subTest(number):
                self.check("converter-op", "remove-dropout", lambda x: tf.tanh(drop(x * 2, tf.identity(1.0))), IMAGE)

    def test_a_keep_probability_is_fixed_and_its_dropout_removed(self):
        def build(x):
            keep = v1.placeholder(tf.float32, (), "keep")
            rows = tf.TensorArray(tf.float32, 6).unstack(drop(x, keep))
            return repeat(6, lambda i, h: tf.tanh(h + drop(rows.read(i), keep)), tf.zeros(x.shape[1:]))
        for drop in DROPOUTS:
            graph, value = graph_of(build, (6, 2, 3)), noise(6, 2, 3)
            expected = run_in("tf-2.18", graph, {"x:0": value, "keep:0": np.float32(1)}, ["y:0"])
            self.assertEqual(graphmedic("repair", graph, *TARGET)[0], 1)
            repaired = self.repair(graph, *TARGET, "--pass", "fix-training-flag", by="remove-dropout")
            self.assertFalse({"Floor", "GreaterEqual", "RandomUniform"} & set(ops_of(repaired)))
            self.assert_computes(repaired, {"x:0": value}, ["y:0"], expected, ["tf-1.14", "tf-2.18"])
            self.assert_converts(repaired, value, expected[0])

    def test_noise_that_counts_is_an_error_with_no_repair(self):
        for build in (lambda x: DROPOUTS[0](x, tf.identity(0.7)), lambda x: x + tf.random.uniform(ROWS)):
            graph = graph_of(build, ROWS)
            errors = [found for found in self.findings_of(graph) if found["severity"] == "error"]
            self.assertEqual([(found["check"], found["repairs"]) for found in errors], [("converter-op", [])])
            self.assert_misconverts(graph, noise(*ROWS), noise(*ROWS), *REFUSALS["converter-op"])

    def test_whole_division_is_declined(self):
        self.assert_declined(graph_of(lambda x: tf.cast(x, tf.int32) // 2, ROWS), "floats and int64 only", *TARGET)

    def test_loops_that_are_no_walk_along_a_sequence(self):
        cases = [lambda x: repeat(3, lambda _, h: tf.tanh(h), x), lambda x: walk(x, stop=4),
                 lambda x: walk(x, first=2), lambda x: walk(x, step=2),
                 lambda x: walk(x, extra=lambda i: tf.cast(i, tf.float32))]
        for number, build in enumerate(cases):
            with self.subTest(number):
                graph, value = graph_of(build, (6, 2, 3)), noise(6, 2, 3)
                expected = run_in("tf-2.18", graph, {"x:0": value}, ["y:0"])[0]
                status, report, as_loop = graphmedic("repair", graph, *TARGET, "--force")
                self.assertEqual((status, {found["check"] for found in report["findings"]
                                           if found["severity"] == "error"}), (1, {"converter-iterator"}))
                self.assert_misconverts(as_loop, value, expected, *REFUSALS["converter-iterator"])
                self.assert_converts(self.repair(graph, *TARGET, "--pass", "unroll-loops"), value, expected)
        self.assertIn("LoopCond", ops_of(self.repair(graph_of(walk, (6, 2, 3)), *TARGET)))

    def test_loop_without_state_stays_a_loop(self):
        graph, value = graph_of(lambda x: tf.map_fn(tf.tanh, x), SEQUENCES), noise(*SEQUENCES)
        repaired = self.repair(graph, *TARGET, by="carry-idle-state")
        self.assertIn("LoopCond", ops_of(repaired))
        self.assert_computes(repaired, {"x:0": value}, ["y:0"], [np.tanh(value)], ["tf-1.14", "tf-2.18"])
        self.assert_converts(repaired, value, np.tanh(value))

    def test_nested_branches_on_the_data(self):
        def build(x):
            def inner():
                return tf.cond(tf.reduce_max(x) > 2, lambda: tf.ones_like(x), lambda: x * 2) + 1
            return tf.cond(tf.reduce_sum(x) > 0, inner, lambda: -x)
        graph = graph_of(build, ROWS)
        status, report, _ = graphmedic("repair", graph, *TARGET)
        self.assertEqual((status, {found["check"] for found in report["findings"]}), (1, {"converter-branch"}))
        selected = self.repair(graph, *TARGET, "--pass", "compute-both-branches")
        self.assertFalse({"Switch", "Merge"} & set(ops_of(selected)))
        for value in (noise(*ROWS) + shift for shift in (-2, 0.9, 3)):
            expected = run_in("tf-2.18", graph, {"x:0": value}, ["y:0"])
            self.assert_computes(selected, {"x:0": value}, ["y:0"], expected, ["tf-1.14"], 0)
            self.assert_converts(selected, value, expected[0])

    def test_branches_that_cannot_both_run_are_declined(self):
        def guarded(x):
            with tf.control_dependencies([tf.raw_ops.Assert(condition=x[0, 0] > 0, data=[x])]):
                return tf.identity(x)
        for reason, branch in (("side effect", guarded), ("one shape", lambda x: x[1:])):
            graph = graph_of(lambda x: tf.cond(x[0, 0] > 0, lambda: branch(x), lambda: -x), ROWS)
            self.assert_declined(graph, reason, *TARGET, "--pass", "compute-both-branches")
