#!/usr/bin/env python3
"""Measures every figure of docs/speed.md beside its peer, and prints them as Markdown.

Everything runs pinned to one core, but for the part `jobs`. A part whose peer is not given is left out.
"""

import argparse
import functools
import itertools
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BIN = ROOT / "build/bin"
CORES = sorted(os.sched_getaffinity(0))
NNSMITH_SIZE = ["--nodes", "9", "--mean-elements", "26000", "--input-sets", "1"]
MIB = 1 << 20

Json = dict[str, Any]
Word = str | int | Path


def table(head: str, rows: Iterable[Iterable[object]]) -> None:
    columns = head.split(" | ")
    print(f"\n| {head} |\n|{' --- |' * len(columns)}")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def output_of(*words: Word) -> str:
    return subprocess.run(list(map(str, words)), capture_output=True, text=True, check=True).stdout


def seconds_of(*words: Word) -> float:
    start = time.perf_counter()
    done = subprocess.run([BIN / "opsmith", *map(str, words)], capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        sys.exit(done.stderr)
    return time.perf_counter() - start


def summary_of(*words: Word, out: Word = "out") -> Json:
    seconds_of(*words, "--out", out)
    return dict(json.loads(Path(str(out), "summary.json").read_text()))


def results_in(folder: str) -> list[Json]:
    return [json.loads(line) for line in Path(folder, "results.jsonl").read_text().splitlines()]


def judged_rate(summary: Json) -> float:
    unjudged = sum(summary["verdicts"].get(name, 0) for name in ("unsupported", "inconclusive"))
    return float((summary["cases"] - unjudged) / summary["seconds"])


def nnsmith(python: Path, seed: int) -> tuple[float, float]:
    """Its cases a second, and the median seconds that making one takes."""
    seconds = 20
    options = ["model.type=onnx", "backend.type=onnxruntime", f"fuzz.root=nnsmith{seed}", f"fuzz.seed={seed}"]
    log = output_of(python, "-m", "nnsmith.cli.fuzz", f"fuzz.time={seconds}s", *options)
    times = [float(each) / 1000 for each in re.findall(r"gen: ([\d.]+)ms", log)]
    return len(times) / seconds, statistics.median(times)


def fuzzing(args: argparse.Namespace) -> None:
    rates, making = zip(*(nnsmith(args.nnsmith, seed) for seed in (1, 2, 3)), strict=True)
    print(f"\nNNSmith: {max(rates):.1f} cases/s at best, and {min(making) * 1000:.1f} ms to make a case.")
    seconds_of("fuzz", "--cases", 1, "--out", "out")  # So that no figure includes the probing.

    def row(name: str, options: list[str]) -> list[object]:
        run = summary_of("fuzz", *options, "--time", args.time, "--seed", 1, "--jobs", 1)
        rate = judged_rate(run)
        share = run["backend_seconds"] / run["seconds"]
        return [
            name,
            f"{run['mean_elements']:.0f}",
            f"{rate:.0f}",
            f"{rate / max(rates):.1f}",
            f"{share:.0%}",
        ]

    table(
        "settings | mean elements | judged cases/s | times NNSmith | in the backend",
        (row(*each) for each in (("NNSmith's size", NNSMITH_SIZE), ("default", []))),
    )
    sizes = [line.split() for line in output_of(BIN / "bench_generation").splitlines()]
    table(
        "nodes | µs a graph | µs a node",
        (
            [nodes, f"{float(each) * 1e6:.0f}", f"{float(each) * 1e6 / int(nodes):.1f}"]
            for nodes, each in sizes
        ),
    )
    print(f"\nAt 9 nodes that is {min(making) / float(sizes[0][1]):.0f} times NNSmith.")


def boundary_bytes(file: Path) -> int:
    graph = json.loads(file.read_text())
    tensors = [tensor for group in graph["input_desc"] or [] for tensor in group] + graph["output_desc"]
    total = 0
    for tensor in tensors:
        size = int("".join(filter(str.isdigit, tensor["data_type"])) or 8) // 8
        for extent in tensor["shape"]:
            size *= extent
        total += size
    return total


@functools.cache
def holds_products(folder: Path) -> bool:
    return "tensorcore" in folder.name or all("MatMul" in file.name for file in folder.iterdir())


def networks(args: argparse.Namespace) -> None:
    groups: defaultdict[tuple[str, bool], list[Path]] = defaultdict(list)
    for file in sorted(args.networks.rglob("*")):
        if file.suffix in (".info", ".json"):
            name = "/".join(file.relative_to(args.networks).parts[:2])
            groups[name, holds_products(file.parent)].append(file)
    totals = {False: [0.0, 0.0], True: [0.0, 0.0]}

    def row(name: str, has_products: bool, files: list[Path]) -> list[object]:
        peer = json.loads(output_of(sys.executable, args.numpy, *files))["cpu_seconds"]
        run = summary_of("run", *files, "--input-sets", 1, "--jobs", 1)
        own = run["harness_cpu_seconds"]
        totals[has_products][0] += peer
        totals[has_products][1] += own
        allowed = 1.5 * max(map(boundary_bytes, files)) / MIB + 256
        memory = f"{run['peak_memory_bytes'] / MIB:.0f} of {allowed:.0f}"
        return [
            name + (", products" if has_products else ""),
            peer,
            f"{own:.2f}",
            f"{peer / own:.1f}",
            memory,
        ]

    table(
        "network | NumPy, s | opsmith, s | ratio | MiB", (row(*key, files) for key, files in groups.items())
    )
    for name, (peer, own) in zip(("Without products", "Products"), totals.values(), strict=True):
        print(f"\n{name}: NumPy {peer:.1f} s, opsmith {own:.1f} s, ratio {peer / max(own, 1e-9):.1f}.")


def jobs(args: argparse.Namespace) -> None:
    os.sched_setaffinity(0, CORES[:2])
    fuzz: list[Word] = ["fuzz", "--cases", args.cases, "--seed", 1]
    one, two = (summary_of(*fuzz, "--jobs", count)["seconds"] for count in (1, 2))
    print(f"\nOne job takes {one:.1f} s and two take {two:.1f} s: {one / two:.2f} times as fast.")


def python_protocol() -> float:
    """A whole case, the harness's part too, on a module that does next to nothing."""
    os.environ["PYTHONPATH"] = str(ROOT / "bench")
    backend = f"python:module=idle_backend,python={sys.executable}"
    case: list[Word] = ["identity", "--shape", 4, "--dtype", "float32", "--input-sets", 1]
    summary_of("fuzz", *case, "--cases", 1000, "--backend", backend, "--jobs", 1)
    return float(statistics.median(each["seconds"] for each in results_in("out")))


def copies(count: int) -> Path:
    folder = Path(f"graphs{count}")
    folder.mkdir()
    graphs = sorted((ROOT / "corpus").rglob("*.json"))
    for number in range(count):
        shutil.copy(graphs[number % len(graphs)], folder / f"{number}.json")
    return folder


def merging(cases: int) -> float:
    """Repeats one real result, so that only the merge and its reports take time."""
    summary = summary_of("run", ROOT / "corpus/transformer/level0/softmax.json", "--jobs", 1, out="shard")
    result = results_in("shard")[0]
    Path("shard/results.jsonl").write_text(
        "".join(json.dumps(result | {"case": f"graphs/{number}.json"}) + "\n" for number in range(cases))
    )
    counts = {"cases": cases, "graphs": cases, "logged_cases": cases, "verdicts": {"pass": cases}}
    Path("shard/summary.json").write_text(json.dumps(summary | counts))
    return seconds_of("merge", "shard", "--out", "merged")


def reduction() -> float:
    """The median over the findings of 20-node graphs."""
    summary_of("fuzz", "--nodes", 20, "--cases", 150, "--seed", 1, "--jobs", 1)
    failed = [
        each["replay"].split()[-1] for each in results_in("out") if each["verdict"] in ("wrong", "error")
    ]
    times = [
        seconds_of("fuzz", "--nodes", 20, "--seed", 1, "--case", case, "--out", "one") for case in failed[:15]
    ]
    print(f"\nOf {len(times)} findings of 20 nodes, the slowest takes {max(times):.2f} s to run and reduce.")
    return statistics.median(times)


def latencies(_: argparse.Namespace) -> None:
    figures = {
        "A case on a Python module that does nothing": python_protocol(),
        "`fuzz add --cases 1`": statistics.median(
            seconds_of("fuzz", "add", "--cases", 1, "--out", "out") for _ in range(9)
        ),
        "Running and reducing a finding of 20 nodes": reduction(),
        "`split` of 25,000 files": seconds_of("split", copies(25_000), "--shard", "0/8"),
        "`merge` of 2,500 cases": merging(2_500),
        "`merge` of 25,000 cases": merging(25_000),
    }
    table("what | ms", ([name, f"{seconds * 1000:.2f}"] for name, seconds in figures.items()))


def operators(_: argparse.Namespace) -> None:
    families = defaultdict(list)
    for line in output_of(BIN / "bench_operators").splitlines():
        family, name, small, large = line.split()
        families[family].append((name, float(small), float(large)))

    def row(family: str, members: list[tuple[str, float, float]]) -> list[str]:
        small = statistics.median(member[1] for member in members)
        large = statistics.median(member[2] for member in members)
        texts = [(f"{name} {a:g}/{b:g}", a > 5 * small or b > 5 * large) for name, a, b in members]
        listed = ", ".join(f"**{text}**" if is_slow else text for text, is_slow in texts)
        return [family, f"{small:.1f}/{large:.1f}", listed]

    table("family | median | operators", (row(*each) for each in sorted(families.items())))


def endurance(args: argparse.Namespace) -> None:
    """Cases are counted by the processor time of opsmith and its workers, so other jobs do not show."""
    command = [str(BIN / "opsmith"), *f"fuzz --time {args.minutes}m --seed 1 --jobs 1 --out long".split()]
    samples = [(0, 0.0, 0)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
        for line in run.stderr or []:
            progress = re.match(r"(\d+) min .* of .*, (\d+) cases", line)
            if not progress or int(progress[1]) < len(samples) * args.minutes / 6.5:
                continue
            workers = [
                pid
                for file in Path(f"/proc/{run.pid}/task").glob("*/children")
                for pid in file.read_text().split()
            ]
            stats = [Path(f"/proc/{pid}/stat").read_text().split() for pid in (run.pid, *workers)]
            ticks = sum(int(field) for stat in stats for field in stat[13:17])
            resident = int(stats[0][23]) * os.sysconf("SC_PAGE_SIZE") // MIB
            samples.append((int(progress[2]), ticks / os.sysconf("SC_CLK_TCK"), resident))
    table(
        "cases | processor seconds | cases/s since the row before | opsmith, MiB",
        (
            [cases, f"{seconds:.0f}", f"{(cases - before[0]) / (seconds - before[1]):.0f}", resident]
            for before, (cases, seconds, resident) in itertools.pairwise(samples)
        ),
    )


PARTS: dict[str, Callable[[argparse.Namespace], None]] = {
    part.__name__: part for part in (fuzzing, networks, jobs, latencies, operators, endurance)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="a part to run (default: all)")
    parser.add_argument("--nnsmith", type=Path, help="a Python that has NNSmith")
    parser.add_argument("--numpy", type=Path, help="the NumPy harness; it prints JSON with cpu_seconds")
    parser.add_argument("--networks", type=Path, help="AKG's folder of <target>/<network>/<level>")
    parser.add_argument("--time", default="3m", help="for each rate of fuzzing")
    parser.add_argument("--cases", type=int, default=12_000, help="for one job against two")
    parser.add_argument("--minutes", type=int, default=60, help="for endurance")
    args = parser.parse_args()
    for name in ("nnsmith", "numpy", "networks"):
        setattr(args, name, getattr(args, name) and getattr(args, name).absolute())
    has_peer = {"fuzzing": args.nnsmith, "networks": args.numpy and args.networks}
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in args.only or PARTS:
            os.sched_setaffinity(0, CORES[:1])
            if has_peer.get(name, True):
                PARTS[name](args)


if __name__ == "__main__":
    main()
