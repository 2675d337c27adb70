"""OpenVINO, through its ONNX front end."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Sequence

import numpy as np

from . import Adapter, Array, Options, Unsupported, settings

# Importing its conversion tools would send telemetry.
sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
import openvino as ov  # noqa: E402

# Its documentation says that devices compute these in narrower types.
NARROWED = (ov.Type.f64, ov.Type.u32, ov.Type.u64)
NARROWS_INT64 = "OpenVINO computes int64 in 32 bits, which these values may outgrow"
SMALL = 2**15


class Compiler(Adapter):
    passes = ("snippets", "low_precision")
    narrow_integers = True
    refusal = re.compile(
        # Its operators state what they ask of their operands.
        "No conversion rule|(must|should) (be|have)|supports|requires|is zero|Expected|"
        + Adapter.refusal.pattern,
        re.IGNORECASE,
    )

    def __init__(self, options: Options) -> None:
        os.environ["ONEDNN_MAX_CPU_ISA"] = options["target"]
        self.core = ov.Core()
        self.device = options["device"]
        self.optimises = options["opt"] == "all"
        self.config = {"INFERENCE_PRECISION_HINT": "f32", "EXECUTION_MODE_HINT": "ACCURACY"}
        if self.device == "CPU":
            self.config.update(INFERENCE_NUM_THREADS=options["threads"], ENABLE_CPU_PINNING="NO")
        self.config.update(settings(options, "property."))
        self.core.set_property(self.device, self.config)
        self.version = ov.get_version().partition("-")[0]

    def load(self) -> None:
        """Building takes hardly longer than reading, and it is the device that refuses most."""
        model = self.core.read_model(self.model.data)
        for node in model.get_ops():
            for output in node.outputs():
                if output.get_element_type() in NARROWED and node.get_type_name() != "Constant":
                    raise Unsupported(
                        f"OpenVINO computes {output.get_element_type().to_string()} in a narrower type"
                    )
        config = {}
        if self.device == "CPU" and not (self.optimises and self.model.runs("snippets")):
            config["SNIPPETS_MODE"] = "DISABLE"
        if self.device == "CPU" and not (self.optimises and self.model.runs("low_precision")):
            config["LP_TRANSFORMS_MODE"] = "NO"
        self.request = self.core.compile_model(model, self.device, config).create_infer_request()

    def run(self, inputs: list[Array]) -> Sequence[Array]:
        formals = self.request.model_inputs
        if len(formals) != len(inputs):
            raise Unsupported("OpenVINO drops inputs")
        for position, (formal, value) in enumerate(zip(formals, inputs)):
            if formal.get_element_type().bitwidth < 8:
                raise Unsupported("4-bit inputs are not supported")
            if value.dtype == np.int64 and np.any((value > SMALL) | (value < -SMALL)):
                raise Unsupported(NARROWS_INT64)
            tensor = ov.Tensor(formal.get_element_type(), value.shape)
            tensor.data[...] = value.view(tensor.data.dtype)
            self.request.set_input_tensor(position, tensor)
        with self.on_device():
            self.request.infer(share_outputs=True)
        return [
            self.array_of(tensor, port.dtype)
            for tensor, port in zip(self.request.output_tensors, self.model.outputs)
        ]

    @staticmethod
    def array_of(tensor: ov.Tensor, expected: np.dtype[np.generic]) -> Array:
        kind = tensor.get_element_type()
        if kind.bitwidth < 8:
            raise Unsupported("4-bit outputs are not supported")
        if kind == ov.Type.i64 and np.isin(tensor.data, (-(2**31), 2**31 - 1)).any():
            raise Unsupported(NARROWS_INT64)
        # NumPy's own types stand in for those that it lacks.
        is_foreign = kind == ov.Type.bf16 or (kind.is_real() and kind.bitwidth == 8)
        return tensor.data.view(expected) if is_foreign and expected.isbuiltin == 2 else tensor.data

    def describe(self, error: BaseException) -> str:
        """Without the layers that passed it on, and the listings of nodes."""
        text = " ".join(str(error).split())
        text = re.sub(
            r"^.*Model wasn't fully converted\.|Summary: -- Conversion is failed.*|Exception from \S+",
            "",
            text,
        )
        text = re.sub(r"While validating node '(\S+) .*? with friendly_name '.*?':", r"in \1:", text)
        text = re.sub(
            r"While validating ONNX node '.*?>':|\S*/(?=[\w.]+:\d)|Failed operations detailed log: --",
            "",
            text,
        )
        return " ".join(text.split())[:600]
