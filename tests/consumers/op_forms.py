"""One small use of each op. A form takes x and y, which are [2, 4, 6, 4] and positive, of whichever dtype."""
import numpy as np
import tensorflow as tf

R = tf.raw_ops
ONES = [1, 1, 1, 1]
CODES = np.uint8([0, 9, 200, 255]).view(tf.quint8.as_numpy_dtype)
BOXES = np.float32([[0, 0, 0.5, 0.75], [0.25, 0.125, 1, 1]])


def weights(*shape, like=None):
    values = np.random.default_rng(sum(shape)).uniform(0.2, 1, shape)
    return tf.constant((values * 3 if like is not None and like.dtype.is_integer else values).astype(
        np.float32 if like is None else like.dtype.as_numpy_dtype))


def matrix(x):
    return tf.reshape(x, [48, 4])


def volume(x):
    return tf.reshape(x, [1, 2, 4, 6, 4])


def batch_norm(op):
    return lambda x, y: op(x=x, scale=weights(4), offset=weights(4), mean=weights(4), variance=weights(4),
                           is_training=False)[0]


def pool(op, name, rank=4):
    return lambda x, y: op(**{name: x if rank == 4 else volume(x)}, ksize=[1, *[2] * (rank - 2), 1], strides=[1] * rank,
                           padding="SAME")


def suppression(op, **more):
    def form(x, y):
        found = op(boxes=tf.concat([matrix(x)[:, :2], matrix(x)[:, :2] + matrix(y)[:, :2]], 1), scores=matrix(y)[:, 3],
                   max_output_size=3, iou_threshold=0.5, **more)
        return found if tf.is_tensor(found) else found[0]
    return form


def in_loop(x, y):
    def step(at, total, items):
        return at + 1, tf.reverse(total, [1]), items.write(at, tf.unstack(total)[0])
    source = tf.TensorArray(x.dtype, 2, element_shape=x.shape[1:]).unstack(x)
    items = tf.while_loop(lambda at, *_: at < 2, step, (0, y, tf.TensorArray(x.dtype, 2, element_shape=x.shape[1:])))[2]
    return tf.concat([items.stack(), [source.read(1)]], 0)


def block_lstm(op, **more):
    return lambda x, y: op(
        x=tf.reshape(x, [6, 8, 4]), seq_len_max=np.int64(6), cs_prev=weights(8, 3), h_prev=weights(8, 3),
        w=weights(7, 12) - 0.6, wci=weights(3), wcf=weights(3), wco=weights(3), b=weights(12), **more)[6]


FORMS = {name: lambda x, y, name=name: getattr(R, name)(x=x) for name in """
    Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Digamma Erf Erfc Exp Expm1 Floor Inv Invert IsFinite IsInf IsNan
    Lgamma Log Log1p LogicalNot Neg OnesLike Reciprocal Rint Round Rsqrt Sigmoid Sign Sin Sinh Sqrt Square Tan Tanh
    ZerosLike""".split()}
FORMS.update({name: lambda x, y, name=name: getattr(R, name)(features=x)
              for name in "Elu LeakyRelu Relu Relu6 Selu Softplus Softsign".split()})
FORMS.update({name: lambda x, y, name=name: getattr(R, name)(x=x, y=y[:1]) for name in """
    Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Div DivNoNan Equal FloorDiv FloorMod Greater GreaterEqual
    Less LessEqual LogicalAnd LogicalOr Maximum Minimum Mod Mul MulNoNan NotEqual RealDiv
    SquaredDifference Sub TruncateDiv TruncateMod Xdivy Xlog1py Xlogy""".split()})
FORMS.update({name: lambda x, y, name=name: getattr(R, name)(x=x, y=tf.constant([0, 1, 2, 5], x.dtype))
              for name in ("LeftShift", "RightShift")})
FORMS.update({name: lambda x, y, name=name: getattr(R, name)(input=x, axis=[1])
              for name in "All Any EuclideanNorm Max Mean Min Prod Sum".split()})
FORMS.update({name: lambda x, y, name=name: getattr(R, name)(input=x[::-1])
              for name in "Identity PreventGradient Rank Shape Size Snapshot StopGradient".split()})
FORMS.update({
    "AddN": lambda x, y: R.AddN(inputs=[x, y, x]),
    "AdjustContrastv2": lambda x, y: R.AdjustContrastv2(images=x, contrast_factor=0.5),
    "ArgMax": lambda x, y: R.ArgMax(input=x, dimension=3),
    "ArgMin": lambda x, y: R.ArgMin(input=x, dimension=3),
    "Assert": lambda x, y: tf.tuple([x[::-1]], control_inputs=[R.Assert(condition=tf.size(x) > 0, data=[x])])[0],
    "AvgPool": pool(R.AvgPool, "value"),
    "AvgPool3D": pool(R.AvgPool3D, "input", 5),
    "BatchMatMul": lambda x, y: R.BatchMatMul(x=x, y=y, adj_y=True),
    "BatchMatMulV2": lambda x, y: R.BatchMatMulV2(x=x, y=y[0], adj_y=True),
    "BatchMatMulV3": lambda x, y: R.BatchMatMulV3(x=x, y=y, adj_x=True, Tout=x.dtype),
    "BatchToSpaceND": lambda x, y: R.BatchToSpaceND(input=x, block_shape=[2, 1], crops=[[0, 1], [0, 0]]),
    "BiasAdd": lambda x, y: R.BiasAdd(value=x, bias=weights(4, like=x)),
    "Bitcast": lambda x, y: R.Bitcast(input=x, type=tf.int32),
    "BlockLSTM": block_lstm(R.BlockLSTM),
    "BlockLSTMV2": block_lstm(R.BlockLSTMV2, use_peephole=True, cell_clip=0.5),
    "BroadcastArgs": lambda x, y: R.BroadcastArgs(s0=x[0, 0, 0], s1=x[0, 0, 0]),
    "BroadcastTo": lambda x, y: R.BroadcastTo(input=x[:1], shape=[3, 4, 6, 4]),
    "Bucketize": lambda x, y: R.Bucketize(input=x, boundaries=[0.5, 2.5]),
    "Cast": lambda x, y: R.Cast(x=R.Cast(x=R.Cast(x=x, DstT=tf.float32) * 0.75, DstT=x.dtype), DstT=tf.int32),
    "CheckNumerics": lambda x, y: R.CheckNumerics(tensor=-x, message="m"),
    "ClipByValue": lambda x, y: R.ClipByValue(
        t=x, clip_value_min=weights(like=x), clip_value_max=tf.cast(3, x.dtype)),
    "ComplexAbs": lambda x, y: R.ComplexAbs(x=R.RFFT(input=x, fft_length=[4])),
    "Concat": lambda x, y: R.Concat(concat_dim=1, values=[x, y]),
    "ConcatV2": lambda x, y: R.ConcatV2(values=[x, y], axis=-1),
    "Conv2D": lambda x, y: R.Conv2D(input=x, filter=weights(3, 2, 4, 5), strides=[1, 2, 2, 1], padding="SAME"),
    "Conv2DBackpropInput": lambda x, y: R.Conv2DBackpropInput(
        input_sizes=[2, 8, 12, 3], filter=weights(3, 3, 3, 4), out_backprop=x, strides=[1, 2, 2, 1], padding="SAME"),
    "Conv3D": lambda x, y: R.Conv3D(input=volume(x), filter=weights(2, 2, 2, 4, 3), strides=[1] * 5, padding="SAME"),
    "Conv3DBackpropInputV2": lambda x, y: R.Conv3DBackpropInputV2(
        input_sizes=[1, 4, 8, 12, 3], filter=weights(2, 2, 2, 3, 4), out_backprop=volume(x), strides=[1, 2, 2, 2, 1],
        padding="SAME"),
    "CropAndResize": lambda x, y: R.CropAndResize(image=x, boxes=BOXES, box_ind=[0, 1], crop_size=[3, 3]),
    "Cumprod": lambda x, y: R.Cumprod(x=x, axis=1),
    "Cumsum": lambda x, y: R.Cumsum(x=x, axis=1, exclusive=True),
    "DepthToSpace": lambda x, y: R.DepthToSpace(input=x, block_size=2),
    "DepthwiseConv2dNative": lambda x, y: R.DepthwiseConv2dNative(input=x, filter=weights(3, 3, 4, 2), strides=ONES,
                                                                  padding="SAME"),
    "Dequantize": lambda x, y: x * R.Dequantize(input=tf.constant(CODES, tf.quint8), min_range=-0.7,
                                                max_range=1.1, mode="MIN_FIRST"),
    "Dilation2D": lambda x, y: R.Dilation2D(input=x, filter=weights(2, 2, 4), strides=ONES, rates=ONES, padding="SAME"),
    "Einsum": lambda x, y: R.Einsum(inputs=[x, y], equation="abcd,aecd->acbe"),
    "EnsureShape": lambda x, y: R.EnsureShape(input=x[::-1], shape=x.shape),
    "ExpandDims": lambda x, y: R.ExpandDims(input=x, axis=1),
    "ExtractImagePatches": lambda x, y: R.ExtractImagePatches(images=x, ksizes=[1, 2, 3, 1], strides=[1, 2, 2, 1],
                                                              rates=ONES, padding="SAME"),
    "FakeQuantWithMinMaxArgs": lambda x, y: R.FakeQuantWithMinMaxArgs(inputs=x, min=-1, max=3),
    "FakeQuantWithMinMaxVars": lambda x, y: R.FakeQuantWithMinMaxVars(inputs=x, min=-1.0, max=3.0),
    "Fill": lambda x, y: R.Fill(dims=[2, 3], value=x[0, 0, 0, 0]),
    "FusedBatchNorm": batch_norm(R.FusedBatchNorm),
    "FusedBatchNormV2": batch_norm(R.FusedBatchNormV2),
    "FusedBatchNormV3": batch_norm(R.FusedBatchNormV3),
    "GRUBlockCell": lambda x, y: R.GRUBlockCell(x=matrix(x), h_prev=matrix(y), w_ru=weights(8, 8) - 0.6,
                                                w_c=weights(8, 4) - 0.6, b_ru=weights(8), b_c=weights(4))[3],
    "Gather": lambda x, y: R.Gather(params=x, indices=[1, 0, 1]),
    "GatherNd": lambda x, y: R.GatherNd(params=x, indices=[[1, 2], [0, 3]]),
    "GatherV2": lambda x, y: R.GatherV2(params=x, indices=[[3, 0]], axis=2),
    "IdentityN": lambda x, y: R.IdentityN(input=[x, x[::-1]])[1],
    "If": lambda x, y: tf.cond(tf.cast(x[0, 0, 0, 0], tf.float32) > 0.5, lambda: tf.reverse(x, [1]), lambda: y),
    "ImageProjectiveTransformV3": lambda x, y: R.ImageProjectiveTransformV3(
        images=x, transforms=[[1.0, 0, 1, 0, 1, 0, 0, 0]], output_shape=[4, 6], fill_value=0.0,
        interpolation="NEAREST"),
    "L2Loss": lambda x, y: R.L2Loss(t=x),
    "LRN": lambda x, y: R.LRN(input=x, depth_radius=1),
    "LSTMBlockCell": lambda x, y: R.LSTMBlockCell(
        x=matrix(x), cs_prev=matrix(y), h_prev=matrix(y), w=weights(8, 16) - 0.6, wci=weights(4), wcf=weights(4) - 1,
        wco=weights(4) * 2, b=weights(16), use_peephole=True, cell_clip=0.7)[6],
    "LogSoftmax": lambda x, y: R.LogSoftmax(logits=matrix(x)),
    "MatMul": lambda x, y: R.MatMul(a=matrix(x), b=weights(4, 3, like=x)),
    "MatrixBandPart": lambda x, y: R.MatrixBandPart(input=x, num_lower=-1, num_upper=0),
    "MatrixDiagV3": lambda x, y: tf.linalg.diag(matrix(x)),
    "MaxPool": pool(R.MaxPool, "input"),
    "MaxPool3D": pool(R.MaxPool3D, "input", 5),
    "MaxPoolV2": pool(R.MaxPoolV2, "input"),
    "MirrorPad": lambda x, y: R.MirrorPad(input=x, paddings=[[0, 0], [1, 2], [2, 1], [0, 0]], mode="SYMMETRIC"),
    "NonMaxSuppressionV3": suppression(R.NonMaxSuppressionV3, score_threshold=0.0),
    "NonMaxSuppressionV4": suppression(R.NonMaxSuppressionV4, score_threshold=0.0, pad_to_max_output_size=True),
    "NonMaxSuppressionV5": suppression(R.NonMaxSuppressionV5, score_threshold=0.0, soft_nms_sigma=0.0),
    "OneHot": lambda x, y: R.OneHot(indices=tf.cast(matrix(y), tf.int32), depth=3, on_value=tf.cast(1, x.dtype),
                                    off_value=tf.cast(0, x.dtype)),
    "Pack": lambda x, y: R.Pack(values=[x, y], axis=1),
    "Pad": lambda x, y: R.Pad(input=x, paddings=[[0, 0], [1, 2], [2, 1], [0, 1]]),
    "PadV2": lambda x, y: R.PadV2(
        input=x, paddings=[[0, 0], [1, 2], [2, 1], [0, 0]], constant_values=tf.cast(1, x.dtype)),
    # A larger exponent would overflow on hard integers.
    "Pow": lambda x, y: R.Pow(x=x, y=y[:1] % 2 if x.dtype.is_integer else y[:1]),
    "Range": lambda x, y: R.Range(
        start=x[0, 0, 0, 0], limit=x[0, 0, 0, 0] + tf.cast(4.5, x.dtype), delta=tf.cast(2, x.dtype)),
    "Reshape": lambda x, y: R.Reshape(tensor=x, shape=[-1, 8]),
    "ResizeBicubic": lambda x, y: R.ResizeBicubic(images=x, size=[7, 9]),
    "ResizeBilinear": lambda x, y: R.ResizeBilinear(images=x, size=[7, 9], half_pixel_centers=True),
    "ResizeNearestNeighbor": lambda x, y: R.ResizeNearestNeighbor(images=x, size=[8, 12], half_pixel_centers=True),
    "ReverseSequence": lambda x, y: R.ReverseSequence(input=x, seq_lengths=np.int32([2, 4]), seq_dim=1),
    "ReverseV2": lambda x, y: R.ReverseV2(tensor=x, axis=[1]),
    "Roll": lambda x, y: R.Roll(input=x, shift=[1, -2], axis=[1, 2]),
    "ScatterNd": lambda x, y: R.ScatterNd(indices=[[2], [0]], updates=x, shape=[3, 4, 6, 4]),
    "SegmentSum": lambda x, y: R.SegmentSum(data=x, segment_ids=[0, 0]),
    "Select": lambda x, y: R.Select(condition=tf.cast(x, tf.float32) > 0.7, x=x, y=y),
    "SelectV2": lambda x, y: R.SelectV2(condition=tf.cast(x[:1], tf.float32) > 0.7, t=x, e=y),
    "ShapeN": lambda x, y: R.ShapeN(input=[x, x[0]])[1],
    "Slice": lambda x, y: R.Slice(input=x, begin=[0, 1, 2, 0], size=[-1, 2, 3, 2]),
    "Softmax": lambda x, y: R.Softmax(logits=x),
    "SoftmaxCrossEntropyWithLogits": lambda x, y: R.SoftmaxCrossEntropyWithLogits(
        features=matrix(x), labels=matrix(y))[0],
    "SpaceToBatchND": lambda x, y: R.SpaceToBatchND(input=x, block_shape=[2, 2], paddings=[[1, 1], [0, 2]]),
    "SpaceToDepth": lambda x, y: R.SpaceToDepth(input=x, block_size=2),
    "SparseSoftmaxCrossEntropyWithLogits": lambda x, y: R.SparseSoftmaxCrossEntropyWithLogits(
        features=matrix(x), labels=tf.cast(matrix(y)[:, 0], tf.int32))[0],
    "Split": lambda x, y: R.Split(axis=2, value=x, num_split=3)[1],
    "SplitV": lambda x, y: R.SplitV(value=x, size_splits=[1, -1], axis=2, num_split=2)[1],
    "Squeeze": lambda x, y: R.Squeeze(input=x[:1], axis=[0]),
    "StridedSlice": lambda x, y: x[1, ::2, 1:5],
    "StridedSlice, new axis": lambda x, y: x[:, None, ..., 1:],
    "StridedSlice, new axis and index": lambda x, y: x[1, :, None, 1:5],
    "StridedSlice, backwards": lambda x, y: x[:, ::-1, 4:0:-1],
    "StridedSlice, backwards in strides": lambda x, y: x[:, ::-2],
    "StridedSlice, backwards and index": lambda x, y: x[-1, ::-1],
    "StridedSlice, all at once": lambda x, y: x[1, ::-2, None, 1:5],
    "LRN, with a bias": lambda x, y: R.LRN(input=x, depth_radius=1, bias=2, alpha=0.5, beta=0.75),
    "Split, all taken": lambda x, y: tf.concat(R.Split(axis=2, value=x, num_split=3)[::-1], 1),
    "Erf, in GELU": lambda x, y: 0.5 * x * (1 + tf.math.erf(x / 1.4142135623730951)),
    "Erfc, in GELU": lambda x, y: tf.nn.gelu(x),
    "Transpose, rank 6": lambda x, y: tf.transpose(tf.reshape(x, [2, 2, 2, 3, 2, 4]), [0, 1, 3, 2, 4, 5]),
    "Transpose, rank 7": lambda x, y: tf.transpose(tf.reshape(x, [2, 2, 2, 3, 2, 2, 2]), [6, 1, 3, 2, 5, 4, 0]),
    "Mul, rank 5": lambda x, y: volume(x) * volume(y)[:, :1],
    "RealDiv, rank 5": lambda x, y: volume(x) / volume(y)[:, :1],
    "Maximum, rank 5": lambda x, y: tf.maximum(volume(x), volume(y)[:, :1]),
    "Greater, rank 5": lambda x, y: volume(x) > volume(y)[:, :1],
    "Softmax, rank 5": lambda x, y: tf.nn.softmax(volume(x)),
    "Conv2D, dilated": lambda x, y: R.Conv2D(input=x, filter=weights(2, 2, 4, 5), strides=ONES, dilations=[1, 2, 3, 1],
                                             padding="SAME"),
    "Conv2D, grouped": lambda x, y: R.Conv2D(input=x, filter=weights(2, 2, 2, 6), strides=ONES, padding="SAME"),
    "Conv2D, explicit": lambda x, y: tf.nn.conv2d(x, weights(2, 2, 4, 5), 1, [[0, 0], [1, 2], [0, 1], [0, 0]]),
    "FusedBatchNormV3, in training": lambda x, y: tf.compat.v1.nn.fused_batch_norm(x, weights(4), weights(4))[0],
    "MaxPool, over channels": lambda x, y: R.MaxPool(
        input=x, ksize=[1, 1, 1, 2], strides=[1, 1, 1, 2], padding="VALID"),
    "ResizeBilinear, corners": lambda x, y: R.ResizeBilinear(images=x, size=[7, 9], align_corners=True),
    "ResizeBilinear, plain": lambda x, y: R.ResizeBilinear(images=x, size=[3, 9]),
    "ResizeBilinear, down": lambda x, y: R.ResizeBilinear(images=x, size=[3, 2], half_pixel_centers=True),
    "ResizeNearestNeighbor, corners": lambda x, y: R.ResizeNearestNeighbor(images=x, size=[7, 9], align_corners=True),
    "ResizeNearestNeighbor, plain": lambda x, y: R.ResizeNearestNeighbor(images=x, size=[7, 9]),
    "ResizeNearestNeighbor, uneven": lambda x, y: R.ResizeNearestNeighbor(
        images=x, size=[7, 5], half_pixel_centers=True),
    "GatherV2, batched": lambda x, y: tf.gather(x, [[1, 0], [3, 3]], batch_dims=1),
    "MirrorPad, reflecting": lambda x, y: tf.pad(x, [[0, 0], [1, 2], [2, 1], [0, 0]], "REFLECT"),
    "Einsum, of one": lambda x, y: R.Einsum(inputs=[x], equation="abcd->db"),
    "Einsum, with an ellipsis": lambda x, y: R.Einsum(inputs=[x, weights(4, 3, like=x)], equation="...d,de->...e"),
    "Merge": lambda x, y: R.Merge(inputs=[side[::step] for side, step in zip(
        R.Switch(data=x, pred=tf.cast(y[0, 0, 0, 0], tf.float32) > 0.5), (1, -1))])[0],
    "TensorScatterAdd": lambda x, y: R.TensorScatterAdd(tensor=x, indices=[[1], [1]], updates=y),
    "TensorScatterUpdate": lambda x, y: R.TensorScatterUpdate(tensor=x, indices=[[1]], updates=y[:1]),
    "Tile": lambda x, y: R.Tile(input=x, multiples=[1, 2, 1, 3]),
    "TopKV2": lambda x, y: R.TopKV2(input=x, k=2)[0],
    "Transpose": lambda x, y: R.Transpose(x=x, perm=[2, 0, 3, 1]),
    "Unique": lambda x, y: R.Unique(x=matrix(x)[:, 0])[0],
    "Unpack": lambda x, y: R.Unpack(value=x, num=4, axis=1)[2],
    "UnsortedSegmentMax": lambda x, y: R.UnsortedSegmentMax(data=x, segment_ids=[0, 0], num_segments=1),
    "UnsortedSegmentSum": lambda x, y: R.UnsortedSegmentSum(data=x, segment_ids=[1, 0], num_segments=3),
    "Where": lambda x, y: R.Where(condition=x),
    "While": in_loop,
})
