#!/bin/sh
# Starts the archive's Graphviz with the archive's fonts beside those of the machine.
FONTCONFIG_FILE=${0%/*}/../../share/graphmedic/fonts/fonts.conf exec "$0.bin" "$@"
