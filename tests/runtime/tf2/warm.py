"""One TensorFlow serves all tests that import this, since starting it takes longer than any of them."""
import atexit
import functools
import subprocess
import sys

from harness import HERE


@functools.cache
def warm_python():
    server = subprocess.Popen([sys.executable, "-B", HERE.parent / "verify/warm_python.py"], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    atexit.register(server.communicate)
    return server.stdout.readline().strip()
