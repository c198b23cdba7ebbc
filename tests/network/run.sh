#!/usr/bin/env bash
# Projects every model of the zoo and of the public collection. Usage: run.sh SHARED
set -euo pipefail
shared=$1
{
  awk -F'\t' -v folder="$shared/zoo/" 'NR > 1 { print folder $2 }' "$shared/zoo/manifest.tsv"
  awk -F'\t' -v folder="$shared/public/" '$2 ~ /^(graphdef|metagraph|savedmodel|events|ir_v)/ { print folder $1 }' \
    "$shared/public/manifest.tsv"
} | xargs -d '\n' "$(dirname "$0")/../../build/bin/graphmedic-network-survey"
