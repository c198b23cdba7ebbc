"""One valid use of each type of layer: its type and opset, operands, attributes, and number of outputs."""
from typing import NamedTuple

import numpy as np


class Operand(NamedTuple):
    """A Const if it has values, else a Parameter."""
    type: str
    shape: tuple
    values: object = None


class Case(NamedTuple):
    type: str
    opset: int
    operands: tuple
    attributes: dict
    outputs: int


def fed(*shape, type="f32"):
    return Operand(type, shape)


def ints(values):
    return Operand("i64", np.shape(values), values)


def reals(values):
    return Operand("f32", np.shape(values), values)


def cases(types, opset, *operands, outputs=1, **attributes):
    return [Case(type, opset, operands, attributes, outputs) for type in types.split()]


IMAGE = fed(2, 4, 6, 8)
FLAGS = fed(2, 3, type="boolean")
COUNTS = fed(2, 3, type="i32")
WINDOW = dict(strides="2,1", pads_begin="1,0", pads_end="1,2", auto_pad="explicit")
FILTER = dict(WINDOW, dilations="1,2")
RESIZE = dict(mode="nearest", pads_begin="0,0,0,0", pads_end="0,0,1,0")
CELL = dict(hidden_size=5, activations="sigmoid,tanh,tanh", clip=0)
SEQUENCE = dict(CELL, direction="bidirectional")
LENGTHS = fed(2, type="i32")
BOXES = (fed(2, 9, 4), fed(2, 3, 9), ints(2), reals(0.5), reals(0.1))
PRIORS = dict(step=16, offset=0.5, variance="0.1,0.1,0.2,0.2", clip=0)

ELEMENTWISE = [
    *cases("Abs Acos Asin Atan Ceiling Cos Cosh Erf Exp Floor Log Negative Sign Sin Sinh Sqrt Tan Tanh Relu Sigmoid", 1,
           IMAGE),
    *cases("Acosh Asinh Atanh HSigmoid HSwish Mish SoftPlus SoftSign IsFinite IsInf IsNaN Identity", 16, IMAGE),
    *cases("Gelu", 2, IMAGE), *cases("Gelu", 7, IMAGE, approximation_mode="TANH"),
    *cases("Elu", 1, IMAGE, alpha=0.1), *cases("Clamp", 1, IMAGE, min=-1, max=6),
    *cases("Round", 5, IMAGE, mode="half_to_even"), *cases("Swish", 4, IMAGE, reals(1.5)),
    *cases("Selu", 1, IMAGE, reals([1.5]), reals([1.1])), *cases("HardSigmoid", 1, IMAGE, reals(0.2), reals(0.5)),
    *cases("PRelu", 1, IMAGE, fed(4)), *cases("Softmax LogSoftmax", 8, IMAGE, axis=2),
    *cases("Convert", 1, IMAGE, destination_type="i32"), *cases("ConvertLike", 1, IMAGE, COUNTS),
    *cases("LogicalNot", 1, FLAGS), *cases("BitwiseNot", 13, COUNTS),
    *cases("Add Subtract Multiply Divide Power Mod FloorMod SquaredDifference Maximum Minimum Equal NotEqual Less "
           "LessEqual Greater GreaterEqual", 2, fed(2, 1, 3), fed(4, 1), auto_broadcast="numpy"),
    *cases("LogicalAnd LogicalOr LogicalXor", 1, FLAGS, FLAGS, auto_broadcast="none"),
    *cases("BitwiseAnd BitwiseOr BitwiseXor BitwiseLeftShift BitwiseRightShift", 15, COUNTS,
           ints(1)._replace(type="i32"),
           auto_broadcast="numpy"),
    *cases("Select", 1, FLAGS, fed(3), fed(4, 1, 1), auto_broadcast="numpy"),
    *cases("FakeQuantize", 1, IMAGE, *[reals(0.0), reals(1.0)] * 2, levels=256, auto_broadcast="numpy"),
    *cases("BatchNormInference", 5, IMAGE, *[fed(4)] * 4, epsilon=0.01),
    *cases("BatchNormInference", 1, fed(4), fed(4), IMAGE, fed(4), fed(4), epsilon=0.01),
    *cases("MVN", 2, IMAGE, eps=0.01, across_channels=0, normalize_variance=1, reduction_axes="2,3"),
    *cases("MVN", 6, IMAGE, ints([2, 3]), eps=0.01, normalize_variance=1, eps_mode="INSIDE_SQRT"),
    *cases("NormalizeL2", 1, IMAGE, ints([1]), eps=0.01, eps_mode="add"),
    *cases("LRN", 1, IMAGE, ints([1]), alpha=0.1, beta=0.75, bias=1, size=3),
    *cases("GroupNormalization", 12, IMAGE, fed(4), fed(4), num_groups=2, epsilon=0.01),
    *cases("ReduceSum ReduceProd ReduceMin ReduceMax ReduceMean ReduceL1 ReduceL2", 4, IMAGE, ints([1, -1]),
           keep_dims=0),
    *cases("ReduceLogicalAnd ReduceLogicalOr", 1, FLAGS, ints(0), keep_dims="true"),
    *cases("CumSum", 3, IMAGE, ints(1)), *cases("Bucketize", 3, IMAGE, fed(5), output_type="i32"),
    *cases("ShapeOf", 1, IMAGE), *cases("ShapeOf NonZero", 3, IMAGE, output_type="i32"),
    *cases("RandomUniform", 8, ints([2, 3]), reals(0.0), reals(1.0), output_type="f32", op_seed=1, global_seed=1),
    *cases("Multinomial", 13, fed(2, 5), ints(3), convert_type="i32", with_replacement=1, log_probs=0),
]

ARRAYS = [
    *cases("Reshape", 1, IMAGE, ints([0, -1, 3]), special_zero="true"),
    *cases("Squeeze", 1, fed(2, 1, 3), ints([1])), *cases("Unsqueeze", 1, IMAGE, ints([0, -1])),
    *cases("Transpose", 1, IMAGE, ints([3, 0, 2, 1])), *cases("Concat", 1, IMAGE, fed(2, 1, 6, 8), axis=-3),
    *cases("Split", 1, IMAGE, ints(2), num_splits=3, outputs=3),
    *cases("VariadicSplit", 1, IMAGE, ints(3), ints([3, -1]), outputs=2),
    *cases("StridedSlice", 1, IMAGE, ints([1, 0]), ints([2, 3]), ints([1, 2]), begin_mask="0,1", end_mask="0,0",
           new_axis_mask="0,0", shrink_axis_mask="1,0", ellipsis_mask="0,0"),
    *cases("Slice", 8, IMAGE, ints([-1]), ints([0]), ints([-2]), ints([3])),
    *cases("Broadcast", 3, fed(3, 1), ints([2, 1, 4]), mode="bidirectional"),
    *cases("Broadcast", 1, fed(3, 1), ints([2, 3, 4]), ints(0), mode="numpy"),
    *cases("Tile", 1, fed(2, 3), ints([2, 1, 3])),
    *cases("Pad", 12, fed(2, 3), ints([1, -1]), ints([0, 4]), reals(0.0), pad_mode="constant"),
    *cases("Reverse", 1, IMAGE, ints([1]), mode="index"), *cases("Roll", 7, IMAGE, ints([1]), ints([2])),
    *cases("ReverseSequence", 1, IMAGE, LENGTHS, batch_axis=0, seq_axis=1),
    *cases("ShuffleChannels", 3, IMAGE, axis=1, group=2),
    *cases("SpaceToDepth DepthToSpace", 1, fed(1, 8, 2, 4, 6), block_size=2, mode="blocks_first"),
    *cases("SpaceToBatch BatchToSpace", 2, fed(4, 3, 6), ints([1, 2, 2]), ints([0, 1, 0]), ints([0, 0, 2])),
    *cases("Gather", 1, IMAGE, COUNTS, ints(1)), *cases("Gather", 8, IMAGE, COUNTS, ints([2]), batch_dims=1),
    *cases("GatherND", 5, IMAGE, fed(2, 4, 5, 1, type="i32"), batch_dims=2),
    *cases("GatherND", 8, IMAGE, fed(2, 4, 5, 1, type="i32"), batch_dims=2),
    *cases("GatherElements", 6, fed(2, 5), COUNTS, axis=1),
    *cases("ScatterUpdate", 3, fed(5, 3), ints([0, 2]), fed(2, 3), ints(0)),
    *cases("ScatterElementsUpdate", 3, fed(2, 5), COUNTS, fed(2, 3), ints(1)),
    *cases("ScatterNDUpdate", 4, fed(5, 3), fed(2, 1, type="i32"), fed(2, 3)),
    *cases("OneHot", 1, COUNTS, ints(4), reals(1.0), reals(0.0), axis=1),
    *cases("Range", 1, ints(9), ints(2), ints(-3)), *cases("Range", 4, ints(0), reals(5.0), ints(2), output_type="i32"),
    *cases("TopK", 11, IMAGE, ints(3), axis=2, mode="max", sort="value", index_element_type="i64", outputs=2),
    *cases("Unique", 10, IMAGE, ints(1), sorted=1, index_element_type="i32", count_element_type="i64", outputs=4),
    *cases("Eye", 9, ints(2), ints(3), ints(0), ints([4]), output_type="f32"),
]

WINDOWS = [
    *cases("Convolution", 1, IMAGE, fed(5, 4, 3, 3), **FILTER),
    *cases("GroupConvolution", 1, IMAGE, fed(2, 3, 2, 3, 3), **FILTER),
    *cases("ConvolutionBackpropData", 1, IMAGE, fed(4, 5, 3, 3), output_padding="1,0", **FILTER),
    *cases("GroupConvolutionBackpropData", 1, IMAGE, fed(2, 2, 3, 3, 3), output_padding="0,0", **FILTER),
    *cases("DeformableConvolution", 1, IMAGE, fed(2, 18, 3, 6), fed(5, 4, 3, 3), group=1, deformable_group=1, **FILTER),
    *cases("MaxPool AvgPool", 1, IMAGE, kernel="3,3", rounding_type="ceil", **WINDOW),
    *cases("MaxPool", 14, fed(1, 1, 5, 5), kernel="2,2", strides="2,2", dilations="1,1", pads_begin="1,1",
           pads_end="1,1",
           rounding_type="ceil_torch", index_element_type="i32", axis=0, outputs=2),
    *cases("MaxPool", 8, IMAGE, kernel="2,2", index_element_type="i64", axis=0, outputs=2, **FILTER),
    *cases("AdaptiveAvgPool", 8, IMAGE, ints([2, 3])),
    *cases("AdaptiveMaxPool", 8, IMAGE, ints([2, 3]), index_element_type="i32", outputs=2),
    *cases("Interpolate", 1, IMAGE, ints([9, 4]), axes="2,3", mode="linear"),
    *cases("Interpolate", 4, IMAGE, ints([9, 4]), reals([1.5, 0.5]), ints([2, 3]), shape_calculation_mode="sizes",
           **RESIZE),
    *cases("Interpolate", 11, IMAGE, reals([1.5, 0.5]), ints([2, 3]), shape_calculation_mode="scales", **RESIZE),
    *cases("GridSample", 9, IMAGE, fed(2, 3, 5, 2)),
    *cases("ExtractImagePatches", 3, IMAGE, sizes="2,3", strides="2,1", rates="1,2", auto_pad="valid"),
]

SEQUENCES = [
    *cases("MatMul", 1, IMAGE, fed(5, 8), transpose_a="false", transpose_b="true"),
    *cases("Einsum", 7, fed(1, 3, 4), fed(2, 4, 5), equation="bij,bjk->bik"),
    *cases("Einsum", 7, fed(), equation="->"),
    *cases("Einsum", 7, fed(2, 5, 4), fed(4, 3), equation="...zj,ja"),
    *cases("ScaledDotProductAttention", 13, IMAGE, fed(2, 1, 3, 8), fed(2, 1, 3, 5), causal="true"),
    *cases("LSTMCell", 4, fed(2, 3), fed(2, 5), fed(2, 5), fed(20, 3), fed(20, 5), fed(20), outputs=2, **CELL),
    *cases("GRUCell", 3, fed(2, 3), fed(2, 5), fed(15, 3), fed(15, 5), fed(15), **CELL),
    *cases("RNNCell", 1, fed(2, 3), fed(2, 5), fed(5, 3), fed(5, 5), fed(5), **CELL),
    *cases("LSTMSequence", 5, fed(2, 7, 3), *[fed(2, 2, 5)] * 2, LENGTHS, fed(2, 20, 3), fed(2, 20, 5), fed(2, 20),
           outputs=3, **SEQUENCE),
    *cases("GRUSequence", 5, fed(2, 7, 3), fed(2, 2, 5), LENGTHS, fed(2, 15, 3), fed(2, 15, 5), fed(2, 15), outputs=2,
           **SEQUENCE),
    *cases("RNNSequence", 5, fed(2, 7, 3), fed(2, 2, 5), LENGTHS, fed(2, 5, 3), fed(2, 5, 5), fed(2, 5), outputs=2,
           **SEQUENCE),
    *cases("CTCGreedyDecoder", 1, fed(7, 2, 5), fed(7, 2), ctc_merge_repeated=1),
    *cases("CTCGreedyDecoderSeqLen", 6, fed(2, 7, 5), LENGTHS, ints([4]), classes_index_type="i64",
           sequence_length_type="i32", outputs=2),
    *cases("CTCLoss", 4, fed(2, 3, 5), LENGTHS, COUNTS, LENGTHS),
    *cases("GatherTree", 1, fed(7, 2, 3), fed(7, 2, 3), fed(2), fed()),
    *cases("EmbeddingBagOffsetsSum", 3, fed(9, 4), ints([0, 1, 2]), ints([0, 2])),
    *cases("EmbeddingBagPackedSum", 3, fed(9, 4), COUNTS),
    *cases("EmbeddingSegmentsSum", 3, fed(9, 4), ints([0, 1]), ints([0, 2]), ints(3)),
    *cases("DFT IDFT IRDFT", 9, fed(3, 6, 8, 2), ints([0, -1]), ints([5, -1])), *cases("RDFT", 9, IMAGE, ints([1, 3])),
]

DETECTORS = [
    *cases("PriorBox", 1, ints([3, 4]), ints([48, 64]), min_size="16,24", max_size="32,40", aspect_ratio="2,0.5,3",
           flip=1, **PRIORS),
    *cases("PriorBoxClustered", 1, ints([3, 4]), ints([48, 64]), width="8,9,10", height="8,9,10", **PRIORS),
    *cases("DetectionOutput", 8, fed(2, 12), fed(2, 6), fed(1, 2, 12), keep_top_k=5, top_k=9, normalized=1,
           share_location=1,
           nms_threshold=0.5, background_label_id=0, code_type="caffe.PriorBoxParameter.CORNER"),
    *cases("DetectionOutput", 1, fed(2, 12), fed(2, 6), fed(1, 2, 12), num_classes=2, keep_top_k=5, top_k=9,
           normalized=1,
           share_location=1, code_type="caffe.PriorBoxParameter.CORNER"),
    *cases("Proposal", 4, fed(2, 4, 3, 3), fed(2, 8, 3, 3), fed(3), base_size=16, pre_nms_topn=9, post_nms_topn=7,
           nms_thresh=0.5,
           feat_stride=16, min_size=1, ratio="1,2", scale="8", outputs=2),
    *cases("ROIPooling", 2, IMAGE, fed(7, 5), pooled_h=2, pooled_w=3, spatial_scale=1, method="max"),
    *cases("PSROIPooling", 1, fed(1, 8, 6, 6), fed(7, 5), output_dim=2, group_size=2, spatial_scale=1, mode="average"),
    *cases("ROIAlign", 3, IMAGE, fed(2, 4), LENGTHS, pooled_h=2, pooled_w=3, sampling_ratio=2, spatial_scale=1,
           mode="avg"),
    *cases("RegionYolo", 1, fed(1, 21, 3, 3), coords=4, classes=2, num=3, do_softmax=1, axis=1, end_axis=3),
    *cases("RegionYolo", 1, fed(1, 14, 3, 3), coords=4, classes=2, num=3, do_softmax=0, mask="0,1", axis=1, end_axis=3),
    *cases("ReorgYolo", 2, IMAGE, stride=2),
    *cases("NonMaxSuppression", 1, *BOXES), *cases("NonMaxSuppression", 4, *BOXES, output_type="i32"),
    *cases("NonMaxSuppression", 9, *BOXES, output_type="i32", outputs=3),
]

SLICE_MASKS = dict(begin_mask="0", end_mask="0", new_axis_mask="0", ellipsis_mask="0")
# Values at which the runtime's rules part from TensorFlow's, or from exact arithmetic.
CORNERS = [
    *(case for size, scale in ((640, 0.9), (10, 0.7), (100, 0.29), (3, 1 / 3), (1000, 1.001), (49, 3 / 7))
      for case in cases("Interpolate", 11, fed(1, 1, size, 4), reals([scale]), ints([2]), mode="nearest",
                        shape_calculation_mode="SCALES", pads_begin="0,0,0,0", pads_end="0,0,0,0")),
    *cases("Broadcast", 3, fed(3, 1), ints([1, 4]), mode="BIDIRECTIONAL"),
    *cases("ReduceSum ReduceMax", 1, fed(), ints([0]), keep_dims="false"),
    *cases("ReduceMean", 1, fed(), ints([-1]), keep_dims="false"),
    *cases("Softmax", 8, fed(), axis=0),
    *(case for size in (0, "2..10", "1..10", "?") for case in cases("Squeeze", 1, fed(size, 3), ints([0]))),
    *(case for size in (1, 4, "?") for case in cases("Squeeze", 15, fed(size, 3), ints([0]), allow_axis_skip="true")),
    *cases("Tile", 1, fed(2, 3), ints([-1, 1])),
    *cases("Tile", 1, fed(2, 3), ints([2, -5])),
    *cases("StridedSlice", 1, fed(5, 2), ints([1]), ints([2]), ints([-1]), shrink_axis_mask="1", **SLICE_MASKS),
    *(case for start in (-9, -6, -5, 9) for stop in (-100, 0) for case in (
        *cases("Slice", 8, fed(2, 5), ints([start]), ints([stop]), ints([-1]), ints([1])),
        *cases("StridedSlice", 1, fed(5, 2), ints([start]), ints([stop]), ints([-1]), shrink_axis_mask="0",
               **SLICE_MASKS))),
    *(case for bounds in ((0, 1, 0.01), (0, 0.3, 0.1), (0.5, 5.5, 1.9), (-0.5, -7.5, -1.5), (3, 1, 1))
      for type in ("f32", "i32") if type == "f32" or abs(bounds[2]) >= 1
      for case in cases("Range", 4, *map(reals, bounds), output_type=type)),
    *cases("TopK", 11, fed(2, 3), ints(5), outputs=2, axis=-1, mode="max", sort="value", index_element_type="i32"),
    *cases("Unsqueeze", 1, fed(2, 3), ints([0, 0])),
    *cases("Unsqueeze", 1, fed(2, 3), ints([-1, 1, -1])),
]

# Further opsets in which a type has another version that takes the same.
OTHER_OPSETS = {
    ("Gather", 8): [7], ("TopK", 11): [1, 3], ("Squeeze", 1): [15], ("Softmax", 8): [1],
    ("AvgPool", 1): [14, 16], ("ScatterElementsUpdate", 3): [12], ("ScatterNDUpdate", 4): [15],
    ("OneHot", 1): [16], ("NonMaxSuppression", 4): [3], ("NonMaxSuppression", 9): [5], ("ROIAlign", 3): [9],
    ("PriorBox", 1): [8], ("Pad", 12): [1], ("DeformableConvolution", 1): [8], ("LSTMCell", 4): [1],
}

ALL = ELEMENTWISE + ARRAYS + WINDOWS + SEQUENCES + DETECTORS
ALL += [case._replace(opset=opset) for case in ALL for opset in OTHER_OPSETS.get((case.type, case.opset), [])]
