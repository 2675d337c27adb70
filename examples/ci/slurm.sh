#!/usr/bin/env bash
# Runs an opsmith command as a Slurm job array, and merges its shards. The nodes must share this folder.
#
#   examples/ci/slurm.sh 4 results opsmith run corpus
#
# sbatch takes further options from its own variables, such as SBATCH_PARTITION. For `baseline` commands, set
# SBATCH_EXCLUSIVE, so that no shard times its cases beside another.
set -euo pipefail

(($# >= 4)) || { echo "usage: $0 SHARDS OUT OPSMITH COMMAND [ARGUMENT...]" >&2 && exit 2; }
shards=$1 out=$2 opsmith=$3
mkdir -p "$out"
parts=$(mktemp -d "$out/shards-XXXXXX")

# A shard with a failing case fails its task. The merge has the last word, and refuses if a shard was lost.
sbatch --wait --job-name=opsmith --array="0-$((shards - 1))" --output="$parts/%a.log" \
  /dev/stdin "$parts" "${@:3}" <<'TASK' || true
#!/bin/sh
parts=$1
shift
exec "$@" --shard auto --out "$parts/$SLURM_ARRAY_TASK_ID"
TASK

"$opsmith" merge "$parts"/*/ --out "$out"
