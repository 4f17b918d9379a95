"""Times `dusknet depth stereo` and OpenCV's four SGBM modes on one pair, on the same cores, and scores them.

    pip install opencv-python-headless
    python3 tests/bench/stereo_vs_opencv.py LEFT RIGHT [--truth DISPARITY.png]

Both are timed from images in memory to a disparity map in memory. OpenCV is given grey images, its faster input.
"""

import argparse
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Map = NDArray[Any]
MODES = {"SGBM": 0, "HH": 1, "SGBM_3WAY": 2, "HH4": 3}


def read(path: Path, how: int) -> Map:
    image = cv2.imread(str(path), how)
    if image is None:
        raise SystemExit(f"{path}: cannot read it")
    return np.asarray(image)


def filled_d1(disparity: Map, truth: Map) -> float:
    """KITTI's percentage of wrong pixels, where a gap in a row takes the smaller of its two neighbours."""

    def from_left(values: Map) -> Map:
        last = np.maximum.accumulate(np.where(values > 0, np.arange(values.shape[1]), 0), axis=1)
        nearest = np.take_along_axis(values, last, axis=1)
        return np.where(nearest > 0, nearest, np.inf)

    filled = np.minimum(from_left(disparity), from_left(disparity[:, ::-1])[:, ::-1])
    wrong = np.abs(filled - truth) > np.maximum(3, 0.05 * truth)
    return 100 * float(wrong[truth > 0].mean())


def run_dusknet(options: argparse.Namespace) -> tuple[float, Map]:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "disparity.png"
        command = [options.program, "depth", "stereo", options.left, options.right, "-out", out, "-nogpu"]
        command += ["-disparities", options.disparities, "-threads", options.threads, "-runs", options.runs]
        printed = subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout
        return float(re.findall(r"([\d.]+) ms from host", printed)[0]), read(out, cv2.IMREAD_UNCHANGED) / 256


def run_opencv(options: argparse.Namespace, mode: int) -> tuple[float, Map]:
    left, right = (read(path, cv2.IMREAD_GRAYSCALE) for path in (options.left, options.right))
    matcher = cv2.StereoSGBM.create(
        numDisparities=options.disparities,
        blockSize=5,
        P1=200,
        P2=800,
        disp12MaxDiff=1,
        uniquenessRatio=10,
        speckleWindowSize=100,
        speckleRange=2,
        mode=mode,
    )
    disparity = np.asarray(matcher.compute(left, right)) / 16
    times = []
    for _ in range(options.runs):
        start = time.perf_counter()
        matcher.compute(left, right)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times), disparity


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("left", type=Path)
    parser.add_argument("right", type=Path)
    parser.add_argument("--truth", type=Path, help="the true disparity, in KITTI's format")
    parser.add_argument("--disparities", type=int, default=128)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--runs", type=int, default=11)
    parser.add_argument("--program", default="./dusknet")
    options = parser.parse_args()
    truth = read(options.truth, cv2.IMREAD_UNCHANGED) / 256 if options.truth else None

    cv2.setNumThreads(options.threads)
    results = {"dusknet": run_dusknet(options)}
    results |= {f"OpenCV {cv2.__version__} {name}": run_opencv(options, mode) for name, mode in MODES.items()}
    for name, (milliseconds, disparity) in results.items():
        score = "" if truth is None else f"  filled D1 {filled_d1(disparity, truth):5.2f}%"
        print(f"{name:26} {milliseconds:7.1f} ms{score}")
    ours, *theirs = (milliseconds for milliseconds, _ in results.values())
    print(f"{min(theirs) / ours:.2f}x OpenCV's fastest mode, on {options.threads} threads")


if __name__ == "__main__":
    main()
