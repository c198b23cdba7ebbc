#!/usr/bin/env bash
# Gives random TensorFlow programs to the passes. Usage: tests/programs/run.sh [--first SEED] [--count N] [--kept]
set -euo pipefail
runtimes=${GRAPHMEDIC_RUNTIMES:-$HOME/.cache/graphmedic/runtimes}
exec "$runtimes/tf-2.18/bin/python" -B "$(dirname "$0")/search.py" "$@"
