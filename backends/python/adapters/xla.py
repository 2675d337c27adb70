"""XLA, through the PJRT client of JAX."""

from __future__ import annotations

import os
from collections.abc import Sequence

import jax
import jax.extend
import jaxlib

from . import Adapter, Array, Options, settings


class Compiler(Adapter):
    format = "stablehlo"
    passes = ("algsimp", "constant_folding", "cse", "reshape-mover", "transpose-folding", "fusion")

    def __init__(self, options: Options) -> None:
        flags = {"xla_cpu_multi_thread_eigen": options["threads"] != "1", **settings(options, "flag.")}
        words = [
            f"--{key}={str(value).lower() if isinstance(value, bool) else value}"
            for key, value in flags.items()
        ]
        os.environ["XLA_FLAGS"] = " ".join([os.environ.get("XLA_FLAGS", ""), *words])
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_cpu_enable_async_dispatch", False)
        self.client = jax.extend.backend.get_backend(options["target"])
        self.device = self.client.devices()[int(options["device"])]
        self.level = int(options["opt"])
        self.version = jaxlib.__version__

    def load(self) -> None:
        """StableHLO is all supported: what the emitter can write, XLA must build."""

    def compile(self) -> None:
        options = jax.extend.backend.get_compile_options(1, 1, [[self.device.id]])
        debug = options.executable_build_options.debug_options
        debug.xla_backend_optimization_level = 0 if "*" in self.model.disabled else self.level
        debug.xla_disable_hlo_passes = ",".join(
            # That one would take the emitter's barriers away before they have stopped any fusion.
            ["cse_barrier_expander", *(name for name in self.passes if not self.model.runs(name))]
        )
        self.executable = self.client.compile_and_load(self.model.data.decode(), [self.device], options)

    def run(self, inputs: list[Array]) -> Sequence[Array]:
        arguments = jax.block_until_ready(jax.device_put(inputs, self.device))
        with self.on_device():
            return list(jax.block_until_ready(self.executable.execute(arguments)))
