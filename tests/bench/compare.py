"""Times `dusknet bench` and a PyTorch baseline side by side, and prints a Markdown table.

A case is CFG[,WIDTHxHEIGHT][,batch=N][,train], for example cfg/yolov3.cfg,608x608 or cfg/aafts.cfg,batch=8,train.
The ratio is the time of PyTorch's quickest mode over dusknet's.
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from baseline import Detector
from cfg_file import Section, read_sections, write_sections
from modes import Timing, prepare_torch, time_baseline

WIDTH_CASES = ["cfg/aafts-tiny.cfg", *(f"cfg/yolov3.cfg,{size}" for size in ("320x320", "608x608", "640x352"))]
DEFAULT_CASES = {
    "cpu": ["cfg/aafts.cfg", *WIDTH_CASES, "cfg/aafts-tiny.cfg,batch=8,train"],
    "cuda": [
        *(f"cfg/aafts.cfg,batch={batch}" for batch in (1, 8, 32)),
        *WIDTH_CASES,
        *(f"cfg/aafts.cfg,batch={batch},train" for batch in (8, 32)),
    ],
}
DEFAULT_MODES = {"cpu": ["eager", "compile"], "cuda": ["eager", "compile", "autotune"]}


@dataclass
class Case:
    name: str
    sections: list[Section]
    batch: int = 1
    training: bool = False

    def __str__(self) -> str:
        net = self.sections[0].keys
        return f"{self.name}, {net['width']}x{net['height']}, {'train' if self.training else 'infer'} {self.batch}"


def read_case(text: str) -> Case:
    path, *options = text.split(",")
    if not Path(path).is_file():
        raise SystemExit(f"{path}: no such cfg")
    case = Case(Path(path).name, read_sections(Path(path)))
    for option in options:
        if size := re.fullmatch(r"(\d+)x(\d+)", option):
            case.sections[0].keys.update(width=size[1], height=size[2])
        elif batch := re.fullmatch(r"batch=(\d+)", option):
            case.batch = int(batch[1])
        elif option == "train":
            case.training = True
        else:
            raise SystemExit(f'{text}: "{option}" is not WIDTHxHEIGHT, batch=N or train')
    return case


def run_dusknet(program: str, command: str, case: Case, flags: list[str]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        cfg = Path(folder) / case.name
        write_sections(case.sections, cfg)
        outcome = subprocess.run(
            [program, command, str(cfg), "-json", *flags], capture_output=True, text=True, check=False
        )
    if outcome.returncode != 0:
        raise SystemExit(outcome.stderr.strip())
    result: dict[str, Any] = json.loads(outcome.stdout)
    return result


def require_same_network(case: Case, program: str) -> None:
    """A key that the baseline does not know must not make the race an unfair one."""
    summary = run_dusknet(program, "summary", case, [])
    with torch.device("meta"):
        network = Detector(case.sections).eval()
        heads = network(*(torch.empty(1, *shape) for shape in network.input_shapes))
    ours = summary["parameters"], summary["outputs"]
    theirs = sum(p.numel() for p in network.parameters()), [list(head.shape[:0:-1]) for head in heads]
    if ours != theirs:
        raise SystemExit(f"{case.name}: dusknet's parameters and outputs are {ours}, but the baseline's are {theirs}")


def time_dusknet(case: Case, arguments: argparse.Namespace) -> tuple[Timing, str]:
    """The timing, and the device's name."""
    flags = ["-batch", str(case.batch), "-threads", str(arguments.threads)]
    flags += ["-train"] if case.training else []
    flags += ["-nogpu"] if arguments.device == "cpu" else []
    result = run_dusknet(arguments.program, "bench", case, flags)
    if result["device"].startswith("CPU") != (arguments.device == "cpu"):
        raise SystemExit(f"dusknet ran on the {result['device']} and PyTorch would not; build with nvcc or add --nogpu")
    return Timing(result["median_ms"], result["peak_mib"]), result["device"]


def compare(case: Case, arguments: argparse.Namespace) -> tuple[dict[str, str], str]:
    """The table's row, and the device's name."""

    def baseline(mode: str) -> Timing:
        return time_baseline(
            case.sections,
            mode,
            batch=case.batch,
            training=case.training,
            device=arguments.device,
            seconds=arguments.seconds,
        )

    ours, device = time_dusknet(case, arguments)
    theirs = {mode: baseline(mode) for mode in arguments.modes}
    best = min(theirs.values(), key=lambda timing: timing.milliseconds)
    row = {"Case": str(case), "dusknet, ms": f"{ours.milliseconds:.2f}"}
    row |= {f"PyTorch {mode}, ms": f"{timing.milliseconds:.2f}" for mode, timing in theirs.items()}
    row["Ratio"] = f"{best.milliseconds / ours.milliseconds:.2f}"
    row["dusknet, MiB"] = f"{ours.peak_mib:.0f}"
    if arguments.device == "cuda":
        bare = None if case.training else baseline("convolutions").milliseconds
        row["PyTorch, MiB"] = f"{best.peak_mib:.0f}"
        row["cuDNN convolutions alone, ms"] = "" if bare is None else f"{bare:.2f}"
        row["Ratio to them"] = "" if bare is None else f"{bare / ours.milliseconds:.2f}"
        torch.cuda.empty_cache()
    return row, device


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="default: the project's cfgs")
    parser.add_argument("--nogpu", action="store_true", help="time the CPU even if there is a GPU")
    parser.add_argument("--modes", nargs="+", choices=DEFAULT_MODES["cuda"], help="compiling takes minutes")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--seconds", type=float, default=2, help="of timed runs for each PyTorch mode")
    parser.add_argument("--program", default="./dusknet")
    arguments = parser.parse_args()
    arguments.device = "cuda" if not arguments.nogpu and torch.cuda.is_available() else "cpu"
    arguments.modes = arguments.modes or DEFAULT_MODES[arguments.device]
    cases = [read_case(text) for text in arguments.cases or DEFAULT_CASES[arguments.device]]
    for case in cases:
        require_same_network(case, arguments.program)
    prepare_torch(arguments.threads)

    for index, case in enumerate(cases):
        row, device = compare(case, arguments)
        if index == 0:
            print(f"{device}, PyTorch {torch.__version__}, medians\n")
            print("|", " | ".join(row), "|")
            print("|---|" + "--:|" * (len(row) - 1))
        print("|", " | ".join(row.values()), "|", flush=True)


if __name__ == "__main__":
    main()
