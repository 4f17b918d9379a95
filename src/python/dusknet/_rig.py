from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._images import Frame, Packer, array_from
from ._library import Owned, library
from ._settings import RigSettings, c_settings

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Rig:
    """The depth tools for one set of cameras. It keeps the tables that it makes from a calibration.

    Images are as for `Detector.detect`. With `reference=True`, `fill` and `hha` follow the published methods exactly.
    """

    def __init__(self, **settings: Unpack[RigSettings]) -> None:
        self._handle = Owned(library.dusknet_open_rig, library.dusknet_close_rig, c_settings(settings.items()))

    def fill(self, colour: ArrayLike, depth: ArrayLike, *, bgr: bool = False) -> NDArray[np.float32]:
        """Metres, with the holes filled as the network sees them. A large void stays 0."""
        return self._apply(library.dusknet_fill, Frame(colour, depth, bgr=bgr))

    def hha(self, depth: ArrayLike, *, raw: ArrayLike | None = None) -> NDArray[np.uint8]:
        """Disparity, height and angle as three channels. `raw` is the depth before it was filled."""
        packer = Packer()
        return self._apply(library.dusknet_hha, Frame(depth=depth), packer.image(raw, "raw"))

    def stereo(self, left: ArrayLike, right: ArrayLike, *, bgr: bool = False) -> NDArray[np.float32]:
        """The left image's disparity in pixels, with 0 for no match."""
        return self._apply(library.dusknet_stereo, Frame(left, right=right, bgr=bgr))

    def register(self, depth: ArrayLike, *, colour: ArrayLike | None = None) -> NDArray[np.float32]:
        """Metres in the colour camera's view. `colour` gives the size, if the calibration does not."""
        return self._apply(library.dusknet_register, Frame(colour, depth))

    def _apply(self, tool: Callable[..., int], frame: Frame, *more: bytes) -> NDArray[Any]:
        packer = Packer()
        return array_from(tool, self._handle.pointer, packer.frame(frame), *more)
