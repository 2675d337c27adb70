#!/usr/bin/env bash
# Tries the performance gate against the real clock: it should pass an unchanged backend, and fail one that
# does every run twice.
#
#   bench/baseline_gate.sh [TRIALS [PATH...]]
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/../scripts/common.sh"

trials=${1:-3}
paths=("${@:2}")
((${#paths[@]} > 0)) || paths=("$root/corpus")
build opsmith
build opsmith_faulty
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
misses=0

# gate ACTION SLOWDOWN EXPECTED_STATUS
gate() {
  local status=0
  OPSMITH_TEST_SLOWDOWN=$2 "$root/build/bin/opsmith" baseline "$1" "${paths[@]}" --baseline "$scratch/baseline.json" \
    --backend "plugin:lib=$root/build/lib/libopsmith_faulty.so" --out "$scratch/out" >"$scratch/log" 2>&1 || status=$?
  ((status < 2)) || die "$(cat "$scratch/log")"
  ((status == $3)) || ((++misses))
  printf '%-6s at %sx: exit %s, ' "$1" "$2" "$status"
  python - "$scratch/out/results.jsonl" <<'PYTHON'
import collections, json, statistics, sys

results = [json.loads(line) for line in open(sys.argv[1])]
ratios = [r["timed_seconds"] / r["baseline_seconds"] for r in results if "baseline_seconds" in r]
spread = f"; ratios {min(ratios):.2f} to {max(ratios):.2f}, median {statistics.median(ratios):.2f}" if ratios else ""
print(", ".join(f"{n} {v}" for v, n in collections.Counter(r["verdict"] for r in results).items()) + spread)
PYTHON
}

for ((trial = 0; trial < trials; ++trial)); do
  gate update 1 0
  gate check 1 0
  gate check 2 1
done
echo "$misses of $((3 * trials)) runs ended otherwise than they should"
((misses == 0))
