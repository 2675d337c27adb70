"""PyTorch's Inductor, through torch.compile."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch._inductor import compile_fx, list_mode_options

from . import Adapter, Array, Failed, Options, Port, Unsupported, settings

SWITCHES: dict[str, dict[str, Any]] = {
    "pattern_matcher": {"pattern_matcher": False},
    "constant_folding": {"joint_graph_constant_folding": False},
    "fusion": {"max_fusion_size": 1},
    "vectorisation": {"cpp.simdlen": 1},
}


class Compiler(Adapter):
    format = "torch"
    passes = tuple(SWITCHES)

    def __init__(self, options: Options) -> None:
        warnings.simplefilter("ignore")
        if options["target"] != "native":
            os.environ["ATEN_CPU_CAPABILITY"] = options["target"]
        torch.set_num_threads(int(options["threads"]))
        torch.set_grad_enabled(False)
        torch.backends.cudnn.allow_tf32 = False
        torch._dynamo.config.fail_on_recompile_limit_hit = True
        self.device = torch.device(options["device"])
        torch.empty(1, device=self.device)
        # A cached graph would be that of an earlier build of PyTorch, or cost no time to compile.
        self.config = {
            "fx_graph_cache": False,
            "compile_threads": 1,
            **list_mode_options(options["opt"]),
            **settings(options, "config."),
        }
        torch._functorch.config.enable_autograd_cache = False
        with torch._inductor.config.patch(self.config):
            self.version = torch.__version__

    def zeros(self, port: Port) -> torch.Tensor:
        return torch.zeros(port.shape or (1,), dtype=getattr(torch, port.dtype_name), device=self.device)

    def load(self) -> None:
        """What PyTorch does not run eagerly, it does not offer."""
        scope: dict[str, Any] = {"torch": torch, "device": self.device}
        exec(self.model.data, scope)  # The emitter's own text, with no name from the graph in it.
        self.main = scope["main"]
        try:
            self.main(*(self.zeros(port) for port in self.model.inputs))
        except (RuntimeError, IndexError, ValueError) as error:
            if "ZeroDivisionError" not in str(error):
                raise Unsupported(f"eager PyTorch refuses it: {self.describe(error)}") from error

    def compile(self) -> None:
        config = dict(self.config)
        for name, switch in SWITCHES.items():
            config.update({} if self.model.runs(name) else switch)
        built = []
        self.is_building = True

        def backend(graph: Any, examples: list[Any]) -> Any:
            kernel = compile_fx.compile_fx(graph, examples, config_patches=config)
            built.append(kernel)
            # Dynamo builds in the first call, and zeros may be no valid input to run on.
            blanks = [
                self.zeros_like(node.meta["example_value"]) for node in graph.graph.output_node().args[0]
            ]
            return lambda *arguments: blanks if self.is_building else kernel(*arguments)

        torch._dynamo.reset()
        self.compiled = torch.compile(self.main, backend=backend, fullgraph=True, dynamic=False)
        self.compiled(*(self.zeros(port) for port in self.model.inputs))
        self.is_building = False
        if not built:
            raise Failed("torch.compile fell back to eager mode")

    def zeros_like(self, example: torch.Tensor) -> torch.Tensor:
        return torch.zeros(example.shape, dtype=example.dtype, device=self.device)

    def tensor_of(self, value: Array, port: Port) -> torch.Tensor:
        if value.size == 0:
            return self.zeros(port)
        flat = torch.from_numpy(value.reshape(-1).view(np.uint8)).view(getattr(torch, port.dtype_name))
        return flat.reshape(port.shape or (1,)).detach().to(self.device)

    def run(self, inputs: list[Array]) -> Sequence[Array]:
        arguments = [self.tensor_of(value, port) for value, port in zip(inputs, self.model.inputs)]
        with torch.compiler.set_stance("fail_on_recompile"):
            if self.device.type == "cuda":
                start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
                start.record()
                results = self.compiled(*arguments)
                end.record()
                end.synchronize()
                self.device_seconds = start.elapsed_time(end) / 1000
            else:
                with self.on_device():
                    results = self.compiled(*arguments)
        bfloat16 = Port("bfloat16", 16, ())
        return [
            result.cpu().view(torch.int16).numpy().view(bfloat16.dtype)
            if result.dtype == torch.bfloat16
            else result.cpu().numpy()
            for result in results
        ]

    def describe(self, error: BaseException) -> str:
        text = str(getattr(error, "inner_exception", error)).partition("Set TORCH")[0]
        # A failed build of generated C++ comes with its whole command line.
        lines = [line.partition(" error: ")[2] for line in text.splitlines() if " error: " in line]
        return f"{type(error).__name__}: {' '.join((lines[0] if lines else text).split())}"[:600]
