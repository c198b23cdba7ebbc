"""Runs a saved program twice in whichever TensorFlow this is, and then reads its state."""
import os

import numpy as np
import tensorflow as tf

v1 = getattr(tf.compat, "v1", tf)
FEEDS = ({"x": np.float32([0.5, -0.25]), "n": np.int32(2), "p": np.bool_(True)},
         {"x": np.float32([-0.75, 1]), "n": np.int32(0), "p": np.bool_(False)})
TIME_LIMIT_MS = 5000


def config_of(optimizes):
    config = v1.ConfigProto(operation_timeout_in_ms=TIME_LIMIT_MS, intra_op_parallelism_threads=1)
    if not optimizes:
        # TensorFlow 1.10 has no such switch.
        if hasattr(config.graph_options.rewrite_options, "disable_meta_optimizer"):
            config.graph_options.rewrite_options.disable_meta_optimizer = True
        config.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
    return config


def load(session, path, checkpoint):
    """Returns the tensors of the inputs and outputs by name."""
    if os.path.isdir(path):
        signatures = v1.saved_model.loader.load(session, ["serve"], path).signature_def
        return {key: info.name for signature in (signatures["state"], signatures["serving_default"])
                for key, info in [*signature.inputs.items(), *signature.outputs.items()]}
    if path.endswith(".meta"):
        saver = v1.train.import_meta_graph(path)
        own = os.path.splitext(path)[0]
        prefix = own if os.path.exists(own + ".index") else checkpoint
        if saver and os.path.exists(prefix + ".index"):
            saver.restore(session, prefix)
    else:
        with open(path, "rb") as file:
            v1.import_graph_def(v1.GraphDef.FromString(file.read()), name="")
    names = {operation.name for operation in session.graph.get_operations()}
    for name in sorted(names & ({"tables"} if path.endswith(".meta") else {"init", "tables"})):
        session.run(name)
    return {name: name + ":0" for name in names & {"x", "n", "p", "y", "z", "state"}}


def as_fed(value, tensor):
    """OpenCV's rules make a scalar input a matrix of 1 by 1, on the condition that the host feeds it so."""
    return np.atleast_2d(value) if tensor.shape.ndims == 2 and value.ndim == 0 else value


def run_in_session(path, checkpoint, optimizes):
    with tf.Graph().as_default(), v1.Session(config=config_of(optimizes)) as session:
        tensors = load(session, path, checkpoint)
        fed = [{tensors[name]: as_fed(feeds[name], session.graph.get_tensor_by_name(tensors[name]))
                for name in feeds if name in tensors} for feeds in FEEDS]
        results = [session.run([tensors["y"], tensors["z"]], feeds) for feeds in fed]
        results.append([session.run(tensors["state"])] if "state" in tensors else [])
    return [value.tolist() for result in results for value in result]


def run_as_objects(path):
    model = tf.saved_model.load(path)
    serve, show = model.signatures["serving_default"], model.signatures["state"]

    def call(function, feeds):
        specs = function.structured_input_signature[1]
        return function(**{name: tf.constant(as_fed(feeds[name], spec)) for name, spec in specs.items()})
    results = [result[name] for result in [call(serve, feeds) for feeds in FEEDS] for name in "yz"]
    return [value.numpy().tolist() for value in results + [call(show, FEEDS[0])["state"]]]
