#!/usr/bin/env python3
"""Holds `opsmith verify` against an independent NumPy harness, on a sample from every folder of graphs.

opsmith must accept what the harness computes. For float32 elementwise graphs, it should reject the same
outputs once the largest element of one is off by 1e-4 of its value.
"""

import argparse
import json
import math
import random
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
NOT_ELEMENTWISE = ("Reduce", "MatMul", "Conv", "ElemAny")


def boundary(graph: dict[str, Any]) -> list[dict[str, Any]]:
    tensors: list[dict[str, Any]] = graph["output_desc"]
    return tensors + [tensor for group in graph["input_desc"] or [] for tensor in group]


def is_float32_elementwise(graph: dict[str, Any]) -> bool:
    names = [node["name"] for node in graph["op_desc"]]
    types = {tensor["data_type"] for node in graph["op_desc"] for tensor in node["output_desc"]}
    types |= {tensor["data_type"] for tensor in boundary(graph)}
    return types - {"bool"} == {"float32"} and not any(part in n for n in names for part in NOT_ELEMENTWISE)


def verdict(file: Path, data: Path) -> str:
    out = data / "results"
    command = [str(ROOT / "build/bin/opsmith"), "verify", str(file), "--data", str(data), "--out", str(out)]
    subprocess.run(command, check=False, capture_output=True)
    return str(json.loads((out / "results.jsonl").read_text())["verdict"])


def perturb(data: Path, rng: random.Random) -> bool:
    """False if no output has a largest element that 1e-4 of itself would change."""
    files = sorted((data / "outputs").glob("*.npy"))
    rng.shuffle(files)
    for file in files:
        values = np.load(file)
        sizes = np.nan_to_num(np.abs(values), posinf=0) if values.dtype == np.float32 else np.zeros(1)
        if sizes.max() > 0:
            values.flat[sizes.argmax()] *= 1 + 1e-4
            np.save(file, values)
            return True
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path, help="the NumPy harness; it takes GRAPH --save DIR")
    parser.add_argument("graphs", type=Path)
    parser.add_argument("--sample", type=int, default=6, help="graphs from each folder")
    parser.add_argument("--most-elements", type=float, default=3e7, help="of a sampled graph's tensors")
    args = parser.parse_args()

    folders = defaultdict(list)
    for file in sorted(args.graphs.rglob("*")):
        if file.suffix in (".info", ".json"):
            graph = json.loads(file.read_text())
            folders[file.parent].append((sum(math.prod(t["shape"]) for t in boundary(graph)), file, graph))

    rng = random.Random(0)
    right: Counter[str] = Counter()
    perturbed: Counter[str] = Counter()
    for members in folders.values():
        small = [member for member in members if member[0] <= args.most_elements] or [min(members)]
        for _, file, graph in rng.sample(small, min(args.sample, len(small))):
            with tempfile.TemporaryDirectory() as scratch:
                subprocess.check_output([sys.executable, str(args.peer), str(file), "--save", scratch])
                data = Path(scratch, file.stem)
                right[outcome := verdict(file, data)] += 1
                if outcome != "pass":
                    print(f"{outcome}: {file}", flush=True)
                if is_float32_elementwise(graph) and perturb(data, rng):
                    perturbed[outcome := verdict(file, data)] += 1
                    if outcome != "wrong":
                        print(f"{outcome} when perturbed: {file}", flush=True)
    print(f"{len(folders)} folders\nright outputs: {dict(right)}\nperturbed outputs: {dict(perturbed)}")


if __name__ == "__main__":
    main()
