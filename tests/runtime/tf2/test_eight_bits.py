"""dequantize-ops, against TensorFlow's eight-bit kernels and the floats that they stand for."""
from delivery import RUNTIME_OF, DeliveryTest
from harness import graph_of, graphmedic, noise, np, ops_of, run_in, tf

raw = tf.raw_ops
X = noise(1, 6, 8, 3)
ASK = ("--pass", "dequantize-ops")
WINDOW = {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1], "padding": "VALID"}


def codes(x, bounds=None):
    flat = tf.reshape(x, [-1])
    return tf.quantization.quantize(x, *(bounds or (tf.reduce_min(flat), tf.reduce_max(flat))), tf.quint8, "MIN_FIRST")


def weights(*shape):
    levels = np.random.RandomState(1).randint(0, 256, shape).astype(np.uint8)
    return tf.constant(levels, tf.quint8), tf.constant(-0.7), tf.constant(0.9)


def named(triple, *names):
    return dict(zip(names, triple))


def as_input(triple):
    return named(triple, "input", "input_min", "input_max")


def shrunk(wide, bounds=None):
    lowest, highest = bounds or raw.RequantizationRange(**as_input(wide))
    return raw.Requantize(**as_input(wide), requested_output_min=lowest, requested_output_max=highest,
                          out_type=tf.quint8)


def convolved(x):
    return raw.QuantizedConv2D(**named(x, "input", "min_input", "max_input"), strides=[1, 2, 2, 1], padding="SAME",
                               **named(weights(3, 3, 3, 4), "filter", "min_filter", "max_filter"))


def network(x):
    biased = raw.QuantizedBiasAdd(**named(shrunk(convolved(codes(x))), "input", "min_input", "max_input"),
                                  **named(weights(4), "bias", "min_bias", "max_bias"), out_type=tf.qint32)
    active = raw.QuantizedRelu(**named(shrunk(biased), "features", "min_features", "max_features"))
    pooled = raw.QuantizedMaxPool(**named(active, "input", "min_input", "max_input"), **WINDOW)
    flat = raw.QuantizedReshape(**named(pooled, "tensor", "input_min", "input_max"), shape=[1, 8])
    product = raw.QuantizedMatMul(**named(flat, "a", "min_a", "max_a"), transpose_b=True,
                                  **named(weights(5, 8), "b", "min_b", "max_b"))
    return raw.QuantizeDownAndShrinkRange(**as_input(product), out_type=tf.quint8)


def of_two(op):
    return lambda x: shrunk(op(**named(codes(x), "x", "min_x", "max_x"), **named(codes(x * x), "y", "min_y", "max_y")))


def joined(x):
    values, lowest, highest = zip(codes(x), codes(x * 2 + 1))
    return raw.QuantizedConcat(concat_dim=3, values=values, input_mins=lowest, input_maxes=highest)


def normalized(x):
    parts = {"t": x, "m": noise(3), "v": noise(3) + 2, "beta": noise(3)[::-1], "gamma": noise(3) * 2}
    operands = {name + ending: value for name, part in parts.items()
                for ending, value in zip(("", "_min", "_max"), codes(part))}
    return shrunk(raw.QuantizedBatchNormWithGlobalNormalization(
        **operands, out_type=tf.qint32, variance_epsilon=0.5, scale_after_normalization=True))


FORMS = {
    "network": network,
    "a fixed range of the input": lambda x: codes(x, (0.2, 0.5)),
    "a fixed range of a layer": lambda x: shrunk(convolved(codes(x)), (-0.5, 1.0)),
    "add": of_two(raw.QuantizedAdd),
    "mul": of_two(raw.QuantizedMul),
    "concat": joined,
    "batch norm": normalized,
    "instance norm": lambda x: raw.QuantizedInstanceNorm(**named(codes(x), "x", "x_min", "x_max")),
    "instance norm in a range": lambda x: raw.QuantizedInstanceNorm(
        **named(codes(x), "x", "x_min", "x_max"), output_range_given=True, given_y_min=-1, given_y_max=0.5),
    "relu6": lambda x: raw.QuantizedRelu6(**named(codes(x * 9), "features", "min_features", "max_features")),
    "average": lambda x: raw.QuantizedAvgPool(**named(codes(x), "input", "min_input", "max_input"), **WINDOW),
    "resize": lambda x: raw.QuantizedResizeBilinear(**named(codes(x), "images", "min", "max"), size=[9, 11],
                                                    align_corners=True),
}


def graph_for(form):
    return graph_of(lambda x: tf.quantization.dequantize(*form(x), "MIN_FIRST"), X.shape)


class EightBits(DeliveryTest):
    def test_each_form_stays_within_a_few_steps(self):
        for name, form in FORMS.items():
            with self.subTest(name):
                graph = graph_for(form)
                result = self.repair(graph, *ASK, by="dequantize-ops")
                self.assertEqual([op for op in ops_of(result) if "uantiz" in op], [])
                expected = run_in("tf-2.18", graph, {"x:0": X}, ["y:0"])
                self.assert_computes(result, {"x:0": X}, ["y:0"], expected, ["tf-2.18"], np.ptp(expected) * 5 / 255)

    def test_it_is_offered_for_each_consumer_and_gets_there(self):
        graph = graph_for(network)
        for target in RUNTIME_OF:
            with self.subTest(target):
                status, report, _ = graphmedic("repair", graph, "--target", target)
                self.assertEqual(status, 1)
                self.assertIn(["dequantize-ops"], [finding["repairs"] for finding in report["findings"]])
                self.deliver(self.write(graph), target, *ASK)

    def test_codes_that_are_read_with_another_range_are_declined(self):
        self.assert_declined(graph_for(lambda x: (codes(x)[0], 0.0, 9.0)), "another range", *ASK)
