"""Models whose layout `opencv-fast` chooses. Each takes the sizes of its input: batch, height, width and channels."""
import numpy as np

from harness import noise, tf

raw = tf.raw_ops
TO_FIRST, TO_LAST = [0, 3, 1, 2], [0, 2, 3, 1]


def dense(x, units):
    return tf.nn.bias_add(tf.tensordot(x, noise(x.shape[-1], units), 1), noise(units))


def convolved(x, filters=None):
    return tf.nn.bias_add(tf.nn.conv2d(x, noise(3, 3, x.shape[3], filters or x.shape[3]), 1, "SAME"),
                          noise(filters or x.shape[3]))


def layer_norm(x):
    mean, variance = tf.nn.moments(x, [-1], keepdims=True)
    return tf.nn.batch_normalization(x, mean, variance, noise(x.shape[-1]), noise(x.shape[-1]), 0.1)


def sequence(x):
    return tf.reshape(x, [-1, x.shape[1] * x.shape[2], x.shape[3]])


def attention(x, mask=lambda x: 0.5):
    x = layer_norm(sequence(x))
    query, key, value = (tf.einsum("abc,cde->abde", x, noise(x.shape[2], 2, 3)) + noise(2, 3) for _ in range(3))
    weights = tf.nn.softmax(tf.einsum("aecd,abcd->acbe", key, query * 0.5) + mask(x))
    mixed = tf.einsum("abcd,cde->abe", tf.einsum("acbe,aecd->abcd", weights, value), noise(2, 3, x.shape[2]))
    return dense(tf.nn.relu(dense(layer_norm(x + mixed), 5)), 2)


def convnext(x):
    x = convolved(x)
    inner = layer_norm(tf.nn.depthwise_conv2d(x, noise(3, 3, x.shape[3], 1), [1] * 4, "SAME"))
    return x + dense(tf.nn.gelu(dense(inner, 6)), x.shape[3]) * noise(x.shape[3])


def dilated_sequence(x):
    x = sequence(x)
    for rate, padding in ((1, "SAME"), (2, "VALID"), (3, "SAME")):
        x = tf.pad(x, [[0, 0], [2 * rate, 0], [0, 0]])
        x = tf.nn.convolution(x, noise(3, x.shape[2], 4), padding=padding, dilations=rate)
        x = tf.nn.relu(x * noise(4) + noise(4))
    x = tf.nn.convolution(x, noise(3, 1, 4), padding="SAME", dilations=4)
    return tf.concat([tf.reduce_mean(x, 1), tf.reduce_max(x, 1), x[:, -1]], 1)


def dilated_images(x):
    x = tf.nn.convolution(convolved(x), noise(3, 3, x.shape[3], 3), padding="SAME", dilations=(2, 3))
    return tf.nn.depthwise_conv2d(x, noise(3, 3, 3, 1), [1] * 4, "SAME", dilations=[4, 2])


def channels_first(x):
    x = tf.transpose(convolved(x, 4), TO_FIRST)
    x = tf.pad(tf.nn.relu(x * noise(4, 1, 1)), [[0, 0], [0, 2], [1, 0], [0, 2]])
    left, right = tf.split(x, 2, 1)
    x = tf.concat([left * tf.sigmoid(tf.reduce_mean(right, [2, 3], keepdims=True)), x[:, 1:3]], 1)
    x = tf.transpose(convolved(tf.transpose(x[:, :, 1:], TO_LAST)), TO_FIRST)
    return tf.reshape(x, [-1, np.prod(x.shape[1:])]) @ noise(np.prod(x.shape[1:]), 3)


def steps(x):
    items = tf.unstack(tf.transpose(sequence(x), [1, 0, 2]))[:3]
    state, states = tf.fill([tf.shape(x)[0], 3], 0.25), []
    kernel, recurrent, bias = (tf.constant(noise(*sizes)) for sizes in ((x.shape[3], 9), (3, 9), (9,)))
    for item in items:
        gate, _, value = tf.split(tf.nn.bias_add(item @ kernel + state @ recurrent, bias), 3, 1)
        state = tf.sigmoid(gate) * state + tf.tanh(value)
        states.append(state)
    stack = tf.stack(states)
    return dense(tf.transpose(stack, [1, 0, 2]), 2) + tf.reshape(dense(stack[-1], 2), [-1, 1, 2])


def dense_with_batch_norm(x):
    x = tf.nn.bias_add(tf.reduce_max(convolved(x), [1, 2]) @ noise(x.shape[3], 4), noise(4))
    return 1 - tf.tanh((x - noise(4)) / (noise(4) + 9) * noise(4) + noise(1, 4))


def broadcasts(x):
    x = convolved(x)
    rows, columns = (tf.reduce_sum(x, axis, keepdims=True) for axis in (2, 1))
    return (x - tf.reduce_mean(x, [1, 2], keepdims=True)) * tf.reduce_sum(x, -1, keepdims=True) + (rows - columns)


CASES = {
    "attention": attention,
    "attention with a mask": lambda x: attention(x, lambda x: tf.reduce_sum(x, 2)[:, None, None, :]),
    "causal attention": lambda x: attention(x, lambda x: np.triu(np.full([x.shape[1]] * 2, -1e9, "f"), 1)),
    "softmax of pixels": lambda x: tf.nn.softmax(convolved(x)),
    **{form.__name__: form for form in (convnext, dilated_sequence, dilated_images, channels_first, steps,
                                        dense_with_batch_norm, broadcasts)},
}

# None of these needs a constant of the size of the image.
SMALL_CONSTANTS = {
    "Maximum": lambda x: tf.maximum(x, noise(x.shape[3])),
    "Minimum": lambda x: tf.minimum(noise(x.shape[1], 1, 1), x),
    "PadV2": lambda x: tf.pad(x, [[0, 0], [1, 2], [2, 0], [0, 1]], constant_values=0.5),
    "Cumsum": lambda x: tf.cumsum(x, 1, exclusive=True),
    "Cumsum of a sequence": lambda x: tf.cumsum(sequence(x), 2),
    "OnesLike": lambda x: raw.OnesLike(x=x) * noise(x.shape[3]) - x,
    "ZerosLike in a concat": lambda x: tf.concat([x, raw.ZerosLike(x=x), x], 3),
    "OnesLike in a stack": lambda x: tf.stack([raw.OnesLike(x=sequence(x)), sequence(x)], 2),
    "Select": lambda x: tf.where(x > 0, tf.ones_like(x), tf.zeros_like(x)),
    "one value for each row": lambda x: x * noise(x.shape[1], 1, 1),
    "one value for each step": lambda x: tf.reshape(x, [-1, x.shape[1], 5, x.shape[2] // 5, x.shape[3]])[..., 0]
    + noise(x.shape[1], 1, 1),
}
