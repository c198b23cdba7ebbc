"""Elementwise ops and reductions on large, tiny, negative and infinite numbers. A case is a form and its feeds."""
import numpy as np
import tensorflow as tf

R = tf.raw_ops
INF = np.inf
SIZES = [1e-20, 1e-8, 1e-5, 1e-3, 0.1, 0.49999997, 0.5, 0.9, 1, 1.5, 2.5, 4, 6, 9, 20, 50, 87, 89.2, 100, 1e4, 8388609,
         1e15, 3e38, INF]
WIDE = np.float32([[0, *SIZES, *(-size for size in SIZES)]])
SPECIAL = np.float32([[1, INF, -INF, np.nan, 3.4e38, 0]])
SMALL_INTEGERS = [-7, -6, -1, 0, 1, 5, 6, 7, 100]
LARGE = {"int32": [16777217, -16777217, 1700000001, -2000000001, 123456789, 3],
         "int64": [16777217, 2 ** 31, -2 ** 40 - 1, 2 ** 53 + 1, 2 ** 32 + 9, 3]}
CASES = {}


def row(values, dtype="float32"):
    return np.array([values], dtype)


def add(name, form, *feeds, floor=1e-30):
    """An element may be off by 1e-4 of itself, and by the floor."""
    CASES[name] = form, dict(zip("xyz", feeds)), floor


def pairs(left, right, dtype="float32"):
    return row([a for a in left for _ in right], dtype), row([b for _ in left for b in right], dtype)


def by_name(name):
    return lambda *inputs: getattr(R, name)(**dict(zip(("x", "y"), inputs)))


for name in """Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cosh Erf Erfc Exp Expm1 Floor Inv Log Log1p Neg Reciprocal Rint
               Round Sigmoid Sign Sinh Square Tanh""".split():
    add(name + ", wide", by_name(name), WIDE)
for name, form in {"Sqrt": tf.sqrt, "Rsqrt": tf.math.rsqrt, "1 / Sqrt": lambda x: 1 / tf.sqrt(x),
                   "Rsqrt with epsilon": lambda x: tf.math.rsqrt(x + 1e-3)}.items():
    add(name + ", wide", form, WIDE)
add("Sqrt, of a quotient", lambda x: tf.sqrt(2 / x), row([0, 2e-38, 1, INF]), floor=2e-19)
add("Sqrt, of a masked number", lambda x, y: tf.sqrt(x * y), row([-3, 3, 4]), row([0, 0, 1]))
for name in "Cos Sin Tan Lgamma".split():
    add(name + ", wide", by_name(name), WIDE[np.abs(WIDE) <= 1e4][None], floor=1e-6)
for name in "LeakyRelu Relu Relu6 Softplus Softsign".split():
    add(name + ", wide", lambda x, name=name: getattr(R, name)(features=x), WIDE)
add("Relu, of a logarithm", lambda x: tf.nn.relu(tf.math.log(x) * 10 + 80), row([0, 1e-9, 1, 2]))
add("Relu, of a quotient", lambda x: tf.nn.relu(1 - 2 / x), row([0, -1, 4]))
# TensorFlow itself computes exp(x) - 1 here.
add("Elu, wide", tf.nn.elu, WIDE, floor=3e-7)
add("Selu, wide", tf.nn.selu, WIDE, floor=3e-7)
add("Softplus, in Mish", lambda x: x * tf.tanh(tf.nn.softplus(x)), WIDE[np.isfinite(WIDE)][None], floor=2e-6)
add("Erfc, in GELU", tf.nn.gelu, WIDE[np.abs(WIDE) < 1e30][None], floor=2e-6)
ROOT = np.float32(np.sqrt(2))
for name, form in {"halved first": lambda x: 0.5 * x * (1 + tf.math.erf(x / ROOT)),
                   "halved last": lambda x: x * (tf.math.erf(x / ROOT) + 1) * 0.5,
                   "halved last, by a product": lambda x: 0.5 * (x * (1 + tf.math.erf(x * (1 / ROOT)))),
                   "as in BERT": lambda x: x * (0.5 * (1 + tf.math.erf(x / ROOT))),
                   "divided by 2": lambda x: x / 2 * (1 + tf.math.erf(x / ROOT)),
                   "of Erfc, divided": lambda x: 0.5 * x * tf.math.erfc(-x / ROOT),
                   "of Erfc, halved last": lambda x: x * tf.math.erfc(-x * (1 / ROOT)) * 0.5}.items():
    add("GELU, " + name, form, row([-9, -3, -0.5, 0, 1, 20]), floor=2e-6)
add("Erfc, in the normal distribution", lambda x: 0.5 * tf.math.erfc(-x * (1 / ROOT)), row([-9, -3, 0, 1]))
add("log_sigmoid, wide", tf.math.log_sigmoid, WIDE)
for alpha in (-0.5, 0, 3):
    add("LeakyRelu, alpha %g" % alpha, lambda x, alpha=alpha: tf.nn.leaky_relu(x, alpha), row([-2, 0, 3]))
for name in ("IsFinite", "IsInf", "IsNan"):
    add(name + ", special", by_name(name), SPECIAL)

SIGNED = [-INF, -1e30, -7.5, -2, -0.5, 0, 1e-20, 0.5, 2, 3, 1e30, INF]
for name in """AddV2 Atan2 DivNoNan Equal Greater GreaterEqual Less LessEqual Maximum Minimum Mul MulNoNan
               NotEqual Pow RealDiv SquaredDifference Sub Xdivy Xlog1py Xlogy""".split():
    add(name + ", signed", by_name(name), *pairs(SIGNED, SIGNED))
add("Atan2, zeros", by_name("Atan2"), *pairs([0, -0.0, 1], [0, -0.0, -1]))
for name in "FloorDiv FloorMod Mod TruncateDiv TruncateMod".split():
    add(name + ", signed", by_name(name), *pairs([-7.5, -6, -0.5, 0, 1, 6, 7.5, 1e5], [-2, -0.75, 0.75, 3]))
DIVIDENDS = np.float32(np.random.default_rng(2).normal(size=300) * np.logspace(-3, 37, 300))
DIVIDENDS = [*DIVIDENDS, *np.arange(-60, 60), *np.arange(-60, 60) / 10, 3.4e38, 0]
DIVISORS = [0.1, 7, -7, 2 * np.pi, 360, 1e10, 0.5, -2]
for name in "FloorMod TruncateMod".split():
    add(name + ", far", by_name(name), *pairs(DIVIDENDS, DIVISORS))
    for divisor in DIVISORS[::1 if name == "FloorMod" else 4]:
        add("%s, far, by %g" % (name, divisor), lambda x, name=name, y=np.float32(divisor): by_name(name)(x, y),
            row(DIVIDENDS))
for low, high in ((0, 255), (-1, 127 / 128), (-96, 95.25)):
    add("FakeQuant, ties from %g" % low,
        lambda x, ends=(low, high): tf.quantization.fake_quant_with_min_max_args(x, *ends),
        row(np.linspace(low, high, 511)))
for name, form in {"no epsilon": lambda x, squares: x / tf.sqrt(squares),
                   "no epsilon, by Rsqrt": lambda x, squares: x * tf.math.rsqrt(squares),
                   "1e-12 added": lambda x, squares: x * tf.math.rsqrt(squares + 1e-12),
                   "at least 1e-12": lambda x, squares: x * tf.math.rsqrt(tf.maximum(squares, 1e-12)),
                   "at least 1e-20": lambda x, squares: x * tf.math.rsqrt(tf.maximum(squares, 1e-20))}.items():
    add("L2 norm of short vectors, " + name, lambda x, form=form: form(x, tf.reduce_sum(tf.square(x), -1, True)),
        np.float32([[1e-8, 2e-8, 0], [1e-6, 2e-7, 0], [1e-5, 0, 1e-6], [1, 2, 3]]))
for power in (-2, -1, -0.5, 0, 0.5, 2, 3, 2.5):
    add("Pow, to %g" % power, lambda x, power=power: x ** power, row([-3, -0.5, 0, 1e-8, 0.5, 2, 1e4]))
for name, form in {"Maximum": lambda x: tf.maximum(x, 2.0), "Minimum": lambda x: tf.minimum(x, -2.0),
                   "RealDiv, of a constant": lambda x: 3 / x, "Sub, from a constant": lambda x: 3 - x,
                   "ClipByValue": lambda x: R.ClipByValue(t=x, clip_value_min=-2.0, clip_value_max=3.0)}.items():
    add(name + ", wide", form, WIDE, floor=2e-38)
add("ClipByValue, crossed", lambda x: R.ClipByValue(t=x, clip_value_min=2.0, clip_value_max=-1.0), row([-3, 0, 3]))

KEPT = np.arange(6).reshape(1, 6) % 2 == 0
FINITE = row([1, -2, 1e30, 3, -1e-20, 0])
for filler in (-INF, INF, -1e9, 0):
    add("SelectV2, of %g" % filler, lambda x, filler=filler: tf.where(KEPT, x, filler), FINITE)
add("SelectV2, away from NaN", lambda x: tf.where(KEPT, tf.math.log(x), x), row([1, -2, 3, 0, 5, -1]))
add("SelectV2, by the data", lambda x: tf.where(x > 0, tf.math.log(x), 1 / x), row([1, -2, 3, 0, INF, -INF]))
add("SelectV2, causal", lambda x: tf.nn.softmax(tf.where(np.tri(4, dtype=bool), x, -INF)),
    np.linspace(-3, 3, 32, dtype="f").reshape(2, 4, 4))
add("SelectV2, of heads", lambda x: tf.nn.softmax(tf.where(~np.tri(4, dtype=bool)[None, None], -INF, x * 2)),
    np.linspace(-3, 3, 96, dtype="f").reshape(2, 3, 4, 4))
add("SelectV2, of rows", lambda x: tf.where([[True], [False], [True]], x, 1 / x),
    np.float32([[[0, 1], [INF, 2], [3, 0]]]))
add("Select, of a Fill", lambda x: R.Select(condition=KEPT, x=x, y=tf.fill(tf.shape(x), -INF)), FINITE)
add("Relu, of a mask", lambda x: tf.nn.relu(tf.where(KEPT, x, -INF) * 2), FINITE)
add("IsInf, of a mask", lambda x: tf.math.is_inf(tf.where(KEPT, x, -INF) * 2), FINITE)
add("IsFinite, of a mask", lambda x: tf.math.is_finite(x + np.where(KEPT, 0, -INF).astype("f")), FINITE)
add("Equal, to infinity", lambda x: tf.equal(x, INF), SPECIAL)
add("GatherV2, from infinite weights", lambda x: tf.gather([1, -INF, 3, INF], x), row([3, 1, 0], "int32"))
add("GatherNd, from infinite weights", lambda x: tf.gather_nd([1, -INF, 3, INF], x), np.int32([[3], [1], [0]]))
add("Mul, by infinite weights", lambda x: x * [INF, -INF, 2], row([0.5, 0.25, 3]))
add("Pack, with infinite weights", lambda x: tf.stack([x, [[INF, -INF, 2]]]), row([0.5, 0.25, 3]))
add("Less, than infinity", lambda x: tf.abs(x) < INF, row([1, INF, -INF, np.finfo("f").max]))
add("Select, of rows", lambda x: R.Select(condition=[True, False], x=x, y=1 / x), np.float32([[0, 1], [INF, 2]]))
add("MatrixBandPart, infinite", lambda x: tf.linalg.band_part(x, -1, 0), np.float32([[1, INF], [-INF, 2]]))
add("ZerosLike, infinite", lambda x: R.ZerosLike(x=x) + tf.tanh(x), row([INF, -INF, 1]))
add("OnesLike, infinite", lambda x: R.OnesLike(x=x) + tf.tanh(x), row([INF, -INF, 1]))
add("OneHot, infinite", lambda x: tf.one_hot(x, 3, 0.0, -INF), row([0, 2], "int32"))
add("PadV2, infinite", lambda x: tf.pad(x, [[0, 0], [1, 1]], constant_values=-INF), FINITE)
add("ConcatV2, infinite", lambda x: tf.concat([x, row([-INF, 1])], 1), row([INF, 1]))

LOGITS = np.float32([[1e4, 0, -1e4, 1e4], [-1e9, -1e9, -1e9, -1e9], [-INF, 0, 1, -INF], [-200, -300, -190, -250]])
add("Softmax, wide", tf.nn.softmax, LOGITS)
add("LogSoftmax, wide", tf.nn.log_softmax, LOGITS, floor=1e-6)
for name, form in {"along axis 0": lambda x: tf.nn.log_softmax(x, 0),
                   "behind a Transpose": lambda x: tf.nn.log_softmax(tf.tanh(tf.transpose(x))),
                   "before a Transpose": lambda x: tf.transpose(tf.nn.log_softmax(x) * 2),
                   "of a transposed sum": lambda x: tf.nn.log_softmax(
                       tf.reduce_sum(tf.transpose(tf.stack([x, x * x]), [0, 2, 1]), 0))}.items():
    add("LogSoftmax, " + name, form, np.float32([[1, -2, 0.5], [3, 0, -1]]), floor=1e-6)
DRAWS = np.random.default_rng(3).normal(size=(2, 6, 4, 5)).astype("f")
for rank, values in {3: DRAWS[0], 4: DRAWS, 5: DRAWS[None]}.items():
    for name, form in {"alone": tf.nn.log_softmax, "along axis 1": lambda x: tf.nn.log_softmax(x, 1),
                       "behind a Transpose": lambda x: tf.nn.log_softmax(tf.transpose(x)),
                       "before a Transpose": lambda x: tf.transpose(tf.nn.log_softmax(x))}.items():
        add("LogSoftmax, rank %d, %s" % (rank, name), form, values, floor=1e-6)
for name, form in {"a convolution": lambda x: tf.nn.conv2d(x, DRAWS[:1, :1, :1].repeat(5, 2), 1, "SAME"),
                   "a product": lambda x: tf.matmul(tf.transpose(x, [0, 2, 1, 3]), DRAWS[0, 0], transpose_b=True) + 1,
                   "an Einsum": lambda x: tf.einsum("abcd,ed->aebc", x, DRAWS[0, 0])}.items():
    add("LogSoftmax, of " + name, lambda x, form=form: tf.nn.log_softmax(form(x)), DRAWS, floor=1e-5)
add("LogSoftmax, wide, rank 3", tf.nn.log_softmax, LOGITS[None], floor=1e-6)
add("reduce_logsumexp, wide", lambda x: tf.reduce_logsumexp(x, 1, True), LOGITS)
add("SoftmaxCrossEntropyWithLogits, wide", lambda x, y: R.SoftmaxCrossEntropyWithLogits(features=x, labels=y)[0],
    LOGITS[[0, 3]], np.eye(4, dtype="f")[1:3])
add("SparseSoftmaxCrossEntropyWithLogits, wide",
    lambda x, y: R.SparseSoftmaxCrossEntropyWithLogits(features=x, labels=y)[0], LOGITS[[0, 3]], np.int32([1, 1]))
EXTREMES = np.float32([[-3e38, -2e38, -INF], [-5, -2, -3], [1, INF, 2], [-INF] * 3, [INF] * 3])
for name in "Max Min Mean Sum Prod".split():
    add(name + ", extremes", lambda x, name=name: getattr(R, name)(input=x, axis=[1], keep_dims=True), EXTREMES)
for name in ("ArgMax", "ArgMin"):
    add(name + ", extremes", lambda x, name=name: getattr(R, name)(input=x, dimension=1), EXTREMES)
add("Cumsum, extremes", lambda x: tf.cumsum(x, 1, exclusive=True), row([1, 1e30, INF, 2]))
add("Max, of a mask", lambda x: tf.reduce_max(tf.where(x > 0, x, -INF), 1), np.float32([[-1, -2], [-1, 2]]))
add("MaxPool, negative", lambda x: tf.nn.max_pool2d(x, 3, 2, "SAME"), np.full((1, 4, 6, 2), -1e30, "f"))

for dtype, beyond in {"int32": [], "int64": [2 ** 32 + 2 ** 24 + 1, -2 ** 40]}.items():
    signed = SMALL_INTEGERS + beyond
    for name in "Div FloorDiv FloorMod Mod TruncateDiv TruncateMod".split():
        add("%s, negative %s" % (name, dtype), by_name(name), *pairs(signed, [-3, -1, 2, 7], dtype))
        add("%s, negative %s by a constant" % (name, dtype),
            lambda x, name=name: getattr(R, name)(x=x, y=tf.constant(-2, x.dtype)), row(signed, dtype))
        add("%s, %s by 49" % (name, dtype), lambda x, name=name: getattr(R, name)(x=x, y=tf.constant(49, x.dtype)),
            row([49 * times + rest for times in (1, 2, 3, 1000, 99999) for rest in (-1, 0)] + beyond, dtype))
    large = row(LARGE[dtype], dtype)
    for name in """AddV2 Sub Div FloorDiv FloorMod Mod TruncateDiv Maximum Minimum BitwiseAnd BitwiseXor""".split():
        add("%s, large %s" % (name, dtype), lambda x, name=name: getattr(R, name)(x=x, y=tf.constant(60, x.dtype)),
            large)
    for name in "Div FloorDiv FloorMod TruncateMod".split():
        add("%s, extreme %s" % (name, dtype), by_name(name), *pairs(
            [2 ** 31 - 1, 1 - 2 ** 31, 1700000001, -16777217, 1999999998, 0, 5],
            [1, -1, 2, 49, -97, 16777217, 999999999, -1700000001, 2 ** 31 - 1], dtype))
    for name in "Equal NotEqual Less GreaterEqual".split():
        add("%s, large %s in a chain" % (name, dtype), lambda x, name=name: by_name(name)(x - 1, x), large)
        add("%s, large %s" % (name, dtype), by_name(name), large, large - 1)
    for name, form in {
            "Abs": tf.abs, "Neg": tf.negative, "Sign": tf.sign, "Relu": tf.nn.relu, "Transpose": tf.transpose,
            "Sum": lambda x: tf.reduce_sum(x[:, :3], 1), "Max": lambda x: tf.reduce_max(x, 1),
            "Cumsum": lambda x: tf.cumsum(x[:, :3], 1), "Mul": lambda x: x[:, :2] * 3,
            "ConcatV2": lambda x: tf.concat([x, x], 0), "SelectV2": lambda x: tf.where(KEPT, x, x[:, ::-1]),
            "TopKV2": lambda x: tf.math.top_k(x, 3)[0], "ArgMax": lambda x: tf.argmax(tf.stack([x - 1, x]), 0),
            "Cast, to float": lambda x: tf.cast(x, tf.float32), "a mask": lambda x: tf.not_equal(x, 0),
            "Min": lambda x: tf.reduce_min(x, 1, True), "SelectV2, in a chain": lambda x: tf.where(KEPT, x + 1, x - 1),
            "Cast, of a slice": lambda x: tf.cast(x[:, 1:], tf.float32), "a threshold": lambda x: x[0] > 5,
            "Mean": lambda x: tf.reduce_mean(tf.concat([x, -x, x * 0 + x[0, 2]], 0), -1),
            "MatMul": lambda x: tf.matmul(x[:, :2], tf.constant([[3, 1], [1, 1], [0, 7]], x.dtype), transpose_b=True),
            "Pow": lambda x: (x % 3 + 5) ** 11, "ReverseSequence": lambda x: tf.reverse_sequence(x, [4], 1, 0),
            "PadV2": lambda x: tf.pad(x, [[0, 0], [1, 1]], constant_values=16777217),
            "ClipByValue": lambda x: R.ClipByValue(t=x, clip_value_min=-1700000001, clip_value_max=1600000001),
            "RightShift": lambda x: R.RightShift(x=x, y=tf.constant(3, x.dtype))}.items():
        add("%s, large %s" % (name, dtype), form, large)
    add("Mean, negative " + dtype, lambda x: tf.reduce_mean(x, 1),
        np.array([-7, 0, 7, 0, 5, 6, *beyond], dtype).reshape(-1, 2))
    add("Pow, negative " + dtype, by_name("Pow"), *pairs([-3, 0, 7], [0, 1, 5, *([20] if beyond else [])], dtype))
    add("a hash of small " + dtype, lambda x: (tf.minimum(x, 100) * 1000003 + 7) % 97, row(signed, dtype))
    add("Cast, to " + dtype, lambda x, dtype=dtype: tf.cast(x, dtype), row([-2.7, -0.5, 0.5, 1.5, 2.7, 1e9, *beyond]))
    add("Cast, to %s and back" % dtype, lambda x, dtype=dtype: tf.cast(tf.cast(x, dtype), tf.float32) * 2,
        row([-2.7, -0.5, 0.5, 1.5, 2.7, *beyond]))

for name in ("LeftShift", "RightShift"):
    add(name + ", by any count", by_name(name), *pairs([255, -5, 2 ** 30], [-1, 0, 2, 31, 32, 33, 2 ** 30], "int32"))

for name, form in {"Abs": tf.abs, "Neg": tf.negative, "BiasAdd": lambda x: tf.nn.bias_add(x, x[0])}.items():
    add(name + ", at the ends of int8", form, row([-128, -3, 127], "int8"))

for dtype, large in {"int8": 100, "int16": 30001, "uint16": 60001}.items():
    add("a sum that wraps, of " + dtype, lambda x: tf.cast(x + x * x, tf.float32), row([0, 3, large], dtype))
    add("a Cast that wraps, to " + dtype, lambda x, dtype=dtype: tf.cast(tf.cast(x, dtype), tf.float32),
        row([3, -1, 40000, 70000, -2 ** 31], "int32"))
WORDS = row([0, 3, 2 ** 24 + 1, 2 ** 31 - 1, 2 ** 31, 2 ** 31 + 129, 2 ** 32 - 1], "uint32")
for dtype in ("float32", "int32", "int64", "uint8", "bool"):
    add("Cast, of uint32 to " + dtype, lambda x, dtype=dtype: tf.cast(x, dtype), WORDS)
    add("Cast, of a slice of uint32 to " + dtype, lambda x, dtype=dtype: tf.cast(x[:, 1:], dtype), WORDS)
    add("Cast, of %s to uint32" % dtype, lambda x: tf.cast(x, tf.uint32), WORDS[:, :-1].astype(dtype))
DOUBLES = row([1 + 2 ** -24 + 2 ** -40, 1e-60, -1700000001.5, 0.1], "float64")
add("Cast, of a slice of float64", lambda x: tf.cast(tf.transpose(x)[1:], tf.float32) * 2, DOUBLES)

BYTES = row([0, 1, 127, 128, 200, 255], "uint8")
for name in "AddV2 Mul Div FloorDiv Maximum Less LeftShift".split():
    add(name + ", bytes", lambda x, name=name: getattr(R, name)(x=x, y=np.uint8(3)), BYTES)
add("Sum, bytes", lambda x: tf.reduce_sum(x, 1), BYTES)
add("Mean, bytes", lambda x: tf.reduce_mean(x, 1), BYTES)
add("Cast, of bytes", lambda x: tf.cast(x, tf.float32), BYTES)
add("Cast, to bytes", lambda x: tf.cast(x, tf.uint8), row([0, 0.7, 1.5, 200.9, 255]))
add("Cast, to bytes and back", lambda x: tf.cast(tf.cast(x, tf.uint8), tf.float32) * 2, row([0, 0.7, 1.5, 200.9, 255]))
add("Cast, wrapping", lambda x: tf.cast(x, tf.uint8), row([-1, 256, 300, 7], "int32"))
add("Cast, to bool", lambda x: tf.cast(x, tf.bool), row([0, 0.3, -0.3, 256, 1e-20]))
add("Cast, to bool and back", lambda x: tf.cast(tf.cast(x, tf.bool), tf.float32) * 2, row([0, 0.3, -0.3, 256, 1e-20]))
add("Cast, integers to bool", lambda x: tf.cast(x, tf.bool), row([0, 256, -1, 3], "int32"))
ROUNDED = row([0, 1e-9, 3e-8, 1e-6, -6.1e-5, 0.1, -0.7, 1.3, 2049, 2051, 65504, 65519, 65520, -1e6, 257, 259,
               1e30, INF])
for dtype in ("float16", "bfloat16"):
    add("Cast, to %s and back" % dtype, lambda x, dtype=dtype: x - tf.cast(tf.cast(x, dtype), tf.float32), ROUNDED)
    add("Cast, to %s, moved and back" % dtype,
        lambda x, dtype=dtype: tf.cast(tf.transpose(tf.cast(x, dtype)), "float32"), ROUNDED)
    add("arithmetic in " + dtype, lambda x, dtype=dtype: tf.cast(tf.cast(x, dtype) * 3 + 100, "float32"),
        row([0.1, -0.7, 1.3, 257]))
add("Cast, from and to float16", lambda x: tf.cast(tf.cast(x, tf.float32) * 1.1, tf.float16), row([0.1, 3], "float16"))


def used_twice(compare, *bounds):
    def form(x):
        draw = tf.random.uniform([1000], *bounds)
        return x + tf.reduce_max(tf.abs(compare(draw, tf.minimum(draw * 2, draw))))
    return form


add("a draw that is used twice", used_twice(tf.subtract), row([1, 2]))
add("a scaled draw that is used twice", used_twice(lambda a, b: (a * 2 + 1) - 1 - b - b, 0.5, 3), row([1, 2]))


def standard_score(square, divide):
    def form(x):
        centred = x - tf.reduce_mean(x, -1, True)
        return divide(centred, tf.reduce_mean(square(centred), -1, True))
    return form


MATRIX = np.random.default_rng(4).normal(size=(4, 4)).astype("float32")
for name, square in {"Square": tf.square, "Pow": lambda x: x ** 2, "Mul": lambda x: x * x}.items():
    add("layer norm by %s, epsilon inside" % name, standard_score(square, lambda x, v: x / tf.sqrt(v + 0.01)), MATRIX,
        floor=1e-6)
    add("layer norm by %s, epsilon outside" % name, standard_score(square, lambda x, v: x / (tf.sqrt(v) + 0.1)), MATRIX,
        floor=1e-6)
add("softmax without keep_dims", lambda x: (lambda powers: powers / tf.reduce_sum(powers, 1))(tf.exp(x)), MATRIX)
add("RMS norm without keep_dims", lambda x: x * tf.math.rsqrt(tf.reduce_mean(tf.square(x), 1) + 0.01), MATRIX)
add("GELU with rounded constants", lambda x: 0.5 * x * (1 + tf.tanh(0.8 * (x + 0.045 * x ** 3))), MATRIX, floor=1e-6)
add("soft suppression of boxes without area", lambda x, y: tf.image.non_max_suppression_with_scores(
    x, y, 4, 0.5, 0.1, 0.5)[1], np.float32([[0, 0, 1, 1], [0.5, 0, 0.5, 1], [0, 0, 1, 0.9], [0.5, 0, 0.5, 1]]),
    np.float32([0.9, 0.8, 0.7, 0.6]))
