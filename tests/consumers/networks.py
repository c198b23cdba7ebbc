"""Small random networks, of the layers that image and sequence models are made of."""
import numpy as np
import tensorflow as tf

R = tf.raw_ops
ACTIVATIONS = (
    tf.nn.relu, tf.nn.relu6, tf.nn.elu, tf.nn.selu, tf.tanh, tf.sigmoid, tf.abs, tf.nn.softplus, tf.nn.softsign,
    tf.nn.gelu, tf.nn.leaky_relu, tf.nn.softmax, tf.nn.log_softmax, tf.negative, tf.sin, tf.square, tf.identity,
    lambda x: x * tf.sigmoid(x), lambda x: x * tf.nn.relu6(x + 3) / 6, lambda x: 1 - x, lambda x: 2 / (tf.abs(x) + 1),
    lambda x: tf.maximum(0.1 * x, x), lambda x: tf.clip_by_value(x, -0.5, 0.7), lambda x: tf.minimum(x, 0.3),
    lambda x: tf.nn.l2_normalize(x, -1), lambda x: tf.nn.gelu(x, approximate=True), lambda x: tf.sqrt(x * x + 1),
    lambda x: tf.exp(-tf.abs(x)), lambda x: x / 255 - 0.5)
COMBINATIONS = (tf.add, tf.subtract, tf.multiply, tf.maximum, tf.minimum, tf.math.squared_difference,
                lambda x, y: x / (tf.abs(y) + 1))


class Network:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.layers = []
        batch = self.pick(1, 1, 2)
        shape = self.pick((batch, 8, 12, 3), (batch, 6, 10, 4), (batch, 7, 9, 2), (batch, 2, 1, 4),
                          (batch, 6, 4), (batch, 12))
        self.feeds = {"x": self.random.normal(size=shape).astype(np.float32)}

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def weights(self, *shape):
        return tf.constant(self.random.normal(0, 1 / np.sqrt(np.prod(shape[:-1])), shape), tf.float32)

    def axis(self, x):
        return int(self.random.integers(1, x.shape.rank)) - self.pick(0, x.shape.rank)

    def __call__(self, x):
        earlier = [x]
        while len(self.layers) < 5:
            name = self.pick(*ANY_RANK, *{4: IMAGES, 3: SEQUENCES}.get(x.shape.rank, ()) * 2)
            alike = [other for other in earlier if other.shape == x.shape]
            try:
                result = getattr(self, name)(x, self.pick(*alike)) if name in JOINS else getattr(self, name)(x)
            except ValueError:
                continue
            if 2 <= result.shape.rank <= 4 and 0 < result.shape.num_elements() < 6000:
                x = result
                earlier.append(x)
                self.layers.append(name)
        return x

    def activation(self, x):
        return self.pick(*ACTIVATIONS)(x)

    def combination(self, x, other):
        return self.pick(*COMBINATIONS)(*self.pick((x, other), (other, x)))

    def concatenation(self, x, other):
        return tf.concat([x, self.pick(other, self.weights(*x.shape))], self.axis(x))

    def constant(self, x):
        sizes = [self.pick(1, size) for size in x.shape[1:]]
        other = self.weights(*self.pick(sizes, [1, *sizes], x.shape[-1:]))
        return self.pick(*COMBINATIONS)(*self.pick((x, other), (other, x)))

    def dense(self, x):
        units = self.pick(1, 4, 6)
        kernel = self.weights(x.shape[-1], units)
        product = x @ kernel if self.pick(True, False) else tf.tensordot(x, kernel, 1)
        return self.pick(tf.add, tf.nn.bias_add, lambda y, _: y)(product, self.weights(units))

    def normalization(self, x):
        mean, variance = tf.nn.moments(x, [self.axis(x)], keepdims=True)
        mean, variance = self.pick((mean, variance), (self.weights(x.shape[-1]), tf.abs(self.weights(x.shape[-1]))))
        return tf.nn.batch_normalization(x, mean, variance, self.weights(x.shape[-1]), self.weights(x.shape[-1]), 0.1)

    def reduction(self, x):
        axes = sorted({self.axis(x) % x.shape.rank for _ in range(self.pick(1, 2))})
        reduce = self.pick(tf.reduce_mean, tf.reduce_sum, tf.reduce_max, tf.reduce_min)
        return self.pick(lambda: reduce(x, axes), lambda: reduce(x, axes, True), lambda: x * reduce(x, axes, True))()

    def reshaping(self, x):
        batch, last = self.pick(x.shape[0], tf.shape(x)[0]), x.shape[-1]
        return self.pick(
            lambda: tf.reshape(x, self.pick([batch, -1], [batch, -1, last], [batch, 2, -1, last], [batch, 1, -1, last],
                                            [-1, 1, 1, int(np.prod(x.shape[1:]))], [batch, -1, 2])),
            lambda: tf.expand_dims(x, self.axis(x)), lambda: tf.squeeze(x, [self.axis(x)]))()

    def transposition(self, x):
        return tf.transpose(x, [0, *self.random.permutation(x.shape.rank - 1) + 1])

    def slicing(self, x):
        axis = self.axis(x)
        part = self.pick(slice(1, None), slice(None, -1), slice(None, None, 2), slice(None, None, -1),
                         slice(-2, None), 0, -1)
        return self.pick(lambda: x[(slice(None),) * (axis % x.shape.rank) + (part,)], lambda: x[..., part],
                         lambda: tf.multiply(*tf.split(x, 2, axis)), lambda: tf.split(x, [1, -1], axis)[1],
                         lambda: tf.stack(tf.unstack(x, axis=axis)[::-1], self.axis(x)),
                         lambda: tf.gather(x, [x.shape[axis] - 1, 0], axis=axis))()

    def padding(self, x):
        margins = [[0, 0]] + [self.pick([0, 0], [1, 1], [0, 1]) if size > 1 else [0, 0] for size in x.shape[1:]]
        return self.pick(lambda: tf.pad(x, margins, self.pick("CONSTANT", "REFLECT", "SYMMETRIC")),
                         lambda: tf.pad(x, margins, constant_values=0.5), lambda: tf.repeat(x, 2, self.axis(x)))()

    def convolution(self, x):
        channels, window, stride = x.shape[-1], (self.pick(1, 2, 3), self.pick(1, 3)), self.pick(1, 1, 2)
        padding, rate = self.pick("SAME", "VALID"), self.pick(1, 2) if stride == 1 else 1
        x = self.pick(x, x, tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]]))
        groups = self.pick(1, 2) if channels % 2 == 0 else 1
        result = self.pick(
            lambda: tf.nn.conv2d(x, self.weights(*window, channels // groups, 4), stride, padding, dilations=rate),
            lambda: tf.nn.atrous_conv2d(x, self.weights(*window, channels, 5), 2, padding),
            lambda: tf.nn.depthwise_conv2d(x, self.weights(*window, channels, self.pick(1, 2)), [1, stride, stride, 1],
                                           padding, dilations=[rate, rate]))()
        return self.pick(result, tf.nn.bias_add(result, self.weights(result.shape[-1])))

    def transposed_convolution(self, x):
        window, stride, padding = self.pick(1, 2, 3, 4), self.pick(1, 2), self.pick("SAME", "VALID")
        sizes = [size * stride + (max(window - stride, 0) if padding == "VALID" else 0) for size in x.shape[1:3]]
        result = tf.nn.conv2d_transpose(x, self.weights(window, window, 2, x.shape[-1]), [x.shape[0], *sizes, 2],
                                        stride, padding)
        return self.pick(result, tf.nn.bias_add(result, self.weights(2)))

    def pooling(self, x):
        pool = self.pick(tf.nn.max_pool2d, tf.nn.avg_pool2d)
        return pool(x, self.pick(2, 3), self.pick(1, 2), self.pick("SAME", "VALID"))

    def batch_norm(self, x):
        scale, offset, mean, variance = (self.weights(x.shape[-1]) for _ in range(4))
        return tf.compat.v1.nn.fused_batch_norm(x, scale, offset, mean, tf.abs(variance) + 0.1, is_training=False)[0]

    def resizing(self, x):
        mode = self.pick({}, {"align_corners": True}, {"half_pixel_centers": True})
        size = self.pick([2 * x.shape[1], 3 * x.shape[2]], [5, 7])
        return self.pick(R.ResizeBilinear, R.ResizeNearestNeighbor)(images=x, size=size, **mode)

    def excitation(self, x):
        gains = tf.sigmoid(tf.reduce_mean(x, [1, 2]) @ self.weights(x.shape[-1], x.shape[-1]))
        return tf.multiply(*self.pick((x, gains[:, None, None]), (tf.reshape(gains, [-1, 1, 1, x.shape[-1]]), x)))

    def shuffling(self, x):
        def shuffled():
            halves = tf.reshape(x, [*x.shape[:3], 2, -1])
            return tf.reshape(tf.transpose(halves, [0, 1, 2, 4, 3]), x.shape)
        return self.pick(lambda: tf.nn.depth_to_space(x, 2), lambda: tf.nn.space_to_depth(x, 2), shuffled,
                         lambda: tf.nn.local_response_normalization(x, 1, 2, 0.3, 0.75))()

    def convolution_in_time(self, x):
        return tf.nn.conv1d(x, self.weights(3, x.shape[-1], 4), 1, "SAME")

    def attention(self, x):
        return tf.nn.softmax(tf.matmul(x @ self.weights(x.shape[-1], x.shape[-1]), x, transpose_b=True)) @ x


JOINS = ("combination", "concatenation")
ANY_RANK = (*JOINS, "activation", "activation", "constant", "dense", "normalization", "reduction", "reshaping",
            "transposition", "slicing", "padding")
IMAGES = ("convolution", "convolution", "transposed_convolution", "pooling", "batch_norm", "resizing", "excitation",
          "shuffling")
SEQUENCES = ("convolution_in_time", "attention")
