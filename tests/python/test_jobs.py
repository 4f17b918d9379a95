import json
import signal
import unittest
from collections.abc import Callable
from pathlib import Path

import dusknet
from studio import CFG, WEIGHTS, program


def train(backup: str, weights: Path | None, progress: Callable[[dusknet.Progress], object] | None = None) -> Path:
    return dusknet.train("a.data", CFG, weights, progress=progress, backup=backup, iterations=6, nogpu=True, threads=1)


class Jobs(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        Path("list.txt").write_text("colour.png depth.png\n")
        Path("colour.txt").write_text("0 0.5 0.5 0.3 0.5\n")
        Path("a.data").write_text("train=list.txt\nvalid=list.txt\ndepth_scale=1000\n")
        program(f"detector train a.data {CFG} -backup whole -iterations 6 -nogpu -threads 1 -chart whole.png")

    def check_resumes(self, backup: str, from_step: int) -> None:
        steps: list[dusknet.Progress] = []
        saved = train(backup, Path(backup, "people_last.weights"), steps.append)
        self.assertEqual([(it.step, it.last_step, it.map) for it in steps], [(i, 6, None) for i in range(from_step, 7)])
        self.assertEqual(saved.read_bytes(), Path("whole/people_last.weights").read_bytes())

    def test_training_gives_the_programs_weights_and_logs_its_remarks(self) -> None:
        with self.assertLogs("dusknet", "INFO") as logs:
            saved = train("plain", None)
        self.assertIn(f"INFO:dusknet:Saved {saved}", logs.output)
        self.assertEqual(saved.read_bytes(), Path("whole/people_last.weights").read_bytes())
        self.assertFalse(Path("chart.png").exists())

    def test_false_stops_it_with_a_checkpoint(self) -> None:
        train("asked", None, lambda progress: progress.step < 2)
        self.check_resumes("asked", 3)

    def test_an_exception_stops_it_with_a_checkpoint(self) -> None:
        with self.assertRaises(ZeroDivisionError):
            train("raised", None, lambda progress: 1 / (3 - progress.step))
        self.check_resumes("raised", 4)

    def test_ctrl_c_stops_it_with_a_checkpoint(self) -> None:
        def interrupt(progress: dusknet.Progress) -> None:
            if progress.step == 2:
                signal.raise_signal(signal.SIGINT)

        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        with self.assertRaises(KeyboardInterrupt):
            train("interrupted", None, interrupt)
        self.check_resumes("interrupted", 3)

    def test_a_donor_gives_its_weights(self) -> None:
        program(f"detector train a.data {CFG} -from {CFG} {WEIGHTS} -backup given -iterations 0 -nogpu")
        saved = dusknet.train("a.data", CFG, donors=[(CFG, WEIGHTS)], backup="taken", iterations=0, nogpu=True)
        self.assertEqual(saved.read_bytes(), Path("given/people_last.weights").read_bytes())

    def test_evaluation_gives_the_programs_figures(self) -> None:
        flags = "-names data/people.names -metric coco -iou_thresh 0.1 -nogpu -threads 1"
        program(f"detector map a.data {CFG} {WEIGHTS} {flags} -out m.json")
        figures = dusknet.evaluate("a.data", metric="coco", iou_thresh=0.1, nogpu=True, threads=1)
        self.assertEqual(figures, json.loads(Path("m.json").read_text()))

    def test_faults_are_raised(self) -> None:
        with self.assertRaisesRegex(dusknet.Error, r"absent\.data"):
            dusknet.train("absent.data", CFG)
        with self.assertRaisesRegex(dusknet.Error, r"absent\.txt"):
            dusknet.evaluate("a.data", valid="absent.txt")
