"""Turns the statements of grammar.py into ops, in TensorFlow 1.14 or 2."""
from collections import namedtuple

import tensorflow as tf

v1 = tf.compat.v1
IS_TF2 = tf.__version__.startswith("2")
# What a block sees beside a and b: the model's inputs, the innermost counter, and its variables and tables.
Scope = namedtuple("Scope", "x n p i state")


def constant(*values):
    return tf.constant(values, tf.float32)


def arithmetic(name, a, b, scope):
    return {
        "mix": lambda: (tf.tanh(a + b), b * 0.5 - a * 0.25),
        "swap": lambda: (b, a),
        "scale": lambda: (a * constant(0.5, -0.75), b),
        "dense": lambda: (tf.nn.bias_add(tf.matmul([a], [[0.5, -0.2], [0.3, 0.6]]), constant(0.1, 0.2))[0], b),
        "weight": lambda: (a * (scope.state.weight if scope.state else 0.5), b),
        "identity": lambda: (tf.identity(tf.identity(a)), b),
        "group": lambda: tuple(tf.identity_n([a, b])),
        "counter": lambda: (a + tf.cast(scope.i, tf.float32) * 0.125, b),
        "input": lambda: (a, scope.x),
        "constant": lambda: (a, constant(0.25, -1)),
        "reshape": lambda: (tf.reshape(a, tf.shape_n([b])[0]), b),
        "folded": lambda: (a + tf.cast(tf.range(2) * 2 + 1, tf.float32) * 0.125, b),
        "int64": lambda: (a + tf.cast(tf.reduce_sum(tf.constant([2 ** 53, 3], tf.int64)) % 7, tf.float32) * 0.125, b),
        "float64": lambda: (tf.cast(tf.cast(a, tf.float64) * 0.7, tf.float32), b),
        "float16": lambda: (a, b + tf.cast(tf.cast(scope.x, tf.float16) * 0.5, tf.float32)),
        "where": lambda: (tf.where(scope.x > 0, a, b), b),
        "leaky": lambda: (tf.nn.leaky_relu(a, 0.3), b),
        "checked": lambda: (tf.debugging.check_numerics(a, "a"), b),
        "stop_gradient": lambda: (a, tf.stop_gradient(b)),
    }[name]()


def array(how, a, b):
    empty = tf.TensorArray(tf.float32, 1 if how == "single" else 3, element_shape=[2], clear_after_read=False)
    if how == "single":
        return empty.write(0, a * 0.5).read(0), b
    first = empty.write(0, a)
    if how == "fixed" or (how == "fork" and not IS_TF2):
        full = first.write(2, b).write(1, first.read(0) * 0.5)
        return tf.reduce_mean(full.stack(), 0), full.read(2)
    if how == "fork":
        return tf.reduce_mean(first.write(1, b).stack(), 0), tf.reduce_mean(first.stack(), 0) + b
    rows = tf.TensorArray(tf.float32, 3, element_shape=[2]).unstack(tf.stack([a, b, a - b]))

    def step(i, written, total):
        if how == "early" and IS_TF2:
            total += tf.reduce_mean(written.stack(), 0)
        value = tf.tanh(rows.read(i) + (written.read(i - 1) if how == "recurrence" else total))
        return i + 1, written.write(i, value), total * 0.5
    _, full, b = tf.while_loop(lambda i, *_: i < 3, step, (1, first, b))
    return tf.reduce_mean(full.stack(), 0), b


def after(effect, carrier, value):
    """The same value, once the effect has run."""
    with tf.control_dependencies([tf.group(effect) if carrier == "group" else effect]):
        if carrier in ("identity", "group", "step"):
            return tf.identity(value)
        token = tf.constant(True) if carrier == "predicate" else constant(0, 0)
    if carrier == "predicate":
        return tf.cond(token, lambda: value * 1, lambda: -value)
    return value + token if carrier == "constant" else tf.reshape(value, tf.shape_n([token])[0])


def effect(statement, a, b, scope):
    name, state, key = statement["do"], scope.state, tf.constant([1], tf.int64)
    with tf.control_dependencies([a, b]):
        if name == "read":
            # Arithmetic makes a copy, where an Identity of a reference would see later writes.
            return a * 0.5 + tf.tanh(state.total.read_value() * 2), b
        if name == "find":
            return a + tf.tanh(state.table.lookup(key)), b
        if name == "vocabulary":
            return a + state.vocabulary.lookup(key), b
        if name == "random":
            return a * 0.5 + tf.raw_ops.RandomUniform(shape=[2], dtype=tf.float32, seed=7, seed2=statement["seed"]), b
        done = {"assign": lambda: state.total.assign(a, read_value=False),
                "assign_add": lambda: state.total.assign_add(a + 1, read_value=False),
                "insert": lambda: state.table.insert(key, a[:1] + 1),
                "assert": lambda: tf.raw_ops.Assert(condition=a[0] < 1e6, data=[a])}[name]()
    if statement["on"] == "a":
        return after(done, statement["by"], a), b
    return a, after(done, statement["by"], b)


def loop(statement, a, b, scope):
    limit = scope.n if statement["how"] == "input" else statement["how"]

    def step(i, a, b):
        (block,) = statement["blocks"]
        new_a, new_b = run_block(block, a, b, scope._replace(i=i))
        with tf.control_dependencies([new_a, new_b] if any(each.get("by") == "step" for each in block) else []):
            one = tf.constant(1)
        return i + one, new_a, new_b
    return tuple(tf.while_loop(lambda i, *_: i < limit, step, (0, a, b))[1:])


def branch(statement, a, b, scope):
    branches = [lambda block=block: list(run_block(block, a, b, scope)) for block in statement["blocks"]]
    how = statement["how"]
    if statement["do"] == "case":
        index = tf.convert_to_tensor({"input": scope.n, "counter": scope.i}.get(how, how))
        return tuple(tf.switch_case(index, branches))
    predicate = {"data": lambda: scope.x[0] + tf.sign(a[0]) * 0 > 0, "input": lambda: scope.p,
                 "counter": lambda: tf.equal(scope.i % 2, 0), "folded": lambda: tf.constant(2) * 3 > 5}
    return tuple(tf.cond(predicate.get(how, lambda: tf.constant(how == "true"))(), *branches))


def call(statement, a, b, scope):
    (block,) = statement["blocks"]
    if IS_TF2:
        function = tf.function(lambda a, b, *seen: run_block(block, a, b, Scope(*seen, scope.state)), autograph=False)
        return function(a, b, *scope[:4])
    from tensorflow.python.framework.function import Defun

    def body(a, b, x, n, p, i):
        for tensor, shape in zip((a, b, x, n, p, i), ([2], [2], [2], [], [], [])):
            tensor.set_shape(shape)
        return run_block(block, a, b, Scope(x, n, p, i, None))
    results = Defun()(body)(a, b, *scope[:4])
    return tuple(tf.reshape(result, [2]) for result in results)


def gradient(statement, a, b, scope):
    start = tf.identity(a)
    (slope,) = tf.gradients(tf.add(*run_block(statement["blocks"][0], start, b, scope)) + start, start)
    return tf.tanh(slope) + a * 0.5, b


def run_block(block, a, b, scope):
    for statement in block:
        name = statement["do"]
        if "blocks" in statement:
            build = {"while": loop, "cond": branch, "case": branch, "call": call, "gradient": gradient}[name]
            a, b = build(statement, a, b, scope)
        elif "by" in statement:
            a, b = effect(statement, a, b, scope)
        else:
            a, b = array(statement["how"], a, b) if name == "array" else arithmetic(name, a, b, scope)
    return a, b
