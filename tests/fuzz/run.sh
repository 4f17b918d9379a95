#!/usr/bin/env bash
# Runs fuzzers side by side, each in a folder of its own beside the program, and prints a line for each.
# Usage: tests/fuzz/run.sh PROGRAM SECONDS [TARGET...]; with 0 seconds, each reads its seeds and stops.
set -euo pipefail

program=$(realpath "$1")
seconds=$2
shift 2
sources=$(realpath "$(dirname "$0")/../../src")

fuzz() {
    mkdir -p "${program%/*}/$1/corpus"
    cd "${program%/*}/$1"
    local readers=("$sources"/{io,dataset}/*.cpp) status=0 TIMEFORMAT='%U %S'
    [ "$1" != cfg ] || readers=("$sources"/layers/*.cpp)
    grep -ohE '"[A-Za-z_0-9]+"' "${readers[@]}" | sort -u > words
    # -close_fd_mask hides the readers' warnings, but not a sanitiser's report.
    # libFuzzer itself can deadlock while it reports, hence the timeout around it.
    { time timeout --foreground -s KILL $((seconds + 300)) "$program" "--$1" corpus seeds -dict=words \
        -max_total_time="$seconds" -runs=$((seconds > 0 ? -1 : 0)) -max_len=4096 -timeout=60 -malloc_limit_mb=256 \
        -close_fd_mask=2 -verbosity=0 -print_funcs=0 -print_final_stats=1 > log 2>&1; } 2> times || status=$?
    if [ $status != 0 ]; then
        printf '%s\n%s: FAILED; its log and the input are in %s\n' "$(cut -c -200 log | tail -n 60)" "$1" "$PWD"
        return 1
    fi
    printf '%-12s %9d executions in %5.1f CPU seconds, no finding\n' "$1" \
        "$(awk '/number_of_executed_units/ { print $2 }' log)" "$(awk '{ print $1 + $2 }' times)"
}

children=()
for target in ${*:-$("$program")}; do
    fuzz "$target" &
    children+=($!)
done
status=0
for child in "${children[@]}"; do wait "$child" || status=1; done
exit $status
