"""Reads and rewrites the configuration of a Keras file, without Keras."""
import json
import re
import zipfile
from pathlib import Path
from typing import Any, Dict, List


class Refusal(Exception):
    """`reason` is the rest of a sentence that starts with the file's name. `needs` is what would help."""

    def __init__(self, reason: str, needs: str = "", code: Any = ()) -> None:
        super().__init__(reason)
        self.answer = {"refusal": reason, "needs": needs, "code": list(code)}  # type: Dict[str, Any]


def gist_of(error: BaseException) -> str:
    """Keras wraps an error once for each layer around it, and adds whole configurations."""
    text = re.sub(r"\x1b\[\d*m", "", str(error)).rsplit("Exception encountered: ", 1)[-1]
    text = re.split(r"Full object config|(?:Call a|A)rguments received|Received: ", text)[0]
    text = re.sub(r'in user code:|File ".*\n.*', "", text)
    return "%s: %s" % (type(error).__name__, " ".join(text.split())[:300].rstrip("."))


def damage(reason: str) -> Refusal:
    return Refusal("is a damaged Keras file (%s): copy or download it again" % reason)


def as_text(value: Any) -> str:
    return value.decode("utf-8") if isinstance(value, bytes) else str(value or "")


def refuse_other_files(file: Any) -> None:
    """HDF5 can take its arrays from any file on the machine, which would end up among the weights."""
    import h5py

    def visit(name: bytes) -> Any:
        path = name.decode("utf-8")
        link = file.get(path, getlink=True)
        if isinstance(link, h5py.HardLink):
            item = file[path]
            return path if isinstance(item, h5py.Dataset) and (item.external or item.is_virtual) else None
        return None if isinstance(link, h5py.SoftLink) else path

    outside = file.id.links.visit(visit)
    if outside:
        raise Refusal("takes %s from another file, which Keras never does: ask its author for a whole one" % outside)


class KerasFile:
    """Our own copy of an .h5 file, or the content of a .keras file as a folder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.code = []  # type: List[str]
        self.backend = ""
        try:
            self.config = self.read_folder() if path.is_dir() else self.read_hdf5()
        except (OSError, ValueError, KeyError, RuntimeError, AttributeError, TypeError) as error:
            raise damage(gist_of(error).replace(str(path) + "/", "")) from None
        if not isinstance(self.config, dict) or "class_name" not in self.config or "config" not in self.config:
            raise damage("its configuration describes no model")
        # Keras has written its version since 1.0.8, but other programs write such files too.
        self.generation = int(self.version[0]) if re.match(r"\d\.", self.version) else 2

    def read_hdf5(self) -> Any:
        import h5py

        with h5py.File(str(self.path), "r") as file:
            refuse_other_files(file)
            if "model_config" not in file.attrs:
                if "layer_names" in file.attrs or any(key in file for key in ("model_weights", "layers", "vars")):
                    raise Refusal("holds weights alone, and no model: build the model in Keras, call load_weights, "
                                  "and save it with model.save")
                raise Refusal("is an HDF5 file, but no Keras model: check that it is the file you meant")
            if "model_weights" not in file:
                raise damage("it has no weights")
            self.version = as_text(file.attrs.get("keras_version") or file["model_weights"].attrs.get("keras_version"))
            self.backend = as_text(file.attrs.get("backend", ""))
            return json.loads(as_text(file.attrs["model_config"]))

    def read_folder(self) -> Any:
        import h5py

        self.version = as_text(json.loads((self.path / "metadata.json").read_text("utf-8")).get("keras_version", ""))
        for weights in self.path.rglob("*.h5"):
            with h5py.File(str(weights), "r") as file:
                refuse_other_files(file)
        if (self.path / "model.weights.npz").exists():
            self.code.append("model.weights.npz: a pickle of Python, which can run anything")
        elif not list(self.path.glob("model*.weights.h5")):
            raise damage("it has no weights")
        return json.loads((self.path / "config.json").read_text("utf-8"))

    def rewrite(self) -> Path:
        """Keras is to load the very configuration that was inspected. It goes by the ending of the name."""
        import h5py

        text = json.dumps(self.config)
        if not self.path.is_dir():
            with h5py.File(str(self.path), "r+") as file:
                file.attrs["model_config"] = text.encode("utf-8")
            return self.path
        (self.path / "config.json").write_text(text, "utf-8")
        packed = self.path.with_suffix(".keras")
        with zipfile.ZipFile(str(packed), "w") as archive:
            for part in sorted(self.path.rglob("*")):
                archive.write(str(part), str(part.relative_to(self.path)))
        return packed
