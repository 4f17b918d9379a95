"""Each depth tool gives what its command saves, to the rounding of the file."""

import unittest
from pathlib import Path

import numpy as np

import dusknet
from studio import CAMERA, colour, depth, program, right


class Tools(unittest.TestCase):
    def test_fill(self) -> None:
        for flag in "", "-reference":
            program(f"depth fill colour.png depth.png -depth_scale 1000 -out filled.png {flag}")
            filled = dusknet.Rig(depth_scale=1000, reference=bool(flag)).fill(colour[..., ::-1], depth, bgr=True)
            self.assertTrue(filled.all() and not depth.all())
            np.testing.assert_allclose(1000 * filled, dusknet.read_image("filled.png"), atol=0.51, rtol=0)

    def test_hha(self) -> None:
        rig = dusknet.Rig(depth_scale=1000, camera=CAMERA)
        program("depth fill colour.png depth.png -depth_scale 1000 -out filled.png")
        program("depth hha filled.png -mask depth.png -depth_scale 1000 -camera 70,70,39.5,29.5 -out hha.png")
        filled = dusknet.read_image("filled.png")
        np.testing.assert_array_equal(rig.hha(filled, raw=depth), dusknet.read_image("hha.png"))
        with self.assertRaisesRegex(dusknet.Error, "raw is 80x30 but depth is 80x60"):
            rig.hha(filled, raw=depth[::2])

    def test_stereo(self) -> None:
        program("depth stereo colour.png right.png -disparities 16 -nogpu -threads 1 -out matched.png")
        disparity = dusknet.Rig(disparities=16, nogpu=True, threads=1).stereo(colour, right)
        self.assertAlmostEqual(disparity[30, 45], 70 * 0.3 / 2, delta=0.5)
        np.testing.assert_allclose(256 * disparity, dusknet.read_image("matched.png"), atol=0.51, rtol=0)

    def test_register(self) -> None:
        Path("c.yml").write_text(
            "K_colour: [70,0,39.5,0,70,29.5,0,0,1]\nK_depth: [60,0,39.5,0,60,29.5,0,0,1]\n"
            "R: [1,0,0,0,1,0,0,0,1]\nT: [-0.05,0,0]\n"
        )
        program("depth register colour.png depth.png -calibration c.yml -depth_scale 1000 -out moved.png")
        moved = dusknet.Rig(calibration=Path("c.yml"), depth_scale=1000).register(depth, colour=colour)
        self.assertGreater(np.abs(1000 * moved - depth).max(), 1000)
        np.testing.assert_allclose(1000 * moved, dusknet.read_image("moved.png"), atol=0.51, rtol=0)
