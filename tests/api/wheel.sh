#!/usr/bin/env bash
# The wheel, installed in a new environment, must print what the checkout's package prints. It needs pip's registry.
# Usage: wheel.sh PYTHON
set -euo pipefail

project=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$1" -m venv "$work/env"
"$work/env/bin/pip" wheel -q --no-deps -w "$work" .
"$work/env/bin/pip" install -q "$work"/dusknet-*.whl

cd "$work"
"$project/dusknet" synth scenes -simple -count 10 > /dev/null
colour=(scenes/rgb/*) depth=(scenes/depth/*)
detect() { env/bin/python -B "$project/examples/detect.py" "${colour[0]}" "${depth[0]}" data=scenes/synth.data thresh=0.01; }
detect > installed.txt
PYTHONPATH=$project/build/python detect | diff - installed.txt
grep -q '^person .* position ' installed.txt
if ldd env/lib/*/site-packages/dusknet/lib/libdusknet.so.0 | grep -F -e "$project/" -e libcu; then
    echo "the wheel's library needs the files above" >&2
    exit 1
fi
echo "$(ls dusknet-*.whl) works outside the checkout"
