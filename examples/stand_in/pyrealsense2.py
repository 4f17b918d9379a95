"""Stands in for the RealSense SDK where there is no camera. It has only what ../realsense.py calls.

It plays, over and over, the folder that RECORDING names: color/ and depth/, with aligned frames in millimetres, and
one .json file of intrinsics as Open3D saves them.
"""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from enum import Enum
from itertools import cycle
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

import dusknet

stream = Enum("stream", ["color", "depth"])
format = Enum("format", ["rgb8", "z16"])


class config:
    def enable_stream(self, kind: stream, width: int, height: int, form: format, rate: int) -> None:
        """The recording's own size and rate apply."""


@dataclass
class intrinsics:
    fx: float
    fy: float
    ppx: float
    ppy: float


@dataclass
class pipeline_profile:
    """Also plays the stream, the device and its depth sensor."""

    lens: intrinsics

    def get_stream(self, kind: stream) -> pipeline_profile:
        return self

    def get_device(self) -> pipeline_profile:
        return self

    as_video_stream_profile = first_depth_sensor = get_device

    def get_intrinsics(self) -> intrinsics:
        return self.lens

    def get_depth_scale(self) -> float:
        return 0.001


@dataclass
class frame:
    number: int
    path: Path

    def get_frame_number(self) -> int:
        return self.number

    def get_data(self) -> NDArray[Any]:
        return dusknet.read_image(self.path)


@dataclass
class composite_frame:
    colour: frame
    depth: frame

    def get_color_frame(self) -> frame:
        return self.colour

    def get_depth_frame(self) -> frame:
        return self.depth


@dataclass
class align:
    to: stream

    def process(self, frames: composite_frame) -> composite_frame:
        return frames


class pipeline:
    def start(self, wanted: config) -> pipeline_profile:
        folder = Path(os.environ.get("RECORDING", "."))
        colour, depth, lenses = (sorted(folder.glob(pattern)) for pattern in ("color/*", "depth/*", "*.json"))
        if not colour or len(colour) != len(depth) or len(lenses) != 1:
            raise RuntimeError("RECORDING must name a folder with pairs in color/ and depth/, and one .json file")
        self._pairs = enumerate(cycle(zip(colour, depth, strict=True)), 1)
        by_columns = json.loads(lenses[0].read_text())["intrinsic_matrix"]
        return pipeline_profile(intrinsics(by_columns[0], by_columns[4], by_columns[6], by_columns[7]))

    def wait_for_frames(self) -> composite_frame:
        number, (colour, depth) = next(self._pairs)
        return composite_frame(frame(number, colour), frame(number, depth))

    def stop(self) -> None:
        del self._pairs
