"""What a session's loader asks of a SavedModel: tags, a signature, filled tables and restored variables."""
import json
import sys

import keras
import tf_keras
from harness import FolderTest, noise, np, openvino_library, read_graph, run_in, tf, v1

WORDS = np.array([b"yes", b"no", b"maybe"])


class Served(FolderTest):
    def serve(self, folder, value, signature="serving_default"):
        """As Serving does."""
        with tf.Graph().as_default(), v1.Session() as session:
            described = v1.saved_model.loader.load(session, ["serve"], self.path(folder)).signature_def[signature]
            (source,), (result,) = described.inputs.values(), described.outputs.values()
            return session.run(result.name, {source.name: value})

    def call(self, folder, value):
        model = tf.saved_model.load(self.path(folder))
        function = model.signatures["serving_default"]
        (key,) = function.structured_input_signature[1]
        return next(iter(function(**{key: tf.constant(value)}).values())).numpy()

    def assert_serves(self, folder, value, expected):
        for load in (self.serve, self.call):
            np.testing.assert_allclose(load(folder, value), expected, atol=1e-5)
        self.assertEqual([found for found in self.findings(folder) if found["severity"] != "note"], [])

    def findings(self, folder, status=0):
        return json.loads(self.run_program("check", self.path(folder), "--json", status=status))["findings"]

    def mend(self, *options, status=0, source="model"):
        return self.run_program("repair", self.path(source), "-o", self.path("out"), *options, status=status)


class Loaders(Served):
    def export(self, build, tags=("serve",), signatures=("serving_default",), main_op=None):
        with tf.Graph().as_default(), v1.Session() as session:
            source, result = build()
            session.run(v1.global_variables_initializer())
            builder = v1.saved_model.Builder(self.path("model"))
            described = {name: v1.saved_model.predict_signature_def({"x": source}, {"y": result * (at + 1)})
                         for at, name in enumerate(signatures)}
            builder.add_meta_graph_and_variables(session, tags, described, main_op=main_op and main_op())
            builder.save()

    @staticmethod
    def scaled():
        x = v1.placeholder(tf.float32, [2], "x")
        return x, x * v1.Variable(3.0)

    @staticmethod
    def looked_up():
        x = v1.placeholder(tf.string, [None], "x")
        tables = [v1.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(WORDS[:2], values), 0.0)
                  for values in ([1.0, 2.0], [10.0, 20.0])]
        return x, tf.identity(tables[0].lookup(x) + tables[1].lookup(x), "y")

    def test_other_tags_and_another_signature_are_named_and_mended(self):
        self.export(self.scaled, ["serve", "gpu"], ["predict"])
        messages = " ".join(found["message"] for found in self.findings("model"))
        self.assertRegex(messages, '"serve,gpu".* has predict')
        self.mend("--pass", "make-servable")
        self.assert_serves("out", noise(2), noise(2) * 3)
        np.testing.assert_allclose(self.serve("out", noise(2), "predict"), noise(2) * 3)

    def test_one_of_several_signatures_has_to_be_chosen(self):
        self.export(self.scaled, signatures=["once", "twice"])
        self.assertIn("signature=NAME", self.mend("--pass", "make-servable", status=1))
        self.mend("--pass", "rename:from=x,to=fed", "--pass", "make-servable:signature=twice")
        self.assert_serves("out", noise(2), noise(2) * 6)

    def test_a_graph_without_signatures_gets_one(self):
        self.export(self.scaled, ["train"], [])
        self.mend("--pass", "make-servable")
        self.assert_serves("out", noise(2), noise(2) * 3)

    def test_the_object_graph_gets_the_signature_too(self):
        model = tf.Module()
        model.weight = tf.Variable(3.0)
        tf.saved_model.save(model, self.path("model"),
                            {"scale": tf.function(lambda x: x * model.weight, [tf.TensorSpec([2])])})
        self.mend("--pass", "make-servable")
        self.assert_serves("out", noise(2), noise(2) * 3)

    def test_tags_signatures_and_keys_are_edited_by_hand(self):
        self.export(self.scaled, ["train"], ["first"])
        self.mend("--pass", "set-tags:tags=serve", "--pass", "rename-in-signature:signature=first,input=x,to=image",
                  "--pass", "rename-in-signature:signature=first,to=serving_default")
        self.assert_serves("out", noise(2), noise(2) * 3)
        signatures = tf.saved_model.load(self.path("out")).signatures
        self.assertEqual({name: list(each.structured_input_signature[1]) for name, each in signatures.items()},
                         {"serving_default": ["image"]})

    def test_a_main_op_that_fills_one_table_of_two_gets_the_other(self):
        self.export(self.looked_up, main_op=lambda: tf.group(v1.get_collection("table_initializer")[0]))
        self.assertEqual([found["check"] for found in self.findings("model")], ["table-initializer"])
        with self.assertRaisesRegex(tf.errors.OpError, "Table not initialized"):
            self.serve("model", WORDS)
        self.mend("--pass", "make-servable")
        self.assert_serves("out", WORDS, [11, 22, 0])

    def test_a_graph_def_with_tables_becomes_a_saved_model_that_works_or_none(self):
        with tf.Graph().as_default() as graph:
            self.looked_up()
        tf.io.write_graph(graph, self.folder, "whole.pb", as_text=False)
        tf.io.write_graph(v1.graph_util.extract_sub_graph(graph.as_graph_def(), ["y"]), self.folder, "cut.pb", False)
        self.mend("--format", "saved-model", source="cut.pb", status=1)
        self.run_program("convert", self.path("whole.pb"), "--format", "saved-model", "-o", self.path("out"), status=2)
        self.mend("--format", "saved-model", source="whole.pb")
        self.assert_serves("out", WORDS, [11, 22, 0])

    def test_a_variable_that_the_saver_leaves_out_is_an_error_unless_the_main_op_fills_it(self):
        def build():
            x, y = self.scaled()
            return x, y + v1.Variable(1.0, collections=["local_variables"], name="local")
        self.export(build)
        self.assertEqual([(found["check"], found["node"]) for found in self.findings("model", status=1)],
                         [("unrestored-variable", "local")])
        self.assertRaises(tf.errors.OpError, self.serve, "model", noise(2))
        tf.io.gfile.rmtree(self.path("model"))
        self.export(build, main_op=v1.local_variables_initializer)
        self.assertEqual(self.findings("model"), [])


class Keras(Served):
    def test_a_model_of_keras_3_is_served_and_frozen_with_its_own_weights(self):
        layers, value = keras.layers, noise(2, 5, 4)
        model = keras.Sequential([keras.Input((5, 4)), layers.Conv1D(4, 1), layers.BatchNormalization(),
                                  layers.Bidirectional(layers.GRU(4)), layers.Dropout(0.5), layers.Dense(4),
                                  layers.Dense(4)])
        model.set_weights([np.random.RandomState(at).uniform(0.1, 0.5, weight.shape)
                           for at, weight in enumerate(model.get_weights())])
        tf.saved_model.save(model, self.path("model"))
        self.assertRaisesRegex(tf.errors.OpError, "Could not find variable", self.serve, "model", value)
        self.assertEqual({found["check"] for found in self.findings("model", status=1)}, {"unrestored-variable"})
        self.mend()
        self.assert_serves("out", value, model(value))
        self.run_program("repair", self.path("model"), "--no-auto", "--pass", "freeze", "--force", "-o",
                         self.path("frozen.pb"))
        self.assert_computes(read_graph(self.path("frozen.pb")), {"serving_default_inputs:0": value},
                             ["StatefulPartitionedCall:0"], [model(value).numpy()], ["tf-2.18"])

    def test_openvino_finds_the_variables_of_keras_3_by_their_names_unless_two_share_one(self):
        for names, verdict in ((("first", "second"), "passed"), (("same", "same"), None)):
            with self.subTest(names=names):
                blocks = [keras.layers.Dense(4, name=name) for name in names]
                for block in blocks:
                    block.build((1, 4))
                model = keras.Sequential([keras.Input((4,), 1), *(keras.Sequential([block]) for block in blocks)])
                folder = self.path(names[0])
                tf.saved_model.save(model, folder)
                self.run_program("check", folder, "--target", "openvino", status=0 if verdict else 1)
                if verdict:
                    self.assertIn("Passed", self.run_program("verify", folder, "--target", "openvino", "--runtime",
                                                             openvino_library(), "--python", sys.executable))

    def test_another_batch_holds_in_both_loaders(self):
        for flavour in (tf_keras, keras):
            layers = flavour.layers
            model = flavour.Sequential([layers.Input((3, 4), 4), layers.LSTM(4, return_sequences=True),
                                        layers.Flatten()])
            tf.saved_model.save(model, self.path("model"), tf.function(model, [tf.TensorSpec((4, 3, 4), name="x")]))
            for given, batch in ((1, 1), (-1, 3)):
                with self.subTest(flavour.__name__, given=given):
                    self.mend("--input-shape", "serving_default_x=%d,3,4" % given)
                    self.assert_serves("out", noise(4, 3, 4)[:batch], model(noise(4, 3, 4))[:batch])

    def test_prune_frees_an_older_target_of_the_functions_for_training(self):
        layers, value = tf_keras.layers, noise(2, 4, 4, 3)
        model = tf_keras.Sequential([layers.Input((4, 4, 3), name="x"), layers.Conv2D(2, 3),
                                     layers.BatchNormalization()])
        model.save(self.path("model"))
        self.assertIn("repair: prune", self.run_program("check", self.path("model"), "--target", "tf-1.14", status=1))
        self.assertIn("object graph", self.mend("--target", "tf-1.14", "--pass", "prune"))
        self.assert_serves("out", value, model(value))
        self.run_program("repair", self.path("out"), "--target", "tf-1.14", "-o", self.path("frozen.pb"))
        (result,) = run_in("tf-1.14", read_graph(self.path("frozen.pb")), {"serving_default_x:0": value},
                           ["StatefulPartitionedCall:0"])
        np.testing.assert_allclose(result, model(value), atol=1e-5)
        self.assertIn("found nothing to do", self.mend("--pass", "expose-state"))
        self.assertIn("StaticRegexFullMatch", self.mend("--target", "tf-1.10", status=1))
        self.assertIn("saves no checkpoint", self.mend("--target", "tf-1.10", "--pass", "prune"))
        self.assert_serves("out", value, model(value))
