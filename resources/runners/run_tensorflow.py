"""Loads and runs one model in whichever TensorFlow runs this script. passes/verify/runtime.cpp describes the folder.

Usage: python run_tensorflow.py FOLDER      (Python 3.5 or later)
"""
import json
import os
import sys
from pathlib import Path
from typing import Any, Dict

FOLDER = Path(sys.argv[1])


def report(line: str) -> None:
    with (FOLDER / "progress").open("a") as file:
        file.write(line + "\n")


def parse(message: Any, request: Dict[str, Any]) -> Any:
    from google.protobuf import text_format

    content = Path(request["model"]).read_bytes()
    if request["is_text"]:
        text_format.Parse(content.decode("utf-8"), message)
    else:
        message.ParseFromString(content)
    return message


def load(v1: Any, session: Any, request: Dict[str, Any]) -> None:
    if request["kind"] == "SavedModel":
        v1.saved_model.loader.load(session, request["tags"], request["model"])
    elif request["kind"] == "MetaGraph":
        saver = v1.train.import_meta_graph(parse(v1.MetaGraphDef(), request))
        if saver and request["checkpoint"]:
            saver.restore(session, request["checkpoint"])
        session.run(v1.tables_initializer())
    else:
        v1.import_graph_def(parse(v1.GraphDef(), request), name="")


def main() -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    import numpy as np
    import tensorflow as tf

    report("TensorFlow " + tf.__version__)
    v1 = getattr(tf.compat, "v1", tf)
    request = json.loads((FOLDER / "request.json").read_text("utf-8"))
    with tf.Graph().as_default(), v1.Session() as session:
        load(v1, session, request)
        report("loaded")
        for run in range(request["runs"]):
            feeds = {name + ":0": np.load(str(FOLDER / ("input-%d-%d.npy" % (run, at))))
                     for at, name in enumerate(request["inputs"])}
            for at, value in enumerate(session.run([output["name"] for output in request["outputs"]], feeds)):
                array = np.asarray(value)
                np.save(str(FOLDER / ("output-%d-%d.npy" % (run, at))),
                        array.astype(bytes) if array.dtype == object else array)
            report("ran")


try:
    main()
except Exception as error:
    (FOLDER / "error").write_bytes(("%s: %s" % (type(error).__name__, error)).encode("utf-8", "replace"))
