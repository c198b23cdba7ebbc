"""Saves a program as users save theirs. Each takes x, n and p, gives y and z, and shows what it has stored as state."""
import os

import tensorflow as tf

from grammar import statements_in
from statements import IS_TF2, Scope, constant, run_block, v1

INPUTS = (("x", tf.float32, [2]), ("n", tf.int32, []), ("p", tf.bool, []))


class State(tf.Module):
    def __init__(self, program):
        super().__init__()
        used = {statement["do"] for statement in statements_in(program["body"])}
        self.weight = self.total = self.table = None

        def variable(name, *values):
            if tf.executing_eagerly():
                return tf.Variable(values, name=name)
            return v1.Variable(values, name=name, use_resource=program["resources"])
        if "weight" in used:
            self.weight = variable("weight", 0.75, -0.5)
        if used & {"assign", "assign_add", "read"}:
            self.total = variable("total", 0.5, 0.25)
        if used & {"insert", "find"}:
            from tensorflow.python.ops.lookup_ops import MutableHashTable
            self.table = MutableHashTable(tf.int64, tf.float32, 0.25)
        if "vocabulary" in used:
            contents = tf.lookup.KeyValueTensorInitializer(tf.constant([1], tf.int64), constant(0.375))
            self.vocabulary = v1.lookup.StaticHashTable(contents, -1.0) if not tf.executing_eagerly() else \
                tf.lookup.StaticHashTable(contents, -1.0)
        self.can_freeze = not used & {"assign", "assign_add", "insert", "find", "vocabulary"}

    def show(self):
        parts = [constant(0)] + ([self.total * 1] if self.total is not None else [])
        return tf.concat(parts + ([self.table.lookup(tf.constant([1], tf.int64))] if self.table else []), 0)


def function_of(program, state):
    def serve(x, n, p):
        y, z = run_block(program["body"], x, x * 0.5 + 0.25, Scope(x, n, p, n, state))
        # A constant that nothing takes is not known for an output.
        return {"y": y + x, "z": z - x}
    specs = [tf.TensorSpec(shape, dtype, name) for name, dtype, shape in INPUTS]
    return tf.function(serve, specs, autograph=False) if IS_TF2 else serve


def save_objects(program, path):
    state = State(program)
    show = tf.function(lambda: {"state": state.show()}, [], autograph=False)
    tf.saved_model.save(state, path, {"serving_default": function_of(program, state), "state": show})


def freeze_function(program, path):
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
    function = convert_variables_to_constants_v2(function_of(program, State(program)).get_concrete_function())
    graph_def = function.graph.as_graph_def()
    for name, tensor in zip("yz", function.outputs):
        graph_def.node.add(name=name, op="Identity", input=[tensor.name]).attr["T"].type = tf.float32.as_datatype_enum
    write(graph_def, path)


def write(graph_def, path):
    with open(path, "wb") as file:
        file.write(graph_def.SerializeToString())


def save_session(program, path):
    form = program["form"]
    with tf.Graph().as_default() as graph:
        inputs = {name: v1.placeholder(dtype, shape, name) for name, dtype, shape in INPUTS}
        state = State(program)
        outputs = {name: tf.identity(value, name) for name, value in function_of(program, state)(**inputs).items()}
        # Each thing to fetch costs a run of Grappler, so there is none that would do nothing.
        shown = tf.identity(state.show(), "state") if form == "saved" or not state.can_freeze else None
        tables = v1.tables_initializer("tables") if graph.get_collection(v1.GraphKeys.TABLE_INITIALIZERS) else None
        init = tf.group(v1.global_variables_initializer(), name="init") if v1.global_variables() else []
        if form == "graph" or (form == "frozen" and not state.can_freeze):
            return write(graph.as_graph_def(), path)
        with v1.Session() as session:
            session.run(init)
            # The checkpoint must count, and not the initializers.
            for variable in v1.global_variables():
                variable.load(session.run(variable) * 0.5, session)
            if form == "frozen":
                write(v1.graph_util.convert_variables_to_constants(session, graph.as_graph_def(), ["y", "z"]), path)
            elif form == "meta":
                v1.train.Saver(allow_empty=True).save(session, os.path.splitext(path)[0], write_state=False)
            else:
                signature = v1.saved_model.predict_signature_def
                builder = v1.saved_model.Builder(path)
                signatures = {"serving_default": signature(inputs, outputs),
                              "state": signature({"n": inputs["n"]}, {"state": shown})}
                builder.add_meta_graph_and_variables(session, ["serve"], signatures, main_op=tables)
                builder.save()


def save(program, path):
    if IS_TF2 and program["form"] == "saved":
        save_objects(program, path)
    elif IS_TF2 and program["form"] == "frozen" and State(program).can_freeze:
        freeze_function(program, path)
    else:
        save_session(program, path)
