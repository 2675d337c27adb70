"""An ONNX backend module for Identity alone, so that timing it shows the cost of reaching one."""

from typing import Any


class Prepared:
    def run(self, inputs: Any) -> Any:
        return inputs


def prepare(*_: Any, **__: Any) -> Prepared:
    return Prepared()
