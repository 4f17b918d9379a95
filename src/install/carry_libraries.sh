#!/usr/bin/env bash
# Copies the libraries that make unpacked, as far as the files need them, and their licences. If it unpacked none, nothing.
# Usage: carry_libraries.sh UNPACKED DESTINATION FILE...
set -euo pipefail

[[ -n $1 && -d $1/usr/lib ]] || exit 0
unpacked=$(realpath "$1") destination=$2
shift 2

mkdir -p "$destination/licences"
folders=$(printf '%s:' "$unpacked"/usr/lib/*/)
LD_LIBRARY_PATH=${folders%:} ldd "$@" | awk '$2 == "=>" { print $1 }' | sort -u | while read -r name; do
    for library in "$unpacked"/usr/lib/*/"$name"; do
        if [[ -f $library ]]; then install -m 644 "$library" "$destination"; fi
    done
done
for licence in "$unpacked"/usr/share/doc/*/copyright; do
    if [[ -f $licence ]]; then install -m 644 "$licence" "$destination/licences/$(basename "${licence%/*}")"; fi
done
