"""Keyword arguments, which have the names of the program's flags, as the library's "key=value" list."""

import os
from collections.abc import Iterable
from ctypes import Array, c_char_p
from typing import Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from ._library import Error, FilePath, c_text


class Common(TypedDict, total=False):
    depth_scale: float
    depth_format: Literal["plain", "sunrgbd"]
    camera: ArrayLike
    baseline: float
    calibration: FilePath
    disparities: int
    gravity: ArrayLike
    camera_height: float
    nogpu: bool
    gpu: int
    precision: Literal["fp32", "fp16", "bf16"]
    mma_sync: bool
    threads: int


class _Detection(TypedDict, total=False):
    thresh: float
    nms: float
    letter_box: bool
    blank: Literal["colour", "depth"]


class _Lists(TypedDict, total=False):
    classes: int
    names: FilePath
    train: FilePath
    valid: FilePath
    difficult: FilePath
    second: Literal["depth", "disparity", "right", "image"]
    other_classes: Literal["error", "ignore"]
    missing_labels: Literal["error", "negative"]
    iou_thresh: float


class DetectorSettings(Common, _Detection, total=False):
    data: FilePath
    names: FilePath
    batch: int


class RigSettings(Common, total=False):
    data: FilePath
    reference: bool


class TrainingSettings(Common, _Lists, total=False):
    backup: FilePath
    iterations: int
    max_batches: int
    learning_rate: float
    clear: bool
    seed: int
    map: bool
    mAP_epochs: float
    chart: FilePath
    cache: int


class EvaluationSettings(Common, _Detection, _Lists, total=False):
    metric: Literal["voc", "coco", "kitti"]
    points: int
    distances: bool


def _numbers_of(value: object, name: str) -> list[float]:
    try:
        if type(value) is tuple and len(value) == 4:  # a frame's camera, for which NumPy would be slow
            return list(map(float, value))
        return list(np.asarray(value, np.float64).ravel().tolist())
    except (TypeError, ValueError):
        raise TypeError(f"{name}: needs numbers, not {value!r}") from None


def camera_numbers(camera: object) -> list[float]:
    """From fx, fy, cx, cy, or from the 3x3 matrix that OpenCV and ROS use."""
    numbers = _numbers_of(camera, "camera")
    if len(numbers) == 9 and numbers[6:] == [0, 0, 1]:
        return [numbers[0], numbers[4], numbers[2], numbers[5]]
    if len(numbers) != 4:
        raise Error(
            f"camera: needs fx, fy, cx, cy, or the matrix [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], not {camera!r}"
        )
    return numbers


def _text_of(key: str, value: object) -> str:
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    numbers = camera_numbers(value) if key == "camera" else _numbers_of(value, key)
    return ",".join(repr(number).removesuffix(".0") for number in numbers)


def c_settings(settings: Iterable[tuple[str, object]]) -> "Array[c_char_p]":
    """A value of None leaves its setting out."""
    lines = [c_text(f"{key}={_text_of(key, value)}", key) for key, value in settings if value is not None]
    return (c_char_p * (len(lines) + 1))(*lines)
