"""Any module that follows onnx.backend.base.Backend."""

from __future__ import annotations

import importlib
import os
import sys
import zlib
from collections.abc import Sequence
from pathlib import Path
from traceback import FrameSummary

import onnx

from . import Adapter, Array, Failed, Options, Unsupported, settings


class Compiler(Adapter):
    def __init__(self, options: Options) -> None:
        self.keywords = settings(options, "")
        name, self.device = options["module"], options["device"]
        del self.keywords["module"], self.keywords["device"]
        sys.path[0] = os.getcwd()  # As `python -m` has it.
        self.backend = importlib.import_module(name)
        if not hasattr(self.backend, "prepare"):
            raise Failed(f"{name} is no ONNX backend: it has no function prepare")
        if not getattr(self.backend, "supports_device", bool)(self.device):
            raise Failed(f"{name} does not support the device {self.device}")
        # What a backend supports is cached by its version, which its authors do not raise at every edit.
        source = Path(self.backend.__file__ or "").read_bytes()
        release = getattr(sys.modules[name.partition(".")[0]], "__version__", "0")
        self.version = f"{release}+{zlib.crc32(source):08x}"

    def load(self) -> None:
        """Few modules say in `is_compatible` all that they lack, so the answer takes a whole build."""
        model = onnx.load_from_string(self.model.data)
        if hasattr(self.backend, "is_compatible") and not self.backend.is_compatible(model, self.device):
            raise Unsupported("is_compatible says no")
        self.prepared = self.backend.prepare(model, self.device, **self.keywords)

    def run(self, inputs: list[Array]) -> Sequence[Array]:
        with self.on_device():
            return list(self.prepared.run(inputs))

    def refuses(self, error: BaseException, where: FrameSummary) -> bool:
        # ONNX's own test runner has backends raise a kind of SkipTest.
        names = [kind.__name__ for kind in type(error).__mro__]
        return "SkipTest" in names or "NotImplementedError" in names or super().refuses(error, where)
