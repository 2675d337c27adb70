#!/usr/bin/env python3
"""Gives the slowest shard's time over the ideal, for each way of splitting a folder.

A shard's time is the sum of its cases' seconds in TIMED, the results of `opsmith run FOLDER`. Recorded
durations come from EARLIER, the results of another such run.
"""

import argparse
import json
import subprocess
from pathlib import Path

OPSMITH = Path(__file__).resolve().parent.parent / "build/bin/opsmith"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "folder", "earlier", "timed":
        parser.add_argument(name, type=Path)
    parser.add_argument("--shards", type=int, default=8)
    args = parser.parse_args()
    results = map(json.loads, (args.timed / "results.jsonl").read_text().splitlines())
    seconds = {Path(result["case"]).resolve(): result["seconds"] for result in results}
    ways = {
        "contiguous": ["--split", "contiguous"],
        "by estimated cost": [],
        "by the durations of an earlier run": ["--durations", args.earlier],
        "by the durations of the same run": ["--durations", args.timed],
    }
    for way, options in ways.items():
        loads = []
        for index in range(args.shards):
            command = [OPSMITH, "split", args.folder, "--shard", f"{index}/{args.shards}", *options]
            files = subprocess.check_output(command, text=True).splitlines()
            loads.append(sum(seconds[Path(file).resolve()] for file in files))
        print(f"| {way} | {max(loads) * args.shards / sum(seconds.values()):.3f} |", flush=True)


if __name__ == "__main__":
    main()
