"""Has each case's first consumer refuse it, and asks explain for the cause, without naming a target."""
import json
import subprocess
import sys
from pathlib import Path

PROGRAM = Path(__file__).resolve().parents[2] / "build/bin/graphmedic"
TENSORFLOWS = {"tf-1.10", "tf-1.14", "tf-2.18"}
# By consumer: the targets that print its messages.
FAMILIES = {"myriad-rules": {"myriad", "myriad-2020.1"}, **{name: TENSORFLOWS for name in TENSORFLOWS}}
# The judge's own words. With "out/" it compares an output, which for random draws in a parallel loop differs by chance.
WITHOUT_MESSAGE = ("out/", "not asked:", "FAILED the untouched model is accepted")
# By check: the cases whose message it explains, model-labelled from their stories. Under None, the fault is the host's.
CAUSES = {
    "checkpoint-keys": "checkpoint-while-prefix keys-equal-layers",
    "colocation": "frozen-embedding-bilstm",
    "converter-loop": "stacked-lstm-cycle",
    "converter-op": "tensor-list-lstm summary-for-converter",
    "fused-rnn": "block-cell cudnn-on-cpu",
    "grouped-convolution": "grouped-explicit",
    "input-count": "tf2-lstm-for-tf1",
    "input-dtype": "frozen-batchnorm-cond frozen-batchnorm-ref frozen-gru frozen-lstm unroll-lstm stateful-rnn",
    "input-shape": "input-shape-rank fixed-batch ir-reshape",
    "myriad-limits": "ir-scalar-ports",
    "open-element-shape": "tflite-list-lstm",
    "opencv-op-on-constants": "opencv-upsampling-unet",
    "output-shapes": "frozen-lstm-output-shapes",
    "quantized-constant": "openvino-quantized-cnn",
    "servable": "serve-tag signature-name",
    "table-initializer": "table-main-op",
    "tensor-array": "tflite-array-lstm",
    "unknown-attribute": "tf2-cnn-for-tf1 newer-saved-model argmax-for-tf110 frozen-gather-batch-dims "
                         "list-read-before-write lower-if-in-while-hang",
    "unrestored-variable": "keras3-for-serving keras3-variables",
    "unsupported-op": "opencv-weight-math-cnn openvino-augmentation openvino-block-lstm "
                      "openvino-queue tflite-half-cnn",
    "variable-without-value": "half-frozen-lstm",
    None: "unfreeze-cnn saver-blocks-old-runtime freeze-ema-saver freeze-swish keys-shifted-and-scoped",
}
CHECKS = {name: check for check, names in CAUSES.items() for name in names.split()}


def options_of(case, message):
    """What the user knows of the attempt that failed: the checkpoint, or the shape that was fed."""
    options = case["options"]
    wanted = "--checkpoint" if "checkpoint" in message else "--input-shape" if "defined" not in message else ""
    return [word for pair in zip(options, options[1:]) if pair[0] == wanted for word in pair]


def fault_in(folder, message):
    if folder.name not in CHECKS:
        return "no cause is listed for: " + message
    case = json.loads((folder / "case.json").read_text())
    # The judge leaves out the kind of an exception, which is all that a KeyError has beside its key.
    message = message.replace("ERROR '", "KeyError: '")
    command = [PROGRAM, "explain", case["model"], message, "--json", *options_of(case, message)]
    answer = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)
    expected = CHECKS[folder.name]
    found = [finding["check"] for finding in answer["findings"]] or [None]
    consumer = case["consumers"][0]
    if expected not in found:
        return "expected %s, found %s" % (expected, found)
    if expected and answer["target"] not in FAMILIES.get(consumer, {consumer}):
        return "the message is of %s, not of %s" % (consumer, answer["target"])
    return None


def main(reference):
    folders = {path.parent.name: path.parent for kind in ("cases", "consumers", "reported", "traps")
               for path in reference.glob(kind + "/*/case.json")}
    # The judge fails a model that its consumer accepts, as most traps are.
    refusals = subprocess.run([reference / "tools/judge.py", "--untouched", *folders.values()], capture_output=True,
                              text=True).stdout.splitlines()[:-1]
    messages = {name: text for name, text in (line.split(": ", 1) for line in refusals)
                if not text.startswith(WITHOUT_MESSAGE)}
    faults = {name: fault for name, text in messages.items() if (fault := fault_in(folders[name], text))}
    for name, fault in faults.items():
        print("%s: %s" % (name, fault))
    print("%d of %d messages are rightly explained" % (len(messages) - len(faults), len(messages)))
    return 1 if faults or not messages else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
