"""libdusknet's C interface. ctypes releases the GIL for the length of each call."""

import atexit
import logging
import os
from collections.abc import Callable
from ctypes import CDLL, CFUNCTYPE, PYFUNCTYPE, PyDLL, byref, c_char_p, c_int, c_size_t, c_void_p, py_object, string_at
from pathlib import Path
from typing import NoReturn

FilePath = str | os.PathLike[str]

_PACKAGE = Path(__file__).resolve().parent
HOME = _PACKAGE / "share" / "dusknet"
_OUT_OF_MEMORY = 2

library = CDLL(str(_PACKAGE / "lib" / "libdusknet.so.0"))
_make_shortcut = PYFUNCTYPE(py_object)(("make_shortcut", PyDLL(str(_PACKAGE / "lib" / "shortcut.so"))))
shortcut: Callable[..., list[bytes] | int] = _make_shortcut()  # shortcut.c's detect()

# Every argument is a pointer, unless it is listed as something else.
for _name, _result, _arguments in [
    ("error", c_char_p, []),
    ("version", c_char_p, []),
    ("free", None, [c_void_p]),
    ("set_log", None, [c_void_p] * 2),
    ("read_image", c_int, [c_void_p] * 2),
    ("free_image", None, [c_void_p]),
    ("open", c_int, [c_void_p] * 4),
    ("close", None, [c_void_p]),
    ("detect", c_int, [c_void_p, c_char_p, c_size_t, c_void_p, c_void_p]),
    ("class_name", c_char_p, [c_void_p, c_int]),
    ("device_name", c_char_p, [c_void_p]),
    ("open_rig", c_int, [c_void_p] * 2),
    ("close_rig", None, [c_void_p]),
    ("fill", c_int, [c_void_p] * 3),
    ("hha", c_int, [c_void_p] * 4),
    ("stereo", c_int, [c_void_p] * 3),
    ("register", c_int, [c_void_p] * 3),
    ("train", c_int, [c_void_p] * 7),
    ("evaluate", c_int, [c_void_p] * 5),
]:
    _function = getattr(library, f"dusknet_{_name}")
    _function.restype, _function.argtypes = _result, _arguments


class Error(ValueError):
    """A file, a setting or an image that dusknet cannot use. The text says which, and what would work."""


def failure(status: int) -> Exception:
    text = library.dusknet_error().decode(errors="backslashreplace")
    return MemoryError(text) if status == _OUT_OF_MEMORY else Error(text)


class Owned:
    """What a C function made from these arguments. It is released when the last reference to it goes."""

    def __init__(self, make: Callable[..., int], release: Callable[[c_void_p], None], *arguments: object) -> None:
        self.pointer, self._release = c_void_p(), release
        if status := make(*arguments, byref(self.pointer)):
            raise failure(status)
        self.address = self.pointer.value

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Detector or a Rig cannot be pickled or deep-copied; open one in each process")

    def __del__(self) -> None:
        self._release(self.pointer)


def text_from(make: Callable[..., int], *arguments: object) -> bytes:
    made = Owned(make, library.dusknet_free, *arguments)
    return string_at(made.pointer)


def c_text(text: FilePath | None, name: str) -> bytes | None:
    if text is None:
        return None
    if not isinstance(text, str | os.PathLike):
        raise TypeError(f"{name}: needs a path, not {type(text).__name__}")
    if b"\0" in (encoded := os.fsencode(text)):
        raise Error(f"{name}: holds a null character")
    return encoded


def version() -> str:
    return str(library.dusknet_version().decode())


_logger = logging.getLogger("dusknet")
_logger.addHandler(logging.NullHandler())


def _log(is_warning: int, text: bytes, _context: int | None) -> None:
    _logger.log(logging.WARNING if is_warning else logging.INFO, "%s", text.decode(errors="backslashreplace"))


_c_log = CFUNCTYPE(None, c_int, c_char_p, c_void_p)(_log)
library.dusknet_set_log(_c_log, None)
atexit.register(library.dusknet_set_log, None, None)
