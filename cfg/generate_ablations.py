#!/usr/bin/env python3
"""Writes AAFTS-net's ablations as cfgs, at the paper's size or a smaller one. docs/ablations.md describes them."""

import argparse
from dataclasses import dataclass
from pathlib import Path

from generate import Cfg

PAPER_SCHEDULE = {
    "batch": 8, "subdivisions": 1, "momentum": 0.9, "decay": 0.001, "learning_rate": 0.001, "burn_in": 1000,
    "max_batches": 51500, "policy": "steps", "steps": "15450,41200", "scales": ".1,.1",
}  # fmt: skip
AUGMENTATION = {"hue": 0.1, "saturation": 1.5, "exposure": 1.5, "angle": 10, "flip": 1}
ANCHORS = [(10, 13), (16, 30), (33, 23), (30, 61), (62, 45), (59, 119), (116, 90), (156, 198), (373, 326)]  # at 416
STRIDES = (2, 4, 8, 16, 32)

# Residual blocks at each stride. A stream has 6 convolutions, and 2 more for each block.
Blocks = tuple[int, int, int, int, int]
DARKNET: Blocks = (1, 2, 8, 8, 4)
MINIDEPTH_30: Blocks = (1, 2, 3, 3, 3)


@dataclass(frozen=True)
class Design:
    about: str
    colour: bool = True
    depth: Blocks | None = MINIDEPTH_30
    depth_fpn: bool = True
    encoding: str = "hha"
    acw: bool = True


DESIGNS = {
    "minidepth-30": Design("AAFTS-net with nothing removed."),
    "colour-alone": Design("AAFTS-net's colour stream alone, which is YOLOv3.", depth=None),
    "depth-alone": Design("MiniDepth-30 alone, under YOLOv3's heads.", colour=False),
    "minidepth-22": Design("AAFTS-net with a depth stream of 22 convolutions.", depth=(1, 1, 2, 2, 2)),
    "minidepth-40": Design("AAFTS-net with a depth stream of 40 convolutions.", depth=(1, 2, 5, 5, 4)),
    "minidepth-52": Design("AAFTS-net with a depth stream as deep as the colour one.", depth=DARKNET),
    "no-depth-fpn": Design("AAFTS-net without Depth-FPN: each head takes its own scale's depth map.", depth_fpn=False),
    "no-hha": Design("AAFTS-net without HHA: depth is only filled and scaled.", encoding="linear"),
    "no-acw": Design("AAFTS-net without ACW: the streams are only concatenated.", acw=False),
}


@dataclass(frozen=True)
class Size:
    width: float  # a share of the paper's filters
    input: tuple[int, int]
    steps: int | None


def short_schedule(steps: int) -> dict[str, object]:
    """The paper's rates suit a pretrained colour stream and 100 epochs. AdamW gets further from random weights."""
    return {
        "batch": 8, "subdivisions": 1, "optimizer": "adamw", "decay": 0.01, "learning_rate": 0.004,
        "burn_in": steps // 20, "power": 1, "max_batches": steps, "policy": "cosine",
    }  # fmt: skip


class Writer(Cfg):
    def __init__(self, design: Design, size: Size) -> None:
        super().__init__("generate_ablations.py", design.about)
        self.design, self.size = design, size
        self.depth_keys = {"source": "depth", "encoding": design.encoding, "channels": 3}
        source = {"channels": 3} if design.colour else self.depth_keys
        schedule = short_schedule(size.steps) if size.steps else PAPER_SCHEDULE
        self.section("net", width=size.input[0], height=size.input[1], **source, **schedule, **AUGMENTATION)

    def conv(self, filters: int, size: int, stride: int = 1, name: str | None = None) -> None:
        narrowed = max(4, round(filters * self.size.width))
        keys = {"filters": narrowed, "size": size, "stride": stride, "pad": 1, "activation": "leaky"}
        self.section("convolutional", name=name, batch_normalize=1, **keys)

    def stream(self, prefix: str, blocks: Blocks) -> None:
        self.conv(32, 3, name=f"{prefix}1")
        for stride, count in zip(STRIDES, blocks, strict=True):
            self.note(f"Stride {stride}")
            self.conv(32 * stride, 3, stride=2)
            for block in range(count):
                self.conv(16 * stride, 1)
                self.conv(32 * stride, 3)
                name = f"{prefix}{stride}" if block == count - 1 else None
                self.section("shortcut", name=name, **{"from": -3}, activation="linear")

    def pyramid(self, prefix: str, stride: int, coarser: str, filters: int) -> str:
        """The coarser map, enlarged, joins a stream's map of this stride."""
        self.section("route", layers=coarser)
        self.conv(filters, 1)
        self.section("upsample", stride=2)
        self.section("route", name=f"{prefix}_fpn{stride}", layers=f"-1,{prefix}{stride}")
        return f"{prefix}_fpn{stride}"

    def second_stream(self, blocks: Blocks) -> dict[int, str]:
        """Returns the map that it offers each head."""
        self.note("---- Depth stream ----")
        self.section("input", **self.depth_keys)
        self.stream("depth", blocks)
        maps = {stride: f"depth{stride}" for stride in (32, 16, 8)}
        if self.design.depth_fpn:
            self.note("---- Depth-FPN ----")
            for stride in (16, 8):
                maps[stride] = self.pyramid("depth", stride, maps[2 * stride], 512)
        return maps

    def head(self, prefix: str, stride: int, depth: str | None) -> None:
        self.note(f"---- Head at stride {stride} ----")
        own = f"{prefix}32" if stride == 32 else self.pyramid(prefix, stride, f"neck{2 * stride}", 16 * stride)
        if depth:
            kind, reduction = ("acw", 16) if self.design.acw else ("route", None)
            self.section(kind, name=f"fused{stride}", layers=f"{own},{depth}", reduction=reduction)
        for pair in range(3):
            self.conv(16 * stride, 1, name=f"neck{stride}" if pair == 2 else None)
            self.conv(32 * stride, 3)
        self.note("filters = 3 x (5 + classes)")
        self.section("convolutional", name=f"logits{stride}", filters=18, size=1, stride=1, pad=1, activation="linear")
        across, down = (side / 416 for side in self.size.input)
        anchors = ", ".join(f"{width * across:.3g},{height * down:.3g}" for width, height in ANCHORS)
        mask = {32: "6,7,8", 16: "3,4,5", 8: "0,1,2"}[stride]
        self.section("yolo", mask=mask, anchors=anchors, classes=1, num=9, ignore_thresh=0.7, jitter=0.3)


def network(design: Design, size: Size) -> str:
    out = Writer(design, size)
    prefix, blocks = ("rgb", DARKNET) if design.colour else ("depth", MINIDEPTH_30)
    out.note(f"---- {'Colour' if design.colour else 'Depth'} stream ----")
    out.stream(prefix, blocks)
    depth = out.second_stream(design.depth) if design.colour and design.depth else {}
    for stride in (32, 16, 8):
        out.head(prefix, stride, depth.get(stride))
    return out.text.rstrip() + "\n"


def input_size(text: str) -> tuple[int, int]:
    width, height = map(int, text.lower().split("x"))
    if min(width, height) < 32 or width % 32 or height % 32:
        raise argparse.ArgumentTypeError("both sides must be multiples of 32, as in 128x96")
    return width, height


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parent / "ablations")
    parser.add_argument("--width", type=float, default=1, help="a share of the paper's filters (default: 1)")
    parser.add_argument("--input", type=input_size, default=(416, 416), metavar="WxH", help="(default: 416x416)")
    parser.add_argument("--steps", type=int, help="train this long with AdamW, instead of by the paper's schedule")
    options = parser.parse_args()
    if not options.width > 0 or (options.steps is not None and options.steps < 1):
        parser.error("--width and --steps must be above 0")
    options.folder.mkdir(parents=True, exist_ok=True)
    for name, design in DESIGNS.items():
        (options.folder / f"{name}.cfg").write_text(network(design, Size(options.width, options.input, options.steps)))


if __name__ == "__main__":
    main()
