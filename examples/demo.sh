#!/usr/bin/env bash
# Finds people with the shipped model, in a rendered room with the lights on and off.
# Usage: examples/demo.sh FOLDER
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$1"
cd "$1"

show() {
    echo "== A $1 scene"
    "$root/dusknet" synth "$1" -count 1 -width 640 -dark "$2" -seed 224 > /dev/null 2>&1
    "$root/dusknet" detector test "$1/synth.data" "$root/cfg/people.cfg" "$root/weights/people.weights" \
        "$1/rgb/00000.jpg" "$1/depth/00000.png" -show_depth
    mv predictions.jpg "$1.jpg"
}

show lit 0
show dark 1
echo "The pictures are $PWD/lit.jpg and $PWD/dark.jpg"
