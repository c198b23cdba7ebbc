"""Runs what stages/punch.py has written."""
import os
from pathlib import Path

import numpy as np


def start(_location):
    if os.environ.get("WORKSHOP") != "weaver":
        raise ImportError("there is no weaver")
    return "Weaver 2.0"


def load(request):
    return Path(request["model"]).read_text().split()


def run(cards, feeds, _outputs):
    (value,) = feeds.values()
    for card in cards:
        value = {"Neg": np.negative, "Exp": np.exp}[card](value)
    return [value]
