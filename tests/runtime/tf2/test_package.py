"""Runs the run.py of each package in its runtime."""
import contextlib
import html
import io
import os
import re
import runpy
import subprocess
from pathlib import Path

from delivery import PYTHON, RUNTIME_OF, DeliveryTest
from harness import HERE, noise, np, openvino_library, run_in, tf, v1

KERAS_FILE = HERE.parent / "data/tfk114-lstm.h5"
ODD_KEY = 'b "é\'\n層'


class Package(DeliveryTest):
    def deploy(self, model, target, *options):
        self.target, self.package = target, Path(self.path(target))
        printed = self.run_program("deploy", model, "--target", target, "-o", self.package, "--runtime",
                                   RUNTIME_OF.get(target, PYTHON), "--python", PYTHON, *options)
        self.assertTrue("Passed in" in printed, printed)
        return dict(np.load(self.package / "sample.npz"))

    def run_script(self):
        """Returns the exit status and what was printed. This Python has TensorFlow started already."""
        if self.target in ("opencv", "openvino"):
            variables = dict(os.environ, PYTHONPATH=str(HERE / "thin"), OPENVINO_LIBRARY=str(openvino_library()))
            done = subprocess.run([RUNTIME_OF["opencv"], "-B", self.package / "run.py"], cwd="/", env=variables,
                                  stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
            return done.returncode, done.stdout
        with contextlib.redirect_stdout(io.StringIO()) as printed, self.assertRaises(SystemExit) as ended:
            runpy.run_path(str(self.package / "run.py"), run_name="__main__")
        return ended.exception.code, printed.getvalue()

    def assert_checks_itself(self, sample, change=0.01):
        status, printed = self.run_script()
        self.assertEqual(status, 0, printed)
        for name in [name for name in sample if name.startswith("out/")]:
            changed = sample[name].copy()
            changed.flat[-1] += change * np.abs(changed).max() if changed.dtype.kind == "f" else 1
            np.savez(self.package / "sample.npz", **{**sample, name: changed})
            status, printed = self.run_script()
            self.assertEqual((status, printed.count("DIFFERS")), (1, 1), printed)
        return printed

    def save(self, signatures):
        module = tf.Module()
        module.functions = signatures
        tf.saved_model.save(module, self.path("saved"), signatures)
        return self.path("saved")

    def test_a_keras_file_goes_to_each_consumer(self):
        for target, files in (("tflite", ["model.tflite"]), ("opencv", ["model.pb"]),
                              ("openvino", ["model.bin", "model.xml"])):
            with self.subTest(target):
                sample = self.deploy(KERAS_FILE, target)
                self.assertEqual(sorted(os.listdir(self.package)),
                                 files + ["recipe.json", "report.html", "run.py", "sample.npz"])
                self.assert_checks_itself(sample)
                report = (self.package / "report.html").read_text()
                pasted = html.unescape(re.search("<pre>(.*?)</pre>", report, re.S)[1])
                self.assertIn(pasted[pasted.index("def "):pasted.rindex("run = load_model")],
                              (self.package / "run.py").read_text())

    def test_the_code_for_opencv_refuses_another_shape(self):
        specs = [tf.TensorSpec([1, 4, 6, 3], name="x")]
        self.assert_checks_itself(self.deploy(self.save(tf.function(lambda x: {"y": tf.nn.relu(x)}, specs)), "opencv"))
        code = "import run; run.load_model(run.Path('.'))({'x': run.np.ones((1, 4, 6, 3))})"
        done = subprocess.run([RUNTIME_OF["opencv"], "-B", "-c", code], cwd=self.package,
                              capture_output=True, text=True)
        self.assertIn("as [1, 3, 4, 6], not [1, 4, 6, 3]", done.stderr)

    def test_several_inputs_and_outputs_go_by_their_keys(self):
        specs = [tf.TensorSpec([None, 3], name=name) for name in "zam"]
        model = self.save(tf.function(lambda z, a, m: {"y": z - 2 * a, ODD_KEY: a * m + z}, input_signature=specs))
        for target in ("tflite", "opencv", "openvino"):
            with self.subTest(target):
                sample = self.deploy(model, target, *[f"--input-shape={key}=2,3" for key in "zam"])
                self.assertEqual(sample["in/m"].shape, (2, 3))
                np.testing.assert_allclose(sample["out/y"], sample["in/z"] - 2 * sample["in/a"], atol=1e-5)
                self.assertIn("out/" + ODD_KEY, sample)
                self.assert_checks_itself(sample)

    def test_opencv_gets_its_layout_in_a_chain_whose_host_part_needs_another_python(self):
        with tf.Graph().as_default() as graph:
            image, steps = v1.placeholder(tf.float32, [1, 6, 5, 3], "image"), v1.placeholder(tf.float32, [1, 4, 2], "s")
            features = tf.nn.conv2d(image, noise(3, 3, 3, 4), 1, "SAME")
            tf.tanh(features, "z_map")
            tf.sigmoid(steps, "a_steps")
            tf.math.zeta(tf.abs(features) + 2, 1.5, "for_host")
        sample = self.deploy(self.write(graph.as_graph_def()), "opencv", "--split")
        feeds = {"image:0": sample["in/image"].transpose(0, 2, 3, 1)}
        (expected,) = run_in("tf-2.18", graph.as_graph_def(), feeds, ["z_map:0"])
        np.testing.assert_allclose(sample["out/z_map"], expected.transpose(0, 3, 1, 2), atol=1e-6)
        status, printed = self.run_script()
        self.assertEqual((status, printed.count("agrees")), (0, 3), printed)
        self.assertIn("model.part2.pb runs in", printed)

    def test_a_chain_goes_by_the_keys_and_its_suppression_is_seen_inside_a_call(self):
        weights = noise(4, 32)

        def select(boxes, scores):
            kept = tf.gather(tf.tanh(boxes @ weights), tf.image.non_max_suppression(boxes, scores, 4, 0.5, 0.5))
            return {"kept": kept, "zeta": tf.math.zeta(tf.abs(kept) + 2, 1.5)}
        specs = [tf.TensorSpec([6, 4], name="boxes"), tf.TensorSpec([6], name="scores")]
        sample = self.deploy(self.save(tf.function(select, input_signature=specs)), "tflite", "--split")
        self.assertEqual(sorted(sample), ["in/boxes", "in/scores", "out/kept", "out/zeta"])
        run = runpy.run_path(str(self.package / "run.py"))["load_model"](self.package)
        inputs = {key: sample["in/" + key] for key in ("boxes", "scores")}
        outputs = run(inputs)
        self.assertEqual(sorted(outputs), ["kept", "zeta"])
        np.testing.assert_allclose(outputs["kept"], select(**inputs)["kept"], atol=1e-5)
        with self.assertRaisesRegex(ValueError, r"as \[6, 4\], not \[3, 4\]"):
            run({key: value[:3] for key, value in inputs.items()})

    def test_tags_tables_strings_and_several_signatures(self):
        module = tf.Module()
        module.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["good", "café"], [1, 2]), 0)
        tf.saved_model.save(module, self.path("saved"), {
            "ids": tf.function(lambda x: {"y": module.table.lookup(x)}, input_signature=[tf.TensorSpec([4], "string")]),
            "twice": tf.function(lambda x: {"y": 2 * x}, input_signature=[tf.TensorSpec([2])])})
        sample = self.deploy(self.path("saved"), "tf-2.18", "--pass", "set-tags:tags=serve,gpu")
        self.assertEqual(sorted(sample), ["in/ids/x", "in/twice/x", "out/ids/y", "out/twice/y"])
        self.assert_checks_itself(sample)

    def test_a_state_is_fed_back_from_its_first_value(self):
        module = tf.Module()
        module.total = tf.Variable([[1.0, 2.0]])
        tf.saved_model.save(module, self.path("saved"), tf.function(
            lambda x: {"y": 2 * module.total.assign_add(x)}, input_signature=[tf.TensorSpec([1, 2], name="x")]))
        self.assert_checks_itself(self.deploy(self.path("saved"), "tflite", "--pass", "expose-state"))
        run = runpy.run_path(str(self.package / "run.py"))["load_model"](self.package)
        np.testing.assert_array_equal([run({"x": np.ones((1, 2), "f")})["y"] for _ in range(2)], [[[4, 6]], [[6, 8]]])

    def test_int8_is_checked_on_a_calibration_sample_against_the_original(self):
        weights, samples = noise(8, 4), noise(50, 8)
        model = self.save(tf.function(lambda x: {"y": x @ weights}, input_signature=[tf.TensorSpec([1, 8], name="x")]))
        np.savez(self.path("samples.npz"), x=samples)
        sample = self.deploy(model, "tflite", "--precision", "int8", "--calibration", self.path("samples.npz"))
        np.testing.assert_allclose(sample["out/y"], samples[:1] @ weights, atol=1e-6)
        self.assert_checks_itself(sample, change=0.2)
