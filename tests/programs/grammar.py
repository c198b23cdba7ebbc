"""Random programs as plain data, and the ways to make one smaller.

A block is a list of statements. Each takes two vectors a and b to two new ones, so any can be left out.
"""
import random

ARITHMETIC = ("mix", "swap", "scale", "dense", "weight", "identity", "group", "counter", "input", "constant", "reshape",
              "folded", "int64", "float64", "float16", "where", "leaky", "checked", "stop_gradient")
DIFFERENTIABLE = ("mix", "swap", "scale", "dense", "identity", "counter", "reshape", "folded")
ARRAYS = ("map", "recurrence", "early", "fixed", "fork", "single")
EFFECTS = ("assign", "assign_add", "read", "insert", "find", "vocabulary", "random", "assert")
# The ways in which what follows comes to wait for an effect.
CARRIERS = ("identity", "constant", "shape", "predicate", "group", "step")
PREDICATES = ("data", "input", "counter", "true", "false", "folded")
DEEPEST = 3
# Folders are slow to write and to load.
FORMS = ("graph",) * 6 + ("frozen",) * 3 + ("meta",) * 2 + ("saved",)


class Grammar:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.style = self.random.choice(("tf1", "tf2"))
        self.effects = self.random.sample(EFFECTS, self.random.choice((0, 0, 2, 4)))
        self.budget = self.random.randint(2, 9)

    def program(self):
        pick = self.random.choice
        return {"style": self.style, "form": pick(FORMS),
                "resources": self.style == "tf2" or pick((True, False)), "body": self.block(0, "any", 1)}

    def block(self, depth, allowed, least=0):
        return [self.statement(depth, allowed) for _ in range(self.random.randint(least, 3)) if self.budget > 0]

    def statement(self, depth, allowed):
        """`allowed` is any, pure or differentiable."""
        pick = self.random.choice
        self.budget -= 1
        kinds = ["arithmetic"] * 3 + ["while", "while", "cond", "cond", "call"] * (depth < DEEPEST)
        if allowed != "differentiable":
            kinds += ["array"] + ["case"] * (depth < DEEPEST) + ["gradient"] * (depth == 0)
        kind = pick(kinds + ["effect"] * (4 if self.effects and allowed == "any" else 0))
        if kind == "arithmetic":
            return {"do": pick(DIFFERENTIABLE if allowed == "differentiable" else ARITHMETIC)}
        if kind == "effect":
            return {"do": pick(self.effects), "by": pick(CARRIERS), "on": pick("ab"),
                    "seed": self.random.randint(1, 99)}
        if kind == "array":
            return {"do": "array", "how": pick(ARRAYS)}
        return self.nesting(kind, depth + 1, allowed)

    def nesting(self, kind, depth, allowed):
        pick = self.random.choice
        if kind == "gradient":
            allowed = "differentiable"
        elif kind == "call" and self.style == "tf1":
            if allowed == "differentiable":
                return {"do": "mix"}
            allowed = "pure"
        how = {"while": pick((0, 1, 2, 3, 3, "input")), "cond": pick(PREDICATES), "case": pick(("input", "counter", 1))}
        count = {"cond": 2, "case": 3}.get(kind, 1)
        blocks = [self.block(depth, allowed, count == 1) for _ in range(count)]
        return {"do": kind, "how": how.get(kind), "blocks": blocks}


def statements_in(block):
    for statement in block:
        yield statement
        for inner in statement.get("blocks", ()):
            yield from statements_in(inner)


def smaller_blocks(block):
    for at, statement in enumerate(block):
        before, after = block[:at], block[at + 1:]
        yield before + after
        blocks = statement.get("blocks", [])
        for nth, inner in enumerate(blocks):
            yield before + inner + after
            for smaller in smaller_blocks(inner):
                yield before + [dict(statement, blocks=blocks[:nth] + [smaller] + blocks[nth + 1:])] + after


def smaller_programs(program):
    if program["form"] != "graph":
        yield dict(program, form="graph")
    for body in smaller_blocks(program["body"]):
        yield dict(program, body=body)
