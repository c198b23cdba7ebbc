"""Wrong models that a careless comparison would pass, and right ones that a strict one would fail."""
import json
import subprocess
from pathlib import Path

from harness import PROGRAM, FolderTest, noise, np, openvino_library, tf, v1
from warm import warm_python

TRANSPOSED = """<net name="m" version="11"><layers>
<layer id="0" name="x" type="Parameter" version="opset1"><data shape="1,3,3,3" element_type="f32"/>
<output><port id="0" precision="FP32"/></output></layer>
<layer id="1" name="order" type="Const" version="opset1"><data element_type="i32" shape="4" offset="0" size="16"/>
<output><port id="0" precision="I32"><dim>4</dim></port></output></layer>
<layer id="2" name="y" type="Transpose" version="opset1"><input><port id="0"/><port id="1"/></input>
<output><port id="2" precision="FP32"/></output></layer>
<layer id="3" name="out" type="Result" version="opset1"><input><port id="0"/></input></layer></layers><edges>
<edge from-layer="0" from-port="0" to-layer="2" to-port="0"/>
<edge from-layer="1" from-port="0" to-layer="2" to-port="1"/>
<edge from-layer="2" from-port="2" to-layer="3" to-port="0"/></edges></net>"""


def x_of(shape=(1, 4), dtype=tf.float32, name="x"):
    return v1.placeholder(dtype, shape, name)


class Tells(FolderTest):
    count = 0

    def graph(self, build):
        with tf.Graph().as_default() as graph:
            tf.identity(build(), "y")
        self.count += 1
        path = Path(self.path("%d.pb" % self.count))
        path.write_bytes(graph.as_graph_def().SerializeToString())
        return path

    def saved(self, module, **signatures):
        self.count += 1
        path = self.path("saved-%d" % self.count)
        spec = tf.TensorSpec((1, 4), name="x")
        tf.saved_model.save(module, path, {name: tf.function(call).get_concrete_function(spec)
                                           for name, call in signatures.items()})
        return path

    def expect(self, verdict, words, *arguments, command="verify"):
        done = subprocess.run([PROGRAM, command, *map(str, arguments), "--python", warm_python(), "--json"],
                              capture_output=True)
        seen = json.loads(done.stdout)
        seen = seen.get("verification") or seen
        said = " ".join(seen["seen"] + seen["not_verified"])
        self.assertEqual(seen["verdict"], verdict, said)
        self.assertIn(words, said)
        return seen

    def expect_repair(self, verdict, words, model, *options, output="out.pb"):
        return self.expect(verdict, words, model, *options, "-o", self.path(output), "--verify", command="repair")

    def assert_told_apart(self, right, wrong):
        original = self.graph(right)
        self.expect("passed", "y agrees", original, "--against", original)
        return self.expect("failed", "y DIFFERS", self.graph(wrong), "--against", original)["outputs"]["y"]

    def test_negated_logits_beside_a_masked_one(self):
        mask = np.float32([0, 0, 0, -1e9])
        output = self.assert_told_apart(lambda: x_of() + mask, lambda: mask - x_of())
        self.assertEqual((round(output["cosine"], 4), output["same_top_class"]), (-1, False))

    def test_one_row_of_a_table(self):
        other = noise(200, 3)
        other[137] = 0
        self.assert_told_apart(*(lambda table=table: tf.gather(table, tf.cast(x_of((None, 6)), tf.int32))
                                 for table in (noise(200, 3), other)))

    def test_bytes_that_turn_negative(self):
        self.assert_told_apart(lambda: tf.cast(x_of(dtype=tf.uint8), tf.float32),
                               lambda: tf.cast(tf.cast(x_of(dtype=tf.uint8), tf.int8), tf.float32))

    def test_the_true_side_of_a_mask(self):
        self.assert_told_apart(*(lambda sign=sign: tf.where(x_of(dtype=tf.bool, name="mask"), x_of() * sign, 1.0)
                                 for sign in (1, -1)))

    def test_the_side_of_a_flag_that_is_not_its_default(self):
        def scaled(factor):
            return x_of() * tf.where(v1.placeholder_with_default(True, [], "flag"), 1.0, factor)
        self.assert_told_apart(lambda: scaled(2.0), lambda: scaled(-2.0))

    def test_boxes_that_only_large_scores_select(self):
        def boxes(threshold, offset):
            return tf.boolean_mask(noise(4, 4), x_of((4,)) > threshold) + offset
        self.assert_told_apart(lambda: boxes(20, 0), lambda: boxes(20, 100))
        never = self.graph(lambda: boxes(np.inf, 0))
        self.expect("incomplete", "empty in both", self.graph(lambda: boxes(np.inf, 100)), "--against", never)

    def test_a_mean_across_the_batch(self):
        def centred(axes):
            x = x_of((None, 4))
            return x - tf.reduce_mean(x, axes, keepdims=True)
        self.assert_told_apart(lambda: centred([1]), lambda: centred([0, 1]))

    def test_the_length_of_the_other_input(self):
        def scaled(by):
            both = x_of((1, None), name="q"), x_of((1, None), name="k")
            return sum(map(tf.reduce_sum, both)) / tf.cast(tf.shape(both[by])[1], tf.float32)
        self.assert_told_apart(lambda: scaled(0), lambda: scaled(1))

    def test_a_clamp_that_usual_inputs_do_not_reach(self):
        self.assert_told_apart(lambda: tf.minimum(tf.exp(x_of() * 0.01), 1000), lambda: tf.exp(x_of() * 0.01))
        self.expect("incomplete", "lacks a clamp", self.graph(lambda: tf.tanh(x_of())),
                    "--against", self.graph(lambda: tf.minimum(tf.tanh(x_of()), 5)))

    def test_signatures_that_share_their_keys_in_openvino(self):
        model = self.saved(tf.Module(), encode=lambda x: {"y": tf.tanh(x)}, decode=lambda x: {"y": x * x})
        self.expect("passed", "agrees", model, "--target", "openvino", "--openvino", openvino_library())

    def test_a_transposed_cube(self):
        Path(self.path("cube.xml")).write_text(TRANSPOSED)
        original = self.graph(lambda: x_of((1, 3, 3, 3)))
        for order, verdict in (([0, 1, 2, 3], "passed"), ([0, 3, 1, 2], "failed")):
            np.int32(order).tofile(self.path("cube.bin"))
            self.expect(verdict, "", self.path("cube.xml"), "--against", original, "--openvino", openvino_library())

    def test_a_suppression_that_tflite_pads(self):
        corners = np.float32([[at, 0, at + 0.5, 1] for at in range(40)])

        def detector(threshold):
            scores = x_of((40,))
            return tf.gather(scores, tf.image.non_max_suppression(corners, scores, 3, score_threshold=threshold))
        self.expect("failed", "y DIFFERS", self.graph(lambda: detector(0.3)), "--target", "tflite",
                    "--runtime", warm_python())
        full = self.graph(lambda: detector(-np.inf))
        self.expect("incomplete", "partly empty", full, "--against", full)

    def test_a_saved_model_runs_with_the_default_kernels_of_tflite(self):
        def strided(x):
            image = tf.reshape(x @ noise(4, 16 * 24 * 3), (1, 16, 24, 3))
            return tf.nn.conv2d(image, noise(3, 3, 3, 6), 4, "SAME")
        for others in ({}, {"other": tf.tanh}):
            model = self.saved(tf.Module(), serving_default=strided, **others)
            self.expect("failed", "DIFFERS", model, "--target", "tflite", "--runtime", warm_python())

    def counter(self, step):
        module = tf.Module()
        module.total = tf.Variable(tf.zeros((1, 4)))

        def serve(x):
            before = module.total + x
            module.total.assign_add(x * step)
            return before
        return self.saved(module, serving_default=serve)

    def test_a_lost_state_shows_from_the_second_run(self):
        self.expect("passed", "tf.saved_model.load gives the same", self.counter(1), "--against", self.counter(1))
        self.expect("failed", "That is run 2", self.counter(0), "--against", self.counter(1))

    def test_noise_is_not_compared_and_must_not_be_lost(self):
        noisy = self.graph(lambda: x_of() + tf.random.normal((1, 4)))
        self.expect("incomplete", "it is random", noisy, "--against", noisy)
        self.expect("failed", "lost its noise", self.graph(x_of), "--against", noisy)

    def test_a_branch_is_sought_and_named_if_it_is_not_reached(self):
        def branched(threshold, factor):
            x = x_of()
            return tf.cond(tf.reduce_min(x) > threshold, lambda: x * factor, lambda: x + 1)
        for is_functional in (False, True):
            v1.enable_control_flow_v2() if is_functional else v1.disable_control_flow_v2()
            self.assert_told_apart(lambda: branched(500, 2), lambda: branched(500, 3))
            self.expect("incomplete", "No input reached the true branch", self.graph(lambda: branched(1e9, 3)),
                        "--against", self.graph(lambda: branched(1e9, 2)))

    def test_an_output_that_never_varies_proves_nothing_unless_it_is_a_constant(self):
        dead = self.graph(lambda: tf.nn.relu(x_of() - 1e9))
        self.expect("incomplete", "the same for all inputs", dead, "--against", dead)
        self.assert_told_apart(lambda: tf.shape(x_of((None, 4)))[1],
                               lambda: tf.shape(x_of((None, 4)))[1] + 1)

    def test_rounding_is_no_difference(self):
        def steep(first, second):
            return tf.nn.softmax(x_of((16, 64)) @ ((1 + noise(64, 9) / 200) * first) * second)
        self.expect("passed", "rounding alone", self.graph(lambda: steep(3, 1)),
                    "--against", self.graph(lambda: steep(1, 3)))

    def test_a_near_tie_is_no_difference_but_a_small_change_behind_an_arg_max_is(self):
        def labels(first, second, nudge):
            weights = 1 + np.eye(3, dtype="f") / 200 + noise(3, 3) / 5000
            weights[0, 0] += nudge
            pixels = tf.cast(x_of((20000, 3), tf.uint8), tf.float32)
            return tf.argmax(pixels @ (weights * first) * second, 1)
        original = self.graph(lambda: labels(1, 3, 0))
        self.expect("passed", "rounding alone", self.graph(lambda: labels(3, 1, 0)), "--against", original)
        self.expect("failed", "y DIFFERS", self.graph(lambda: labels(3, 1, 0.001)), "--against", original)

    def test_a_wav_file_is_seeded(self):
        self.assert_told_apart(*(lambda step=step: step(tf.audio.decode_wav(x_of((), tf.string), 1, 16000).audio)
                                 for step in (tf.nn.relu, tf.abs)))

    def test_a_lost_signature_is_named_unless_it_is_a_twin_or_the_user_chose(self):
        both = self.saved(tf.Module(), serving_default=tf.tanh, other=tf.exp)
        self.expect("incomplete", "signature other is missing", self.saved(tf.Module(), serving_default=tf.tanh),
                    "--against", both)
        self.expect_repair("passed", "signature other is missing", both, "--pass", "freeze:signature=serving_default")
        twins = self.saved(tf.Module(), serving_default=tf.tanh, other=tf.tanh)
        self.expect_repair("passed", "agrees", twins, "--pass", "freeze:signature=serving_default", output="one.pb")
        self.expect("passed", "agrees", self.path("one.pb"), "--against", twins)

    def test_the_two_loaders_have_to_agree(self):
        from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
        file = Path(self.saved(tf.Module(), serving_default=tf.tanh), "saved_model.pb")
        model = SavedModel.FromString(file.read_bytes())
        graph = model.meta_graphs[0].graph_def
        next(node for node in graph.node if "serving_default_x" in node.input).input[0] = "minus"
        graph.node.add(name="minus", op="Neg", input=["serving_default_x"]).attr["T"].type = tf.float32.as_datatype_enum
        file.write_bytes(model.SerializeToString())
        self.expect("failed", "between tf.saved_model.load and a session", file.parent)

    def test_the_users_edits_belong_to_the_original(self):
        model = self.graph(lambda: tf.tanh(tf.matmul(x_of(), noise(4, 3) / 99, name="product")))
        for step in ("take-uint8:name=x,scale=0.5", "rename:from=x,to=features", "set-op:node=Tanh,op=Sigmoid"):
            self.expect_repair("passed", "with your edits", model, "--pass", step)
        self.expect_repair("passed", "y agrees", model, "--pass", "extract:inputs=product")
        self.expect_repair("passed", "with your edits", self.counter(1), "--pass", "expose-state")

    def test_a_fixed_training_flag_is_still_fed_to_the_original(self):
        def network(rate=0.5):
            x = x_of((2, 4))
            return tf.cond(x_of((), tf.bool, "phase"), lambda: tf.nn.dropout(x, rate), lambda: x) @ noise(4, 3)
        v1.disable_control_flow_v2()
        self.addCleanup(v1.enable_control_flow_v2)
        model = self.graph(network)
        self.expect("passed", "in training it is random", model, "--against", model)
        self.expect("incomplete", "differs with the same seeds", self.graph(lambda: network(0.25)), "--against", model)
        self.expect_repair("passed", "training flag phase is fed 0", model, "--pass", "fix-training-flag")
        np.savez(self.path("on.npz"), x=noise(2, 4), phase=True)
        self.expect("failed", "DIFFERS", self.path("out.pb"), "--against", model, "--inputs", self.path("on.npz"))

    def test_another_fixed_batch_is_compared_sample_by_sample(self):
        original = self.graph(lambda: x_of((2, 4)) @ noise(4, 3))
        for size in (1, 5):
            self.expect("passed", "samples are repeated", self.graph(lambda: x_of((size, 4)) @ noise(4, 3)),
                        "--against", original)
        self.expect("incomplete", "does not follow the batch", self.graph(lambda: x_of((5, 4))[:2] @ noise(4, 3)),
                    "--against", original)

    def test_a_graph_def_is_restored_from_its_checkpoint(self):
        with tf.Graph().as_default() as graph, v1.Session() as session:
            tf.identity(x_of() @ v1.Variable(noise(4, 3)), "y")
            session.run(v1.global_variables_initializer())
            v1.train.Saver().save(session, self.path("values"), write_meta_graph=False)
        Path(self.path("in.pb")).write_bytes(graph.as_graph_def().SerializeToString())
        seen = self.expect_repair("passed", "y agrees", self.path("in.pb"), "--checkpoint", self.path("values"),
                                  "--pass", "freeze")
        self.assertNotIn("least repair", " ".join(seen["seen"]))

    def test_tables_are_filled_and_looked_up_at_their_keys(self):
        def lookup(values):
            table = tf.lookup.KeyValueTensorInitializer(np.int64([70123, 90456]), np.float32(values))
            return tf.lookup.StaticHashTable(table, 0.0).lookup(x_of((8,), tf.int64))
        self.assert_told_apart(lambda: lookup([1, 2]), lambda: lookup([1, 3]))

    def swapped(self, rows, first, second):
        other = noise(rows, 4)
        other[[first, second]] = other[[second, first]]
        return noise(rows, 4), other

    def test_two_rows_of_a_large_vocabulary(self):
        def summed(table):
            return tf.reduce_sum(tf.gather(table, x_of((1, 8), tf.int32)), 1)
        right, wrong = self.swapped(20000, 100, 101)
        original = self.graph(lambda: summed(right))
        self.expect("passed", "of the ids from 0 to 19999 (its table is the same in both)", original,
                    "--against", original)
        self.expect("failed", "row of the table has changed", self.graph(lambda: summed(wrong)), "--against", original)

    def test_two_rows_of_a_variable(self):
        def saved(table):
            module = tf.Module()
            module.table = tf.Variable(table)
            return self.saved(module, serving_default=lambda x: tf.gather(module.table, tf.cast(x, tf.int32)))
        right, wrong = map(saved, self.swapped(20000, 100, 101))
        self.expect_repair("passed", "its table is the same in both", right, "--pass", "freeze")
        self.expect("failed", "row of the table has changed", wrong, "--against", right)

    def test_an_open_batch_covers_a_table_that_is_computed(self):
        right, wrong = (self.graph(lambda: tf.gather(tf.tanh(table), x_of((None,), tf.int32)))
                        for table in self.swapped(5000, 301, 502))
        self.expect("failed", "x as ids from 0 to 4999", wrong, "--against", right)

    def test_special_ids(self):
        def pooled(special):
            ids = x_of((1, 6), tf.int32)
            mask = tf.cast(tf.not_equal(ids, special), tf.float32)[..., None]
            return tf.reduce_sum(tf.gather(noise(9000, 2), ids) * mask, 1) / (tf.reduce_sum(mask, 1) + 1)

        def guarded(guard):
            return lambda: tf.gather(noise(50, 2), guard(x_of((1, 2), tf.int32)))
        self.assert_told_apart(lambda: pooled(102), lambda: pooled(103))
        self.assert_told_apart(*(guarded(lambda ids, row=row: tf.where(ids < 50, ids, row)) for row in (0, 1)))
        self.assert_told_apart(guarded(lambda ids: tf.maximum(ids, 0)), guarded(tf.abs))

    def test_a_row_of_nothing_but_padding(self):
        def mean(least):
            ids = x_of((1, 40), tf.int32)
            mask = tf.cast(ids > 0, tf.float32)[..., None]
            return tf.reduce_sum(tf.gather(noise(900, 2), ids) * mask, 1) / tf.maximum(tf.reduce_sum(mask, 1), least)
        self.assert_told_apart(lambda: mean(1), lambda: mean(0))

    def test_sizes_and_counts_beyond_the_constants(self):
        def positions(last):
            x = x_of((1, None, 2))
            return x + tf.gather(noise(512, 2), tf.minimum(tf.range(tf.shape(x)[1]), last))

        def steps(most):
            count = x_of((), tf.int32)
            return tf.while_loop(lambda at, _: at < count, lambda at, y: (at + 1, y + 1), (0, 0.0),
                                 maximum_iterations=most)[1]

        def truncated(length):
            ids = v1.placeholder_with_default(x_of((None, None), tf.int32), (None, None))
            return tf.reduce_mean(tf.gather(noise(100, 2), ids[:, :length]), 1)
        self.assert_told_apart(lambda: truncated(256), lambda: truncated(128))
        self.assert_told_apart(lambda: positions(511), lambda: positions(127))
        self.assert_told_apart(lambda: x_of((None, 4)), lambda: x_of((None, 4))[:4])
        for is_functional in (False, True):
            v1.enable_control_flow_v2() if is_functional else v1.disable_control_flow_v2()
            self.assert_told_apart(lambda: steps(100), lambda: steps(20))

    def test_floats_that_the_graph_is_made_for(self):
        def filled(test, value):
            x = x_of()
            return tf.where(test(x), value, x)
        for test in (tf.math.is_nan, tf.math.is_inf):
            self.assert_told_apart(lambda: filled(test, 0.0), lambda: filled(test, 5.0))
        self.assert_told_apart(*(lambda low=low: tf.maximum(x_of((1, 40)) / 32768, low) for low in (-1, -0.5)))
        self.assert_told_apart(*(lambda least=least: tf.nn.l2_normalize(x_of((1, 64)) @ noise(64, 64), -1, least)
                                 for least in (1e-7, 1e-12)))

    def test_what_grappler_or_saturation_does_to_ties_is_no_difference(self):
        for build in (lambda: tf.argmax(tf.nn.relu6(x_of((40, 6))), 1),
                      lambda: tf.math.top_k(tf.sigmoid(x_of((1, 400))), 30).indices):
            self.expect("passed", "y agrees", self.graph(build), "--target", "tflite", "--runtime", warm_python())
        self.assert_told_apart(*(lambda most=most: tf.argmax(tf.sigmoid(tf.minimum(x_of((40, 6)) * 2, most)), 1)
                                 for most in (1e3, 9.0)))
