#!/usr/bin/env bash
# Gives explain what the real consumers say of the reference cases. Usage: tests/explain/run.sh REFERENCE_FOLDER
set -euo pipefail
runtimes=${GRAPHMEDIC_RUNTIMES:-$HOME/.cache/graphmedic/runtimes}
exec "$runtimes/tf-2.18/bin/python" -B "$(dirname "$0")/real_messages.py" "$@"
