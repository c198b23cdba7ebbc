#!/usr/bin/env bash
# Proves the packaging on the last commit. It needs root and a Debian mirror.
# Usage: packaging/prove.sh prefix   Builds a clone into another prefix, removes the clone, and uses what was installed.
#        packaging/prove.sh package  Installs the .deb in a minimal Debian 12, and uses it there.
#        packaging/prove.sh readme   Runs the README's two commands in a minimal Debian 12.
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

make_debian() {
  install_packages debootstrap
  local mirror
  # shellcheck disable=SC2016 # The field is apt's.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' | sed -n 1p)
  debootstrap --variant=minbase bookworm "$work/debian" "$mirror" >"$work/log" || { tail "$work/log"; exit 1; }
  cp -r /etc/apt/apt.conf.d /etc/apt/sources.list* "$work/debian/etc/apt/"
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
  make_debian
  cp build/graphmedic_*.deb "$work/debian/tmp"
  in_debian "apt-get update -qq; apt-get install -y -qq --no-install-recommends /tmp/graphmedic_*.deb >/dev/null
             $(declare -f use_installed); use_installed /usr"
  ;;
readme)
  make_debian
  git clone -q "file://$PWD" "$work/debian/graphmedic"
  in_debian 'cd /graphmedic; packaging/run.sh; packaging/test.sh'
  ;;
*)
  sed -n '3,5s/^# //p' "$0" >&2
  exit 2
  ;;
esac
echo "It holds."
