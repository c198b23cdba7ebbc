from pathlib import Path
from typing import Any, Dict

import numpy as np


def agrees(got: Any, wanted: Any, tolerance: Any) -> bool:
    if got.shape != wanted.shape or tolerance is None:
        return bool(got.shape == wanted.shape)
    if wanted.dtype.kind in "fc":
        return bool(np.allclose(got, wanted, rtol=tolerance[0], atol=tolerance[1], equal_nan=True))
    return bool(np.array_equal(got.astype(bytes) if wanted.dtype.kind == "S" else got, wanted))


def check(run: Any, folder: Path, tolerances: Dict[str, Any]) -> int:
    sample = np.load(str(folder / "sample.npz"))
    outputs = run({key[len("in/"):]: sample[key] for key in sample.files if key.startswith("in/")})
    status = 0
    for name, tolerance in tolerances.items():
        got, wanted = np.asarray(outputs[name]), sample["out/" + name]
        if agrees(got, wanted, tolerance):
            print("%a %s" % (name, "agrees with the sample" if tolerance else "has the sample's shape"))
        else:
            print("%a DIFFERS from the sample. It is\n%s\nand not\n%s" % (name, got, wanted))
            status = 1
    return status
