"""The code around the network in exports of the Object Detection API, with their sizes left open."""
from delivery import DeliveryTest
from harness import noise, tf, v1


class OpenImagesTest(DeliveryTest):
    def test_an_open_batch_of_images_becomes_one_for_tensor_arrays(self):
        v1.disable_control_flow_v2()
        self.addCleanup(v1.enable_control_flow_v2)
        with tf.Graph().as_default() as graph:
            images = v1.placeholder(tf.float32, [None, None, None, 3], "x")
            resized = tf.map_fn(lambda image: tf.image.resize(image, (4, 4)), images)
            tf.nn.conv2d(resized, noise(3, 3, 3, 2), 1, "SAME", name="y")
        model = self.write(graph.as_graph_def())
        printed = self.deliver(model, "tflite", output="out.tflite")
        self.assertIn("x now has the shape 1,-1,-1,3", printed)
        # replace-tensor-arrays declines the images of open size, and unroll-loops then mends that.
        self.assertIn("applied unroll-loops", printed)
        self.assertNotIn("declined", printed)

    def test_a_new_axis_on_an_image_of_open_size(self):
        module = tf.Module()
        module.serve = tf.function(
            lambda x: tf.map_fn(lambda image: tf.image.resize(image[None, :, :, :], (4, 4))[0], x,
                                fn_output_signature=tf.TensorSpec([4, 4, 3])),
            input_signature=[tf.TensorSpec([1, None, None, 3])], autograph=False)
        tf.saved_model.save(module, self.path("saved"), module.serve)
        self.deliver(self.path("saved"), "tflite", output="out.tflite")
