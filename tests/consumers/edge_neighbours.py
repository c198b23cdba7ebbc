"""Ops that are right by themselves, and wrong beside another. They join the cases of edge_floats.py."""
import tensorflow as tf

from edge_floats import CASES
from edge_layers import IMAGES, STACKS, layer, noise
from edge_values import add

__all__ = ["CASES"]


def convolved(x):
    return tf.nn.conv2d(x, noise(1, 1, x.shape[-1], 3), 1, "SAME")


def beside_its_features(x):
    return tf.concat([tf.reshape(each, [1, -1]) for each in (convolved(x), x)], 1)


def rotated(x):
    return tf.transpose(x, [2, 0, 1])


for name, form in {
        "Tile": lambda x: tf.tile(convolved(x), [1, 2, 1, 1]),
        "GatherV2 with batch_dims": lambda x: tf.gather(convolved(x), [[1, 0], [3, 3]], batch_dims=1),
        "GatherV2 of one row": lambda x: convolved(tf.gather(x, [1], axis=2)),
        "SpaceToBatchND": lambda x: tf.transpose(tf.space_to_batch(x, [2], [[1, 2]]), [1, 0, 2, 3]),
        "a dilated convolution": lambda x: tf.nn.atrous_conv2d(
            tf.transpose(x, [0, 2, 1, 3]), noise(3, 3, 6, 2), 2, "SAME"),
        "a padded 1x1 stride": lambda x: tf.nn.conv2d(
            tf.pad(convolved(x), [[0, 0], [1, 1], [1, 1], [0, 0]]), noise(1, 1, 3, 4), 2, "VALID"),
        "a shared part": lambda x: beside_its_features(tf.tanh(x)),
        "a scalar bias": lambda x: tf.nn.conv2d_transpose(x, noise(3, 3, 2, 6), [2, 10, 8, 2], 2) + 0.5,
        "ConcatV2 along -4": lambda x: convolved(tf.concat([convolved(x), tf.tanh(convolved(x))], -4))}.items():
    layer("Beside images, " + name, form, IMAGES)
for name, form in {"Sub": lambda x: 1 - x, "Sub of a Sigmoid": lambda x: 1 - tf.sigmoid(x * 2),
                   "RealDiv": lambda x: 2 / (x + 9), "Reciprocal": lambda x: tf.math.reciprocal(x + 9)}.items():
    layer("Behind a Transpose, " + name, lambda x, form=form: form(rotated(x)), STACKS)
layer("Mean, behind a new axis", lambda x: tf.reduce_mean(tf.expand_dims(x, -1), 0, True), STACKS)
layer("PReLU, of larger slopes", lambda x: tf.nn.relu(x) - noise(2, 3, 2, 4) * tf.nn.relu(-x), STACKS)
SLOPES = noise(3)
for name, form in {"subtracted": lambda x: tf.nn.relu(x) - SLOPES * tf.nn.relu(-x),
                   "added": lambda x: tf.nn.relu(x) + tf.negative(SLOPES) * tf.nn.relu(-x),
                   "negated twice": lambda x: tf.nn.relu(x) + -tf.nn.relu(-x) * SLOPES,
                   "times -1": lambda x: tf.nn.relu(x) + tf.nn.relu(x * -1) * SLOPES,
                   "with Abs": lambda x: tf.nn.relu(x) + SLOPES * (x - tf.abs(x)) * 0.5}.items():
    layer("PReLU, of as many rows as channels, " + name, form, noise(1, 3, 4, 3))
layer("Relu6, of a number with more axes", lambda x: tf.minimum(tf.maximum(x, [[[[0.0]]]]), 6.0), STACKS)
layer("ResizeBilinear, of a weight", lambda x: x + tf.image.resize(noise(1, 3, 3, 6), [5, 4]), IMAGES)


for name, form in {
    "by Relu": lambda x, y: tf.nn.relu(x @ y),
    "by a clip": lambda x, y: tf.clip_by_value(x @ y, -1, 1),
    "behind a Reshape": lambda x, y: tf.nn.relu6(tf.reshape(x @ y, [-1])),
    "of an Einsum": lambda x, y: tf.maximum(tf.einsum("za,ab->zb", x, y), 0),
    "of a weight and an input": lambda x, y: tf.nn.relu(noise(4, 4) @ y) + x,
    "transposed": lambda x, y: tf.nn.relu(tf.matmul(x, y, transpose_a=True)),
    "transposed twice": lambda x, y: tf.nn.relu(tf.matmul(x, tf.transpose(y), transpose_b=True)),
    "with a bias": lambda x, y: tf.nn.relu(x @ y + noise(4)),
}.items():
    add("Clamped product, " + name, form, noise(4, 4) - 0.3, -noise(4, 4).T, floor=1e-5)
