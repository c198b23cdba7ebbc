"""Short random chains of layers, arithmetic and ops that move elements, which the consumers reorder and fuse."""
import numpy as np
import tensorflow as tf

from networks import IMAGES, SEQUENCES, Network


class Chain(Network):
    def __init__(self, seed):
        super().__init__(seed)
        sizes = self.random.permutation([2, 3, 4, 5, self.pick(1, 6)])[:self.pick(2, 3, 4, 4, 4, 5)]
        # The script that feeds OpenCV would take such an image for NCHW.
        if len(sizes) == 4 and sizes[1] in (1, 3):
            sizes[3] = min(sizes[3], 4)
        self.feeds = {"x": self.random.normal(size=sizes).astype(np.float32)}

    def __call__(self, x):
        earlier = []
        for names in (ENDS, MOVES, self.pick(MOVES, ENDS), self.pick(MOVES, ENDS), ENDS):
            name = self.pick(*self.pick(names, names, {4: IMAGES, 3: SEQUENCES}.get(x.shape.rank, names)))
            try:
                result = getattr(self, name)(x)
            except (IndexError, TypeError, ValueError):
                continue
            if 1 <= result.shape.rank <= 5 and 0 < (result.shape[1:].num_elements() or 0) < 3000:
                earlier.append(x)
                x = result
                self.layers.append(name)
        # A fusion must not take away what another op needs.
        if earlier and self.pick(True, False, False):
            return tf.concat([tf.reshape(each, [1, -1]) for each in (x, self.pick(*earlier))], 1)
        return x

    def any_axis(self, x):
        return int(self.random.integers(x.shape.rank)) - self.pick(0, x.shape.rank)

    def tensor(self, values):
        return tf.constant(values, self.pick("int32", "int32", "int64"))

    def nothing(self, x):
        return x

    def permutation(self, x):
        return tf.transpose(x, self.tensor(self.random.permutation(x.shape.rank)))

    def layer(self, x):
        kernel = self.weights(*[1] * (x.shape.rank - 2), x.shape[-1], 3)
        return x @ kernel if x.shape.rank == 2 else tf.nn.convolution(x, kernel)

    def product(self, x):
        labels = "abcde"[:x.shape.rank]
        result = "".join(self.random.permutation(list(labels[:-1] + "z")))
        equation = "%s,%sz->%s" % (labels, labels[-1], result)
        return self.pick(lambda: tf.einsum(equation, x, self.weights(x.shape[-1], 4)),
                         lambda: tf.matmul(x, x, transpose_a=True), lambda: tf.matmul(x, x, transpose_b=True),
                         lambda: tf.matmul(self.weights(3, x.shape[-2]), x),
                         lambda: x @ self.weights(x.shape[-1], 4))() / 4

    def tiling(self, x):
        return tf.tile(x, self.tensor([self.pick(1, 1, 2, 3) for _ in x.shape]))

    def gathering(self, x):
        axis = self.any_axis(x)
        batches = self.pick(0, 0, int(self.random.integers(axis % x.shape.rank + 1)))
        indices = self.random.integers(x.shape[axis], size=[*x.shape[:batches], *self.pick([], [1], [3], [2, 3])])
        return tf.gather(x, self.tensor(indices), axis=axis, batch_dims=batches)

    def accumulation(self, x):
        return tf.cumsum(x, self.tensor(self.any_axis(x)), self.pick(True, False), self.pick(True, False))

    def reversal(self, x):
        axis, other = self.random.permutation(max(x.shape.rank, 2))[:2]
        return self.pick(lambda: tf.reverse(x, self.tensor([axis])),
                         lambda: tf.roll(x, self.tensor(1), self.tensor(axis)), lambda: tf.reverse_sequence(
            x, self.random.integers(1, (x.shape + [2])[axis] + 1, (x.shape + [1])[other]), axis, other))()

    def blocking(self, x):
        return self.pick(lambda: tf.space_to_batch(x, self.tensor([2]), [[(x.shape + [0])[1] % 2, 2]]),
                         lambda: tf.batch_to_space(x, [2], self.tensor([[1, 0]])),
                         lambda: tf.space_to_batch(x, [2, 2], [[x.shape[1] % 2, 0], [0, x.shape[2] % 2]]))()

    def joining(self, x):
        other = self.pick(tf.tanh(x), self.weights(*x.shape))
        return self.pick(tf.concat, tf.stack)(self.pick([x, other], [other, x]), self.any_axis(x))

    def broadcasting(self, x):
        sizes = [self.pick(1, size) for size in x.shape[self.random.integers(x.shape.rank):]]
        other = self.pick(self.weights(*sizes), self.weights(2, *x.shape), tf.reduce_mean(x, self.any_axis(x), True))
        return self.pick(tf.add, tf.subtract, tf.multiply, tf.maximum, lambda a, b: tf.where(a > b, a, 2 * b),
                         lambda a, b: tf.nn.relu(a) - b * tf.nn.relu(-a))(*self.pick((x, other), (other, x)))

    def arithmetic(self, x):
        sizes = self.pick([], [], x.shape[-1:], [self.pick(1, size) for size in x.shape])
        number = tf.constant(self.random.uniform(0.5, 2, sizes), "float32")
        return self.pick(
            lambda: self.pick(tf.add, tf.subtract, tf.multiply, tf.divide, tf.minimum, tf.math.squared_difference,
                              tf.math.divide_no_nan)(*self.pick((x, number), (number, x))),
            lambda: number - x, lambda: number / (x + 9), lambda: tf.math.reciprocal(tf.nn.relu(x + number) + 1),
            lambda: (x + 9) ** self.pick(-1.0, 0.5, 2.0, -0.5), lambda: tf.nn.relu6(x * number))()

    def reducing(self, x):
        axes = sorted({self.any_axis(x) % x.shape.rank for _ in range(self.pick(1, 2))})
        return self.pick(
            lambda: self.pick(tf.reduce_sum, tf.reduce_max, tf.reduce_prod)(
                x, self.tensor(axes), self.pick(True, False)),
            lambda: tf.reduce_mean(x, axes, True), lambda: tf.nn.l2_normalize(x, axes),
            lambda: tf.nn.softmax(x, axes[0]), lambda: tf.math.top_k(x, 2)[0])()

    def unit_axes(self, x):
        sizes = [size for size in x.shape if size != 1]
        sizes.insert(self.random.integers(len(sizes) + 1), 1)
        return self.pick(lambda: tf.reshape(x, self.tensor(sizes)), lambda: tf.squeeze(x),
                         lambda: x[..., None], lambda: x[:, None],
                         lambda: tf.expand_dims(x, self.tensor(self.any_axis(x))))()

    def cutting(self, x):
        axis = self.any_axis(x)
        parts = [self.pick(slice(None), slice(None), slice(1, None), slice(None, None, -2), -1, None) for _ in x.shape]
        return self.pick(lambda: x[tuple(parts[:self.random.integers(len(parts)) + 1])],
                         lambda: tf.split(x, self.tensor([1, -1]), axis)[1],
                         lambda: tf.multiply(*tf.split(x, 2, axis)), lambda: tf.add_n(tf.unstack(x, axis=axis)),
                         lambda: tf.slice(x, [int(size > 2) for size in x.shape], [-1] * x.shape.rank))()

    def measuring(self, x):
        return x + tf.cast(tf.shape(x)[self.any_axis(x)], "float32")


ENDS = ("nothing", "permutation", "permutation", "layer", "layer", "product")
MOVES = ("tiling", "gathering", "accumulation", "reversal", "blocking", "joining", "broadcasting", "reducing",
         "reducing", "unit_axes", "unit_axes", "cutting", "padding", "measuring", "activation",
         "arithmetic", "arithmetic", "arithmetic")
