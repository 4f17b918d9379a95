"""The ways of running the baseline, and their timing.

PyTorch's training loss is a mean of squares, which costs less than the YOLO loss that dusknet's step includes.
"""

from __future__ import annotations

import ctypes
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from baseline import Detector
from cfg_file import Section

Work = Callable[[], object]
Forward = Callable[..., list[Tensor]]


@dataclass(frozen=True)
class Timing:
    milliseconds: float
    peak_mib: float | None


def prepare_torch(threads: int) -> None:
    torch.manual_seed(1)
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    torch.backends.cudnn.benchmark = True
    # Keep freed tensors in the process, as tcmalloc would. Otherwise every large one is paged in afresh.
    libc = ctypes.CDLL(None)
    if hasattr(libc, "mallopt"):
        trim_threshold, mmap_max = -1, -4
        libc.mallopt(trim_threshold, 2**31 - 1)
        libc.mallopt(mmap_max, 0)


def random_map(shape: tuple[int, ...], device: str, dtype: torch.dtype) -> Tensor:
    return torch.rand(shape, device=device, dtype=dtype).contiguous(memory_format=torch.channels_last)


def compiled(network: Detector, mode: str, *, training: bool) -> Forward:
    if mode == "eager":
        return network
    torch.compiler.reset()
    # Freezing packs the weights once, and on the CPU fuses activations and shortcuts into oneDNN's convolutions.
    forward: Forward = torch.compile(
        network, fullgraph=True, dynamic=False, options={"freezing": not training, "max_autotune": mode == "autotune"}
    )
    return forward


def convolutions_alone(network: Detector, inputs: list[Tensor]) -> Work:
    """Every convolution on its own input, without its bias."""
    calls: list[tuple[nn.Conv2d, Tensor]] = []
    hooks = [
        module.register_forward_pre_hook(lambda conv, operands: calls.append((conv, operands[0])))
        for module in network.modules()
        if isinstance(module, nn.Conv2d)
    ]
    network(*inputs)
    for hook in hooks:
        hook.remove()
    for conv, _ in calls:
        conv.bias = None

    def work() -> None:
        for conv, x in calls:
            conv(x)

    return work


def training_step(network: Detector, forward: Forward, inputs: list[Tensor], device: str) -> Work:
    optimiser = torch.optim.SGD(network.parameters(), lr=1e-5, momentum=0.9, weight_decay=5e-4, fused=True)

    def step() -> None:
        optimiser.zero_grad()
        with torch.autocast(device, torch.bfloat16, enabled=device == "cuda", cache_enabled=False):
            heads = forward(*inputs)
        torch.autograd.backward(torch.stack([head.float().square().mean() for head in heads]).sum())
        optimiser.step()

    return step


def time_on_cpu(work: Work, seconds: float) -> Timing:
    for _ in range(2):
        work()
    times: list[float] = []
    while len(times) < 5 or sum(times) < seconds:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return Timing(1000 * statistics.median(times), None)


def time_on_gpu(work: Work, seconds: float) -> Timing:
    """Replays a CUDA graph. The peak is that of one run after compiling and tuning."""
    with torch.cuda.stream(torch.cuda.Stream()):  # type: ignore[no-untyped-call]
        for _ in range(3):
            work()
        torch.cuda.reset_peak_memory_stats()
        work()
        peak_mib = torch.cuda.max_memory_allocated() / 2**20
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))  # type: ignore[no-untyped-call]
    times: list[float] = []
    while len(times) < 30 or sum(times) < 1000 * seconds:
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end))
    return Timing(statistics.median(times), peak_mib)


def time_baseline(
    sections: list[Section], mode: str, *, batch: int, training: bool, device: str, seconds: float
) -> Timing:
    """`mode` is eager, compile, autotune or convolutions."""
    network = Detector(sections, every_head=training).to(device)
    dtype = torch.float16 if device == "cuda" and not training else torch.float32
    inputs = [random_map((batch, *shape), device, dtype) for shape in network.input_shapes]
    if not training:
        network.calibrate([x.float() for x in inputs])
        network.fold_batch_norm()
    network.to(dtype=dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
    if device == "cuda":
        torch.cuda.synchronize()
    timer = time_on_gpu if device == "cuda" else time_on_cpu
    with torch.set_grad_enabled(training):
        if mode == "convolutions":
            return timer(convolutions_alone(network, inputs), seconds)
        forward = compiled(network, mode, training=training)
        return timer(training_step(network, forward, inputs, device) if training else lambda: forward(*inputs), seconds)
