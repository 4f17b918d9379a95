#!/usr/bin/env python3
"""Renders scenes, trains AAFTS-net's ablations on them, and prints their figures beside the paper's.

Finished work in FOLDER is kept, so the same command carries on after an interruption. docs/ablations.md has the method.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# The paper's F1 on its whole test set and on the dark part, where it gives them. The others are compared to the first.
PAPER: dict[str, tuple[float | None, float | None]] = {
    "minidepth-30": (0.928, 0.824),
    "colour-alone": (0.908, 0.637),
    "depth-alone": (None, None),
    "minidepth-22": (0.914, None),
    "minidepth-40": (0.912, None),
    "minidepth-52": (0.909, None),
    "no-depth-fpn": (0.916, None),
    "no-hha": (0.920, None),
    "no-acw": (0.893, None),
}
WHOLE = next(iter(PAPER))

# The shares of dark and of crowded scenes. Each set has a seed of its own, its place here.
SETS = {"train": (0.3, 0.3), "lit": (0, 0), "dark": (1, 0), "crowded": (0, 1)}
PARTS = list(SETS)[1:]
SETTINGS = ("width", "input", "steps", "scenes", "test_scenes")  # on which a folder's results depend

Figures = dict[str, float]


class Study:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.folder: Path = options.folder

    def dusknet(self, log: Path, *words: object) -> None:
        command = [str(word) for word in (self.options.program, *words, "-threads", self.options.threads)]
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("w") as file:
            if subprocess.run(command, stdout=file, stderr=subprocess.STDOUT).returncode != 0:
                raise RuntimeError(f"{' '.join(command)} failed:\n" + "\n".join(log.read_text().splitlines()[-5:]))

    def claim_folder(self) -> None:
        settings, record = {name: getattr(self.options, name) for name in SETTINGS}, self.folder / "settings.json"
        if record.exists():
            if json.loads(record.read_text()) != settings:
                raise RuntimeError(f"{self.folder} holds runs with {record.read_text()}; name another folder")
        elif self.folder.exists() and any(self.folder.iterdir()):
            raise RuntimeError(f"{self.folder} holds other files; name a new or empty folder")
        sizes = [f"--{name}={settings[name]}" for name in ("width", "input", "steps")]
        if subprocess.run([sys.executable, ROOT / "cfg/generate_ablations.py", self.folder / "cfg", *sizes]).returncode:
            sys.exit(1)
        record.write_text(json.dumps(settings))

    def render(self, name: str) -> None:
        """The set gets its name only once it is whole."""
        folder, unfinished = self.folder / name, self.folder / f"{name}.unfinished"
        if folder.exists():
            return
        shutil.rmtree(unfinished, ignore_errors=True)
        count = self.options.scenes if name == "train" else self.options.test_scenes
        (dark, crowded), width = SETS[name], max(160, int(self.options.input.lower().split("x")[0]))
        flags = f"-count {count} -seed {list(SETS).index(name)} -dark {dark} -crowded {crowded} -empty 0.05 -simple"
        self.dusknet(self.folder / f"{name}.log", "synth", unfinished, *flags.split(), "-width", width)
        unfinished.rename(folder)

    def run(self, design: str, seed: int) -> dict[str, Figures]:
        """Trains and measures, unless that has been done. Returns the figures of each part."""
        folder, cfg = self.folder / "runs" / f"{design}-{seed}", self.folder / "cfg" / f"{design}.cfg"
        weights, checkpoint = folder / f"{design}_final.weights", folder / f"{design}_last.weights"
        if not weights.exists():
            started, scenes = time.monotonic(), self.folder / "train"
            self.dusknet(
                folder / "train.log", "detector", "train", scenes / "synth.data", cfg,
                *([checkpoint] if checkpoint.exists() else []),
                "-train", scenes / "rgb", "-seed", seed, "-backup", folder, "-chart", folder / "chart.png",
            )  # fmt: skip
            print(f"{design}, seed {seed}: trained in {time.monotonic() - started:.0f} s", file=sys.stderr)
        for part in PARTS:
            if not (folder / f"{part}.json").exists():
                self.dusknet(
                    folder / f"{part}.log", "detector", "map", self.folder / part / "synth.data", cfg, weights,
                    "-valid", self.folder / part / "rgb", "-thresh", 0.3, "-nms", 0.4, "-out", folder / f"{part}.json",
                )  # fmt: skip
        return {part: json.loads((folder / f"{part}.json").read_text()) for part in PARTS}


def pooled_f1(run: dict[str, Figures]) -> float:
    hits, false, missed = (sum(run[part][key] for part in PARTS) for key in ("tp", "fp", "fn"))
    return 2 * hits / (2 * hits + false + missed)


def mean_ap(run: dict[str, Figures]) -> float:
    return statistics.mean(run[part]["map"] for part in PARTS)


def with_spread(values: list[float]) -> str:
    return f"{statistics.mean(values):.3f}" + (f" ± {statistics.stdev(values):.3f}" if len(values) > 1 else "")


def change(values: list[float], whole: list[float]) -> str:
    """Starred if it is over three standard errors. With three seeds each, chance does that about one time in twenty."""
    difference = statistics.mean(values) - statistics.mean(whole)
    if len(values) < 2:
        return f"{difference:+.3f}"
    error = ((statistics.variance(values) + statistics.variance(whole)) / len(values)) ** 0.5
    return f"{difference:+.3f}" + (" *" if abs(difference) > 3 * error else "")


def markdown(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [" | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) for row in rows]
    lines.insert(1, " | ".join("-" * width for width in widths))
    return "".join(f"| {line} |\n" for line in lines)


def tables(results: dict[str, list[dict[str, Figures]]]) -> str:
    f1 = [["F1", *PARTS, "all", "change", "paper", "paper's change", "paper, dark"]]
    ap = [["AP50", *PARTS, "mean", "change"]]
    for design, runs in results.items():
        for table, key, overall in ((f1, "f1", pooled_f1), (ap, "map", mean_ap)):
            values = [overall(run) for run in runs]
            parts = [with_spread([run[part][key] for run in runs]) for part in PARTS]
            against = "" if design == WHOLE else change(values, [overall(run) for run in results[WHOLE]])
            table.append([design, *parts, with_spread(values), against])
        (paper, dark), whole = PAPER[design], PAPER[WHOLE][0]
        f1[-1].append(f"{paper:.3f}" if paper else "")
        f1[-1].append(f"{paper - whole:+.3f}" if paper and whole and design != WHOLE else "")
        f1[-1].append(f"{dark:.3f}" if dark else "")
    return (
        f"{markdown(f1)}\n{markdown(ap)}\nMean ± standard deviation over {len(results[WHOLE])} seed(s), on rendered "
        f"scenes. A change is from {WHOLE}; * marks one of over three standard errors.\n"
    )


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("folder", type=Path, help="for the scenes, the cfgs, the runs and results.md")
    parser.add_argument("--width", type=float, default=0.125, help="a share of the paper's filters")
    parser.add_argument("--input", default="128x96", metavar="WxH", help="the network's input")
    parser.add_argument("--steps", type=positive, default=900, help="of each run, with 8 images each")
    parser.add_argument("--scenes", type=positive, default=1500, help="to train on")
    parser.add_argument("--test-scenes", type=positive, default=250, help="in each of the three parts")
    parser.add_argument("--seeds", type=positive, default=3, help="runs of each network")
    parser.add_argument("--only", nargs="+", choices=PAPER, metavar="NAME", help=f"these networks, beside {WHOLE}")
    parser.add_argument("--jobs", type=positive, default=1, help="runs at a time")
    parser.add_argument("--threads", type=positive, default=1, help="of each run")
    parser.add_argument("--program", default=ROOT / "dusknet", help="the dusknet to run")
    options = parser.parse_args()
    designs = [name for name in PAPER if name == WHOLE or name in (options.only or PAPER)]
    study = Study(options)
    # Seed by seed, so that an interrupted study gives a whole table with fewer --seeds.
    runs = [(design, seed) for seed in range(1, options.seeds + 1) for design in designs]
    try:
        study.claim_folder()
        with ThreadPoolExecutor(options.jobs) as pool:
            list(pool.map(study.render, SETS))
            figures = list(pool.map(lambda run: study.run(*run), runs))
    except (RuntimeError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("Interrupted. The same command carries on.")
    text = tables({design: figures[i :: len(designs)] for i, design in enumerate(designs)})
    (options.folder / "results.md").write_text(text, encoding="utf-8")
    print(text, end="")


if __name__ == "__main__":
    main()
