"""Ties, repeated indices, empty results, and the other values of attributes. They join the cases of edge_values.py."""
import itertools

import numpy as np
import tensorflow as tf

from edge_values import CASES, R, add, row

__all__ = ["CASES"]
v1 = tf.compat.v1


def noise(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape).astype("f")


def layer(name, form, *feeds):
    add(name, form, *(feeds or [noise(1, 7, 10, 4)]), floor=2e-5)


TIES = np.float32([[1, 3, 3, 0, 0, 3, 1, 0], [2] * 8])
for size in (1, 40):
    tied = np.tile(TIES, size)
    add("ArgMax, %d ties" % size, lambda x: tf.argmax(x, 1), tied)
    add("ArgMin, %d ties" % size, lambda x: tf.argmin(x, -1, tf.int32), tied)
    add("TopKV2, %d ties" % size, lambda x: tf.math.top_k(x, 5)[1], tied)
add("ArgMax, of booleans", lambda x: tf.argmax(x > 2, 1), TIES)
add("argsort, ties", lambda x: tf.argsort(x), TIES)
add("Unique, repeated", lambda x: tf.unique(x[0])[1], TIES)
add("Bucketize, on a boundary", lambda x: R.Bucketize(input=x, boundaries=[0.0, 1.0, 3.0]), TIES)

ROWS = noise(4, 3)
for how, ids in {"repeated": [2, 0, 2, 2], "distinct": [3, 0, 1, 4]}.items():
    ids = np.int32(ids)
    for kind, feeds in {"constant": [ROWS], "fed": [ROWS, ids]}.items():
        name = "%s %s ids" % (how, kind)
        layer("ScatterNd, " + name, lambda x, y=ids: tf.scatter_nd(y[:, None], x, [5, 3]), *feeds)
        layer("TensorScatterUpdate, " + name,
              lambda x, y=ids: tf.tensor_scatter_nd_update(noise(5, 3), y[:, None], x), *feeds)
        layer("UnsortedSegmentSum, " + name, lambda x, y=ids: tf.math.unsorted_segment_sum(x, y, 6), *feeds)
layer("ScatterNd, of pairs", lambda x, y: tf.scatter_nd(y, x, [2, 3]), noise(2, 2),
      np.int32([[[0, 1], [1, 2]], [[0, 1], [0, 0]]]))
add("ScatterNd, counting", lambda x: tf.scatter_nd(x, tf.ones([4], tf.int32), [3]), np.int32([[2], [0], [2], [2]]))
layer("UnsortedSegmentSum, negative ids", lambda x, y: tf.math.unsorted_segment_sum(x, y, 3), ROWS,
      np.int32([1, -1, 0, 1]))
layer("UnsortedSegmentSum, ids of rank 2", lambda x, y: tf.math.unsorted_segment_sum(x, y, 3), noise(2, 2, 3),
      np.int32([[1, 2], [0, 1]]))
for ids in ([0, 0, 3, 3], [2, 2, 3, 4], [0, 1, 1, 2]):
    layer("SegmentSum, %s" % ids, lambda x, ids=ids: tf.math.segment_sum(x, ids), ROWS)
    layer("SegmentSum, fed %s" % ids, tf.math.segment_sum, ROWS, np.int32(ids))
for axis in (-1, 0, 1):
    add("OneHot, outside, axis %d" % axis, lambda x, axis=axis: tf.one_hot(x, 3, axis=axis),
        row([-1, 0, 2, 3, -3], "int32"))
layer("GatherNd, batched", lambda x, y: tf.gather_nd(x, y, 1), noise(2, 3, 4), np.int32([[[2], [2]], [[0], [1]]]))
layer("GatherV2, negative batch_dims", lambda x, y: R.GatherV2(params=x, indices=y, axis=-1, batch_dims=-1), ROWS,
      np.int32([[2, 2], [0, 1], [1, 0], [2, 0]]))
layer("ReverseSequence, of none", lambda x, y: tf.reverse_sequence(x, y, 1, 0), ROWS, np.int32([0, 1, 3, 2]))
layer("ReverseSequence, time first", lambda x, y: tf.reverse_sequence(x, y, 0, 1), ROWS, np.int32([4, 1, 3]))

for how, limit in {"none": 9.0, "some": 0.0}.items():
    def kept(x, limit=limit):
        return tf.boolean_mask(x, x[:, 0] > limit)
    for name, form in {"itself": lambda x: x, "Sum": lambda x: tf.reduce_sum(x, 0),
                       "Max": lambda x: tf.maximum(tf.reduce_max(x, 0), -1e30),
                       "Prod": lambda x: tf.reduce_prod(x, 0), "All": lambda x: tf.reduce_all(x > 0, 0),
                       "Any": lambda x: tf.reduce_any(x > 0, 0), "MatMul": lambda x: tf.matmul(x, noise(3, 2)),
                       "ConcatV2": lambda x: tf.concat([x, ROWS], 0), "Softmax": tf.nn.softmax,
                       "Pad": lambda x: tf.pad(x, [[0, 4 - tf.shape(x)[0]], [0, 0]]),
                       "Size": lambda x: tf.size(x)[None], "a count": lambda x: tf.shape(x)[0][None],
                       "a stacked count": lambda x: tf.stack([tf.shape(x)[0]]),
                       "an expanded count": lambda x: tf.expand_dims(tf.shape(x)[0], 0),
                       "a count as a float": lambda x: tf.cast(tf.shape(x)[0], tf.float32)[None, None],
                       "a count in a slice": lambda x: tf.shape(x)[None, :1] + tf.shape(x)[0, None],
                       "a count in a matrix": lambda x: tf.shape(x)[None, :, None],
                       "Range": lambda x: tf.concat([tf.range(tf.shape(x)[0]), [7]], 0),
                       "a new axis": lambda x: x[None]}.items():
        layer("%s rows, %s" % (how, name), lambda x, form=form, kept=kept: form(kept(x)), ROWS)

BOXES = np.float32([[0, 0, 1, 1], [0, 0.1, 1, 1.1], [2, 2, 3, 3], [5, 5, 4, 4], [4, 4, 5, 5.1], [7, 7, 7, 7]])
SCORES = np.float32([0.9, 0.8, 0.5, 0.3, 0.25, -0.4])
for lowest, most in ((-np.inf, 6), (0.5, 5), (0.95, 3), (0.0, 10), (0.0, 2)):
    limits = dict(max_output_size=most, iou_threshold=0.5, score_threshold=lowest)
    name = ", %d above %g" % (most, lowest)
    layer("NonMaxSuppressionV3" + name, lambda x, y, k=limits: R.NonMaxSuppressionV3(boxes=x, scores=y, **k), BOXES,
          SCORES)
    for pads, part in itertools.product((False, True), (0, 1)):
        layer("NonMaxSuppressionV4:%d, padded %s%s" % (part, pads, name), lambda x, y, k=limits, pads=pads, part=part:
              R.NonMaxSuppressionV4(boxes=x, scores=y, pad_to_max_output_size=pads, **k)[part], BOXES, SCORES)
for sigma, pads, part in itertools.product((0.0, 0.5), (False, True), (0, 1, 2)):
    layer("NonMaxSuppressionV5:%d, padded %s, sigma %g" % (part, pads, sigma),
          lambda x, y, sigma=sigma, pads=pads, part=part: R.NonMaxSuppressionV5(
              boxes=x, scores=y, max_output_size=6, iou_threshold=0.5, score_threshold=0.1, soft_nms_sigma=sigma,
              pad_to_max_output_size=pads)[part], BOXES, SCORES)
layer("NonMaxSuppressionV2", lambda x, y: R.NonMaxSuppressionV2(boxes=x, scores=y, max_output_size=6,
                                                                iou_threshold=0.5), BOXES, SCORES)
layer("NonMaxSuppression", lambda x, y: R.NonMaxSuppression(boxes=x, scores=y, max_output_size=6), BOXES, SCORES)
layer("NonMaxSuppressionV3, ties", lambda x, y: tf.image.non_max_suppression(x, y, 6), BOXES, np.ones(6, "f"))
for overlap in (0.0, 0.5, 1.0):
    layer("NonMaxSuppressionV3, at the threshold %g" % overlap,
          lambda x, y, k=overlap: tf.image.non_max_suppression(x, y, 6, k),
          np.float32([[0, 0, 1, 1], [0, 0, 1, 2], [0, 0, 1, 1], [3, 3, 4, 4]]), SCORES[:4])
layer("NonMaxSuppressionV5, soft, of equal boxes", lambda x, y: tf.image.non_max_suppression_with_scores(
    x, y, 6, soft_nms_sigma=0.5, score_threshold=0.001)[1], BOXES[[0, 2, 0, 1, 0, 5]], SCORES[[0, 0, 1, 2, 3, 4]])
layer("NonMaxSuppressionV3, of many", lambda x, y: tf.image.non_max_suppression(x, y, 100, 0.3, 0.0),
      np.clip(noise(300, 4), 0, 1), noise(300).round(1))
layer("NonMaxSuppressionV3, of some boxes", lambda x, y: tf.image.non_max_suppression(
    x[y > 0.4], y[y > 0.4], tf.minimum(5, tf.size(y[y > 0.4]))), BOXES, SCORES)
layer("NonMaxSuppressionV3, of no boxes", lambda x, y: tf.image.non_max_suppression(x[y > 4], y[y > 4], 3), BOXES,
      SCORES)

# None lies halfway between two steps, where the last bit decides.
STEPS = row([-9, -2.51, -1.283, -0.603, -0.497, 0, 0.011, 0.503, 1.497, 1.703, 2.087, 2.503, 9])
for bits, narrow, (low, high) in itertools.product((2, 4, 8, 16), (False, True), ((-1.3, 2.1), (0.5, 3.0))):
    name = ", %d bits from %g, narrow %s" % (bits, low, narrow)
    attrs = dict(min=low, max=high, num_bits=bits, narrow_range=narrow)
    layer("FakeQuantWithMinMaxArgs" + name, lambda x, k=attrs: R.FakeQuantWithMinMaxArgs(inputs=x, **k), STEPS)
    layer("FakeQuantWithMinMaxVars" + name, lambda x, k=attrs: R.FakeQuantWithMinMaxVars(inputs=x, **k), STEPS)
for bits, high in itertools.product((3, 8), (0.0, 0.5, 1.0, 6.0)):
    attrs = dict(min=-high, max=high, num_bits=bits)
    name = ", %d bits within %g" % (bits, high)
    layer("FakeQuantWithMinMaxArgs" + name, lambda x, k=attrs: R.FakeQuantWithMinMaxArgs(
        inputs=x, **{**k, "max": k["max"] or 1.0}), STEPS)
    layer("FakeQuantWithMinMaxVars" + name, lambda x, k=attrs: R.FakeQuantWithMinMaxVars(inputs=x, **k), STEPS)
layer("FakeQuantWithMinMaxArgs, negative", lambda x: R.FakeQuantWithMinMaxArgs(inputs=x, min=-3, max=-1), STEPS)
layer("FakeQuantWithMinMaxVars, of weights", lambda x: tf.matmul(x, R.FakeQuantWithMinMaxVars(
    inputs=noise(3, 2), min=-1.0, max=1.2, narrow_range=True)), ROWS)
layer("FakeQuantWithMinMaxVars, computed", lambda x: R.FakeQuantWithMinMaxVars(
    inputs=x, min=tf.reduce_min(x), max=tf.reduce_max(x) * 0.7), STEPS)
layer("FakeQuantWithMinMaxVarsPerChannel", lambda x: R.FakeQuantWithMinMaxVarsPerChannel(
    inputs=x, min=[-1.0, 0, -0.3], max=[1.1, 2, 0.4], num_bits=4), ROWS)

for padding, stride in itertools.product(("SAME", "VALID"), (2, 3, 4, 5)):
    name = ", %s in strides of %d" % (padding, stride)
    at = dict(strides=[1, stride, stride, 1], padding=padding)
    for size in (1, 2):
        layer("Conv2D of %d%s" % (size, name), lambda x, k=at, n=size: tf.nn.conv2d(x, noise(n, n, 4, 3), **k))
    layer("DepthwiseConv2dNative" + name, lambda x, k=at: tf.nn.depthwise_conv2d(x, noise(2, 2, 4, 2), **k))
    layer("MaxPool" + name, lambda x, k=at: tf.nn.max_pool2d(x, 2, **k))
    layer("AvgPool" + name, lambda x, k=at: tf.nn.avg_pool2d(x, 2, **k))
    layer("MaxPool of 1" + name, lambda x, k=at: tf.nn.max_pool2d(x, 1, **k))
    layer("Conv2DBackpropInput" + name, lambda x, k=at, n=stride: tf.nn.conv2d_transpose(
        x, noise(2, 2, 3, 4), [1, 7 * n, 10 * n, 3], **k))
    layer("Conv3D" + name, lambda x, k=at, n=stride: tf.nn.conv3d(x[None], noise(1, 2, 2, 4, 3), [1, 1, n, n, 1],
                                                                  k["padding"]))
    layer("ExtractImagePatches" + name, lambda x, k=at: tf.image.extract_patches(x, [1, 2, 2, 1], rates=[1] * 4, **k))
layer("Conv2D, unequal strides", lambda x: tf.nn.conv2d(x, noise(3, 2, 4, 3), [1, 1, 5, 1], "SAME"))
layer("Conv2D, larger than its image", lambda x: tf.nn.conv2d(x, noise(9, 12, 4, 3), 1, "SAME"))
layer("AvgPool, larger than its image", lambda x: tf.nn.avg_pool2d(x, 12, 3, "SAME"))
layer("MaxPool, explicit", lambda x: tf.nn.max_pool2d(x - 9, 3, 2, [[0, 0], [1, 2], [0, 1], [0, 0]]))
layer("DepthwiseConv2dNative, explicit", lambda x: tf.nn.depthwise_conv2d(
    x, noise(2, 2, 4, 1), [1] * 4, [[0, 0], [1, 2], [0, 1], [0, 0]]))
layer("Conv2DBackpropInput, explicit", lambda x: tf.nn.conv2d_transpose(
    x, noise(3, 3, 2, 4), [1, 13, 20, 2], 2, [[0, 0], [1, 1], [0, 1], [0, 0]]))
layer("Conv2DBackpropInput, odd", lambda x: tf.nn.conv2d_transpose(x, noise(3, 3, 2, 4), [1, 13, 19, 2], 2))
layer("ExtractImagePatches, dilated",
      lambda x: tf.image.extract_patches(x, [1, 2, 2, 1], [1] * 4, [1, 2, 3, 1], "SAME"))
ZEROS = np.arange(6, dtype="f").reshape(2, 3) * 0
for name, form in {"a GRU": lambda r, u: tf.sigmoid(r) * ZEROS + u,
                   "an LSTM": lambda f, i: ZEROS * tf.sigmoid(f + 1) + tf.tanh(i),
                   "a GRU of Keras": lambda r, u: tf.sigmoid(r + 1) * tf.split(
                       tf.nn.bias_add(tf.matmul(ZEROS, noise(3, 6)), tf.zeros(6)), 2, 1)[1] + u}.items():
    layer("Split, in the first step of " + name, lambda x, form=form: form(*tf.split(x @ noise(4, 6), 2, 1)),
          noise(2, 4))
# The script that feeds OpenCV takes an image for NCHW only if it has one or three channels.
layer("BiasAdd, NCHW", lambda x: tf.nn.bias_add(x, noise(3), "NCHW"), noise(1, 3, 7, 10))
layer("LRN, wide", lambda x: tf.nn.lrn(x, 5, 0.5, 2.0, 0.3))

for op, size, mode in itertools.product(("ResizeBilinear", "ResizeNearestNeighbor"),
                                        ([1, 1], [4, 4], [13, 25], [14, 20]),
                                        ("align_corners", "half_pixel_centers", "name")):
    layer("%s, to %s, %s" % (op, size, mode), lambda x, op=op, size=size, mode=mode: getattr(R, op)(
        images=x, size=size, **{mode: "plain" if mode == "name" else True}))
CROPS = np.float32([[0.1, 0, 0.8, 1], [0.9, 0.8, 0.2, 0.1], [-0.3, 0.2, 0.7, 1.4], [0, 0, 1, 1]])
for method, size, outside in itertools.product(("bilinear", "nearest"), ([3, 4], [1, 1], [5, 1]), (0, 7)):
    layer("CropAndResize, %s to %s, %d outside" % (method, size, outside),
          lambda x, y, k=(size, method, outside): tf.image.crop_and_resize(x, y, [0, 1, 1, 0], *k),
          noise(2, 7, 10, 4), CROPS)
layer("CropAndResize, to the edge", lambda x,
      y: tf.image.crop_and_resize(x, y, [0] * 200, [4, 7], extrapolation_value=9),
      noise(1, 7, 11, 1), np.concatenate([np.abs(noise(200, 2)) / 4, np.ones((200, 2), "f")], 1))

for exclusive, reverse in itertools.product((False, True), repeat=2):
    layer("Cumsum, exclusive %s, reverse %s" % (exclusive, reverse),
          lambda x, k=(exclusive, reverse): tf.cumsum(x, -2, *k))
for name in "Sum Mean Max Prod EuclideanNorm".split():
    for axes in ([], [-1, 1]):
        layer("%s, over %s" % (name, axes), lambda x, name=name, axes=axes: getattr(R, name)(
            input=x, axis=np.int32(axes), keep_dims=True), noise(2, 3, 4))
for name, form in {
        "Roll, far": lambda x: tf.roll(x, [-23, 9], [-2, 1]), "Roll, twice": lambda x: tf.roll(x, [1, 2], [1, 1]),
        "ReverseV2, of two axes": lambda x: tf.reverse(x, [1, -1]), "Pack, last": lambda x: tf.stack([x[0], -x[0]], -1),
        "Unpack, last": lambda x: tf.unstack(x, axis=-1)[1], "Tile, never": lambda x: tf.tile(x, [1, 0, 1, 1]),
        "StridedSlice, past the ends": lambda x: x[:, -99:99, 99:-99:-3], "StridedSlice, empty": lambda x: x[:, 5:2],
        "StridedSlice, ellipsis and new axes": lambda x: x[0][None, ..., None], "Squeeze, of all": tf.squeeze,
        "StridedSlice, last index": lambda x: x[..., -1], "Squeeze, negative": lambda x: tf.squeeze(x, [-4]),
        "SplitV, with none": lambda x: tf.concat(tf.split(x, [3, 0, 4], 1)[::-1], 1),
        "MirrorPad, whole": lambda x: tf.pad(x, [[0, 0], [7, 7], [0, 10], [1, 0]], "SYMMETRIC"),
        "MatrixBandPart, wide": lambda x: tf.linalg.band_part(x, 2, 4),
        "MatrixDiagV3, above": lambda x: tf.linalg.diag(x[0, 0], k=1),
        "MatrixDiagV3, padded": lambda x: tf.linalg.diag(x[0, 0], padding_value=3.0),
        "MatMul, both turned": lambda x: tf.matmul(x[0, 0], noise(3, 10), True, True),
        "BatchMatMulV2, both turned": lambda x: tf.matmul(x, noise(7, 3, 10), adjoint_a=True, adjoint_b=True),
        "Einsum, diagonal": lambda x: tf.einsum("aab,bc->ac", x[0, :, :7], noise(4, 2)),
        "Einsum, summing one side": lambda x: tf.einsum("abc,cd->d", x[0], noise(4, 2)),
        "Einsum, outer": lambda x: tf.einsum("a,b->ab", x[0, 0, 0], x[0, 1, 0]),
        "Range, downwards": lambda x: tf.range(x[0, 0, 0, 0] + 2.2, x[0, 0, 0, 0], -0.5),
        "RFFT, padded": lambda x: tf.abs(tf.signal.rfft(x[0, 0], [8])),
        "RFFT, cut": lambda x: tf.abs(tf.signal.rfft(x[0, :, :, 0], [8])),
        "RFFT, of 10": lambda x: tf.abs(tf.signal.rfft(x[0, :, :, 0], [10])),
        "L2 norm, of zeros": lambda x: tf.nn.l2_normalize(tf.nn.relu(x - 9) + 1e-9, -1),
        "L2 norm, large epsilon": lambda x: tf.nn.l2_normalize(x, -1, 4.0),
        "FusedBatchNormV3, large epsilon": lambda x: v1.nn.fused_batch_norm(
            x, noise(4), noise(4), noise(4), noise(4) ** 2, 0.5, is_training=False)[0],
        "Where, of floats": lambda x: tf.where(tf.nn.relu(x[0, 0]) * 0.1),
        "Softmax, of a sequence": lambda x: tf.nn.softmax(tf.reshape(x, [1, 70, 4]))}.items():
    layer(name, form)

FAINT = noise(3, 3, 8) * 0.003
for axes in (None, [0, 1, 2], [-3, -2, -1], [2, 1], [-1, 0], [1, 2], 1, -1):
    layer("Fused L2 norm, over %s" % (axes,), lambda x, axes=axes: tf.nn.l2_normalize(x, axes), FAINT)
for name, form in {
        "epsilon as a floor": lambda x: tf.nn.l2_normalize(x, -1, 1e-4),
        "added epsilon": lambda x: x * tf.math.rsqrt(tf.reduce_sum(tf.square(x), -1, True) + 1e-4),
        "divided": lambda x: x / tf.sqrt(1e-4 + tf.reduce_sum(x * x, -1, True)),
        "powers": lambda x: (tf.reduce_sum(x ** 2, -1, True) + 1e-4) ** -0.5 * x,
        "inverse": lambda x: x * (1 / tf.sqrt(tf.reduce_sum(x ** 2, -1, True) + 1e-4)),
        "by tf.norm": lambda x: x / tf.norm(x), "five axes": lambda x: tf.nn.l2_normalize(x[:, None, None], -1),
        "dropped axis": lambda x: (lambda m: m / tf.sqrt(tf.reduce_sum(tf.square(m), -1)))(x[:, 0, :3])}.items():
    layer("Fused L2 norm, " + name, form, FAINT)
for name, form in {"MatMul": lambda x: tf.one_hot(x[:, 0], 5) @ noise(5, 3),
                   "bias": lambda x: tf.one_hot(x[:, 0], 5) @ noise(5, 3) + noise(3),
                   "batched": lambda x: tf.one_hot(x, 5) @ noise(5, 3),
                   "int64": lambda x: tf.one_hot(tf.cast(x[:, 0], tf.int64), 5) @ noise(5, 3),
                   "tensordot": lambda x: tf.tensordot(tf.one_hot(x, 5), noise(5, 3), 1),
                   "Einsum": lambda x: tf.einsum("abc,cd->abd", tf.one_hot(x, 5), noise(5, 3))}.items():
    layer("Fused lookup, outside, " + name, form, np.int32([[1, 0], [-1, 4], [5, 2]]))
for equation in """bij,bij->b bij,bji->b bijc,bijc->bc ij,ij-> bij,bijk->bk bijk,bij->bk bijk,bijk->b bij,ij->b
                   bij,bk->bijk bk,bij->bijk ij,k->ijk k,ij->ijk bij,b->bij ...ij,...ij->... ...i,j->...ij
                   bij,bij->bij""".split():
    sizes = [[dict(b=2, i=4, j=5, k=3, c=6)[label] for label in term.replace("...", "bc")]
             for term in equation.split("->")[0].split(",")]
    layer("Einsum, as matrices, " + equation, lambda x, y, k=equation: tf.einsum(k, x, y), noise(*sizes[0]),
          noise(*sizes[1]) + 1)
WHOLE = row(range(-60, 60))
for divisor in (0.1, 0.3, -0.7, 0.25, 7.0):
    add("FloorDiv, of whole numbers by %g" % divisor, lambda x, k=divisor: x // k, WHOLE)
add("FloorDiv, of whole numbers by fed tenths", lambda x, y: x // y, WHOLE, WHOLE * 0 + np.float32(0.1))
add("FloorDiv, spelled out", lambda x, y: tf.floor(x / y), WHOLE, WHOLE * 0 + np.float32(0.1))
for how, limit in {"none": 9.0, "some": 0.0}.items():
    for name, form in {"Conv2D": lambda x: tf.nn.conv2d(x, noise(3, 3, 4, 2), 1, "SAME"),
                       "Conv2D of 1": lambda x: tf.nn.conv2d(x, noise(1, 1, 4, 2), 1, "VALID"),
                       "two of Conv2D": lambda x: tf.nn.conv2d(tf.nn.relu(tf.nn.conv2d(
                           x, noise(3, 3, 4, 4), 1, "SAME") + noise(4)), noise(2, 2, 4, 3), 1, "VALID"),
                       "depthwise": lambda x: tf.nn.depthwise_conv2d(x, noise(3, 3, 4, 1), [1] * 4, "SAME"),
                       "transposed": lambda x: tf.nn.conv2d_transpose(x, noise(2, 2, 3, 4),
                                                                      [tf.shape(x)[0], 10, 12, 3], 2),
                       "Conv3D": lambda x: tf.nn.conv3d(x[:, None], noise(1, 2, 2, 4, 3), [1] * 5, "SAME"),
                       "MaxPool": lambda x: tf.nn.max_pool2d(x, 2, 2, "SAME"),
                       "AvgPool": lambda x: tf.nn.avg_pool2d(x, 2, 2, "VALID"),
                       "Mean": lambda x: tf.reduce_mean(x, [1, 2]),
                       "ResizeBilinear": lambda x: tf.image.resize(x, [3, 3])}.items():
        # Flat, since TensorFlow's own convolution of an empty batch can have the channels of its input.
        layer("Batch of %s, %s" % (how, name), lambda x, form=form, limit=limit: tf.reshape(form(
            tf.boolean_mask(x, x[:, 0, 0, 0] > limit)), [-1]), noise(4, 5, 6, 4))
    layer("Batch of %s, of suppressed boxes" % how, lambda x, y, z, limit=limit: tf.reduce_sum(tf.nn.max_pool2d(
        tf.gather(z, tf.image.non_max_suppression(x, y, 4, 0.5, limit)), 2, 2, "SAME"), 0), BOXES, SCORES,
        noise(6, 4, 4, 2))
    layer("Batch of %s, sliced by a count" % how, lambda x, limit=limit: x[:tf.reduce_sum(
        tf.cast(x[:, 0] > limit, tf.int32))], ROWS)
    for pads in (False, True):
        layer("Padded suppression of %s, padded %s" % (how, pads), lambda x, y, limit=limit, pads=pads:
              tf.image.non_max_suppression_padded(x, y, 4, 0.5, limit, pads)[0], BOXES, SCORES)
layer("Padded suppression of a batch", lambda x, y: tf.image.non_max_suppression_padded(x, y, 4, 0.5, 0.1, True)[0],
      np.stack([BOXES, BOXES[::-1]]), np.stack([SCORES, SCORES]))
for part in (0, 1):
    layer("Soft suppression:%d, of none" % part, lambda x, y, part=part: tf.image.non_max_suppression_with_scores(
        x, y, 4, 0.5, 0.95, 0.5)[part], BOXES, SCORES)
for count in (1, 2, 7):
    layer("LinSpace, of %d" % count, lambda x, n=count: R.LinSpace(start=x[0, 0], stop=x[1, 1], num=n), ROWS)
layer("LinSpace, constant", lambda x: x * R.LinSpace(start=-1.0, stop=1.0, num=tf.shape(x)[1]), ROWS)

IMAGES, STACKS = noise(2, 5, 4, 6), noise(3, 2, 4)
layer("GatherV2, one batched index", lambda x: tf.gather(x, [[3]], axis=1, batch_dims=1), IMAGES[:1])
layer("GatherV2, one batched and fed index", lambda x, y: tf.gather(x, y, batch_dims=1), IMAGES[:1], np.int32([3]))
layer("BatchToSpaceND, of a matrix", lambda x: tf.batch_to_space(x[:, 1:], [2], [[1, 0]]), noise(2, 6))
layer("SpaceToBatchND, of one column", lambda x: tf.space_to_batch(x, [2, 2], [[0, 0], [0, 1]]), noise(3, 4, 1, 5))
layer("ResizeNearestNeighbor, of labels", lambda x: R.ResizeNearestNeighbor(images=x, size=[7, 9]),
      np.int32(IMAGES * 1e8))
layer("Roll, of int64", lambda x: tf.roll(x, 1, np.int64(1)), STACKS)
layer("SplitV, of int64", lambda x: tf.split(x, np.int64([1, 3]), 2)[1], STACKS)

for window, stride, padding in itertools.product([(2, 2), (3, 2)], (1, 2), ("SAME", "VALID")):
    name, pool = "%s by %d, %s" % (window, stride, padding), dict(strides=stride, padding=padding)
    for op, form in {"MaxPool3D": tf.nn.max_pool3d, "AvgPool3D": tf.nn.avg_pool3d}.items():
        layer("%s, %s" % (op, name), lambda x, w=window, form=form, pool=pool: form(x, (*w, 3), **pool),
              noise(2, 5, 4, 6, 3))
    for with_batch in (False, True):
        layer("MaxPoolWithArgmax, %s, with ties, batch %s" % (name, with_batch),
              lambda x, w=window, pool=pool, with_batch=with_batch: tf.nn.max_pool_with_argmax(
                  x, w, include_batch_in_index=with_batch, **pool)[1], np.round(IMAGES))


def combined(boxes, scores, **options):
    results = tf.image.combined_non_max_suppression(boxes, scores, **options)
    return tf.concat([tf.reshape(tf.cast(each, "float32"), [2, -1]) for each in results], 1)


for variants, most, total, lowest in itertools.product((1, 3), (2, 20), (4, 50), (-9.0, 0.8, 9.0)):
    options = dict(max_output_size_per_class=most, max_total_size=total, iou_threshold=0.2, score_threshold=lowest,
                   pad_per_class=variants == 3, clip_boxes=most == 2)
    layer("CombinedNonMaxSuppression, %d boxes a place, %d and %d above %s" % (variants, most, total, lowest),
          lambda x, y, options=options: combined(x, y, **options), noise(2, 9, variants, 4), noise(2, 9, 3))
layer("StridedSlice, a sixth axis and an index", lambda x: x[:, None, -1], noise(2, 3, 4, 5, 2))
layer("StridedSlice, a sixth axis at a fed index", lambda x, y: x[y[0], ..., None, 1:], noise(2, 3, 4, 5, 2),
      np.int32([1]))
for name, part in {"in front": np.s_[None, :, :, :], "last": np.s_[..., None], "alone": np.s_[None],
                   "on both sides": np.s_[None, 1:, None, ..., -1, None]}.items():
    layer("StridedSlice, new axes %s and two open sizes" % name,
          lambda x, y, part=part: tf.ensure_shape(x[:y[0], :y[1]], [None, None, 3])[part] * 2,
          noise(4, 5, 3), np.int32([3, 4]))
for name in ("Add", "AddV2", "Mul", "Sub"):
    layer(name + ", upsampling on six axes", lambda x, name=name: tf.reshape(
        getattr(R, name)(x=tf.reshape(x, [-1, 3, 1, 4, 1, 2]), y=noise(1, 1, 2, 1, 2, 1)), [-1, 6, 8, 2]),
        noise(2, 3, 4, 2))


def quantized_convolution(x):
    kernel = R.FakeQuantWithMinMaxVars(inputs=noise(1, 1, x.shape[-1], 3), min=-2.1, max=2.1, narrow_range=True)
    return tf.nn.conv2d(x, kernel, 1, "SAME")


for name, form in {
        "AvgPool": lambda x: tf.nn.avg_pool2d(x, 2, 2, "VALID"),
        "AvgPool of a MaxPool": lambda x: tf.nn.avg_pool2d(tf.nn.max_pool2d(x, 2, 1, "SAME"), 3, 1, "SAME"),
        "MaxPool": lambda x: tf.nn.max_pool2d(x, 2, 2, "VALID"),
        "Mean": lambda x: tf.reduce_mean(x, [1, 2], True),
        "Sum": lambda x: tf.reduce_sum(x, [1, 2], True),
        "ResizeBilinear": lambda x: R.ResizeBilinear(images=x, size=[9, 13]),
        "ResizeNearestNeighbor": lambda x: R.ResizeNearestNeighbor(images=x, size=[9, 13]),
        "Pad": lambda x: tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]]),
        "Relu6": lambda x: tf.nn.relu6(x * 3),
        "ClipByValue": lambda x: tf.clip_by_value(x, 0.2, 0.9),
        "Relu6 of a sum": lambda x: tf.nn.relu6(x + 4.5),
        "ConcatV2 of one range": lambda x: tf.concat(
            [R.FakeQuantWithMinMaxVars(inputs=y, min=-4.3, max=5.3) for y in (tf.sin(x), x * x)], 3),
        "LeakyRelu": tf.nn.leaky_relu,
        "AddV2": lambda x: x + R.FakeQuantWithMinMaxVars(inputs=-x * x, min=-5.3, max=0.0),
        "ConcatV2": lambda x: tf.concat([x, R.FakeQuantWithMinMaxVars(inputs=x * x, min=0.0, max=5.3)], 3)}.items():
    for low in (0.0, -2.9):
        layer("Quantized from %s, %s" % (low, name), lambda x, form=form, low=low: quantized_convolution(
            form(R.FakeQuantWithMinMaxVars(inputs=x, min=low, max=3.1))))
