#!/usr/bin/env bash
# Makes build/graphmedic-VERSION-linux-x86_64.tar.gz, whose programs run from wherever it is unpacked.
# It takes the libraries of this Debian, and needs at least its glibc and libstdc++ wherever it goes.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=packaging/common.sh
source packaging/common.sh
install_packages patchelf
build graphmedic graphmedic-gui

name=graphmedic-$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' build/CMakeCache.txt)-linux-$(uname -m)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
top=$work/$name
libraries=$top/lib/graphmedic
helpers=$top/libexec/graphmedic
system=/usr/lib/$(gcc -dumpmachine)
cmake --install build --prefix "$top" --strip >/dev/null

# Copies files of Debian's packages into a folder, and remembers them for the licences.
taken=()
take() {
  mkdir -p "$1"
  cp -L "${@:2}" "$1"
  taken+=("${@:2}")
}

# What is loaded at run time. Graphviz looks for its plug-ins beside its library.
take "$libraries/qt/platforms" "$system"/qt6/plugins/platforms/libq{xcb,offscreen}.so
take "$libraries/qt/platforminputcontexts" "$system"/qt6/plugins/platforminputcontexts/libcompose*.so
take "$libraries/graphviz" "$system"/graphviz/libgvplugin_{core,dot_layout,neato_layout,pango}.so.?
GVBINDIR=$libraries/graphviz dot -c
printf '[Paths]\nPlugins = ../lib/graphmedic/qt\n' >"$top/bin/qt.conf"

# A user's runtime is loaded into one of our programs, and may need a newer libstdc++ than ours.
mapfile -t needed < <(
  ldd "$top"/bin/graphmedic* "$helpers"/* "$libraries"/qt/*/*.so "$libraries"/graphviz/*.so.? |
    awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s)\.so/ { print $3 }' | sort -u
)
take "$libraries" "${needed[@]}"
# Unlike a RUNPATH, an RPATH also serves the libraries and their plug-ins.
# shellcheck disable=SC2016 # The loader expands it.
for program in "$top"/bin/graphmedic* "$helpers"/*; do
  patchelf --force-rpath --set-rpath '$ORIGIN/'"$(realpath --relative-to "$(dirname "$program")" "$libraries")" "$program"
done

# Pictures need a font, also on a machine that has none.
take "$top/share/graphmedic/fonts" /usr/share/fonts/truetype/dejavu/DejaVuSans{,-Bold}.ttf
cp packaging/archive/fonts.conf "$top/share/graphmedic/fonts"
mv "$helpers/graphmedic-layout" "$helpers/graphmedic-layout.bin"
cp packaging/archive/graphmedic-layout.sh "$helpers/graphmedic-layout"

licences=$top/share/doc/graphmedic/third-party
mkdir -p "$licences"
cp -rL /usr/share/common-licenses "$licences"
# Debian 12 lists some files without their /usr. The last three are compiled in.
mapfile -t packages < <(
  for file in $(realpath "${taken[@]}"); do dpkg-query -S "*${file#/usr}" | cut -d: -f1; done | sort -u
)
for package in "${packages[@]}" libcli11-dev libexpected-dev nlohmann-json3-dev; do
  cp -L "/usr/share/doc/$package/copyright" "$licences/$package.txt"
  # shellcheck disable=SC2016 # The fields are dpkg's.
  dpkg-query -W -f '${Package}: built from the Debian source package ${source:Package} ${source:Version}\n' "$package"
done >"$licences/SOURCES.txt"

tar -C "$work" --owner 0 --group 0 -czf "build/$name.tar.gz" "$name"
echo "build/$name.tar.gz"
