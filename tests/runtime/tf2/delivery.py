"""Has a model repaired for TensorFlow Lite, OpenCV or OpenVINO, and run there."""
from pathlib import Path

from harness import RUNTIMES, FolderTest, openvino_library

PYTHON = RUNTIMES / "tf-2.18/bin/python"
RUNTIME_OF = {"tflite": PYTHON, "opencv": RUNTIMES / "opencv/bin/python", "openvino": openvino_library()}


class DeliveryTest(FolderTest):
    def deliver(self, model, target, *options, output="out.pb"):
        """Repairs, and has the consumer's outputs compared with those of the original in TensorFlow."""
        printed = self.run_program("repair", model, "--target", target, "-o", self.path(output), "--verify",
                                   "--runtime", RUNTIME_OF[target], "--python", PYTHON, *options)
        self.assertIn("Passed", printed)
        return printed

    def write(self, graph_def):
        Path(self.path("in.pb")).write_bytes(graph_def.SerializeToString())
        return self.path("in.pb")
