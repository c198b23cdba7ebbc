#!/usr/bin/env bash
# Runs the tests that compare results in real TensorFlow. docs/testing.md says what they need.
# Usage: tests/runtime/run.sh [tf1|tf2 [options of unittest]]
set -euo pipefail
cd "$(dirname "$0")"
runtimes=${GRAPHMEDIC_RUNTIMES:-$HOME/.cache/graphmedic/runtimes}
# Each folder builds its models with the TensorFlow that users built theirs with.
declare -A builders=([tf1]=tf-1.14 [tf2]=tf-2.18)

suite() { PYTHONPATH=$PWD "$runtimes/${builders[$1]}/bin/python" -B -W ignore -m unittest discover --start-directory "$@"; }
if [ $# -gt 0 ]; then
  suite "$@"
  exit
fi
suite tf1 &
first=$!
status=0
suite tf2 || status=$?
wait $first || status=$?
exit $status
