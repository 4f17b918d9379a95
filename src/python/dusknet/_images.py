"""Arrays as the library's images and back, without a copy wherever the library can read the layout."""

import struct
from collections.abc import Callable
from ctypes import string_at
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._library import Error, FilePath, Owned, c_text, library
from ._settings import camera_numbers


class DeviceArray(Protocol):
    """A CuPy array or a PyTorch tensor on the GPU, for example."""

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]: ...


Pixels = ArrayLike | DeviceArray


class Frame(NamedTuple):
    """What the cameras saw at one moment. `Detector.detect` describes the parts."""

    colour: Pixels | None = None
    depth: Pixels | None = None
    disparity: Pixels | None = None
    right: Pixels | None = None
    image: Pixels | None = None
    camera: ArrayLike | None = None
    depth_scale: float | None = None
    bgr: bool = False


# These mirror dusknet.h.
_IMAGE = struct.Struct("Piiiiq")
_FRAME_TAIL = struct.Struct("5fP")
_RGB, _BGR, _RGBA, _BGRA, _GREY, _UINT16, _FLOAT32 = range(1, 8)
_NO_IMAGE, _NO_TAIL = bytes(_IMAGE.size), bytes(_FRAME_TAIL.size)

_BYTE, _SHORT, _FLOAT = (np.dtype(kind).str for kind in (np.uint8, np.uint16, np.float32))
_ONE_CHANNEL = {_BYTE: (_GREY, 1), _SHORT: (_UINT16, 2), _FLOAT: (_FLOAT32, 4)}


def _in_place(interface: dict[str, Any], name: str, bgr: bool, on_device: bool) -> bytes | None:
    """The dusknet_image for an array's own memory, unless the library cannot read its type or layout."""
    shape, strides, kind = interface["shape"], interface.get("strides"), interface["typestr"]
    channels = shape[2] if len(shape) == 3 else 1
    if len(shape) not in (2, 3) or channels not in (1, 3, 4) or not (0 < shape[0] < 2**31 and 0 < shape[1] < 2**31):
        raise Error(f"{name}: has the shape {shape}, but an image is (height, width) or (height, width, 1, 3 or 4)")
    if channels > 1 and kind != _BYTE:
        raise TypeError(
            f"{name}: has {channels} channels of {np.dtype(kind)}; colour is uint8, and a map has one channel"
        )
    if kind not in _ONE_CHANNEL:
        return None
    address, (form, size), row = interface["data"][0], _ONE_CHANNEL[kind], 0
    if strides is not None:
        row, step = strides[:2]
        if channels == 3 and strides[2] == -1:  # image[..., ::-1]
            address, bgr = address - 2, not bgr
        elif channels > 1 and strides[2] != 1:
            return None
        if channels == 3 and step == 4 and address % 4 == 0:  # image[..., :3], whose fourth byte is there too
            channels = 4
        if step != channels * size or abs(row) < step * shape[1] or row % size:
            return None
    if channels > 1:
        form = (_BGR if bgr else _RGB) if channels == 3 else (_BGRA if bgr else _RGBA)
    return None if address % size else _IMAGE.pack(address, shape[1], shape[0], form, on_device, row)


def _readable_copy(array: NDArray[Any], name: str) -> NDArray[Any]:
    if array.dtype.kind == "f":
        return np.array(array, np.float32, order="C")
    if array.dtype.kind == "u" and array.itemsize <= 2:
        return np.array(array, array.dtype.newbyteorder("="), order="C")
    raise TypeError(f"{name}: holds {array.dtype}; convert it to uint8 for colour, or to uint16 or float32 for a map")


def frame_tail(camera: ArrayLike | None, depth_scale: float | None, stream: int | None = None) -> bytes:
    """What follows the images in a dusknet_frame."""
    if camera is None and depth_scale is None and stream is None:
        return _NO_TAIL
    if depth_scale is not None and not (isinstance(depth_scale, (int, float, np.number)) and depth_scale != 0):
        raise Error(f"depth_scale: is {depth_scale!r}, but it counts units a metre, such as 1000 for millimetres")
    lens = (0, 0, 0, 0) if camera is None else camera_numbers(camera)
    return _FRAME_TAIL.pack(*lens, depth_scale or 0, stream or 0)


def usual_parts(frame: tuple[Any, ...]) -> tuple[object, ...]:
    """A `Frame`'s fields, or its first two, as shortcut.c takes them. It is empty for a frame of another kind."""
    if len(frame) == 2:
        frame += (None, None, None, None, None, False)
    elif len(frame) != len(Frame._fields):
        return ()
    colour, depth, disparity, right, image, camera, depth_scale, bgr = frame
    if type(colour) is not np.ndarray or disparity is not None or right is not None or image is not None:
        return ()
    parts = bool(bgr), frame_tail(camera, depth_scale), colour
    return parts if depth is None else (*parts, depth) if type(depth) is np.ndarray else ()


class Packer:
    """Describes arrays to the library, and keeps them alive for as long as it lives itself."""

    __slots__ = ("_arrays", "_stream")

    def __init__(self) -> None:
        self._arrays: list[object] = []
        self._stream: int | None = None

    def image(self, pixels: Pixels | None, name: str, bgr: bool = False) -> bytes:
        if pixels is None:
            return _NO_IMAGE
        self._arrays.append(pixels)
        if type(pixels) is not np.ndarray:
            if hasattr(pixels, "__cuda_array_interface__"):
                return self._device_image(pixels.__cuda_array_interface__, name, bgr)
            if isinstance(pixels, np.ma.MaskedArray):
                return self.image(pixels.filled(0), name, bgr)
            try:
                array = np.asarray(pixels)
            except (TypeError, ValueError) as error:
                raise TypeError(f"{name}: is not an array: {error}") from None
            if array.ndim == 0:
                raise TypeError(f"{name}: needs an array, not {type(pixels).__name__}; read_image() reads a file")
            return self.image(array, name, bgr)
        described = _in_place(pixels.__array_interface__, name, bgr, False)
        return described or self.image(_readable_copy(pixels, name), name, bgr)

    def _device_image(self, interface: dict[str, Any], name: str, bgr: bool) -> bytes:
        stream = interface.get("stream")
        if stream is not None and self._stream not in (None, stream):
            raise Error(f"{name}: belongs to another CUDA stream than the rest of its frame")
        self._stream = stream or self._stream
        described = _in_place(interface, name, bgr, True)
        if described is None:
            raise TypeError(f"{name}: on the GPU, an image is uint8, uint16 or float32, with each row contiguous")
        return described

    def frame(self, frame: tuple[Any, ...]) -> bytes:
        colour, depth, disparity, right, image, camera, depth_scale, bgr = Frame(*frame)
        self._stream = None
        images = (
            self.image(colour, "colour", bgr)
            + self.image(depth, "depth")
            + self.image(disparity, "disparity")
            + self.image(right, "right", bgr)
            + self.image(image, "image", bgr)
        )
        return images + frame_tail(camera, depth_scale, self._stream)


class _MadeImage(Owned):
    @property
    def __array_interface__(self) -> dict[str, Any]:
        address, width, height, form, _, _ = _IMAGE.unpack(string_at(self.pointer, _IMAGE.size))
        kind = {_RGB: _BYTE, _UINT16: _SHORT, _FLOAT32: _FLOAT}[form]
        shape = (height, width, 3) if form == _RGB else (height, width)
        return {"version": 3, "data": (address, False), "shape": shape, "typestr": kind}


def array_from(make: Callable[..., int], *arguments: object) -> NDArray[Any]:
    """The image that a C function makes, in the library's own memory."""
    return np.asarray(_MadeImage(make, library.dusknet_free_image, *arguments))


def read_image(path: FilePath) -> NDArray[Any]:
    """Decodes a file as the program does: a picture becomes uint8 RGB, and a map stays uint16 or float32."""
    return array_from(library.dusknet_read_image, c_text(path, "path"))
