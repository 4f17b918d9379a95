#!/usr/bin/env bash
# Removes the copy under DESTDIR and PREFIX and, given stage.sh's files, puts a new one there.
set -euo pipefail
umask 022

root=$(realpath -ms "${DESTDIR:+${DESTDIR/#\~/$HOME}/}${PREFIX/#\~/$HOME}")
# The files, and the folders that were made for them, each after its contents.
list=$root/share/dusknet/installed_files

remove() {
    mapfile -t names < "$list"
    for name in "${names[@]}"; do
        if [[ $name != */ ]]; then
            rm -f "$root/$name"
        elif [[ -d $root/$name ]]; then
            rmdir --ignore-fail-on-non-empty "$root/$name"
        fi
    done
}

if (($# == 0)); then
    [[ -f $list ]] || { echo "error: dusknet is not installed in $root; give the PREFIX that make install had" >&2; exit 1; }
    remove
    echo "Removed dusknet from $root"
    exit
fi

if ! mkdir -p "$root" || [[ ! -w $root ]]; then
    echo "error: cannot write in $root; use sudo, or a folder of your own: make install PREFIX=~/.local" >&2
    exit 1
fi
tree=$(mktemp -d)
trap 'rm -rf "$tree"' EXIT
"$(dirname "$0")/stage.sh" "$tree" "$@"
if [[ -f $list ]]; then remove; fi

touch "$tree/share/dusknet/installed_files"
find "$tree" -mindepth 1 -depth -type d -printf '%P/\n' -o -printf '%P\n' | while read -r name; do
    [[ $name == */ && -d $root/$name && $name != */dusknet/* ]] || echo "$name"
done > "$tree/share/dusknet/installed_files"
# The list goes first, so that an installation that fails halfway can be removed.
install -D -m 644 "$tree/share/dusknet/installed_files" "$list"
find "$tree" ! -type d -printf '%P\n' | while read -r name; do
    mkdir -p "$root/${name%/*}"
    cp -P --remove-destination "$tree/$name" "$root/$name"
done
echo "Installed dusknet $VERSION in $root"
