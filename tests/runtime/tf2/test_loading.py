"""What a loader or a host does around a model: init ops, tables, assets, and outputs by name."""
import html
import json
import os
import re
import subprocess
from pathlib import Path

from harness import RUNTIMES, FolderTest, noise, np, openvino_library, read_graph, run_in, tf, v1

PYTHON = RUNTIMES / "tf-2.18/bin/python"
OPENCV = RUNTIMES / "opencv/bin/python"
X = noise(2, 4)


def average_weights(x, w, resource):
    return x @ w, tf.group(v1.assign(w, v1.get_variable("average", [4, 4], use_resource=resource)))


def local_scale(x, w, resource):
    scale = v1.Variable(tf.ones([4]) * 3, collections=["local_variables"], use_resource=resource)
    return x @ w * scale, v1.local_variables_initializer()


def doubled_weights(x, w, _):
    return x @ w, tf.group(v1.assign(w, w * 2))


class Loading(FolderTest):
    def export_with_main_op(self, build, resource):
        folder = self.path("%s-%s" % (build.__name__, resource))
        with tf.Graph().as_default(), v1.Session() as session:
            x = v1.placeholder(tf.float32, X.shape, "x")
            y, main_op = build(x, v1.get_variable("w", [4, 4], use_resource=resource), resource)
            y = tf.identity(y, "y")
            session.run(v1.global_variables_initializer())
            builder = v1.saved_model.Builder(folder)
            signature = v1.saved_model.predict_signature_def({"x": x}, {"y": y})
            builder.add_meta_graph_and_variables(session, ["serve"], {"serving_default": signature}, main_op=main_op)
            builder.save()
            session.run(main_op)
            return folder, session.run(y, {x: X})

    def export_with_table(self, initializer):
        module = tf.Module()
        module.w = tf.Variable(noise(5, 3))
        module.table = tf.lookup.StaticHashTable(initializer, 4)
        module.serve = tf.function(lambda x: {"y": tf.nn.relu(tf.gather(module.w, module.table.lookup(x)))},
                                   input_signature=[tf.TensorSpec([3], tf.int64, "x")])
        tf.saved_model.save(module, self.path("saved"), module.serve)
        keys = np.array([20, 10, 7])
        return self.path("saved"), keys, module.serve(keys)["y"]

    def code_of_report(self):
        blocks = re.findall(r"<pre[^>]*>(.*?)</pre>", Path(self.path("report.html")).read_text(), re.S)
        return next(html.unescape(block) for block in blocks if "import " in block)

    def test_a_fixed_value_from_the_init_op_reaches_those_that_run_none(self):
        for build, resource in ((average_weights, False), (local_scale, False), (local_scale, True)):
            with self.subTest(build.__name__, resource=resource):
                model, expected = self.export_with_main_op(build, resource)
                self.assertIn("init-op-variable", self.run_program("check", model, "--target", "openvino", status=1))
                self.run_program("repair", model, "-o", model + ".pb")
                self.assert_computes(read_graph(model + ".pb"), {"x:0": X}, ["y:0"], [expected], ["tf-2.18"])
                self.run_program("check", model, "--target", "tflite", status=0 if resource else 1)
                self.run_program("repair", model, "--target", "tflite", "--pass", "inline-initial-values", "-o",
                                 model + "-lite")
                lite = tf.lite.TFLiteConverter.from_saved_model(model + "-lite").convert()
                actual = tf.lite.Interpreter(model_content=lite).get_signature_runner()(x=X)["y"]
                np.testing.assert_allclose(actual, expected, atol=1e-5)
                self.assertIn("Passed in OpenVINO", self.run_program(
                    "repair", model, "--target", "openvino", "-o", model + "-openvino", "--verify", "--python", PYTHON,
                    "--runtime", openvino_library()))

    def test_a_value_that_is_not_fixed_gets_advice(self):
        model, _ = self.export_with_main_op(doubled_weights, True)
        printed = self.run_program("repair", model, "--target", "openvino", "-o", self.path("out"), status=1)
        self.assertIn("run the init op before saving", printed)

    def test_a_served_asset_is_not_sent_back_to_freezing(self):
        Path(self.path("scale.txt")).write_text("3.5")
        module = tf.Module()
        module.asset = tf.saved_model.Asset(self.path("scale.txt"))
        module.serve = tf.function(lambda x: x * tf.strings.to_number(tf.io.read_file(module.asset)),
                                   input_signature=[tf.TensorSpec([2], name="x")])
        tf.saved_model.save(module, self.path("saved"), module.serve)
        printed = self.run_program("repair", self.path("saved"), "--pass", "freeze", "-o", self.path("o.pb"), status=1)
        self.assertIn("Save the model as a SavedModel", printed)
        self.assertNotIn("repair: freeze", printed)

    def test_a_model_with_an_asset_loads_without_its_object_graph(self):
        Path(self.path("keys.txt")).write_text("10\n20\n30\n")
        model, keys, expected = self.export_with_table(
            tf.lookup.TextFileInitializer(self.path("keys.txt"), tf.int64, -2, tf.int64, -1))
        os.remove(self.path("keys.txt"))
        for name, options in (("old", ["--target", "tf-1.14"]), ("frozen", ["--pass", "freeze"])):
            with self.subTest(name):
                self.run_program("repair", model, "-o", self.path(name), *options)
                loaded = tf.saved_model.load(self.path(name))
                self.assertEqual(list(loaded.signatures), ["serving_default"])
                np.testing.assert_array_equal(loaded.signatures["serving_default"](x=tf.constant(keys))["y"], expected)
        self.assertIn("cannot hold the asset keys.txt", self.run_program("repair", model, "-o", self.path("out.pb")))

    def test_the_code_of_the_report_fills_the_tables(self):
        model, keys, expected = self.export_with_table(
            tf.lookup.KeyValueTensorInitializer([10, 20], [0, 1], tf.int64, tf.int64))
        printed = self.run_program("repair", model, "-o", self.path("out.pb"), "--report", self.path("report.html"))
        self.assertIn("until the host runs the node NoOp", printed)
        scope = {}
        exec(self.code_of_report().replace('Path(".")', "Path(%r)" % self.folder), scope)
        np.testing.assert_array_equal(*scope["run"]({"serving_default_x": keys}).values(), expected)
        self.run_program("repair", self.path("out.pb"), "-o", self.path("again"), "--format", "saved-model")
        again = tf.saved_model.load(self.path("again"))
        np.testing.assert_array_equal(*again.signatures["serving_default"](tf.constant(keys)).values(), expected)

    def test_opencv_finds_each_of_several_outputs_by_its_name(self):
        with tf.Graph().as_default() as graph:
            hidden = tf.tanh(v1.placeholder(tf.float32, X.shape, "x"))
            tf.identity(tf.identity(hidden), "a_state")
            tf.identity(hidden, "b_twin")
            tf.nn.bias_add(hidden @ noise(4, 3), noise(3), name="c_logits")
            tf.maximum(hidden * 0.1, hidden, "d_leaky")
        model = self.path("in.pb")
        Path(model).write_bytes(graph.as_graph_def().SerializeToString())
        self.assertIn("no layer with the name of the output", self.run_program(
            "verify", model, "--target", "opencv", "--runtime", OPENCV, "--python", PYTHON, status=1))
        self.run_program("repair", model, "--target", "opencv", "-o", self.path("out.pb"), "--report",
                         self.path("report.html"))
        host = "import json\n%s\nprint(json.dumps({n: r.tolist() for n, r in run({'x': np.float32(%s)}).items()}))" % (
            self.code_of_report(), X.tolist())
        results = json.loads(subprocess.check_output([str(OPENCV), "-c", host], cwd=self.folder))
        names = ["a_state", "b_twin", "c_logits", "d_leaky"]
        expected = run_in("tf-2.18", graph.as_graph_def(), {"x:0": X}, [name + ":0" for name in names])
        for name, value in zip(names, expected):
            np.testing.assert_allclose(results[name], value, atol=1e-5, err_msg=name)
