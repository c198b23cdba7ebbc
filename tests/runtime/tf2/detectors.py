"""Small SSDs, with their tails in the spellings that exports have."""
from harness import np, tf, v1

SIDE, CLASSES, MOST = 6, 3, 8
COUNT = SIDE * SIDE * 2
CENTRES = (np.stack(np.meshgrid(*[np.arange(SIDE)] * 2, indexing="ij"), -1).reshape(-1, 2).repeat(2, 0) + 0.5) / SIDE
SIZES = np.tile([[0.3, 0.45], [0.5, 0.25]], [SIDE * SIDE, 1])


def heads(image, columns):
    """The codes are large enough for some boxes to leave the image."""
    rng = np.random.RandomState(columns)

    def head(width, scale):
        kernel = np.float32(rng.normal(0, scale, (2, 2, 3, 2 * width)))
        return tf.reshape(tf.nn.conv2d(tf.tanh(image), kernel, 2, "VALID"), [-1, COUNT, width])
    return head(4, 1.2), head(columns, 0.4)


def decode(codes, scales=(10, 10, 5, 5), pixels=1, grow=tf.exp):
    codes /= np.float32(scales)
    centres = codes[..., :2] * np.float32(SIZES * pixels) + np.float32(CENTRES * pixels)
    sizes = grow(codes[..., 2:]) * np.float32(SIZES * pixels)
    return tf.concat([centres - sizes / 2, centres + sizes / 2], -1)


def combined(boxes, scores, per_class=MOST, total=MOST, threshold=0.6, clips=True):
    found = tf.image.combined_non_max_suppression(boxes[:, :, None], scores, per_class, total, 0.4, threshold,
                                                  clip_boxes=clips)
    return dict(zip(("boxes", "scores", "classes", "count"), found))


def version_2(boxes, scores):
    kept = tf.where(scores >= 0.7)[:, 0]
    return tf.gather(kept, tf.raw_ops.NonMaxSuppressionV2(boxes=tf.gather(boxes, kept), scores=tf.gather(scores, kept),
                                                          max_output_size=MOST, iou_threshold=0.4))


def version_3(boxes, scores, threshold=0.7):
    return tf.image.non_max_suppression(boxes, scores, MOST, 0.4, threshold)


def version_4(boxes, scores):
    chosen, count = tf.raw_ops.NonMaxSuppressionV4(boxes=boxes, scores=scores, max_output_size=MOST, iou_threshold=0.4,
                                                   score_threshold=0.7, pad_to_max_output_size=True)
    return chosen[:count]


def version_5(boxes, scores, sigma=0.0):
    return tf.image.non_max_suppression_with_scores(boxes, scores, MOST, 0.4, 0.7, sigma)[0]


def with_area(select, least=0.0):
    def filtered(boxes, scores):
        kept = tf.where(tf.reduce_prod(boxes[:, 2:] - boxes[:, :2], 1) > least)[:, 0]
        return tf.gather(kept, select(tf.gather(boxes, kept), tf.gather(scores, kept)))
    return filtered


def by_class(boxes, scores, select=version_3, labels=(1, 2, 3), padding=0.0, sorts=True):
    """Of one image: rows of a box, a score and a label. `select` may be a list, with one for each class."""
    rows = []
    for column, label in enumerate(labels):
        chosen = (select[column] if isinstance(select, list) else select)(boxes, scores[:, column])
        best = tf.gather(scores[:, column:column + 1], chosen)
        rows.append(tf.concat([tf.gather(boxes, chosen), best, tf.zeros_like(best) + label], 1))
    rows = tf.concat(rows, 0)
    count = tf.minimum(tf.shape(rows)[0], MOST)
    rows = tf.gather(rows, tf.math.top_k(rows[:, 4], count).indices) if sorts else rows[:count]
    if padding is None:
        return rows
    return tf.cond(count < MOST, lambda: tf.pad(rows, [[0, MOST - count], [0, 0]], constant_values=padding),
                   lambda: rows)


def mapped(boxes, scores, **options):
    rows = tf.map_fn(lambda one: by_class(*one, **options), (boxes, scores), fn_output_signature=tf.float32)
    return {"boxes": rows[..., :4], "scores": rows[..., 4], "classes": tf.cast(rows[..., 5], tf.int32)}


def detector(tail, columns=CLASSES, batch=1):
    """`tail` takes the codes and the logits, and returns the outputs by name."""
    with tf.Graph().as_default() as graph:
        image = v1.placeholder(tf.float32, [batch, 2 * SIDE, 2 * SIDE, 3], "image")
        with tf.name_scope("net"):
            outputs = tail(*heads(image, columns))
        for name, value in outputs.items():
            tf.identity(value, name)
    return v1.graph_util.extract_sub_graph(graph.as_graph_def(), list(outputs))
