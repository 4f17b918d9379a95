"""What a call through C, C++ and Python costs beyond the engine, and what each layout of the pixels costs in it.

`make bench-library` runs it on a library that notes the time spent in the engine (encoding, network, boxes and
distances), so each call gives its own overhead, with the caches as the network left them.
"""

import argparse
import time
from ctypes import c_double, c_int
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray

import dusknet
from dusknet._images import Packer
from dusknet._library import library
from dusknet._settings import c_settings

SIZES = [(160, 120), (640, 480), (1920, 1080)]
library.dusknet_engine_microseconds.restype = c_double


def resized(image: NDArray[Any], width: int, height: int) -> NDArray[Any]:
    rows, columns = np.arange(height) * image.shape[0] // height, np.arange(width) * image.shape[1] // width
    return np.ascontiguousarray(image[rows][:, columns])


def native_overhead(frame: dusknet.Frame, settings: dict[str, Any], through_cpp: bool, runs: int) -> float:
    packer, overheads = Packer(), (c_double * runs)()
    library.dusknet_time_calls(packer.frame(frame), c_settings(settings.items()), c_int(through_cpp), overheads, runs)
    return float(median(list(overheads)))


def python_call(detector: dusknet.Detector, frame: dusknet.Frame) -> tuple[float, float]:
    """Microseconds in all, and in the engine."""
    colour, depth, bgr, scale = frame.colour, frame.depth, frame.bgr, frame.depth_scale
    library.dusknet_engine_microseconds()
    start = time.perf_counter()
    detector.detect(colour, depth, bgr=bgr, depth_scale=scale)
    return 1e6 * (time.perf_counter() - start), library.dusknet_engine_microseconds()


def batch_overhead(detector: dusknet.Detector, frames: list[dusknet.Frame]) -> float:
    library.dusknet_engine_microseconds()
    start = time.perf_counter()
    detector.detect_batch(frames)
    return 1e6 * (time.perf_counter() - start) - float(library.dusknet_engine_microseconds())


def layouts(colour: NDArray[Any], depth: NDArray[Any]) -> dict[str, dusknet.Frame]:
    bgr, width = np.ascontiguousarray(colour[..., ::-1]), depth.shape[1]
    return {
        "RGB, float": dusknet.Frame(colour, (depth / 1000).astype(np.float32), depth_scale=1),
        "BGR, uint16": dusknet.Frame(bgr, depth, bgr=True),
        "cropped": dusknet.Frame(np.tile(colour, (1, 2, 1))[:, :width], np.tile(depth, 2)[:, :width]),
        "BGRA, uint16": dusknet.Frame(np.dstack([bgr, bgr[..., 0]]), depth, bgr=True),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("colour")
    parser.add_argument("depth", help="in millimetres")
    parser.add_argument("--runs", type=int, default=101)
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    pair = dusknet.read_image(arguments.colour), dusknet.read_image(arguments.depth)

    print(f"Medians of {arguments.runs} calls of the people model, in microseconds.\n")
    overheads = "Over the engine: C | C++ | Python | detect_batch of 1 | of 4"
    print(f"| Frame | Objects | {overheads} | Whole call: " + " | ".join(layouts(*pair)) + " |")
    print("|---" * 11 + "|")
    for width, height in SIZES:
        camera = (width, width, width / 2, height / 2)
        settings: dict[str, Any] = {"depth_scale": 1000, "camera": camera, "nogpu": True, "threads": arguments.threads}
        frames = layouts(*(resized(image, width, height) for image in pair))
        usual = frames["BGR, uint16"]
        detector = dusknet.Detector(**settings)
        rounds = [{name: python_call(detector, it) for name, it in frames.items()} for _ in range(arguments.runs)]
        figures = [
            *(native_overhead(usual, settings, through_cpp, arguments.runs) for through_cpp in (False, True)),
            median(whole - engine for whole, engine in (calls["BGR, uint16"] for calls in rounds)),
            *(median(batch_overhead(detector, [usual] * size) for _ in range(arguments.runs)) for size in (1, 4)),
            *(median(calls[name][0] for calls in rounds) for name in frames),
        ]
        objects = len(detector.detect_batch([usual])[0])
        print(f"| {width}x{height} | {objects} | " + " | ".join(f"{figure:.0f}" for figure in figures) + " |")


if __name__ == "__main__":
    main()
