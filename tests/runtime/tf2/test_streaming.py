"""Streaming models in TensorFlow Lite, OpenCV and OpenVINO, mostly with their state exposed."""
import json

import keras
import tf_keras
from delivery import RUNTIME_OF, DeliveryTest
from harness import noise, tf, v1

FRAME = (1, 2, 6)


def recurrent(library):
    def save(path):
        layers = library.layers
        model = library.Sequential([library.Input(FRAME[1:], 1, name="x"),
                                    layers.LSTM(5, stateful=True, return_sequences=True),
                                    layers.LSTM(2, stateful=True, return_sequences=True),
                                    layers.GRU(4, stateful=True), layers.Dense(3)])
        if library is keras:
            model.export(path, verbose=False, input_signature=[tf.TensorSpec(FRAME, name="x")])
        else:
            tf.saved_model.save(model, path)
    return save


def shifting_buffers(x, buffers):
    """Each layer puts the new frames behind those that it has kept, and convolves them all."""
    x = x[..., None]
    for buffer, kernel in zip(buffers, (noise(3, 2, 1, 4), noise(4, 5, 4, 3))):
        frames = tf.concat([buffer, x], 1)
        with tf.control_dependencies([buffer.assign(frames[:, -buffer.shape[1]:])]):
            x = tf.nn.relu(tf.nn.conv2d(frames, kernel, 1, "VALID"))
    return tf.reshape(x, (1, -1))


def circular_buffer(x, variables):
    rows, place = variables
    with tf.control_dependencies([rows.scatter_nd_update(place, tf.reshape(x, (1, 12)))]):
        mean = tf.reduce_mean(rows, 0, keepdims=True)
        with tf.control_dependencies([place.assign((place + 1) % 4)]):
            return mean @ noise(12, 3)


def sliced_buffer(x, variables):
    (rows,) = variables
    rows[:-2].assign(rows[2:])
    rows[-2:].assign(x[0])
    return tf.reshape(rows, (1, 30)) @ noise(30, 3)


def indexed_buffer(x, variables):
    rows, count = variables
    rows[count % 3].assign(x[0])
    count.assign_add(1)
    return tf.reshape(rows, (1, 36)) @ noise(36, 3)


def buffered(compute, *first_values):
    def save(path):
        module = tf.Module()
        module.states = [tf.Variable(value) for value in first_values]
        serve = tf.function(lambda x: compute(x, module.states), [tf.TensorSpec(FRAME, name="x")])
        tf.saved_model.save(module, path, serve)
    return save


def buffered_in_references(path):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, FRAME, "x")
        y = shifting_buffers(x, [v1.Variable(tf.zeros(shape), use_resource=False) for shape in BUFFERS])
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, path, {"x": x}, {"y": y})


BUFFERS = [(1, 2, 6, 1), (1, 3, 5, 4)]
MODELS = {
    "keras-2": recurrent(tf_keras),
    "keras-3": recurrent(keras),
    "shifting": buffered(shifting_buffers, *map(tf.zeros, BUFFERS)),
    "references": buffered_in_references,
    "sliced": buffered(sliced_buffer, tf.zeros((5, 6))),
}


class Streaming(DeliveryTest):
    def test_recurrent_layers_and_buffers_reach_the_consumers(self):
        for name, save in MODELS.items():
            save(self.path(name))
            # Each run takes seconds, and OpenCV needs the most rewrites.
            for target in RUNTIME_OF if name in ("keras-3", "shifting") else ["opencv"]:
                with self.subTest(name, target=target):
                    self.deliver(self.path(name), target, "--pass", "expose-state")

    def test_a_buffer_with_an_index_reaches_each_consumer(self):
        buffered(circular_buffer, tf.zeros((4, 12)), [[0]])(self.path("model"))
        for target in RUNTIME_OF:
            with self.subTest(target):
                bound = ["--pass", "compute-in-floats:largest=4"] if target == "opencv" else []
                printed = self.deliver(self.path("model"), target, "--pass", "expose-state", *bound)
                self.assertEqual(printed.count("its next value"), 2)

    def test_the_next_command_brings_a_scalar_counter_into_opencv(self):
        def running_mean(x, variables):
            total, count = variables
            return total.assign_add(tf.reshape(x, (1, 12))) / tf.cast(count.assign_add(1), "float32")
        buffered(running_mean, tf.zeros((1, 12)), 0)(self.path("model"))
        printed = self.run_program("check", self.path("model"), "--target", "opencv", "--json", status=1)
        words = json.loads(printed)["next"]
        self.assertIn("compute-in-floats:largest=255", words)
        self.deliver(self.path("model"), "opencv", *words[words.index("--pass"):])

    def test_a_slice_at_a_counter_reaches_tensorflow_lite_and_openvino(self):
        buffered(indexed_buffer, tf.zeros((3, 2, 6)), 0)(self.path("model"))
        for target in ("tflite", "openvino"):
            with self.subTest(target):
                self.deliver(self.path("model"), target, "--pass", "expose-state")

    def test_tensorflow_lite_keeps_state_itself_and_openvino_does_not(self):
        for name in ("keras-2", "shifting"):
            with self.subTest(name):
                MODELS[name](self.path(name))
                self.deliver(self.path(name), "tflite", output=name + ".tflite")
        printed = self.run_program("check", self.path("shifting"), "--target", "openvino", status=1)
        self.assertRegex(printed, "(?s)fails in OpenVINO.*--pass expose-state")

    def test_a_write_in_a_branch_is_declined(self):
        def gated(x, variables):
            (total,) = variables
            return x + tf.cond(tf.reduce_sum(x) > 0, lambda: total.assign_add(x) * 1, lambda: total * 1)
        buffered(gated, tf.zeros(FRAME))(self.path("model"))
        printed = self.run_program("repair", self.path("model"), "--target", "openvino", "--pass", "expose-state",
                                   "--dry-run", status=1)
        self.assertRegex(printed, "declined expose-state: .* inside a loop or a branch")
        self.assertNotIn("[input-dtype]", printed)

    def test_no_other_output_comes_of_the_states(self):
        MODELS["keras-2"](self.path("model"))
        self.run_program("repair", self.path("model"), "--pass", "expose-state", "-o", self.path("out.pb"))
        interface = json.loads(self.run_program("inspect", self.path("out.pb"), "--json"))
        self.assertEqual((len(interface["inputs"]), len(interface["outputs"])), (6, 6))
