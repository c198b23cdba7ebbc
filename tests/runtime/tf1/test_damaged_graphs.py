"""Each test damages a healthy graph as tools and people do, and expects the automatic repair to undo it."""
from harness import RuntimeTest, copy_of, node_of, noise, run_in, tf, v1

FEEDS = {"x:0": noise(2, 3)}


def looping_graph():
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, (None, 3), "x")
        scale = tf.exp(x, "scale")
        _, h = tf.while_loop(lambda i, _: i < 3, lambda i, h: (i + 1, tf.tanh(h * scale + 0.5)), (0, x), name="loop")
        tf.add_n([h, x], "y")
    return graph.as_graph_def()


class DamagedGraphs(RuntimeTest):
    def setUp(self):
        self.graph = looping_graph()
        self.expected = run_in("tf-1.14", self.graph, FEEDS, ["y:0"])

    def check(self, by):
        self.assert_refused(self.graph, FEEDS, ["y:0"], "tf-1.14")
        self.assert_computes(self.repair(self.graph, by=by), FEEDS, ["y:0"], self.expected)

    def test_colocation_with_a_node_that_is_gone(self):
        node_of(self.graph, "y").attr["_class"].list.s.extend([b"loc:@gone", b"loc:@x"])
        self.check("drop-dangling-colocation")

    def test_control_edges_turned_into_data_edges(self):
        for node in self.graph.node:
            node.input[:] = ["loop/Switch:1" if source == "^loop/Identity" else source for source in node.input]
        self.check("restore-control-edge")

    def test_control_input_listed_first(self):
        node_of(self.graph, "y").input.insert(0, "^scale")
        self.check("order-inputs")

    def test_name_with_a_space(self):
        node_of(self.graph, "scale").name = "_the scale"
        node_of(self.graph, "loop/mul/Enter").input[0] = "_the scale"
        self.check("legalize-names")

    def test_node_listed_twice(self):
        self.graph.node.extend([node_of(copy_of(self.graph), "scale")])
        self.check("drop-repeated-node")

    def test_lost_dtype_and_count(self):
        node_of(self.graph, "y").ClearField("attr")
        del node_of(self.graph, "loop/Const").attr["dtype"]
        self.check("fill-missing-attributes")

    def test_all_control_inputs_stripped(self):
        for node in self.graph.node:
            node.input[:] = [source for source in node.input if not source.startswith("^")]
        self.check("bring-into-loop")

    def test_tensor_wired_into_a_loop_without_enter(self):
        node_of(self.graph, "loop/mul").input[1] = "scale"
        self.check("bring-into-loop")

    def test_invariant_that_enters_once(self):
        node_of(self.graph, "loop/mul/Enter").attr["is_constant"].b = False
        self.check("bring-into-loop")

    def test_input_given_the_wrong_dtype(self):
        node_of(self.graph, "x").attr["dtype"].type = tf.uint8.as_datatype_enum
        self.check("retype-placeholder")

    def test_pinned_to_a_gpu(self):
        node_of(self.graph, "scale").device = "/device:GPU:3"
        with self.assertRaisesRegex(Exception, "Cannot assign a device"):
            run_in("tf-1.14", self.graph, FEEDS, ["y:0"])
        self.assert_computes(self.repair(self.graph, by="clear-devices"), FEEDS, ["y:0"], self.expected)

    def test_retired_ops_under_a_new_version(self):
        with tf.Graph().as_default() as graph:
            x = v1.placeholder(tf.float32, (None, 3), "x")
            tf.linalg.diag(tf.nn.top_k(x, 2, name="top").values, "y")
        self.graph = graph.as_graph_def()
        self.expected = run_in("tf-1.14", self.graph, FEEDS, ["y:0"])
        node_of(self.graph, "y").op = "BatchMatrixDiag"
        top = node_of(self.graph, "top")
        top.op, top.attr["k"].i = "TopK", 2
        del top.input[1]
        self.check("replace-retired-ops")
