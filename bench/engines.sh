#!/usr/bin/env bash
# Gives each engine the same time, on one core, to get through the nested conditions of
# tests/backends/guarded_plugin.cpp.
#
#   bench/engines.sh [TIME [SEED...]]
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/../scripts/common.sh"

time=${1:-1m}
seeds=("${@:2}")
((${#seeds[@]} > 0)) || seeds=(1 2 3)
build opsmith
build opsmith_guarded
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# try ENGINE SEED [OPTION...]
try() {
  local out=$scratch/$1-$2
  "$root/build/bin/opsmith" fuzz --engine "$1" --seed "$2" "${@:3}" --time "$time" --jobs 1 --out "$out" \
    --compile-only --backend "plugin:lib=$root/build/lib/libopsmith_guarded.so" >"$out.log" 2>&1 || (($? == 1)) ||
    die "$(cat "$out.log")"
  python - "$1" "$2" "$out" <<'PYTHON'
import json, pathlib, sys
engine, seed, out = sys.argv[1], sys.argv[2], pathlib.Path(sys.argv[3])
findings = [json.loads(file.read_text()) for file in out.glob("findings/crash-*/finding.json")]
times = [finding["first_seen_seconds"] for finding in findings if "the trap is sprung" in finding["reason"]]
cases = json.loads((out / "summary.json").read_text())["cases"]
print(f"{engine}, seed {seed}: {cases} cases,", f"found after {min(times):.0f} s" if times else "not found")
PYTHON
}

for seed in "${seeds[@]}"; do
  try random "$seed" &
  try libfuzzer "$seed" --engine-corpus "$scratch/corpus-$seed"
  wait $!
done
