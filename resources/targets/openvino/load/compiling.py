from typing import Any


def infer_request_for(path: str) -> Any:
    import openvino as ov

    core = ov.Core()
    # Some processors would otherwise compute in 16 bits.
    return core.compile_model(core.read_model(path), "CPU", {"INFERENCE_PRECISION_HINT": "f32"}).create_infer_request()
