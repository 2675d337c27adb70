"""Turns this interpreter into an opsmith worker, whose plug-in is one of the adapters.

The structures are those of opsmith/plugin.h. The protocol and the checks on tensors stay in C++.
"""

from __future__ import annotations

import ctypes
import importlib
import os
import sys
import traceback
from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_char_p,
    c_double,
    c_int32,
    c_int64,
    c_size_t,
    c_uint8,
    c_void_p,
)
from typing import Any, Callable

OK, UNSUPPORTED, ERROR, WRONG, LOST = range(5)
DLPACK_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat"}
DLPACK_NAMES = {
    6: "bool",
    10: "float8e4m3fn",
    11: "float8e4m3fnuz",
    12: "float8e5m2",
    13: "float8e5m2fnuz",
    17: "float4e2m1",
}


class Tensor(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("rank", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("shape", POINTER(c_int64)),
        ("strides", c_void_p),
        ("offset", c_int64),
    )


class Tensors(Structure):
    _fields_ = (
        ("inputs", POINTER(Tensor)),
        ("input_count", c_size_t),
        ("outputs", POINTER(Tensor)),
        ("output_count", c_size_t),
    )


class Submission(Structure):
    _fields_ = (
        ("bytes", c_void_p),
        ("size", c_size_t),
        ("folder", c_char_p),
        ("tensors", Tensors),
        ("disabled", POINTER(c_char_p)),
        ("disabled_count", c_size_t),
    )


class Info(Structure):
    _fields_ = (
        ("version", c_char_p),
        ("format", c_char_p),
        ("finite_only", c_int32),
        ("passes", POINTER(c_char_p)),
        ("pass_count", c_size_t),
        ("untimed", c_int32),
        ("narrow_integers", c_int32),
    )


class Callbacks(Structure):
    """As in worker/python_plugin.cpp: ctypes cannot return a structure, so a message lies here."""

    _fields_ = (
        ("create", CFUNCTYPE(c_int32, POINTER(c_char_p), c_size_t, POINTER(Info))),
        ("supports", CFUNCTYPE(c_int32, POINTER(Submission))),
        ("compile", CFUNCTYPE(c_int32)),
        ("run", CFUNCTYPE(c_int32, POINTER(Tensors))),
        ("time", CFUNCTYPE(c_double)),
        ("message", c_char_p),
    )


class Plugin:
    def __init__(self, name: str) -> None:
        self.name = name
        self.base: Any = None
        self.compiler: Any = None
        self.callbacks = Callbacks()
        for field, prototype in Callbacks._fields_[:-1]:
            action = getattr(self, field)
            setattr(self.callbacks, field, prototype(action if field == "time" else self.guarded(action)))

    def guarded(self, action: Callable[..., None]) -> Callable[..., int]:
        def call(*arguments: Any) -> int:
            try:
                action(*arguments)
            except BaseException as error:  # Some compilers exit where others raise.
                code, message = self.explain(error)
                self.callbacks.message = message.encode(errors="replace")
                return code
            return OK

        return call

    def explain(self, error: BaseException) -> tuple[int, str]:
        if self.base is not None:
            for code, kind in (
                (UNSUPPORTED, "Unsupported"),
                (WRONG, "Wrong"),
                (LOST, "Lost"),
                (ERROR, "Failed"),
            ):
                if isinstance(error, getattr(self.base, kind)):
                    return code, str(error)
        if self.compiler is None:
            return ERROR, f"{type(error).__name__}: {error} (in {sys.executable or sys.prefix})"
        where = traceback.extract_tb(error.__traceback__)[-1]
        name = where.name.partition("(")[0].split()[-1]  # A frame of C++ has its whole signature.
        message = f"{self.compiler.describe(error)} (in {os.path.basename(where.filename)}, {name})"
        return UNSUPPORTED if self.compiler.refuses(error, where) else ERROR, message

    def create(self, options: Any, count: int, into: Any) -> None:
        words = [word.decode() for word in options[: 2 * count]]
        self.base = importlib.import_module("adapters")
        compiler = self.compiler = self.base.start(self.name, dict(zip(words[::2], words[1::2])))
        passes = (c_char_p * len(compiler.passes))(*(name.encode() for name in compiler.passes))
        into[0] = self.info = Info(
            compiler.version.encode(),
            compiler.format.encode(),
            compiler.finite_only,
            passes,
            len(passes),
            False,
            compiler.narrow_integers,
        )

    def ports(self, tensors: Any, count: int) -> list[Any]:
        return [
            self.base.Port(
                DLPACK_NAMES.get(tensor.code) or f"{DLPACK_KINDS[tensor.code]}{tensor.bits}",
                tensor.bits,
                tuple(tensor.shape[: tensor.rank]),
            )
            for tensor in tensors[:count]
        ]

    def supports(self, submission: Any) -> None:
        model, tensors = submission[0], submission[0].tensors
        self.compiler.model = self.base.Model(
            ctypes.string_at(model.bytes, model.size),
            self.ports(tensors.inputs, tensors.input_count),
            self.ports(tensors.outputs, tensors.output_count),
            [name.decode() for name in model.disabled[: model.disabled_count]],
        )
        self.compiler.load()

    def compile(self) -> None:
        self.compiler.compile()

    def run(self, placed: Any) -> None:
        def memory(tensors: Any, ports: list[Any]) -> list[Any]:
            return [(c_uint8 * port.size).from_address(tensors[i].data) for i, port in enumerate(ports)]

        model = self.compiler.model
        self.compiler.execute(
            memory(placed[0].inputs, model.inputs), memory(placed[0].outputs, model.outputs)
        )

    def time(self) -> float:
        return float(self.compiler.time())


def main(adapter: str, library: str, requests: str, replies: str) -> int:
    plugin = Plugin(adapter)
    return int(
        ctypes.CDLL(library).opsmith_serve(int(requests), int(replies), ctypes.byref(plugin.callbacks))
    )


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
