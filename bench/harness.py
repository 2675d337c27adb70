#!/usr/bin/env python3
"""Times opsmith's harness beside a NumPy harness, on folders of composite graphs.

opsmith's figure is all CPU time but the backend's own, with one input set and one job. Both run pinned
to one core, in turns, and the best of the rounds stands.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def opsmith_seconds(folder: Path) -> float:
    with tempfile.TemporaryDirectory() as out:
        options = ["--input-sets", "1", "--jobs", "1", "--out", out]
        command = [str(ROOT / "build/bin/opsmith"), "run", str(folder), *options]
        subprocess.run(command, check=True, capture_output=True)
        return float(json.loads(Path(out, "summary.json").read_text())["harness_cpu_seconds"])


def numpy_seconds(peer: Path, folder: Path) -> float:
    output = subprocess.check_output([sys.executable, str(peer), str(folder)])
    return float(json.loads(output)["cpu_seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path, help="the NumPy harness; it prints JSON with cpu_seconds")
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    print("| folder | NumPy, s | opsmith, s | ratio |\n| --- | --- | --- | --- |")
    for folder in args.folders:
        rounds = [(numpy_seconds(args.peer, folder), opsmith_seconds(folder)) for _ in range(args.rounds)]
        peer, own = (min(times) for times in zip(*rounds, strict=True))
        print(f"| {'/'.join(folder.parts[-2:])} | {peer:.2f} | {own:.2f} | {peer / own:.1f} |", flush=True)


if __name__ == "__main__":
    main()
