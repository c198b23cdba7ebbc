"""Layers as Keras 2, Keras 3 and TensorFlow 1 write them. Each case is the kind of layer, and what builds a graph from
the placeholder x to the Identity y."""
import keras as k3
import tf_keras as k2
from harness import graph_of, noise, np, tf, v1
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
from tf_keras.src.layers.rnn import legacy_cells

SEQUENCE, IMAGE = (None, 4, 3), (None, 6, 6, 4)
raw = tf.raw_ops


def randomize(variables, assign):
    for at, variable in enumerate(variables):
        if "float" in str(variable.dtype):
            assign(variable, np.random.RandomState(at).uniform(-1, 1, variable.shape).astype("f"))


def frozen(layer, shape, call=lambda layer, x: layer(x), lowered=True):
    def build():
        made = layer()
        function = tf.function(lambda x: call(made, x), autograph=False)
        traced = function.get_concrete_function(tf.TensorSpec(shape, name="x"))
        randomize(made.weights, lambda variable, value: variable.assign(value))
        function = convert_variables_to_constants_v2(traced, lower_control_flow=lowered)
        graph_def = function.graph.as_graph_def()
        graph_def.node.add(name="y", op="Identity", input=[function.outputs[0].name]).attr["T"].type = 1
        return v1.graph_util.extract_sub_graph(graph_def, ["y"])
    return build


def in_session(compute, shape):
    def build():
        v1.disable_control_flow_v2()
        try:
            with tf.Graph().as_default(), v1.Session() as session, v1.variable_scope("", use_resource=False):
                tf.identity(compute(v1.placeholder(tf.float32, shape, "x")), "y")
                randomize(v1.global_variables(), lambda variable, value: variable.load(value, session))
                return v1.graph_util.convert_variables_to_constants(session, session.graph_def, ["y"])
        finally:
            v1.enable_control_flow_v2()
    return build


def plain(compute, shape):
    return lambda: v1.graph_util.extract_sub_graph(graph_of(compute, shape), ["y"])


def joined(results):
    return tf.concat([tf.reshape(result, [-1]) for result in tf.nest.flatten(results)], 0)


def masked(layer, x):
    return joined(layer(x, mask=x[:, :, 0] > -0.3))


def with_states(layer, x):
    return joined(layer(x, initial_state=[x[:, 0, :2], x[:, 1, :2]]))


def ids_of(x):
    return tf.cast(tf.abs(x) * 5, tf.int32)


def lengths_of(x):
    return ids_of(x[:, 0, 0]) % 4 + 1


def keras_cases(version, layers):
    def attend(**options):
        return lambda layer, x: layer(x, x[:, 1:] * 2, **{name: value(x) for name, value in options.items()})

    def attention():
        return layers.MultiHeadAttention(2, 3, value_dim=5)

    cases = {
        "gelu": ("GELU", frozen(lambda: layers.Activation("gelu"), SEQUENCE)),
        "swish": ("Swish", frozen(lambda: layers.Activation("swish"), SEQUENCE)),
        "prelu": ("PReLU", frozen(lambda: layers.PReLU(shared_axes=[1, 2]), IMAGE)),
        "layer-norm": ("LayerNorm", frozen(layers.LayerNormalization, SEQUENCE)),
        "layer-norm-bare": ("LayerNorm", frozen(lambda: layers.LayerNormalization([1, 2], 1e-6, False), SEQUENCE)),
        "group-norm": ("GroupNorm", frozen(lambda: layers.GroupNormalization(2), IMAGE)),
        "conv1d": ("Convolution", frozen(lambda: layers.Conv1D(2, 3, 2, "same"), SEQUENCE)),
        "conv1d-causal": ("Convolution",
                          frozen(lambda: layers.Conv1D(2, 2, padding="causal", dilation_rate=3), SEQUENCE)),
        "depthwise1d": ("Convolution", frozen(lambda: layers.DepthwiseConv1D(2, depth_multiplier=2), SEQUENCE)),
        "dilated": ("Convolution", frozen(lambda: layers.Conv2D(2, 3, padding="same", dilation_rate=(2, 4)), IMAGE)),
        "attention": ("MultiHeadAttention", frozen(attention, SEQUENCE, attend())),
        "attention-masked": ("MultiHeadAttention", frozen(attention, SEQUENCE, attend(attention_mask=lambda x: x > 0))),
        "dot-product": (
            "Attention", frozen(lambda: layers.Attention(True), SEQUENCE, lambda layer, x: layer([x, x[:, 1:]]))),
        "embedding": ("Embedding", frozen(lambda: layers.Embedding(6, 2), SEQUENCE, lambda layer, x: layer(ids_of(x)))),
        "upsampling": ("UpSampling", frozen(lambda: layers.UpSampling2D((2, 3)), IMAGE)),
        "lstm": ("LSTM", frozen(lambda: layers.LSTM(2, return_sequences=True), SEQUENCE)),
        "lstm-states": (
            "LSTM", frozen(lambda: layers.LSTM(2, return_state=True, go_backwards=True), SEQUENCE, with_states, False)),
        "lstm-masked": (
            "LSTM", frozen(lambda: layers.LSTM(2, "relu", "hard_sigmoid", return_sequences=True), SEQUENCE, masked)),
        "lstm-unrolled": ("LSTM", frozen(lambda: layers.LSTM(2, unroll=True, return_sequences=True), (1, 3, 3))),
        "gru": ("GRU", frozen(lambda: layers.GRU(2), SEQUENCE, lowered=False)),
        "gru-reset-before": ("GRU", frozen(lambda: layers.GRU(2, reset_after=False, use_bias=False), SEQUENCE, masked)),
        "simple": ("SimpleRNN", frozen(lambda: layers.SimpleRNN(3, return_sequences=True), SEQUENCE)),
        "bidirectional": ("GRU",
                          frozen(lambda: layers.Bidirectional(layers.GRU(2, return_sequences=True)), SEQUENCE, masked)),
    }
    return {version + "-" + name: case for name, case in cases.items()}


def bert_attention(x):
    rows = tf.reshape(x, [-1, 3])

    def heads(seed):
        projected = tf.nn.bias_add(tf.matmul(rows, noise(seed, 3, 4)[0]), noise(seed, 4)[0])
        return tf.transpose(tf.reshape(projected, [-1, 4, 2, 2]), [0, 2, 1, 3])

    mask = tf.cast(x[:, None, None, :, 0] > 0, tf.float32) * -9
    scores = tf.matmul(heads(1), heads(2), transpose_b=True) * 0.7 + mask
    context = tf.transpose(tf.matmul(tf.nn.softmax(scores), heads(3)), [0, 2, 1, 3])
    return tf.nn.bias_add(tf.matmul(tf.reshape(context, [-1, 4]), noise(4, 3)), noise(3))


def slim_norm(x, axes):
    mean, variance = tf.nn.moments(x, axes, keepdims=True)
    return tf.nn.batch_normalization(x, mean, variance, noise(4), noise(1, 4)[0], 1e-3)


def squeeze_excite(x, activation, gate):
    hidden = activation(tf.nn.conv2d(tf.reduce_mean(x, [1, 2], True), noise(1, 1, 4, 2), 1, "SAME") + noise(2))
    return x * gate(tf.nn.conv2d(hidden, noise(1, 1, 2, 4), 1, "SAME") + noise(4))


def grouped(x):
    parts = tf.split(x, 2, 3)
    return tf.concat([tf.nn.conv2d(parts[at], noise(at + 1, 3, 3, 2, 3)[0], 2, "SAME") for at in (0, 1)], 3)


def decode_boxes(x):
    anchor_y, anchor_x, anchor_height, anchor_width = (tf.constant(noise(at, 3)[0]) for at in range(1, 5))
    y, x, height, width = tf.unstack(tf.transpose(x))
    y, x = y / 10.0 * anchor_height + anchor_y, x / 9.0 * anchor_width + anchor_x
    height, width = tf.exp(height / 5.0) * anchor_height, tf.exp(width / 4.0) * anchor_width
    return tf.transpose(tf.stack([y - height / 2, x - width / 2, y + height / 2, x + width / 2]))


def dynamic(cell, lengths=lambda x: None):
    return in_session(lambda x: joined(v1.nn.dynamic_rnn(cell(), x, lengths(x), dtype=tf.float32)), SEQUENCE)


def static(x):
    return joined(v1.nn.static_rnn(legacy_cells.BasicRNNCell(2), tf.unstack(x, axis=1), dtype=tf.float32))


def both_directions(x):
    outputs, _ = v1.nn.bidirectional_dynamic_rnn(legacy_cells.BasicLSTMCell(2), legacy_cells.BasicLSTMCell(3), x,
                                                 lengths_of(x), dtype=tf.float32)
    return tf.concat(outputs, 2)


def block_lstm(x):
    return raw.BlockLSTM(seq_len_max=np.int64(4), x=x, cs_prev=noise(2, 2), h_prev=-noise(2, 2), w=noise(5, 8),
                         wci=noise(2), wcf=-noise(2), wco=noise(1, 2)[0], b=noise(8), use_peephole=True,
                         cell_clip=0.5)[6]


def block_gru(x):
    h, weights = x[:, 0, :2], dict(w_ru=noise(5, 4), w_c=noise(5, 2), b_ru=noise(4), b_c=noise(2))
    weights = {name: tf.constant(value) for name, value in weights.items()}
    for item in tf.unstack(x, axis=1):
        h = raw.GRUBlockCell(x=item, h_prev=h, **weights)[3]
    return h


CASES = {
    **keras_cases("keras2", k2.layers),
    **keras_cases("keras3", k3.layers),
    "keras2-bilinear": ("UpSampling",
                        frozen(lambda: k2.layers.UpSampling2D(2, interpolation="bilinear"), (None, None, None, 2))),
    "keras2-gate-by-gate": ("LSTM",
                            frozen(lambda: k2.layers.LSTM(2, implementation=1, recurrent_dropout=0.1), SEQUENCE)),
    "keras3-hard-swish": ("HardSwish", frozen(lambda: k3.layers.Activation("hard_silu"), SEQUENCE)),
    "slim-hard-swish": ("HardSwish", plain(lambda x: x * tf.nn.relu6(x + 3) * 0.16667, SEQUENCE)),
    "slim-layer-norm": ("LayerNorm", plain(lambda x: slim_norm(x, [1, 2, 3]), IMAGE)),
    "slim-instance-norm": ("GroupNorm", plain(lambda x: slim_norm(x, [1, 2]), IMAGE)),
    "gelu-tanh": ("GELU", plain(lambda x: tf.nn.gelu(x, approximate=True), SEQUENCE)),
    "mish": ("Mish", plain(lambda x: x * tf.tanh(tf.nn.softplus(x)), SEQUENCE)),
    "leaky-relu": ("LeakyRelu", plain(lambda x: tf.maximum(0.1 * x, x), SEQUENCE)),
    "prelu-by-abs": ("PReLU", plain(lambda x: tf.nn.relu(x) + tf.constant(noise(3)) * (x - abs(x)) * 0.5, SEQUENCE)),
    "l2-normalize": ("L2Normalize", plain(lambda x: tf.nn.l2_normalize(x, 1), SEQUENCE)),
    "groups-by-split": ("Convolution", plain(grouped, IMAGE)),
    "bert-attention": ("MultiHeadAttention", plain(bert_attention, SEQUENCE)),
    "one-hot": ("Embedding", plain(lambda x: tf.matmul(tf.one_hot(ids_of(x), 6), noise(6, 2)), (5,))),
    "squeeze-excite": ("SqueezeExcite", plain(lambda x: squeeze_excite(x, tf.nn.silu, tf.sigmoid), IMAGE)),
    "hard-squeeze-excite": ("SqueezeExcite",
                            plain(lambda x: squeeze_excite(x, tf.nn.relu, lambda s: tf.nn.relu6(s + 3) / 6), IMAGE)),
    "spectrogram": ("Spectrogram", plain(lambda x: tf.abs(tf.signal.stft(x, 12, 8, 16)), (None, 40))),
    "box-decoding": ("BoxDecoding", plain(decode_boxes, (3, 4))),
    "tf1-stacked": ("LSTM",
                    dynamic(lambda: legacy_cells.MultiRNNCell([legacy_cells.BasicLSTMCell(size) for size in (2, 3)]))),
    "tf1-peepholes": ("LSTM", dynamic(lambda: legacy_cells.LSTMCell(3, True, 0.5, num_proj=2))),
    "tf1-gru-lengths": ("GRU", dynamic(lambda: legacy_cells.GRUCell(2), lengths_of)),
    "tf1-bidirectional": ("LSTM", in_session(both_directions, SEQUENCE)),
    "tf1-static": ("SimpleRNN", in_session(static, SEQUENCE)),
    "block-lstm": ("LSTM", plain(block_lstm, (4, 2, 3))),
    "block-gru": ("GRU", plain(block_gru, SEQUENCE)),
}
