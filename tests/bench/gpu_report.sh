#!/usr/bin/env bash
# Runs the GPU tests and every GPU benchmark, and writes it all to one file. It ends within LIMIT seconds: a part that
# runs out of time or fails is named in the report, and the rest go on.
# Usage: gpu_report.sh [REPORT]
set -uo pipefail

report=$(realpath "${1:-gpu-report.txt}")
cd "$(dirname "$0")/../.." || exit 1
dusknet=$PWD/dusknet
: "${DUSKNET_TESTS:=./dusknet-tests}" "${PYTHON:=python3}" "${LIMIT:=465}"
# Smaller values let the script itself be tried on the simulator.
: "${CFG:=cfg/aafts.cfg}" "${BATCHES:=1 8 32}" "${TRAIN_BATCHES:=8 32}" "${SCENES:=1000}" "${STEPS:=1500}" "${BENCH_FLAGS:=}"
: "${OTHER_CASES=cfg/aafts-tiny.cfg cfg/yolov3.cfg,320x320 cfg/yolov3.cfg,608x608 cfg/yolov3.cfg,640x352 cfg/rgb-disparity.cfg cfg/rrc-disparity.cfg}"
: "${PAIR_WIDTH:=640}" "${STEREO_SIZE:=1024x440}"
read -ra flags <<< "$BENCH_FLAGS"

device=$("$dusknet" bench cfg/aafts-tiny.cfg -width 32 -height 32 -runs 1 2>&1 > /dev/null | head -1)
if [[ $device != GPU* ]]; then
    echo "gpu-report needs a GPU, but dusknet says: $device" >&2
    exit 1
fi

work=$(mktemp -d)
trap 'wait; rm -rf "$work"' EXIT
touch "$work/unfinished"
data=$work/scenes/synth.data

# part SECONDS TITLE COMMAND...
part() {
    local limit=$(($1 < LIMIT - SECONDS ? $1 : LIMIT - SECONDS)) title=$2 status=124 start=$EPOCHREALTIME
    shift 2
    printf '\n## %s\n\n$ %s\n' "$title" "${*//$work\//}"
    ((limit > 0)) && { timeout -k 5 "$limit" "$@" 2>&1; status=$?; }
    local milliseconds=$(((${EPOCHREALTIME//[.,]/} - ${start//[.,]/}) / 1000))
    printf '[%d.%03d s]\n' $((milliseconds / 1000)) $((milliseconds % 1000))
    if ((status == 124)); then
        echo "OUT OF TIME: $title" | tee -a "$work/unfinished"
    elif ((status != 0)); then
        echo "FAILED with status $status: $title" | tee -a "$work/unfinished"
    fi
}

bench() { part 30 "$1" "$dusknet" bench "$CFG" "${@:2}" "${flags[@]}"; }

# train SECONDS PRECISION
train() {
    part "$1" "Training on files in $2" "$dusknet" detector train "$data" "$CFG" -precision "$2" -iterations "$STEPS" \
        -backup "$work/$2" -chart "$work/$2.png" | grep -Ev '^ *[0-9]*([1-9]|[1-9]0):|^Saved'
}

weights() { echo "$work/$1/$(basename "$CFG" .cfg)_last.weights"; }
score() { part 30 "mAP of the $1 run, $2" "$dusknet" detector map "$data" "$CFG" "$(weights "$1")" "${@:3}"; }
compare() { part "$1" "$2" "$PYTHON" -B tests/bench/compare.py --seconds 0.5 "${@:3}"; }

# stereo_pair WIDTH HEIGHT: noise, which the right image sees 40 pixels further left.
stereo_pair() {
    head -c $(($1 * $2 + 40)) /dev/urandom > "$work/noise"
    { echo "P5 $1 $2 255"; head -c -40 "$work/noise"; } > "$work/left.pgm"
    { echo "P5 $1 $2 255"; tail -c +41 "$work/noise"; } > "$work/right.pgm"
}

camera_work() {
    "$dusknet" synth "$work/large" -count 1 -width "$PAIR_WIDTH" -dark 0 > /dev/null
    local pair=("$work"/large/rgb/* "$work"/large/depth/*)
    part 20 "Fill and HHA" "$dusknet" depth bench "${pair[@]}" -depth_scale 1000 "${flags[@]}"
    part 20 "A raw pair to positions, to set against inference at batch 1" "$dusknet" detector bench \
        "$work/large/synth.data" "$CFG" "$(weights bf16)" "${pair[@]}" "${flags[@]}"
    stereo_pair "${STEREO_SIZE%x*}" "${STEREO_SIZE#*x}"
    part 20 "Stereo, 4 paths" "$dusknet" depth stereo "$work/left.pgm" "$work/right.pgm" -out "$work/disparity.png" \
        -disparities 128 -runs 101 "${flags[@]}"
}

timed_alone() {
    for batch in $BATCHES; do
        bench "Inference, batch $batch" -batch "$batch"
        bench "Inference, batch $batch, on mma.sync" -batch "$batch" -mma_sync
        cases+=("$CFG,batch=$batch")
    done
    for batch in $TRAIN_BATCHES; do
        bench "Training step, batch $batch" -batch "$batch" -train
        bench "Training step, batch $batch, on mma.sync" -batch "$batch" -train -mma_sync
        cases+=("$CFG,batch=$batch,train")
    done

    part 30 "Scenes" "$dusknet" synth "$work/scenes" -count "$SCENES" -simple
    train 45 bf16
    read -r colour depth < "$work/scenes/valid.txt"
    pair=("$work/scenes/$colour" "$work/scenes/$depth")
    part 20 "One pair, from start to exit" env -C "$work" "$dusknet" detector test "$data" "$(realpath "$CFG")" \
        "$(weights bf16)" "${pair[@]}"
    camera_work
    score bf16 "in fp16"

    local first=${TRAIN_BATCHES%% *}
    bench "Steps and tiles, batch 1" -layers -tiles
    bench "Steps and tiles, batch $first" -batch "$first" -layers -tiles
    bench "Steps and tiles, training" -batch "$first" -train -layers -tiles
    bench "Steps and tiles, batch 1, on mma.sync" -layers -tiles -mma_sync
}

# torch.compile takes minutes a case, so all compile side by side, into its cache, beside the parts that are not timed.
untimed() {
    local limit=$((LIMIT - SECONDS - 100))
    if ((has_torch && limit > 0)); then
        for i in "${!cases[@]}"; do
            timeout -k 5 "$limit" "$PYTHON" -B tests/bench/compare.py "${cases[i]}" --modes compile --seconds 0 \
                > /dev/null 2>&1 && touch "$work/compiled$i" &
        done
    fi
    train $((limit - 15)) fp32 > "$work/fp32.txt" &
    part 90 "GPU tests" "$DUSKNET_TESTS" -ts=gpu
    score bf16 "on mma.sync" -mma_sync
    score bf16 "in fp32" -precision fp32
    wait
    cat "$work/fp32.txt"
    score fp32 "in fp16"
}

{
    printf '# dusknet on %s\n\n%s, commit %s\n' "$device" "$(date -u +'%F %R UTC')" \
        "$(cat commit 2> /dev/null || git describe --always --dirty)"
    command -v nvidia-smi > /dev/null && nvidia-smi
    cases=() has_torch=0
    "$PYTHON" -c 'import torch; assert torch.cuda.is_available()' 2> /dev/null && has_torch=1
    timed_alone
    # shellcheck disable=SC2086  # a list of words
    ((has_torch)) && compare 100 "Beside PyTorch with a CUDA graph" "${cases[@]}" $OTHER_CASES --modes eager
    untimed
    if ((has_torch)); then
        compiled=()
        for i in "${!cases[@]}"; do
            if [[ -e $work/compiled$i ]]; then
                compiled+=("${cases[i]}")
            else
                echo "OUT OF TIME, or failed: torch.compile of ${cases[i]}" >> "$work/unfinished"
            fi
        done
        ((${#compiled[@]})) && compare "$LIMIT" "Beside torch.compile with a CUDA graph" "${compiled[@]}" --modes compile
    else
        echo "LEFT OUT: the PyTorch baseline, since $PYTHON has no torch with CUDA" >> "$work/unfinished"
    fi
    printf '\n## Not done\n\n'
    cat "$work/unfinished"
} > "$report"

cat "$work/unfinished"
echo "The report is $report ($SECONDS s)"
! grep -q '^FAILED' "$work/unfinished"
