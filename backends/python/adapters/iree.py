"""IREE, with its compiler in this process."""

from __future__ import annotations

import os
import re
import sys
import tempfile
from collections.abc import Callable, Sequence
from importlib import metadata

import numpy as np
import onnx
from iree import runtime
from iree.compiler import api, ir
from iree.compiler.extras import onnx_importer

from . import Adapter, Array, Failed, Options, Unsupported

GAPS = re.compile(
    r"failed to legalize operation|unsupported|not supported|unimplemented|unhandled|undefined symbol",
    re.IGNORECASE,
)


def diagnosed(step: Callable[[], bool]) -> None:
    """IREE prints why a step failed, and its Python interface has no other way to hear it."""
    with tempfile.TemporaryFile() as log:
        saved = os.dup(sys.stderr.fileno())
        os.dup2(log.fileno(), sys.stderr.fileno())
        try:
            if step():
                return
        finally:
            os.dup2(saved, sys.stderr.fileno())
            os.close(saved)
        log.seek(0)
        errors = re.findall(r"error: (.*)", log.read().decode(errors="replace"))
    message = (errors or ["the compiler failed without a word"])[0][:400]
    raise (Unsupported if GAPS.search(message) else Failed)(message)


class Compiler(Adapter):
    passes = ("const-eval", "const-expr-hoisting", "aggressive-fusion")
    refusal = re.compile(
        f"Could not map dtype|Unknown ONNX tensor element type|{Adapter.refusal.pattern}", re.IGNORECASE
    )

    def __init__(self, options: Options) -> None:
        self.format = options["input"]
        self.level = options["opt"]
        is_local = options["device"] == "local"
        self.flags = [
            "--iree-input-demote-f64-to-f32=false",
            f"--iree-hal-target-device={'local' if is_local else options['target']}",
        ]
        if is_local:
            self.flags += [
                "--iree-hal-local-target-device-backends=llvm-cpu",
                f"--iree-llvmcpu-target-cpu={options['target']}",
            ]
            runtime.flags.parse_flags(f"--task_topology_group_count={options['threads']}")
        self.flags += [f"--{key[5:]}={value}" for key, value in options.items() if key.startswith("flag.")]
        api.Session().set_flags(*self.flags)
        local = "local-sync" if options["threads"] == "1" else "local-task"
        self.config = runtime.Config(local if is_local else options["device"])
        self.version = metadata.version("iree-base-compiler")

    def invocation(self, *flags: str) -> api.Invocation:
        self.session = api.Session()
        self.session.set_flags(*self.flags, *flags)
        invocation = self.session.invocation()
        invocation.enable_console_diagnostics()
        source = api.Source.wrap_buffer(self.session, self.text + b"\0")
        diagnosed(lambda: invocation.parse_source(source))
        return invocation

    def load(self) -> None:
        self.text = self.model.data
        if self.format == "onnx":
            info = onnx_importer.ModelInfo(
                onnx.shape_inference.infer_shapes(onnx.load_from_string(self.text), data_prop=True)
            )
            info.main_graph.graph_proto.name = "main"
            module = info.create_module(context=ir.Context()).operation
            onnx_importer.NodeImporter.define_function(info.main_graph, module).import_all()
            self.text = module.get_asm().encode()
            # The first pass of a build leaves behind what it has no rule for, and takes far less time.
            trial = self.invocation()
            diagnosed(lambda: trial.execute_text_pass_pipeline("func.func(convert-torch-onnx-to-torch)"))
            output = api.Output.open_membuffer()
            trial.output_ir(output)
            if left := re.search(rb'torch.operator "onnx.(\w+)"', bytes(output.map_memory())):
                raise Unsupported(f"no rule takes this form of {left[1].decode()}")

    def compile(self) -> None:
        flags = [f"--iree-opt-level=O{0 if '*' in self.model.disabled else self.level}"]
        flags += [
            f"--iree-{'dispatch-creation-enable' if 'fusion' in name else 'opt'}-{name}=false"
            for name in self.passes
            if not self.model.runs(name)
        ]
        invocation = self.invocation(*flags)
        diagnosed(invocation.execute)
        output = api.Output.open_membuffer()
        invocation.output_vm_bytecode(output)
        module = runtime.VmModule.copy_buffer(self.config.vm_instance, bytes(output.map_memory()))
        self.context = runtime.SystemContext([module], self.config)
        self.main = self.context.modules[module.name]["main"]

    def run(self, inputs: list[Array]) -> Sequence[Array]:
        arguments = [runtime.asdevicearray(self.config.device, value) for value in inputs]
        with self.on_device():
            results = self.main(*arguments)
        arrays = [
            np.asarray(each.to_host()) for each in (results if isinstance(results, tuple) else [results])
        ]
        # Its integers have no sign, and the runtime calls them all signed.
        return [
            array.view(port.dtype) if f"u{array.dtype}" == port.dtype_name else array
            for array, port in zip(arrays, self.model.outputs)
        ]
