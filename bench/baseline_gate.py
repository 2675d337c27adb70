#!/usr/bin/env python3
"""Tries the performance gate against the real clock, on 32 cache-resident and 8 memory-bound graphs.

One baseline is stored first. Then unchanged and slowed runs take turns, every third of each kind beside a
busy process. Anything but `slow` on a slowed kernel is a miss. Build the target `opsmith_slowed` first.
"""

import argparse
import contextlib
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parent.parent / "build"
# One neighbour computes, and the other streams through memory.
NEIGHBOURS = ["while True: pass", "import numpy\na = numpy.ones(1 << 24)\nwhile True: a += 1"]

Results = dict[Path, dict[str, Any]]


def boundary_bytes(graph: dict[str, Any]) -> int:
    tensors = [tensor for group in graph["input_desc"] or [] for tensor in group] + graph["output_desc"]
    bits = [int("".join(filter(str.isdigit, tensor["data_type"])) or 8) for tensor in tensors]
    return sum(math.prod(tensor["shape"]) * width // 8 for tensor, width in zip(tensors, bits, strict=True))


def choose(graphs: dict[Path, dict[str, Any]], least: int, most: int, count: int) -> list[Path]:
    """Evenly through the paths, of those without a matrix product, and one of each size."""
    by_size = {
        boundary_bytes(graph): path
        for path, graph in graphs.items()
        if not any("MatMul" in node["name"] or "Conv" in node["name"] for node in graph["op_desc"])
    }
    fitting = [path for size, path in by_size.items() if least <= size <= most]
    return [fitting[i * len(fitting) // count] for i in range(count)]


@contextlib.contextmanager
def neighbour(trial: int) -> Iterator[None]:
    if trial % 3 != 0:
        yield
        return
    with subprocess.Popen([sys.executable, "-c", NEIGHBOURS[trial // 3 % 2]]) as process:
        try:
            yield
        finally:
            process.kill()


class Bench:
    def __init__(self, folder: Path, build: Path, scratch: Path) -> None:
        files = sorted(path for path in folder.rglob("*") if path.suffix in (".info", ".json"))
        self.graphs = {path: json.loads(path.read_text()) for path in files}
        self.small = choose(self.graphs, 16 << 10, 512 << 10, 32)
        self.large = choose(self.graphs, 12 << 20, 48 << 20, 8)
        self.program = build / "bin/opsmith"
        self.backend = f"plugin:lib={build}/lib/libopsmith_slowed.so"
        self.scratch = scratch
        self.counts: dict[str, list[bool]] = defaultdict(list)
        self.figures: dict[str, list[float]] = defaultdict(list)

    def run(self, action: str, slowed: dict[Path, float], trial: int) -> Results:
        other = (
            ["--against", f"{self.backend},as=is"] if action == "compare" else ["--baseline", "baseline.json"]
        )
        options = ["--backend", self.backend, "--input-sets", "1", "--out", "out", "--quiet", *other]
        slowdown = " ".join(f"{self.graphs[path]['op']} {factor}" for path, factor in slowed.items())
        start = time.monotonic()
        with neighbour(trial):
            done = subprocess.run(
                [self.program, "baseline", action, *self.small, *self.large, *options],
                env=os.environ | {"OPSMITH_BENCH_SLOWDOWN": slowdown},
                cwd=self.scratch,
                stdout=subprocess.DEVNULL,
                check=False,
            )
        if done.returncode > 1:
            sys.exit(f"baseline {action} ended with status {done.returncode}")
        seconds = time.monotonic() - start
        lines = (self.scratch / "out/results.jsonl").read_text().splitlines()
        results = {Path(result["case"]): result for result in map(json.loads, lines)}
        verdicts = dict(Counter(result["verdict"] for result in results.values()))
        print(f"{action} {trial}, {len(slowed)} slowed: {seconds:.1f} s, {verdicts}", file=sys.stderr)
        for path, result in results.items():
            if result["verdict"] != ("slow" if path in slowed else "pass"):
                size = "small" if path in self.small else "large"
                print(f"  {size} {path.name[-28:]} {result['verdict']}: {result['reason']}", file=sys.stderr)
        if action == "check" and not slowed:
            self.counts["unchanged runs that fail"].append(done.returncode != 0)
            self.figures["seconds for an unchanged check"].append(seconds)
        if action != "update":
            for path, result in results.items():
                if path not in slowed:
                    self.counts[f"unchanged kernels `slow` in `{action}`"].append(result["verdict"] == "slow")
                    self.counts[f"unchanged kernels `inconclusive` in `{action}`"].append(
                        result["verdict"] == "inconclusive"
                    )
        return results

    def score(self, title: str, results: Results, paths: list[Path]) -> None:
        self.counts[title] += [results[path]["verdict"] == "slow" for path in paths]
        self.figures[f"ratio measured for {title}"] += [
            results[path]["speed"]["change"]["run"] for path in paths
        ]

    def unchanged(self, trial: int) -> None:
        results = self.run("check", {}, trial)
        for kind, paths in ("cache-resident", self.small), ("memory-bound", self.large):
            self.figures[f"ratio said to be visible, {kind}"] += [
                results[path]["speed"]["change"]["visible"] for path in paths
            ]

    def some_slower(self, trial: int) -> None:
        small, large = self.small[trial % 8 :: 8], self.large[trial % 4 :: 4]
        results = self.run("check", dict.fromkeys(small, 1.15) | dict.fromkeys(large, 1.5), trial)
        self.score("15% on a cache-resident kernel", results, small)
        self.score("50% on a memory-bound kernel", results, large)

    def all_slower(self, trial: int) -> None:
        results = self.run("check", dict.fromkeys(self.small + self.large, 1.15), trial)
        self.counts["15% on every kernel: runs that fail"].append(
            any(r["verdict"] == "slow" for r in results.values())
        )
        self.score("15% on every kernel: the cache-resident", results, self.small)
        self.score("15% on every kernel: the memory-bound", results, self.large)

    def compared(self, trial: int) -> None:
        small = self.small[trial % 4 :: 4]
        self.score(
            "5% on a cache-resident kernel, by `compare`",
            self.run("compare", dict.fromkeys(small, 1.05), trial),
            small,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="AKG's networks")
    parser.add_argument("--unchanged", type=int, default=100, help="runs")
    parser.add_argument("--slowed", type=int, default=20, help="runs of each kind")
    parser.add_argument("--compared", type=int, default=12, help="runs")
    parser.add_argument("--build", type=Path, default=BUILD)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.folder.resolve(), args.build.resolve(), Path(scratch))
        bench.run("update", {}, trial=1)
        kinds = {
            bench.unchanged: args.unchanged,
            bench.some_slower: args.slowed,
            bench.all_slower: args.slowed,
            bench.compared: args.compared,
        }
        turns = [(trial / count, trial, kind) for kind, count in kinds.items() for trial in range(count)]
        for _, trial, kind in sorted(turns, key=lambda turn: turn[0]):
            kind(trial)
    for title, hits in bench.counts.items():
        print(f"| {title} | {sum(hits)} of {len(hits)} |")
    for title, values in bench.figures.items():
        print(f"| median {title} | {statistics.median(values):.3f} |")


if __name__ == "__main__":
    main()
