#!/usr/bin/env bash
# Installs what is missing, builds GraphMedic and opens it.
# Usage: packaging/run.sh [MODEL] [options of graphmedic-gui]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

(
  cd "$root"
  # shellcheck source=packaging/common.sh
  source packaging/common.sh
  build graphmedic graphmedic-gui
)

if [ -n "${DISPLAY:-}${WAYLAND_DISPLAY:-}" ]; then
  exec "$root/build/bin/graphmedic-gui" "${@:---sample}"
fi
if [ $# -gt 0 ]; then
  echo "There is no display, so the model is checked on the command line."
  exec "$root/build/bin/graphmedic" check "$@"
fi

echo "There is no display, so the sample is repaired on the command line."
cd "$root"
sample=resources/samples/frozen-lstm.pb
echo "\$ graphmedic check $sample"
build/bin/graphmedic check "$sample" || [ $? -eq 1 ]
echo "\$ graphmedic repair $sample -o build/repaired-lstm.pb"
build/bin/graphmedic repair "$sample" -o build/repaired-lstm.pb
