"""Integers, booleans and vectors, for a consumer that has only matrices and images of floats."""
import numpy as np
import tensorflow as tf

from edge_control import CASES
from edge_layers import noise
from edge_values import INF, R, add, pairs, row

__all__ = ["CASES"]

NUMBERS = [-INF, -3.4e38, -1, -1e-30, 0, 1e-30, 1, 1.0000001, 3.4028235e38, INF]
TIES = np.float32([[[1, 3, 3], [0, 0, 0]], [[-INF, -2, -INF], [INF, 5, INF]]])
IDS, SIGNED = np.int32([[4, 0, 2], [2, 2, 1]]), row([-2.5, -1, 0, 0.5, 3, 100])
TABLE = noise(5, 4)


def floats(name, form, *feeds, floor=1e-6):
    add("As floats, " + name, form, *feeds, floor=floor)


def whole(x, dtype=tf.int32):
    return tf.cast(tf.clip_by_value(x, -8e6, 8e6), dtype)


for op in "Equal Greater GreaterEqual Less LessEqual NotEqual".split():
    floats(op, lambda x, y, op=op: getattr(R, op)(x=x, y=y), *pairs(NUMBERS, NUMBERS))
floats("logic", lambda x, y: tf.stack([x & y, x | y, ~x], 1), *pairs([0, 1], [0, 1], bool))
floats("Any and All", lambda x: tf.stack([tf.reduce_any(x > 0, 2), tf.reduce_all(x > 0, 2)], 1), TIES)
floats("Select of infinities", lambda x, y: tf.where(x > 0, x, y), *pairs(NUMBERS, NUMBERS), floor=0)
floats("Select of rows", lambda x: R.Select(condition=x[:, 0] > 0, x=x, y=-2 * x), np.float32([[1, 2], [-3, 4]]))
floats("Select of a mask", lambda x: tf.nn.softmax(tf.where(x > 0, x, -INF)), SIGNED)
floats("Select that hides NaN", lambda x: tf.where(x > 0, x * tf.math.log(x) + tf.sqrt(x), x), SIGNED)
floats("Select that hides an overflow", lambda x: tf.where(x > 0, x, tf.exp(x) - 1), SIGNED)
floats("DivNoNan", tf.math.divide_no_nan, *pairs([0, 1, -3], [0, 2, -4]))
for axis in range(3):
    floats("ArgMax of ties along %d" % axis, lambda x, axis=axis: tf.argmax(x, axis) + 1, TIES)
floats("ArgMax alone", lambda x: tf.argmax(x, 2), TIES)
floats("ArgMin of an image", lambda x: tf.argmin(x, 3), np.round(noise(1, 4, 5, 3)))
floats("ArgMax of classes", lambda x: tf.argmax(x, 1), SIGNED)
floats("Cast", lambda x: tf.cast(tf.cast(x, tf.int32), tf.float32), SIGNED)
floats("bytes that wrap", lambda x: x * x - 7, np.uint8([[0, 2, 16, 255]]))
for op in "FloorDiv FloorMod Div Mod".split():
    for divisor in (7, -41):
        floats("%s by %d" % (op, divisor), lambda x, op=op, divisor=divisor: getattr(R, op)(x=whole(x), y=divisor),
               row([0, 6, 7, -7, -8, 41, 82, -123, 7999999, 7999992, -7999961, 7175000]))
floats("a slice of ids", lambda x: tf.gather(TABLE, x[:, 1:]), IDS)
floats("embedding", lambda x: tf.gather(TABLE, x), IDS)
floats("Gather of computed columns", lambda x, y: tf.gather(x, y, axis=1), np.float32([[1, INF, 3, -INF, 5]]), IDS)
floats("Gather with batch_dims", lambda x, y: tf.gather(tf.tanh(x), y, batch_dims=1), noise(2, 5, 4), IDS)
floats("Gather of labels", lambda x: tf.gather([7, 9, 11], tf.argmax(x, 2)), TIES)
floats("OneHot", lambda x: tf.one_hot(x, 3, 2.0, -1.0, axis=1), IDS)
floats("ScatterNd", lambda x, y: tf.scatter_nd(y[..., None], x, [5, 4]), noise(2, 3, 4), IDS)
TERMS = np.float32([[INF, 1], [2, -INF], [3, 4], [INF, 5], [-INF, 6], [7, INF]])
SEGMENTS = np.int32([0, 0, 1, 2, 2, -1])
floats("sums of infinities by fed ids", lambda x, y: tf.math.unsorted_segment_sum(x, y, 4), TERMS, SEGMENTS)
floats("sums of infinities by constant ids", lambda x: tf.math.unsorted_segment_sum(x, SEGMENTS, 4), TERMS)
floats("sums of infinities from a quotient", lambda x: tf.math.unsorted_segment_sum(1 / x, SEGMENTS, 4), 1 / TERMS)
floats("UnsortedSegmentSum", lambda x, y: tf.math.unsorted_segment_sum(x, y, 5), noise(2, 3, 4), IDS)
floats("a count", lambda x: tf.shape(tf.where(x > 0))[0], SIGNED)
floats("a mean without padding", lambda x: tf.reduce_sum(tf.gather(TABLE, x) * tf.cast(x > 0, "float32")[..., None], 1)
       / tf.cast(tf.math.count_nonzero(x, 1, keepdims=True), "float32"), IDS)

for name, form in {
        "arithmetic": lambda x: tf.tanh(x) * x + noise(6),
        "Slice and Pad": lambda x: tf.pad(x[1:4], [[2, 1]]),
        "Softmax": tf.nn.softmax,
        "Maximum": lambda x: tf.maximum(x, x[::-1]),
        "a scalar": lambda x: tf.maximum(tf.reduce_mean(x), x[0]) * 2,
        "a Pack of scalars": lambda x: tf.stack([x[2], tf.reduce_sum(x)])}.items():
    add("One axis, " + name, form, noise(6), floor=1e-6)
add("One axis, of an image", lambda x: tf.reshape(tf.nn.conv2d(x, noise(1, 1, 2, 3), 1, "SAME"), [-1]),
    noise(1, 4, 5, 2), floor=1e-6)
add("One axis, beside an image", lambda x, y: tf.nn.avg_pool2d(x * y, 2, 1, "VALID"), noise(1, 4, 5, 2), noise(2),
    floor=1e-6)


def matrices(name, form, *shapes):
    add("On matrices, " + name, form, *(noise(*shape) * (at + 1) for at, shape in enumerate(shapes)), floor=1e-5)


matrices("an op behind a product", lambda x, y: tf.nn.relu(x @ y), (3, 4), (4, 5))
matrices("a product between images", lambda x, y: tf.nn.avg_pool2d(tf.matmul(x, y, transpose_b=True), 2, 1, "VALID"),
         (3, 2, 4, 5), (3, 2, 6, 5))
matrices("a product of a transposed matrix", lambda x, y: tf.matmul(x, y, transpose_a=True) + 1, (4, 3), (4, 4))
matrices("a product that broadcasts", tf.matmul, (2, 1, 5, 4), (3, 4, 2))
matrices("a product with one matrix", tf.matmul, (2, 4, 5), (5, 3))
matrices("a constant on the left", lambda x: tf.matmul(noise(3, 4), x), (2, 4, 5))
matrices("a stack of constants", lambda x: x @ noise(2, 5, 3), (2, 4, 5))
matrices("a constant before a scaled tensor", lambda x: tf.tanh(R.Add(x=noise(6), y=x * noise(6))), (1, 6))
matrices("a constant before a product", lambda x: tf.tanh(R.Add(x=noise(2), y=x @ noise(6, 2))), (3, 6))
matrices("long strides", lambda x: x[:, 1::3], (2, 3200, 2))
matrices("frames", lambda x: tf.signal.frame(x, 10, 4), (2, 205))
matrices("a constant Gather with batch_dims", lambda x: tf.gather(x, [[1, 0], [3, 3]], axis=2, batch_dims=1), (2, 3, 4))
matrices("ReverseSequence", lambda x: tf.reverse_sequence(x, [2, 4, 0], seq_axis=0, batch_axis=1), (4, 3, 2))
matrices("Prod", lambda x: tf.reduce_prod(x, [0, 2]), (2, 3, 5))
matrices("a volume", lambda x: tf.nn.conv3d(x, noise(2, 3, 2, 2, 3), [1, 2, 1, 2, 1], "SAME"), (1, 5, 4, 6, 2))
matrices("a fused resize", lambda x: R.FusedResizeAndPadConv2D(
    input=x, size=[7, 9], paddings=[[0, 0], [1, 1], [2, 2], [0, 0]], filter=noise(3, 3, 2, 4), mode="REFLECT",
    strides=[1] * 4, padding="VALID"), (1, 4, 5, 2))
floats("ReverseSequence", lambda x, y: tf.reverse_sequence(x, y, 1), noise(3, 4, 2), np.int32([2, 4, 0]))
floats("TopKV2 of ties", lambda x: tf.math.top_k(x, 2).indices, TIES)
floats("TopKV2 of infinities", lambda x: tf.math.top_k(x, 2).values, TIES)
floats("Pow", tf.pow, *pairs([-3, -0.5, 0, 1, 2.5], [-2, 0, 1, 3]))
floats("Pow of a magnitude", lambda x: tf.abs(x) ** 0.3 + 10 ** (x / 20) + (x + 9) ** -3, SIGNED)


def keeping_batch(*sizes):
    return lambda x: tf.tanh(tf.reshape(tf.nn.conv2d(x, noise(1, 1, 2, 3), 1, "SAME"), [R.Shape(input=x)[0], *sizes]))


for name, form in {
        "a leaky ReLU": lambda x: tf.maximum(0.2 * x, x),
        "a clip": lambda x: tf.clip_by_value(x, -0.5, 0.5),
        "an L2 normalization": lambda x: tf.math.l2_normalize(x, 3),
        "a lone Neg": lambda x: -x,
        "the batch of another tensor": keeping_batch(60),
        "a flattened image": lambda x: tf.reshape(x, [R.Shape(input=x)[0], 40]) @ noise(40, 2),
        "a default": lambda x: x * R.PlaceholderWithDefault(input=2.0, shape=[])}.items():
    matrices(name, lambda x, form=form: form(tf.nn.conv2d(x, noise(1, 1, 3, 2), 1, "SAME")), (1, 4, 5, 3))
matrices("a stride beyond the kernel", lambda x: tf.nn.conv2d(x, noise(3, 3, 2, 4), 4, "SAME"), (1, 9, 13, 2))
matrices("a stride beyond the window", lambda x: tf.nn.max_pool2d(x, 3, 4, "SAME"), (1, 9, 13, 2))
matrices("a norm of a volume", lambda x: R.FusedBatchNormV3(
    x=x, scale=noise(2), offset=noise(2), mean=noise(2), variance=[1.0, 2], data_format="NDHWC", is_training=False)[0],
    (1, 3, 4, 5, 2))
matrices("a log-sum-exp", lambda x: tf.reduce_logsumexp(x, 1), (3, 4))
matrices("a branch", lambda x: tf.cond(tf.reduce_max(x) > 1, lambda: x / 255, lambda: -x), (3, 4))
matrices("a group", lambda x: tf.identity_n([tf.tanh(x), x])[0], (3, 4))
floats("a fed mask", lambda x: tf.cast(1 - x, "float32") / tf.cast(tf.reduce_sum(x), "float32"), IDS)
floats("the last step", lambda x, y: tf.gather(x, y - 1, batch_dims=1), noise(2, 5, 4), np.int32([3, 5]))
