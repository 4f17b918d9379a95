from __future__ import annotations

from collections.abc import Iterable
from ctypes import byref, c_size_t, c_void_p, string_at
from itertools import count, pairwise, takewhile
from typing import TYPE_CHECKING

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from ._detections import RECORD, Detections
from ._images import Frame, Packer, Pixels, frame_tail
from ._library import Error, FilePath, Owned, c_text, failure, library, shortcut
from ._settings import DetectorSettings, c_settings

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class Detector:
    """A network, ready to run. Without `cfg` and `weights` it is the people model that comes with the package.

    The settings have the names of the program's flags, such as `thresh`, `depth_scale`, `camera` and `threads`.
    Calls on one detector take turns; those on several run side by side.
    """

    def __init__(
        self, cfg: FilePath | None = None, weights: FilePath | None = None, **settings: Unpack[DetectorSettings]
    ) -> None:
        arguments = c_text(cfg, "cfg"), c_text(weights, "weights"), c_settings(settings.items())
        handle = Owned(library.dusknet_open, library.dusknet_close, *arguments)
        names = (library.dusknet_class_name(handle.pointer, class_id) for class_id in count())
        self.names: tuple[str, ...] = tuple(name.decode() for name in takewhile(lambda name: name is not None, names))
        self.device: str = library.dusknet_device_name(handle.pointer).decode()
        self._handle: Owned | None = handle

    def detect(
        self,
        colour: Pixels | None = None,
        depth: Pixels | None = None,
        *,
        disparity: Pixels | None = None,
        right: Pixels | None = None,
        image: Pixels | None = None,
        camera: ArrayLike | None = None,
        depth_scale: float | None = None,
        bgr: bool = False,
    ) -> Detections:
        """Finds the objects in one frame.

        Args:
            colour: uint8 RGB, RGBA or grey, as (height, width, channels). It is also a stereo pair's left image.
            depth: float metres, or uint16 with a `depth_scale`.
            disparity: instead of depth: float pixels, or uint16 pixels times 256.
            right: instead of depth: the right image of a stereo pair.
            image: thermal, infrared or ready-made HHA, for a cfg with source=image.
            camera: fx, fy, cx, cy, or the 3x3 matrix, instead of the detector's.
            depth_scale: units a metre, such as 1000 for millimetres, instead of the detector's.
            bgr: the pictures have blue first, as OpenCV's do.
        """
        handle = self._handle
        if handle and type(colour) is ndarray and disparity is None and right is None and image is None:
            tail, found = frame_tail(camera, depth_scale), None
            if depth is None:
                found = shortcut(handle.address, bool(bgr), tail, colour)
            elif type(depth) is ndarray:
                found = shortcut(handle.address, bool(bgr), tail, colour, depth)
            if isinstance(found, bytes):
                return Detections(found, self.names)
            if found:
                raise failure(found)
        packer = Packer()
        frame = packer.frame(Frame(colour, depth, disparity, right, image, camera, depth_scale, bgr))
        return Detections(self._run(frame, 1), self.names)

    __call__ = detect

    def detect_batch(self, frames: Iterable[Frame | tuple[Pixels, Pixels | None]]) -> list[Detections]:
        """The same for each frame, or pair of colour and depth. A GPU runs `batch` of them at a time."""
        packer, packed = Packer(), []
        for index, frame in enumerate(frames):
            if not isinstance(frame, tuple):
                raise TypeError(
                    f"frames[{index}]: needs a Frame or a (colour, depth) tuple, not {type(frame).__name__}"
                )
            try:
                packed.append(packer.frame(Frame(*frame)))
            except (Error, TypeError) as error:
                raise type(error)(f"frames[{index}]: {error}") from None
        table = np.frombuffer(self._run(b"".join(packed), len(packed)), RECORD)
        starts = np.searchsorted(table["frame"], np.arange(len(packed) + 1))
        return [Detections(table[start:end].tobytes(), self.names) for start, end in pairwise(starts)]

    def _run(self, frames: bytes, frame_count: int) -> bytes:
        handle = self._handle  # keeps it open, should another thread close it meanwhile
        if handle is None:
            raise Error("this detector is closed")
        objects, found = c_void_p(), c_size_t()
        try:
            if status := library.dusknet_detect(handle.pointer, frames, frame_count, byref(objects), byref(found)):
                raise failure(status)
            return string_at(objects, found.value * RECORD.itemsize)
        finally:
            library.dusknet_free(objects)

    def close(self) -> None:
        """Frees its memory now, without waiting for the last reference to go."""
        self._handle = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
