#!/usr/bin/env python3
"""Writes the SSD family of cfgs, so that each part of them is written once: generate.py [FOLDER]."""

import sys
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

PAPER_SCHEDULE = {
    "batch": 8, "subdivisions": 1, "momentum": 0.9, "decay": 0.0005, "learning_rate": 0.0005, "burn_in": 500,
    "max_batches": 120000, "policy": "steps", "steps": "20000,100000", "scales": ".1,.1", "augment": "ssd",
}  # fmt: skip
SSD_SCHEDULE = PAPER_SCHEDULE | {"batch": 32, "learning_rate": 0.001, "steps": "80000,100000"}
RRC_SCHEDULE = PAPER_SCHEDULE | {
    "max_batches": 60000, "steps": "30000", "scales": ".1", "expand": 1, "saturation": 1.3, "exposure": 1.3,
}  # fmt: skip
TINY_SCHEDULE = {
    "batch": 4, "subdivisions": 1, "optimizer": "adamw", "decay": 0.01, "learning_rate": 0.004, "burn_in": 50,
    "power": 1, "max_batches": 2000, "policy": "cosine", "hue": 0.05, "saturation": 1.3, "exposure": 1.3,
}  # fmt: skip

# VGG-16's trunk and SSD's first extra layer, as (name, filters, keys). A pooling has no filters.
Row = tuple[str, int, dict[str, int]]
POOL = {"size": 2, "stride": 2}
VGG: list[Row] = [
    ("conv1_1", 64, {}), ("conv1_2", 64, {}), ("pool1", 0, POOL),
    ("conv2_1", 128, {}), ("conv2_2", 128, {}), ("pool2", 0, POOL),
    ("conv3_1", 256, {}), ("conv3_2", 256, {}), ("conv3_3", 256, {}), ("pool3", 0, POOL),
    ("conv4_1", 512, {}), ("conv4_2", 512, {}), ("conv4_3", 512, {}), ("pool4", 0, POOL),
    ("conv5_1", 512, {}), ("conv5_2", 512, {}), ("conv5_3", 512, {}), ("pool5", 0, {"size": 3, "stride": 1}),
    ("fc6", 1024, {"dilation": 6}), ("fc7", 1024, {"size": 1}), ("conv6_1", 256, {"size": 1}),
]  # fmt: skip
TINY: list[Row] = [
    ("conv1_1", 8, {"stride": 2}), ("conv2_1", 16, {"stride": 2}), ("conv3_3", 32, {}), ("pool3", 0, POOL),
    ("conv4_1", 32, {}), ("conv4_3", 32, {}), ("pool4", 0, POOL),
    ("conv5_3", 64, {}), ("fc6", 64, {"dilation": 2}), ("fc7", 64, {"size": 1}), ("conv6_1", 32, {"size": 1}),
]  # fmt: skip

# RRC's five base sizes and its largest, as shares of the input's shorter side.
SIZES = [0.067, 0.15, 0.38, 0.61, 0.84, 1.07]


@dataclass(frozen=True)
class Design:
    about: str
    width: int = 640
    height: int = 192
    colour: bool = True
    join: str | None = None  # the layer after which the disparity stream joins, or "input"
    rolls: int = 0
    tiny: bool = False


class Cfg:
    def __init__(self, script: str, about: str) -> None:
        self.text = f"# Written by {script}; change that, or a copy of this file.\n"
        self.note(about)
        self.text += "\n"

    def note(self, text: str) -> None:
        self.text += f"# {text}\n"

    def section(self, kind: str, **keys: object) -> None:
        self.text += f"[{kind}]\n" + "".join(f"{key}={value}\n" for key, value in keys.items() if value is not None)
        self.text += "\n"


class Writer(Cfg):
    def __init__(self, design: Design, schedule: dict[str, object]) -> None:
        super().__init__("generate.py", design.about)
        self.design = design
        self.prefix = "" if design.colour else "d_"
        source = self.input_keys("colour" if design.colour else "disparity")
        self.section("net", width=design.width, height=design.height, **source, **schedule)

    @staticmethod
    def input_keys(source: str) -> dict[str, object]:
        """What ImageNet's VGG-16 was trained on."""
        if source == "colour":
            return {"channels": 3, "mean": "0.485,0.456,0.406", "deviation": "0.229,0.224,0.225"}
        return {"source": source, "channels": 1, "max_disparity": 0.12, "mean": 0.449, "deviation": 0.226}

    def conv(self, name: str, filters: int, **keys: object) -> None:
        usual = {"batch_normalize": 1 if self.design.tiny else None, "size": 3, "pad": 1, "activation": "relu"}
        self.section("convolutional", name=self.prefix + name, filters=filters, **(usual | keys))

    def route(self, *names: str) -> None:
        self.section("route", layers=",".join(self.prefix + name for name in names))

    def rows(self, rows: list[Row], prefix: str = "", slow_until: str | None = None) -> None:
        rate = 0.1 if slow_until else None
        for name, filters, keys in rows:
            rate = None if name == slow_until else rate
            if filters:
                self.conv(prefix + name, filters, learning_rate=rate, **keys)
            else:
                self.section("maxpool", name=self.prefix + prefix + name, **keys)

    def trunk(self) -> None:
        rows, join = TINY if self.design.tiny else VGG, self.design.join
        count = 0 if join in (None, "input") else 1 + [row[0] for row in rows].index(join)
        if join:
            self.note("---- Colour stream. Before pool3, both streams are fine-tuned at a tenth of the rate ----")
            self.rows(rows[:count], slow_until="pool3")
            if join == "input":
                self.section("input", name="input", source="first")
            self.note("---- Disparity stream (DRMN) ----")
            self.section("input", name="d_input", **self.input_keys("disparity"))
            self.rows(rows[:count], "d_", slow_until="pool3")
            self.note("---- Both together (MMDN) ----")
            self.route(join, "d_" + join)
        self.rows(rows[count:])

    def head(self, name: str, source: str, priors: int, classes: int, share: str | None, **keys: object) -> None:
        self.route(source)
        self.note(f"filters = {priors} x (5 + classes)")
        self.conv(name, priors * (5 + classes), batch_normalize=None, activation="linear", share=share)
        self.section("ssd", classes=classes, **keys)

    def five_maps(self, channels: int) -> list[str]:
        self.note("---- RRC's five maps, at strides 8 to 128 ----")
        self.conv("conv6_2", channels, stride=2)
        for stage in (7, 8):
            self.conv(f"conv{stage}_1", channels // 2, size=1)
            self.conv(f"conv{stage}_2", channels, stride=2)
        for source in ("fc7", "conv4_3"):
            self.route(source)
            self.conv(source + "r", channels)
        self.section("l2norm", name=self.prefix + "conv4_3n", scale=4 if self.design.tiny else 20)
        return ["conv4_3n", "fc7r", "conv6_2", "conv7_2", "conv8_2"]

    def roll(self, maps: list[str], roll: int, channels: int) -> list[str]:
        """Each map takes a few channels from its finer and its coarser neighbour. All rolls share their weights."""

        def mix(name: str, filters: int) -> str:
            share = f"roll1_{name}" if roll > 1 else None
            self.conv(f"roll{roll}_{name}", filters, size=1, batch_normalize=None, share=share)
            return f"roll{roll}_{name}"

        self.note(f"---- Roll {roll} ----")
        few, rolled = max(4, int(0.075 * channels)), []
        for i, own in enumerate(maps):
            parts = [own]
            if i > 0:
                self.route(maps[i - 1])
                parts.insert(0, mix(f"finer{i + 1}", few) + "_pooled")
                self.section("maxpool", name=parts[0], **POOL)
            if i + 1 < len(maps):
                self.route(maps[i + 1])
                parts.append(mix(f"coarser{i + 1}", few) + "_enlarged")
                self.section("upsample", name=parts[-1], stride=2, mode="bilinear", like=own)
            self.route(*parts)
            rolled.append(mix(f"map{i + 1}", channels))
        return rolled

    def rrc_heads(self, maps: list[str], roll: int) -> None:
        self.note("---- Heads: four regressions on each map, each for a part of its sizes, and one on the last ----")
        side = min(self.design.width, self.design.height)
        for i, (low, high) in enumerate(pairwise(SIZES)):
            count = 4 if i < 4 else 1
            sizes = [f"{side * (low + j * (high - low) / count):.6g}" for j in range(count + 1)]
            keys: dict[str, object] = {"min_size": ",".join(sizes[:-1]), "ratios": 2, "clip": 1}
            if i > 0:
                keys |= {"max_size": ",".join(sizes[1:]), "ratios": "2,3"}
            if self.design.rolls:
                keys["group"] = roll
            if self.design.rolls and roll == i == 0:
                keys |= {"match_thresh": 0.7, "box_weight": 2}
            name = f"head{i + 1}"
            own_name, share = (f"roll{roll}_{name}", name) if roll else (name, None)
            self.head(own_name, maps[i], count * (6 if i else 3), 1, share, **keys)


def on_five_maps(design: Design) -> str:
    out = Writer(design, TINY_SCHEDULE if design.tiny else RRC_SCHEDULE if design.rolls else PAPER_SCHEDULE)
    out.trunk()
    channels = 32 if design.tiny else 256
    maps = out.five_maps(channels)
    for roll in range(design.rolls + 1):
        maps = out.roll(maps, roll, channels) if roll else maps
        out.rrc_heads(maps, roll)
    return out.text


def ssd300() -> str:
    out = Writer(Design("SSD300 on VGG-16 (Liu et al., 2016), for Pascal VOC's 20 classes.", 300, 300), SSD_SCHEDULE)
    out.trunk()
    out.note("---- Extra layers ----")
    out.conv("conv6_2", 512, stride=2)
    for stage in (7, 8, 9):
        out.conv(f"conv{stage}_1", 128, size=1)
        out.conv(f"conv{stage}_2", 256, **({"stride": 2} if stage == 7 else {"pad": 0}))
    out.route("conv4_3")
    out.section("l2norm", name="conv4_3n", scale=20)
    out.note("---- Heads ----")
    maps = {"conv4_3n": 8, "fc7": 16, "conv6_2": 32, "conv7_2": 64, "conv8_2": 100, "conv9_2": 300}
    sizes = pairwise([30, 60, 111, 162, 213, 264, 315])
    for i, ((source, step), (low, high)) in enumerate(zip(maps.items(), sizes, strict=True)):
        priors, ratios = (6, "2,3") if 1 <= i <= 3 else (4, "2")
        out.head(f"voc_head{i + 1}", source, priors, 20, None, min_size=low, max_size=high, ratios=ratios, step=step)
    return out.text


def designs() -> dict[str, Design]:
    both = Design("The RGB-disparity network: a disparity stream joins SSD at pool3. Training phase 3.", join="pool3")
    found = {
        "rgb-disparity": both,
        "disparity-only": Design("SSD on disparity alone. Training phase 1.", colour=False),
        "rgb-only": Design("SSD on colour alone. Training phase 2."),
        "rrc-disparity": Design("RRC with a disparity stream that joins at pool3.", join="pool3", rolls=4),
    }
    for name, design in list(found.items()):
        found[name + "-tiny"] = replace(design, about=design.about + " Narrow enough for a CPU.", tiny=True)
    for join in ("input", "pool5", "conv6_1"):
        found[f"rgb-disparity-{join}"] = Design(f"The RGB-disparity network, joined at {join}.", join=join)
    found["rgb-disparity-topview"] = replace(both, about=both.about + " For overhead cameras.", width=320, height=240)
    found["rrc"] = Design("Recurrent Rolling Convolution (Ren et al., 2017), on colour alone.", rolls=4)
    return found


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    texts = {name: on_five_maps(design) for name, design in designs().items()} | {"ssd300": ssd300()}
    for name, text in texts.items():
        (folder / f"{name}.cfg").write_text(text.rstrip() + "\n")


if __name__ == "__main__":
    main()
