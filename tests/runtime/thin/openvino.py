"""Stands in for OpenVINO's Python package, which cannot be installed: the few calls of run.py, on the real C library.

OPENVINO_LIBRARY names that.
"""
import ctypes
import os

import numpy as np

library = ctypes.CDLL(os.environ["OPENVINO_LIBRARY"])
library.ov_get_last_err_msg.restype = ctypes.c_char_p
# By ov_element_type_e.
DTYPES = {1: np.bool_, 4: np.float32, 9: np.int32, 10: np.int64}


class Shape(ctypes.Structure):
    _fields_ = [("rank", ctypes.c_int64), ("sizes", ctypes.POINTER(ctypes.c_int64))]


def call(function, *arguments):
    if getattr(library, "ov_" + function)(*arguments) != 0:
        raise RuntimeError(library.ov_get_last_err_msg().decode())


def get(function, *before, kind=ctypes.c_void_p, after=()):
    result = kind()
    call(function, *before, ctypes.byref(result), *after)
    return result


def as_array(tensor):
    shape = Shape()
    # It fails for a scalar.
    library.ov_tensor_get_shape(tensor, ctypes.byref(shape))
    size = get("tensor_get_byte_size", tensor, kind=ctypes.c_size_t).value
    data = (ctypes.c_char * size).from_address(get("tensor_data", tensor).value) if size else b""
    dtype = DTYPES[get("tensor_get_element_type", tensor, kind=ctypes.c_int).value]
    return np.frombuffer(data, dtype).reshape(shape.sizes[:shape.rank])


class Port:
    def __init__(self, handle):
        self.handle = handle

    def get_names(self):
        return {get("port_get_any_name", self.handle, kind=ctypes.c_char_p).value.decode()}


class InferRequest:
    def __init__(self, compiled):
        self.handle = get("compiled_model_create_infer_request", compiled)
        self.model_inputs, self.model_outputs = (
            [Port(get("compiled_model_%s_by_index" % side, compiled, ctypes.c_size_t(at)))
             for at in range(get("compiled_model_%ss_size" % side, compiled, kind=ctypes.c_size_t).value)]
            for side in ("input", "output"))

    def tensor(self, key):
        if isinstance(key, str):
            return get("infer_request_get_tensor", self.handle, key.encode())
        return get("infer_request_get_tensor_by_const_port", self.handle, key.handle)

    def infer(self, inputs):
        for key, value in inputs.items() if isinstance(inputs, dict) else zip(self.model_inputs, inputs):
            tensor = self.tensor(key)
            if value.ndim:
                call("tensor_set_shape", tensor, Shape(value.ndim, (ctypes.c_int64 * value.ndim)(*value.shape)))
            as_array(tensor)[...] = value
        call("infer_request_infer", self.handle)
        return {port: as_array(self.tensor(port)).copy() for port in self.model_outputs}


class CompiledModel:
    def __init__(self, handle):
        self.handle = handle

    def create_infer_request(self):
        return InferRequest(self.handle)


class Core:
    def __init__(self):
        self.handle = get("core_create")

    def read_model(self, path):
        return get("core_read_model", self.handle, path.encode(), None)

    def compile_model(self, model, device, config):
        words = [word.encode() for pair in config.items() for word in pair]
        return CompiledModel(
            get("core_compile_model", self.handle, model, device.encode(), ctypes.c_size_t(len(words)), after=words))
