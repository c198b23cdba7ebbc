"""A small model for each fault in the targets' rules, by the fault's name."""
import contextlib
import sys

from harness import HERE, graph_of, node_of, noise, np, tf, v1

sys.path.append(str(HERE.parent / "consumers"))
from consumers import operands_of  # noqa: E402
from edge_indexing import CASES  # noqa: E402
from container_forms import FORMS  # noqa: E402

raw = tf.raw_ops
IMAGE, ONES = noise(1, 4, 4, 2), [1, 1, 1, 1]
INTEGERS = np.int32([[2 ** 24 + 1, -7, 5]])

# These are the cases of tests/consumers, which gives them to the real consumers.
SURVEYED = {
    "computed-shape": "Shape on float32",
    "fused-sum": "Split, in the first step of a GRU",
    "idle-split": "Split on float32",
    "lone-erf": "Erf, wide",
    "opencv-bias-add": "Split, in the first step of a GRU of Keras",
    "opencv-branch": "On matrices, a branch",
    "opencv-broadcasting": "softmax without keep_dims",
    "opencv-channel-pooling": "MaxPool, over channels on float32",
    "opencv-clip-bounds": "ClipByValue on float32",
    "opencv-default-input": "On matrices, a default",
    "opencv-dilations": "Conv2D, dilated on float32",
    "opencv-elementwise-rank": "Fused L2 norm, five axes",
    "opencv-fused-op": "On matrices, an L2 normalization",
    "opencv-fused-resize": "On matrices, a fused resize",
    "opencv-group": "On matrices, a group",
    "opencv-image-arg-max": "As floats, ArgMin of an image",
    "opencv-arg-max": "As floats, ArgMax of classes",
    "opencv-image-to-vector": "One axis, of an image",
    "opencv-infinite-maximum": "Max, of a mask",
    "opencv-infinite-maximum-if-fed": "Max, over []",
    "opencv-input-cast": "Cast, of bytes",
    "opencv-input-layout": "Abs on float32",
    "opencv-layout-after-reshape": "Batch of some, AvgPool",
    "opencv-integer-op": "As floats, a slice of ids",
    "opencv-lone-op": "On matrices, a lone Neg",
    "opencv-long-stride": "On matrices, a stride beyond the kernel",
    "opencv-matmul-operands": "On matrices, a product of a transposed matrix",
    "opencv-negated-slopes": "PReLU, of as many rows as channels, added",
    "opencv-op-behind-product": "On matrices, an op behind a product",
    "opencv-mirror-pad": "MirrorPad, whole",
    "opencv-nchw-input": "BiasAdd, NCHW",
    "opencv-nchw-op": "BiasAdd, NCHW",
    "opencv-nearest-resize": "ResizeNearestNeighbor, to [1, 1], name",
    "opencv-op-on-constants": "On matrices, the batch of another tensor",
    "opencv-pack": "Pack on float32",
    "opencv-product-of-input": "Mul, signed",
    "opencv-quantized-weights": "Dequantize on float32",
    "opencv-reduction-axes": "Max, over []",
    "opencv-relu-infinity": "Relu, of a quotient",
    "opencv-relu-infinity-if-fed": "Relu, wide",
    "opencv-reshape-of-non-image": "Fused lookup, outside, tensordot",
    "opencv-reshape-to-image": "Padded suppression of a batch",
    "opencv-reshape-to-one-row": "Padded suppression of some, padded False",
    "opencv-reversed-division": "RealDiv, of a constant, wide",
    "opencv-short-constant": "ScatterNd, counting",
    "opencv-softmax-rank": "Softmax, rank 5 on float32",
    "opencv-softplus-overflow": "Softplus, wide",
    "opencv-space-to-batch": "BatchToSpaceND on float32",
    "opencv-split": "Split on float32",
    "opencv-squeeze-axes": "Squeeze, of all",
    "opencv-strided-slice": "StridedSlice, backwards and index on float32",
    "opencv-tensor-rank": "L2Loss on float32",
    "opencv-training-batch": "FusedBatchNormV3, in training on float32",
    "opencv-transpose-rank": "Transpose on float32",
    "opencv-transposed-convolution": "Conv2DBackpropInput, SAME in strides of 2",
    "opencv-vector-add": "BiasAdd on float32",
    "opencv-vector-op": "One axis, Softmax",
    "opencv-volume": "On matrices, a volume",
    "openvino-argmax-pool-strides": "MaxPoolWithArgmax, ties, SAME, batch False",
    "openvino-atan2-infinity-if-fed": "Atan2, zeros",
    "openvino-block-of-padding": "SpaceToBatchND, of one column",
    "openvino-blocks-of-matrix": "BatchToSpaceND, of a matrix",
    "openvino-cast-of-uint32": "Cast, of a slice of uint32 to float32",
    "openvino-cast-to-uint32": "Cast, of float32 to uint32",
    "openvino-channel-pooling": "MaxPool, over channels on float32",
    "openvino-complex-output": "complex, the output",
    "openvino-complex-source": "complex, a constant",
    "openvino-computed-index": "Computed index, and a slice",
    "openvino-conditional-write": "Loop, an array that a branch writes",
    "openvino-constant-branch": "If, with a constant condition",
    "openvino-conv3d-stride": "Conv3D, SAME in strides of 5",
    "openvino-copied-state": "Loop, states swapped",
    "openvino-crop-and-resize": "CropAndResize, nearest to [1, 1], 0 outside",
    "openvino-ctc-scores": "CTCGreedyDecoder, ties, merged True",
    "openvino-digits-near-zero": "Expm1, wide",
    "openvino-dilated-groups": "Conv2D, grouped and dilated",
    "openvino-dropped-axis-fusion": "softmax without keep_dims",
    "openvino-eight-bit-rounding": "Quantized from 0.0, AvgPool",
    "openvino-empty-batch": "Batch of some, of suppressed boxes",
    "openvino-empty-mean": "Selection of nothing, Mean",
    "openvino-empty-stack": "Selection of some, mapped",
    "openvino-entered-axis": "Loop of TensorFlow 1, with an axis from outside",
    "openvino-erf-digits": "Erf, wide",
    "openvino-explicit-depthwise-padding": "DepthwiseConv2dNative, explicit",
    "openvino-fake-quant-attributes": "FakeQuantWithMinMaxArgs, 16 bits from -1.3, narrow False",
    "openvino-fake-quant-channels": "FakeQuantWithMinMaxVarsPerChannel, ties",
    "openvino-fake-quant-ties": "FakeQuantWithMinMaxArgs, 2 bits from 0.5, narrow True",
    "openvino-fill-empty-rows": "SparseFillEmptyRows, unordered",
    "openvino-float-remainder": "Mod, signed",
    "openvino-float64-digits": "float64, with a constant that needs its digits",
    "openvino-float64-infinity": "Log on float64",
    "openvino-float64-input": "Abs on float64",
    "openvino-floor-div": "FloorDiv, of whole numbers by 7",
    "openvino-gather-of-one-batch": "GatherV2, one batched index",
    "openvino-gelu-fusion": "GELU with rounded constants",
    "openvino-growing-list": "Loop, a growing array",
    "openvino-half-precision": "arithmetic in float16",
    "openvino-infinite-maximum": "Max, of a mask",
    "openvino-infinite-maximum-if-fed": "Max, over []",
    "openvino-int16-arithmetic": "a sum that wraps, of int16",
    "openvino-int16-cast": "a Cast that wraps, to int16",
    "openvino-int64-cast": "Cast, of a slice, large int64",
    "openvino-int64-comparison": "a threshold, large int64",
    "openvino-int64-operand": "Abs, large int64",
    "openvino-int64-output": "Abs, large int64",
    "openvino-int64-zero-test": "a mask, large int64",
    "openvino-integer-clip": "ClipByValue, large int32",
    "openvino-integer-comparison": "Less, large int32",
    "openvino-integer-division": "Div, extreme int32",
    "openvino-integer-einsum": "Einsum, of one on int32",
    "openvino-integer-extreme": "Max, large int32",
    "openvino-integer-matmul": "MatMul, large int32",
    "openvino-integer-mean": "Mean, negative int32",
    "openvino-integer-pad": "PadV2, large int32",
    "openvino-integer-pow": "Pow, negative int32",
    "openvino-integer-relu": "Relu, large int32",
    "openvino-integer-reverse-sequence": "ReverseSequence, large int32",
    "openvino-integer-select": "SelectV2, in a chain, large int32",
    "openvino-integer-sum": "Sum, large int32",
    "openvino-integer-weights": "Bincount on int32",
    "openvino-list-of-strings": "TensorListResize on string",
    "openvino-repeated-draw": "a draw that is used twice",
    "openvino-log-softmax-axis": "LogSoftmax, rank 3, along axis 1",
    "openvino-loop-in-branch": "Loop of TensorFlow 1, in a branch",
    "openvino-lrn": "LRN, wide",
    "openvino-nested-loop-slice": "Padded suppression of some, padded False",
    "openvino-no-axes": "Mean, over no axes",
    "openvino-norm-fusion": "layer norm by Mul, epsilon inside",
    "openvino-number-of-higher-rank": "Relu6, of a number with more axes",
    "openvino-old-reverse": "Reverse, two axes",
    "openvino-old-suppression": "NonMaxSuppressionV2, at the threshold",
    "openvino-padded-pointwise-stride": "Beside images, a padded 1x1 stride",
    "openvino-partition-rank": "DynamicPartition, by a matrix",
    "openvino-partly-written-list": "Loop, a partly written array",
    "openvino-prelu-axis": "PReLU, of as many rows as channels, subtracted",
    "openvino-prelu-broadcast": "PReLU, of larger slopes",
    "openvino-reduction-behind-new-axis": "Mean, behind a new axis",
    "openvino-repeated-scatter": "ScatterNd, counting",
    "openvino-resized-list": "Loop, a list that is pushed to",
    "openvino-resized-weight": "ResizeBilinear, of a weight",
    "openvino-negative-hue": "AdjustHue, of negative pixels",
    "openvino-int8-arithmetic": "Abs, at the ends of int8",
    "openvino-integer-list-diff": "ListDiff, of large integers",
    "openvino-reverse-axes": "ReverseV2, of two axes",
    "openvino-segment-count-shape": "unsorted_segment_mean",
    "openvino-segment-ids": "UnsortedSegmentMax, gaps and dropped ids in floats",
    "openvino-shared-concat-part": "Beside images, a shared part",
    "openvino-shift-count": "RightShift, by any count",
    "openvino-slice-masks": "StridedSlice, all at once on float32",
    "openvino-slice-of-scalar": "some rows, Size",
    "openvino-soft-suppression": "NonMaxSuppressionV5:0, padded False, sigma 0.5",
    "openvino-softplus-range": "Softplus, wide",
    "openvino-sparse-to-dense": "SparseToDense, of one value",
    "openvino-suppression-threshold": "NonMaxSuppressionV3, 10 above 0",
    "openvino-table-of-strings": "HashTableV2, from words on float32",
    "openvino-transposed-blocks": "Beside images, SpaceToBatchND",
    "openvino-transposed-gather": "Beside images, GatherV2 of one row",
    "openvino-transposed-log-softmax": "LogSoftmax, along axis 0",
    "openvino-transposed-tile": "Beside images, Tile",
    "openvino-uint8-arithmetic": "Div, bytes",
    "openvino-unfilled-table": "InitializeTableV2 on float32",
    "openvino-unfolded-selection": "Where, of constant counts",
    "openvino-unique-order": "Unique, repeated",
    "openvino-unravel-index": "UnravelIndex, a scalar",
    "padded-suppression": "NonMaxSuppressionV3, 10 above 0",
    "quantized-constant": "Dequantize on float32",
    "reversed-subtraction": "Sub, from a constant, wide",
    "softmax-axis": "Softmax on float32",
    "tflite-atan2-broadcast": "Atan2 on float32",
    "tflite-block-axes": "Beside images, SpaceToBatchND",
    "tflite-channel-pooling": "MaxPool, over channels on float32",
    "tflite-computed-roll": "Roll, by a fed shift",
    "tflite-computed-stitch": "DynamicStitch, repeated in floats",
    "tflite-conv3d-stride": "Conv3D, SAME in strides of 5",
    "tflite-copied-state": "Loop of TensorFlow 1, states delayed",
    "tflite-dequantize": "QuantizeV2 on float32",
    "tflite-digits-near-zero": "Expm1, wide",
    "tflite-dilations": "Conv3D, on SpaceToBatchND",
    "tflite-division-by-sqrt": "1 / Sqrt, wide",
    "tflite-dropped-activation": "Clamped product, by Relu",
    "tflite-einsum-axes": "Einsum, as matrices, ij,k->ijk",
    "tflite-einsum-equation": "Einsum, summing one side",
    "tflite-empty-batch": "Batch of some, of suppressed boxes",
    "tflite-empty-dense-output": "CTCGreedyDecoder, all blank, as a dense tensor",
    "tflite-empty-maximum": "Selection of nothing, Max",
    "tflite-empty-mean": "Selection of nothing, Mean",
    "tflite-empty-output": "Tile, never",
    "tflite-empty-slice-output": "Batch of some, sliced by a count",
    "tflite-empty-softmax": "Selection of some, Softmax",
    "tflite-empty-top-k": "Selection of some, TopKV2",
    "tflite-empty-unpack": "Selection of some, Unpack",
    "tflite-explicit-pool-padding": "MaxPool, explicit",
    "tflite-explicit-transposed-padding": "Conv2DBackpropInput, explicit",
    "tflite-fake-quant-attributes": "FakeQuantWithMinMaxArgs, 16 bits from -1.3, narrow False",
    "tflite-fake-quant-channels": "FakeQuantWithMinMaxVarsPerChannel, 4 bits",
    "tflite-fake-quant-ties": "FakeQuant, ties from -1",
    "tflite-fake-quant-zero-point": "FakeQuantWithMinMaxArgs, 8 bits within 0.5",
    "tflite-floor-div": "FloorDiv, of whole numbers by fed tenths",
    "tflite-gather-of-strings": "GatherV2, of a matrix of words",
    "tflite-grouped-conv3d": "Conv3D, grouped",
    "tflite-growing-list": "Loop, a growing array",
    "tflite-huge-logit": "Sigmoid, of a mask",
    "tflite-huge-logit-if-fed": "Sigmoid, wide",
    "tflite-infinite-constant": "Less, than infinity",
    "tflite-list-of-int16": "TensorListResize on int16",
    "tflite-long-sizes": "BroadcastArgs on int64",
    "tflite-quantized-interface": "Reshape on qint8",
    "tflite-scatter-into-infinity": "TensorScatterUpdate, into a computed infinity",
    "tflite-scatter-into-infinity-if-fed": "TensorScatterAdd, into a fed infinity",
    "tflite-int64-split-sizes": "SplitV, of int64",
    "tflite-integer-resize": "ResizeNearestNeighbor, of labels",
    "tflite-is-inf": "IsInf, special",
    "tflite-l2-norm-floor": "L2 norm of short vectors, no epsilon, by Rsqrt",
    "tflite-l2-norm-fusion": "Fused L2 norm, added epsilon",
    "tflite-large-pool-window": "AvgPool, larger than its image",
    "tflite-list-of-strings": "TensorListResize on string",
    "tflite-long-stride": "DepthwiseConv2dNative, SAME in strides of 4",
    "tflite-matrix-diag": "MatrixDiagV3, above",
    "tflite-number-of-higher-rank": "Relu6, of a number with more axes",
    "tflite-one-hot-lookup": "Fused lookup, outside, batched",
    "tflite-open-permutation": "InvertPermutation, of some",
    "tflite-padded-suppression-call": "Padded suppression of some, padded False",
    "tflite-pow-of-zero": "Pow, to -0.5",
    "tflite-repeated-scatter": "TensorScatterUpdate, repeated constant ids",
    "tflite-resized-list": "Loop, a list that is pushed to",
    "tflite-reverse-axes": "ReverseV2, of two axes",
    "tflite-rfft-length": "RFFT, of 10",
    "tflite-rsqrt-of-zero": "Rsqrt, wide",
    "tflite-scalar-bias": "Beside images, a scalar bias",
    "tflite-segment-gaps": "SegmentSum, fed [0, 0, 3, 3]",
    "tflite-slice-of-many-axes": "StridedSlice, a sixth axis and an index",
    "tflite-slice-of-open-sizes": "StridedSlice, new axes on both sides and two open sizes",
    "tflite-softplus-range": "Softplus, wide",
    "tflite-sparse-to-dense": "SparseToDense, of five axes",
    "tflite-sqrt-of-infinity": "Sqrt, of a quotient",
    "tflite-sqrt-of-infinity-if-fed": "Sqrt, wide",
    "tflite-swapped-operands": "Behind a Transpose, RealDiv",
    "tflite-table-dtypes": "HashTableV2 on float32",
    "tflite-transpose-rank": "Transpose, rank 7 on float32",
    "tflite-unary-einsum": "Einsum, of one on float32",
    "tflite-unfilled-table": "InitializeTableV2 on float32",
}


def model_of(form, *values, shapes=None):
    """The graph, whose last node is y, and its feeds."""
    feeds = {name + ":0": value for name, value in zip("abc", values)}
    with tf.Graph().as_default() as graph:
        shapes = shapes or [value.shape for value in values]
        tf.identity(form(*map(v1.placeholder, [value.dtype for value in values], shapes, "abc")), "y")
    return graph.as_graph_def(), feeds


def widened_output():
    with tf.Graph().as_default() as graph:
        tf.cast(tf.tanh(v1.placeholder(tf.float32, IMAGE.shape, "a")), tf.float64, "y")
    return graph.as_graph_def(), {"a:0": IMAGE}


def beside(build):
    """A Relu, and whatever else `build` leaves in the graph."""
    return model_of(lambda x: (build(x), tf.nn.relu(x))[1], IMAGE)


def convolved(x, padding="SAME"):
    return tf.nn.conv2d(x, noise(3, 3, 2, 2), 1, padding)


def without_defaults():
    graph, feeds = model_of(lambda x: tf.nn.max_pool2d(x, 2, 2, "VALID", name="pool"), IMAGE)
    del node_of(graph, "pool").attr["data_format"]
    return graph, feeds


def without_version():
    graph = graph_of(tf.nn.softmax, IMAGE[0].shape)
    graph.ClearField("versions")
    return graph, {"x:0": IMAGE[0]}


def waiting(x):
    with tf.control_dependencies([tf.exp(x)]):
        return tf.abs(x)


def growing(x):
    buffer = v1.Variable(IMAGE, shape=[None, 4, 4, 2], use_resource=True)
    return buffer.assign(tf.concat([buffer, x], 0))


def shared_kernel(x):
    kernel = tf.constant(noise(1, 1, 2, 2))
    return tf.nn.depthwise_conv2d(tf.nn.conv2d(x, kernel, 1, "SAME"), kernel, ONES, "SAME")


def call(function, *inputs):
    return tf.function(function, autograph=False)(*inputs)


def through_list(x, written=None):
    items = raw.TensorListReserve(element_shape=written or -1, num_elements=1, element_dtype=tf.float32)
    items = raw.TensorListSetItem(input_handle=items, index=0, item=x)
    return raw.TensorListStack(input_handle=items, element_shape=-1, element_dtype=tf.float32)


def through_array(x):
    handle, flow = raw.TensorArrayV3(size=1, dtype=x.dtype)
    flow = raw.TensorArrayWriteV3(handle=handle, index=0, value=x, flow_in=flow)
    return raw.TensorArrayReadV3(handle=handle, index=0, flow_in=flow, dtype=x.dtype)


def like_keras_lstm(x):
    def layer(sequence, h, c, kernel, recurrent, bias):
        h = tf.while_loop(lambda i, _: i < 2, lambda i, h: (i + 1, (h @ recurrent)[:, :2]), (0, h))[1]
        return h, sequence @ kernel + bias, h, c, c
    return call(layer, x, *map(tf.constant, [noise(1, 2), noise(1, 2), noise(2, 8), noise(2, 8), noise(8)]))[0]


def block_lstm(x):
    zeros, peepholes = tf.zeros((x.shape[1], 2)), dict.fromkeys(("wci", "wcf", "wco"), tf.zeros(2))
    return tf.raw_ops.BlockLSTM(seq_len_max=np.int64(x.shape[0]), x=x, cs_prev=zeros, h_prev=zeros, cell_clip=-1,
                                w=noise(x.shape[2] + 2, 8), b=noise(8), **peepholes)[6]


def with_open_function():
    graph, feeds = model_of(lambda x: call(tf.abs, x), IMAGE, shapes=[(None, 4, 4, 2)])
    noted = graph.library.function[0].arg_attr[0].attr["_output_shapes"].list
    del noted.shape[:]
    noted.shape.append(tf.TensorShape([None, 4, 4, 2]).as_proto())
    return graph, feeds


def with_constant_call():
    graph, feeds = model_of(lambda x: call(lambda h: (-h, tf.constant([2.0]))[1], x), IMAGE)
    graph.node.pop()
    graph.node[-1].name = "y"
    return graph, feeds


def unused_in_branch(x):
    is_positive = x[0, 0, 0, 0] > 0
    gate = raw.Switch(data=x, pred=is_positive)
    otherwise, _ = map(tf.identity, raw.Switch(data=is_positive, pred=is_positive))
    with tf.control_dependencies([otherwise]):
        negated = -gate[0]
    return raw.Merge(inputs=[negated, tf.abs(gate[1])])[0]


def selected_in_branch(x):
    return tf.cond(x[0] > 0, lambda: tf.where(x > 0), lambda: tf.where(x < 0))


def unpooled(x):
    pooled = tf.nn.max_pool2d(x, 3, 1, "SAME")
    return raw.MaxPoolGrad(orig_input=x, orig_output=pooled, grad=pooled, ksize=[1, 3, 3, 1], strides=ONES,
                           padding="SAME")


def cropped_dilation(x):
    blocks = tf.space_to_batch(x, [2, 2], [[1, 3], [1, 3]])
    return tf.batch_to_space(convolved(blocks, "VALID"), [2, 2], [[0, 1], [0, 1]])


OWN = {
    "control-input": lambda: model_of(waiting, IMAGE),
    "fused-lstm": lambda: model_of(like_keras_lstm, IMAGE[0]),
    "unfused-lstm": lambda: model_of(block_lstm, IMAGE[0]),
    "open-element-shape": lambda: model_of(through_list, IMAGE),
    "open-rank": lambda: model_of(tf.squeeze, IMAGE, shapes=[(None, 4, 4, 2)]),
    "opencv-add-n-constant": lambda: model_of(lambda x: tf.add_n([x, tf.constant(IMAGE), x]), IMAGE),
    "opencv-batch-norm-operands": lambda: model_of(
        lambda x: v1.nn.fused_batch_norm(x, [2.0], [1.0], [0.5], [3.0], is_training=False)[0], noise(1, 4, 4, 1)),
    "opencv-cancelling-transposes": lambda: model_of(
        lambda x: tf.transpose(tf.transpose(x, [0, 3, 1, 2]), [0, 2, 3, 1]), IMAGE),
    "opencv-computed-kernel": lambda: model_of(lambda x, k: tf.nn.conv2d(x, k, 1, "SAME"), IMAGE, noise(1, 1, 2, 2)),
    "opencv-computed-sizes": lambda: model_of(lambda x: tf.reshape(x, [tf.shape(x)[0], 16, 2]), IMAGE,
                                              shapes=[(None, 4, 4, 2)]),
    "opencv-concat-operands": lambda: model_of(lambda x: tf.concat([x, -x], 1), IMAGE[0]),
    "opencv-constant-model": lambda: model_of(lambda _: tf.constant(IMAGE), IMAGE),
    "opencv-constant-output": lambda: beside(lambda _: tf.constant(7)),
    "opencv-empty-no-op": lambda: beside(lambda _: tf.no_op()),
    "opencv-grouped-outputs": lambda: beside(lambda x: tf.identity_n([x, -x])),
    "opencv-input-as-output": lambda: model_of(lambda x: x, IMAGE),
    "opencv-integer-layer": lambda: model_of(tf.sign, INTEGERS),
    "opencv-nchw-output": lambda: model_of(lambda x: tf.tanh(tf.nn.bias_add(x, noise(4), "NCHW")), IMAGE),
    "opencv-output-cast": widened_output,
    "opencv-unequal-batches": lambda: model_of(tf.add, IMAGE, IMAGE, shapes=[(None, 4, 4, 2)] * 2),
    "opencv-product-of-mixed-inputs": lambda: model_of(lambda x, v: tf.reduce_mean(x, [1, 2]) * tf.tanh(v), IMAGE,
                                                       noise(1, 2), shapes=[(None, 4, 4, 2), (None, 2)]),
    "sigmoid-tail": lambda: model_of(lambda x: tf.math.log(tf.sigmoid(x)), IMAGE * 30),
    "opencv-open-same-padding": lambda: model_of(lambda x: tf.nn.conv2d(x, noise(3, 3, 2, 2), 2, "SAME"), IMAGE,
                                                 shapes=[(1, None, None, 2)]),
    "steep-leaky-relu": lambda: model_of(lambda x: tf.nn.leaky_relu(x, 1.5), IMAGE),
    "opencv-int64-sizes": lambda: model_of(lambda x: tf.reshape(x, np.int64([1, 32])), IMAGE),
    "opencv-pad-before-convolution": lambda: model_of(
        lambda x: convolved(tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]])), IMAGE),
    "opencv-product-before-input": lambda: model_of(lambda x, z: tf.abs(x) * tf.exp(x) + z, IMAGE, -IMAGE),
    "opencv-reshape-chain": lambda: model_of(lambda x: tf.reshape(tf.reshape(x, [4, 8]), [2, 16]), IMAGE),
    "opencv-scalar-input": lambda: model_of(tf.add, noise(1, 3), np.float32(2)),
    "opencv-scalar-output": lambda: model_of(lambda x: tf.reshape(tf.tanh(x), []), noise(1, 1)),
    "opencv-shared-kernel": lambda: model_of(shared_kernel, IMAGE),
    "opencv-slice-operands": lambda: model_of(lambda x: tf.slice(x, [0, 0, 1, 2, 0], [1, 1, 2, 2, 1]), IMAGE[None]),
    "opencv-split-output": lambda: beside(lambda x: tf.split(x, 2, 3)),
    "opencv-stripped-defaults": without_defaults,
    "opencv-uneven-dilation": lambda: model_of(cropped_dilation, IMAGE),
    "opencv-training-batch-norm": lambda: model_of(lambda x: v1.nn.fused_batch_norm(x, noise(2), noise(2))[0], IMAGE),
    "opencv-unpooling": lambda: model_of(unpooled, IMAGE),
    "opencv-unused-input": lambda: model_of(lambda x, _: tf.abs(x), IMAGE, IMAGE),
    "opencv-unversioned-softmax": without_version,
    "openvino-quantized-result": lambda: model_of(through_array, operands_of("quint8")["x"]),
    "openvino-atan2-infinity": lambda: model_of(lambda x: tf.atan2(1 / x, -2 / x), np.float32([0, 1, -3])),
    "openvino-constant-call-output": with_constant_call,
    "openvino-constant-output": lambda: beside(lambda _: tf.constant(7)),
    "openvino-float64-cast-infinity": lambda: model_of(lambda x: tf.cast(1 / x, tf.float64), IMAGE),
    "openvino-forwarded-output": lambda: model_of(tf.stop_gradient, IMAGE),
    "openvino-further-outputs": lambda: beside(lambda x: tf.split(x, 2, 3)),
    "openvino-input-rank": lambda: model_of(tf.abs, IMAGE, shapes=[None]),
    "openvino-integer-clamp": lambda: model_of(lambda x, z: tf.maximum(tf.minimum(x, z), -z), INTEGERS, INTEGERS + 1),
    "openvino-is-inf": lambda: model_of(tf.math.is_inf, IMAGE, shapes=[(None, 4, 4, 2)]),
    "openvino-negative-div": lambda: model_of(lambda x: raw.Div(x=tf.cast(x, tf.int32), y=2), np.int8([-7, 7])),
    "openvino-unused-guarded-node": lambda: model_of(unused_in_branch, IMAGE),
    "output-name": lambda: beside(tf.exp),
    "tensor-array": lambda: model_of(through_array, IMAGE),
    "tflite-empty-branch-output": lambda: model_of(selected_in_branch, noise(5)),
    "tflite-ensure-shape": lambda: model_of(lambda x: tf.ensure_shape(x, IMAGE.shape), IMAGE, shapes=[[None] * 4]),
    "tflite-float16-cast": lambda: model_of(lambda x: tf.cast(x, tf.float16), INTEGERS[:, 1:]),
    "tflite-input-rank": lambda: model_of(tf.abs, IMAGE, shapes=[None]),
    "tflite-lists-in-function": lambda: model_of(lambda x: call(through_list, x), IMAGE),
    "tflite-open-channels": lambda: model_of(convolved, IMAGE, shapes=[(1, 4, 4, None)]),
    "tflite-open-loop-sizes": lambda: model_of(lambda x: tf.while_loop(
        lambda _: False, lambda h: [tf.tanh(h)], [x], [tf.TensorShape([None, 3])])[0], noise(2, 3)),
    "tflite-open-function-sizes": with_open_function,
    "tflite-pad-before-convolution": lambda: model_of(
        lambda x: convolved(tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]])), IMAGE),
    "tflite-tensor-rank": lambda: model_of(tf.exp, IMAGE[None, None, None]),
    "tflite-vague-element-shape": lambda: model_of(lambda x: through_list(x, written=[1, 4, 4, 2]), IMAGE),
    "thin-depthwise": lambda: model_of(lambda x: tf.nn.depthwise_conv2d(x, noise(3, 3, 2, 1), ONES, "SAME"),
                                       noise(1, 1, 5, 2)),
    "tflite-variable-shape": lambda: model_of(growing, IMAGE),
}


def surveyed_model(name):
    """The graph, its feeds, and by how much an element of y may be off."""
    if name in CASES:
        form, feeds, floor = CASES[name]
    else:
        name, dtype = name.rsplit(" on ", 1)
        form, feeds, floor = FORMS[name], operands_of(dtype), 1e-5
    return (*model_of(form, *feeds.values()), floor)


def model_with(fault):
    return (*OWN[fault](), 1e-6) if fault in OWN else surveyed_model(SURVEYED[fault])


def surveyed_uses(op):
    """By name: its form on the first dtype that it takes, and its edge cases on other than bytes and int64."""
    for name in (op + " on float32", op + " on int32"):
        with contextlib.suppress(TypeError):
            yield name, surveyed_model(name)
            break
    for name in CASES:
        if name.startswith(op + ",") and not name.endswith(("bytes", "int64")):
            yield name, surveyed_model(name)
