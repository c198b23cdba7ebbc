"""Loads and runs models in whichever TensorFlow this Python has. docs/targets.md describes a runner."""
from pathlib import Path
from typing import Any, Dict, List


def start(_location: str) -> str:
    import tensorflow as tf

    return "TensorFlow " + str(tf.__version__)


def parse(message: Any, request: Dict[str, Any]) -> Any:
    from google.protobuf import text_format

    content = Path(request["model"]).read_bytes()
    if request["is_text"]:
        text_format.Parse(content.decode("utf-8"), message)
    else:
        message.ParseFromString(content)
    return message


def load(request: Dict[str, Any]) -> Any:
    import tensorflow as tf

    v1 = getattr(tf.compat, "v1", tf)
    with tf.Graph().as_default():
        session = v1.Session()
        if request["kind"] == "SavedModel":
            v1.saved_model.loader.load(session, request["tags"], request["model"])
        elif request["kind"] == "MetaGraph":
            saver = v1.train.import_meta_graph(parse(v1.MetaGraphDef(), request))
            if saver and request["checkpoint"]:
                saver.restore(session, request["checkpoint"])
            session.run(v1.tables_initializer())
        else:
            v1.import_graph_def(parse(v1.GraphDef(), request), name="")
    return session


def run(session: Any, feeds: Dict[str, Any], outputs: List[str]) -> Any:
    return session.run(outputs, {name + ":0": value for name, value in feeds.items()})
