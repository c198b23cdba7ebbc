"""Goes through a model's configuration before Keras does. Only what is known to be Keras' own passes unasked."""
import base64
import importlib.util
import inspect
import re
import sys
from typing import Any, Dict, Iterator, List, Optional, Set, Tuple

from keras_bytecode import recover, words_in

Config = Dict[str, Any]

PLAIN_DATA = set("""__bytes__ __ellipsis__ __keras_tensor__ __numpy__ __slice__ __tensor__ __tuple__ CompositeTensor
    TensorShape TypeSpec""".split())
# What a TFOpLambda may call: these only compute.
TF_MODULES = set("__operators__ bitwise dtypes image linalg math nn ragged random signal sparse strings".split())
TF_FUNCTIONS = set("""abs acos acosh add add_n argmax argmin argsort as_string asin asinh atan atan2 atanh
    batch_to_space batch_to_space_nd bitcast boolean_mask broadcast_to cast clip_by_norm clip_by_value complex concat
    convert_to_tensor cos cosh cumsum depth_to_space div divide einsum ensure_shape equal exp expand_dims
    extract_image_patches extract_volume_patches eye fill floor floor_div gather gather_nd greater greater_equal
    identity less less_equal linspace logical_and logical_not logical_or matmul maximum meshgrid minimum multiply
    negative norm not_equal one_hot ones ones_like pad pow range rank realdiv reduce_all reduce_any reduce_logsumexp
    reduce_max reduce_mean reduce_min reduce_prod reduce_sum repeat reshape reverse reverse_sequence roll round
    saturate_cast scalar_mul scatter_nd searchsorted sequence_mask shape sigmoid sign sin sinh size slice sort
    space_to_batch space_to_batch_nd space_to_depth split sqrt square squeeze stack stop_gradient strided_slice subtract
    tan tanh tensor_scatter_nd_add tensor_scatter_nd_update tensordot tile transpose truediv unique unstack where zeros
    zeros_like""".split())
TENSOR_MEMBERS = set("""bounding_shape dense_shape flat_values from_row_lengths from_row_splits from_sparse from_tensor
    from_value_rowids indices merge_dims nested_row_lengths nested_row_splits nrows ragged_rank row_lengths row_limits
    row_splits row_starts to_sparse to_tensor uniform_row_length value_rowids values with_flat_values
    with_values""".split())
LAYERS_THAT_LOAD = {"TFSMLayer": "runs the SavedModel that it names", "TorchModuleWrapper": "unpickles a module",
                    "JaxLayer": "calls a function of JAX", "FlaxLayer": "calls a module of Flax"}


def objects_in(config: Any) -> Iterator[Tuple[Config, str, str]]:
    """Every dict at any depth, with its key and the name of the layer around it. The caller may change each."""
    pending = [(config, "", "")]
    while pending:
        item, key, layer = pending.pop()
        if isinstance(item, list):
            pending.extend((part, key, layer) for part in reversed(item))
        elif isinstance(item, dict):
            if "class_name" in item and isinstance(item.get("config"), dict):
                layer = str(item["config"].get("name") or layer)
            yield item, key, layer
            pending.extend((part, name, layer) for name, part in reversed(list(item.items())))


def renew_bytecode(holder: Any, key: Any) -> str:
    """Describes a stored function. Where its source can be recovered, that is what will run."""
    while isinstance(holder.get(key) if isinstance(holder, dict) else holder[key], (list, dict)) and holder[key]:
        holder = holder[key]
        places = [0] if isinstance(holder, list) else [
            at for at in ("items", "code", "value") if at in holder]  # type: List[Any]
        if len(places) != 1:
            # Keras might run another than the one that is shown.
            return "Python bytecode in a form that Keras does not write"
        key = places[0]
    stored = str(holder.get(key) if isinstance(holder, dict) else holder[key])
    # Before Keras 2.1.2 it was not in Base64.
    data = stored.encode("latin-1", "replace")
    if re.fullmatch(r"([A-Za-z0-9+/=]{4}|\n)*", stored):
        data = base64.decodebytes(data)
    recovered = recover(data)
    if recovered:
        source, holder[key] = recovered
        return source
    return "Python bytecode without a source, which mentions " + (", ".join(words_in(data)) or "nothing")


def public_members(module: Any) -> List[Tuple[str, Any]]:
    return [(name, getattr(module, name)) for name in dir(module) if not name.startswith("_")]


class OwnObjects:
    """The classes and functions that Keras builds a model of. To be made before any other code is imported."""

    def __init__(self, keras: Any) -> None:
        layer = keras.layers.Layer
        self.package = re.sub(r"\.(src|engine)\..*", "", layer.__module__)
        policy = getattr(keras, "DTypePolicy", None) or keras.mixed_precision.Policy
        pending = [keras.initializers.Initializer, keras.regularizers.Regularizer, keras.constraints.Constraint,
                   getattr(keras, "Operation", layer), policy]
        self.classes = {}  # type: Dict[str, Any]
        # Keras 3 has those of keras.ops, some under the name of a layer.
        self.operations = {}  # type: Dict[str, Any]
        self.known = set()  # type: Set[int]
        while pending:
            found = pending.pop()
            pending.extend(type.__subclasses__(found))
            self.classes.setdefault(found.__name__, found)
            self.known.add(id(found))
            if found.__module__.startswith("keras.src.ops."):
                self.operations[found.__name__] = found
        for module in (keras.initializers, keras.regularizers, keras.constraints, keras.layers):
            self.classes.update((name, item) for name, item in public_members(module) if id(item) in self.known)
        self.activations = {name: item for name, item in public_members(keras.activations)
                            if inspect.isfunction(item) and name not in ("get", "serialize", "deserialize")}
        self.known.update(id(item) for item in self.activations.values())
        self.is_keras_3 = hasattr(keras, "ops")
        if self.is_keras_3:
            self.known.update(id(item) for _, item in public_members(keras.ops) if inspect.isfunction(item))

    def find(self, module: str, name: str) -> Any:
        """Imports nothing."""
        loaded = sys.modules.get(re.sub(r"^(tf_keras|keras)\b", self.package, module))
        found = vars(loaded).get(name) if loaded else None
        return found if id(found) in self.known else None


def is_function(value: Any) -> bool:
    return isinstance(value, dict) and value.get("class_name") == "function"


def is_importable(module: Any) -> bool:
    """The search for a top package runs none of it."""
    if not isinstance(module, str) or not re.fullmatch(r"\w+(\.\w+)*", module):
        return False
    top = module.split(".")[0]
    return top not in ("builtins", "__main__") and (top in sys.modules or importlib.util.find_spec(top) is not None)


def only_computes(node: Any) -> bool:
    from tensorflow.python.framework import op_def_registry

    name = str(node.get("op")) if isinstance(node, dict) else ""
    op = op_def_registry.get(name)
    if op is None or any("func" in attr.type for attr in op.attr):
        return False
    return name.startswith("Random") or not (op.is_stateful or re.search("File|PyFunc|Immutable|Debug|Dataset", name))


class Inspection:
    """Changes the configuration so that each name in it leads to the object that was found for it here."""

    def __init__(self, config: Config, own: OwnObjects, custom: Dict[str, Any], functions: Dict[str, Any]) -> None:
        """`functions` are for Lambda layers, by the layer's name."""
        self.own, self.custom, self.functions = own, custom, functions
        self.code = []  # type: List[str]
        self.missing = []  # type: List[str]
        # The layers whose function is bytecode.
        self.lambdas = []  # type: List[str]
        self.bound = {}  # type: Dict[str, Any]
        self.imports = {}  # type: Dict[str, Tuple[str, str]]
        for item, key, layer in objects_in(config):
            # It has no part in inference, and names losses and metrics.
            item.pop("compile_config", None)
            if "class_name" in item:
                self.inspect_object(item, key, layer)
            self.inspect_arguments(item, layer)

    def custom_objects(self) -> Dict[str, Any]:
        """This imports the modules that the file names."""
        imported = {}
        for key, (module, name) in self.imports.items():
            imported[key] = getattr(importlib.import_module(module), name)
        return dict(self.custom, **self.bound, **imported)

    def ask(self, layer: str, what: str) -> None:
        self.code.append("%s: %s" % (layer or "the model", what))

    def supply(self, module: Any, names: List[Any], layer: str) -> Optional[str]:
        """The key among the custom objects for something that is not Keras' own."""
        name = str(names[-1])
        for known in (known for each in names for known in (str(each), str(each).split(">")[-1])):
            if known in self.custom:
                self.bound[name] = self.custom[known]
                return name
        if is_importable(module):
            self.ask(layer, "imports %s and calls its %s" % (module, name))
            self.imports[module + "." + name] = module, name
            return str(module) + "." + name
        self.missing.append(name)
        return None

    def inspect_object(self, item: Config, key: str, layer: str) -> None:
        name, module = str(item["class_name"]), item.get("module")
        if name == "__lambda__":
            self.ask(layer, "its %s is %s" % (key, renew_bytecode(item, "config")))
            self.lambdas.append(layer)
        elif name == "function":
            self.inspect_function(item, layer)
        elif name == "__typespec__":
            if not (re.fullmatch(r"tensorflow\.python\.[\w.]+", str(module)) and module in sys.modules and
                    str(item.get("spec_name")).endswith("TensorSpec") and not item.get("registered_name")):
                self.ask(layer, "imports %s for its %s" % (module, item.get("spec_name")))
        elif name not in PLAIN_DATA:
            self.inspect_class(item, key, layer)

    def inspect_function(self, item: Config, layer: str) -> None:
        name, module = str(item.get("config")), str(item.get("module"))
        own = self.own.activations.get(name) if module == "builtins" else self.own.find(module, name)
        if own is not None and name not in self.custom:
            key = "%s.%s" % (module, name)  # type: Optional[str]
            self.bound[str(key)] = own
        else:
            key = self.supply(module, [name], layer)
        item.update(module="builtins", config=key, registered_name=key)

    def inspect_class(self, item: Config, key: str, layer: str) -> None:
        name, module, registered = str(item["class_name"]), item.get("module"), item.get("registered_name")
        arguments = item["config"] if isinstance(item.get("config"), dict) else {}
        is_of_keras = not module or re.match(r"(tf_keras|keras|tensorflow\.python\.keras)\b", str(module))
        is_custom = name in self.custom or str(registered) in self.custom
        if is_of_keras and not is_custom and name in self.own.classes and registered in (None, name):
            if module and not self.own.find(str(module), name):
                item["module"] = self.own.classes[name].__module__
            elif not module and self.own.is_keras_3 and key in ("layers", "layer"):
                self.add_module(item, arguments)
            self.inspect_own_layer(item, arguments, layer)
        elif key.endswith("_initializer") and not is_custom:
            # The weights come from the file.
            item.clear()
            item.update(class_name="Zeros", config={})
        else:
            known = self.supply(module, [registered or name, name], layer)
            item.pop("module", None)
            item.update(class_name=known, registered_name=known)
            if module:
                # Without it, Keras 2 takes the object for one of an .h5 file.
                item["module"] = "builtins"

    def add_module(self, item: Config, arguments: Config) -> None:
        """Without one, as in an .h5 file, Keras 3 finds no operation, and drops an axis that is not one number."""
        name = item["class_name"]
        if name in self.own.operations and "trainable" not in arguments:
            item["module"] = self.own.operations[name].__module__
        elif not isinstance(arguments.get("axis", 0), int):
            item["module"] = self.own.classes[name].__module__

    def inspect_own_layer(self, item: Config, arguments: Config, layer: str) -> None:
        name = item["class_name"]
        if name in LAYERS_THAT_LOAD:
            self.ask(layer, "a %s, which %s" % (name, LAYERS_THAT_LOAD[name]))
        elif name in ("TFOpLambda", "SlicingOpLambda"):
            symbol = re.sub(r"^compat\.v[12]\.", "", str(arguments.get("function")))
            if symbol not in TF_FUNCTIONS and symbol.rpartition(".")[0] not in TF_MODULES:
                self.ask(layer, "calls tf." + symbol)
        elif name == "TensorFlowOpLayer" and not only_computes(arguments.get("node_def")):
            node = arguments.get("node_def")
            self.ask(layer, "runs the op %s" % (node.get("op") if isinstance(node, dict) else "that it holds"))
        elif name in ("InstanceProperty", "InstanceMethod", "ClassMethod"):
            owner = str(arguments.get("cls_symbol", "RaggedTensor"))
            member = str(arguments.get("method_name" if name == "ClassMethod" else "attr_name"))
            if member not in TENSOR_MEMBERS or not owner.endswith(("RaggedTensor", "SparseTensor")):
                self.ask(layer, "calls %s.%s" % (arguments.get("cls_symbol", "a tensor"), member))
        elif name == "Lambda" and layer in self.functions:
            self.replace_bytecode(arguments, layer)

    def replace_bytecode(self, arguments: Config, layer: str) -> None:
        key = "function of " + layer
        self.custom[key] = self.functions[layer]
        if "function_type" in arguments:
            arguments.update(function=key, function_type="function", module=None)
        else:
            arguments["function"] = {"module": "builtins", "class_name": "function", "config": key}
        # Keras works the shape out by itself.
        if arguments.get("output_shape_type") == "lambda":
            arguments.update(output_shape=None, output_shape_type="raw")
        elif isinstance(arguments.get("output_shape"), dict) and "__lambda__" in arguments["output_shape"].values():
            del arguments["output_shape"]

    def inspect_arguments(self, arguments: Config, layer: str) -> None:
        for key, value in list(arguments.items()):
            subject = key[:-len("_type")]
            if key.endswith(("_regularizer", "_constraint")) and isinstance(value, dict):
                # They only act in training.
                arguments[key] = None
            elif key.endswith("_type") and value == "lambda":
                self.ask(layer, "its %s is %s" % (subject, renew_bytecode(arguments, subject)))
                self.lambdas.append(layer)
            elif key.endswith("_type") and value == "function" and isinstance(arguments.get(subject), str):
                self.inspect_name(arguments, subject, arguments.get("module" if subject == "function" else
                                                                    subject + "_module"), layer)
            elif key in ("activation", "recurrent_activation") and isinstance(value, str):
                if value not in self.own.activations and value not in self.own.classes and value != "leaky_relu":
                    self.inspect_name(arguments, key, None, layer)
            elif key.endswith("activation") and is_function(value) and not self.own.is_keras_3:
                # Keras 2 writes this form into an .h5 file, and reads only a name there.
                self.inspect_function(value, layer)
                arguments[key] = value["config"]
            elif key in ("vocabulary", "idf_weights") and isinstance(value, str):
                self.ask(layer, "reads the file " + value)

    def inspect_name(self, arguments: Config, key: str, module: Any, layer: str) -> None:
        """An .h5 file has only the name of a function."""
        own = self.own.find(str(module), arguments[key])
        if own is None or arguments[key] in self.custom:
            arguments[key] = self.supply(module, [arguments[key]], layer)
        else:
            self.bound[arguments[key]] = own


def update_old_layers(config: Config) -> None:
    """Spells out what an early Keras 2 meant, where a later one has other defaults or runs only on a GPU."""
    for item, _, _ in objects_in(config):
        name, arguments = item.get("class_name"), item.get("config")
        if name in ("CuDNNLSTM", "CuDNNGRU") and isinstance(arguments, dict):
            # Keras converts the weights as it loads them.
            item["class_name"] = name[len("CuDNN"):]
            arguments.update(recurrent_activation="sigmoid", **({"reset_after": True} if name == "CuDNNGRU" else {}))
        elif name in ("GRU", "GRUCell") and isinstance(arguments, dict):
            arguments.setdefault("reset_after", False)
