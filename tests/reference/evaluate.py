"""Fills in the outputs of each ONNX test folder under a folder, with onnx.reference.

A case that the reference cannot compute gets no outputs.
"""

import contextlib
import sys
import warnings
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator


def evaluate(folder):
    model = onnx.load(folder / "model.onnx")
    data = folder / "test_data_set_0"
    feeds = {
        value.name: numpy_helper.to_array(onnx.load_tensor(data / f"input_{number}.pb"))
        for number, value in enumerate(model.graph.input)
    }
    results = ReferenceEvaluator(model).run(None, feeds)
    tensors = [numpy_helper.from_array(np.asarray(result)) for result in results]
    for number, tensor in enumerate(tensors):
        onnx.save_tensor(tensor, data / f"output_{number}.pb")


warnings.simplefilter("ignore")
for case in Path(sys.argv[1]).iterdir():
    for stale in case.glob("test_data_set_0/output_*.pb"):
        stale.unlink()
    with contextlib.suppress(Exception):
        evaluate(case)
