#!/usr/bin/env bash
# Gives small models to the real consumers.
# Usage: tests/consumers/run.sh TARGET... [--ops DTYPE...] [--count N] [--chains N] [--edges [PATTERN]]; --help has more.
set -euo pipefail
runtimes=${GRAPHMEDIC_RUNTIMES:-$HOME/.cache/graphmedic/runtimes}
TF_CPP_MIN_LOG_LEVEL=3 TF_ENABLE_ONEDNN_OPTS=0 exec "$runtimes/tf-2.18/bin/python" -B "$(dirname "$0")/survey.py" "$@"
