"""fix-training-flag on batch norms into which training=True is written, against the same weights in inference."""
import keras
import tf_keras
from delivery import DeliveryTest
from harness import graph_of, noise, np, ops_of, read_graph, run_in, tf, v1
from tensorflow.python.training import moving_averages
from tf_keras.src.legacy_tf_layers import normalization

X = noise(2, 6, 8, 3)
ASK = ("--pass", "fix-training-flag")


def first_value(at, shape):
    return np.random.RandomState(at).uniform(0.3, 1.2, shape).astype("f")


def by_layers(x, training, **options):
    return normalization.BatchNormalization(**options)(x, training=training)


def by_hand(x, training, zero_debias=False):
    statistics = [v1.get_variable(name, [3], trainable=False) for name in "mv"]
    updates = []
    if training:
        moments = tf.nn.moments(x, [0, 1, 2])
        updates = [moving_averages.assign_moving_average(variable, value, 0.9, zero_debias)
                   for variable, value in zip(statistics, moments)]
        statistics = moments
    with tf.control_dependencies(updates):
        return tf.nn.batch_normalization(x, *statistics, noise(3), noise(3) + 2, 1e-3)


FORMS = {
    "fused": lambda x, training: by_layers(x, training, fused=True),
    "not fused": lambda x, training: by_layers(x, training, fused=False),
    "on a matrix": lambda x, training: by_layers(tf.reshape(x, (2, -1)), training),
    "updates that the output waits for": by_hand,
    "zero_debias": lambda x, training: by_hand(x, training, True),
}


class TrainingNorms(DeliveryTest):
    def save(self, form, training, use_resource):
        """Returns what it computes."""
        with tf.Graph().as_default(), v1.Session() as session:
            v1.get_variable_scope().set_use_resource(use_resource)
            y = tf.identity(tf.nn.relu(form(v1.placeholder(tf.float32, X.shape, "x") * 2, training)), "y")
            for at, variable in enumerate(v1.global_variables()):
                variable.load(first_value(at, variable.shape), session)
            v1.train.Saver().save(session, self.path("model"))
            return session.run(y, {"x:0": X})

    def assert_infers(self, model, x_name, y_name, expected, *options):
        self.run_program("repair", model, *ASK, *options, "-o", self.path("out.pb"))
        self.assert_computes(read_graph(self.path("out.pb")), {x_name: X}, [y_name], [expected], ["tf-2.18"], 1e-4)

    def test_graphs_of_training(self):
        for name, form in FORMS.items():
            for use_resource in (False, True):
                with self.subTest(name, use_resource=use_resource):
                    expected = self.save(form, False, use_resource)
                    self.save(form, True, use_resource)
                    self.assert_infers(self.path("model.meta"), "x:0", "y:0", expected, "--target", "openvino")

    def test_models_of_keras(self):
        for library in (tf_keras, keras):
            with self.subTest(library.__name__):
                layers = library.layers
                model = library.Sequential([library.Input(X.shape[1:]), layers.BatchNormalization(), layers.Flatten(),
                                            layers.BatchNormalization()])
                model.set_weights([first_value(at, weight.shape) for at, weight in enumerate(model.get_weights())])
                module = tf.Module()
                module.weights = [getattr(weight, "_value", weight) for weight in model.weights]
                serve = tf.function(lambda x: model(x, training=True), [tf.TensorSpec(X.shape, name="x")])
                tf.saved_model.save(module, self.path(library.__name__), serve)
                self.assert_infers(self.path(library.__name__), "serving_default_x:0", "StatefulPartitionedCall:0",
                                   model(X).numpy())

    def test_it_is_offered_and_verified_as_the_users_own_edit(self):
        self.save(FORMS["fused"], True, False)
        self.assertIn("fix-training-flag", self.run_program("check", self.path("model.meta")))
        self.assertIn("with your edits", self.deliver(self.path("model.meta"), "opencv", *ASK))

    def test_unasked_it_keeps_the_statistics_of_the_batch(self):
        expected = self.save(FORMS["fused"], True, False)
        self.run_program("repair", self.path("model.meta"), "-o", self.path("out.pb"))
        np.testing.assert_allclose(run_in("tf-2.18", read_graph(self.path("out.pb")), {"x:0": X}, ["y:0"])[0],
                                   expected, atol=1e-5)

    def test_a_norm_without_moving_statistics_is_declined(self):
        graph = graph_of(lambda x: v1.nn.fused_batch_norm(x, noise(3), noise(3))[0], X.shape)
        self.assertIn("FusedBatchNormV3", ops_of(graph))
        self.assert_declined(graph, "moving statistics", *ASK)
