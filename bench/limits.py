#!/usr/bin/env python3
"""Gives opsmith an input past each stated limit, in 1 GiB of address space, and times the refusal."""

import json
import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path

from onnx import TensorProto, helper

OPSMITH = Path(__file__).resolve().parent.parent / "build/bin/opsmith"
GIB = 1 << 30
NESTED = "[" * 10_000_000


def written(name: str, contents: str | bytes, size: int | None = None) -> str:
    Path(name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
    if size:
        os.truncate(name, size)
    return name


def composite(name: str, shape: list[int], nodes: int = 1, **more: object) -> str:
    inputs = [{"tensor_name": "t0", "data_type": "float32", "shape": shape, **more}]
    chain = [{"name": "Neg", "input_desc": [f"t{i}"], "output_desc": f"t{i + 1}"} for i in range(nodes)]
    return written(f"{name}.json", json.dumps({"input_desc": inputs, "op_desc": chain}))


def onnx(name: str, shape: list[int], nodes: int = 1) -> str:
    ends = [[helper.make_tensor_value_info(f"t{i}", TensorProto.FLOAT, shape)] for i in (0, nodes)]
    chain = [helper.make_node("Neg", [f"t{i}"], [f"t{i + 1}"]) for i in range(nodes)]
    graph = helper.make_graph(chain, name, ends[0], ends[1])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)])
    return written(f"{name}.onnx", model.SerializeToString())


def commands() -> list[list[str]]:
    small = composite("small", [1])
    graphs = [
        written("large.json", "{", 65 << 20),
        written("nested.json", '{"op_desc":' + NESTED),
        composite("fixed", [GIB], fixed=1),
        written("large.onnx", "", 3 * GIB),
    ]
    for write in (composite, onnx):
        graphs += [write("nodes", [1], 100_001), write("rank", [1] * 33), write("elements", [GIB, GIB])]
    Path("data/inputs").mkdir(parents=True)
    written("data/inputs/t0.npy", b"\x93NUMPY\2\0\xff\xff\xff\xff", 5 * GIB)
    stored = [written("large-stored", "{", 2 * GIB), written("nested-stored", NESTED)]
    return [
        *(["run", graph] for graph in graphs),
        ["verify", small, "--data", "data"],
        *(["baseline", "show", "--baseline", file] for file in stored),
        *(["run", small, "--known", file] for file in stored),
        ["baseline", "import", written("large.csv", "Name", 2 * GIB), "--baseline", "new.json"],
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for words in commands():
            start = time.perf_counter()
            done = subprocess.run(
                [OPSMITH, *words],
                capture_output=True,
                text=True,
                check=False,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (GIB, GIB)),
            )
            said = next((line for line in (done.stderr + done.stdout).splitlines() if "limit" in line), "?")
            print(f"{time.perf_counter() - start:.2f} s, status {done.returncode}, {' '.join(words)}: {said}")


if __name__ == "__main__":
    main()
