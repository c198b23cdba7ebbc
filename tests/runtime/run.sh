#!/usr/bin/env bash
# Runs the tests that compare results in real TensorFlow. docs/testing.md says what they need.
set -euo pipefail
cd "$(dirname "$0")"
runtimes=${GRAPHMEDIC_RUNTIMES:-$HOME/.cache/graphmedic/runtimes}

# Each folder builds its models with the TensorFlow that users built theirs with.
suite() { PYTHONPATH=$PWD "$runtimes/$1/bin/python" -B -W ignore -m unittest discover --start-directory "$2"; }
suite tf-1.14 tf1 &
first=$!
status=0
suite tf-2.18 tf2 || status=$?
wait $first || status=$?
exit $status
