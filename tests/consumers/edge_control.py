"""Loops, branches, computed indices and empty selections. They join the cases of edge_layers.py."""
import numpy as np
import tensorflow as tf

from edge_layers import CASES, layer, noise

__all__ = ["CASES"]
v1 = tf.compat.v1
ROWS = noise(4, 3)


def as_in_tensorflow_1(form):
    def built(*inputs):
        v1.disable_control_flow_v2()
        try:
            return form(*inputs)
        finally:
            v1.enable_control_flow_v2()
    return built


def repeated(step, count, *starts):
    return tf.while_loop(lambda i, *_: i < count, lambda i, *values: (i + 1, *step(i, *values)), (0, *starts))[1]


def filled(x, count, **array):
    return repeated(lambda i, rows: [rows.write(i, x * 2)], count, tf.TensorArray(tf.float32, **array)).stack()


for name, step in {"swapped": lambda _, a, b: (b, a), "delayed": lambda _, a, b: (tf.tanh(a) + b, a)}.items():
    layer("Loop, states " + name, lambda x, step=step: repeated(step, 4, x, x * 2), ROWS)
    layer("Loop of TensorFlow 1, states " + name, as_in_tensorflow_1(lambda x, s=step: repeated(s, 4, x, x * 2)), ROWS)
layer("Loop, a growing array", lambda x: filled(x, 3, size=1, dynamic_size=True), ROWS)
layer("Loop, a partly written array", lambda x, y: filled(x, y[0], size=4, element_shape=[4, 3]), ROWS, np.int32([2]))
layer("Loop, by index", lambda x: repeated(lambda i, total: [total + x[i]], 4, tf.zeros(3)), ROWS)
layer("Loop of TensorFlow 1, in a branch", as_in_tensorflow_1(
    lambda x: tf.cond(x[0, 0] < 9, lambda: tf.map_fn(lambda row: row * 2, x), lambda: x)), ROWS)
layer("Loop of TensorFlow 1, with an axis from outside", as_in_tensorflow_1(
    lambda x: (lambda axis: repeated(lambda _, a: [tf.concat([a[:, 1:], a[:, :1]], axis)], 2, x))(tf.constant(1))),
    ROWS)
for index in (-1, 0, 1, 2):
    layer("Case, %d of 3" % index, lambda x, y: tf.switch_case(y[0], [lambda: x + 1, lambda: x * 2, lambda: -x]), ROWS,
          np.int32([index]))
layer("If, with a constant condition", tf.image.rot90, noise(1, 4, 5, 3))

for name, form in {"a row": lambda x, i: x[i], "from the end": lambda x, i: x[i - 3], "two": lambda x, i: x[0, i],
                   "and a slice": lambda x, i: x[1:, i, ::-1], "behind an ellipsis": lambda x, i: x[..., i]}.items():
    layer("Computed index, " + name, lambda x, y, form=form: form(x, y[0]), noise(3, 4, 5), np.int32([2]))
layer("Roll, by a fed shift", lambda x, y: tf.roll(x, y[0], 1), ROWS, np.int32([-4]))
layer("unsorted_segment_mean", lambda x, y: tf.math.unsorted_segment_mean(x, y, 4), ROWS, np.int32([0, 0, 1, 3]))
layer("Mean, over no axes", lambda x: tf.reduce_mean(x, []) + 1, ROWS)

for name, form in {"Softmax": lambda y: tf.reduce_sum(tf.nn.softmax(y[:, 0])), "Max": tf.reduce_max,
                   "Min": lambda y: tf.math.is_finite(tf.reduce_min(y)),
                   "Mean": lambda y: tf.math.is_nan(tf.reduce_mean(y)),
                   "Unpack": lambda y: tf.reduce_sum(tf.unstack(y, axis=1)[1])}.items():
    for how, limit in (("nothing", 9), ("some", 0)):
        layer("Selection of %s, %s" % (how, name),
              lambda x, form=form, limit=limit: form(tf.boolean_mask(x, x[:, 0] > limit)), ROWS)

for how, limit in (("nothing", 9), ("some", 0)):
    layer("Selection of %s, TopKV2" % how, lambda x, limit=limit: (
        lambda kept: tf.math.top_k(kept, tf.minimum(3, tf.size(kept)))[0])(tf.boolean_mask(x, x > limit)), ROWS)
    layer("Selection of %s, mapped" % how,
          lambda x, limit=limit: tf.map_fn(lambda row: row * 2, tf.boolean_mask(x, x[:, 0] > limit)) + 1, ROWS)
    # These look like the rewrites of the forms above, and are none.
    layer("Selection of %s, mapped and reshaped" % how, lambda x, limit=limit: tf.reshape(
        tf.map_fn(lambda row: row * 2, tf.boolean_mask(x, x[:, 0] > limit)), [-1, 1, 3]) + 1, ROWS)
    layer("Selection of %s, Softmax behind a Fill" % how, lambda x, limit=limit: (lambda kept: tf.reduce_sum(
        tf.nn.softmax(tf.concat([kept, tf.fill(tf.shape(kept), 2.0)], 0))))(tf.boolean_mask(x, x > limit)), ROWS)
    layer("Selection of %s, Max under another guard" % how, lambda x, limit=limit: (lambda kept: tf.math.is_finite(
        tf.where(tf.size(kept) > -1, tf.reduce_max(kept), 0.0)))(tf.boolean_mask(x, x > limit)), ROWS)
    layer("Selection of %s, Mean over a fed axis" % how, lambda x, y, limit=limit: tf.math.is_nan(
        tf.reduce_mean(tf.boolean_mask(x, x[0] > limit, axis=1), y)), ROWS, np.int32([1]))
layer("Loop, an array that a call writes", lambda x: repeated(
    lambda i, rows: [tf.function(lambda rows: rows.write(i, x[i]))(rows)], 4,
    tf.TensorArray(tf.float32, 4, element_shape=[3])).stack(), ROWS)
layer("Loop, an array that a branch writes", lambda x: repeated(
    lambda i, rows: [tf.cond(x[0, 0] > 9, lambda: rows.write(i, x[0]), lambda: rows)], 4,
    tf.TensorArray(tf.float32, 4, element_shape=[3])).stack(), ROWS)

layer("Sigmoid, of a mask", lambda x, y: tf.sigmoid(x + (1 - y) * -1e30), ROWS, np.float32([[1, 0, 1]]))
layer("GELU, twice", lambda x: tf.nn.gelu(x) - tf.nn.gelu(x, True), ROWS)
layer("Conv2D, grouped and dilated", lambda x: tf.batch_to_space(tf.nn.conv2d(
    tf.space_to_batch(x, [2, 2], [[0, 0]] * 2), noise(2, 2, 2, 4), 1, "VALID"), [2, 2], [[0, 0]] * 2),
    noise(1, 6, 6, 4))
# Only XLA computes it on a CPU, and that is how Keras calls it.
layer("Conv3D, grouped", lambda x: tf.function(lambda y: tf.nn.conv3d(y, noise(2, 2, 2, 2, 4), [1] * 5, "VALID"),
                                               jit_compile=True)(x), noise(1, 3, 3, 3, 4))
layer("Conv3D, on SpaceToBatchND", lambda x: tf.nn.convolution(x, noise(2, 2, 2, 2, 2), dilations=2),
      noise(1, 4, 4, 4, 2))
layer("A layer norm of Keras 2 on the input", lambda x: tf.nn.conv2d(tf.reshape(v1.nn.fused_batch_norm(
    tf.reshape(x, [1, 24, 5, 1]), tf.ones(24), tf.zeros(24), tf.zeros(24), tf.ones(24), data_format="NCHW",
    is_training=False)[0], x.shape), noise(2, 2, 5, 2), 1, "VALID"), noise(1, 4, 6, 5))
