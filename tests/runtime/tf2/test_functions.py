from harness import RuntimeTest, freeze_naively, graph_of, graphmedic, noise, np, ops_of, repeat, run_in, tf, v1

ROWS = (None, 3)
FEEDS = {"x:0": noise(2, 3)}
NEWEST = ["tf-2.18"]


@tf.function(autograph=False)
def halves(x):
    return tf.split(tf.tanh(x), [1, 2], 1)


@tf.function(autograph=False)
def swapped(x):
    first, rest = halves(x)
    tf.debugging.assert_less(first, 2.0)
    return tf.concat([rest, first], 1) * tf.constant([1.0, 2.0, 3.0])


class Functions(RuntimeTest):
    def check_frozen(self, build):
        with tf.Graph().as_default(), v1.Session() as session:
            weights = v1.Variable(noise(3, 3), use_resource=True)
            tf.identity(build(v1.placeholder(tf.float32, (None, 3), "x"), weights), "y")
            session.run(weights.initializer)
            broken, expected = freeze_naively(session, ["y"], add_shapes=True), session.run(["y:0"], FEEDS)
        self.assert_refused(broken, FEEDS, ["y:0"], "tf-2.18")
        repaired = self.repair(broken, by="retype-frozen-chain")
        self.assertFalse({"ReadVariableOp", "ResourceGather"} & set(ops_of(repaired)))
        self.assert_computes(repaired, FEEDS, ["y:0"], expected, NEWEST)

    def test_frozen_variable_passed_to_a_function_twice(self):
        def build(x, weights):
            layer = tf.function(lambda h: tf.matmul(h, weights), autograph=False)
            return layer(tf.tanh(layer(x)))
        self.check_frozen(build)

    def test_frozen_variable_in_while_and_if(self):
        def build(x, weights):
            def step(i, h):
                return tf.cond(i < 1, lambda: tf.matmul(h, weights), lambda: h + weights.sparse_read(i))
            return repeat(3, step, x)
        self.check_frozen(build)

    def apply(self, graph, name):
        changed = self.repair(graph, "--pass", name, by=name)
        self.assert_computes(changed, FEEDS, ["y:0"], run_in("tf-2.18", graph, FEEDS, ["y:0"]), NEWEST, 0)
        return changed

    def test_inline_nested_calls(self):
        inlined = self.apply(graph_of(lambda x: swapped(swapped(x)), ROWS), "inline-calls")
        self.assertFalse([op for op in ops_of(inlined) if op.endswith("Call")])

    def test_inline_into_a_function_body(self):
        inlined = self.apply(graph_of(lambda x: repeat(2, lambda _, h: swapped(h), x), ROWS), "inline-calls")
        self.assertFalse([op for op in ops_of(inlined) if op.endswith("Call")])

    def test_inline_into_an_old_loop_and_branch(self):
        v1.disable_control_flow_v2()
        self.addCleanup(v1.enable_control_flow_v2)

        def step(i, h):
            return tf.cond(i < 1, lambda: tf.concat(halves(h)[::-1], 1), lambda: h + halves(h)[0])
        self.assertFalse(self.apply(graph_of(lambda x: repeat(3, step, x), ROWS), "inline-calls").library.function)

    def test_inline_keeps_side_effects(self):
        inlined = self.apply(graph_of(lambda x: swapped(x), ROWS), "inline-calls")
        self.assertIn("Assert", ops_of(inlined))

    def test_fold_and_remove_identity_inside_functions(self):
        def step(_, h):
            return tf.identity(h) * tf.cast(tf.shape(h)[1] + 1, tf.float32)
        graph = graph_of(lambda x: repeat(2, step, x), ROWS)
        self.assertNotIn("Shape", ops_of(self.apply(graph, "fold-constants")))
        self.assertLess(ops_of(self.apply(graph, "remove-identity")).count("Identity"), ops_of(graph).count("Identity"))

    def test_fix_training_flag_of_an_if(self):
        def build(x):
            return tf.cond(v1.placeholder(tf.bool, (), "flag"), lambda: tf.nn.dropout(x, 0.5), lambda: x * 3)
        graph = graph_of(build, ROWS)
        fixed = self.repair(graph, "--pass", "fix-training-flag", by="fix-training-flag")
        self.assertFalse(fixed.library.function)
        expected = run_in("tf-2.18", graph, dict(FEEDS, **{"flag:0": np.False_}), ["y:0"])
        self.assert_computes(fixed, FEEDS, ["y:0"], expected, NEWEST, 0)

    def test_shapes_are_inferred_through_calls_loops_and_lists(self):
        def build(x):
            return tf.map_fn(lambda row: tf.concat(halves(row[None])[::-1], 1), x)
        graph = graph_of(lambda x: build(tf.ensure_shape(x, (3, 3))), ROWS)
        (actual,) = run_in("tf-2.18", graph, {"x:0": noise(3, 3)}, ["y:0"])
        self.assertEqual(graphmedic("inspect", graph)[1]["outputs"]["y:0"]["shape"], list(actual.shape))
