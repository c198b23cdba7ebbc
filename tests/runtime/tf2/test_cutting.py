"""extract and replace-input-pipeline, where they cut off a tokenizer, a parser or a decoder."""
import keras
import tf_keras
from delivery import RUNTIME_OF, DeliveryTest
from harness import graph_of, noise, np, ops_of, read_graph, run_in, tf, v1

FEED = ("--pass", "replace-input-pipeline")
FEATURES = {"size": tf.io.FixedLenFeature([2], tf.float32), "rooms": tf.io.FixedLenFeature([1], tf.int64, [3]),
            "unread": tf.io.FixedLenFeature([1], tf.string, [""])}
VALUES = {"size": noise(3, 2), "rooms": np.array([[1], [4], [2]])}


def price(features, factor):
    return features["size"] * factor + tf.cast(features["rooms"], tf.float32)


def keyword_spotter():
    with tf.Graph().as_default() as graph:
        samples, rate = tf.audio.decode_wav(v1.placeholder(tf.string, [], "wav"), 1, 1600, "samples")
        power = tf.raw_ops.AudioSpectrogram(input=samples, window_size=240, stride=160, magnitude_squared=True)
        features = tf.raw_ops.Mfcc(spectrogram=power, sample_rate=rate, dct_coefficient_count=10)
        tf.nn.softmax(tf.reshape(features, (1, 90)) @ (noise(90, 4) / 20), name="y")
    return graph.as_graph_def()


class Cutting(DeliveryTest):
    def test_a_tokenizer_is_cut_off_inside_its_calls(self):
        for library in (tf_keras, keras):
            with self.subTest(library.__name__):
                layers = library.layers
                tokenizer = layers.TextVectorization(output_sequence_length=4, vocabulary=["good", "bad", "film"])
                network = library.Sequential([layers.Embedding(5, 3), layers.GlobalAveragePooling1D(), layers.Dense(2)])
                ids = tokenizer(["Good film!", "so bad"])
                expected = network(ids).numpy()
                module = tf.Module()
                module.parts = [tokenizer._lookup_layer.lookup_table,
                                *(getattr(weight, "_value", weight) for weight in network.weights)]
                inner = tf.function(lambda text: network(tf.identity(tokenizer(text), "ids")))
                serve = tf.function(lambda text: {"scores": inner(text)}, [tf.TensorSpec([2], tf.string, "text")])
                tf.saved_model.save(module, self.path(library.__name__), serve)
                cut = self.path(library.__name__ + "-cut")
                self.run_program("repair", self.path(library.__name__), "--pass", "extract:inputs=ids", "-o", cut)
                loaded = tf.saved_model.load(cut)
                np.testing.assert_allclose(loaded.signatures["serving_default"](ids=ids)["scores"], expected, atol=1e-6)
                self.run_program("repair", self.path(library.__name__), "--pass", "extract:inputs=ids", "--target",
                                 "openvino", "-o", self.path("out.pb"))
                self.assertFalse({"StringLower", "HashTableV2"} & set(ops_of(read_graph(self.path("out.pb")))))

    def test_a_cut_inside_a_call_is_verified(self):
        module = tf.Module()
        module.factor = tf.Variable(2.0)
        serve = tf.function(lambda x: tf.tanh(tf.nn.relu(x - 1, "early") * module.factor, "late") + 1,
                            [tf.TensorSpec([2, 3], name="x")])
        tf.saved_model.save(module, self.path("model"), serve)
        printed = self.deliver(self.path("model"), "opencv", "--pass", "extract:inputs=early,outputs=late")
        self.assertIn("late agrees with the original", printed)

    def test_a_part_still_waits_for_the_write_to_its_own_variable(self):
        with tf.Graph().as_default(), v1.Session() as session:
            x, total = v1.placeholder(tf.float32, [2], "x"), v1.Variable([1.0, 2.0], use_resource=True)
            with tf.control_dependencies([tf.debugging.assert_positive(x)]):
                hidden = tf.identity(x * 2, "hidden")
            with tf.control_dependencies([total.assign_add(hidden), x]):
                y = tf.identity(total.read_value(), "y")
            session.run(total.initializer)
            v1.saved_model.simple_save(session, self.path("model"), {"x": x}, {"y": y})
        self.run_program("repair", self.path("model"), "--pass", "extract:inputs=hidden", "-o", self.path("out"))
        loaded = tf.saved_model.load(self.path("out"))
        serve = loaded.signatures["serving_default"]
        self.assertEqual([list(serve(hidden=tf.ones(2))["y"]) for _ in range(2)], [[2, 3], [3, 4]])

    def assert_takes_features(self):
        printed = self.run_program("repair", self.path("model"), *FEED, "-o", self.path("out"))
        self.assertIn("feed its default 3", printed)
        loaded = tf.saved_model.load(self.path("out"))
        result = loaded.signatures["serving_default"](**{key: tf.constant(value) for key, value in VALUES.items()})
        np.testing.assert_allclose(result["price"], price(VALUES, 2))

    def test_features_of_tensorflow_1_are_fed_by_their_keys(self):
        with tf.Graph().as_default(), v1.Session() as session:
            examples = v1.placeholder(tf.string, [None])
            result = price(tf.io.parse_example(examples, FEATURES), tf.identity(v1.Variable(2.0), "size"))
            session.run(v1.global_variables_initializer())
            v1.saved_model.simple_save(session, self.path("model"), {"examples": examples}, {"price": result})
        self.assert_takes_features()

    def test_features_that_a_function_parses_are_fed_by_their_keys(self):
        module = tf.Module()
        module.factor = tf.Variable(2.0)
        serve = tf.function(lambda examples: {"price": price(tf.io.parse_example(examples, FEATURES), module.factor)},
                            [tf.TensorSpec([None], tf.string)])
        tf.saved_model.save(module, self.path("model"), serve)
        self.assert_takes_features()

    def test_samples_take_the_place_of_a_wav_file(self):
        graph, wav = keyword_spotter(), tf.audio.encode_wav(noise(1600, 1), 8000)
        expected = run_in("tf-2.18", graph, {"wav:0": wav.numpy()}, ["y:0"])
        fed = self.repair(graph, "--pass", "replace-input-pipeline:sample_rate=8000")
        self.assert_computes(fed, {"samples:0": tf.audio.decode_wav(wav)[0].numpy()}, ["y:0"], expected, ["tf-2.18"])

    def test_a_spectrogram_stays_whole_before_an_mfcc_whose_rate_is_in_the_file(self):
        self.assert_declined(keyword_spotter(), "replace-input-pipeline:sample_rate=N", "--target", "tflite", "--split",
                             "--pass", "decompose-audio")

    def test_audio_keeps_its_open_length(self):
        def features(samples):
            power = tf.raw_ops.AudioSpectrogram(input=samples, window_size=240, stride=160, magnitude_squared=True)
            return tf.raw_ops.Mfcc(spectrogram=power, sample_rate=16000, dct_coefficient_count=10)
        graph = graph_of(features, (None, 2))
        for target in ("tflite", "openvino"):
            repaired = self.repair(graph, "--target", target, "--pass", "decompose-audio", by="decompose-audio")
            for length in (240, 900):
                feeds = {"x:0": noise(length, 2)}
                np.testing.assert_allclose(*(run_in("tf-2.18", each, feeds, ["y:0"])[0] for each in (repaired, graph)),
                                           atol=1e-3)

    def test_a_keyword_spotter_reaches_each_consumer(self):
        for target in RUNTIME_OF:
            with self.subTest(target):
                model = self.write(keyword_spotter())
                self.assertIn(FEED[1], self.run_program("check", model, "--target", target, status=1))
                self.deliver(model, target, *FEED, "--pass", "decompose-audio")
