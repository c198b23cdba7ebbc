# shellcheck shell=bash
# What run.sh, test.sh and .ci/run share. They source it from the top of the checkout.

build_packages=(
  build-essential cmake ninja-build ccache mold pkg-config
  qt6-base-dev qt6-qpa-plugins libgl-dev libqscintilla2-qt6-dev fonts-dejavu-core
  libprotobuf-dev protobuf-compiler libgraphviz-dev graphviz liblua5.4-dev
  libcli11-dev nlohmann-json3-dev libfmt-dev libexpected-dev libpugixml-dev libgmock-dev
  libsnappy-dev nettle-dev libminizip-dev zlib1g-dev qt6-svg-dev libmimalloc-dev
  libisal-dev libimath-dev libutfcpp-dev libboost-dev libarchive-dev
)

install_packages() {
  local package missing=() as_root=()
  if ! command -v dpkg-query >/dev/null; then
    echo "This is no Debian system, so nothing is installed. The build needs the likes of: $*" >&2
    return
  fi
  for package; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing ${missing[*]}" >&2
  [ "$(id -u)" -eq 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Builds the given targets, or all, into build/bin.
build() {
  install_packages "${build_packages[@]}"
  cmake --preset release --log-level=WARNING "-DGRAPHMEDIC_WERROR=${GRAPHMEDIC_WERROR:-OFF}" >/dev/null
  cmake --build --preset release --parallel "$(nproc)" --target "${@:-all}"
}
