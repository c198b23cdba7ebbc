"""Converts models to TensorFlow Lite, and runs them, in TensorFlow 2.4 or later. docs/targets.md describes a runner."""
import contextlib
import copy
import hashlib
import json
import re
import struct
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, Dict, Iterable, Iterator, List, Tuple

Request = Dict[str, Any]
Arrays = Dict[str, Any]

# The last conversion to floats, since a verification asks for it again with other inputs.
CACHE: Dict[str, bytes] = {}
# The place of a Tensor's name in the flatbuffer's table of fields.
NAME_FIELD = 10
# The same for cell_clip in the options of a fused LSTM.
CELL_CLIP_FIELD = 6


def start(_location: str) -> str:
    import tensorflow as tf

    return "TensorFlow Lite " + str(tf.__version__)


def interpreter_of(content: bytes, **options: Any) -> Any:
    import tensorflow as tf

    if hasattr(tf.lite, "Interpreter"):
        return tf.lite.Interpreter(model_content=content, **options)
    from ai_edge_litert.interpreter import Interpreter

    return Interpreter(model_content=content, **options)


def plain(tensor: str) -> str:
    return re.sub(":0$", "", tensor)


def name_of(request: Request, tensor: str) -> str:
    """In a file without signatures."""
    return str(request["tensors"][tensor]["names"][0])


def signatures_of(request: Request) -> List[str]:
    """Those that are converted; none for a GraphDef."""
    outputs = request["outputs"] if request["kind"] == "SavedModel" else []
    return sorted({request["tensors"][output["name"]].get("signature", "serving_default") for output in outputs})


def samples_of(request: Request, prefix: str, count: int) -> Iterator[Arrays]:
    import numpy as np

    for nth in range(count):
        files = [Path(request["folder"], "%s-%d-%d.npy" % (prefix, nth, at)) for at in range(len(request["inputs"]))]
        yield {name: np.load(str(file)) for name, file in zip(request["inputs"], files) if file.exists()}


def by_key(request: Request, signature: str, feeds: Arrays, details: Dict[str, Any]) -> Arrays:
    """A value for each input of a graph. One that no output needs is not fed, and gets zeros."""
    import numpy as np

    if not signature:
        return {name_of(request, node): value for node, value in feeds.items()}
    nodes = {key: plain(tensor) for key, tensor in request["signatures"][signature]["inputs"].items()}
    return {key: feeds[nodes[key]] if nodes[key] in feeds else np.zeros(detail["shape"], detail["dtype"])
            for key, detail in details.items()}


def inputs_of(interpreter: Any, request: Request, signature: str) -> Dict[str, Any]:
    if len(signatures_of(request)) > 1:
        return dict(interpreter.get_signature_runner(signature).get_input_details())
    return {detail["name"]: detail for detail in interpreter.get_input_details()}


# Conversion

def without_newer_attributes(request: Request) -> str:
    """An older converter refuses an attribute that it does not know, even one that is switched off, as grad_a is."""
    import tensorflow as tf
    from tensorflow.python.framework import op_def_registry

    if request["is_text"]:
        return str(request["model"])
    graph, is_changed = tf.compat.v1.GraphDef.FromString(Path(request["model"]).read_bytes()), False
    for node in list(graph.node) + [node for function in graph.library.function for node in function.node_def]:
        op = op_def_registry.get(node.op)
        for name in set(node.attr) - {attr.name for attr in op.attr} if op else ():
            value = node.attr[name]
            if not name.startswith("_") and value.WhichOneof("value") in ("b", "list") and not (
                    value.b or value.list.ListFields()):
                del node.attr[name]
                is_changed = True
    if not is_changed:
        return str(request["model"])
    file = Path(request["folder"], "older.pb")
    file.write_bytes(graph.SerializeToString())
    return str(file)


def register_fused_lstm() -> None:
    """The converter's own definition of the op demands an attribute that TensorFlow skips for its underscore."""
    from tensorflow.lite.python.convert import register_custom_opdefs
    from tensorflow.python.framework import op_def_registry

    if op_def_registry.get("UnidirectionalSequenceLstm") is None:
        ends = ["%s_arg { name: '%s_%d' type: DT_FLOAT }" % (side, side, at)
                for side, count in (("input", 20), ("output", 3)) for at in range(count)]
        register_custom_opdefs([" ".join(["name: 'UnidirectionalSequenceLstm'", *ends])])


def converter_for(request: Request) -> Any:
    import tensorflow as tf

    if request["has_own_ops"]:
        register_fused_lstm()
        # TensorFlow reads no graph with the detection op until a conversion has registered it.
        tf.lite.TFLiteConverter.from_concrete_functions([tf.function(tf.abs).get_concrete_function([1.0])]).convert()
    if request["kind"] != "SavedModel":
        outputs = [plain(output["name"]) for output in request["outputs"]]
        return tf.compat.v1.lite.TFLiteConverter.from_frozen_graph(
            without_newer_attributes(request), request["inputs"], outputs, request["input_shapes"])
    if request["has_own_ops"]:
        # from_saved_model opens a session, which has no kernel for the op.
        loaded = tf.saved_model.load(request["model"], request["tags"])
        functions = [loaded.signatures[name] for name in signatures_of(request)]
        return tf.lite.TFLiteConverter.from_concrete_functions(functions, loaded)
    return tf.lite.TFLiteConverter.from_saved_model(request["model"], signatures_of(request), request["tags"])


def run_converter(request: Request, precision: str, calibration: Any = None, lowers_lists: bool = True) -> bytes:
    import tensorflow as tf

    try:
        converter = converter_for(request)
        converter.allow_custom_ops = request["has_own_ops"]
        converter._experimental_lower_tensor_list_ops = lowers_lists
        if request["select_tf_ops"]:
            converter.target_spec.supported_ops = {tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS}
        if precision != "fp32":
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
            converter.target_spec.supported_types = [tf.float16] if precision == "fp16" else []
            converter.representative_dataset = calibration
        content = converter.convert()
    except Exception as error:
        if request["select_tf_ops"] and lowers_lists and "_experimental_lower_tensor_list_ops" in str(error):
            return run_converter(request, precision, calibration, lowers_lists=False)
        # Most of the converter's text is call sites.
        causes = re.findall(r"(?:error: |TF Select ops: |Custom ops: ).*", re.sub(r"loc\(.*\): ", "", str(error)))
        raise ValueError(" ".join(dict.fromkeys(causes)) or str(error)) from None
    content = with_open_selections(content)
    return with_names(without_cell_clips(content) if request["has_own_ops"] else content, request)


def in_floats(request: Request) -> bytes:
    asked = [request[key] for key in ("inputs", "outputs", "tensors", "input_shapes", "tags", "select_tf_ops")]
    digest, model = hashlib.sha256(json.dumps(asked).encode()), Path(request["model"])
    for file in sorted(model.rglob("*")) if model.is_dir() else [model]:
        digest.update(file.read_bytes() if file.is_file() else b"")
    key = digest.hexdigest()
    if key not in CACHE:
        CACHE.clear()
        CACHE[key] = run_converter(request, "fp32")
    return CACHE[key]


def calibration_for(request: Request) -> Iterator[Any]:
    """The calibrator takes a list in the order of the converted graph's inputs, or else a signature and its keys."""
    interpreter, signatures = interpreter_of(in_floats(request)), signatures_of(request) or [""]
    for feeds in samples_of(request, "calibration", request["calibration_samples"]):
        for name in signatures:
            values = by_key(request, name, feeds, inputs_of(interpreter, request, name))
            yield (name, values) if len(signatures) > 1 else list(values.values())


def convert(request: Request) -> None:
    precision = request["precision"] or "fp32"
    kept = unfit_for_fp16(unpacked(in_floats(request))) if precision == "fp16" else []
    if precision == "fp32":
        content = in_floats(request)
    elif kept:
        if not hasattr(interpreter_of(in_floats(request)), "get_signature_list"):
            raise ValueError("fp16 cannot hold these constants, and TensorFlow 2.4 cannot write a file that keeps them "
                             "in float32: " + "; ".join(kept[:5]))
        content = partly_in_fp16(unpacked(in_floats(request)))
    else:
        content = run_converter(request, precision, (lambda: calibration_for(request)) if precision == "int8" else None)
    facts = facts_of(unpacked(content), precision)
    if kept:
        facts["notes"].append("These constants stay in float32, since fp16 cannot hold their values: %s%s." % (
            "; ".join(kept[:5]), "; and %d more" % (len(kept) - 5) if len(kept) > 5 else ""))
    # TensorFlow 2.4 cannot keep inner tensors.
    if request["measures_layers"] and precision != "fp32" and hasattr(interpreter_of(content), "get_signature_list"):
        facts["layers"] = lossiest_layers(request, content)
    Path(request["folder"], "converted.tflite").write_bytes(content)
    Path(request["folder"], "facts.json").write_text(json.dumps(facts))


# The flatbuffer

def schema() -> Any:
    from tensorflow.lite.python import schema_py_generated

    return schema_py_generated


def unpacked(content: bytes) -> Any:
    model = schema().ModelT.InitFromObj(schema().Model.GetRootAsModel(content, 0))
    for graph in model.subgraphs:
        graph.inputs, graph.operators = [] if graph.inputs is None else graph.inputs, graph.operators or []
    return model


def op_names(model: Any) -> List[str]:
    """By the number of an operator code."""
    builtin = {number: name for name, number in vars(schema().BuiltinOperator).items() if name.isupper()}
    return [code.customCode.decode() if code.customCode else builtin[max(code.builtinCode, code.deprecatedBuiltinCode)]
            for code in model.operatorCodes or []]


def packed(model: Any) -> bytes:
    import flatbuffers

    builder = flatbuffers.Builder(1024)
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def new_op(model: Any, name: str, source: int, result: int) -> Any:
    if name not in op_names(model):
        code = schema().OperatorCodeT()
        code.builtinCode = code.deprecatedBuiltinCode = getattr(schema().BuiltinOperator, name)
        # The first version that takes fp16.
        code.version = 3 if name == "DEQUANTIZE" else 1
        model.operatorCodes = (model.operatorCodes or []) + [code]
    op = schema().OperatorT()
    op.opcodeIndex, op.inputs, op.outputs = op_names(model).index(name), [source], [result]
    return op


def copy_of(model: Any, graph: Any, tensor: int) -> int:
    """A tensor has one name, and the converter makes one tensor of equal outputs. An op that does nothing gives two."""
    source = graph.tensors[tensor]
    is_text = source.type == schema().TensorType.STRING
    op = new_op(model, "RESHAPE" if is_text else "CAST", tensor, len(graph.tensors))
    if is_text:
        op.builtinOptionsType = schema().BuiltinOptions.ReshapeOptions
        op.builtinOptions = schema().ReshapeOptionsT()
        op.builtinOptions.newShape = source.shape if source.shapeSignature is None else source.shapeSignature
    graph.operators.append(op)
    graph.tensors.append(copy.copy(source))
    graph.tensors[-1].buffer = 0
    return len(graph.tensors) - 1


def paired_names(graph: Any, tensors: Any, known: Dict[str, str], wanted: List[str]) -> List[Tuple[str, int]]:
    """Where the converter has lost a name, by merging two tensors, its order tells which is which."""
    found: Dict[str, int] = {}
    nameless = []
    for tensor in tensors:
        name = known.get(plain(graph.tensors[tensor].name.decode()))
        if name is None or name in found:
            nameless.append(tensor)
        else:
            found[name] = tensor
    found.update(zip([name for name in wanted if name not in found], nameless))
    return [(name, found[name]) for name in wanted if name in found]


def ends_without_signature(graph: Any, request: Request) -> List[List[Tuple[str, int]]]:
    """Of a GraphDef, and of a SavedModel in an older converter."""
    if request["kind"] == "SavedModel":
        signature = request["signatures"][signatures_of(request)[0]]
        sides = [dict(sorted(signature[side].items())) for side in ("inputs", "outputs")]
    else:
        outputs = [output["name"] for output in request["outputs"]]
        sides = [{name_of(request, name): name for name in names} for names in (request["inputs"], outputs)]
    return [paired_names(graph, tensors,
                         {**{key: key for key in side}, **{plain(name): key for key, name in side.items()}}, list(side))
            for tensors, side in zip((graph.inputs, graph.outputs), sides)]


def name_ends(model: Any, graph: Any, inputs: List[Tuple[str, int]], outputs: List[Tuple[str, int]]) -> Dict[int, str]:
    """Gives each output a tensor of its own, and returns the names by tensor."""
    names = {int(tensor): name for name, tensor in inputs}
    graph.outputs = []
    for name, tensor in outputs:
        own = copy_of(model, graph, tensor) if names.get(tensor, name) != name else int(tensor)
        names[own] = name
        graph.outputs.append(own)
    return names


def renamed(content: bytes, names: Dict[int, Dict[int, str]]) -> bytes:
    """By graph and tensor. It appends each name and points to that, since not every TensorFlow can pack a model."""
    model, edited = schema().Model.GetRootAsModel(content, 0), bytearray(content)
    for graph, of_graph in names.items():
        for tensor, name in of_graph.items():
            table = model.Subgraphs(graph).Tensors(tensor)._tab
            field, text = table.Pos + table.Offset(NAME_FIELD), name.encode()
            edited += bytes(-len(edited) % 4)
            struct.pack_into("<I", edited, field, len(edited) - field)
            edited += struct.pack("<I", len(text)) + text + b"\0"
    return bytes(edited)


def without_cell_clips(content: bytes) -> bytes:
    """The converter has each fused LSTM clip its cell state to 10, which the LSTM that it replaces does not."""
    model, edited = schema().Model.GetRootAsModel(content, 0), bytearray(content)
    for graph in map(model.Subgraphs, range(model.SubgraphsLength())):
        for op in map(graph.Operators, range(graph.OperatorsLength())):
            is_lstm = op.BuiltinOptionsType() == schema().BuiltinOptions.UnidirectionalSequenceLSTMOptions
            if is_lstm and op.BuiltinOptions().Offset(CELL_CLIP_FIELD):
                options = op.BuiltinOptions()
                struct.pack_into("<f", edited, options.Pos + options.Offset(CELL_CLIP_FIELD), 0)
    return bytes(edited)


def with_open_selections(content: bytes) -> bytes:
    """SELECT leaves a result of one element in the shape that the file has, which for an unknown rank is a scalar's."""
    model = unpacked(content)
    names = op_names(model)
    results = [graph.tensors[op.outputs[0]] for graph in model.subgraphs for op in graph.operators
               if names[op.opcodeIndex] in ("SELECT", "SELECT_V2")]
    unranked = [tensor for tensor in results if not getattr(tensor, "hasRank", True)]
    for tensor in unranked:
        tensor.shape, tensor.shapeSignature = [2], [-1]
    return packed(model) if unranked else content


def with_names(content: bytes, request: Request) -> bytes:
    """Names the inputs and outputs by their keys or nodes, for hosts that know nothing of signatures."""
    model, names = unpacked(content), {}
    counts = [len(graph.tensors) for graph in model.subgraphs]
    # The first form of a signature goes stale in the quantizer of its day.
    for signature in [one for one in getattr(model, "signatureDefs", None) or [] if hasattr(one, "subgraphIndex")]:
        nth, sides = signature.subgraphIndex, [signature.inputs or [], signature.outputs]
        ends = [[(entry.name.decode(), entry.tensorIndex) for entry in side] for side in sides]
        names[nth] = name_ends(model, model.subgraphs[nth], *ends)
        for entry, tensor in zip(signature.outputs, model.subgraphs[nth].outputs):
            entry.tensorIndex = tensor
    if not names:
        names[0] = name_ends(model, model.subgraphs[0], *ends_without_signature(model.subgraphs[0], request))
    if counts != [len(graph.tensors) for graph in model.subgraphs]:
        content = packed(model)
    return renamed(content, names)


def is_open(tensor: Any) -> bool:
    return not getattr(tensor, "hasRank", True) or (tensor.shapeSignature is not None and -1 in tensor.shapeSignature)


def facts_of(model: Any, precision: str) -> Dict[str, Any]:
    types, names = schema().TensorType, op_names(model)
    nodes = [(names[op.opcodeIndex], [graph.tensors[at] for at in op.outputs])
             for graph in model.subgraphs for op in graph.operators]
    inputs = [graph.tensors[at] for graph in model.subgraphs for at in graph.inputs]
    ops = Counter(name for name, _ in nodes)
    tensors = inputs + [result for _, results in nodes for result in results]
    is_fixed = not any(tensor.type == types.STRING or is_open(tensor) for tensor in tensors)
    facts: Dict[str, Any] = {"ops": ops, "fixed_sizes": is_fixed, "host_needs": [], "notes": []}
    first = model.subgraphs[0]
    open_inputs = [first.tensors[at].name.decode() for at in first.inputs if is_open(first.tensors[at])]
    if open_inputs:
        facts["notes"].append("--input-shape fixes the open sizes of %s." % ", ".join(open_inputs))
    flex = sorted(name[len("Flex"):] for name in ops if name.startswith("Flex"))
    if flex:
        facts["host_needs"] = ["the Flex delegate, for " + ", ".join(flex)]
    if "UNIDIRECTIONAL_SEQUENCE_LSTM" in ops:
        facts["host_needs"].append("a call of reset_all_variables() before each run")
    if precision == "int8":
        floats = sorted({name for name, results in nodes if name != "DEQUANTIZE"
                         and any(result.type == types.FLOAT32 for result in results)})
        facts["notes"] += ["Inputs and outputs keep their dtypes. " + (
            "These ops still compute in float32: %s." % ", ".join(floats) if floats else "No op computes in float32.")]
    return facts


# Constants in fp16

def float_constants(model: Any, graph: Any) -> Dict[int, Any]:
    import numpy as np

    buffers = {at: model.buffers[tensor.buffer].data for at, tensor in enumerate(graph.tensors)
               if tensor.type == schema().TensorType.FLOAT32}
    return {at: np.frombuffer(data, "<f4").reshape(graph.tensors[at].shape)
            for at, data in buffers.items() if data is not None and len(data)}


def fits_fp16(value: Any) -> bool:
    """Seeded inputs cannot tell, since such constants are there for inputs of another size."""
    import numpy as np

    value = np.where(np.isfinite(value), value, 0)
    with np.errstate(over="ignore"):
        error = np.abs(value.astype("float16") - value)
    # Each feature may have a scale of its own. In a kernel or a large matrix, a tiny column is a dead channel.
    columns = value.shape[-1] if 0 < value.ndim <= 2 and value.size <= 1 << 16 else 1
    error, largest = (array.reshape(-1, columns).max(0) for array in (error, np.abs(value)))
    # A mean is subtracted, so its error counts in full, however large it is.
    is_vector = value.size == max(value.shape, default=1)
    return bool(np.all(error <= 0.01 * (np.minimum(largest, 1) if is_vector else largest)))


def unfit_for_fp16(model: Any) -> List[str]:
    """Each constant by a node that takes it, since the converter drops its own name."""
    found = []
    for graph in model.subgraphs:
        takers = {at: graph.tensors[op.outputs[0]] for op in graph.operators if len(op.outputs) for at in op.inputs}
        for at, value in float_constants(model, graph).items():
            if not fits_fp16(value):
                name, sizes = takers.get(at, graph.tensors[at]).name.decode().split(";")[0], abs(value[value != 0])
                ends = dict.fromkeys("%.3g" % size for size in (sizes.min(), sizes.max()))
                found.append("%s for %s" % (" to ".join(ends), name))
    return found


def partly_in_fp16(model: Any) -> bytes:
    """The converter rounds all constants or none. This rounds those that fit, and are large enough to save room."""
    halves: Dict[int, int] = {}
    for graph in model.subgraphs:
        widenings = []
        for at, value in float_constants(model, graph).items():
            if value.size < 64 or not fits_fp16(value):
                continue
            tensor, half = graph.tensors[at], copy.copy(graph.tensors[at])
            if tensor.buffer not in halves:
                halves[tensor.buffer] = len(model.buffers)
                model.buffers.append(schema().BufferT())
                model.buffers[-1].data = value.astype("<f2").ravel().view("uint8")
            half.type, half.buffer, half.name = schema().TensorType.FLOAT16, halves[tensor.buffer], tensor.name + b"/16"
            tensor.buffer = 0
            widenings.append(new_op(model, "DEQUANTIZE", len(graph.tensors), at))
            graph.tensors.append(half)
        graph.operators = widenings + graph.operators
    for unused in set(halves) - {tensor.buffer for graph in model.subgraphs for tensor in graph.tensors}:
        model.buffers[unused].data = None
    return packed(model)


# Layers

def inner_values(request: Request, content: bytes, feeds: Arrays, tensors: Iterable[int]) -> Dict[int, Any]:
    """Those of the first graph that stand for floats."""
    interpreter = interpreter_of(content, experimental_preserve_all_tensors=True)
    details = {detail["name"]: detail for detail in interpreter.get_input_details()}
    run_first_graph(interpreter, by_key(request, (signatures_of(request) or [""])[0], feeds, details))
    wanted, values = set(tensors), {}
    for detail in interpreter.get_tensor_details():
        scale, zero = detail["quantization"]
        if detail["index"] in wanted and (scale or detail["dtype"].__name__ == "float32") and all(detail["shape"]):
            # The interpreter frees some tensors all the same.
            with contextlib.suppress(ValueError):
                value = interpreter.get_tensor(detail["index"]).astype("float32")
                values[detail["index"]] = (value - zero) * scale if scale else value
    return values


def counterparts_of(lossy: Any, exact: Any) -> Dict[int, int]:
    """From the tensors of one first graph to those of the other. The converter adds digits to a name that is taken."""
    def results_of(model: Any) -> Dict[Tuple[str, str], int]:
        graph, names = model.subgraphs[0], op_names(model)
        # Those digits are all that tells the results of a loop apart.
        return {(names[op.opcodeIndex], graph.tensors[at].name.decode()): int(at)
                for op in graph.operators if names[op.opcodeIndex] != "WHILE" for at in op.outputs}

    known, pairs, graph = results_of(exact), {}, lossy.subgraphs[0]
    for (kind, name), tensor in results_of(lossy).items():
        while (kind, name) not in known and name[-1:].isdigit():
            name = name[:-1]
        if (kind, name) in known:
            pairs[tensor] = known[kind, name]
    for side in ("inputs", "outputs"):
        ends = {exact.subgraphs[0].tensors[at].name: int(at) for at in getattr(exact.subgraphs[0], side)}
        pairs.update({int(at): ends[graph.tensors[at].name] for at in getattr(graph, side)})
    names = op_names(lossy)
    for op in graph.operators:
        if names[op.opcodeIndex] in ("QUANTIZE", "DEQUANTIZE"):
            for one, other in ((op.inputs[0], op.outputs[0]), (op.outputs[0], op.inputs[0])):
                if one in pairs:
                    pairs.setdefault(int(other), pairs[one])
    return pairs


def error_between(value: Any, expected: Any) -> float:
    """Each element counts alike, or a few large ones would hide that the others are gone."""
    import numpy as np

    is_live = expected != 0
    return float(np.fmin(np.abs(value[is_live] / expected[is_live] - 1), 1).mean()) if is_live.any() else 0.0


def lossiest_layers(request: Request, content: bytes) -> List[Dict[str, Any]]:
    """Runs the model in both precisions, and ranks the ops by the error that they add to that of their inputs."""
    exact = in_floats(request)
    lossy_model, exact_model = unpacked(content), unpacked(exact)
    pairs, errors = counterparts_of(lossy_model, exact_model), defaultdict(list)
    for feeds in samples_of(request, "calibration", min(request["calibration_samples"], 8)):
        expected = inner_values(request, exact, feeds, pairs.values())
        for tensor, value in inner_values(request, content, feeds, pairs).items():
            if pairs[tensor] in expected and value.shape == expected[pairs[tensor]].shape:
                errors[tensor].append(error_between(value, expected[pairs[tensor]]))
    names = op_names(lossy_model)
    error_of: Dict[int, float] = defaultdict(float)
    layers: List[Dict[str, Any]] = []
    for op in lossy_model.subgraphs[0].operators:
        before = max((error_of[at] for at in op.inputs), default=0.0)
        for at in op.outputs:
            error_of[at] = sum(errors[at]) / len(errors[at]) if errors[at] else before
            if error_of[at] > before and not names[op.opcodeIndex].startswith("RANDOM"):
                # A fused op has the names of all its nodes.
                name = exact_model.subgraphs[0].tensors[pairs[at]].name.decode().split(";")[0]
                layers.append({"name": name, "op": names[op.opcodeIndex], "error": error_of[at], "input_error": before})
    return sorted(layers, key=lambda layer: float(layer["input_error"] - layer["error"]))[:5]


# Running

def load(request: Request) -> Any:
    return interpreter_of(Path(request["folder"], "converted.tflite").read_bytes()), request


def run_first_graph(interpreter: Any, values: Arrays) -> Arrays:
    """As a host in C++ or Java does."""
    details = interpreter.get_input_details()
    for detail in details:
        if tuple(detail["shape"]) != values[detail["name"]].shape:
            interpreter.resize_tensor_input(detail["index"], values[detail["name"]].shape)
    interpreter.allocate_tensors()
    for detail in details:
        interpreter.set_tensor(detail["index"], values[detail["name"]])
    interpreter.invoke()
    return {detail["name"]: interpreter.get_tensor(detail["index"]) for detail in interpreter.get_output_details()}


def run(model: Any, feeds: Arrays, outputs: List[str]) -> Any:
    interpreter, request = model
    signatures, results = signatures_of(request) or [""], {}
    for name in signatures:
        values = by_key(request, name, feeds, inputs_of(interpreter, request, name))
        if len(signatures) == 1:
            results[name] = run_first_graph(interpreter, values)
        else:
            # A signature runner alone would leave out XNNPACK, which this applies.
            interpreter.allocate_tensors()
            results[name] = dict(interpreter.get_signature_runner(name)(**values))
    # Only where fuse-rnns was asked for does the host know of the fused LSTM's state.
    if request["has_own_ops"]:
        interpreter.reset_all_variables()
    if "" in results:
        return [results[""][name_of(request, name)] for name in outputs]
    return [results[request["tensors"][name]["signature"]][request["tensors"][name]["key"]] for name in outputs]
