"""Kinds of models that reach OpenCV only through a pass, run there against the original."""
import tf_keras

from delivery import DeliveryTest
from harness import graph_of, noise, tf, v1


class OpenCv(DeliveryTest):
    def test_ids_masks_and_labels(self):
        with tf.Graph().as_default() as graph:
            ids = v1.placeholder(tf.int32, (2, 5), "ids")
            scores = tf.gather(noise(9, 4), ids) * tf.cast(ids > 0, tf.float32)[..., None]
            tf.argmax(tf.reduce_sum(scores, 1) + noise(4), 1, name="labels")
        self.repair(graph.as_graph_def(), "--target", "opencv", by="compute-in-floats")
        self.deliver(self.write(graph.as_graph_def()), "opencv")

    def test_a_mask_of_ids_leaves_no_unused_cast_in_a_saved_model(self):
        module = tf.Module()
        module.table = tf.Variable(noise(9, 4))
        module.serve = tf.function(lambda x: tf.gather(module.table, x) * tf.cast(x != 0, tf.float32)[..., None],
                                   input_signature=[tf.TensorSpec((2, 5), tf.int32, "x")])
        tf.saved_model.save(module, self.path("saved"), module.serve)
        self.run_program("repair", self.path("saved"), "--target", "opencv", "-o", self.path("plain.pb"))
        self.deliver(self.path("saved"), "opencv")

    def test_a_convolution_of_volumes(self):
        graph = graph_of(lambda x: tf.nn.conv3d(x, noise(2, 3, 3, 2, 4), [1, 2, 1, 2, 1], "SAME"), (1, 5, 4, 6, 2))
        self.repair(graph, "--target", "opencv", by="decompose-convolutions")
        self.deliver(self.write(graph), "opencv")

    def test_a_branch_on_the_data(self):
        graph = graph_of(lambda x: tf.cond(tf.reduce_max(x) > 0.5, lambda: x / 255, lambda: -x), (1, 2))
        self.deliver(self.write(graph), "opencv", "--pass", "compute-both-branches")

    def test_a_streaming_model_with_its_state_exposed(self):
        layers = tf_keras.layers
        model = tf_keras.Sequential([layers.LSTM(5, stateful=True, batch_input_shape=(1, 2, 3)), layers.Dense(2)])
        tf.saved_model.save(model, self.path("saved"))
        self.deliver(self.path("saved"), "opencv", "--pass", "expose-state")
