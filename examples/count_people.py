#!/usr/bin/env python3
"""Count the people who cross a line, from the JSON lines of `dusknet detector demo`.

    dusknet detector demo DATA CFG WEIGHTS colour.mp4 depth.mkv | examples/count_people.py 0.5 0 0.5 1

The line's ends are fractions of the image, from its top left corner. The line above runs down the middle, and "in" is
from left to right. Swap the ends to swap "in" and "out".
"""

import argparse
import json
import math
import signal
import sys
from collections import Counter, OrderedDict
from dataclasses import dataclass

Point = tuple[float, float]

TRACKS_REMEMBERED = 10_000  # so that memory stays flat on a camera that runs for months


@dataclass(frozen=True)
class Line:
    start: Point
    end: Point

    def locate(self, point: Point) -> Point:
        """Give how far along the line a point is, from 0 to 1, and how far it is on the "in" side."""
        dx, dy = self.end[0] - self.start[0], self.end[1] - self.start[1]
        x, y = point[0] - self.start[0], point[1] - self.start[1]
        length = math.hypot(dx, dy)
        return (x * dx + y * dy) / length**2, (x * dy - y * dx) / length


class Gate:
    """Only places clear of the line count, so that someone who stands on it does not cross with every wobble."""

    def __init__(self, line: Line, margin: float) -> None:
        self.line = line
        self.margin = margin
        self.last_clear: OrderedDict[int, Point] = OrderedDict()

    def move(self, track_id: int, point: Point) -> str | None:
        """Give "in" or "out" if this move completes a crossing."""
        along, across = self.line.locate(point)
        if abs(across) <= self.margin:
            return None
        along_before, across_before = self.last_clear.pop(track_id, (along, across))
        self.last_clear[track_id] = (along, across)
        if len(self.last_clear) > TRACKS_REMEMBERED:
            self.last_clear.popitem(last=False)
        if across * across_before > 0:
            return None
        crossed_at = along_before + (along - along_before) * across_before / (across_before - across)
        if not 0 <= crossed_at <= 1:
            return None
        return "in" if across > 0 else "out"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("x1", "y1", "x2", "y2"):
        parser.add_argument(name, type=float)
    parser.add_argument("--name", default="person", help="the class to count (default: person)")
    parser.add_argument("--margin", type=float, default=0.02, help="how far past the line is across (default: 0.02)")
    options = parser.parse_args()
    line = Line((options.x1, options.y1), (options.x2, options.y2))
    if line.start == line.end or not all(0 <= value <= 1 for value in line.start + line.end):
        parser.error("the line needs two different ends, in fractions of the image from 0 to 1")

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C stops dusknet, which ends the input, and the totals follow
    gate = Gate(line, options.margin)
    totals: Counter[str] = Counter()
    names: set[str] = set()
    frames = 0
    for number, text in enumerate(sys.stdin.buffer, 1):
        if text.isspace():
            continue
        frames += 1
        try:
            frame = json.loads(text)
            for found in frame["objects"]:
                names.add(found["name"])
                box = found["relative_coordinates"]
                centre = (box["center_x"], box["center_y"])
                if found["name"] == options.name and (way := gate.move(found["track_id"], centre)):
                    totals[way] += 1
                    speed = f" at {found['speed']:.1f} m/s" if "speed" in found else ""
                    print(f"frame {frame['frame_id']}: #{found['track_id']} {way}{speed}", flush=True)
        except (ValueError, TypeError, KeyError):
            sys.exit(f"line {number} is not one of the JSON lines of `dusknet detector demo`")
    if frames == 0:
        sys.exit("no frames came")
    if names and options.name not in names:
        print(f"no {options.name} was seen, only {', '.join(sorted(names))}; --name picks the class", file=sys.stderr)
    print(f"in: {totals['in']}  out: {totals['out']}")


if __name__ == "__main__":
    main()
