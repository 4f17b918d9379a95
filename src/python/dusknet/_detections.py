"""A frame's objects, one by one or as arrays."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

# dusknet_object
RECORD = np.dtype(
    [
        ("frame", np.int32),
        ("class_id", np.int32),
        ("score", np.float32),
        ("box", np.float32, 4),
        ("distance", np.float32),
        ("position", np.float32, 3),
    ]
)


class Detection(NamedTuple):
    name: str
    class_id: int
    score: float
    box: tuple[float, float, float, float]
    """Left, top, right and bottom, in pixels. It may reach past the image's edge."""
    distance: float | None
    """Metres along the optical axis, if the object has readings."""
    position: tuple[float, float, float] | None
    """Metres right, down and forward, if it has a distance and the camera is known."""


class Detections(Sequence[Detection]):
    """From left to right. The arrays have a row for each object, and NaN where `Detection` has None."""

    __slots__ = ("_class_names", "_records")

    def __init__(self, records: bytes, class_names: Sequence[str]) -> None:
        self._records, self._class_names = records, class_names

    def _table(self) -> NDArray[np.void]:
        return np.frombuffer(self._records, RECORD)

    @property
    def names(self) -> list[str]:
        return [self._class_names[class_id] for class_id in self.class_ids]

    @property
    def class_ids(self) -> NDArray[np.int32]:
        return np.array(self._table()["class_id"], np.int32)

    @property
    def scores(self) -> NDArray[np.float32]:
        return np.array(self._table()["score"], np.float32)

    @property
    def boxes(self) -> NDArray[np.float32]:
        return np.array(self._table()["box"], np.float32)

    @property
    def distances(self) -> NDArray[np.float32]:
        return np.array(self._table()["distance"], np.float32)

    @property
    def positions(self) -> NDArray[np.float32]:
        return np.array(self._table()["position"], np.float32)

    def __len__(self) -> int:
        return len(self._records) // RECORD.itemsize

    @overload
    def __getitem__(self, index: int) -> Detection: ...
    @overload
    def __getitem__(self, index: slice | NDArray[Any]) -> "Detections": ...
    def __getitem__(self, index: int | slice | NDArray[Any]) -> "Detection | Detections":
        if isinstance(index, slice) or np.ndim(index) > 0:
            return Detections(self._table()[index].tobytes(), self._class_names)
        _, class_id, score, box, distance, position = self._table()[index].item()
        return Detection(
            self._class_names[class_id],
            class_id,
            score,
            tuple(box.tolist()),
            None if math.isnan(distance) else distance,
            None if math.isnan(position[0]) else tuple(position.tolist()),
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Detections) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"Detections({list(self)})"
