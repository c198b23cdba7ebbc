import importlib
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any, Dict, List


def load_with_runner(path: str, inputs: List[str], outputs: List[str], request: Dict[str, Any]) -> Any:
    """The target has no code for hosts. runner.py is the script with which GraphMedic has run the model."""
    sys.dont_write_bytecode = True
    runner = importlib.import_module("runner")
    runner.start("")
    scratch = tempfile.TemporaryDirectory()
    if request["writes"]:
        shutil.copy(path, str(Path(scratch.name, "converted" + request["writes"])))
    checkpoint = str(Path(path).with_suffix("")) if request["checkpoint"] else ""
    model = runner.load(dict(request, model=path, checkpoint=checkpoint, folder=scratch.name))
    fetches = [output["name"] for output in request["outputs"]]

    def run(given: Dict[str, Any], _kept: Any = scratch) -> Dict[str, Any]:
        return dict(zip(outputs, runner.run(model, {name: given[name] for name in inputs}, fetches)))
    return run
