"""More forms as in op_forms.py: segments, matrices, sparse tensors, special functions, images and gradients."""
import numpy as np
import tensorflow as tf

from op_forms import BOXES, FORMS, ONES, R, matrix, volume, weights

PLACES, EXTENT = np.int64([[0, 1], [0, 3], [2, 0], [2, 2]]), np.int64([3, 4])
WINDOW = dict(ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="VALID")


def define(names, form):
    """The form takes the op before x and y."""
    FORMS.update({name: lambda x, y, name=name: form(getattr(R, name.split(",")[0]), x, y)
                  for name in ([names] if "," in names else names.split())})


def call(op, *inputs, **attributes):
    """The raw ops take only keywords."""
    code = getattr(op, "__wrapped__", op).__code__
    return op(**dict(zip(code.co_varnames, inputs)), **attributes)


def joined(results):
    """All outputs of an op in one tensor."""
    flat = [tf.reshape(result, [-1]) for result in tf.nest.flatten(list(results))]
    is_mixed = len({result.dtype for result in flat}) > 1
    return tf.concat([tf.cast(result, tf.float32) if is_mixed else result for result in flat], 0)


def vector(x, count=4):
    return tf.reshape(x, [-1])[:count]


def number(value, like):
    return tf.constant(np.array(value).astype(like.dtype.as_numpy_dtype))


def integers(x):
    """From 0 to 3."""
    return tf.cast(tf.minimum(tf.abs(tf.cast(x, tf.float32)) * 4, 3), tf.int32)


def square(x):
    """Symmetric and positive definite."""
    rows = tf.reshape(x, [2, 24, 4])
    return tf.matmul(rows, rows, transpose_a=True) + 3 * np.eye(4, dtype=x.dtype.as_numpy_dtype)


def sparse(x):
    return PLACES, vector(x), EXTENT


def colours(x):
    return tf.minimum(tf.abs(x[..., :3]), 1)


def spectrum(x, y):
    return tf.complex(x, y)[:, :, :4]


def parts(z):
    return tf.stack([tf.math.real(z), tf.math.imag(z)])


define("""BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1 BesselK0 BesselK0e BesselK1 BesselK1e BesselY0
          BesselY1 Dawsn Erfinv Expint FresnelCos FresnelSin Ndtri PopulationCount Spence BiasAddGrad""",
       lambda op, x, y: call(op, x))
define("Copy CopyHost DebugGradientIdentity DebugIdentityV2 DeepCopy GuaranteeConst",
       lambda op, x, y: call(op, x[::-1]))
define("""ApproximateEqual Igamma Igammac NextAfter EluGrad InvGrad LeakyReluGrad ReciprocalGrad Relu6Grad ReluGrad
          RsqrtGrad SeluGrad SigmoidGrad SoftplusGrad SoftsignGrad SqrtGrad TanhGrad""",
       lambda op, x, y: call(op, x, y))
define("Betainc", lambda op, x, y: call(op, x, y, x))
define("Polygamma Zeta", lambda op, x, y: call(op, tf.ones_like(x) * 2, y))
define("BiasAddV1", lambda op, x, y: call(op, x, weights(4, like=x)))
define("CheckNumericsV2", lambda op, x, y: call(op, -x, ""))
define("PlaceholderWithDefault", lambda op, x, y: call(op, x[::-1], x.shape))
define("Cross", lambda op, x, y: call(op, x[..., :3], y[..., :3]))
define("CumulativeLogsumexp", lambda op, x, y: call(op, x, 1))
define("LinSpace", lambda op, x, y: call(op, x[0, 0, 0, 0], y[0, 0, 0, 0], 7))
define("ToBool", lambda op, x, y: call(op, x[0, 0, 0, 0]))
define("Empty", lambda op, x, y: tf.concat([vector(x), call(op, [4], x.dtype, init=True)], 0))

define("SegmentMax SegmentMean SegmentMin SegmentProd", lambda op, x, y: call(op, x[0], [0, 0, 1, 3]))
define("UnsortedSegmentMin UnsortedSegmentProd", lambda op, x, y: call(op, x[0], [1, 0, 1, 2], 3))
define("SparseSegmentMean SparseSegmentSqrtN SparseSegmentSum", lambda op, x, y: call(op, x[0], [3, 0, 3], [0, 0, 2]))
define("SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments SparseSegmentSumWithNumSegments",
       lambda op, x, y: call(op, x[0], [3, 0, 3], [0, 0, 2], 4))
define("TensorScatterMax TensorScatterMin TensorScatterSub ScatterNdNonAliasingAdd",
       lambda op, x, y: call(op, x, [[1], [1]], y))
define("InplaceAdd InplaceSub InplaceUpdate", lambda op, x, y: call(op, x[::-1], [1], y[:1]))
define("TensorStridedSliceUpdate", lambda op, x, y: call(op, x, [0, 1], [2, 4], [1, 2], y[:, :2]))
define("DynamicPartition", lambda op, x, y: tf.concat(call(op, x[0], [1, 0, 1, 1], 2), 0))
define("DynamicStitch ParallelDynamicStitch", lambda op, x, y: call(op, [[3, 0], [1, 2]], [x, y]))
define("ParallelConcat", lambda op, x, y: call(op, [x[:1], y[:1]], x.shape))
define("Bincount DenseBincount", lambda op, x, y: call(op, integers(vector(y, 20)), 5, vector(x, 20)))
define("HistogramFixedWidth", lambda op, x, y: call(op, x, number([0, 4], x), 8))
define("InvertPermutation", lambda op, x, y: call(op, tf.cast(tf.argsort(tf.cast(vector(x), tf.float32)), x.dtype)))
define("ListDiff", lambda op, x, y: joined(call(op, vector(x, 9), vector(x, 1))))
define("LowerBound UpperBound", lambda op, x, y: call(op, number([[0, 0.5, 2, 2, 3]] * 48, x), matrix(x)))
define("NthElement", lambda op, x, y: call(op, x, 1))
define("ApproxTopK", lambda op, x, y: call(op, matrix(x), 2)[0])
define("InTopK InTopKV2", lambda op, x, y: call(op, tf.cast(matrix(x), tf.float32), integers(matrix(y)[:, 0]), 2))
define("UniqueWithCounts", lambda op, x, y: joined(call(op, vector(x, 20))))
define("UniqueV2 UniqueWithCountsV2", lambda op, x, y: joined(call(op, vector(x, 20), [0])))
define("UnravelIndex", lambda op, x, y: call(op, tf.cast(integers(vector(x)), x.dtype), number([2, 3], x)))
define("Reverse", lambda op, x, y: call(op, x, [False, True, False, False]))
define("BatchToSpace", lambda op, x, y: call(op, tf.concat([x, y], 0), [[0, 1], [1, 0]], 2))
define("SpaceToBatch", lambda op, x, y: call(op, x, [[1, 1], [0, 2]], 2))
define("ConjugateTranspose", lambda op, x, y: call(op, x, [2, 0, 3, 1]))
define("DataFormatDimMap DataFormatVecPermute", lambda op, x, y: call(op, integers(vector(x))))
define("BroadcastGradientArgs", lambda op, x, y: joined(call(op, integers(vector(x)) + 1, [1])))
define("ConcatOffset", lambda op, x, y: joined(call(op, 0, [integers(vector(x, 1)), integers(vector(y, 1))])))
define("IsotonicRegression", lambda op, x, y: call(op, matrix(x))[0])

define("Diag", lambda op, x, y: call(op, vector(x)))
define("DiagPart", lambda op, x, y: call(op, matrix(x)[:4]))
define("MatrixDiag MatrixDiagPart", lambda op, x, y: call(op, x))
define("MatrixDiagV2", lambda op, x, y: call(op, x, 0, -1, -1, number(0, x)))
define("MatrixDiagPartV2 MatrixDiagPartV3", lambda op, x, y: call(op, x, 0, number(0, x)))
define("MatrixSetDiag", lambda op, x, y: call(op, x, y[:, :, 0]))
define("MatrixSetDiagV2 MatrixSetDiagV3", lambda op, x, y: call(op, x, y[:, :, 0], 0))
define("Cholesky MatrixInverse MatrixSquareRoot MatrixDeterminant MatrixLogarithm",
       lambda op, x, y: call(op, square(x)))
define("LogMatrixDeterminant", lambda op, x, y: joined(call(op, square(x))))
define("Eig", lambda op, x, y: tf.abs(call(op, square(x), tf.complex64)[0]))
define("Lu Qr SelfAdjointEigV2 Svd", lambda op, x, y: call(op, square(x))[0])
define("MatrixSolve MatrixTriangularSolve", lambda op, x, y: call(op, square(x), y[:, :, 0]))
define("MatrixSolveLs", lambda op, x, y: call(op, square(x), y[:, :, 0], np.float64(0)))
define("SparseMatMul", lambda op, x, y: call(op, matrix(x), weights(4, 3)))

define("SparseToDense", lambda op, x, y: call(op, PLACES, EXTENT, vector(x), number(1, x)))
define("SparseTensorDenseAdd", lambda op, x, y: call(op, *sparse(x), matrix(y)[:3]))
define("SparseTensorDenseMatMul", lambda op, x, y: call(op, *sparse(x), matrix(y)[:4]))
define("SparseFillEmptyRows", lambda op, x, y: joined(call(op, *sparse(x), number(1, x))[:3]))
define("SparseReorder", lambda op, x, y: joined(call(op, PLACES[::-1], vector(x), EXTENT)))
define("SparseReshape", lambda op, x, y: joined(call(
    op, tf.cast(integers(matrix(x)[:5, :2]), tf.int64), np.int64([4, 6]), np.int64([-1, 3]))))
define("SparseSlice", lambda op, x, y: joined(call(op, *sparse(x), np.int64([0, 1]), np.int64([3, 2]))))
define("SparseSoftmax", lambda op, x, y: call(op, *sparse(x)))
define("SparseReduceMax SparseReduceSum", lambda op, x, y: call(op, *sparse(x), [1]))
define("SparseDenseCwiseAdd SparseDenseCwiseDiv SparseDenseCwiseMul",
       lambda op, x, y: call(op, *sparse(x), matrix(y)[:3]))
define("RaggedRange", lambda op, x, y: joined(call(op, 0, integers(vector(x)), 1)))
define("RaggedTensorToTensor", lambda op, x, y: call(op, np.int64([3, 2]), vector(x), number(0, x),
                                                     [np.int64([0, 3, 3, 4])], ["ROW_SPLITS"]))
define("CTCGreedyDecoder", lambda op, x, y: joined(call(op, tf.reshape(x, [16, 3, 4]), [16, 9, 12], True)))
define("CTCBeamSearchDecoder", lambda op, x, y: joined(call(op, tf.reshape(x, [16, 3, 4]), [16, 9, 12], 3, 1)))
define("CTCLoss", lambda op, x, y: call(op, tf.reshape(x, [16, 3, 4]), np.int64([[0, 0], [0, 1], [1, 0], [2, 0]]),
                                        [1, 1, 0, 2], [16, 9, 12])[0])

define("Complex", lambda op, x, y: parts(call(op, x, y)))
define("Angle Imag Real", lambda op, x, y: call(op, R.RFFT(input=x, fft_length=[4])[..., 1:2]))
define("Conj FFT FFT2D FFT3D IFFT IFFT2D IFFT3D", lambda op, x, y: parts(call(op, spectrum(x, y))))
for suffix, lengths in {"": [4], "2D": [4, 4], "3D": [4, 4, 4]}.items():
    define("RFFT" + suffix, lambda op, x, y, lengths=lengths: parts(call(op, x[:, :, :4], lengths)))
    define("IRFFT" + suffix, lambda op, x, y, lengths=lengths: call(
        op, tf.signal.rfft3d(x[:, :, :4]) * tf.complex(2.0, 0.0), lengths))
define("AudioSpectrogram", lambda op, x, y: call(op, matrix(x), 8, 4))
define("Mfcc", lambda op, x, y: call(op, tf.abs(tf.reshape(x, [1, 1, 192]))[..., :129] + 1, 16000))

define("AdjustHue AdjustSaturation", lambda op, x, y: call(op, colours(x), 0.3))
define("HSVToRGB RGBToHSV", lambda op, x, y: call(op, colours(x)))
define("ResizeArea", lambda op, x, y: call(op, x, [3, 4]))
define("ScaleAndTranslate", lambda op, x, y: call(op, x, [3, 4], [0.75, 4 / 6], [0.0, 0.0]))
define("ImageProjectiveTransformV2", lambda op, x, y: call(op, x, [[1.0, 0, 1, 0, 1, 0, 0, 0]], [4, 6], "NEAREST"))
define("ExtractGlimpse ExtractGlimpseV2", lambda op, x, y: call(op, x, [2, 2], np.zeros((2, 2), "f")))
define("ExtractVolumePatches", lambda op, x, y: call(op, volume(x), [1, 2, 2, 2, 1], [1] * 5, "VALID"))
define("DrawBoundingBoxes", lambda op, x, y: call(op, x, BOXES[:, None]))
define("MaxPoolWithArgmax", lambda op, x, y: joined(call(op, x, **WINDOW)))
define("FractionalAvgPool FractionalMaxPool",
       lambda op, x, y: call(op, x, [1, 1.5, 1.5, 1], deterministic=True, seed=1)[0])
define("NonMaxSuppression", lambda op, x, y: call(op, tf.concat([matrix(x)[:, :2], matrix(x)[:, :2] + 0.7], 1),
                                                  matrix(y)[:, 3], 3))
define("NonMaxSuppressionV2", lambda op, x, y: call(op, tf.concat([matrix(x)[:, :2], matrix(x)[:, :2] + 0.7], 1),
                                                    matrix(y)[:, 3], 3, 0.5))
define("CombinedNonMaxSuppression", lambda op, x, y: call(
    op, tf.reshape(x, [2, 24, 1, 4]), tf.reshape(y, [2, 24, 4]), 2, 5, 0.5, 0.0)[1])
define("Conv", lambda op, x, y: call(op, x, weights(2, 2, 4, 3, like=x), ONES, "SAME"))
define("FusedPadConv2D", lambda op, x, y: call(op, x[:1], [[0, 0], [1, 1], [1, 1], [0, 0]], weights(2, 2, 4, 3),
                                               "REFLECT", ONES, "VALID"))
define("FakeQuantWithMinMaxVarsPerChannel", lambda op, x, y: call(op, x, [-1.0, 0, -0.3, -2], [3.0, 1.1, 0.9, 2.3]))
define("FakeQuantWithMinMaxVarsPerChannel, of weights", lambda op, x, y: matrix(x) @ call(
    op, weights(4, 3), [-1.0, -0.3, -2], [1.0, 0.9, 2.3], narrow_range=True))
define("QuantizeAndDequantizeV2 QuantizeAndDequantizeV4", lambda op, x, y: call(op, x, -1.1, 1.1, range_given=True))
define("QuantizeAndDequantizeV3", lambda op, x, y: call(op, x, -1.1, 1.1, 8))
define("QuantizeV2", lambda op, x, y: R.Dequantize(**dict(zip(
    ("input", "min_range", "max_range"), call(op, x, -1.0, 2.0, tf.quint8)))))

define("AvgPoolGrad", lambda op, x, y: call(op, [2, 8, 12, 4], x, **WINDOW))
define("MaxPoolGrad", lambda op, x, y: call(op, x, R.MaxPool(input=x, **WINDOW), y[:, :2, :3], **WINDOW))
define("Conv2DBackpropFilter", lambda op, x, y: call(op, x, [1, 1, 4, 4], y, ONES, "SAME"))
define("DepthwiseConv2dNativeBackpropInput", lambda op, x, y: call(op, x.shape, weights(3, 3, 4, 1), x, ONES, "SAME"))
define("StridedSliceGrad", lambda op, x, y: call(op, [3, 4, 6, 4], [1], [3], [1], x))
define("MirrorPadGrad", lambda op, x, y: call(op, x, [[0, 0], [1, 1], [1, 1], [0, 0]], "REFLECT"))
define("FusedResizeAndPadConv2D", lambda op, x, y: call(op, x[:1], [5, 7], [[0, 0], [1, 1], [1, 1], [0, 0]],
                                                        weights(2, 2, 4, 3), "REFLECT", ONES, "VALID"))
