"""These tests run in the folder that tests/api/studio.h makes: `make test TESTS='-tc="built library*"'`."""

import subprocess
from pathlib import Path
from typing import Any

import dusknet

CFG, WEIGHTS = "cfg/people.cfg", "weights/people.weights"
CAMERA = (70, 70, 39.5, 29.5)
EXAMPLES = Path(__file__).parents[2] / "examples"

colour, depth, right = (dusknet.read_image(f"{name}.png") for name in ("colour", "depth", "right"))


def detector(**more: Any) -> dusknet.Detector:  # noqa: ANN401
    settings: dict[str, Any] = {"thresh": 0.3, "camera": CAMERA, "depth_scale": 1000, "nogpu": True, "threads": 1}
    return dusknet.Detector(**settings | more)


def program(line: str) -> None:
    subprocess.run(["dusknet", *line.split()], check=True, capture_output=True)
