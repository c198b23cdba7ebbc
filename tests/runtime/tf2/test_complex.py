"""decompose-complex, against TensorFlow's own complex kernels."""
from harness import RuntimeTest, graph_of, noise, np, ops_of, repeat, run_in, tf, v1

signal = tf.signal
SHAPE = (2, 6, 10)


def pair(x):
    return tf.complex(x, tf.reverse(x, [2]) * 0.7)


def parts(z):
    return tf.concat([tf.math.real(z), tf.math.imag(z)], -1)


def denoised(x):
    spectrum = signal.stft(tf.reshape(x, (2, 60)), 12, 4, 16)
    louder = tf.cast(tf.abs(spectrum) * 2, tf.complex64) * tf.exp(1j * tf.cast(tf.math.angle(spectrum), tf.complex64))
    return signal.inverse_stft(louder, 12, 4, 16)


def behind_control_edge(x):
    with tf.control_dependencies([tf.debugging.assert_less(x, 9.0)]):
        z = signal.rfft(x)
    with tf.control_dependencies([z]):
        return parts(z) + 1


FORMS = {
    "rfft": lambda x: parts(signal.rfft(x)),
    "rfft, cropped to an odd length": lambda x: parts(signal.rfft(x, [7])),
    "rfft, padded": lambda x: tf.abs(signal.rfft(x, [16])),
    "irfft": lambda x: signal.irfft(pair(x)),
    "irfft, odd": lambda x: signal.irfft(pair(x), [9]),
    "fft": lambda x: parts(signal.fft(pair(x))),
    "ifft2d": lambda x: parts(signal.ifft2d(pair(x))),
    "rfft2d": lambda x: parts(signal.rfft2d(x, [4, 8])),
    "irfft2d": lambda x: signal.irfft2d(signal.rfft2d(x) * np.complex64(2)),
    "rfft3d": lambda x: parts(signal.rfft3d(x)),
    "dct": lambda x: signal.dct(x, norm="ortho"),
    "angle": lambda x: tf.math.angle(pair(x)),
    "angle of a spectrum": lambda x: tf.math.angle(signal.rfft(x, [8])),
    "arithmetic": lambda x: parts((pair(x) - (2 + 1j)) * tf.math.conj(pair(x[:1, :1])) / (pair(x) + 3)),
    "functions": lambda x: parts(tf.math.log(pair(x)) + tf.exp(-pair(x)) + tf.square(tf.math.reciprocal(pair(x) + 2))),
    "broadcast parts": lambda x: parts(tf.complex(x[:, :1], x[0]) + tf.complex(0.0, x[:, :, :1])),
    "weights": lambda x: parts(tf.matmul(pair(x), (noise(4, 10) + 1j * noise(10, 4).T).astype("F"), adjoint_b=True)),
    "moves": lambda x: parts(tf.reduce_sum(tf.stack(tf.split(tf.transpose(pair(x), conjugate=True), 2)[::-1]), 2)),
    "a part twice": lambda x: (lambda z: tf.math.real(z) * tf.math.real(z + 0))(signal.rfft(x)),
    "float64": lambda x: tf.cast(tf.abs(signal.rfft(tf.cast(x, tf.float64))), tf.float32),
    "stft and back": denoised,
    "in a loop": lambda x: repeat(2, lambda _, h: signal.irfft(signal.rfft(h) * np.complex64(0.5 + 0.5j)), x),
    "through a call": lambda x: tf.abs(tf.function(lambda z: z * z)(signal.rfft(x))),
    "control edges": behind_control_edge,
}


def has_complex(graph_def):
    nodes = [*graph_def.node, *(node for function in graph_def.library.function for node in function.node_def)]
    return any("FFT" in node.op or value.type in (tf.complex64, tf.complex128)
               for node in nodes for value in node.attr.values())


class Complex(RuntimeTest):
    def decomposed(self, graph):
        result = self.repair(graph, "--no-auto", "--pass", "decompose-complex", by="decompose-complex")
        self.assertFalse(has_complex(result))
        return result

    def assert_same(self, graph, result, value):
        expected = run_in("tf-2.18", graph, {"x:0": value}, ["y:0"])
        self.assert_computes(result, {"x:0": value}, ["y:0"], expected, ["tf-2.18"], 2e-6 * np.abs(expected[0]).max())

    def test_each_form_keeps_its_values(self):
        for name, form in FORMS.items():
            with self.subTest(name):
                graph = graph_of(form, SHAPE)
                self.assert_same(graph, self.decomposed(graph), noise(*SHAPE))

    def test_a_loop_of_enter_and_switch_nodes(self):
        v1.disable_control_flow_v2()
        self.addCleanup(v1.enable_control_flow_v2)
        graph = graph_of(FORMS["in a loop"], SHAPE)
        self.assertIn("Enter", ops_of(graph))
        self.assert_same(graph, self.decomposed(graph), noise(*SHAPE))

    def test_open_sizes_stay_open(self):
        graph = graph_of(FORMS["rfft"], (None, None, 10))
        self.assert_same(graph, self.decomposed(graph), noise(3, 5, 10))

    def test_a_magnitude_neither_overflows_nor_underflows(self):
        graph = graph_of(lambda x: tf.abs(tf.complex(x * 3, x * 4)), [4])
        values = np.array([1e-30, 0, 1, -6e37], "f")
        np.testing.assert_allclose(run_in("tf-2.18", self.decomposed(graph), {"x:0": values}, ["y:0"])[0],
                                   5 * np.abs(values), rtol=1e-6)

    def test_only_a_target_that_lacks_the_ops_has_them_decomposed(self):
        graph = graph_of(FORMS["rfft, padded"], SHAPE)
        self.assertIn("RFFT", ops_of(self.repair(graph, "--target", "tflite")))
        self.assertFalse(has_complex(self.repair(graph, "--target", "opencv")))
        uneven = graph_of(lambda x: tf.abs(signal.rfft(x)), SHAPE)
        self.assertFalse(has_complex(self.repair(uneven, "--target", "tflite")))

    def test_a_complex_output_is_declined(self):
        self.assert_declined(graph_of(signal.rfft, SHAPE), "y is complex", "--pass", "decompose-complex")
