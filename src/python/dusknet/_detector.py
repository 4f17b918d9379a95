from __future__ import annotations

from collections.abc import Callable, Iterable
from ctypes import byref, c_size_t, c_void_p, string_at
from itertools import count, pairwise, takewhile
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ._detections import RECORD, Detections
from ._images import Frame, Packer, Pixels, usual_parts
from ._library import Error, FilePath, Owned, c_text, failure, library, shortcut
from ._settings import DetectorSettings, c_settings

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

Described = TypeVar("Described")


def _refuse_closed() -> NoReturn:
    raise Error("this detector is closed")


def _for_each(frames: Iterable[object], describe: Callable[[tuple[Any, ...]], Described]) -> list[Described]:
    """Errors name the frame."""
    described: list[Described] = []
    try:
        for frame in frames:
            if not isinstance(frame, tuple):
                raise TypeError(f"needs a Frame or a (colour, depth) tuple, not {type(frame).__name__}")
            described.append(describe(frame))
    except (Error, TypeError) as error:
        raise type(error)(f"frames[{len(described)}]: {error}") from None
    return described


def _run_packed(handle: Owned, frames: list[bytes]) -> list[bytes]:
    """Each frame's objects, through ctypes."""
    objects, found = c_void_p(), c_size_t()
    try:
        if status := library.dusknet_detect(
            handle.pointer, b"".join(frames), len(frames), byref(objects), byref(found)
        ):
            raise failure(status)
        records = string_at(objects, found.value * RECORD.itemsize)
    finally:
        library.dusknet_free(objects)
    if len(frames) == 1:
        return [records]
    starts = np.searchsorted(np.frombuffer(records, RECORD)["frame"], np.arange(len(frames) + 1)) * RECORD.itemsize
    return [records[start:end] for start, end in pairwise(starts)]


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
        frame = colour, depth, disparity, right, image, camera, depth_scale, bgr
        handle = self._handle or _refuse_closed()  # keeps it open, should another thread close it meanwhile
        found = shortcut(handle.address, usual_parts(frame))
        if isinstance(found, int):
            if found:
                raise failure(found)
            packer = Packer()
            found = _run_packed(handle, [packer.frame(frame)])
        return Detections(found[0], self.names)

    __call__ = detect

    def detect_batch(self, frames: Iterable[Frame | tuple[Pixels, Pixels | None]]) -> list[Detections]:
        """The same for each frame, or pair of colour and depth. A GPU runs `batch` of them at a time."""
        frames = list(frames)
        handle = self._handle or _refuse_closed()
        found = shortcut(handle.address, *_for_each(frames, usual_parts))
        if isinstance(found, int):
            if found:
                raise failure(found)
            packer = Packer()
            found = _run_packed(handle, _for_each(frames, packer.frame))
        return [Detections(records, self.names) for records in found]

    def close(self) -> None:
        """Frees its memory now, without waiting for the last reference to go."""
        self._handle = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
