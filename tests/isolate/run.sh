#!/usr/bin/env bash
# Holds `verify --locate` and `reduce` against faults whose place is known, in the real runtimes.
# Usage: tests/isolate/run.sh SHARED [the options of unittest]
set -euo pipefail
export GRAPHMEDIC_RUNTIMES=${GRAPHMEDIC_RUNTIMES:-$HOME/.cache/graphmedic/runtimes} GRAPHMEDIC_SHARED=$1
TF_CPP_MIN_LOG_LEVEL=3 exec "$GRAPHMEDIC_RUNTIMES/tf-2.18/bin/python" -B "$(dirname "$0")/known_faults.py" "${@:2}"
