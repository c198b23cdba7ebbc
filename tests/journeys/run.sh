#!/usr/bin/env bash
# Drives the window from its welcome page to files for deployment, and has the real runtimes judge those.
# Usage: tests/journeys/run.sh [SHARED]    Without that folder, only the journey from a Keras file is made.
set -euo pipefail
here=$(dirname "$0")
runtimes=${GRAPHMEDIC_RUNTIMES:-$HOME/.cache/graphmedic/runtimes}
GRAPHMEDIC_SHARED=$(realpath "${1:-.}")
GRAPHMEDIC_RESULTS=$(mktemp -d)
trap 'rm -rf "$GRAPHMEDIC_RESULTS"' EXIT
export GRAPHMEDIC_SHARED GRAPHMEDIC_RESULTS TF_CPP_MIN_LOG_LEVEL=3
if [ -e "$runtimes/model-optimizer-2020.1/mo_tf.py" ]; then
  export MODEL_OPTIMIZER=$runtimes/model-optimizer-2020.1
fi
if [ $# -eq 0 ]; then
  "$here/../../build/bin/graphmedic-window-tests" --gtest_filter='Journey.AKerasFile*'
  "$runtimes/tf-2.18/bin/python" "$GRAPHMEDIC_RESULTS/lstm-tflite/run.py"
  exit
fi
"$here/../../build/bin/graphmedic-window-tests" --gtest_filter='Journey.*'
PYTHONPATH=$GRAPHMEDIC_SHARED/tools "$runtimes/tf-2.18/bin/python" -B "$here/judge_files.py"
