#!/usr/bin/env python3
"""Kills pairs of simultaneous `baseline update` runs at random moments, and reads the file after each pair.

The file starts with AKG's imported history, and the updates come from stored results, so that most of each
run is spent on the file itself.
"""

import argparse
import json
import random
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OPSMITH = [str(ROOT / "build/bin/opsmith"), "baseline"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path, help="AKG's profiling_base.csv")
    parser.add_argument("--trials", type=int, default=200)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "baseline.json")
        subprocess.run([*OPSMITH, "import", args.csv, "--baseline", file], check=True)
        before = file.read_bytes()
        updates = []
        for network in "cnn", "transformer":
            out = Path(scratch, network)
            subprocess.run(
                [*OPSMITH, "measure", ROOT / "corpus" / network, "--out", out],
                check=True,
                capture_output=True,
            )
            updates.append([*OPSMITH, "update", "--from", str(out), "--baseline", str(file)])

        def play(which: list[list[str]], kill_after: float | None = None) -> tuple[bytes, int]:
            file.write_bytes(before)
            runs = [subprocess.Popen(update, stdout=subprocess.DEVNULL) for update in which]
            if kill_after is not None:
                time.sleep(kill_after)
                for run in runs:
                    run.kill()
            killed = sum(run.wait() != 0 for run in runs)
            return file.read_bytes(), killed

        whole = {
            play(which)[0]: name
            for name, which in {"neither": [], "one": updates[:1], "the other": updates[1:]}.items()
        }
        start = time.monotonic()
        both = play(updates)[0]
        seconds = time.monotonic() - start
        added = [
            len(json.loads(text)["series"]) - len(json.loads(before)["series"]) for text in [*whole, both]
        ]
        print(f"series added by neither, one, the other and both at once: {added}")
        whole[both] = "both"
        outcomes = [play(updates, random.uniform(0, 1.1 * seconds)) for _ in range(args.trials)]
        names = [whole.get(text, "damaged") for text, _ in outcomes]
        print(f"{sum(killed for _, killed in outcomes)} runs killed; the file held:")
        print({name: names.count(name) for name in [*whole.values(), "damaged"]})


if __name__ == "__main__":
    main()
