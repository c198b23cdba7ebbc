"""Usage: layer_worker.py LIBRARY. For each line "read PATH" or "compile PATH", prints OpenVINO's answer as JSON.

The answer is a list of each output's shape and the number of its element type, or a string that says why it refuses.
"""
import ctypes
import json
import os
import sys

library = ctypes.CDLL(sys.argv[1])
library.ov_get_last_err_msg.restype = ctypes.c_char_p


class Range(ctypes.Structure):
    _fields_ = [("low", ctypes.c_int64), ("high", ctypes.c_int64)]


class PartialShape(ctypes.Structure):
    _fields_ = [("rank", Range), ("sizes", ctypes.POINTER(Range))]


def get(kind, function, *arguments):
    result = kind()
    if getattr(library, "ov_" + function)(*arguments, ctypes.byref(result)) != 0:
        raise ValueError(library.ov_get_last_err_msg().decode(errors="replace"))
    return result


def describe(port):
    shape = get(PartialShape, "port_get_partial_shape", port)
    sizes = [size.low if size.low == size.high >= 0 else None for size in shape.sizes[:max(shape.rank.low, 0)]]
    has_rank = shape.rank.low == shape.rank.high >= 0
    return sizes if has_rank else None, get(ctypes.c_int, "port_get_element_type", port).value


def answer(core, action, path):
    try:
        model = get(ctypes.c_void_p, "core_read_model", core, path.encode(), None)
        if action == "compile":
            get(ctypes.c_void_p, "core_compile_model", core, model, b"CPU", ctypes.c_size_t(0))
            return []
        count = get(ctypes.c_size_t, "model_outputs_size", model).value
        ports = [get(ctypes.c_void_p, "model_const_output_by_index", model, ctypes.c_size_t(at)) for at in range(count)]
        return [describe(port) for port in ports]
    except ValueError as error:
        return str(error)


def main():
    core = get(ctypes.c_void_p, "core_create")
    for line in sys.stdin:
        # The runtime crashes on some damaged layers.
        if os.fork() == 0:
            print(json.dumps(answer(core, *line.rstrip("\n").split(" ", 1))), flush=True)
            os._exit(0)
        if os.wait()[1] != 0:
            print(json.dumps("crashed"), flush=True)


main()
