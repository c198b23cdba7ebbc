#!/usr/bin/env bash
# Fuzzes readers under ASan and UBSan. What it finds lands in build-fuzz/found/; keep it in tests/data/fuzz/.
# Usage: tests/fuzz/run.sh [SECONDS [READER...]]     Further seeds go in build-fuzz/corpus/READER/.
# GRAPHMEDIC_JOBS says how many run at a time.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=packaging/common.sh
source packaging/common.sh
seconds=${1:-600}
readers=("${@:2}")
[ ${#readers[@]} -gt 0 ] || readers=(wire text ir checkpoint events recipe target npy)

install_packages "${build_packages[@]}" clang-22 libclang-rt-22-dev
cmake --preset fuzz --log-level=WARNING >/dev/null
cmake --build --preset fuzz --parallel "$(nproc)" --target "${readers[@]/#/fuzz-}"

mkdir -p build-fuzz/{found,corpus/{wire,text,ir,checkpoint,events,recipe,target,npy}}
cp resources/samples/{cnn,batch-norm,half-frozen}.pb build-fuzz/corpus/wire
cp resources/samples/*.index build-fuzz/corpus/checkpoint
cp tests/data/recurrence.xml build-fuzz/corpus/ir
for target in resources/targets/*; do
  { cat "$target/target.json"; printf '\f'; [ ! -e "$target/ops.txt" ] || cat "$target/ops.txt"; } >"build-fuzz/corpus/target/${target##*/}"
done
for seed in tests/data/fuzz/*; do
  name=${seed##*/}
  cp "$seed" "build-fuzz/corpus/${name%%-*}"
done

printf '%s\n' "${readers[@]}" | xargs -P "${GRAPHMEDIC_JOBS:-$(nproc)}" -I{} sh -c "build-fuzz/bin/fuzz-{} build-fuzz/corpus/{} \
  -max_total_time=$seconds -max_len=16384 -timeout=20 -rss_limit_mb=2048 -print_final_stats=1 \
  -artifact_prefix=build-fuzz/found/{}- 2>build-fuzz/{}.log"
grep -H '^Done' build-fuzz/*.log
