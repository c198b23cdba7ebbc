"""Recurrent models, from a broken GraphDef to IR for MYRIAD. MYRIAD_COMPILE may name the compiler of 2020.1."""
import json
import os
import subprocess
import unittest
from pathlib import Path
from xml.etree import ElementTree

from harness import (HAS_MODEL_OPTIMIZER, HERE, MODEL_OPTIMIZER, RUNTIMES, FolderTest, convert, noise, np,
                     openvino_library, run_openvino)

SAMPLES = HERE.parent.parent / "resources/samples"


def constant_ranks(model, kind):
    """Of the constants that the layers of that type take, in bodies too."""
    root = ElementTree.parse(model).getroot()
    for graph in [root, *root.iter("body")]:
        layers = {layer.get("id"): layer for layer in graph.findall("layers/layer")}
        for edge in graph.findall("edges/edge"):
            source = layers[edge.get("from-layer")]
            if layers[edge.get("to-layer")].get("type") == kind and source.get("type") == "Const":
                yield edge.get("to-port"), len(source.findall("output/port/dim"))


@unittest.skipUnless(HAS_MODEL_OPTIMIZER, "there is no Model Optimizer")
class Myriad(FolderTest):
    def check(self, sample, name, shape):
        graph, repaired = Path(self.path("model.pb")), self.path("repaired.xml")
        self.run_program("repair", SAMPLES / sample, "--target", "mo-2020.1", "-o", graph, "--input-shape",
                         name + "=" + ",".join(map(str, shape)))
        converted = convert(graph, "--data_type", "FP16")
        self.run_program("repair", converted, "--target", "myriad", "-o", repaired)
        self.assertNotIn(0, [rank for _, rank in constant_ranks(repaired, "Maximum")])
        self.assertEqual({rank for port, rank in constant_ranks(repaired, "Split") if port == "1"} - {0}, set())
        for before, after in zip(run_openvino(converted, noise(*shape)), run_openvino(repaired, noise(*shape))):
            np.testing.assert_array_equal(after, before)
        if "MYRIAD_COMPILE" in os.environ:
            subprocess.run([os.environ["MYRIAD_COMPILE"], repaired], check=True, stdout=subprocess.DEVNULL)

    def test_frozen_lstm(self):
        self.check("frozen-lstm.pb", "input", (1, 5, 24))

    def test_one_command_goes_through_model_optimizer(self):
        told, _ = json.JSONDecoder().raw_decode(self.run_program(
            "repair", SAMPLES / "frozen-lstm.pb", "--target", "myriad", "--input-shape", "input=1,5,24", "-o",
            self.path("out.xml"), "--runtime", MODEL_OPTIMIZER, "--python", RUNTIMES / "tf-1.14/bin/python",
            "--openvino", openvino_library(), "--json"))
        self.assertEqual(told["before_conversion"]["verification"]["verdict"], "passed")
        self.assertEqual([output["verdict"] for output in told["verification"]["outputs"].values()], ["agrees"])
        self.assertEqual([Path(file).name for file in told["files"]], ["out.xml", "out.bin"])
        ranks = [rank for _, rank in constant_ranks(self.path("out.xml"), "Maximum")]
        self.assertTrue(ranks and 0 not in ranks)

    def test_open_batch(self):
        self.check("open-batch.pb", "lstm_1_input", (1, 1, 21))
