"""Folds every op that the table calls foldable, and holds the constants against what TensorFlow computes."""
import itertools
import tempfile
import unittest
from pathlib import Path

from harness import graphmedic, np, tf, v1
from tensorflow.core.framework import op_def_pb2
from tensorflow.python.client import pywrap_tf_session

raw = tf.raw_ops
rng = np.random.default_rng(7)
FLOATS = (np.float32, np.float64, np.float16, tf.bfloat16.as_numpy_dtype)
INTEGERS = (np.int32, np.int64, np.uint8, np.int8)
SPECIAL = [0.0, -0.0, 0.5, -0.5, 1.5, 2.5, -2.5, 6, 7, 1e30, np.inf, -np.inf, np.nan]
EXACT_UNARY = "Neg Abs Square Floor Ceil Round Rint Sign Relu Relu6 ZerosLike OnesLike".split()
EXACT_BINARY = ("Add AddV2 Sub Mul Div RealDiv Maximum Minimum SquaredDifference DivNoNan MulNoNan TruncateDiv "
                "FloorDiv Mod TruncateMod FloorMod Less LessEqual Greater GreaterEqual Equal NotEqual").split()
INEXACT_UNARY = ("Sqrt Rsqrt Exp Log Elu Selu Sigmoid Softplus Softsign Tanh Sin Cos Tan Asin Acos Atan Sinh "
                 "Cosh Erf Erfc Expm1 Log1p Reciprocal Inv").split()


def some(*shape, dtype=np.float32):
    if np.issubdtype(dtype, np.integer):
        limits = np.iinfo(dtype)
        return rng.integers(limits.min + 1, limits.max, shape, dtype=dtype) | dtype(1)
    return (rng.standard_normal(shape) * 3).astype(dtype)


def call(op, *inputs, **attrs):
    """The raw op itself takes keywords only."""
    return getattr(raw, op).__wrapped__(*inputs, **attrs)


def has_kernel(op, dtype):
    with tf.init_scope():
        try:
            call(op, *[np.ones(1, dtype)] * (2 if op in EXACT_BINARY else 1))
        except (tf.errors.OpError, TypeError):
            return False
    return True


def exact_arithmetic():
    special = np.float32(SPECIAL)
    for op in EXACT_UNARY:
        yield call(op, special)
        yield from (call(op, some(2, 9, dtype=dtype)) for dtype in FLOATS + INTEGERS if (op, dtype) in KERNELS)
    for op in EXACT_BINARY:
        yield call(op, special[:-1, None], special[2:-3])
        yield from (call(op, some(2, 1, 3, dtype=dtype), some(4, 1, dtype=dtype))
                    for dtype in FLOATS[:2] + INTEGERS if (op, dtype) in KERNELS)
    yield from (call(op, some(9, dtype=dtype), some(9, dtype=dtype)) for op in ("Mul", "AddV2") for dtype in FLOATS[2:])
    yield from (call(op, special, special[::-1]) for op in ("Maximum", "Minimum", "Less", "Equal", "NotEqual"))
    yield from (call(op, some(7, dtype=np.int64), some(7, dtype=np.int64))
                for op in ("BitwiseAnd", "BitwiseOr", "BitwiseXor"))
    flags = np.array([True, False, True])
    yield from (call("LogicalAnd", flags[:, None], flags), call("LogicalOr", flags[:, None], flags),
                call("LogicalNot", flags), call("Pow", np.int64([3, -7, 0]), np.int64([39, 41, 0])))
    for source, result in itertools.product(FLOATS + INTEGERS + (np.bool_,), repeat=2):
        is_cut = source in FLOATS and result in INTEGERS
        yield call("Cast", np.abs(some(9, dtype=source)) if is_cut else some(9, dtype=source), DstT=tf.as_dtype(result))
    yield from (call("Select", flags, some(3, 2), some(3, 2)), call("Select", True, some(3), some(3)),
                call("SelectV2", flags, some(2, 1, dtype=np.int64), some(3, dtype=np.int64)),
                call("AddN", [some(5, dtype=np.int64) for _ in range(3)]), call("LeakyRelu", special, alpha=0.3),
                call("ClipByValue", special, -1.0, 2.0), call("Bucketize", some(20), boundaries=[-1.0, 0.0, 2.0]),
                call("BiasAdd", some(2, 3, 4), some(4)), call("BiasAddV1", some(2, 4), some(4)),
                call("BiasAdd", some(2, 3, 4, 2), some(3), data_format="NCHW"))


def exact_reductions():
    for op, axes, keeps in itertools.product(("Sum", "Prod", "Min", "Max"), ([0], [-1, 0], []), (False, True)):
        yield call(op, some(3, 4, 2, dtype=np.int64), np.int32(axes), keep_dims=keeps)
    empty = np.zeros((0, 2), np.int32)
    yield from (call("Mean", some(3, 4, dtype=np.int32), 1), call("Max", np.float32(SPECIAL), 0), call("Sum", empty, 0),
                call("Prod", empty, 0), call("All", some(3, 4) > -3, 1), call("Any", some(3, 4) > 3, 0),
                call("ArgMax", some(3, 4, 5), 1), call("ArgMin", some(3, 4), -2), call("ArgMax", [1, 4, 4], 0),
                call("ArgMax", np.int64([2**60, 2**60 + 1]), 0), call("Where", some(3, 4) > 0))
    yield from call("TopKV2", np.round(some(3, 9)), 4)
    for exclusive, reverse in itertools.product((False, True), repeat=2):
        yield call("Cumsum", some(3, 4, 2, dtype=np.int64), 1, exclusive=exclusive, reverse=reverse)
    yield from (call("DenseBincount", [[1, 1, 9], [0, 2, 2]], 4, weights, binary_output=binary)
                for weights, binary in ((np.float32([]), True), (np.float32([]), False), (np.ones((2, 3)) / 4, False)))
    yield call("MatMul", some(3, 4, dtype=np.int64), some(4, 2, dtype=np.int64))


def rearrangements():
    for dtype in (np.float32, np.int64, np.complex64):
        x = some(4, 3, 6, dtype=dtype) * (1 + 2j if dtype == np.complex64 else 1)
        x = x.astype(dtype)
        one = x[0, 0, 0]
        yield from (call(op, x) for op in ("Snapshot", "StopGradient", "PreventGradient", "Shape", "Size", "Rank"))
        yield from (call("Neg", call("Identity", x.real)),  call("Reshape", x, [-1, 2]),
                    call("ExpandDims", x, -2), call("Squeeze", x[:1]), call("EnsureShape", x, shape=[4, 3, 6]),
                    call("Transpose", x, [2, 0, 1]), call("Transpose", x, [1, 0, 2]), call("Tile", x, [2, 1, 3]),
                    call("BroadcastTo", x[:, :1], [2, 4, 5, 6]), call("ReverseV2", x, [0, -1]),
                    call("Fill", [2, 3], one),
                    call("Slice", x, [1, 0, 2], [2, -1, 3]), call("Pack", [x, -x], axis=2),
                    call("ConcatV2", [x, x[:, :1], x[:, :0]], -2), call("Concat", 0, [x, x]),
                    call("Gather", x, [[3], [0]]),
                    call("GatherV2", x, [5, 5, 0], 2), call("GatherV2", x, [[5, 1]] * 3 + [[0, 2]], 2, batch_dims=1),
                    tf.constant(x)[::-2, None, ..., 4:0:-1], tf.constant(x)[-1, 1:2**62], tf.constant(x)[2:1],
                    call("Pad", x, [[1, 0], [0, 0], [2, 3]]), call("PadV2", x, [[1, 1]] * 3, one),
                    call("MirrorPad", x, [[3, 0], [1, 2], [2, 3]], mode="REFLECT"),
                    call("MirrorPad", x, [[4, 0], [1, 3], [2, 3]], mode="SYMMETRIC"),
                    call("ReverseSequence", x, [0, 6, 2, 3], seq_dim=2),
                    call("OneHot", [[0, 2], [-1, 1]], 3, one, -one, axis=1), call("OneHot", [1, 5], 3, one, -one),
                    call("DynamicStitch", [[0, 2], [1]], [x[0, 0, :2], x[1, 0, :1]]),
                    call("StridedSliceGrad", [9, 3, 6], [7], [0], [-2], x))
        yield from itertools.chain(call("Split", 2, x, num_split=3), call("SplitV", x, [1, -1, 2], 0, num_split=3),
                                   call("Unpack", x, num=3, axis=1), call("IdentityN", [x, one]),
                                   call("ShapeN", [x, one]))
    x = some(2, 5, 4, 3)
    blocks = call("SpaceToBatchND", x, [2, 3], [[1, 0], [1, 1]])
    yield from (blocks, call("BatchToSpaceND", blocks, [2, 3], [[0, 2], [1, 0]]),
                call("ExtractImagePatches", x, ksizes=[1, 2, 3, 1], strides=[1, 2, 1, 1], rates=[1, 2, 1, 1],
                     padding="SAME"),
                call("ScatterNd", [[1], [3], [1]], some(3, 2, dtype=np.int32), [4, 2]),
                call("SparseToDense", [[0, 1], [2, 0]], [3, 2], some(2), 9.0), call("SparseToDense", [1, 3], [5], 1, 0),
                call("ParallelDynamicStitch", [[1], [0]], [[5], [6]]), call("InvertPermutation", [2, 0, 1]),
                call("Range", 7, -9, -4), call("BroadcastArgs", [2, 1], [3]),
                call("RaggedTensorToTensor", [-1, 2], some(4), 0.5, [[0, 3, 3, 4]], row_partition_types=["ROW_SPLITS"]),
                call("RaggedTensorToTensor", -1, some(3), 0.5, [4, [0, 0, 2]],
                     row_partition_types=["FIRST_DIM_SIZE", "VALUE_ROWIDS"]))
    yield from itertools.chain(call("BroadcastGradientArgs", [2, 1], [3]), call("ListDiff", [4, 1, 2], [1]),
                               call("ListDiff", np.int64([2**60, 2**60 + 1, 5]), np.int64([2**60])),
                               call("ConcatOffset", 1, [[2, 3], [2, 5], [2, 1]]))


def selections():
    corners = rng.random((2, 30, 2, 4)).astype(np.float32) * 1.2
    scores = rng.random((2, 30, 2)).astype(np.float32)
    yield call("NonMaxSuppressionV3", corners[0, :, 0], scores[0, :, 0], 12, 0.2, 0.1)
    one_class = corners[0, :, 0], scores[0, :, 0], 25
    yield call("NonMaxSuppression", *one_class, iou_threshold=0.3)
    yield call("NonMaxSuppressionV2", *one_class, 0.2)
    for pads in (False, True):
        yield from call("NonMaxSuppressionV4", *one_class, 0.2, 0.1, pad_to_max_output_size=pads)
        yield from call("NonMaxSuppressionV5", *one_class, 0.2, 0.1, 0.0, pad_to_max_output_size=pads)
    corners[..., 2:] = corners[..., :2] + 0.4
    yield from call("CombinedNonMaxSuppression", corners, scores, 5, 12, 0.3, 0.2)
    yield from call("CombinedNonMaxSuppression", corners[:, :, :1], scores, 5, 7, 0.3, 0.2, clip_boxes=False)
    for merges in (False, True):
        yield from call("CTCGreedyDecoder", some(9, 2, 3), [9, 6], merge_repeated=merges)[:3]
    image = some(2, 5, 7, 3)
    for batch in (False, True):
        yield from call("MaxPoolWithArgmax", image, ksize=[1, 2, 3, 1], strides=[1, 2, 2, 1], padding="SAME",
                        include_batch_in_index=batch)
    yield call("MaxPool", image, ksize=[1, 3, 2, 1], strides=[1, 1, 2, 1], padding="VALID")
    yield call("MaxPool3D", some(1, 3, 4, 5, 2), ksize=[1, 2, 2, 3, 1], strides=[1, 1, 2, 2, 1], padding="SAME")
    for size, (aligns, centres) in itertools.product(([11, 3], [1, 14]), ((0, 0), (1, 0), (0, 1))):
        yield call("ResizeNearestNeighbor", image, size, align_corners=bool(aligns), half_pixel_centers=bool(centres))
    yield from (call("FakeQuantWithMinMaxVars", some(500), -2.3, 4.1, num_bits=bits, narrow_range=narrow)
                for bits, narrow in ((8, False), (5, True)))
    yield call("FakeQuantWithMinMaxVarsPerChannel", some(50, 2), [-1.0, 0.5], [3.0, 2.0])


def inexact_arithmetic():
    for op in INEXACT_UNARY:
        yield from (call(op, some(20, dtype=dtype) / 3) for dtype in FLOATS[:2])
    yield from (call(op, np.abs(some(3, 4)), some(3, 4)) for op in ("Pow", "Atan2", "SigmoidGrad", "TanhGrad"))
    yield from (call(op, some(3, 4, 5), [0, 2]) for op in ("Sum", "Mean", "Prod"))
    yield from (call("Softmax", some(3, 4, 5) * 30), call("LogSoftmax", some(3, 5)), call("Cumsum", some(9), 0),
                call("AddN", [some(4) for _ in range(9)]), call("Range", 0.1, 2.0, 0.3),
                call("BiasAddGrad", some(2, 3, 4)),
                call("CTCGreedyDecoder", some(9, 2, 3), [9, 6])[3])
    yield from call("SparseSoftmaxCrossEntropyWithLogits", some(3, 5), [4, 0, 2])
    for left, right in itertools.product((False, True), repeat=2):
        yield call("MatMul", some(3, 3), some(3, 3), transpose_a=left, transpose_b=right)
        yield call("BatchMatMulV2", some(2, 1, 3, 3), some(4, 3, 3), adj_x=left, adj_y=right)
    yield from (call("BatchMatMul", some(2, 3, 4), some(2, 4, 1)),
                call("BatchMatMulV3", some(2, 3), some(2, 3, 4), Tout="float"),
                call("Einsum", [some(2, 3, 4), some(4, 5, 2)], equation="abc,cde->adbe"),
                call("Einsum", [some(2, 1, 3, 4), some(5, 4)], equation="...ij,...j->i..."),
                call("Einsum", [some(3, 3, 2)], equation="iij->j"))
    for mode, dtype in itertools.product(("MIN_COMBINED", "MIN_FIRST", "SCALED"), (tf.quint8, tf.qint8, tf.qint16)):
        yield call("Dequantize", tf.constant(np.arange(0, 120, 7), dtype), -1.7, 2.9, mode=mode)
    spectrum = call("RFFT", some(2, 13), [12])
    audio = call("AudioSpectrogram", some(100, 2) / 9, window_size=50, stride=20, magnitude_squared=True)
    yield from (spectrum, call("IRFFT", spectrum, [12]), call("IRFFT", spectrum, [9]), call("ComplexAbs", spectrum),
                call("Angle", spectrum[:, 1:-1]), audio,
                call("AudioSpectrogram", some(40, 1), window_size=16, stride=8),
                call("Mfcc", audio, 8000, filterbank_channel_count=8, dct_coefficient_count=5))


def layers():
    image = some(2, 7, 6, 4)
    for padding, stride, rate in (("SAME", 2, 1), ("VALID", 1, 2), ("SAME", 1, 3)):
        moves = {"strides": [1, stride, stride, 1], "padding": padding}
        result = call("Conv2D", image, some(3, 2, 4, 5), dilations=[1, rate, rate, 1], **moves)
        yield from (result, call("DepthwiseConv2dNative", image, some(3, 2, 4, 2), **moves),
                    call("AvgPool", image, ksize=[1, 3, 2, 1], **moves))
        if rate == 1:
            yield call("Conv2DBackpropInput", image.shape, some(3, 2, 4, 5), result, **moves)
    yield call("Conv2D", image, some(2, 2, 2, 6), strides=[1] * 4, padding="EXPLICIT",
               explicit_paddings=[0, 0, 2, 1, 0, 3, 0, 0])
    volume, moves = some(1, 4, 3, 5, 2), {"strides": [1, 2, 1, 2, 1], "padding": "SAME"}
    result = call("Conv3D", volume, some(2, 3, 2, 2, 3), **moves)
    yield from (result, call("Conv3DBackpropInputV2", volume.shape, some(2, 3, 2, 2, 3), result, **moves),
                call("AvgPool3D", volume, ksize=[1, 2, 2, 3, 1], **moves))
    for op, trains in itertools.product(("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"), (False, True)):
        yield call(op, image, some(4), some(4), some(4), np.abs(some(4)), is_training=trains, epsilon=0.01)[0]
    yield call("FusedBatchNormV3", image, *np.abs(some(4, 7)), is_training=False, data_format="NCHW")[0]
    for size, (aligns, centres) in itertools.product(([11, 3], [1, 14]), ((0, 0), (1, 0), (0, 1))):
        yield call("ResizeBilinear", image, size, align_corners=bool(aligns), half_pixel_centers=bool(centres))
    boxes = np.float32([[0.1, 0.2, 0.8, 0.9], [1.2, 0.7, 0.3, -0.1]])
    yield from (call("CropAndResize", image, boxes, [1, 0], size, method=method, extrapolation_value=7)
                for size in ([5, 4], [1, 1]) for method in ("bilinear", "nearest"))
    transforms = np.float32([[1.3, 0.2, -4.1, -0.3, 1.9, 2.2, 0.01, 0], [0.9, -0.7, 3.3, 0.6, 0.8, -9.1, 0, 0.02]])
    for mode, way in itertools.product(("CONSTANT", "NEAREST", "REFLECT", "WRAP"), ("BILINEAR", "NEAREST")):
        yield call("ImageProjectiveTransformV3", image, transforms, [8, 9], 0.5, interpolation=way, fill_mode=mode)
    weights = [some(2, 3), some(2, 3), some(7, 12) / 9, some(3), some(3), some(3), some(12)]
    yield from call("LSTMBlockCell", some(2, 4), *weights, use_peephole=True, cell_clip=1.5)
    yield from call("BlockLSTM", np.int64(3), some(3, 2, 4), *weights, cell_clip=-1)


def refused_or_open():
    """TensorFlow fails on these when it runs, or leaves the result to the processor."""
    yield from (call(op, [4, 2], [2, 0]) for op in ("Div", "FloorDiv", "FloorMod", "TruncateMod"))
    yield from (call("Pow", [2], [-1]), call("Round", [3]), call("Cast", [1e20], DstT=tf.int32),
                call("Cast", [np.nan], DstT=tf.int64),
                call("GatherV2", some(3), [3], 0), call("GatherV2", some(2, 3), [[0], [-1]], 1, batch_dims=1),
                call("ScatterNd", [[4]], some(1), [4]), call("MirrorPad", some(2), [[2, 0]], mode="REFLECT"),
                call("ReverseSequence", some(1, 2), [3], seq_dim=1), call("SparseToDense", [3, 1], [5], 1, 0),
                call("CropAndResize", some(1, 2, 2, 1), some(1, 4), [1], [2, 2]),
                call("SparseSoftmaxCrossEntropyWithLogits", some(1, 2), [2])[0], call("ArgMax", [3, 2], 1),
                call("ClipByValue", some(2, 3), some(3, 2), 9.0), call("OneHot", [0], 2, [1, 2], 0))


KERNELS = {(op, dtype) for op in EXACT_UNARY + EXACT_BINARY for dtype in FLOATS + INTEGERS if has_kernel(op, dtype)}
KERNELS -= {("Round", dtype) for dtype in INTEGERS}
EXACT = (exact_arithmetic, exact_reductions, rearrangements, selections)
INEXACT = (inexact_arithmetic, layers)


def build(*groups):
    """Each result is read beside a placeholder, so that its reader stays."""
    with tf.Graph().as_default() as graph:
        fed = v1.placeholder(tf.float32, [])
        results = [result for group in groups for result in group()]
        for number, result in enumerate(results):
            tf.identity_n([fed, result], name="case_%d" % number)
    return graph, results


def run_script(graph_def, body):
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "mine.lua")
        script.write_text("function run(graph) %s end" % body)
        return graphmedic("repair", graph_def, "--no-auto", "--force", "--script", str(script))


def constants_of(graph, body):
    """By case: the value that has taken its place, or None."""
    nodes = {node.name: node for node in run_script(graph.as_graph_def(), body)[2].node}
    sources = [nodes[nodes[name].input[1].split(":")[0]] for name in itertools.takewhile(
        nodes.__contains__, ("case_%d" % number for number in itertools.count()))]
    return [tf.make_ndarray(node.attr["value"].tensor) if node.op == "Const" else None for node in sources]


class EvaluatorTest(unittest.TestCase):
    # The first folds without inference, and the second takes from inference what that knows.
    WAYS = ("graph:fold_weights()", "graph:fold_constants(math.maxinteger)")

    def compare(self, groups, assert_same):
        graph, results = build(*groups)
        config = v1.ConfigProto()
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        with v1.Session(graph=graph, config=config) as session:
            expected = session.run(results)
        for way in self.WAYS:
            for result, wanted, folded in zip(results, expected, constants_of(graph, way), strict=True):
                with self.subTest(way=way, op=result.name, dtypes=[tensor.dtype.name for tensor in result.op.inputs]):
                    self.assertIsNotNone(folded, "not folded")
                    self.assertEqual((folded.dtype, folded.shape), (wanted.dtype, wanted.shape))
                    assert_same(folded, np.asarray(wanted))

    def test_exact_ops_give_the_same_numbers(self):
        def assert_same(folded, wanted):
            widen = (lambda x: x.astype(np.float32)) if wanted.dtype == FLOATS[3] else (lambda x: x)
            np.testing.assert_array_equal(widen(folded), widen(wanted))

        self.compare(EXACT, assert_same)

    def test_inexact_ops_differ_only_by_rounding(self):
        def assert_close(folded, wanted):
            tolerance = 1e-12 if wanted.dtype == np.float64 else 3e-6
            np.testing.assert_allclose(folded, wanted, rtol=tolerance, atol=tolerance * np.nanmax(np.abs(wanted)))

        self.compare(INEXACT, assert_close)

    def test_what_has_no_sure_result_stays(self):
        graph, results = build(refused_or_open)
        for way in self.WAYS:
            folded = zip(results, constants_of(graph, way), strict=True)
            self.assertEqual([result.name for result, value in folded if value is not None], [])

    def test_every_foldable_op_has_a_case(self):
        graph_def = v1.GraphDef()
        listed = op_def_pb2.OpList.FromString(pywrap_tf_session.TF_GetBuffer(pywrap_tf_session.TF_GetAllOpList()))
        for op in listed.op:
            graph_def.node.add(name="n" + op.name, op=op.name)
        marked = run_script(graph_def, 'for _, node in ipairs(graph:nodes()) do '
                                       'if node:is("foldable") then node.name = "foldable/" .. node.op end end')[2]
        foldable = {node.op for node in marked.node if node.name.startswith("foldable/")}
        self.assertIn("Softmax", foldable)
        self.assertEqual(foldable - {op.type for op in build(*EXACT, *INEXACT)[0].get_operations()}, set())


if __name__ == "__main__":
    unittest.main()
