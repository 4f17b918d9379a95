"""A cfg as a PyTorch module, written as a careful PyTorch user would write it."""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from cfg_file import Section

ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "linear": nn.Identity,
    "leaky": lambda: nn.LeakyReLU(0.1, inplace=True),
    "relu": lambda: nn.ReLU(inplace=True),
    "logistic": nn.Sigmoid,
    "swish": lambda: nn.SiLU(inplace=True),
    "mish": lambda: nn.Mish(inplace=True),
    "relu6": lambda: nn.ReLU6(inplace=True),
}
HEADS = ("yolo", "ssd", "region", "softmax")


def convolution(section: Section, channels: int) -> nn.Sequential:
    size, filters, dilation = section.integer("size", 1), section.integer("filters", 1), section.integer("dilation", 1)
    padding = size // 2 if section.integer("pad", 0) else section.integer("padding", 0)
    has_norm = section.integer("batch_normalize", 0) != 0
    return nn.Sequential(
        nn.Conv2d(
            channels,
            filters,
            size,
            stride=section.integer("stride", 1),
            padding=padding * dilation,
            dilation=dilation,
            groups=section.integer("groups", 1),
            bias=not has_norm,
        ),
        nn.BatchNorm2d(filters) if has_norm else nn.Identity(),
        ACTIVATIONS[section.keys.get("activation", "logistic")](),
    )


def max_pool(section: Section) -> nn.Module:
    stride = section.integer("stride", 1)
    size = section.integer("size", stride)
    padding = section.integer("padding", size - 1)
    before, after = padding // 2, padding - padding // 2
    if before == after or size == stride:
        return nn.MaxPool2d(size, stride, before, ceil_mode=before != after)
    return nn.Sequential(nn.ConstantPad2d((before, after, before, after), -torch.inf), nn.MaxPool2d(size, stride))


class Route(nn.Module):
    def __init__(self, groups: int = 1, group: int = 0) -> None:
        super().__init__()
        self.groups, self.group = groups, group

    def forward(self, *maps: Tensor) -> Tensor:
        parts = [x.chunk(self.groups, dim=1)[self.group] for x in maps] if self.groups > 1 else list(maps)
        return parts[0] if len(parts) == 1 else torch.cat(parts, dim=1)


class Shortcut(nn.Module):
    def __init__(self, activation: nn.Module) -> None:
        super().__init__()
        self.activation = activation

    def forward(self, x: Tensor, earlier: Tensor) -> Tensor:
        step = earlier.shape[3] // x.shape[3]
        if step > 1:
            earlier = earlier[:, : x.shape[1], ::step, ::step]
        if earlier.shape[1] != x.shape[1]:
            earlier = functional.pad(earlier, (0, 0, 0, 0, 0, x.shape[1] - earlier.shape[1]))
        y: Tensor = self.activation(x + earlier)
        return y


class Product(nn.Module):
    def forward(self, gate: Tensor, x: Tensor) -> Tensor:
        return x * gate


class Acw(nn.Module):
    def __init__(self, channels: int, hidden: int) -> None:
        super().__init__()
        self.join = Route()
        self.gate = nn.Sequential(nn.Linear(channels, hidden), nn.ReLU(), nn.Linear(hidden, channels), nn.Sigmoid())

    def forward(self, *maps: Tensor) -> Tensor:
        x: Tensor = self.join(*maps)
        gate: Tensor = self.gate(functional.adaptive_avg_pool2d(x, 1).flatten(1))
        return x * gate[:, :, None, None]


class Standardise(nn.Module):
    def __init__(self, section: Section) -> None:
        super().__init__()
        self.mean, self.deviation = (
            nn.Buffer(torch.tensor([float(word) for word in section.keys.get(key, usual).split(",")])[:, None, None])
            for key, usual in (("mean", "0"), ("deviation", "1"))
        )

    def forward(self, x: Tensor) -> Tensor:
        return (x - self.mean) / self.deviation


def standardise(section: Section) -> nn.Module:
    return Standardise(section) if section.keys.keys() & {"mean", "deviation"} else nn.Identity()


class L2Norm(nn.Module):
    def __init__(self, channels: int, scale: float) -> None:
        super().__init__()
        self.scale = nn.Parameter(torch.full((channels, 1, 1), scale))

    def forward(self, x: Tensor) -> Tensor:
        return functional.normalize(x, dim=1) * self.scale


class Bilinear(nn.Module):
    def __init__(self, stride: int) -> None:
        super().__init__()
        self.stride = stride

    def forward(self, x: Tensor, like: Tensor | None = None) -> Tensor:
        y: Tensor = functional.interpolate(x, scale_factor=self.stride, mode="bilinear")
        return y if like is None else y[:, :, : like.shape[2], : like.shape[3]]


def make_layer(section: Section, channels: list[int]) -> tuple[nn.Module, int]:
    """The module for a section whose operands have these channels, and the channels of its result."""
    match section.kind:
        case "convolutional":
            return convolution(section, channels[0]), section.integer("filters", 1)
        case "route":
            groups = section.integer("groups", 1)
            return Route(groups, section.integer("group_id", 0)), sum(channels) // groups
        case "acw":
            return Acw(sum(channels), max(1, sum(channels) // section.integer("reduction", 16))), sum(channels)
        case "shortcut":
            return Shortcut(ACTIVATIONS[section.keys.get("activation", "linear")]()), channels[0]
        case "scale_channels" | "sam":
            return Product(), channels[1]
        case "reorg" | "reorg3d":  # the same values in another order, at the same cost
            stride = section.integer("stride", 1)
            return nn.PixelUnshuffle(stride), channels[0] * stride**2
        case "batchnorm":
            return nn.BatchNorm2d(channels[0]), channels[0]
        case "l2norm":
            return L2Norm(channels[0], float(section.keys.get("scale", 20))), channels[0]
        case "upsample" if section.keys.get("mode") == "bilinear":
            return Bilinear(section.integer("stride", 2)), channels[0]
        case "upsample":
            return nn.Upsample(scale_factor=section.integer("stride", 2)), channels[0]
        case "maxpool":
            return max_pool(section), channels[0]
        case "avgpool":
            return nn.AdaptiveAvgPool2d(1), channels[0]
        case "dropout":
            return nn.Dropout(float(section.keys.get("probability", 0.2))), channels[0]
        case "input":
            return standardise(section), channels[0]
        case "yolo" | "ssd" | "region" | "softmax" | "cost":
            return nn.Identity(), channels[0]
    raise SystemExit(f"the PyTorch baseline has no [{section.kind}]")


class Detector(nn.Module):
    """From the inputs to each head's operand. Layer i makes value i, and the inputs are -1, -2, ..."""

    def __init__(self, sections: list[Section], every_head: bool = True) -> None:
        super().__init__()
        net, *layers = sections
        self.input_shapes = [(net.integer("channels", 3), net.integer("height", 0), net.integer("width", 0))]
        self.layers = nn.ModuleList()
        self.operands: list[list[int]] = []
        self.heads = [i for i, section in enumerate(layers) if section.kind in HEADS]
        if not every_head:
            group = layers[self.heads[-1]].integer("group", 0)
            self.heads = [i for i in self.heads if layers[i].integer("group", 0) == group]
        self.standardise = standardise(net)
        names = {section.keys["name"]: i for i, section in enumerate(layers) if "name" in section.keys}
        channels = {-1: self.input_shapes[0][0]}

        def earlier(index: int, text: str) -> list[int]:
            numbers = [names[word] if word in names else int(word) for word in text.split(",") if word]
            return [index + number if number < 0 else number for number in numbers]

        for i, section in enumerate(layers):
            if section.kind == "input" and section.keys.get("source") == "first":
                operands = [-1]
            elif section.kind == "input":
                self.input_shapes.append((section.integer("channels", 3), *self.input_shapes[0][1:]))
                operands = [-len(self.input_shapes)]
                channels[operands[0]] = self.input_shapes[-1][0]
            else:
                operands = earlier(i, section.keys.get("layers", "-1"))
                operands += earlier(i, section.keys.get("from", section.keys.get("like", "")))
            layer, channels[i] = make_layer(section, [channels[operand] for operand in operands])
            for owner in earlier(i, section.keys.get("share", section.keys.get("share_index", ""))):
                layer = self.layers[owner]
            self.layers.append(layer)
            self.operands.append(operands)

        self.needed = set(self.heads)
        for i in reversed(range(len(layers))):
            self.needed |= set(self.operands[i] if i in self.needed else [])

        # Dropping a value after its last use lets the next one take its place in the cache.
        last_use = {operand: i for i, operands in enumerate(self.operands) for operand in operands if i in self.needed}
        self.expiring = [
            [value for value, use in last_use.items() if use == i and value not in self.heads]
            for i in range(len(layers))
        ]

    def forward(self, *inputs: Tensor) -> list[Tensor]:
        values = {-1 - i: x for i, x in enumerate(inputs)}
        values[-1] = self.standardise(values[-1])
        for i, layer in enumerate(self.layers):
            if i not in self.needed:
                continue
            values[i] = layer(*[values[operand] for operand in self.operands[i]])
            for value in self.expiring[i]:
                del values[value]
        return [values[head] for head in self.heads]

    def calibrate(self, inputs: list[Tensor]) -> None:
        """Gives batch norm the statistics of these inputs, so that values neither vanish nor overflow."""
        for module in self.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.momentum = 1.0
        with torch.no_grad():
            self.train()(*inputs)

    def fold_batch_norm(self) -> None:
        for layer in self.eval().layers:
            if isinstance(layer, nn.Sequential):
                first, second = layer[0], layer[1]
                if isinstance(first, nn.Conv2d) and isinstance(second, nn.BatchNorm2d):
                    layer[0], layer[1] = fuse_conv_bn_eval(first, second), nn.Identity()
