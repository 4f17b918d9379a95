#!/usr/bin/env bash
# Lays out an installed copy. No file names the prefix, so the tree works wherever it is put.
# Usage: VERSION=... UNPACKED=... stage.sh TREE PROGRAM SHARED_LIBRARY STATIC_LIBRARY HEADER...
set -euo pipefail
umask 022

tree=$1 program=$2 shared=$3 static=$4
shift 4
here=$(dirname "$0")
put() { install -D -m 644 -t "$tree/$1" "${@:2}"; }
dynamic() { LC_ALL=C readelf -d "$shared" | sed -n "s/.*($1).*\[\(.*\)\]/\1/p"; }

install -D -s "$program" "$tree/bin/dusknet"
put lib "$shared" "$static"
strip --strip-unneeded "$tree/lib/${shared##*/}"
soname=$(dynamic SONAME)
ln -s "${shared##*/}" "$tree/lib/$soname"
ln -s "$soname" "$tree/lib/libdusknet.so"
"$here/carry_libraries.sh" "$UNPACKED" "$tree/lib/dusknet" "$program" "$shared"
put include "$@"

put share/dusknet/cfg cfg/*.cfg
put share/dusknet/data data/*.data data/*.names
put share/dusknet/weights weights/people.weights
put share/doc/dusknet README.md CHANGELOG.md LICENSE
put share/doc/dusknet/docs docs/*.md
put share/doc/dusknet/docs/images docs/images/*
put share/doc/dusknet/data/font data/font/LICENSE
mkdir -p "$tree/share/bash-completion/completions"
DUSKNET_HOME= "$tree/bin/dusknet" completion > "$tree/share/bash-completion/completions/dusknet"

# By their full names, so that users of the static library need no -dev packages.
needs=$(dynamic NEEDED | grep -v '^ld-\|^libc\.so' | sed 's/^/-l:/' | xargs)
fill() {
    mkdir -p "$tree/$1"
    for name in "${@:2}"; do
        sed "s/@VERSION@/$VERSION/g; s/@SONAME@/$soname/; s/@NEEDS@/$needs/" "$here/$name.in" > "$tree/$1/$name"
    done
}
fill lib/pkgconfig dusknet.pc dusknet-static.pc
fill lib/cmake/dusknet dusknet-config.cmake dusknet-config-version.cmake
