"""Prints where the people are before a RealSense camera, until Ctrl-C. It needs `pip install pyrealsense2`.

This loop has not met a real camera. It is tested against stand_in/pyrealsense2.py, which plays a recording:

    RECORDING=folder PYTHONPATH=examples/stand_in python examples/realsense.py
"""

import argparse
import contextlib
import sys

import numpy as np
import pyrealsense2 as rs

import dusknet

WIDTH, HEIGHT, FRAMES_A_SECOND = 640, 480, 30


def watch(threshold: float, frame_count: int) -> None:
    config = rs.config()
    config.enable_stream(rs.stream.color, WIDTH, HEIGHT, rs.format.rgb8, FRAMES_A_SECOND)
    config.enable_stream(rs.stream.depth, WIDTH, HEIGHT, rs.format.z16, FRAMES_A_SECOND)
    pipeline = rs.pipeline()
    profile = pipeline.start(config)
    try:
        lens = profile.get_stream(rs.stream.color).as_video_stream_profile().get_intrinsics()
        metres_a_unit = profile.get_device().first_depth_sensor().get_depth_scale()
        detector = dusknet.Detector(
            thresh=threshold, camera=(lens.fx, lens.fy, lens.ppx, lens.ppy), depth_scale=1 / metres_a_unit
        )
        to_colour_view = rs.align(rs.stream.color)
        for _ in range(frame_count):
            frames = to_colour_view.process(pipeline.wait_for_frames())
            colour, depth = frames.get_color_frame(), frames.get_depth_frame()
            if not colour or not depth:
                continue
            # These arrays are the SDK's own buffers, and the detector reads them where they are.
            people = detector.detect(np.asanyarray(colour.get_data()), np.asanyarray(depth.get_data()))
            places = [
                " ({:.2f}, {:.2f}, {:.2f})".format(*it.position) if it.position else " (no depth)" for it in people
            ]
            print(f"frame {colour.get_frame_number()}: {len(people)} found{''.join(places)}", flush=True)
    finally:
        pipeline.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Prints each person's metres right, down and forward.")
    parser.add_argument("--thresh", type=float, default=0.25)
    parser.add_argument("--frames", type=int, default=sys.maxsize, help="stop after so many")
    arguments = parser.parse_args()
    try:
        with contextlib.suppress(KeyboardInterrupt):
            watch(arguments.thresh, arguments.frames)
    except (RuntimeError, dusknet.Error) as error:  # the SDK's are RuntimeErrors
        sys.exit(f"error: {error}")
