"""Finds the people in a colour image and its depth map.

python detect.py colour.png depth.png depth_scale=1000 camera=615,615,320,240
"""

import sys
from typing import Any

import dusknet


def main(colour_file: str, depth_file: str, *words: str) -> None:
    settings: dict[str, Any] = {key: value or "1" for key, _, value in (word.partition("=") for word in words)}
    detector = dusknet.Detector(**settings)
    for it in detector.detect(dusknet.read_image(colour_file), dusknet.read_image(depth_file)):
        line = "{} {:.4f} box {:.1f} {:.1f} {:.1f} {:.1f}".format(it.name, it.score, *it.box)
        if it.distance is not None:
            line += f" distance {it.distance:.3f}"
        if it.position is not None:
            line += " position {:.3f} {:.3f} {:.3f}".format(*it.position)
        print(line)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(f"usage: {sys.argv[0]} COLOUR DEPTH [key=value...]")
    try:
        main(*sys.argv[1:])
    except dusknet.Error as error:
        sys.exit(f"error: {error}")
