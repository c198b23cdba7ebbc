"""Detectors that end in the detection layer of OpenCV or of TensorFlow Lite."""
import html
import json
import re
import subprocess
from pathlib import Path

from delivery import PYTHON, RUNTIME_OF, DeliveryTest
from detectors import (CLASSES, COUNT, MOST, SIDE, by_class, combined, decode, detector, heads, mapped, version_2,
                       version_3, version_4, version_5, with_area)
from harness import graphmedic, noise, np, ops_of, run_in, scramble, tf, v1

PASS = "end-in-detection-layer"
LAYER_OF = {"tflite": "TFLite_Detection_PostProcess", "opencv": "DetectionOutput"}
IMAGES = [np.float32(np.random.RandomState(seed).normal(0, scale, (1, 2 * SIDE, 2 * SIDE, 3)))
          for seed, scale in enumerate([3, 3, 1, 0.4, 0.3, 0.01])]
IN_OPENCV = """import sys, cv2, numpy as np
net, names = cv2.dnn.readNetFromTensorflow("out.pb"), sys.argv[1:]
def run(image):
    net.setInput(np.ascontiguousarray(image.transpose(0, 3, 1, 2)))
    return [np.array(value) for value in net.forward(names if names[1:] else net.getUnconnectedOutLayersNames())]
np.savez("results.npz", *[value for image in np.load("images.npy") for value in run(image)])"""


def plain(codes, logits, **options):
    return combined(decode(codes), tf.sigmoid(logits), **options)


def packed(codes, logits, **options):
    return {"rows": by_class(decode(codes)[0], tf.sigmoid(logits)[0], **options)}


def unit(boxes):
    return tf.clip_by_value(boxes, 0, 1)


def in_pixels(codes, logits):
    boxes = tf.maximum(tf.minimum(decode(codes, pixels=[240, 320]), [240.0, 320, 240, 320]), 0)
    return mapped(boxes, tf.sigmoid(logits), select=version_4)


def with_x_first(codes, logits):
    rows = by_class(tf.gather(decode(codes, (8, 9, 4, 3)), [1, 0, 3, 2], axis=2)[0], tf.sigmoid(logits)[0], version_5)
    return {"boxes": tf.gather(rows, [1, 0, 3, 2], axis=1) * [64, 48, 64, 48], "rest": rows[:, 4:]}


def without_classes(codes, logits):
    outputs = plain(codes, logits)
    return {"boxes": outputs["boxes"], "scores": outputs["scores"]}


# With the number of columns of scores.
TAILS = {
    "combined": (plain, CLASSES),
    "softmax with a background": (lambda codes, logits: combined(
        decode(codes), tf.nn.softmax(logits)[..., 1:], threshold=0.4, clips=False), CLASSES + 1),
    "the background last": (lambda codes, logits: combined(decode(codes), tf.sigmoid(logits)[..., :-1]), CLASSES + 1),
    "one class in more rows": (lambda codes, logits: plain(codes, logits, per_class=3), 1),
    "no threshold": (lambda codes, logits: plain(codes, logits, threshold=float("-inf")), CLASSES),
    "clipped and pruned first": (lambda codes, logits: mapped(
        unit(decode(codes * 3)), tf.sigmoid(logits), select=with_area(version_2)), CLASSES),
    "clipped in pixels": (in_pixels, CLASSES),
    "no limit that binds": (lambda codes, logits: plain(codes, logits, per_class=4 * COUNT, total=4 * COUNT), CLASSES),
    "without classes": (without_classes, CLASSES),
    "x first": (with_x_first, CLASSES),
    "packed, padded with -1": (lambda codes, logits: packed(codes, logits, padding=-1.0), CLASSES),
}


def best_first(boxes, scores):
    kept = tf.math.top_k(scores, 60).indices
    return tf.gather(kept, version_3(tf.gather(boxes, kept), tf.gather(scores, kept)))


def of_best_class(codes, logits):
    return combined(decode(codes), tf.reduce_max(tf.sigmoid(logits), 2, keepdims=True))


def with_small_sizes(codes, logits):
    return combined(decode(codes, grow=lambda code: tf.exp(tf.minimum(code, 4.0))), tf.sigmoid(logits))


def clipped_from_below(codes, logits):
    outputs = plain(codes, logits, clips=False)
    return {**outputs, "boxes": tf.nn.relu(outputs["boxes"])}


def selecting(select, **options):
    return lambda codes, logits: packed(codes, logits, select=select, **options)


NEAR_MISSES = {
    "no size is an Exp": lambda codes, logits: combined(decode(codes, grow=tf.square), tf.sigmoid(logits)),
    "two codes for the centre": lambda codes, logits: combined(
        decode(codes, grow=lambda code: tf.exp(code) + 0.1), tf.sigmoid(logits)),
    "no edge of the image": with_small_sizes,
    "only some edges": clipped_from_below,
    "not a Sigmoid or a Softmax": lambda codes, logits: combined(decode(codes), logits),
    "best class": of_best_class,
    "soft suppression": selecting(lambda boxes, scores: version_5(boxes, scores, 0.5)),
    "other limits": selecting([version_3, version_3, lambda boxes, scores: version_3(boxes, scores, 0.8)]),
    "by their size": selecting(with_area(version_3, 1e-7)),
    "not one for each": selecting(best_first),
    "sorted by score": selecting(version_3, sorts=False),
    "not the layer's boxes, scores and classes": selecting(version_3, labels=(1, 2, 5)),
    "no non-max suppression": lambda codes, logits: {"boxes": decode(codes)},
}


class DetectionLayer(DeliveryTest):
    def in_opencv(self, model, names):
        Path(self.path("out.pb")).write_bytes(model.SerializeToString())
        np.save(self.path("images.npy"), IMAGES)
        subprocess.run([RUNTIME_OF["opencv"], "-c", IN_OPENCV, *names], cwd=self.folder, check=True)
        with np.load(self.path("results.npz")) as results:
            return [results[name] for name in results.files]

    def in_tflite(self, model, names):
        Path(self.path("out.pb")).write_bytes(model.SerializeToString())
        converter = v1.lite.TFLiteConverter.from_frozen_graph(self.path("out.pb"), ["image"], names,
                                                              {"image": IMAGES[0].shape})
        converter.allow_custom_ops = True
        interpreter, results = tf.lite.Interpreter(model_content=converter.convert()), []
        interpreter.allocate_tensors()
        for image in IMAGES:
            interpreter.set_tensor(interpreter.get_input_details()[0]["index"], image)
            interpreter.invoke()
            results += [interpreter.get_tensor(detail["index"]) for detail in interpreter.get_output_details()]
        return results

    def assert_detects_alike(self, model, target):
        names = [node.name for node in model.node if node.op == "Identity" and "/" not in node.name]
        repaired = self.repair(scramble(model, ["image", *names]), "--target", target, "--pass", PASS, by=PASS)
        self.assertEqual(re.findall(r"\w*(?:Suppression|Detection)\w*", " ".join(ops_of(repaired))), [LAYER_OF[target]])
        fetches = [name + ":0" for name in names]
        expected = [value for image in IMAGES for value in run_in("tf-2.18", model, {"image:0": image}, fetches)]
        results = getattr(self, "in_" + target)(repaired, names)
        self.assertEqual(len(results), len(expected))
        for result, wanted in zip(results, expected):
            np.testing.assert_allclose(result.reshape(wanted.shape), wanted, atol=2e-5 * wanted.max(initial=1))

    def verify(self, model, target, output, *options, status=0):
        printed = self.run_program("repair", model, "--target", target, "-o", self.path(output), "--json", "--verify",
                                   "--runtime", RUNTIME_OF[target], "--python", PYTHON, *options, status=status)
        return json.JSONDecoder().raw_decode(printed[printed.index("{"):])[0]["verification"]

    def test_each_spelling_gives_the_detections_of_tensorflow(self):
        for name, (tail, columns) in TAILS.items():
            for target in LAYER_OF:
                with self.subTest(name, target=target):
                    self.assert_detects_alike(detector(tail, columns), target)

    def test_a_near_miss_is_declined(self):
        for reason, tail in NEAR_MISSES.items():
            with self.subTest(reason):
                self.assert_declined(detector(tail), reason, "--target", "tflite", "--pass", PASS, "--no-auto")

    def test_a_batch_and_a_target_without_the_layer_are_declined(self):
        self.assert_declined(detector(plain, batch=2), "one image at a time", "--target", "opencv", "--pass", PASS)
        self.assert_declined(detector(plain), "has no detection layer", "--target", "openvino", "--pass", PASS)

    def test_only_tensorflow_lite_has_a_limit_for_one_class_and_rows_that_vary(self):
        for reason, model in {"no limit for one class": detector(lambda *head: plain(*head, per_class=2, total=5)),
                              "sizes are fixed": detector(selecting(version_3, padding=None))}.items():
            with self.subTest(reason):
                self.assert_declined(model, reason, "--target", "opencv", "--pass", PASS)
                self.assert_detects_alike(model, "tflite")

    def test_the_native_rows_have_x_first_and_are_not_said_to_have_passed(self):
        model = detector(lambda codes, logits: combined(unit(decode(codes)), tf.sigmoid(logits)[..., 1:]), CLASSES + 1)
        repaired = self.repair(model, "--target", "opencv", "--pass", PASS + ":native=true")
        boxes, scores, classes = run_in("tf-2.18", model, {"image:0": IMAGES[0]}, ["boxes:0", "scores:0", "classes:0"])
        expected = np.column_stack([np.zeros(MOST), classes[0] + 1, scores[0], boxes[0][:, [1, 0, 3, 2]]])
        np.testing.assert_allclose(self.in_opencv(repaired, ["detection_out"])[0], [[expected]], atol=1e-5)
        verification = self.verify(self.write(model), "opencv", "rows.pb", "--pass", PASS + ":native=true")
        self.assertEqual(verification["verdict"], "incomplete")

    def test_verify_compares_the_detections(self):
        model = self.write(detector(lambda *head: plain(*head, threshold=0.8)))
        self.deliver(model, "opencv", "--pass", PASS)
        fewer = self.verify(model, "opencv", "fewer.pb", "--pass", PASS + ":top_k=1", status=1)
        self.assertEqual(fewer["outputs"]["scores"]["verdict"], "differs")

    def test_a_saved_model_keeps_the_outputs_that_the_layer_leaves_possible(self):
        model = tf.Module()
        model.gain = tf.Variable(1 + noise(3))

        @tf.function(input_signature=[tf.TensorSpec(IMAGES[0].shape, tf.float32, "image")])
        def serve(image):
            codes, logits = heads(image * model.gain, CLASSES)
            outputs = mapped(decode(codes), tf.sigmoid(logits))
            return {**outputs, "logits": logits, "areas": tf.reduce_prod(outputs["boxes"], 2)}
        tf.saved_model.save(model, self.path("saved"), serve)
        for target, *options in ("tflite", "out.tflite"), ("opencv", "out.pb", "--pass", "separate-outputs"):
            verification = self.verify(self.path("saved"), target, *options[:1], "--pass", PASS, *options[1:])
            self.assertEqual([output["verdict"] for output in verification["outputs"].values()], ["agrees"] * 4)
        keys = tf.lite.Interpreter(self.path("out.tflite")).get_signature_list()["serving_default"]["outputs"]
        self.assertEqual(sorted(keys), ["boxes", "classes", "logits", "scores"])

    def test_the_code_in_the_report_converts_the_custom_op(self):
        self.run_program("repair", self.write(detector(plain)), "--target", "tflite", "--pass", PASS,
                         "-o", self.path("out.pb"), "--report", self.path("report.html"))
        code = re.search(r"from pathlib import[^<]*", Path(self.path("report.html")).read_text()).group()
        subprocess.run([PYTHON, "-c", html.unescape(code)], cwd=self.folder, check=True, stderr=subprocess.DEVNULL)

    def test_opencv_refuses_anchors_that_are_a_constant(self):
        repaired = self.repair(detector(packed), "--target", "opencv", "--pass", PASS)
        anchors = np.ones((1, 2, 4 * COUNT), np.float32)
        repaired.node.add(name="anchors", op="Const", attr={
            "dtype": v1.AttrValue(type=1), "value": v1.AttrValue(tensor=tf.make_tensor_proto(anchors))})
        next(node for node in repaired.node if node.op == "DetectionOutput").input[2] = "anchors"
        findings = graphmedic("check", repaired, "--target", "opencv")[1]["findings"]
        self.assertIn("constant-anchors", [finding["check"] for finding in findings])
        with self.assertRaises(subprocess.CalledProcessError):
            self.in_opencv(repaired, ["rows"])

    def test_the_pass_is_named_only_where_it_applies(self):
        for tail, applies in (plain, True), (of_best_class, False):
            findings = graphmedic("repair", detector(tail), "--target", "opencv")[1]["findings"]
            self.assertEqual(any(PASS in finding["message"] for finding in findings), applies)
