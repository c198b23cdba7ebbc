"""Usage: checkpoint_worker.py PREFIX OUT.npz. Reads a checkpoint in whichever TensorFlow runs this script."""
import sys

import numpy as np
import tensorflow as tf

reader = getattr(tf.compat, "v1", tf).train.NewCheckpointReader(sys.argv[1])
values = {key: np.asarray(reader.get_tensor(key)) for key in reader.get_variable_to_shape_map()}
np.savez(sys.argv[2], **{key: value.astype(bytes) if value.dtype == object else value for key, value in values.items()})
