import os

from harness import FolderTest, noise, np, ops_of, read_checkpoint, read_graph, tf, v1

FEEDS = {"x:0": noise(2, 4, 3)}
READERS = ("tf-1.10", "tf-2.18")


def variables_of_all_kinds():
    v1.get_variable("table", (300, 3), partitioner=v1.fixed_size_partitioner(3))
    v1.get_variable("columns", (2, 5), partitioner=v1.fixed_size_partitioner(2, axis=1))
    v1.get_variable("half", (2, 2), tf.float16)
    v1.Variable(7, dtype=tf.int64, name="step")
    v1.Variable([b"one", b"", b"three"], name="words")


class Checkpoints(FolderTest):
    def save(self, name, build, scope="", fetches=(), **saver_options):
        with tf.Graph().as_default(), v1.Session(config=v1.ConfigProto(device_count={"CPU": 2})) as session:
            with v1.variable_scope(scope):
                build()
            session.run(v1.global_variables_initializer())
            os.makedirs(self.path(name))
            prefix = v1.train.Saver(**saver_options).save(session, self.path(name + "/model"))
            return prefix, session.run(fetches, FEEDS) if fetches else None

    def assert_holds(self, prefix, expected):
        for runtime in READERS:
            actual = read_checkpoint(runtime, prefix)
            self.assertEqual(sorted(actual), sorted(expected))
            for key in expected:
                np.testing.assert_array_equal(actual[key], expected[key], key)

    def test_renamed_partitioned_variables_and_strings(self):
        trained, _ = self.save("trained", variables_of_all_kinds)
        decoding, _ = self.save("decoding", variables_of_all_kinds, "while")
        self.run_program("repair", decoding + ".meta", "--checkpoint", trained, "--checkpoint-out", self.path("out"))
        self.assert_holds(self.path("out"),
                          {"while/" + key: value for key, value in read_checkpoint("tf-1.14", trained).items()})
        with tf.Graph().as_default(), v1.Session() as session:
            v1.train.import_meta_graph(decoding + ".meta").restore(session, tf.train.latest_checkpoint(self.folder))
            self.assertEqual(session.run("while/step:0"), 7)

    def test_equal_layers_in_the_same_scopes_are_paired_by_one_rule(self):
        def layers(kernel, bias):
            return lambda: [v1.get_variable("cell_%d/%s" % (number, name), shape) for number in range(3)
                            for name, shape in ((kernel, (3, 3)), (bias, (3,)))]
        old, _ = self.save("old", layers("weights", "biases"))
        new, _ = self.save("new", layers("kernel", "bias"))
        self.run_program("repair", new + ".meta", "--checkpoint", old, "--checkpoint-out", self.path("out"))
        self.assert_holds(self.path("out"), {key.replace("weights", "kernel").replace("biases", "bias"): value
                                             for key, value in read_checkpoint("tf-1.14", old).items()})

    def test_an_index_of_several_blocks_from_two_shards(self):
        def build():
            for number in range(300):
                with tf.device("/cpu:%d" % (number % 2)):
                    v1.Variable(number, name="%03d" % number + "k" * 2000)
        source, _ = self.save("source", build, sharded=True)
        self.assertTrue(os.path.exists(source + ".data-00001-of-00002"))
        self.run_program("repair", source, "--checkpoint-out", self.path("out"))
        self.assertGreater(os.path.getsize(self.path("out.index")), 2 * 256 * 1024)
        self.assert_holds(self.path("out"), {"%03d" % number + "k" * 2000: number for number in range(300)})

    def test_version_1_with_its_compressed_blocks(self):
        def build():
            variables_of_all_kinds()
            v1.Variable(np.zeros(5000, np.float32), name="zeros")
        source, _ = self.save("source", build, write_version=1)
        self.run_program("repair", source, "--checkpoint-out", self.path("out"))
        with tf.Graph().as_default(), v1.Session() as session:
            saver = v1.train.import_meta_graph(source + ".meta")
            saver.restore(session, source)
            expected = session.run(v1.global_variables())
            v1.train.Saver().restore(session, self.path("out"))
            for actual, wanted in zip(session.run(v1.global_variables()), expected):
                np.testing.assert_array_equal(actual, wanted)

    def test_the_graph_can_change_instead(self):
        trained, _ = self.save("trained", variables_of_all_kinds)
        decoding, _ = self.save("decoding", variables_of_all_kinds, "while")
        printed = self.run_program("repair", decoding + ".meta", "--checkpoint", trained, "-o", self.path("out.meta"))
        self.assertIn("rename-restored-keys", printed)
        with tf.Graph().as_default(), v1.Session() as session:
            v1.train.import_meta_graph(self.path("out.meta")).restore(session, trained)
            np.testing.assert_array_equal(session.run("while/half:0"), read_checkpoint("tf-1.14", trained)["half"])

    def check_frozen(self, build):
        def with_training():
            y = tf.identity(build(v1.placeholder(tf.float32, (None, 4, 3), "x")), "y")
            v1.train.AdamOptimizer().minimize(tf.reduce_sum(y))
        prefix, expected = self.save("model", with_training, fetches=["y:0"])
        self.run_program("repair", prefix + ".meta", "--pass", "freeze:outputs=y", "-o", self.path("out.pb"))
        frozen = read_graph(self.path("out.pb"))
        self.assertEqual([op for op in ops_of(frozen) if "Var" in op or "Assign" in op or "Save" in op], [])
        self.assert_computes(frozen, FEEDS, ["y:0"], expected)

    def test_freeze_resource_variables_in_a_loop(self):
        self.check_frozen(tf.keras.layers.LSTM(2))

    def test_freeze_ref_variables_in_a_loop_and_a_branch(self):
        def build(x):
            states = v1.nn.dynamic_rnn(v1.nn.rnn_cell.GRUCell(2), x, dtype=tf.float32)[1]
            return tf.cond(tf.reduce_sum(x) > -99, lambda: v1.layers.dense(states, 2), lambda: states)
        self.check_frozen(build)

    def test_freeze_a_partitioned_variable(self):
        self.check_frozen(lambda x: x * v1.get_variable("w", (4, 3), partitioner=v1.fixed_size_partitioner(2)))
