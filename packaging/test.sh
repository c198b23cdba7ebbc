#!/usr/bin/env bash
# Installs what is missing, builds GraphMedic and runs its tests. Needs no display.
# Usage: packaging/test.sh [options of ctest]
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=packaging/common.sh
source packaging/common.sh

install_packages locales python3-numpy
build all
ctest --preset release --parallel "$(nproc)" "$@"
