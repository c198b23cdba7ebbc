"""Which restore counts, and what a MetaGraph needs of the Python that loads it."""
import subprocess
import sys

from harness import FolderTest, np, read_graph, tf, v1


class Savers(FolderTest):
    def save(self, name, build):
        with tf.Graph().as_default(), v1.Session() as session:
            prepare = build(v1.placeholder(tf.float32, (1, 2), "x"))
            session.run(v1.global_variables_initializer())
            session.run(prepare or [])
            v1.train.Saver().save(session, self.path(name))
        return self.path(name + ".meta")

    def test_a_warm_start_is_not_the_models_checkpoint(self):
        def start(_):
            v1.get_variable("earlier/w", initializer=3.0)

        def warm(x):
            tf.multiply(x, v1.get_variable("w", ()), "y")
            v1.train.init_from_checkpoint(self.path("start"), {"earlier/w": "w"})
        self.save("start", start)
        printed = self.run_program("check", self.save("warm", warm), "--checkpoint", self.path("warm"), "--target",
                                   "tf-1.14")
        self.assertIn("no faults", printed)

    def test_the_saver_that_saver_def_names_fills_the_variables(self):
        def build(x):
            weight, average = v1.Variable(2.0, name="w"), v1.Variable(5.0, name="average")
            tf.multiply(x, weight, "y")
            v1.train.Saver({average.op.name: weight})
        printed = self.run_program("repair", self.save("model", build), "--pass", "freeze:outputs=y", "--target",
                                   "tf-1.14", "-o", self.path("out.pb"))
        self.assertIn("under the name that the graph asks for", printed)
        value = np.float32([[1, 2]])
        self.assert_computes(read_graph(self.path("out.pb")), {"x:0": value}, ["y:0"], [value * 2], ["tf-1.14"])

    def test_a_cell_of_contrib_needs_its_import(self):
        def build(x):
            cell = tf.contrib.rnn.LSTMBlockCell(3)
            cell(x, cell.zero_state(1, tf.float32))
        meta = self.save("cell", build)
        load = "import sys, tensorflow; tensorflow.train.import_meta_graph(sys.argv[1])"
        done = subprocess.run([sys.executable, "-c", load, meta], stderr=subprocess.PIPE, universal_newlines=True)
        self.assertIn("KeyError: 'LSTMBlockCell'", done.stderr)
        self.assertIn("KeyError: 'LSTMBlockCell'", self.run_program("check", meta, "--target", "tf-1.14", "--json"))
