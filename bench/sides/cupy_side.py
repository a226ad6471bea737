"""CuPy's side of each comparison. BENCH_OPTIONS holds gpulua's options.

kernels COUNT THREADS   makes that many kernels ready to launch
launch COUNT TRIALS     launches axpy
"""

import concurrent.futures
import os
import pathlib
import sys
import time

import cupy
import numpy

ITEMS = 32

# CuPy names the architecture itself, and appends a -ftz=true that no option cancels.
options = tuple(
    option
    for option in os.environ["BENCH_OPTIONS"].split()
    if not option.startswith(("--gpu-architecture", "--ftz"))
)
x, y = cupy.zeros(ITEMS, cupy.float32), cupy.zeros(ITEMS, cupy.float32)
cupy.cuda.Device().synchronize()


def ready(source, name):
    return cupy.RawModule(code=source, options=options).get_function(name)


def kernels(count, threads):
    body = pathlib.Path("bench/kernels/numbered.cu").read_text()

    def make(number):
        return ready(f"{body}\n__device__ int number() {{ return {number}; }}\n", "numbered")

    # CuPy's first kernel loads NVRTC and runs its preprocessor, even on a hit.
    started = time.perf_counter()
    make(1)
    second = time.perf_counter()
    with concurrent.futures.ThreadPoolExecutor(threads, initializer=x.device.synchronize) as pool:
        list((pool.map if threads > 1 else map)(make, range(2, count + 1)))
    ended = time.perf_counter()
    print("each", (ended - started) / count)
    print("later", (ended - second) / (count - 1))


def launch(count, trials):
    kernel = ready(pathlib.Path("bench/kernels/axpy.cu").read_text(), "axpy")
    factors, items = list(numpy.arange(count, dtype=numpy.float32)), numpy.int32(ITEMS)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        for trial in range(trials + 1):
            started = time.perf_counter()
            for factor in factors:
                kernel((1,), (ITEMS,), (factor, x, y, items))
            stream.synchronize()
            if trial > 0:
                print("plain", (time.perf_counter() - started) / count)


{"kernels": kernels, "launch": launch}[sys.argv[1]](*map(int, sys.argv[2:]))
