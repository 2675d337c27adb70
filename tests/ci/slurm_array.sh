#!/usr/bin/env bash
# Starts a one-node Slurm on loopback, runs a command there as an array of 4 through examples/ci/slurm.sh, and
# holds the merged verdicts against those of the unsharded run.
#
#   tests/ci/slurm_array.sh OPSMITH COMMAND [ARGUMENT...]
set -euo pipefail
PATH=$PATH:/usr/sbin
example=$(dirname "$(readlink -f "$0")")/../../examples/ci/slurm.sh
for program in slurmctld slurmd sbatch munged; do
  type -P "$program" >/dev/null || { echo "skipped: $program is missing; Debian's slurm-wlm has it" && exit 77; }
done

# The daemons listen wherever the host's name resolves to.
address=$(getent ahostsv4 "$(hostname)" | awk 'NR == 1 { print $1 }') || true
[[ $address == 127.* ]] || { echo "skipped: this host's name is not on loopback" && exit 77; }

cluster=$(mktemp -d)
daemons=()
trap 'kill "${daemons[@]}"; wait; rm -rf "$cluster"' EXIT
read -r controller_port node_port < <(python -c '
import socket
print(*(s.getsockname()[1] for s in [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]))')

unset "${!SLURM_@}" "${!SBATCH_@}"
export SLURM_CONF=$cluster/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=opsmith
SlurmctldHost=localhost($address)
SlurmctldPort=$controller_port
SlurmdPort=$node_port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$cluster/munge.socket
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
StateSaveLocation=$cluster
SlurmdSpoolDir=$cluster/spool
SlurmctldPidFile=$cluster/slurmctld.pid
SlurmdPidFile=$cluster/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=$address CPUs=4
PartitionName=all Nodes=localhost Default=YES State=UP
CONF

# eventually COMMAND...
eventually() {
  for _ in $(seq 600); do
    if "$@"; then return; fi
    sleep 0.1
  done
  echo "Slurm did not start:" && tail "$cluster"/*.log && exit 1
}
is_idle() { [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; }

(umask 077 && head -c 128 /dev/urandom >"$cluster/munge.key")
chmod 711 "$cluster"
munged --foreground --socket="$cluster/munge.socket" --key-file="$cluster/munge.key" --pid-file="$cluster/munge.pid" \
  --seed-file="$cluster/munge.seed" &>"$cluster/munged.log" &
daemons+=($!)
eventually test -S "$cluster/munge.socket"
mkdir "$cluster/spool"
slurmctld -D &>"$cluster/slurmctld.log" &
daemons+=($!)
slurmd -D -N localhost &>"$cluster/slurmd.log" &
daemons+=($!)
eventually is_idle

# verdicts NAME COMMAND...: its exit status, and its cases and findings, into a file of that name.
verdicts() {
  local status=0
  "${@:2}" | tail -n 3 || status=$?
  python - "$cluster/$1" "$status" >"$cluster/$1.txt" <<'PYTHON'
import json, pathlib, sys

out = pathlib.Path(sys.argv[1])
print("status", sys.argv[2], "findings", json.loads((out / "summary.json").read_text())["findings"])
for result in sorted(map(json.loads, (out / "results.jsonl").open()), key=lambda result: result["case"]):
    print(result["case"], result["verdict"])
PYTHON
}
verdicts merged "$example" 4 "$cluster/merged" "$@"
verdicts whole "$@" --quiet --out "$cluster/whole"
diff "$cluster/whole.txt" "$cluster/merged.txt"
echo "the array and the unsharded run agree on $(($(wc -l <"$cluster/whole.txt") - 1)) cases"
