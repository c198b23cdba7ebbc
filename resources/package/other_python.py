import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Dict, List

import numpy as np

from chain import load_part


def load_anywhere(folder: Path, part: Dict[str, Any], python: str) -> Any:
    """Where this Python lacks the runtime of a part, this script runs that part in the other."""
    try:
        return load_part(folder, part)
    except ImportError as error:
        other = shutil.which(os.path.expanduser(python))
        if not python or not other:
            sys.exit("%s cannot be run: %s. Name a Python that has it: run.py PYTHON" % (part["file"], error))
        print("%s runs in %s, since here: %s" % (part["file"], other, error))

    def run(inputs: Dict[str, Any]) -> Dict[str, Any]:
        with tempfile.TemporaryDirectory() as scratch:
            file = os.path.join(scratch, "tensors.npz")
            save(file, inputs)
            subprocess.run([str(other), str(folder / "run.py"), "--part", part["file"], file], check=True)
            return read(file)
    return run


def serve_part(folder: Path, parts: List[Dict[str, Any]], name: str, file: str) -> int:
    save(file, load_part(folder, next(part for part in parts if part["file"] == name))(read(file)))
    return 0


def save(file: str, tensors: Dict[str, Any]) -> None:
    arrays = {"/" + name: np.asarray(value) for name, value in tensors.items()}
    np.savez(file, **{key: array.astype(bytes) if array.dtype == object else array for key, array in arrays.items()})


def read(file: str) -> Dict[str, Any]:
    return {key[1:]: array for key, array in np.load(file).items()}
