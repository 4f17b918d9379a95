import gc
import json
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
import tracemalloc
import unittest
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import dusknet
from studio import CAMERA, CFG, EXAMPLES, WEIGHTS, colour, depth, detector, program, right


class OnDevice:
    """Says that host memory is a GPU's."""

    def __init__(self, array: np.ndarray[Any, Any]) -> None:
        self.__cuda_array_interface__ = array.__array_interface__


class Detection(unittest.TestCase):
    def setUp(self) -> None:
        self.detector = detector()
        self.expected = self.detector.detect(colour, depth)
        self.assertGreater(len(self.expected), 3)

    def test_it_finds_what_the_program_finds(self) -> None:
        flags = "-thresh 0.3 -camera 70,70,39.5,29.5 -depth_scale 1000 -nogpu -threads 1 -out r.json"
        program(f"detect {CFG} {WEIGHTS} colour.png depth.png {flags}")
        objects = json.loads(Path("r.json").read_text())[0]["objects"]
        for ours, theirs in zip(self.expected, objects, strict=True):
            x, y, width, height = theirs["relative_coordinates"].values()
            box = np.array([x - width / 2, y - height / 2, x + width / 2, y + height / 2]) * [80, 60, 80, 60]
            place = [theirs["distance"], *theirs["position"].values()] if "distance" in theirs else []
            our_place = [ours.distance or 0, *ours.position] if ours.position else []
            np.testing.assert_allclose(
                [ours.score, *ours.box, *our_place], [theirs["confidence"], *box, *place], atol=2e-4, rtol=0
            )

    def test_the_arrays_hold_what_the_objects_do(self) -> None:
        found = self.expected
        self.assertEqual((self.detector.names, found.names), (("person",), ["person"] * len(found)))
        np.testing.assert_array_equal(found.boxes, [it.box for it in found])
        np.testing.assert_array_equal(found.scores, [it.score for it in found])
        np.testing.assert_array_equal(found.distances, [it.distance or np.nan for it in found])
        np.testing.assert_array_equal(found.positions, [it.position or [np.nan] * 3 for it in found])
        self.assertEqual(list(found[1:3]), list(found)[1:3])
        self.assertEqual(list(found[found.scores == found.scores.max()]), [max(found, key=lambda it: it.score)])
        self.assertEqual(list(found[np.array([2, 0])]), [found[2], found[0]])
        self.assertEqual(detector(thresh=1).detect(colour, depth).boxes.shape, (0, 4))
        self.assertTrue(all(it.position is None for it in detector(camera=None)(colour, depth)))

    def test_every_layout_and_type_gives_the_same(self) -> None:
        bgr, metres = colour[..., ::-1].copy(), depth.astype(np.float32) / np.float32(1000)
        rgba = np.dstack([colour, colour[..., 0]])
        matrix = np.array([[70, 0, 39.5], [0, 70, 29.5], [0, 0, 1]])
        frames = [
            dusknet.Frame(bgr, depth[..., None], bgr=True),
            dusknet.Frame(bgr[..., ::-1], metres, depth_scale=1),
            dusknet.Frame(rgba, metres.astype(np.float64), depth_scale=1),
            dusknet.Frame(rgba, depth),
            dusknet.Frame(np.ascontiguousarray(rgba[..., [2, 1, 0, 3]]), depth, bgr=True),
            dusknet.Frame(rgba[..., :3], depth.astype(">u2"), camera=matrix),
            dusknet.Frame(rgba[..., 2::-1], np.ma.masked_equal(np.where(depth, depth, 7), 7), bgr=True),
            dusknet.Frame(np.pad(colour, [(2, 2), (3, 3), (0, 0)])[2:-2, 3:-3], np.pad(depth, 1)[1:-1, 1:-1]),
            dusknet.Frame(colour[::-1].copy()[::-1], np.asfortranarray(depth)),
            dusknet.Frame(colour.transpose(2, 0, 1).copy().transpose(1, 2, 0), depth.repeat(2, 1)[:, ::2]),
        ]
        self.assertEqual(self.detector.detect_batch(frames), [self.expected] * len(frames))
        for frame in frames:
            self.assertEqual(self.detector.detect(**frame._asdict()), self.expected)
        self.assertEqual(self.detector.detect_batch(zip([colour], [depth], strict=True)), [self.expected])
        self.assertEqual(self.detector.detect_batch([]), [])

    def test_each_frame_of_a_batch_gets_its_own_objects(self) -> None:
        bgr, dark, void = colour[..., ::-1].copy(), colour // 8, np.zeros_like(depth)
        picky = detector(thresh=float(self.expected.scores.max()) - 1e-4)
        usual = [
            dusknet.Frame(dark, void),
            dusknet.Frame(bgr, depth, bgr=True),
            dusknet.Frame(colour[::-1].copy(), depth),
        ]
        usual.append(dusknet.Frame(colour, depth, camera=(60, 60, 40, 30), depth_scale=500))
        references = sys.getrefcount(bgr)
        for frames in usual, [*usual, dusknet.Frame(colour, depth.astype(">u2"))]:
            for one in self.detector, picky:
                self.assertEqual(one.detect_batch(frames), [one.detect(**frame._asdict()) for frame in frames])
        self.assertEqual(sys.getrefcount(bgr), references)
        self.assertEqual({len(found) > 0 for found in picky.detect_batch(usual)}, {False, True})
        with mock.patch("dusknet._detector.Packer", side_effect=AssertionError("it went through ctypes")):
            self.assertEqual(self.detector.detect_batch([(colour, depth), usual[1]]), [self.expected] * 2)

    def test_a_colour_network_needs_no_depth(self) -> None:
        Path("colour.cfg").write_text(Path(CFG).read_text().replace("source=depth\nencoding=hha", "source=first"))
        plain = dusknet.Detector("colour.cfg", WEIGHTS, thresh=0.3, depth_scale=1000, nogpu=True, threads=1)
        alone, placed = plain.detect(colour), plain.detect(colour, depth)
        np.testing.assert_array_equal(alone.boxes, placed.boxes)
        self.assertTrue(np.isnan(alone.distances).all() and np.isfinite(placed.distances).any())

    def test_a_right_image_gives_distances(self) -> None:
        found = detector(baseline=0.3, disparities=16).detect(colour, right=right)
        self.assertAlmostEqual(float(np.nanmin(found.distances)), 2, delta=0.1)

    def test_views_are_not_copied(self) -> None:
        picture, metres = np.zeros((500, 700, 4), np.uint8), np.ones((500, 700), np.float32)
        plain = detector(camera=None, depth_scale=None, thresh=1)
        tracemalloc.start()
        for view in picture, picture[..., :3], picture[::-1, :, 2::-1], picture[5:-5, 7:-7]:
            plain.detect(view, metres[5:-5, 7:-7])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        self.assertLess(peak, picture.nbytes / 20)

    def test_wrong_arguments_are_named(self) -> None:
        rows: list[tuple[type[Exception], str, dict[str, Any]]] = [
            (dusknet.Error, "colour: is missing", {"colour": None}),
            (dusknet.Error, r"colour: has the shape \(3, 60, 80\)", {"colour": colour.transpose(2, 0, 1)}),
            (dusknet.Error, r"colour: has the shape \(1, 60", {"colour": colour[None]}),
            (dusknet.Error, r"depth: has the shape \(0, 80\)", {"depth": depth[:0]}),
            (dusknet.Error, "colour: has one 16-bit", {"colour": depth, "depth": colour}),
            (dusknet.Error, "depth: depth_scale=1000 puts", {"depth": depth / 1000}),
            (dusknet.Error, "depth: is in a GPU's memory", {"depth": OnDevice(depth)}),
            (dusknet.Error, "camera: needs fx, fy, cx, cy", {"camera": (1, 2, 3)}),
            (dusknet.Error, "depth_scale: is 0", {"depth_scale": 0}),
            (TypeError, "colour: has 3 channels of float64", {"colour": colour / 255}),
            (TypeError, "colour: needs an array, not str", {"colour": "colour.png"}),
            (TypeError, "depth: is not an array", {"depth": [[1], [1, 2]]}),
            (TypeError, "depth: holds int64", {"depth": depth.astype(np.int64)}),
            (TypeError, "depth: on the GPU", {"depth": OnDevice(depth.T)}),
            (TypeError, "camera: needs numbers", {"camera": "wide"}),
        ]
        for kind, text, changes in rows:
            arguments: dict[str, Any] = {"colour": colour, "depth": depth} | changes
            with self.subTest(text), self.assertRaisesRegex(kind, text):
                self.detector.detect(**arguments)
        with self.assertRaisesRegex(TypeError, r"frames\[1\]: depth: holds bool"):
            self.detector.detect_batch([(colour, depth), (colour, depth > 0)])
        with self.assertRaisesRegex(dusknet.Error, r"frames\[1\]: colour: has one 16-bit"):
            self.detector.detect_batch([(colour, depth), (depth, colour)])
        with self.assertRaisesRegex(dusknet.Error, r"frames\[1\]: camera: needs"):
            self.detector.detect_batch([(colour, depth), dusknet.Frame(colour, depth, camera=(1, 2))])
        with self.assertRaisesRegex(dusknet.Error, 'did you mean "thresh"'):
            detector(tresh=0.5)
        with self.assertRaisesRegex(TypeError, "open one in each process"):
            pickle.dumps(self.detector)
        with self.detector:
            self.assertEqual(self.detector.detect(colour, depth, camera=CAMERA), self.expected)
        with self.assertRaisesRegex(dusknet.Error, "closed"):
            self.detector.detect(colour, depth)

    def test_other_threads_run_during_a_call(self) -> None:
        # With no timed switches, this thread goes on only if the other one lets go of the GIL.
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        seen, calls = threading.Event(), 0

        def work() -> None:
            nonlocal calls
            while calls < 5000 and not seen.is_set():
                self.detector.detect(colour, depth)
                calls += 1

        thread = threading.Thread(target=work)
        thread.start()
        seen.set()
        thread.join()
        self.assertLess(calls, 5000)

    def test_it_works_in_a_forked_process(self) -> None:
        wide = detector(threads=2)
        wide.detect(colour, depth)
        context = multiprocessing.get_context("fork")
        child = context.Process(target=lambda: sys.exit(wide.detect(colour, depth) != self.expected), daemon=True)
        child.start()
        child.join(60)
        self.assertEqual(child.exitcode, 0)

    def test_memory_stays_flat(self) -> None:
        def resident_bytes(rounds: int) -> int:
            for _ in range(rounds):
                with detector() as fresh:
                    for _ in range(20):
                        fresh.detect(dusknet.read_image("colour.png"), depth)
            gc.collect()
            return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

        before = resident_bytes(5)
        self.assertLess(resident_bytes(30) - before, 1 << 20)

    def test_the_realsense_example_runs_on_its_stand_in(self) -> None:
        with tempfile.TemporaryDirectory() as recording:
            for name, folder in ("colour", "color"), ("depth", "depth"):
                Path(recording, folder).mkdir()
                shutil.copy(f"{name}.png", Path(recording, folder))
            Path(recording, "a.json").write_text(json.dumps({"intrinsic_matrix": [70, 0, 0, 0, 70, 0, 39.5, 29.5, 1]}))
            paths = f"{EXAMPLES / 'stand_in'}:{os.environ['PYTHONPATH']}"
            lines = subprocess.check_output(
                [sys.executable, "-B", EXAMPLES / "realsense.py", "--frames", "2", "--thresh", "0.3"],
                env={**os.environ, "RECORDING": recording, "PYTHONPATH": paths, "CUDA_VISIBLE_DEVICES": ""},
                text=True,
            ).splitlines()
        position = next(it.position for it in self.expected if it.position)
        self.assertEqual(
            [line.split(" (")[0] for line in lines], [f"frame {i}: {len(self.expected)} found" for i in (1, 2)]
        )
        self.assertIn("({:.2f}, {:.2f}, {:.2f})".format(*position), lines[0])
