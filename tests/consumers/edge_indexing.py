"""Segments, scatters, sparse tensors, diagonals and resizes, on fed indices and rare attributes."""
import numpy as np
import tensorflow as tf

from edge_neighbours import CASES
from edge_values import INF, R, add
from rare_forms import call, joined, parts

__all__ = ["CASES"]


def noise(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape).astype("f")


def case(name, form, *feeds, floor=2e-6):
    """The form takes the op that the name starts with, before its inputs."""
    add(name, lambda *inputs: form(getattr(R, name.split(",")[0]), *inputs), *feeds, floor=floor)


def small(x):
    """OpenVINO is vouched for only on integers that something bounds."""
    return tf.cast(x, tf.int64)


ROWS, WHOLE = noise(6, 3) - 1, np.int32([[-7, 2], [5, -16777217], [16777219, 0], [3, 3], [-1, -2], [-4, -9]])
for kind, data in {"floats": ROWS, "integers": WHOLE, "a vector": ROWS[:, 0]}.items():
    for op in "SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum".split():
        case("%s, gaps in %s" % (op, kind), call, data, np.int32([1, 1, 1, 4, 5, 5]))
    for op in "UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum".split():
        case("%s, gaps and dropped ids in %s" % (op, kind), lambda op, x, y: call(op, x, y, 5), data,
             np.int32([3, -1, 0, 3, 3, 1]))
    for op in "TensorScatterAdd TensorScatterMax TensorScatterMin TensorScatterSub".split():
        case("%s, repeated in %s" % (op, kind), call, data, np.int32([[4], [0], [4]]), data[:3] * 2)
    case("DynamicStitch, repeated in " + kind, lambda op, x, y: call(op, [y, [2, 3]], [x[:4], x[4:]]), data,
         np.int32([1, 0, 1, 2]))
    case("DynamicPartition, an empty part of " + kind, lambda op, x, y: joined(call(op, x, y, 3)), data,
         np.int32([2, 0, 0, 2, 2, 0]))
for op in "UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum".split():
    case(op + ", ids of two axes", lambda op, x, y: call(op, x, y, 3), noise(2, 3, 2), np.int32([[0, 2, 2], [1, 0, 2]]))
    case(op + ", int64 ids", lambda op, x, y: call(op, x, small(y), np.int64(3)), ROWS, np.int32([0, 2, 2, 1, 0, 2]))
for op in "SparseSegmentMean SparseSegmentSqrtN SparseSegmentSum".split():
    case(op + ", gaps", lambda op, x, y, z: call(op, x, small(y), small(z)), ROWS, np.int32([5, 0, 5, 2]),
         np.int32([1, 1, 1, 3]))
    case(op + ", of three axes", call, noise(4, 2, 3), np.int32([3, 0, 3]), np.int32([0, 0, 1]))
for op in "TensorScatterAdd TensorScatterSub TensorScatterUpdate".split():
    for source, form in {"fed": lambda x: x, "computed": lambda x: tf.math.log(tf.nn.relu(x))}.items():
        case("%s, into a %s infinity" % (op, source), lambda op, x, y, form=form: call(op, form(x), [[0], [2]], y),
             np.float32([[-INF, 1], [-INF, 2], [3, INF]]), ROWS[:2, :2])
case("ListDiff, of large integers", lambda op, x, y: call(op, x, y)[0], np.int32([1, 1, 16777217, 3]),
     np.int32([1, 16777216]))
case("TensorScatterMax, infinite", call, np.float32([[-INF, 1], [-INF, -INF]]), np.int32([[1, 0], [1, 1]]),
     np.float32([-INF, 2]))
case("TensorScatterAdd, beside an infinity", call, np.float32([[INF, 1], [2, 3]]), np.int32([[1, 0]]), np.float32([4]))
case("DynamicStitch, of scalars and matrices", lambda op, x, y: call(op, [4, y], [x[0], tf.reshape(x[1:5], [2, 2, 3])]),
     ROWS, np.int32([[3, 0], [2, 1]]))
case("DynamicStitch, constant and repeated", lambda op, x: call(op, [[1, 0, 1], [2, 0, 3]], [x[:3], x[3:]]), ROWS)
case("DynamicStitch, behind a partition", lambda op, x, y: call(
    op, tf.dynamic_partition(tf.range(6), y, 2), [each * 2 for each in tf.dynamic_partition(x, y, 2)]), ROWS,
    np.int32([1, 0, 0, 1, 1, 1]))
case("DynamicPartition, by a matrix", lambda op, x, y: joined(call(op, x, y, 2)), noise(2, 3, 2),
     np.int32([[0, 1, 1], [1, 0, 1]]))
case("TensorStridedSliceUpdate, broadcast",
     lambda op, x, y: call(op, x, [4, 1], [0, 2], [-2, 1], y, shrink_axis_mask=2), ROWS, np.float32([9]))
case("InvertPermutation, of some", lambda op, x: call(op, tf.boolean_mask(x, x < 3)), np.int32([2, 0, 3, 1]))
case("InvertPermutation, fed", call, np.int32([2, 0, 3, 1]))
COUNTED = np.int32([[1, 7, 1], [0, 3, 4]])
case("Bincount, without weights", lambda op, x: call(op, x, 4, np.int32([])), COUNTED[0])
case("Bincount, of a matrix", lambda op, x, y: call(op, x, 4, y), COUNTED, noise(2, 3))
case("DenseBincount, by rows", lambda op, x: call(op, x, 4, np.float32([]), binary_output=True), COUNTED)
for op in ("LowerBound", "UpperBound"):
    case(op + ", ties", call, np.float32([[-1, 2, 2, INF]]), np.float32([[2, -5, INF, 3]]))
case("InTopKV2, ties", lambda op, x, y: call(op, x, y, 1), np.float32([[1, 1, 0], [1, 2, 3], [INF, 0, 1], [1, 2, 3]]),
     np.int32([1, 1, 0, 3]))
case("NthElement, from the top", lambda op, x: call(op, x, 1, reverse=True), ROWS)
for kind, others in {"some": [3, 9], "all": [1, 3, 5]}.items():
    case("ListDiff, of " + kind, lambda op, x, y: joined(call(op, x, y)), np.int32([5, 3, 1, 5, 3]), np.int32(others))
for op in ("Unique", "UniqueWithCounts"):
    case(op + ", unsorted", lambda op, x: joined(call(op, x)), np.float32([5, -3, 5, 0, -3, 7, 5]))
    case(op + ", large", lambda op, x: tf.concat(call(op, x), 0), np.int32([16777217, 3, 16777216, 3]))
case("UnravelIndex, a scalar", lambda op, x: call(op, x[0], [3, 4, 5]), np.int32([37]))
case("UnravelIndex, large", lambda op, x: call(op, x, [5000, 7001]), np.int32([37, 33554433]))
case("FloorDiv, of the largest int64", call, np.int64([2 ** 63 - 1, -2 ** 63, 2 ** 62 + 5, -7, 2 ** 53 + 1, 6, 0]),
     np.int64([1, 3, -1000003, 2 ** 40, 7, -3, 5]))
case("ToBool, of a vector", call, np.float32([0, 0]))
case("ToBool, of zero", lambda op, x: call(op, x[0]), np.float32([0, 1]))
case("Reverse, two axes", lambda op, x: call(op, x, [True, True]), ROWS)
case("SparseMatMul, transposed", lambda op, x: call(op, x, noise(2, 6), transpose_a=True, transpose_b=True), ROWS)
case("BatchToSpace, cropped", lambda op, x: call(op, x, [[1, 2], [0, 3]], 3), noise(9, 2, 2, 2))
case("LinSpace, of one", lambda op, x: call(op, x[0], x[1], 1), np.float32([2, 5]))
add("GatherV2, of a matrix of words", lambda x: tf.equal(tf.gather([["a", "b"], ["c", "d"]], x), "c"), np.int32([1, 0]))
add("Loop, a list that is pushed to", lambda x: R.TensorListStack(input_handle=tf.while_loop(
    lambda at, _: at < 2, lambda at, items: (at + 1, R.TensorListPushBack(input_handle=items, tensor=x[at])),
    (0, call(R.EmptyTensorList, [3], -1, x.dtype)))[1], element_shape=[3], element_dtype=x.dtype), ROWS)

ENTRIES = np.int32([[0, 1], [0, 3], [2, 0], [2, 2]])
case("SparseToDense, fed", lambda op, x, y: call(op, small(y), np.int64([3, 4]), x, -1.5), ROWS[:4, 0], ENTRIES)
case("SparseToDense, of one value", lambda op, x, y: call(op, y, [5], x[0], 0.0), ROWS[0], np.int32([1, 4]))
case("SparseToDense, at one index", lambda op, x, y: call(op, y[1], [5], x[0], 0.0), ROWS[0], np.int32([1, 4]))
case("SparseToDense, of five axes", lambda op, x, y: call(op, y, [2] * 5, x, 0.0), ROWS[0, :1],
     np.int32([[1, 0, 1, 1, 0]]))
for kind, data in {"some": ROWS, "none": -abs(ROWS)}.items():
    add("SparseToDense, of " + kind, lambda x: tf.sparse.to_dense(tf.sparse.from_dense(tf.nn.relu(x)), 3), data)
    add("sparse embeddings, of " + kind, lambda x: tf.nn.safe_embedding_lookup_sparse(
        tf.constant(noise(4, 3)), tf.sparse.from_dense(tf.cast(tf.clip_by_value(x * 9, 0, 3), tf.int64))), data,
        floor=1e-6)
case("SparseFillEmptyRows, unordered", lambda op, x, y: joined(call(op, small(y), x, np.int64([4, 4]), 9.0)),
     ROWS[:4, 0], ENTRIES[::-1])
case("SparseReshape, fed", lambda op, y: joined(call(op, small(y), np.int64([3, 4]), np.int64([2, -1, 3]))), ENTRIES)
case("SparseTensorDenseAdd, repeated", lambda op, x, y: call(op, y, x[:4, 0], [6, 3], x), ROWS, ENTRIES // 2)
for a, b in ((False, False), (True, True)):
    case("SparseTensorDenseMatMul, repeated, adjoint %s" % a, lambda op, x, y, a=a, b=b: call(
        op, small(y), x[:4, 0], np.int64([3, 6]), x, a, b), ROWS, ENTRIES // 2)

STEPS = np.round(noise(9, 3, 4) * 2)
for kind, (logits, lengths) in {"ties": (STEPS, [9, 4, 0]), "all blank": (STEPS + np.float32([0, 0, 0, 99]), [9, 4, 7]),
                                "full": (noise(9, 3, 4), [9, 9, 9])}.items():
    for merges in (True, False):
        case("CTCGreedyDecoder, %s, merged %s" % (kind, merges),
             lambda op, x, y, merges=merges: joined(call(op, x, y, merges)), logits, np.int32(lengths))
    add("CTCGreedyDecoder, %s, as a dense tensor" % kind,
        lambda x, y: tf.sparse.to_dense(tf.nn.ctc_greedy_decoder(x, y)[0][0], -1), logits, np.int32(lengths))
case("CTCGreedyDecoder, blank first", lambda op, x: joined(call(op, x, [9, 9, 9], True, 0)[:3]), noise(9, 3, 4))
case("CTCLoss, with repeats merged", lambda op, x: call(
    op, x, np.int64([[0, 0], [0, 1], [1, 0], [2, 0]]), [1, 1, 0, 2], [9, 5, 7], True, False)[0], noise(9, 3, 4))

for align in ("RIGHT_LEFT", "LEFT_RIGHT"):
    case("MatrixDiagV3, a band, " + align, lambda op, x, align=align: call(op, x, [-1, 2], 3, 4, 7.0, align),
         noise(2, 4, 3))
    case("MatrixDiagPartV3, a band, " + align, lambda op, x, align=align: call(op, x, [-2, 1], 7.0, align),
         noise(2, 3, 4))
    case("MatrixSetDiagV3, a band, " + align, lambda op, x, y, align=align: call(op, x, y, [-1, 2], align),
         noise(2, 3, 4), noise(2, 4, 3))
for op in ("MatrixDiagV2", "MatrixDiagV3"):
    case(op + ", above", lambda op, x: call(op, x, 1, -1, -1, 0.0), ROWS)
    case(op + ", with a filler", lambda op, x: call(op, x, 0, -1, -1, 2.0), ROWS)
    case(op + ", oblong", lambda op, x: call(op, x, 0, 3, 5, 0.0), ROWS)
for op in ("MatrixSetDiagV2", "MatrixSetDiagV3"):
    case(op + ", below", lambda op, x: call(op, x, x[0] * 2, -1), ROWS)
case("MatrixSetDiag, tall", lambda op, x: call(op, x, x[0] * 2), ROWS)
case("MatrixDiag, infinite", call, np.float32([INF, 1, -2]))
case("MatrixInverse, with pivots", lambda op, x: call(op, x, adjoint=True),
     np.float32([[0, 2, 1], [1, 0, 3], [4, 1, 0]]))

PICTURES = noise(2, 7, 9, 3)
for size in ([4, 5], [13, 20]):
    for method in "area bicubic bilinear gaussian lanczos3 mitchellcubic".split():
        add("resize, %s to %s" % (method, size), lambda x, given=(size, method): tf.image.resize(
            x, *given, antialias=True), PICTURES, floor=1e-5)
    for option in ("align_corners", "half_pixel_centers", "name"):
        case("ResizeBicubic, to %s, %s" % (size, option), lambda op, x, size=size, option=option: call(
            op, x, size, **{option: option != "name" or None}), PICTURES, floor=1e-5)
COLOURS = np.concatenate([abs(noise(1, 2, 4, 3)) * 90, np.float32(np.indices((2, 2, 2)).T).reshape(1, 2, 4, 3)])
case("RGBToHSV, greys and pure colours", call, COLOURS)
case("HSVToRGB, greys and pure colours", call, np.minimum(COLOURS / 100 + (COLOURS == 1), 1))
for amount in (-0.4, 0.9):
    case("AdjustHue, by %g" % amount, lambda op, x, amount=amount: call(op, x, amount), COLOURS, floor=1e-4)
case("AdjustHue, of negative pixels", lambda op, x: call(op, x, -0.7), COLOURS - 100, floor=1e-4)
case("AdjustSaturation, beyond 1", lambda op, x: call(op, x, 2.5), COLOURS, floor=1e-4)
case("Dilation2D, in strides", lambda op, x: call(op, x, noise(3, 2, 3), [1, 2, 3, 1], [1, 2, 1, 1], "SAME"), PICTURES)
for in_batch in (False, True):
    for padding in ("SAME", "VALID"):
        case("MaxPoolWithArgmax, ties, %s, batch %s" % (padding, in_batch), lambda op, x, given=(padding, in_batch):
             joined(call(op, x, [1, 3, 2, 1], [1, 2, 2, 1], given[0], tf.int64, given[1])), np.round(PICTURES) - 2)
for padding in ("SAME", "VALID"):
    case("MaxPoolWithArgmax, ties, as in SegNet, " + padding, lambda op, x, padding=padding: joined(
        call(op, x, [1, 2, 2, 1], [1, 2, 2, 1], padding, tf.int64, padding == "SAME")), np.round(PICTURES) - 2)
LIMITS = abs(noise(2, 2, 3, 4)).max((0, 1, 2))
case("FakeQuantWithMinMaxVarsPerChannel, of a kernel", lambda op, x: tf.nn.conv2d(
    x, call(op, noise(2, 2, 3, 4), -LIMITS, LIMITS, narrow_range=True), 1, "SAME"), PICTURES, floor=1e-5)
case("FakeQuantWithMinMaxVarsPerChannel, ties", lambda op, x: call(op, x, [0.0, -1], [255.0, 127 / 128]),
     np.float32([[0.5, 1 / 256], [2.5, 5 / 256], [-3, 9]]))
case("FakeQuantWithMinMaxVarsPerChannel, 4 bits", lambda op, x: call(op, x, [0.1, -1, -2], [2.1, 1.3, -0.4], 4, True),
     PICTURES)
case("NonMaxSuppressionV2, at the threshold", lambda op, x, y: call(op, x, y, 3, 0.5),
     np.float32([[0, 0, 1, 1], [0, 0, 1, 0.5], [2, 2, 3, 3]]), np.float32([0.9, 0.8, -0.7]))

SIGNAL = noise(2, 4, 8)
for op in ("Add", "AddV2", "Mul", "Sub"):
    case(op + ", complex and broadcast", lambda op, x: parts(call(op, tf.complex(x, -x * x), tf.complex(x[0, 0], 2.0))),
         SIGNAL)
for name, form in {"ExpandDims": lambda z: tf.expand_dims(z, -1), "Squeeze": lambda z: tf.squeeze(z[:1], -3),
                   "Reshape": lambda z: tf.reshape(z, [-1, 5]), "Transpose": lambda z: tf.transpose(z, [2, 0, 1]),
                   "StridedSlice": lambda z: z[..., 1:, ::2], "Pad": lambda z: tf.pad(z, [[0, 0], [1, 0], [0, 2]]),
                   "a constant": lambda z: z * (1 + 2j), "the output": None}.items():
    add("complex, " + name, lambda x, form=form: parts(form(tf.signal.rfft(x))) if form else tf.signal.rfft(x), SIGNAL,
        floor=1e-5)
case("Angle, on the axes", lambda op, x, y: call(op, tf.complex(x, y)), np.float32([0, 0, 0, -1, 1, -1]),
     np.float32([0, 1, -1, 0, 0, -1]))
for length in (4, 6, 16):
    case("IRFFT, of length %d" % length, lambda op, x, length=length: tf.signal.irfft(tf.signal.rfft(x), [length]),
         SIGNAL, floor=1e-5)
    case("RFFT2D, of length %d" % length, lambda op, x, length=length: parts(tf.signal.rfft2d(x, [4, length])), SIGNAL,
         floor=1e-5)
add("float64, with a constant that needs its digits",
    lambda x: tf.cast(x, tf.float64) + 1700000000.25 - 1700000003.5, np.float32([1.5]))

for name, attributes in {"found": {}, "unsigned": dict(signed_input=False, range_given=True, num_bits=4),
                         "narrow": dict(narrow_range=True, range_given=True, round_mode="HALF_UP")}.items():
    case("QuantizeAndDequantizeV2, " + name, lambda op, x, given=attributes: call(op, x, -0.6, 2.1, **given), SIGNAL)
case("QuantizeAndDequantizeV4, by rows", lambda op, x: call(op, x, [0.0] * 4, [0.0] * 4, axis=1), SIGNAL)
case("QuantizeAndDequantizeV3, by rows", lambda op, x: call(op, x, [-3.1, -0.2, 0, -1], [0.7, 1.3, 2.2, 1], 5, axis=1),
     SIGNAL)
case("QuantizeAndDequantizeV2, of zeros", lambda op, x: call(op, x, 0.0, 0.0), SIGNAL * 0)
case("DepthwiseConv2dNativeBackpropInput, in strides", lambda op, x: call(
    op, [2, 14, 17, 3], noise(4, 3, 3, 2), tf.concat([x, -x], 3), [1, 2, 2, 1], "SAME"), PICTURES, floor=1e-5)
for seed in (0, 7):
    for op, operands in {"RandomUniform": ([2, 4, 8], tf.float32), "RandomStandardNormal": ([8], tf.float32),
                         "RandomUniformInt": ([8], -3, 40), "Multinomial": (ROWS[:4], 8)}.items():
        add("seeded with %d and 3, %s" % (seed, op), lambda x, op=op, operands=operands, seed=seed: x + tf.cast(
            call(getattr(R, op), *operands, seed=seed, seed2=3), tf.float32), SIGNAL, floor=1e-5)
case("SparseFillEmptyRows, constant indices",
     lambda op, x: joined(call(op, np.int64(ENTRIES), x, np.int64([4, 4]), 9.0)), ROWS[:4, 0])
add("Where, of constant counts", lambda x: tf.gather(x, tf.where(
    tf.math.unsorted_segment_sum([1, 1, 1], [0, 2, 2], 4) > 0)), ROWS)
