#!/usr/bin/env bash
# Gathers what gpu_report.sh needs into one folder, for a machine that has a GPU but no compiler.
# Usage: gpu_bundle.sh FOLDER PROGRAM...
set -euo pipefail

bundle=$1
shift
rm -rf "$bundle"
mkdir -p "$bundle"/{bin,lib,tests/bench}
cp -r cfg "$bundle"
cp tests/bench/*.py tests/bench/gpu_report.sh "$bundle/tests/bench"
git describe --always --dirty > "$bundle/commit" || echo unknown > "$bundle/commit"

# The C library belongs with the other machine's loader, and stays behind.
ldd "$@" | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread)\.so/ { print $3 }' | sort -u | xargs -d '\n' cp -t "$bundle/lib"

# Through a wrapper, so that Python does not see these libraries.
for program in "$@"; do
    strip -o "$bundle/bin/${program##*/}" "$program"
    cat > "$bundle/${program##*/}" << 'END'
#!/bin/sh
here=$(dirname "$0")
LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$here/lib exec "$here/bin/${0##*/}" "$@"
END
    chmod +x "$bundle/${program##*/}"
done
echo "Copy $bundle ($(du -sm "$bundle" | cut -f1) MiB), and run tests/bench/gpu_report.sh in it"
