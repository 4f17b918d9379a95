#!/usr/bin/env bash
# Makes a small data set, trains the tiny two-stream network on it and detects on a pair that it has not seen.
# Usage: examples/train_demo.sh FOLDER [flags for detector train]
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
dusknet=$root/dusknet
cfg=$root/cfg/aafts-tiny.cfg
mkdir -p "$1"
cd "$1"
shift

echo "== Rendering 400 simple pairs of colour and depth"
"$dusknet" synth scenes -count 400 -simple

echo "== Training aafts-tiny.cfg from random weights"
"$dusknet" detector train scenes/synth.data "$cfg" -backup . "$@" 2>&1 |
    grep --line-buffered -Ev '^ [0-9]*([1-9]|[1-9]0):|^Saved'

echo "== Scoring it on the pairs that it has not seen"
"$dusknet" detector map scenes/synth.data "$cfg" aafts-tiny_last.weights

echo "== Detecting on one of them"
while read -r colour depth && [ ! -s "scenes/labels/$(basename "${colour%.*}").txt" ]; do :; done < scenes/valid.txt
"$dusknet" detector test scenes/synth.data "$cfg" aafts-tiny_last.weights "scenes/$colour" "scenes/$depth" -show_depth
echo "The picture is $PWD/predictions.jpg"
