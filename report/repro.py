#!/usr/bin/env python3
"""Runs the model on the compiler, and exits non-zero while it fails, hangs or gives a wrong result.

Needs only the compiler and NumPy. repro.json lists the tensors. repro_data/ holds the inputs, and for each
output element the lowest and highest value that the ONNX specification allows, all as raw bytes.
"""

from __future__ import annotations

import ctypes
import faulthandler
import importlib
import json
import math
import platform
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

HERE = Path(__file__).resolve().parent
GUARD = 4096  # Bytes on each side of a tensor.
POISON = b"\x7a"
INPUT_POISON = b"\x7b"  # Differs, so that a copy which overruns both tensors shows.
M_PERTURB = -6  # Has malloc fill what it hands out with the complement of a byte.
LEVELS = {"none": "ORT_DISABLE_ALL", "basic": "ORT_ENABLE_BASIC", "extended": "ORT_ENABLE_EXTENDED"}

Tensor = dict[str, Any]  # An entry of repro.json.


def stored(name: str) -> bytes:
    return (HERE / "repro_data" / name).read_bytes()


def guarded(data: bytes, filler: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(bytearray(filler * GUARD + data + filler * GUARD), np.uint8)


def bind(binder: Any, name: str, tensor: Tensor, buffer: NDArray[np.uint8]) -> None:
    """By way of bytes, since NumPy lacks some of ONNX's types."""
    binder(name, "cpu", 0, tensor["onnx_type"], tensor["shape"], buffer.ctypes.data + GUARD)


def bytes_of(value: Any, tensor: Tensor) -> bytes:
    return ctypes.string_at(value.data_ptr(), tensor["bytes"]) if tensor["bytes"] else b""


def decode(data: bytes, tensor: Tensor) -> NDArray[Any]:
    """A type of 16 bits or fewer comes with a table of what each of its codes stands for."""
    if "codes" not in tensor:
        return np.frombuffer(data, tensor["dtype"])
    codes = np.frombuffer(data, f"u{2 if tensor['bits'] == 16 else 1}").astype(np.int64)
    if tensor["bits"] == 4:
        codes = np.stack([codes & 15, codes >> 4], axis=1).ravel()[: math.prod(tensor["shape"])]
    return np.take(np.frombuffer(stored(tensor["codes"]), np.float64), codes)


def fault_in(data: bytes, tensor: Tensor) -> str | None:
    got = decode(data, tensor)
    low, high = decode(stored(tensor["low"]), tensor), decode(stored(tensor["high"]), tensor)
    # NaN as the lowest value allows NaN, and sets no lower bound.
    allowed = np.where(got != got, low != low, ~(got < low) & (got <= high))
    wrong = np.flatnonzero(~allowed)
    if wrong.size == 0:
        return None
    first = wrong[0]
    index = [int(coordinate) for coordinate in np.unravel_index(first, tensor["shape"])]
    return f"{index} is {got[first]!s}, allowed [{low[first]!s}, {high[first]!s}] ({wrong.size} wrong)"


def poison_fresh_memory() -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_PERTURB, POISON[0] ^ 255)


def faults_of_run(session: Any, case: dict[str, Any], poisons: bool) -> list[str]:
    """Poison in the outputs and in fresh memory shows what is never written, or written astray."""
    binding = session.io_binding()
    inputs = [guarded(stored(tensor["data"]), INPUT_POISON) for tensor in case["inputs"]]
    outputs = [guarded(POISON * tensor["bytes"], POISON) for tensor in case["outputs"]]
    for formal, tensor, buffer in zip(session.get_inputs(), case["inputs"], inputs):
        bind(binding.bind_input, formal.name, tensor, buffer)
    for formal, tensor, buffer in zip(session.get_outputs(), case["outputs"], outputs):
        if poisons:
            bind(binding.bind_output, formal.name, tensor, buffer)
        else:
            binding.bind_output(formal.name)
    if poisons:
        poison_fresh_memory()
    session.run_with_iobinding(binding)

    faults = []
    for value, tensor, buffer in zip(binding.get_outputs(), case["outputs"], outputs):
        if value.element_type() != tensor["onnx_type"] or value.shape() != tensor["shape"]:
            got = f"{value.data_type()} {value.shape()}"
            faults.append(f"output {tensor['name']} is {got}, not {tensor['dtype']} {tensor['shape']}")
        elif fault := fault_in(bytes_of(value, tensor), tensor):
            faults.append(f"output {tensor['name']}{fault}")
        if bytes(buffer[:GUARD]) + bytes(buffer[-GUARD:]) != POISON * 2 * GUARD:
            faults.append(f"memory beside output {tensor['name']} was written to")
    for tensor, buffer in zip(case["inputs"], inputs):
        if not np.array_equal(buffer, guarded(stored(tensor["data"]), INPUT_POISON)):
            faults.append(f"input {tensor['name']} was written to")
    return faults


def faults_of_onnxruntime(case: dict[str, Any]) -> list[str]:
    ort = importlib.import_module("onnxruntime")
    print(f"onnxruntime {ort.__version__}; found on {case['version']}", flush=True)
    options = ort.SessionOptions()
    options.graph_optimization_level = getattr(
        ort.GraphOptimizationLevel, LEVELS.get(case["options"]["opt"], "ORT_ENABLE_ALL")
    )
    options.intra_op_num_threads = int(case["options"]["threads"])
    options.enable_cpu_mem_arena = False
    session = ort.InferenceSession(str(HERE / case["model"]), options, providers=["CPUExecutionProvider"])
    return faults_of_run(session, case, poisons=False) or faults_of_run(session, case, poisons=True)


def faults_through_adapter(case: dict[str, Any]) -> list[str]:
    """adapters/ has the few calls that drive the compiler."""
    sys.dont_write_bytecode = True
    adapters = importlib.import_module("adapters")
    compiler = adapters.start(case["backend"], case["options"])
    print(f"{case['backend']} {compiler.version}; found on {case['version']}", flush=True)
    ports = [
        [adapters.Port(tensor["dtype"], tensor["bits"], tuple(tensor["shape"])) for tensor in case[side]]
        for side in ("inputs", "outputs")
    ]
    compiler.model = adapters.Model((HERE / case["model"]).read_bytes(), *ports, [])
    compiler.load()
    compiler.compile()
    faults = []
    for _ in range(2):
        inputs = [bytearray(stored(tensor["data"])) for tensor in case["inputs"]]
        outputs = [bytearray(POISON * tensor["bytes"]) for tensor in case["outputs"]]
        compiler.execute(inputs, outputs)
        for data, tensor in zip(outputs, case["outputs"]):
            if fault := fault_in(bytes(data), tensor):
                faults.append(f"output {tensor['name']}{fault}")
        for data, tensor in zip(inputs, case["inputs"]):
            if data != stored(tensor["data"]):
                faults.append(f"input {tensor['name']} was written to")
        if faults:
            break
        poison_fresh_memory()
    return faults


def main() -> int:
    case = json.loads((HERE / "repro.json").read_text(encoding="utf-8"))
    faulthandler.enable()
    faulthandler.dump_traceback_later(case["timeout_seconds"], exit=True)
    faults = (faults_of_onnxruntime if case["backend"] == "onnxruntime" else faults_through_adapter)(case)
    print("\n".join(faults) or "the outputs are right")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
