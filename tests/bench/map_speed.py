#!/usr/bin/env python3
"""Times `detector map` under each metric, apart from the network and the images, on a made-up set of COCO's size.

With --pycocotools it also compares COCO's figures with that library's, on the detections of `detector valid`.
"""

import argparse
import importlib
import json
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

PROGRAM = Path(__file__).resolve().parents[2] / "dusknet"
WIDTH, HEIGHT = 160, 120
BOXES = 8 * 8 * 3  # that the network proposes
Record = dict[str, Any]
random = np.random.default_rng(0)


def write_frames(folder: Path, count: int) -> None:
    """Every pair differs, though its files are links to a few hundred."""
    for name in ("files", "rgb", "depth", "labels"):
        (folder / name).mkdir()
    side = int(count**0.5) + 1
    for i in range(side):
        colour = random.integers(0, 256, (HEIGHT // 5, WIDTH // 5, 3), np.uint8).repeat(5, 0).repeat(5, 1) >> i % 3
        depth = random.integers(500, 9000, (HEIGHT // 20, WIDTH // 20)).repeat(20, 0).repeat(20, 1)
        depth += random.integers(0, 50, depth.shape)
        (folder / f"files/{i}.ppm").write_bytes(f"P6 {WIDTH} {HEIGHT} 255\n".encode() + colour.tobytes())
        (folder / f"files/{i}.pgm").write_bytes(f"P5 {WIDTH} {HEIGHT} 65535\n".encode() + depth.astype(">u2").tobytes())
    for i in range(count):
        (folder / f"rgb/{i + 1}.ppm").hardlink_to(folder / f"files/{i % side}.ppm")
        (folder / f"depth/{i + 1}.pgm").hardlink_to(folder / f"files/{i // side}.pgm")
    (folder / "valid.txt").write_text("".join(f"rgb/{i + 1}.ppm\n" for i in range(count)))


def write_model(folder: Path, names: list[str], detections: int) -> None:
    """One random convolution, biased so that about `detections` scores an image pass 0.005."""
    filters = 3 * (5 + len(names))
    (folder / "net.cfg").write_text(
        "[net] width=32 height=32 channels=3 [input] name=colour source=first [input] source=depth encoding=linear "
        f"channels=1 [route] layers=colour,-1 [convolutional] filters={filters} size=4 stride=4 activation=linear "
        f"[yolo] mask=0,1,2 num=3 anchors=4,6,9,12,22,26 classes={len(names)}\n".replace(" ", "\n")
    )
    kernels = random.normal(size=(3, 5 + len(names), 4, 16))
    kernels -= kernels.mean(axis=3, keepdims=True)
    kernels[:, :5] *= 0.2
    kernels[:, 5:] *= 1.5
    passing = min(detections / BOXES / len(names), 0.99)
    biases = np.full((3, 5 + len(names)), -5.3 + statistics.NormalDist(0, 2.2).inv_cdf(passing))
    biases[:, :5] = 0, 0, 0, 0, 5
    header = np.array([0, 2, 0, 0, 0], np.int32).tobytes()
    (folder / "net.weights").write_bytes(header + np.append(biases, kernels).astype(np.float32).tobytes())
    (folder / "set.names").write_text("\n".join(names))
    (folder / "set.data").write_text("names=set.names\nvalid=valid.txt\ndepth_scale=1000\n")


def detector(folder: Path, verb: str, threads: int, *flags: str) -> str:
    words = [str(PROGRAM), "detector", verb, "set.data", "net.cfg", "net.weights", "-nogpu", "-threads", str(threads)]
    done = subprocess.run([*words, *flags], cwd=folder, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return done.stderr


def write_coco(folder: Path, count: int, names: list[str], annotations: list[Record]) -> None:
    images = [{"id": i + 1, "file_name": f"{i + 1}.ppm", "width": WIDTH, "height": HEIGHT} for i in range(count)]
    categories = [{"id": i + 1, "name": name} for i, name in enumerate(names)]
    whole = {"info": {}, "images": images[::-1], "categories": categories, "annotations": annotations}
    (folder / "set.json").write_text(json.dumps(whole))


def annotate(detections: list[Record], classes: int) -> list[Record]:
    """Seven an image, as COCO has: five near one of its best detections, and two elsewhere. Some are crowds."""
    by_image: dict[int, list[Record]] = {}
    for detection in detections:
        by_image.setdefault(detection["image_id"], []).append(detection)
    annotations: list[Record] = []
    for image, found in by_image.items():
        best = sorted(found, key=lambda it: -it["score"])[:20]
        for place in range(7):
            near = best[random.integers(len(best))]
            box = np.array(near["bbox"]) * random.normal(1, 0.05, 4) if place < 5 else random.uniform(8, 60, 4)
            box[2:] += 2  # which lets some reach over the image's edge
            box[:2] = np.minimum(box[:2], (WIDTH - box[2] / 2, HEIGHT - box[3] / 2))
            annotations.append({
                "id": len(annotations) + 1, "image_id": image, "bbox": box.round(2).tolist(),
                "category_id": near["category_id"] if place < 5 else int(random.integers(classes)) + 1,
                "area": box[2] * box[3] * random.uniform(0.4, 1), "iscrowd": int(random.random() < 0.05),
                "segmentation": [random.uniform(0, 640, 48).round(2).tolist()],
            })  # fmt: skip
    return annotations


def write_text_labels(folder: Path, count: int, names: list[str], annotations: list[Record], kitti: bool) -> None:
    texts = [""] * count
    for it in annotations:
        (left, top, width, height), class_id = it["bbox"], it["category_id"] - 1
        if kitti:
            line = f"{names[class_id]} 0 0 0 {left} {top} {left + width:.2f} {top + height:.2f} 1 1 1 1 1 1 0\n"
        else:
            fractions = (left + width / 2) / WIDTH, (top + height / 2) / HEIGHT, width / WIDTH, height / HEIGHT
            line = f"{class_id} {' '.join(f'{value:f}' for value in fractions)}\n"
        texts[it["image_id"] - 1] += line
    for i, text in enumerate(texts):
        (folder / f"labels/{i + 1}.txt").write_text(text)


def prepare(folder: Path, names: list[str], options: argparse.Namespace, kitti: bool) -> None:
    write_frames(folder, options.images)
    write_model(folder, names, options.detections)
    write_coco(folder, options.images, names, [])
    detector(folder, "valid", options.threads, "-valid", "set.json")
    detections = json.loads((folder / "results/coco_results.json").read_text())
    annotations = annotate(detections, len(names))
    write_coco(folder, options.images, names, annotations)
    write_text_labels(folder, options.images, names, annotations, kitti)
    print(f"{options.images} images, {len(names)} classes, {len(annotations)} labels, {len(detections)} detections")


def measure(folder: Path, metric: str, threads: int) -> None:
    listing = "set.json" if metric == "coco" else "valid.txt"
    said = detector(folder, "map", threads, "-metric", metric, "-valid", listing, "-out", f"{metric}.json")
    print(f"  {metric}: {re.findall(r'[0-9.]+ s to read.*', said)[0]}", flush=True)


def difference_from_pycocotools(folder: Path) -> float:
    truth = importlib.import_module("pycocotools.coco").COCO(str(folder / "set.json"))
    found = truth.loadRes(str(folder / "results/coco_results.json"))
    peer = importlib.import_module("pycocotools.cocoeval").COCOeval(truth, found, "bbox")
    peer.evaluate()
    peer.accumulate()
    peer.summarize()
    ours = json.loads((folder / "coco.json").read_text())["coco"].values()
    return float(max(abs(a - b) for a, b in zip(ours, peer.stats, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=5000)
    parser.add_argument("--classes", type=int, default=80, help="for VOC and COCO; KITTI has three")
    parser.add_argument("--detections", type=int, default=100, help="in an image, roughly")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--pycocotools", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        prepare(Path(scratch), [f"class{i}" for i in range(options.classes)], options, kitti=False)
        for metric in ("voc", "coco"):
            measure(Path(scratch), metric, options.threads)
        if options.pycocotools:
            difference = difference_from_pycocotools(Path(scratch))
            print(f"The twelve figures differ from pycocotools' by at most {difference:.1e}")
            sys.exit(difference > 1e-4)
    with tempfile.TemporaryDirectory() as scratch:
        prepare(Path(scratch), ["Car", "Pedestrian", "Cyclist"], options, kitti=True)
        measure(Path(scratch), "kitti", options.threads)


if __name__ == "__main__":
    main()
