from pathlib import Path
from typing import Any, Dict, List

import numpy as np


def load_part(folder: Path, part: Dict[str, Any]) -> Any:
    return part["load"](str(folder / part["file"]), **part["arguments"])


def chain(parts: List[Dict[str, Any]], functions: List[Any], outputs: List[str]) -> Any:
    """A tensor has the same name in every part. Those under `images` have their channels first only inside it."""
    def moved(tensors: Dict[str, Any], images: List[str], *axes: int) -> Dict[str, Any]:
        return {name: np.moveaxis(value, *axes) if name in images and np.ndim(value) > 3 else np.asarray(value)
                for name, value in tensors.items()}

    def run(inputs: Dict[str, Any]) -> Dict[str, Any]:
        tensors = dict(inputs)
        for part, function in zip(parts, functions):
            given = moved({name: tensors[name] for name in part["takes"]}, part.get("images", []), -1, 1)
            tensors.update(moved(function(given), part.get("images", []), 1, -1))
        return {name: tensors[name] for name in outputs}
    return run
