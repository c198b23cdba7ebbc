"""Runs every built-in rewrite and fix against what it replaces. The rules come from the program itself."""
import json
from pathlib import Path
from xml.etree import ElementTree

from fault_cases import OWN, SURVEYED, model_of, model_with, surveyed_uses
from harness import FolderTest, graph_of, graphmedic, node_of, noise, np, ops_of, run_in, run_openvino, tf, v1
from tensorflow.python.framework import op_def_registry

raw = tf.raw_ops
VALUES = np.array([[-30, -2.5, -1.5, -0.5, -1e-9], [0, 1e-9, 0.5, 1.5, 2.5], [3, 7.7, 30, 1000.5, -0.3]], "f")
SPECIAL = np.array([[np.nan, np.inf, -np.inf, 0, 1]] * 3, "f")
TOLERANCES = {"exact": 2e-6, "conditional": 2e-6, "lossy": 2e-5}


def function_of(body):
    return tf.function(body).get_concrete_function(tf.TensorSpec(VALUES.shape))


def table_import(x):
    table = raw.HashTableV2(key_dtype=tf.int64, value_dtype=tf.float32)
    keys = tf.constant([1, 2], tf.int64)
    with tf.control_dependencies([raw.LookupTableImportV2(table_handle=table, keys=keys, values=x[0, :2])]):
        return raw.LookupTableFindV2(table_handle=table, keys=keys + 1, default_value=-1.0)


def read_in_place(x):
    handle = raw.VarHandleOp(dtype=tf.float32, shape=x.shape)
    with tf.control_dependencies([raw.AssignVariableOp(resource=handle, value=x)]):
        with tf.control_dependencies([raw.DisableCopyOnRead(resource=handle)]):
            return raw.ReadVariableOp(resource=handle, dtype=tf.float32)


def switched(x):
    gate = v1.get_default_graph().create_op("_SwitchN", [x, tf.cast(x[2, 0], tf.int32)], [x.dtype] * 2,
                                            name="gate", attrs={"num_outs": v1.AttrValue(i=2)})
    return raw.Merge(inputs=[gate.outputs[0] * 2, gate.outputs[1] * 3])[0]


def as_image(x):
    return tf.reshape(x, (1, 3, 5, 1))


def lstm_operands(batch, width):
    return dict(cs_prev=noise(batch, 2), h_prev=noise(batch, 2)[::-1], w=noise(width + 2, 8), wci=noise(2),
                wcf=-noise(2), wco=2 * noise(2), b=noise(8))


def block_lstm(op, **attributes):
    """The 3 keeps the results away from zero, where no relative tolerance holds."""
    return lambda x: tf.stack(op(seq_len_max=np.int64(3), x=tf.tanh(x)[:, None], **lstm_operands(1, 5),
                                 **attributes)) + 3


MENDED_BY_A_PASS = {"tflite-grouped-conv3d": "split-grouped-convolutions"}
# The dtype of the output, where a fix changes it.
RETYPED = {"opencv-output-cast": np.float32}
# What becomes of each feed, where a fix changes the inputs.
REFED = {"opencv-scalar-input": np.atleast_2d}

# An op whose inputs can all be floats of one shape needs no entry.
USES = {
    "LinSpace": lambda x: raw.LinSpace(start=tf.reduce_min(x), stop=tf.reduce_max(x), num=7),
    "Any": lambda x: raw.Any(input=x > 2.7, axis=1),
    "ArgMin": lambda x: raw.ArgMin(input=x, dimension=1),
    "AudioSpectrogram": lambda x: raw.AudioSpectrogram(input=tf.tanh(tf.transpose(x)), window_size=3, stride=2) + 3,
    "AvgPool3D": lambda x: tf.nn.avg_pool3d(as_image(x)[..., None] + noise(4, 2), (2, 3, 2), (1, 2, 3), "SAME") + 99,
    "BatchMatMulV2": lambda x: raw.BatchMatMulV2(x=x[None], y=noise(2, 5, 4)),
    "BatchMatMulV3": lambda x: raw.BatchMatMulV3(x=x, y=noise(2, 4, 5), adj_y=True, Tout=tf.float32),
    "BatchToSpaceND": lambda x: raw.BatchToSpaceND(input=x[:, :, None], block_shape=[3], crops=[[1, 2]]),
    "BlockLSTM": block_lstm(raw.BlockLSTM, forget_bias=0.5),
    "BlockLSTMV2": block_lstm(raw.BlockLSTMV2, use_peephole=True, cell_clip=0.5),
    "BroadcastTo": lambda x: raw.BroadcastTo(input=x, shape=[2, 3, 5]),
    "CheckNumericsV2": lambda x: raw.CheckNumericsV2(tensor=x, message=""),
    "ClipByValue": lambda x: raw.ClipByValue(t=x, clip_value_min=-1.0, clip_value_max=2.0),
    "CombinedNonMaxSuppression": lambda x: tf.image.combined_non_max_suppression(
        noise(1, 3, 1, 4), x[None], 2, 7, 0.1, 0.0)[1],
    "Conv3D": lambda x: tf.nn.conv3d(tf.tanh(as_image(x))[..., None], noise(2, 3, 1, 1, 2), [1] * 5, "SAME") + 9,
    "CropAndResize": lambda x: raw.CropAndResize(image=as_image(x), boxes=[[0, 0, 1, 1], [0.5, -0.25, 1, 0.75]],
                                                 box_ind=[0, 0], crop_size=[3, 5], extrapolation_value=7),
    "Cumprod": lambda x: raw.Cumprod(x=x, axis=-1, exclusive=True),
    "Cumsum": lambda x: raw.Cumsum(x=x, axis=1, reverse=True),
    "DepthToSpace": lambda x: raw.DepthToSpace(input=tf.tile(as_image(x), [1, 1, 1, 8]) + noise(8), block_size=2),
    "DisableCopyOnRead": read_in_place,
    "Einsum": lambda x: raw.Einsum(inputs=[x, noise(2, 5)], equation="ab,cb->ca"),
    "EnsureShape": lambda x: raw.EnsureShape(input=x, shape=[3, None]),
    "EuclideanNorm": lambda x: raw.EuclideanNorm(input=x, axis=1),
    "ExtractImagePatches": lambda x: raw.ExtractImagePatches(images=as_image(x), ksizes=[1, 2, 3, 1],
                                                             strides=[1, 1, 2, 1], rates=[1, 1, 1, 1], padding="SAME"),
    "FakeQuantWithMinMaxArgs": lambda x: raw.FakeQuantWithMinMaxArgs(inputs=x, min=-1.3, max=2.1, num_bits=4),
    "FakeQuantWithMinMaxVars": lambda x: raw.FakeQuantWithMinMaxVars(inputs=x, min=-1.0, max=7.0, num_bits=5,
                                                                     narrow_range=True),
    "FakeQuantWithMinMaxVarsPerChannel": lambda x: raw.FakeQuantWithMinMaxVarsPerChannel(
        inputs=x, min=[-1.0, 0, -3, -2, 1], max=[6.0, 7, 4, 5, 8], num_bits=2),
    "Fill": lambda x: raw.Fill(dims=[2, 3], value=x[2, 1]),
    "FusedBatchNormV2": lambda x: raw.FusedBatchNormV2(x=as_image(x), scale=[2.0], offset=[1.0], mean=[0.5],
                                                       variance=[3.0], is_training=False)[0],
    "FusedBatchNormV3": lambda x: v1.nn.fused_batch_norm(as_image(x), [2.0], [1.0], [0.5], [3.0], is_training=False)[0],
    "FusedResizeAndPadConv2D": lambda x: raw.FusedResizeAndPadConv2D(
        input=tf.tanh(as_image(x)), size=[4, 7], paddings=[[0, 0], [1, 1], [0, 2], [0, 0]], filter=noise(2, 2, 1, 3),
        mode="REFLECT", strides=[1] * 4, padding="VALID") + 9,
    "GRUBlockCell": lambda x: tf.concat(raw.GRUBlockCell(x=tf.tanh(x), h_prev=noise(3, 2), w_ru=noise(7, 4),
                                                         w_c=noise(7, 2), b_ru=noise(4), b_c=noise(2)), 1) + 3,
    "Gather": lambda x: raw.Gather(params=x, indices=[2, 0, 1, 2]),
    "GatherNd": lambda x: raw.GatherNd(params=x, indices=[[2, 1], [0, 4]]),
    "GatherV2": lambda x: raw.GatherV2(params=x, indices=[[4, 0], [1, 2]], axis=-1),
    "IsFinite": lambda x: raw.IsFinite(x=x + SPECIAL),
    "IsInf": lambda x: raw.IsInf(x=x + SPECIAL),
    "IsNan": lambda x: raw.IsNan(x=x + SPECIAL),
    "LSTMBlockCell": lambda x: tf.stack(raw.LSTMBlockCell(x=tf.tanh(x), **lstm_operands(3, 5), use_peephole=True)) + 3,
    "LookupTableImportV2": table_import,
    "MatrixBandPart": lambda x: raw.MatrixBandPart(input=x, num_lower=1, num_upper=2),
    "MaxPool3D": lambda x: tf.nn.max_pool3d(as_image(x)[..., None] + noise(4, 2), (2, 3, 2), (1, 2, 3), "SAME"),
    "MaxPoolV2": lambda x: raw.MaxPoolV2(input=as_image(x), ksize=[1, 2, 3, 1], strides=[1, 1, 2, 1], padding="SAME"),
    "MaxPoolWithArgmax": lambda x: tf.nn.max_pool_with_argmax(as_image(x) * noise(2), 2, 2, "SAME")[1],
    "Mfcc": lambda x: raw.Mfcc(spectrogram=tf.tile(tf.abs(x[None]) + 1, [1, 1, 13]), sample_rate=16000,
                               filterbank_channel_count=8, dct_coefficient_count=5) + 30,
    "Min": lambda x: raw.Min(input=x, axis=0, keep_dims=True),
    "NonMaxSuppression": lambda x: raw.NonMaxSuppression(boxes=noise(5, 4), scores=x[0], max_output_size=3),
    "NonMaxSuppressionV2": lambda x: raw.NonMaxSuppressionV2(boxes=noise(5, 4), scores=x[0], max_output_size=3,
                                                             iou_threshold=0.1),
    "NonMaxSuppressionV5": lambda x: tf.image.non_max_suppression_with_scores(noise(5, 4), x[2], 3, 0.1, 0.0)[0],
    "PadV2": lambda x: raw.PadV2(input=x, paddings=[[1, 0], [2, 1]], constant_values=7.0),
    "Prod": lambda x: raw.Prod(input=x, axis=1),
    "ReverseSequence": lambda x: raw.ReverseSequence(input=x, seq_lengths=np.int32([5, 0, 3]), seq_dim=1),
    "ReverseV2": lambda x: raw.ReverseV2(tensor=x, axis=[0, 1]),
    "Roll": lambda x: raw.Roll(input=x, shift=[1, -2], axis=[0, 1]),
    "SegmentSum": lambda x: raw.SegmentSum(data=x, segment_ids=tf.cast(x[2, :3], tf.int32)),
    "Select": lambda x: raw.Select(condition=VALUES > 0.7, x=x, y=-2 * x),
    "SelectV2": lambda x: raw.SelectV2(condition=VALUES[1] > 0.7, t=x, e=4.0),
    "ShapeN": lambda x: tf.concat(raw.ShapeN(input=[x, x[0]]), 0),
    "SpaceToBatchND": lambda x: raw.SpaceToBatchND(input=as_image(x), block_shape=[2, 3], paddings=[[1, 0], [0, 1]]),
    "SpaceToDepth": lambda x: raw.SpaceToDepth(input=as_image(x)[:, :2, :4], block_size=2),
    "SplitV": lambda x: tf.concat(raw.SplitV(value=x, size_splits=[2, -1], axis=1, num_split=2)[::-1], 1),
    "StatelessCase": lambda x: raw.StatelessCase(branch_index=1, input=[x], Tout=[tf.float32],
                                                 branches=[function_of(tf.sin), function_of(tf.cos)])[0],
    "StatelessIf": lambda x: raw.StatelessIf(cond=x[0, 0] > 0, input=[x], Tout=[tf.float32],
                                             then_branch=function_of(tf.sin), else_branch=function_of(tf.cos))[0],
    "StatelessWhile": lambda x: raw.StatelessWhile(input=[x], cond=function_of(lambda h: h[0, 0] < -3),
                                                   body=function_of(lambda h: h / 2))[0],
    "Tile": lambda x: raw.Tile(input=x, multiples=[2, 3]),
    "TopKV2": lambda x: tf.concat([tf.cast(each, tf.float32) for each in raw.TopKV2(input=tf.round(x), k=4)], 1),
    "Unpack": lambda x: tf.concat(raw.Unpack(value=x, num=5, axis=1)[::-1], 0),
    "_SwitchN": switched,
}
# By pass and op, for a rewrite that takes only some forms.
OWN_USES = {
    ("opencv-rules", "DivNoNan"): lambda x: raw.DivNoNan(x=x, y=3.0),
    ("opencv-rules", "Erfc"): lambda x: 0.5 * x * raw.Erfc(x=-x * 0.5 ** 0.5) + 40,
    ("opencv-rules", "IsFinite"): lambda x: tf.reduce_logsumexp(x, 1),
    ("opencv-rules", "ScatterNd"): lambda x: raw.ScatterNd(indices=[[3], [0], [3]], updates=x, shape=[4, 5]),
    ("opencv-rules", "TensorScatterAdd"): lambda x: raw.TensorScatterAdd(tensor=x, indices=[[2, 1]], updates=x[0, :1]),
    ("opencv-rules", "UnsortedSegmentSum"): lambda x: tf.math.unsorted_segment_sum(x, [2, -1, 2], 3),
    ("opencv-rules", "Pow"): lambda x: raw.Pow(x=x, y=3.0),
}
# The survey of the consumers has the uses of their ops, with gaps, ties and rare attributes.
SURVEYED_PASSES = ("decompose-diagonals", "decompose-functions", "decompose-images", "decompose-segments",
                   "decompose-sparse", "replace-rare-ops")
# test_recurrent.py holds these against Keras.
NEED_A_GPU = "CudnnRNN"
# For IR: the scalar operands behind the first.
SCALARS = {"HardSigmoid": (0.2, 0.5)}


def plain_use(op):
    names = [argument.name for argument in op_def_registry.get(op).input_arg]
    return lambda x: getattr(raw, op)(**{name: x[::-1] if at else x for at, name in enumerate(names)})


def write_layer(path, kind):
    scalars = SCALARS.get(kind, ())
    dims = "".join("<dim>%d</dim>" % size for size in VALUES.shape)
    inputs = '<port id="0">%s</port>' % dims + "".join('<port id="%d"/>' % (at + 1) for at in range(len(scalars)))
    output = '<output><port id="9" precision="FP32">%s</port></output>'
    layers = [("Parameter", '<data shape="3,5" element_type="f32"/>' + output % dims)]
    layers += [("Const", '<data shape="" element_type="f32" offset="%d" size="4"/>' % (4 * at) + output % "")
               for at in range(len(scalars))]
    edges = [(at, len(layers), at) for at in range(len(layers))] + [(len(layers), len(layers) + 1, 0)]
    layers += [(kind, "<input>%s</input>" % inputs + output % dims),
               ("Result", '<input><port id="0">%s</port></input>' % dims)]
    path.write_text('<net name="m" version="10"><layers>%s</layers><edges>%s</edges></net>' % (
        "".join('<layer id="%d" name="n%d" type="%s" version="opset1">%s</layer>' % (at, at, *layer)
                for at, layer in enumerate(layers)),
        "".join('<edge from-layer="%d" from-port="9" to-layer="%d" to-port="%d"/>' % edge for edge in edges)))
    path.with_suffix(".bin").write_bytes(np.array([*scalars, 0], "f").tobytes())


class Rewrites(FolderTest):
    def results_in_tensorflow(self, name, rule):
        op = rule["op"]
        graph = graph_of(OWN_USES.get((name, op)) or USES.get(op) or plain_use(op), VALUES.shape)
        self.assertIn(op, ops_of(graph))
        rewritten = self.repair(graph, "--no-auto", "--pass", "%s:ops=%s" % (name, rule["name"]), by=name)
        self.assertNotIn(op, ops_of(rewritten))
        self.assertEqual(node_of(rewritten, "y").op, "Identity")
        return [run_in("tf-2.18", each, {"x:0": VALUES}, ["y:0"])[0] for each in (rewritten, graph)]

    def results_in_openvino(self, name, rule):
        op = rule["op"]
        original, rewritten = Path(self.path(op + ".xml")), self.path(op + "-rewritten.xml")
        write_layer(original, op)
        self.run_program("repair", original, "--pass", "%s:ops=%s" % (name, op), "-o", rewritten)
        self.assertNotIn(op, [layer.get("type") for layer in ElementTree.parse(rewritten).iter("layer")])
        return [run_openvino(each, VALUES)[0] for each in (rewritten, original)]

    def rules_with(self, key):
        return [(entry, rule) for entry in json.loads(self.run_program("passes", "--json"))["passes"]
                for rule in entry["rules"] if key in rule]

    def test_each_fault_is_found_and_its_fix_keeps_the_results(self):
        faults = {rule["name"]: (entry["target"], "%s:ops=%s" % (entry["name"], rule["name"]) if rule["has_fix"]
                                 else MENDED_BY_A_PASS.get(rule["name"])) for entry, rule in self.rules_with("fault")}
        self.assertEqual(set(faults), {*SURVEYED, *OWN, "constant-anchors", "open-signature"})
        for name in [*SURVEYED, *OWN]:
            with self.subTest(name):
                self.assert_found_and_fixed(name, *faults[name])

    def test_a_shape_that_only_the_placeholder_has_is_a_fault_for_tflite(self):
        model = tf.Module()
        model.negated = tf.function(lambda x: -x, input_signature=[tf.TensorSpec([None, 2], name="x")])
        tf.saved_model.save(model, self.path("saved"), signatures=model.negated)
        command = ("check", self.path("saved"), "--target", "tflite")
        self.assertNotIn("[open-signature]", self.run_program(*command))
        self.assertIn("[open-signature]", self.run_program(*command, "--input-shape", "serving_default_x=1,2"))

    def assert_found_and_fixed(self, name, target, fix):
        graph, feeds, floor = model_with(name)
        found = [each["check"] for each in graphmedic("check", graph, "--target", target)[1]["findings"]].count(name)
        self.assertGreater(found, 0)
        if not fix:
            return
        _, report, fixed = graphmedic("repair", graph, "--target", target, "--no-auto", "--force", "--pass", fix)
        self.assertLess([each["check"] for each in report["findings"]].count(name), found, report["passes"])
        self.assert_same_result(fixed, graph, feeds, floor, RETYPED.get(name), REFED.get(name))

    def assert_same_result(self, fixed, graph, feeds, floor, dtype=None, as_fed=None):
        given = {key: as_fed(value) for key, value in feeds.items()} if as_fed else feeds
        actual, expected = (run_in("tf-2.18", *each, ["y:0"])[0] for each in ((fixed, given), (graph, feeds)))
        self.assertEqual((actual.shape, actual.dtype), (expected.shape, dtype or expected.dtype))
        if expected.dtype.kind == "f":
            np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=floor)
        else:
            np.testing.assert_array_equal(actual, expected)

    def test_each_computes_what_its_op_does(self):
        rules = [(entry, rule) for entry, rule in self.rules_with("op")
                 if not rule["op"].startswith(NEED_A_GPU) and entry["name"] not in SURVEYED_PASSES]
        self.assertLessEqual({*USES, *SCALARS}, {rule["op"] for _, rule in rules})
        for entry, rule in rules:
            with self.subTest(entry["name"], rule=rule["name"], op=rule["op"]):
                run = self.results_in_openvino if entry["models"] == "ir" else self.results_in_tensorflow
                actual, expected = run(entry["name"], rule)
                self.assertEqual((actual.shape, actual.dtype), (expected.shape, expected.dtype))
                np.testing.assert_allclose(actual, expected, rtol=TOLERANCES[rule["exactness"]], atol=1e-30)

    def test_each_computes_the_surveyed_uses_of_its_op(self):
        for entry, rule in self.rules_with("op"):
            if entry["name"] in SURVEYED_PASSES:
                uses = dict(surveyed_uses(rule["op"]))
                self.assertTrue(uses, rule["op"])
                for name, (graph, feeds, floor) in uses.items():
                    with self.subTest(name):
                        self.assertIn(rule["op"], ops_of(graph))
                        step = "%s:ops=%s" % (entry["name"], rule["op"])
                        rewritten = self.repair(graph, "--no-auto", "--pass", step, by=entry["name"])
                        self.assertNotIn(rule["op"], ops_of(rewritten))
                        self.assert_same_result(rewritten, graph, feeds, floor)

    def test_short_integers_are_computed_in_int32_and_wrap_around(self):
        for dtype in (np.int8, np.uint8, np.uint16):
            with self.subTest(dtype):
                values = np.array([0, 1, 100, np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
                graph, feeds = model_of(lambda x: tf.maximum(x * x - x[::-1], x), values)
                self.assert_same_result(self.repair(graph, "--target", "tflite", by="widen-integers"), graph, feeds, 0)

    def test_myriad_gets_the_layers_that_it_lacks_decomposed(self):
        for op in ("Abs", "Sqrt", "HardSigmoid"):
            write_layer(Path(self.path("model.xml")), op)
            self.run_program("check", self.path("model.xml"), "--target", "myriad-2020.1", status=1)
            self.assertIn("decompose-layers", self.run_program("repair", self.path("model.xml"), "--target",
                                                               "myriad-2020.1", "-o", self.path(op + ".xml")))
