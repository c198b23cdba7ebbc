"""Runs GraphDefs in whichever TensorFlow runs this script: one request per line of standard input."""
import json
import os
import sys

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"

import numpy as np  # noqa: E402
import tensorflow as tf  # noqa: E402

v1 = getattr(tf.compat, "v1", tf)


def run(folder, feeds, fetches):
    graph_def = v1.GraphDef()
    with open(os.path.join(folder, "graph.pb"), "rb") as file:
        graph_def.ParseFromString(file.read())
    arrays = np.load(os.path.join(folder, "feeds.npz"))
    config = v1.ConfigProto(operation_timeout_in_ms=20000)
    with tf.Graph().as_default(), v1.Session(config=config) as session:
        v1.import_graph_def(graph_def, name="")
        results = session.run(fetches, {name: arrays["arr_%d" % at] for at, name in enumerate(feeds)})
    np.savez(os.path.join(folder, "results.npz"), *results)


for line in sys.stdin:
    try:
        run(**json.loads(line))
        print(json.dumps(None), flush=True)
    except Exception as error:
        print(json.dumps("%s: %s" % (type(error).__name__, error)), flush=True)
