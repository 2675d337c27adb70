"""Adapters for compilers whose front door is Python. Each module has a class `Compiler`.

They need only their compiler and NumPy, since a finding's repro.py uses them too.
"""

from __future__ import annotations

import contextlib
import importlib
import json
import math
import os
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from traceback import FrameSummary
from typing import Any

import numpy as np

Array = Any
Options = dict[str, str]


class Unsupported(Exception):
    """The compiler says that it lacks something."""


class Wrong(Exception):
    """An output has another shape or type."""


class Lost(Exception):
    """The device is out of reach."""


class Failed(Exception):
    """Any other failure, in words that need no traceback."""


@dataclass(frozen=True)
class Port:
    dtype_name: str  # As opsmith spells it.
    bits: int
    shape: tuple[int, ...]

    @property
    def size(self) -> int:
        return (math.prod(self.shape) * self.bits + 7) // 8

    @property
    def dtype(self) -> Any:
        if self.bits == 4 or self.dtype_name.startswith(("bfloat", "float8")):
            name = re.sub(r"(?<=\d)e(?=\d)", "_e", self.dtype_name).replace("e2m1", "e2m1fn")
            try:
                return np.dtype(getattr(importlib.import_module("ml_dtypes"), name))
            except ImportError:
                raise Unsupported(f"{self.dtype_name} needs the package ml_dtypes") from None
        return np.dtype(self.dtype_name)

    def view(self, memory: Any) -> Array:
        codes = np.frombuffer(memory, np.uint8)
        if self.bits == 4:
            codes = np.stack([codes & 15, codes >> 4], axis=1).ravel()[: math.prod(self.shape)]
        return codes.view(self.dtype).reshape(self.shape)

    def store(self, value: Array, memory: Any, position: int) -> None:
        if value.dtype != self.dtype or value.shape != self.shape:
            raise Wrong(
                f"output {position} is {value.dtype}{list(value.shape)}, not {self.dtype}{list(self.shape)}"
            )
        if self.bits == 4:
            codes = np.pad(value.ravel().view(np.uint8) & 15, (0, value.size % 2))
            np.frombuffer(memory, np.uint8)[:] = codes[::2] | codes[1::2] << 4
        else:
            self.view(memory)[...] = value


@dataclass(frozen=True)
class Model:
    data: bytes
    inputs: list[Port]
    outputs: list[Port]
    disabled: list[str]

    def runs(self, name: str) -> bool:
        """Whether a pass is switched on."""
        return name not in self.disabled and "*" not in self.disabled


class Adapter:
    """Takes `model` through `load`, `compile` and any number of calls of `run`."""

    version: str
    format = "onnx"
    passes: Sequence[str] = ()
    finite_only = False
    narrow_integers = False
    # What the compiler says when it turns a model down on purpose.
    refusal = re.compile(
        r"unsupported|not (yet |currently )?(support|implement)|n't support|only supports?|supports? only"
        r"|(is|are) supported|unimplemented|NotImplemented",
        re.IGNORECASE,
    )

    model: Model
    device_seconds = math.inf

    def load(self) -> None:
        """The front end, which is quick and is where most refusals come from."""
        raise NotImplementedError

    def compile(self) -> None:
        """The rest of the build."""

    def run(self, inputs: list[Array]) -> Sequence[Array]:
        raise NotImplementedError

    def time(self) -> float:
        return self.device_seconds

    @contextlib.contextmanager
    def on_device(self) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.device_seconds = time.perf_counter() - start

    def describe(self, error: BaseException) -> str:
        return f"{type(error).__name__}: {' '.join(str(error).split())}"[:600]

    def refuses(self, error: BaseException, where: FrameSummary) -> bool:
        return self.refusal.search(self.describe(error)) is not None

    def execute(self, inputs: list[Any], outputs: list[Any]) -> None:
        """From the bytes of the inputs to those of the outputs."""
        results = self.run([port.view(memory) for port, memory in zip(self.model.inputs, inputs)])
        if len(results) != len(outputs):
            raise Wrong(f"there are {len(results)} outputs, not {len(outputs)}")
        for position, (port, value, memory) in enumerate(zip(self.model.outputs, results, outputs)):
            port.store(np.asarray(value), memory, position)


def settings(options: Options, prefix: str) -> dict[str, Any]:
    """The options whose keys start with `prefix`, as numbers and truth values where they are such."""

    def typed(text: str) -> Any:
        try:
            return json.loads(text)
        except ValueError:
            return text

    return {key[len(prefix) :]: typed(text) for key, text in options.items() if key.startswith(prefix)}


def start(name: str, options: Options) -> Adapter:
    # Before the compiler is imported, which is when its libraries read these.
    if "threads" in options:
        for variable in ("OMP_NUM_THREADS", "TVM_NUM_THREADS", "AKG_NUM_THREADS", "NPROC"):
            os.environ[variable] = options["threads"]
    os.environ["TVM_BIND_THREADS"] = "0"  # Or every job would take the first core.
    compiler: Adapter = importlib.import_module(f"{__name__}.{name}").Compiler(options)
    return compiler
