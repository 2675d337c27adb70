"""MindSpore AKG, from the wheel that bundles it or from a build on the Python path."""

from __future__ import annotations

import importlib
import json
import os
import re
import sys
import tempfile
import warnings
from collections.abc import Sequence
from importlib import metadata, util
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from . import Adapter, Array, Failed, Options, settings

POISON = 0x7A


def import_akg(process: str) -> tuple[Any, str]:
    """With its version. MindSpore itself is never imported."""
    if util.find_spec("akg") is not None:
        return importlib.import_module("akg"), "own build"
    bundle = util.find_spec("mindspore")
    home = Path(bundle.origin or "").parent if bundle is not None else None
    if home is None or not (home / "_akg").is_dir():
        raise Failed(f"{sys.executable} has neither akg nor a mindspore that bundles it")
    os.environ["TVM_LIBRARY_PATH"] = str(home / "lib/plugin" / ("cpu" if process == "cpu" else "gpu11.6"))
    sys.path.insert(0, str(home / "_akg"))
    return importlib.import_module("akg"), metadata.version("mindspore")


class Compiler(Adapter):
    format = "akg"
    finite_only = True
    refusal = re.compile(f"Akg topi has no op|unknown intrinsic|{Adapter.refusal.pattern}", re.IGNORECASE)

    def __init__(self, options: Options) -> None:
        warnings.simplefilter("ignore")
        self.options = options
        self.akg, self.version = import_akg(options["device"])
        self.composite = importlib.import_module("akg.composite")
        self.context = self.akg.tvm.context("llvm" if options["device"] == "cpu" else "cuda", 0)
        self.attributes = settings(options, "attr.")
        if options["scope"] != "auto":
            self.attributes.update(
                use_shared_memory=options["scope"] != "global",
                use_register_memory=options["scope"] == "local",
            )

    def load(self) -> None:
        self.kernel = json.loads(self.model.data)
        self.kernel.update(process=self.options["device"], target_info={"feature": self.options["target"]})
        self.constants = [
            np.frombuffer(bytes.fromhex(tensor.pop("hex")), tensor["data_type"]).reshape(tensor["shape"])
            for [tensor] in self.kernel["input_desc"]
            if "hex" in tensor
        ]
        # It takes no input that nothing reads.
        nodes = self.kernel["op_desc"]
        read = {tensor["tensor_name"] for node in nodes for group in node["input_desc"] for tensor in group}
        self.is_read = [tensor["tensor_name"] in read for [tensor] in self.kernel["input_desc"]]
        self.kernel["input_desc"] = list(compress(self.kernel["input_desc"], self.is_read))

    def compile(self) -> None:
        # It writes each kernel's files into the working directory.
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            self.module = self.composite.build(
                json.dumps(self.kernel), dict(self.attributes), poly=self.options["opt"] == "poly"
            )
            os.chdir("/")

    def run(self, inputs: list[Array]) -> Sequence[Array]:
        ports = self.model.outputs
        blanks = [port.view(np.full(port.size, POISON, np.uint8)) for port in ports]
        arguments = [
            self.akg.tvm.nd.array(np.atleast_1d(value), self.context)
            for value in [*compress(inputs + self.constants, self.is_read), *blanks]
        ]
        with self.on_device():
            self.module(*arguments)
            self.context.sync()
        return [value.asnumpy().reshape(port.shape) for value, port in zip(arguments[-len(ports) :], ports)]

    def describe(self, error: BaseException) -> str:
        lines = [
            line for line in str(error).splitlines() if not re.match(r"\s+(\[bt\]|File )|Traceback", line)
        ]
        return f"{type(error).__name__}: {' '.join(' '.join(lines[-4:]).split())}"[:600]
