"""Nodes with so many inputs that the editor changes them in place, where it copies others."""
from pathlib import Path

from harness import ALL_RUNTIMES, FolderTest, graph_of, node_of, noise, ops_of, read_graph, run_in, tf
from delivery import PYTHON, RUNTIME_OF

WIDTH = 70
FEEDS = {"x:0": noise(1, 4)}


def branches(x):
    return [tf.identity(tf.tanh(x * (nth / 20) + nth / 50)) for nth in range(WIDTH)]


def joined(x):
    return tf.concat([tf.stop_gradient(branch) for branch in branches(x)], 1)


def summed_in_turn(x):
    return tf.add_n([tf.identity(part) * nth for nth, part in enumerate(tf.unstack(tf.stack(branches(x))))]) / WIDTH**2


def behind_many_controls(x):
    with tf.control_dependencies(branches(x)):
        return tf.concat([tf.identity(x), *branches(x)[::2]], 1)


class Weights(tf.Module):
    def __init__(self):
        self.rows = [tf.Variable(noise(1, 4) + nth / WIDTH) for nth in range(WIDTH)]

    @tf.function(input_signature=[tf.TensorSpec([1, 4], name="x")])
    def __call__(self, x):
        for _ in tf.range(2):
            for row in self.rows:
                x = x + tf.tanh(x + row) * row / WIDTH
        return x


class Wide(FolderTest):
    def deliver(self, model, target):
        self.assertIn("Passed", self.run_program("repair", model, "--target", target, "-o", self.path("out.pb"),
                                                 "--verify", "--runtime", RUNTIME_OF[target], "--python", PYTHON))

    def test_each_slot_keeps_its_tensor_when_the_nodes_before_it_go(self):
        for build in (joined, summed_in_turn, behind_many_controls):
            with self.subTest(build.__name__):
                original = graph_of(build, (1, 4))
                repaired = self.repair(original, "--target", "tf-1.10", "--pass", "remove-identity")
                self.assertLessEqual(ops_of(repaired).count("Identity"), ops_of(original).count("Identity") - WIDTH)
                self.assert_computes(repaired, FEEDS, ["y:0"], run_in("tf-2.18", original, FEEDS, ["y:0"]))

    def test_a_new_batch_size_reaches_every_constant_of_a_concat(self):
        def build(x):
            return tf.concat([part for nth in range(WIDTH) for part in (x * nth, tf.constant([[float(nth)]]))], 1)
        original = graph_of(build, (1, 4))
        repaired = self.repair(original, "--target", "tf-1.10", "--input-shape", "x=3,4")
        self.assertEqual(node_of(repaired, "x").attr["shape"].shape.dim[0].size, 3)
        (row,) = run_in("tf-2.18", original, FEEDS, ["y:0"])
        self.assert_computes(repaired, {"x:0": FEEDS["x:0"].repeat(3, 0)}, ["y:0"], [row.repeat(3, 0)], ALL_RUNTIMES)

    def test_opencv_computes_them(self):
        for build in (joined, summed_in_turn, behind_many_controls):
            with self.subTest(build.__name__):
                Path(self.path("in.pb")).write_bytes(graph_of(build, (1, 4)).SerializeToString())
                self.deliver(self.path("in.pb"), "opencv")

    def test_variables_are_frozen_through_a_wide_call_and_a_wide_loop(self):
        model = Weights()
        tf.saved_model.save(model, self.path("saved"))
        for target in RUNTIME_OF:
            with self.subTest(target):
                self.deliver(self.path("saved"), target)
                self.assertNotIn("VarHandleOp", ops_of(read_graph(self.path("out.pb"))))
