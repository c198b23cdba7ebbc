"""Saves and runs programs in whichever TensorFlow runs this script: one request per line of standard input."""
import importlib
import json
import os
import sys

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
# TensorFlow prints there too.
answers, sys.stdout = sys.stdout, sys.stderr

for line in sys.stdin:
    module, function, arguments = json.loads(line)
    try:
        answer = {"value": getattr(importlib.import_module(module), function)(*arguments)}
    except Exception as error:
        answer = {"error": "%s: %s" % (type(error).__name__, " ".join(str(error).split())[:600])}
    print(json.dumps(answer), file=answers, flush=True)
