"""A whole ONNX backend, for a few operators in NumPy. From this folder:

opsmith fuzz add --backend python:module=numpy_backend
"""

from typing import Any

import numpy as np
import onnx
from onnx.backend.base import Backend, BackendRep

__version__ = "1.0"

KERNELS: dict[str, Any] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Neg": np.negative,
    "Abs": np.abs,
}


class Program(BackendRep):
    def __init__(self, graph: onnx.GraphProto) -> None:
        self.graph = graph
        self.constants = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}

    def run(self, inputs: Any, **_: Any) -> tuple[Any, ...]:
        values = self.constants | {
            formal.name: value for formal, value in zip(self.graph.input, inputs, strict=True)
        }
        with np.errstate(all="ignore"):
            for node in self.graph.node:
                values[node.output[0]] = KERNELS[node.op_type](*(values[name] for name in node.input))
        return tuple(values[output.name] for output in self.graph.output)


class NumPyBackend(Backend):
    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **_: Any) -> bool:
        return all(node.op_type in KERNELS for node in model.graph.node)

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **_: Any) -> Program:
        return Program(model.graph)

    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device == "CPU"


is_compatible = NumPyBackend.is_compatible
prepare = NumPyBackend.prepare
supports_device = NumPyBackend.supports_device
