"""Arrays in the GPU's memory. The suite `gpu` runs this, on a package whose library shares its CUDA runtime."""

import unittest
from ctypes import byref, c_size_t, c_void_p, memmove
from typing import Any

import numpy as np

from dusknet._library import library as cuda
from studio import colour, depth, detector

HOST_TO_DEVICE, NON_BLOCKING = 1, 1


class Uploaded:
    """Its copy is still waiting in `stream`, so a reader that does not wait for that gets other pixels."""

    def __init__(self, array: np.ndarray[Any, Any], stream: c_void_p) -> None:
        pinned, there, size = c_void_p(), c_void_p(), c_size_t(array.nbytes)
        assert cuda.cudaMallocHost(byref(pinned), size) == 0 and cuda.cudaMalloc(byref(there), size) == 0
        memmove(pinned, array.tobytes(), array.nbytes)
        assert cuda.cudaMemcpyAsync(there, pinned, size, HOST_TO_DEVICE, stream) == 0
        self.__cuda_array_interface__ = array.__array_interface__ | {
            "data": (there.value, False),
            "stream": stream.value,
        }


class DeviceArrays(unittest.TestCase):
    def test_they_give_what_host_arrays_do(self) -> None:
        on_gpu = detector(nogpu=False, gpu=0, precision="fp32", batch=2)
        stream = c_void_p()
        self.assertEqual(cuda.cudaStreamCreateWithFlags(byref(stream), NON_BLOCKING), 0)
        on_device = Uploaded(colour, stream), Uploaded(depth, stream)
        found, expected = on_gpu.detect_batch([on_device, (colour, depth)])
        self.assertTrue(np.isfinite(expected.distances).any())
        np.testing.assert_allclose(found.boxes, expected.boxes, atol=1e-4)
        np.testing.assert_allclose(found.positions, expected.positions, atol=1e-4)


if __name__ == "__main__":
    unittest.main()
