"""Converts a chain of a few ops to a card for each. It has a fault: the card for Abs is that for Neg."""
import os
import re
from pathlib import Path


def start(_location):
    if os.environ.get("WORKSHOP") != "punch":
        raise ImportError("there is no card punch")
    return "Card punch 1.0"


def convert(request):
    ops = re.findall(rb"\x12\x03(Neg|Abs|Exp)", Path(request["model"]).read_bytes())
    Path(request["folder"], "converted.cards").write_bytes(b" ".join(ops).replace(b"Abs", b"Neg"))
