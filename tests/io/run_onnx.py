"""Checks and runs the files that onnx_test.cpp exports.

Usage: run_onnx.py RUNTIME NAME...

NAME.onnx gets NAME.in0.npy and so on: whole, and then their first image alone. Output i is saved as NAME.wholei.npy and
NAME.firsti.npy, and the file's names and metadata as NAME.txt.
"""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray

Array = NDArray[np.float32]
Runner = Callable[[dict[str, Array]], list[Array]]


def load(runtime: str, path: str, outputs: list[str]) -> Runner:
    library = importlib.import_module(runtime)
    if runtime == "onnxruntime":
        options = library.SessionOptions()
        options.intra_op_num_threads = 1
        session = library.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        return lambda feeds: list(session.run(outputs, feeds))
    if runtime == "openvino":
        compiled = library.Core().compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
        return lambda feeds: list(compiled(feeds).to_tuple())
    net = library.dnn.readNetFromONNX(path)

    def run_in_opencv(feeds: dict[str, Array]) -> list[Array]:
        for name, values in feeds.items():
            net.setInput(values, name)
        return list(net.forward(outputs))

    return run_in_opencv


def check_and_run(runtime: str, name: str) -> None:
    path = f"{name}.onnx"
    onnx.checker.check_model(path, full_check=True)
    model = onnx.load(path)
    inputs = [it.name for it in model.graph.input]
    outputs = [it.name for it in model.graph.output]
    lines = [" ".join([*inputs, "->", *outputs]), *(f"{it.key}={it.value}" for it in model.metadata_props)]
    Path(f"{name}.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
    del model

    run = load(runtime, path, outputs)
    for part, images in (("whole", None), ("first", 1)):
        feeds = {it: np.load(f"{name}.in{i}.npy")[:images] for i, it in enumerate(inputs)}
        for i, values in enumerate(run(feeds)):
            np.save(f"{name}.{part}{i}.npy", values)


def main(runtime: str, *names: str) -> None:
    for name in names:
        try:
            check_and_run(runtime, name)
        except Exception as error:  # the test names each network that has no results
            Path(f"{name}.error").write_text(repr(error), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
