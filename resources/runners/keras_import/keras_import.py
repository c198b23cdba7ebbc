"""Makes a verified SavedModel of a Keras file. passes/import/keras_import.cpp describes the folder.

Usage: python keras_import.py FOLDER      (Python 3.6 or later)
"""
import builtins
import importlib.util
import inspect
import json
import os
import runpy
import sys
from pathlib import Path
from typing import Any, Dict, Tuple

from keras_config import Inspection, OwnObjects, objects_in, update_old_layers
from keras_file import KerasFile, Refusal, gist_of

FOLDER = Path(sys.argv[1])


def report(activity: str) -> None:
    with (FOLDER / "progress").open("a", encoding="utf-8") as file:
        file.write(activity + "\n")


def release_of(module: Any) -> Tuple[int, ...]:
    return tuple(int(part) for part in module.__version__.split(".")[:2])


def lack(what: str, step: str) -> Refusal:
    return Refusal("needs %s, which %s lacks: %s" % (what, sys.executable, step), "python")


def require(package: str) -> Any:
    if not importlib.util.find_spec(package):
        raise lack(package, "install it with pip install " + package)
    try:
        return importlib.import_module(package)
    except Exception as error:
        raise Refusal("needs %s, which does not start in %s (%s): install it again"
                      % (package, sys.executable, gist_of(error)), "python") from None


def import_keras(file: KerasFile) -> Any:
    """The other generation loads many a file too, and computes other numbers."""
    os.environ["TF_USE_LEGACY_KERAS"] = "0"
    if file.generation == 2 and importlib.util.find_spec("tf_keras"):
        os.environ["TF_USE_LEGACY_KERAS"] = "1"
    tf = require("tensorflow")
    if release_of(tf) < (2, 4):
        raise lack("TensorFlow 2.4 or later", "upgrade its TensorFlow " + tf.__version__)
    if file.generation > 2:
        if release_of(tf) < (2, 15) or not importlib.util.find_spec("keras") or release_of(require("keras")) < (3,):
            raise lack("Keras 3", "install it with pip install --upgrade keras tensorflow")
        return require("keras")
    if os.environ["TF_USE_LEGACY_KERAS"] == "1":
        return require("tf_keras")
    if release_of(tf) >= (2, 16) or hasattr(tf.keras, "ops"):
        raise lack("Keras 2", 'install it with pip install "tf-keras==%d.%d.*"' % release_of(tf))
    if file.path.is_dir() and release_of(tf) < (2, 13):
        raise lack("TensorFlow 2.13 or later", "upgrade its TensorFlow " + tf.__version__)
    return tf.keras


def run_custom_objects(path: str, keras: Any) -> Dict[str, Any]:
    if keras.__name__ == "tf_keras":
        # The code that came with such a file means Keras 2 by `import keras`.
        for name in [name for name in sys.modules if name.split(".")[0] == "keras"]:
            del sys.modules[name]
        sys.modules.update({name[len("tf_"):]: module for name, module in list(sys.modules.items())
                            if name.split(".")[0] == "tf_keras"})
    sys.path.append(os.path.dirname(path))
    try:
        return runpy.run_path(path, run_name="custom_objects")
    except (Exception, SystemExit) as error:
        raise Refusal("needs %s, which fails (%s): mend that file" % (path, gist_of(error))) from None


def modules_beside(path: str) -> Dict[str, str]:
    """The files of the user's own modules that the custom objects have imported, by module."""
    folder = os.path.dirname(path)
    files = {name: str(vars(module).get("__file__")) for name, module in list(sys.modules.items())
             if type(module) is type(sys)}
    return {name: file for name, file in files.items()
            if file.startswith(os.path.join(folder, name.split(".")[0])) and os.path.isfile(file)}


def custom_objects_in(names: Dict[str, Any], path: str, keras: Any, own: OwnObjects) -> Dict[str, Any]:
    """Not all that the file imports, or a model could name `system` where the user has `from os import system`."""
    modules = set(modules_beside(path)) | {"custom_objects"}
    found = {name: item for name, item in names.items()
             if callable(item) and id(item) not in own.known and
             (getattr(item, "__module__", "") in modules or
              (inspect.isclass(item) and issubclass(item, keras.layers.Layer)))}
    return dict(found, **keras.utils.get_custom_objects(), **names.get("custom_objects", {}))


def refuse_unless_allowed(file: KerasFile, inspection: Inspection, request: Dict[str, Any]) -> None:
    missing = sorted(set(inspection.missing))
    if missing:
        raise Refusal("uses the custom %s %s, which %s" % (
            "object" if len(missing) == 1 else "objects", ", ".join(missing),
            os.path.basename(request["custom_objects"]) + " does not define" if request["custom_objects"] else
            "Keras does not have"), "custom-objects")
    if file.code + inspection.code and not request["trusts_code"]:
        raise Refusal("holds code", "consent", file.code + inspection.code)


def refuse_other_conventions(file: KerasFile) -> None:
    if file.generation < 2:
        raise Refusal("is of Keras %s, which no TensorFlow 2 reads: load it in Keras 2.2, and save it again"
                      % file.version)
    classes = (str(item.get("class_name")) for item, _, _ in objects_in(file.config))
    if file.backend == "theano" and any("Conv" in name for name in classes):
        raise Refusal("was trained on Theano, whose convolution kernels are mirrored: load it in Keras 2.2 on "
                      "TensorFlow, which turns them, and save it again")


def load(file: KerasFile, keras: Any, inspection: Inspection, names: Dict[str, Any]) -> Any:
    if inspection.lambdas:
        # Bytecode comes without the imports of the module that it was written in.
        usual = {"tf": sys.modules["tensorflow"], "np": sys.modules["numpy"], "keras": keras, "K": keras.backend,
                 "backend": keras.backend, "ops": getattr(keras, "ops", None)}
        for name, item in dict(usual, **names).items():
            vars(builtins).setdefault(name, item)
    options = {"compile": False, "custom_objects": inspection.custom_objects()}
    if "safe_mode" in inspect.signature(keras.models.load_model).parameters:
        options["safe_mode"] = not inspection.code
    return keras.models.load_model(str(file.rewrite()), **options)


def convert(request: Dict[str, Any]) -> Dict[str, Any]:
    if not importlib.util.find_spec("tensorflow"):
        raise lack("TensorFlow", "install it with pip install tensorflow")
    require("h5py")
    file = KerasFile(FOLDER / request["model"])
    refuse_other_conventions(file)
    report("Starting Keras %d" % file.generation)
    keras = import_keras(file)
    own, path = OwnObjects(keras), request["custom_objects"]
    names = run_custom_objects(path, keras) if path else {}
    if file.generation == 2:
        update_old_layers(file.config)
    inspection = Inspection(file.config, own, custom_objects_in(names, path, keras, own) if path else {},
                            names.get("lambdas", {}))
    refuse_unless_allowed(file, inspection, request)
    # For the case that foreign bytecode crashes this Python.
    (FOLDER / "lambdas").write_text(", ".join(sorted(set(inspection.lambdas))), "utf-8")

    from keras_export import Interface, export, verify

    task, folder = "loaded", str(FOLDER / "export")
    try:
        report("Loading the model in Keras")
        model = load(file, keras, inspection, names)
        task = "exported"
        report("Exporting the model from Keras")
        interface = Interface(model, file.config)
        function = export(interface, folder)
        task = "verified"
        report("Comparing the export with Keras")
        noisy = verify(interface, function, file.config, folder)
    except Refusal:
        raise
    except Exception as error:
        reason = "of Keras %s cannot be %s with TensorFlow %s (%s)" % (
            file.version or "2", task, sys.modules["tensorflow"].__version__, gist_of(error))
        if inspection.lambdas:
            raise Refusal(reason, "lambdas") from None
        if task == "exported" and any(None in tuple(x.shape)[1:] for x in getattr(model, "inputs", None) or []):
            raise Refusal(reason + ": a layer may need fixed sizes, so call the model on a keras.Input that has them, "
                          "make a keras.Model of that, and save it") from None
        raise Refusal(reason + ": save it as a SavedModel where it was trained, and open that") from None
    notes = interface.renames["input"] + interface.renames["output"]
    if noisy:
        notes.append("Random even in inference, and so not compared with Keras: %s." % ", ".join(noisy))
    return {"code": file.code + inspection.code, "notes": notes,
            "modules": sorted(modules_beside(path).values()) if path else []}


def main() -> None:
    # The user's keras.json must not change the model, and nothing is to be written beside the custom objects.
    os.environ.update(KERAS_BACKEND="tensorflow", KERAS_HOME=str(FOLDER), CUDA_VISIBLE_DEVICES="-1", TMPDIR=str(FOLDER))
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    sys.dont_write_bytecode = True
    report("Reading the Keras file")
    try:
        answer = convert(json.loads((FOLDER / "request.json").read_text("utf-8")))
    except Refusal as refusal:
        answer = refusal.answer
    (FOLDER / "answer.json").write_bytes(json.dumps(answer, ensure_ascii=False).encode("utf-8", "replace"))
    # TensorFlow takes a second to shut down.
    os._exit(0)


main()
