#!/usr/bin/env bash
# Proves the packaging on the last commit. It needs root and a Debian mirror.
# Usage: packaging/prove.sh prefix        Builds a clone into another prefix, removes the clone, and uses the result.
#        packaging/prove.sh package       Installs the .deb in a minimal Debian 12, and uses it there.
#        packaging/prove.sh readme 12|13  Runs the README's two commands in that minimal Debian, without a warning.
#        packaging/prove.sh archive       Uses the archive in a bare Debian 13, and then with only X, GL and a font.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=packaging/common.sh
source packaging/common.sh
work=$(mktemp -d)
trap 'if mountpoint -q "$work/debian/proc"; then umount "$work/debian/proc"; fi; rm -rf --one-file-system "$work"' EXIT

# Takes the prefix. It runs in the minimal system too, so it uses nothing from here.
use_installed() {
  cd "$(mktemp -d)"
  unset DISPLAY WAYLAND_DISPLAY
  "$1/bin/graphmedic" repair "$1/share/graphmedic/samples/frozen-lstm.pb" -o repaired.pb
  "$1/bin/graphmedic" render repaired.pb -o repaired.png
  "$1/bin/graphmedic-gui" repaired.pb --screenshot window.png
  test -s repaired.png -a -s window.png
}

# Takes the number of the release.
make_debian() {
  install_packages debootstrap
  local mirror
  local -A codenames=([12]=bookworm [13]=trixie)
  # shellcheck disable=SC2016 # The field is apt's.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  debootstrap --variant=minbase "${codenames[$1]}" "$work/debian" "$mirror" >"$work/log" || { tail "$work/log"; exit 1; }
  cp -r /etc/apt/apt.conf.d "$work/debian/etc/apt/"
  cp /etc/hosts "$work/debian/etc/"
  mount -t proc proc "$work/debian/proc"
}

in_debian() { chroot "$work/debian" env HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin bash -ec "$1"; }

case ${1:-} in
prefix)
  install_packages git desktop-file-utils appstream
  git clone -q "file://$PWD" "$work/clone"
  (cd "$work/clone" && build graphmedic graphmedic-gui && cmake --install build --prefix "$work/prefix" >/dev/null)
  rm -rf "$work/clone"
  desktop-file-validate "$work"/prefix/share/applications/*
  appstreamcli validate --no-net "$work"/prefix/share/metainfo/*
  (use_installed "$work/prefix")
  ;;
package)
  install_packages file
  build package
  make_debian 12
  cp build/graphmedic_*.deb "$work/debian/tmp"
  in_debian "apt-get update -qq; apt-get install -y -qq --no-install-recommends /tmp/graphmedic_*.deb >/dev/null
             $(declare -f use_installed); use_installed /usr"
  ;;
readme)
  make_debian "${2:-12}"
  git clone -q "file://$PWD" "$work/debian/graphmedic"
  in_debian 'cd /graphmedic; export GRAPHMEDIC_WERROR=ON; packaging/run.sh; packaging/test.sh'
  ;;
archive)
  archive=$(packaging/archive.sh | tail -n 1)
  make_debian 13
  mkdir "$work/debian/any place"
  tar -C "$work/debian/any place" --strip-components 1 -xf "$archive"
  in_debian 'ln -s "/any place/bin/graphmedic" /usr/bin; cd /tmp
             graphmedic repair "/any place/share/graphmedic/samples/frozen-lstm.pb" -o repaired.pb --report report.html
             grep -q "<img" report.html
             graphmedic render repaired.pb -o repaired.svg
             graphmedic render repaired.pb --view network -o repaired.png'
  in_debian 'apt-get update -qq; apt-get install -y -qq --no-install-recommends xvfb xauth libgl1 fonts-dejavu-core >/dev/null
             xvfb-run "/any place/bin/graphmedic-gui" --sample --screenshot /tmp/window.png'
  cp "$work"/debian/tmp/{repaired,window}.png build
  echo "build/repaired.png and build/window.png show what it drew."
  ;;
*)
  sed -n '3,6s/^# //p' "$0" >&2
  exit 2
  ;;
esac
echo "It holds."
