"""What verify calls passed has been shown, and what it calls failed is the model's fault."""
import json
import os
import sys
import unittest
from pathlib import Path
from unittest import mock

from harness import (HAS_MODEL_OPTIMIZER, MODEL_OPTIMIZER, RUNTIMES, FolderTest, graph_of, noise, np, openvino_library,
                     tf)

PYTHON = ("--python", RUNTIMES / "tf-1.10/bin/python")
LAYERS = """<net name="m" version="11"><layers>
<layer id="0" name="x" type="Parameter" version="opset1"><data shape="{shape}" element_type="{dtype}"/>
<output><port id="0" precision="{precision}"/></output></layer>
<layer id="1" name="y" type="{op}" version="opset1"><input><port id="0"/></input>
<output><port id="1" precision="{result}"/></output></layer>
<layer id="2" name="out" type="Result" version="opset1"><input><port id="0"/></input></layer></layers><edges>
<edge from-layer="0" from-port="0" to-layer="1" to-port="0"/>
<edge from-layer="1" from-port="1" to-layer="2" to-port="0"/></edges></net>"""


class Verify(FolderTest):
    def graph(self, name, build, shape=(1, 8)):
        Path(self.path(name)).write_bytes(graph_of(build, shape).SerializeToString())
        return self.path(name)

    def ir(self, op, shape="1,4", dtype="f32", precision="FP32", result=None):
        path = Path(self.path(op + ".xml"))
        path.write_text(LAYERS.format(op=op, shape=shape, dtype=dtype, precision=precision, result=result or precision))
        return (path, "--openvino", openvino_library())

    def inputs(self, value):
        np.savez(self.path("inputs.npz"), x=value)
        return ("--inputs", self.path("inputs.npz"))

    def verify(self, *arguments, status):
        return json.loads(self.run_program("verify", *arguments, "--json", status=status))

    def assert_told_apart(self, one, other):
        seen = self.verify(self.graph("one.pb", one), "--against", self.graph("other.pb", other), "--python",
                           sys.executable, status=1)
        self.assertIn("DIFFERS", " ".join(seen["seen"]))

    def test_integers_have_to_be_equal(self):
        for number in (30000, 2 ** 60):
            self.assert_told_apart(lambda x: tf.add(tf.cast(x, tf.int64), number),
                                   lambda x: tf.add(tf.cast(x, tf.int64), number + 2))

    def test_floats_are_judged_against_their_own_scale(self):
        self.assert_told_apart(lambda x: x * 1e-5, lambda x: x * -1e-5)

    def test_negative_inputs_are_tried_too(self):
        self.assert_told_apart(tf.nn.relu, tf.abs)

    def test_a_logarithm_agrees_with_itself_and_nothing_but_nan_proves_nothing(self):
        logarithm, nan = self.graph("log.pb", tf.math.log), self.graph("nan.pb", lambda x: tf.math.log(-1 * x))
        self.assertTrue(self.verify(logarithm, "--against", logarithm, *PYTHON, status=0)["passed"])
        never = self.graph("never.pb", lambda x: x * np.nan)
        self.assertFalse(self.verify(never, "--against", never, *PYTHON, status=1)["passed"])
        self.assertFalse(self.verify(nan, "--against", logarithm, *PYTHON, status=1)["passed"])

    def test_a_comparison_that_could_not_be_made_is_no_pass(self):
        old = self.graph("old.pb", lambda x: x * 2)
        lowered = self.graph("lowered.pb", lambda x: tf.raw_ops.DivNoNan(x=x, y=0.5))
        self.assertIn("its least repair", " ".join(self.verify(old, "--against", lowered, *PYTHON, status=0)["seen"]))
        too_new = self.graph("new.pb", tf.math.special.dawsn)
        seen = self.verify(old, "--against", too_new, *PYTHON, status=1)
        self.assertFalse(seen["passed"])
        self.assertIn("were not compared", seen["not_verified"][0])

    @mock.patch.dict(os.environ, HOME="", GRAPHMEDIC_RUNTIMES="", MODEL_OPTIMIZER="")
    def test_another_runtime_than_the_target_is_no_pass(self):
        model = self.graph("model.pb", tf.atan)
        self.assertEqual(self.verify(model, "--target", "tf-1.10", *PYTHON, status=0)["runtime"], "TensorFlow 1.10.0")
        for target, title in (("tf-1.14", "TensorFlow 1.14"), ("mo-2020.1", "Model Optimizer 2020.1")):
            self.assertIn("The target, %s, was not asked: only TensorFlow 1.10.0 was." % title,
                          " ".join(self.verify(model, "--target", target, *PYTHON, status=1)["not_verified"]))

    @unittest.skipUnless(HAS_MODEL_OPTIMIZER, "there is no Model Optimizer")
    def test_model_optimizer_really_converts(self):
        options = ("--target", "mo-2020.1", "--runtime", MODEL_OPTIMIZER, "--python", RUNTIMES / "tf-1.14/bin/python",
                   "--openvino", openvino_library())
        pooled = self.graph("pooled.pb", lambda x: tf.nn.avg_pool2d(x, 2, 2, "VALID") * noise(3), (1, 4, 6, 3))
        self.run_program("repair", pooled, "--target", "mo-2020.1", "-o", self.path("ready.pb"))
        seen = self.verify(self.path("ready.pb"), *options, status=0)
        self.assertIn("converts the model", seen["seen"][0])
        self.assertLess(seen["outputs"]["y"]["largest_difference"], 1e-6)
        refused = self.verify(self.graph("atan.pb", tf.atan), *options, status=1)
        self.assertEqual((refused["verdict"], refused["findings"][0]["node"]), ("failed", "Atan"))
        steep = self.verify(self.graph("steep.pb", lambda x: tf.maximum(x, x * 2)), *options, status=1)
        self.assertIn("DIFFERS", " ".join(steep["seen"]))

    def test_a_converted_output_of_another_rank_differs(self):
        model = (*self.ir("ReLU", "1,8"), *PYTHON, "--against")
        self.verify(*model, self.graph("same.pb", tf.nn.relu), status=0)
        deeper = self.graph("deeper.pb", lambda x: tf.reshape(tf.nn.relu(x), (1, 8, 1)))
        self.assertIn("DIFFERS", " ".join(self.verify(*model, deeper, status=1)["seen"]))

    def test_given_arrays_get_the_dtype_of_the_port(self):
        integers = self.inputs(np.array([[200, -100, 3, 0]], np.int32))
        for dtype, precision in (("f32", "FP32"), ("f16", "FP16")):
            seen = self.verify(*self.ir("ReLU", dtype=dtype, precision=precision), "--against",
                               self.ir("Negative", dtype=dtype, precision=precision)[0], *integers, status=1)
            self.assertEqual(seen["outputs"]["y"]["largest_difference"], 400)

    def test_arrays_that_do_not_fit_are_refused_before_the_runtime_sees_them(self):
        for model, value in ((self.ir("Abs", dtype="i32", precision="I32"), np.full((1, 4), 0.5)),
                             (self.ir("ReLU"), np.ones((1, 5), "f"))):
            self.assertIn("cannot take the values", self.run_program("verify", *model, *self.inputs(value), status=2))

    def test_seeded_sizes_stay_within_their_bounds(self):
        self.assertIn("gives y [2,10]", self.verify(*self.ir("ReLU", "2..4,1..10"), status=0)["seen"][1])

    def test_strings_are_not_held_against_openvino(self):
        model = self.ir("ShapeOf", "2", "string", "STRING", "I64")
        seen = self.verify(*model, *self.inputs(np.array([b"a", b"bc"])), status=1)
        self.assertNotIn("failed", " ".join(seen["seen"]))
        self.assertIn("cannot feed strings", seen["not_verified"][0])
