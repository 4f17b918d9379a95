"""Training and evaluation. The library works on a thread of its own, so that Ctrl-C reaches the caller's."""

from __future__ import annotations

import json
import math
import os
import struct
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from ctypes import CFUNCTYPE, c_int, c_void_p, string_at
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, NamedTuple

from ._library import FilePath, c_text, library, text_from
from ._settings import EvaluationSettings, TrainingSettings, c_settings

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Progress(NamedTuple):
    step: int
    last_step: int
    loss: float
    average_loss: float
    rate: float
    seconds: float
    map: float | None
    """At the steps where `map=True` measures it."""


_PROGRESS = struct.Struct("2i5f")  # dusknet_progress
_ON_STEP = CFUNCTYPE(c_int, c_void_p, c_void_p)


def _progress_at(address: int) -> Progress:
    progress = Progress(*_PROGRESS.unpack(string_at(address, _PROGRESS.size)))
    return progress._replace(map=None) if math.isnan(progress.map or 0) else progress


def _files(data: FilePath, cfg: FilePath | None, weights: FilePath | None) -> tuple[bytes | None, ...]:
    return c_text(data, "data"), c_text(cfg, "cfg"), c_text(weights, "weights")


def _start(job: Callable[..., int], *arguments: object) -> Future[bytes]:
    pool = ThreadPoolExecutor(1, "dusknet")
    future = pool.submit(text_from, job, *arguments)
    pool.shutdown(wait=False)
    return future


def train(
    data: FilePath,
    cfg: FilePath,
    weights: FilePath | None = None,
    *,
    progress: Callable[[Progress], object] | None = None,
    donors: Iterable[tuple[FilePath, FilePath]] = (),
    **settings: Unpack[TrainingSettings],
) -> Path:
    """`detector train`. Returns the newest checkpoint, which resumes the run when it is given as `weights`.

    `progress` is called after each step, on this thread. If it returns False the run saves and stops. So it does on
    Ctrl-C and on an exception in `progress`, which is then raised here. Each donor is a cfg and its weights, as for
    the program's -from.
    """
    steps: SimpleQueue[Progress | None] = SimpleQueue()
    stops: SimpleQueue[bool] = SimpleQueue()

    def on_step(address: int, _context: int | None) -> bool:
        steps.put(_progress_at(address))
        return stops.get()

    from_files = [pair for donor in donors for pair in zip(("from_cfg", "from_weights"), donor, strict=True)]
    arguments = *_files(data, cfg, weights), c_settings([*settings.items(), *from_files]), _ON_STEP(on_step), None
    try:
        run = _start(library.dusknet_train, *arguments)
    except BaseException:
        stops.put(True)
        raise
    try:
        run.add_done_callback(lambda _: steps.put(None))
        while (step := steps.get()) is not None:
            answer = None if progress is None else progress(step)
            stops.put(answer is not None and not answer)
    finally:
        stops.put(True)
        checkpoint = run.result()
    return Path(os.fsdecode(checkpoint))


def evaluate(
    data: FilePath, cfg: FilePath | None = None, weights: FilePath | None = None, **settings: Unpack[EvaluationSettings]
) -> dict[str, Any]:
    """`detector map`, with the figures of its -out file. Without `cfg` and `weights` it measures the people model."""
    run = _start(library.dusknet_evaluate, *_files(data, cfg, weights), c_settings(settings.items()))
    return dict(json.loads(run.result()))
