"""More forms as in op_forms.py: branches, lists, tables, strings and noise."""
import numpy as np
import tensorflow as tf

from op_forms import FORMS, R, matrix
from rare_forms import call, define, integers, joined, number, vector

ITEM, DRAWS, SEED = [4, 6, 4], [40000], np.int32([3, 5])
WORDS = ["a cat", " Dog", "12", "-3.5"]


def branches(x):
    return [tf.function(form, autograph=False).get_concrete_function(tf.TensorSpec(x.shape, x.dtype))
            for form in (lambda x: x[::-1], lambda x: x[:, ::-1])]


define("Case StatelessCase", lambda op, x, y: call(op, integers(y[0, 0, 0, 0]), [x], [x.dtype], branches(x))[0])
define("StatelessIf", lambda op, x, y: call(op, integers(y[0, 0, 0, 0]) > 1, [x], [x.dtype], *branches(x))[0])
define("PartitionedCall StatefulPartitionedCall", lambda op, x, y: call(op, [x], [x.dtype], branches(x)[0])[0])
define("OptionalGetValue",
       lambda op, x, y: call(op, R.OptionalFromValue(components=[x[::-1]]), [x.dtype], [x.shape])[0])


def listed(x):
    return R.TensorListFromTensor(tensor=x, element_shape=ITEM)


def stacked(items, x):
    return R.TensorListStack(input_handle=items, element_shape=ITEM, element_dtype=x.dtype)


define("TensorListFromTensor TensorListStack", lambda op, x, y: stacked(listed(x[::-1]), x))
define("TensorListGetItem", lambda op, x, y: call(op, listed(x), 1, ITEM, x.dtype))
define("TensorListSetItem", lambda op, x, y: stacked(call(op, listed(x), 1, y[0]), x))
define("TensorListReserve", lambda op, x, y: stacked(R.TensorListSetItem(input_handle=R.TensorListSetItem(
    input_handle=call(op, ITEM, 2, x.dtype), index=0, item=x[1]), index=1, item=y[0]), x))
define("TensorListPushBack", lambda op, x, y: stacked(call(op, listed(x), y[0]), x))
define("EmptyTensorList", lambda op, x, y: stacked(R.TensorListPushBack(
    input_handle=call(op, ITEM, -1, x.dtype), tensor=x[1]), x))
define("TensorListPopBack", lambda op, x, y: call(op, listed(x), ITEM, x.dtype)[1])
define("TensorListLength", lambda op, x, y: tf.gather(x, call(op, listed(y)) - 1))
define("TensorListElementShape", lambda op, x, y: tf.reshape(x[1], call(op, listed(y), tf.int32)))
define("TensorListResize", lambda op, x, y: stacked(call(op, listed(x), 1), x))
define("TensorListGather", lambda op, x, y: call(op, listed(x), [1, 0, 1], ITEM, x.dtype))
define("TensorListConcat", lambda op, x, y: call(op, listed(x), x.dtype, ITEM)[0])
define("TensorListConcatV2", lambda op, x, y: call(op, listed(x), ITEM, np.int64([]), x.dtype)[0])
define("TensorListScatter", lambda op, x, y: stacked(call(op, x, [1, 0], ITEM), x))
define("TensorListScatterV2", lambda op, x, y: stacked(call(op, x, [1, 0], ITEM, 2), x))
define("TensorListScatterIntoExistingList", lambda op, x, y: stacked(call(op, listed(x), y[:1], [1]), x))
define("TensorListSplit", lambda op, x, y: stacked(call(op, tf.reshape(x, [8, 6, 4]), ITEM, np.int64([4, 4])), x))
FORMS["StopGradient, of a list"] = lambda x, y: stacked(tf.stop_gradient(listed(x[::-1])), x)


def array_of(x):
    handle, flow = R.TensorArrayV3(size=2, dtype=x.dtype, element_shape=ITEM)
    return handle, R.TensorArrayScatterV3(handle=handle, indices=[0, 1], value=x, flow_in=flow)


def closed(op, x, y):
    handle, flow = array_of(x)
    item = R.TensorArrayReadV3(handle=handle, index=1, flow_in=flow, dtype=x.dtype)
    with tf.control_dependencies([item]), tf.control_dependencies([call(op, handle)]):
        return tf.identity(item)


define("TensorArrayConcatV3", lambda op, x, y: call(op, *array_of(x), x.dtype)[0])
define("TensorArrayGatherV3", lambda op, x, y: (lambda handle, flow: call(
    op, handle, tf.range(R.TensorArraySizeV3(handle=handle, flow_in=flow)), flow, x.dtype))(*array_of(x[::-1])))
define("TensorArrayCloseV3", closed)


def words(x):
    return tf.gather(WORDS, integers(vector(x)))


def looked_up(make, fill, keys, values, read=None):
    def form(x, y):
        known, found = tf.constant(keys), tf.constant(values)
        table = make(key_dtype=known.dtype, value_dtype=found.dtype)
        with tf.control_dependencies([call(fill, table, known, found)]):
            asked = words(x) if known.dtype == tf.string else tf.cast(integers(vector(x, 20)), known.dtype)
            if read:
                return asked + read(table_handle=table)
            return R.LookupTableFindV2(table_handle=table, keys=asked, default_value=found[0])
    return form


IDS = np.int64([7, 2, 0])
FORMS.update({
    "HashTableV2": looked_up(R.HashTableV2, R.LookupTableImportV2, IDS, IDS + 5),
    "HashTableV2, of floats": looked_up(R.HashTableV2, R.LookupTableImportV2, IDS, np.float32([0.5, 2, -1])),
    "HashTableV2, from words": looked_up(R.HashTableV2, R.LookupTableImportV2, WORDS[:3], IDS),
    "HashTableV2, to words": looked_up(R.HashTableV2, R.LookupTableImportV2, IDS, WORDS[:3]),
    "InitializeTableV2": looked_up(R.HashTableV2, R.InitializeTableV2, IDS, IDS + 5),
    "LookupTableInsertV2": looked_up(R.MutableHashTableV2, R.LookupTableInsertV2, IDS, IDS + 5),
    "LookupTableSizeV2": looked_up(R.HashTableV2, R.LookupTableImportV2, IDS, IDS + 5, R.LookupTableSizeV2),
    "MutableHashTableV2": looked_up(R.MutableHashTableV2, R.LookupTableImportV2, IDS, IDS + 5),
})

define("AsString", lambda op, x, y: call(op, x))
define("EncodeBase64 StringLength StringLower StringStrip StringUpper", lambda op, x, y: call(op, words(x)))
define("StringToHashBucket StringToHashBucketFast", lambda op, x, y: call(op, words(x), 7))
define("StringToNumber", lambda op, x, y: call(op, tf.gather(WORDS[2:], integers(x) % 2)))
define("StringJoin", lambda op, x, y: call(op, [words(x), words(y)]))
define("ReduceJoin", lambda op, x, y: call(op, words(x), 0))
define("RegexFullMatch StaticRegexFullMatch", lambda op, x, y: call(op, words(x), ".*a.*"))
define("RegexReplace StaticRegexReplace", lambda op, x, y: call(op, words(x), "a", "o"))
define("StringSplit StringSplitV2", lambda op, x, y: call(op, words(x), " ")[0])
define("Substr", lambda op, x, y: call(op, words(x), 0, 2))
define("DecodeRaw", lambda op, x, y: call(op, tf.gather(["ab", "cd"], integers(x) % 2), tf.uint8))

define("StatelessRandomNormal StatelessRandomUniform StatelessTruncatedNormal",
       lambda op, x, y: x + call(op, [4], integers(vector(y, 2)), x.dtype))
define("StatelessRandomUniformInt",
       lambda op, x, y: x + call(op, [4], integers(vector(y, 2)), number(0, x), number(9, x)))
define("StatelessMultinomial", lambda op, x, y: call(op, matrix(x), 2, SEED))
define("StatelessRandomGetKeyCounter", lambda op, x, y: joined(call(op, integers(vector(x, 2)))))
define("StatelessRandomNormalV2 StatelessRandomUniformV2 StatelessTruncatedNormalV2",
       lambda op, x, y: x + call(op, [4], *R.StatelessRandomGetKeyCounter(seed=integers(vector(y, 2))), 1, x.dtype))


def moments(draw, mean, variance):
    """Zeros, if two draws have that distribution and are independent. The estimates are good to about 0.01."""
    def form(op, x, y):
        first, second = ((tf.cast(draw(op, x), tf.float32) - mean) * variance ** -0.5 for _ in range(2))
        found = tf.stack([tf.reduce_mean(each) for each in (first, first * first - 1, first * second)])
        return tf.round(found * 5) + tf.cast(vector(x, 1), tf.float32)
    return form


# These differ from run to run, which the survey checks on the draw itself.
NOISES = {
    "RandomUniform": (lambda op, x: call(op, DRAWS, x.dtype), 0.5, 1 / 12),
    "RandomStandardNormal": (lambda op, x: call(op, DRAWS, x.dtype), 0, 1),
    "TruncatedNormal": (lambda op, x: call(op, DRAWS, x.dtype), 0, 0.7737),
    "RandomUniformInt": (lambda op, x: call(op, DRAWS, number(-3, x), number(4, x)), 0, 4),
    "Multinomial": (lambda op, x: call(op, tf.minimum(tf.abs(x[0, 0, :1, :2]), 0) + number([0, np.log(3)], x),
                                       DRAWS[0]), 0.75, 3 / 16),
    "RandomShuffle": (lambda op, x: call(op, np.tile([-1, 1], DRAWS[0] // 2).astype(x.dtype.as_numpy_dtype)), 0, 1),
    "RandomGamma": (lambda op, x: call(op, DRAWS, number(4, x)), 4, 4),
    "RandomPoissonV2": (lambda op, x: call(op, DRAWS, number(4, x)), 4, 4),
}
for name, noise in NOISES.items():
    define(name, moments(*noise))
