"""Apache TVM: the ONNX importer of Relax, and its virtual machine, here or behind RPC."""

from __future__ import annotations

import json
import os
import re
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from traceback import FrameSummary
from typing import Any

import numpy as np
import onnx
import tvm
from tvm import relax, rpc
from tvm.relax.frontend.onnx import from_onnx

from . import Adapter, Array, Lost, Options, Unsupported, settings


def address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    return host, int(port)


class Compiler(Adapter):
    passes = ("FoldConstant", "FuseOps", "StaticPlanBlockMemory")
    finite_only = True  # Its simplifier and code generator assume so.
    refusal = re.compile(
        f"unknown intrinsic|requires the input|only applies to|{Adapter.refusal.pattern}", re.IGNORECASE
    )

    session: Any
    machine: Any
    device: Any

    def __init__(self, options: Options) -> None:
        warnings.simplefilter("ignore")
        self.options = options
        target = options["target"]
        self.target = tvm.target.Target(
            json.loads(Path(target).read_text()) if target.endswith(".json") else target
        )
        self.config = settings(options, "attr.")
        tvm.transform.PassContext(config=self.config)
        self.scope = None if options["scope"] == "global" else options["scope"]
        self.version = tvm.__version__
        self.connect()

    def connect(self) -> None:
        # A server takes the next session only when nothing holds on to this one.
        self.session = self.machine = self.device = None
        options = self.options
        try:
            if "tracker" in options:
                tracker = rpc.connect_tracker(*address(options["tracker"]))
                if options["key"] not in [
                    server["key"].partition(":")[2] for server in tracker.summary()["server_info"]
                ]:
                    raise Lost(f"the tracker has no device with the key {options['key']}")
                self.session = tracker.request(options["key"])
            elif options.get("rpc") == "local":
                self.session = rpc.LocalSession()
            elif "rpc" in options:
                self.session = rpc.connect(*address(options["rpc"]), options.get("key", ""))
        except (OSError, RuntimeError) as error:
            raise Lost(self.describe(error)) from error
        kind, _, number = options["device"].partition(":")
        self.device = (self.session or tvm).device(kind, int(number or 0))
        if not self.device.exist:
            raise Lost(f"there is no device {options['device']}")

    def load(self) -> None:
        if any(port.bits < 8 for port in self.model.inputs + self.model.outputs):
            raise Unsupported("its virtual machine has no tensors of 4-bit elements")
        self.module = relax.transform.DecomposeOpsForInference()(
            from_onnx(onnx.load_from_string(self.model.data))
        )

    def compile(self) -> None:
        level = int(self.options["opt"])
        disabled = [name for name in self.passes if level == 0 or not self.model.runs(name)]
        with tvm.transform.PassContext(level, disabled_pass=disabled, config=self.config):
            built = tvm.compile(
                self.module, self.target, relax_pipeline=relax.get_default_pipeline(self.target)
            )
        if self.session is not None:
            with tempfile.TemporaryDirectory() as folder:
                path = os.path.join(folder, "model.so")
                built.export_library(path, **({"cc": self.options["cc"]} if "cc" in self.options else {}))
                built = self.remotely(self.send, path)
        self.machine = self.remotely(relax.VirtualMachine, built, self.device)

    def send(self, path: str) -> Any:
        # A library that is loaded keeps its name, so each gets a new one.
        name = f"opsmith_{os.urandom(8).hex()}.so"
        target = os.path.join(os.path.dirname(path), name) if self.options.get("rpc") == "local" else name
        self.session.upload(path, target)
        module = self.session.load_module(target)
        self.session.remove(target)
        return module

    def remotely(self, action: Any, *arguments: Any) -> Any:
        """A server that still answers after its session has died was brought down by the model."""
        try:
            return action(*arguments)
        except Exception as error:
            if self.session is None or self.answers():
                raise
            message = self.describe(error)
        del action, arguments
        self.connect()
        print(f"the remote session died: {message}")
        os._exit(1)

    def answers(self) -> bool:
        try:
            return bool(self.session.get_function("tvm.rpc.server.remove"))
        except Exception:
            return False

    def run(self, inputs: list[Array]) -> Sequence[Array]:
        return list(self.remotely(self.invoke, inputs))

    def invoke(self, inputs: list[Array]) -> list[Array]:
        self.machine.set_input(
            "main", *(tvm.runtime.tensor(value, self.device, self.scope) for value in inputs)
        )
        with self.on_device():
            self.machine.invoke_stateful("main")
            self.device.sync()
        results = self.machine.get_outputs("main")
        # The importer gives a shape or a scalar of its own where ONNX has a tensor.
        return [
            result.numpy()
            if hasattr(result, "numpy")
            else np.array(result, np.int64 if isinstance(result, tuple) else None)
            for result in (results if type(results) is tuple else [results])
        ]

    def time(self) -> float:
        """Our own clock would count the network too."""
        if self.session is None:
            return self.device_seconds
        try:
            return float(self.machine.time_evaluator("invoke_stateful", self.device, number=1)("main").min)
        except Exception:
            return self.device_seconds  # The next call finds out what became of the device.

    def describe(self, error: BaseException) -> str:
        text = re.sub(
            r'ir\.Op\(.*?name="([\w.]+)".*?support_level=\d+\)', r"\1", " ".join(str(error).split())
        )
        return f"{type(error).__name__}: {text}"[:600]

    def refuses(self, error: BaseException, where: FrameSummary) -> bool:
        # The importer states its conditions with `raise` and `assert`.
        is_stated = "frontend" in where.filename and (where.line or "").startswith(("raise ", "assert "))
        return is_stated or super().refuses(error, where)
