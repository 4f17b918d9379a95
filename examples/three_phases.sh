#!/usr/bin/env bash
# The RGB-disparity network's three training phases: each stream alone, and then both together.
# Usage: examples/three_phases.sh DATA FOLDER [flags for detector train]
#   SIZE=-tiny     the narrow networks, which train on a CPU
#   VGG=FILE       timm's VGG-16 as safetensors, to start the full-size ones from
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
data=$1
folder=$2
shift 2
flags=(-backup "$folder" -chart "$folder/chart.png" "$@")
mkdir -p "$folder"

both=()
for name in "disparity-only${SIZE:-}" "rgb-only${SIZE:-}"; do
    cfg=$root/cfg/$name.cfg
    start=()
    if [ -n "${VGG:-}" ]; then
        start=("$folder/$name.imagenet")
        "$root/dusknet" import "$cfg" "$VGG" "${start[@]}"
    fi
    "$root/dusknet" detector train "$data" "$cfg" "${start[@]}" "${flags[@]}"
    both+=(-from "$cfg" "$folder/${name}_last.weights")
done
"$root/dusknet" detector train "$data" "$root/cfg/rgb-disparity${SIZE:-}.cfg" "${both[@]}" "${flags[@]}"
