"""Recovers the source of a Lambda from its bytecode, which only the version of Python that wrote it can run.

It takes functions of Python 3.5 to 3.12 that have no branch, loop or closure. Python itself gets none of the bytes.
"""
import base64
import keyword
import marshal
import re
import struct
from typing import Any, Iterator, List, Optional, Tuple

OPERATORS_TO_3_10 = {16: "@", 19: "**", 20: "*", 22: "%", 23: "+", 24: "-", 26: "//", 27: "/", 64: "&", 66: "|",
                     28: "//=", 29: "/=", 55: "+=", 56: "-=", 57: "*="}
OPERATORS_SINCE_3_11 = {0: "+", 1: "&", 2: "//", 4: "@", 5: "*", 6: "%", 7: "|", 8: "**", 10: "-", 11: "/",
                        13: "+=", 15: "//=", 18: "*=", 23: "-=", 24: "/="}
COMPARISONS = ("<", "<=", "==", "!=", ">", ">=")
PUSH_NULL, NOP, UNARY_NEGATIVE, BINARY_SUBSCR, BINARY_SLICE, RETURN_VALUE, UNPACK_SEQUENCE = 2, 9, 11, 25, 26, 83, 92
LOAD_CONST, BUILD_TUPLE, BUILD_LIST, LOAD_ATTR, COMPARE_OP, LOAD_GLOBAL, BINARY_OP = 100, 102, 103, 106, 107, 116, 122
LOAD_FAST, STORE_FAST, CALL_FUNCTION, BUILD_SLICE, CALL_FUNCTION_KW, RESUME = 124, 125, 131, 133, 141, 151
LOAD_METHOD, CALL_METHOD, LIST_EXTEND, PRECALL, CALL, KW_NAMES = 160, 161, 162, 166, 171, 172
FIRST_WITH_ARGUMENT = 90


class Reader:
    """For the marshal format."""

    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0
        self.shared = []  # type: List[Any]

    def take(self, layout: str) -> Any:
        values = struct.unpack_from("<" + layout, self.data, self.at)
        self.at += struct.calcsize("<" + layout)
        return values[0]

    def value(self) -> Any:
        tag = self.take("B")
        place, is_shared = len(self.shared), tag & 0x80
        if is_shared:
            self.shared.append(None)
        value = self.value_of(chr(tag & 0x7F))
        if is_shared:
            self.shared[place] = value
        return value

    def value_of(self, kind: str) -> Any:
        if kind in "NTF.":
            return {"N": None, "T": True, "F": False, ".": Ellipsis}[kind]
        if kind in "ig":
            return self.take("i" if kind == "i" else "d")
        if kind == "r":
            return self.shared[self.take("I")]
        size = self.take("B" if kind in ")zZ" else "I")
        if kind in "()":
            return tuple(self.value() for _ in range(size))
        if kind not in "szZaAut":
            raise ValueError(kind)
        data = self.take("%ds" % size)
        return data if kind == "s" else data.decode("utf-8")


def identifier(name: Any) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or keyword.iskeyword(name):
        raise ValueError(name)
    return str(name)


def literal(value: Any, depth: int = 0) -> str:
    if isinstance(value, tuple) and depth < 3 and len(value) < 64:
        return "(%s%s)" % (", ".join(literal(part, depth + 1) for part in value), "," * (len(value) == 1))
    if isinstance(value, tuple):
        raise ValueError("too large")
    text = "..." if value is Ellipsis else ascii(value)
    return "float('%s')" % text if text in ("inf", "-inf", "nan") else text


def operand(text: str) -> str:
    return text if re.fullmatch(r"[\w.]+(\([^()'\"]*\)|\[[^\[\]'\"]*\])?", text) else "(%s)" % text


class Function:
    """Follows the instructions with a stack of expressions."""

    def __init__(self, data: bytes) -> None:
        reader = Reader(data)
        if reader.take("B") & 0x80:
            reader.shared.append(None)
        # Python 3.8 to 3.10 have one number more.
        header = [reader.take("I") for _ in range(5 if data[21] & 0x7F == ord("s") else 6)]
        self.code, self.constants, self.names, self.locals, kinds = (reader.value() for _ in range(5))
        self.is_recent = isinstance(kinds, bytes)
        keyword_only = header[2 if self.is_recent or len(header) == 6 else 1]
        star_or_generator, is_later = header[-1] & 0x3AC, self.is_recent and self.code[0] != RESUME
        if data[0] & 0x7F != ord("c") or keyword_only or star_or_generator or is_later:
            raise ValueError("no plain function")
        self.parameters = ", ".join(map(identifier, self.locals[:header[0]]))
        self.has_words = self.code[-1] != RETURN_VALUE
        self.stack = []  # type: List[str]
        self.keywords = ()  # type: Any
        self.statements = []  # type: List[str]

    def instructions(self) -> Iterator[Tuple[int, int, int]]:
        """Each with its argument, and the number of caches behind it, which tells Python 3.12 from 3.11."""
        at = 0
        while at < len(self.code):
            op = self.code[at]
            size = 2 if self.has_words else 3 if op >= FIRST_WITH_ARGUMENT else 1
            end = at + size
            while self.is_recent and self.code[end:end + 2] == b"\0\0":
                end += 2
            yield op, int.from_bytes(self.code[at + 1:at + size], "little"), (end - at - size) // 2
            at = end

    def pop(self, count: int) -> List[str]:
        return [self.stack.pop() for _ in range(count)][::-1]

    def call(self, count: int) -> str:
        values, first = self.pop(count), count - len(self.keywords)
        if first < 0:
            raise ValueError("too many keywords")
        values[first:] = ["%s=%s" % (identifier(key), value) for key, value in zip(self.keywords, values[first:])]
        self.keywords = ()
        return "%s(%s)" % (operand(self.stack.pop()), ", ".join(values))

    def expression(self, op: int, argument: int, caches: int) -> str:
        if op == LOAD_CONST:
            return literal(self.constants[argument])
        if op == LOAD_FAST:
            return identifier(self.locals[argument])
        if op == LOAD_GLOBAL:
            return identifier(self.names[argument >> self.is_recent])
        if op in (LOAD_ATTR, LOAD_METHOD):
            return "%s.%s" % (operand(self.stack.pop()), identifier(self.names[argument >> (caches == 9)]))
        if op == UNARY_NEGATIVE:
            return "-" + operand(self.stack.pop())
        if op == BUILD_TUPLE:
            return "(%s%s)" % (", ".join(self.pop(argument)), "," * (argument == 1))
        if op == BUILD_LIST:
            return "[%s]" % ", ".join(self.pop(argument))
        if op == LIST_EXTEND and self.stack[-2] == "[]":
            return "list(%s)" % self.pop(2)[1]
        if op == BUILD_SLICE:
            return "slice(%s)" % ", ".join(self.pop(argument))
        if op == BINARY_SLICE and self.is_recent:
            self.stack.append("slice(%s)" % ", ".join(self.pop(2)))
            op = BINARY_SUBSCR
        if op == BINARY_SUBSCR:
            tensor, index = self.pop(2)
            return "%s[%s]" % (operand(tensor), index)
        if op == CALL_FUNCTION_KW and self.has_words and not self.is_recent:
            self.keywords = re.findall(r"'(\w+)'", self.stack.pop())
            return self.call(argument)
        if op == CALL_FUNCTION and not self.has_words:
            pairs = self.pop(2 * (argument >> 8))
            self.keywords = [key.strip("'") for key in pairs[::2]]
            self.stack += pairs[1::2]
            return self.call((argument & 0xFF) + len(self.keywords))
        if op in ((CALL,) if self.is_recent else (CALL_FUNCTION, CALL_METHOD)):
            return self.call(argument)
        if op == COMPARE_OP:
            symbol = COMPARISONS[argument >> (4 if caches == 1 else 0)]
        else:
            symbol = OPERATORS_SINCE_3_11[argument] if op == BINARY_OP and self.is_recent else (
                {} if self.is_recent else OPERATORS_TO_3_10)[op]
            # A tensor is never changed in place.
            symbol = symbol.rstrip("=")
        return (" %s " % symbol).join(map(operand, self.pop(2)))

    def source(self) -> str:
        targets, wanted = [], 1  # type: List[str], int
        for op, argument, caches in self.instructions():
            if op == NOP or (self.is_recent and op in (RESUME, PUSH_NULL, PRECALL)):
                continue
            if op == KW_NAMES:
                self.keywords = self.constants[argument]
            elif op == UNPACK_SEQUENCE and wanted == 1 and argument > 1:
                wanted = argument
            elif op == STORE_FAST and len(self.stack) == 1:
                targets.append(identifier(self.locals[argument]))
                if len(targets) == wanted:
                    self.statements.append("%s = %s" % (", ".join(targets), self.stack.pop()))
                    targets, wanted = [], 1
            elif op == RETURN_VALUE and self.statements:
                return "def f(%s): %s; return %s" % (self.parameters, "; ".join(self.statements), self.stack.pop())
            elif op == RETURN_VALUE:
                return "lambda %s: %s" % (self.parameters, self.stack.pop())
            else:
                self.stack.append(self.expression(op, argument, caches))
        raise ValueError("no result")


def recover(data: bytes) -> Optional[Tuple[str, str]]:
    """The source, and that very source compiled for this Python, as Keras stores it."""
    try:
        source = Function(data).source()
        code = next(item for item in compile(source, "<Lambda>", "exec").co_consts if hasattr(item, "co_code"))
        return source, base64.encodebytes(marshal.dumps(code)).decode("ascii")
    except (ValueError, LookupError, TypeError, SyntaxError, RecursionError, MemoryError, struct.error):
        return None


def words_in(data: bytes) -> List[str]:
    """The names and strings of bytecode of any version."""
    words = []  # type: List[str]
    for start in re.finditer(rb"(?=[zZ\xfa\xda](.)|[aAut\xe1\xc1\xf5\xf4](.)\0\0\0)", data, re.DOTALL):
        at, size = start.start() + (2 if start.group(1) else 5), (start.group(1) or start.group(2))[0]
        word = data[at:at + size]
        if len(word) == size and re.fullmatch(rb"[ -~]+", word) and not word.endswith(b"<lambda>"):
            words.append(word.decode())
    return list(dict.fromkeys(words))
