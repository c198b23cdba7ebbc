"""Exports a Keras model for inference, and holds the export against the model."""
import contextlib
import gc
import re
import sys
from typing import Any, Dict, Iterator, List, Tuple
from unittest import mock

import numpy as np
import tensorflow as tf

from keras_config import Config, objects_in
from keras_file import Refusal, gist_of


def unique_names(names: List[str]) -> List[str]:
    """They also become the names of nodes. A valid name stays with the first tensor that has it."""
    bases = [re.sub(r"[^A-Za-z0-9_.\-]", "_", name).lstrip("_-") or "tensor" for name in names]
    reserved, keys = {name for name, base in zip(names, bases) if name == base}, []  # type: Any, List[str]
    for name, base in zip(names, bases):
        key, count = base, 0
        while key in keys or (key in reserved and key != name):
            count += 1
            key = "%s_%d" % (base, count)
        keys.append(key)
    return keys


def keys_in(structure: Any, key: str = "") -> Iterator[str]:
    """For each tensor in the order of tf.nest, the keys of the dicts that lead to it."""
    if isinstance(structure, dict):
        for name in sorted(structure):
            yield from keys_in(structure[name], "%s_%s" % (key, name) if key else str(name))
    elif isinstance(structure, (list, tuple)):
        for part in structure:
            yield from keys_in(part, key)
    else:
        yield key


def layer_names(tensors: Any) -> List[str]:
    return [tensor._keras_history[0].name for tensor in tf.nest.flatten(tensors)]


class Interface:
    """The model as a function of named tensors."""

    def __init__(self, model: Any, config: Config) -> None:
        self.model = model
        # By side, a sentence for each tensor whose key is not its name in Keras.
        self.renames = {}  # type: Dict[str, List[str]]
        if getattr(model, "inputs", None):
            structure = getattr(model, "_inputs_struct", getattr(model, "_nested_inputs", model.inputs))
            names = layer_names(structure)
            self.output_names = list(getattr(model, "output_names", None) or [model.layers[-1].name])
        else:
            # A subclass of Model, or a Sequential without an Input, knows only the shape that it was built for.
            shape = (config.get("build_config") or {}).get("input_shape") or config["config"].get("build_input_shape")
            if not isinstance(shape, list) or not all(size is None or isinstance(size, int) for size in shape):
                raise Refusal("does not say what inputs its model takes: call the model on a keras.Input, make a "
                              "keras.Model of that, and save it")
            structure, names, self.output_names = tf.TensorSpec([None] + shape[1:]), ["input"], []
        tensors = tf.nest.flatten(structure)
        self.structure = structure[0] if isinstance(structure, (list, tuple)) and len(structure) == 1 else structure
        names = self.keys_of("input", structure, names)
        for name, tensor in zip(names, tensors):
            if re.match("Sparse|Ragged", type(tensor).__name__) or any(
                    getattr(tensor, kind, False) is True for kind in ("sparse", "ragged")):
                raise Refusal("has the sparse or ragged input %s, which a signature cannot take: give the model a "
                              "dense input, and save it again" % name)
        self.inputs = [tf.TensorSpec(tensor.shape, tensor.dtype, name) for name, tensor in zip(names, tensors)]

    def keys_of(self, side: str, structure: Any, layers: List[str]) -> List[str]:
        names = [key or name for key, name in zip(keys_in(structure), layers)]
        keys = unique_names(names)
        self.renames[side] = ['Keras\' %s %d, "%s", has the key %s.' % (side, nth + 1, name, key)
                              for nth, (name, key) in enumerate(zip(names, keys)) if name != key]
        return keys

    def compute(self, *values: Any) -> Dict[str, Any]:
        results = self.model(tf.nest.pack_sequence_as(self.structure, list(values)), training=False)
        tensors = tf.nest.flatten(results)
        layers = self.output_names if len(self.output_names) == len(tensors) else ["output"] * len(tensors)
        names = self.keys_of("output", results, layers)
        return {name: tf.convert_to_tensor(tensor) for name, tensor in zip(names, tensors) if tensor is not None}


def resizing_to_open_sizes() -> Any:
    """Keras 3 checks the size of a resized image in Python, which fails for a tensor. Its backend takes one."""
    if "keras.src.ops.image" not in sys.modules:
        return contextlib.ExitStack()
    images = sys.modules["keras.src.ops.image"]
    checked = images.resize

    def resize(x: Any, size: Any, *more: Any, **options: Any) -> Any:
        is_open = any(map(tf.is_tensor, tf.nest.flatten(size)))
        return (images.backend.image.resize if is_open else checked)(x, size, *more, **options)

    return mock.patch.object(images, "resize", resize)


def export(interface: Interface, folder: str) -> Any:
    """Saves only what the one signature uses. Keras' own export loses names, and TensorFlow 2.4 has none."""
    with resizing_to_open_sizes():
        function = tf.function(lambda *values: interface.compute(*values)).get_concrete_function(*interface.inputs)
    root = tf.Module()
    root.weights = list(function.variables)
    # No version of Keras lists the tables of its layers.
    handles = {id(handle) for handle in function.captured_inputs}
    root.tables = [item for item in gc.get_objects()
                   if any(base.__name__ == "CapturableResource" for base in type(item).__mro__) and
                   id(item.resource_handle) in handles]
    tf.saved_model.save(root, folder, {"serving_default": function})
    return function


def sample_inputs(interface: Interface, config: Config, size: int) -> Iterator[List[Any]]:
    """Fractions, signed values, and indices that end in the 0 of a mask. `size` is for open axes."""
    random = np.random.RandomState(0)
    limits = [item["input_dim"] for item, _, _ in objects_in(config) if isinstance(item.get("input_dim"), int)]
    model = interface.model
    words = [word for layer in model._flatten_layers() if hasattr(layer, "get_vocabulary")
             for word in list(layer.get_vocabulary())[:20]]
    texts = [tf.compat.as_bytes(word) for word in words if isinstance(word, (str, bytes)) and word] + [b"1"]
    numbers = [word for word in words if not isinstance(word, (str, bytes))] + list(range(min(limits + [10])))
    for kind in ("fractions", "signed", "indices"):
        values = []
        for spec in interface.inputs:
            shape = [given if given is not None else size if axis else 2 for axis, given in enumerate(spec.shape)]
            if spec.dtype == tf.string:
                values.append(tf.constant(random.choice(np.array(texts, object), shape), tf.string))
                continue
            if kind == "indices":
                value = np.array(random.choice(numbers, shape))
                if len(shape) > 1 and shape[1] > 1:
                    value[0, -1] = 0
            elif spec.dtype.is_floating:
                value = random.uniform(size=shape) if kind == "fractions" else random.normal(size=shape)
            else:
                value = random.randint(2, size=shape)
            values.append(tf.cast(value, spec.dtype))
        yield values


def agree(expected: Any, actual: Any, tolerance: float) -> bool:
    if expected.dtype != actual.dtype or expected.shape != actual.shape:
        return False
    if not expected.dtype.is_floating:
        return bool(np.array_equal(expected.numpy(), actual.numpy()))
    one, other = (tf.cast(tensor, tf.float64).numpy() for tensor in (expected, actual))
    largest = np.max(np.abs(one), initial=0, where=np.isfinite(one))
    return bool(np.allclose(other, one, rtol=0, atol=tolerance * largest + 1e-7, equal_nan=True))


def run_keras(interface: Interface, state: List[Any], values: List[Any]) -> Tuple[Dict[str, Any], List[str]]:
    """Also returns the outputs that Keras itself does not repeat from the same state."""
    before = [tf.identity(variable) for variable in state]
    first = interface.compute(*values)
    for variable, value in zip(state, before):
        variable.assign(value)
    second = interface.compute(*values)
    return second, [name for name in first if not agree(first[name], second[name], 1e-5)]


def verify(interface: Interface, function: Any, config: Config, folder: str) -> List[str]:
    """The runs follow each other, so that state counts too. Returns the outputs that are random."""
    loaded = tf.saved_model.load(folder)
    served = loaded.signatures["serving_default"]
    is_half = any(tensor.dtype in (tf.float16, tf.bfloat16) for op in function.graph.get_operations()
                  for tensor in op.outputs)
    is_open = any(size is None for spec in interface.inputs for size in spec.shape[1:])
    runs, noisy, failure = 0, [], ""  # type: int, List[str], str
    for size in (8, 64, 256) if is_open else (1,):
        for values in sample_inputs(interface, config, size):
            try:
                expected, unsteady = run_keras(interface, list(function.variables), values)
            except Exception as error:
                failure = failure or gist_of(error)
                continue
            actual = served(**{spec.name: value for spec, value in zip(interface.inputs, values)})
            runs, noisy = runs + 1, noisy + unsteady
            for name, value in expected.items():
                if name not in actual or not (name in noisy or agree(value, actual[name], 3e-2 if is_half else 1e-3)):
                    raise Refusal("computes another %s in Keras than its export does, so the export is not used: look "
                                  "for a layer whose Python code keeps state or depends on values" % name)
        if runs:
            return sorted(set(noisy))
    raise Refusal("cannot be verified, since Keras fails on every trial input (%s): export a SavedModel yourself, and "
                  "open that" % failure)
